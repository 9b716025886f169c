"""hooks/recorder/protocol.h is written from the Python description, whose limits the call table must respect."""

import subprocess
from pathlib import Path

from msdump._acl.calls import BY_NAME, CALLS
from msdump._acl.vocabulary import Kind
from msdump._config.settings import Select, Settings
from msdump._journal import protocol
from msdump._journal.agent_setup import agent_setup
from msdump._journal.protocol_header import header
from msdump._journal.record_fields import FIELDS
from support.workspace import REPOSITORY

HEADER = REPOSITORY / "hooks" / "recorder" / "protocol.h"


def test_header_is_up_to_date():
    assert HEADER.read_text() == header(), "run python -m msdump._journal.protocol_header > hooks/recorder/protocol.h"


def test_every_call_fits_the_parameter_limit():
    assert max(len(call.parameters) for call in CALLS) <= protocol.MAX_PARAMS


def test_calls_and_notices_have_distinct_ids_that_fit_a_record():
    assert len(CALLS) <= min(protocol.Notice) <= max(protocol.Notice) < protocol.RECORD_IDS


def test_fields_of_a_record_have_distinct_names_and_fit():
    for fields in FIELDS.values():
        names = [*protocol.COMMON_FIELDS, *(field.lstrip("*") for field in fields)]
        assert len(set(names)) == len(names) <= protocol.MAX_FIELDS, names


def test_c_reads_the_settings_and_the_description_of_a_call(work):
    name = "aclrtKernelArgsAppend"
    settings = Settings(select=Select(skip=7, count=9, devices=(1, 3)))
    setup = agent_setup(settings, Path("recorder.so"), "dumper", Path("/journal"))
    expected = {
        "settings.it.dumping": 1,
        "settings.it.skip": 7,
        "settings.it.count": 9,
        "settings.it.devices": 0b1010,
        "settings.it.staging_size": protocol.STAGING_BYTES,
        'strcmp(settings.it.dumper_name, "dumper")': 0,
        'strcmp(settings.it.journal_folder, "/journal")': 0,
        "call.it.id": CALLS.index(BY_NAME[name]),
        "call.it.action": protocol.Action.GROW_HANDLE,
        "call.it.param_count": 4,
        "call.it.kinds[1]": Kind.BYTES,
        "call.it.lengths[1]": 2,
        "call.it.roles[ROLE_HANDLE]": 0,
        "call.it.roles[ROLE_SIZE]": 2,
        "call.it.roles[ROLE_BUFFER]": protocol.MAX_PARAMS,
    }
    source = f'#include <stdio.h>\n#include <string.h>\n#include "{HEADER}"\n'
    for c_type, data in {"settings": setup["settings"], "call": setup["calls"][name]}.items():
        source += f"union {{ unsigned char raw[{len(data)}]; struct {c_type} it; }} {c_type} = "
        source += f"{{{{{', '.join(map(str, data))}}}}};\n"
    prints = "".join(f'printf("%lld\\n", (long long)({expression}));' for expression in expected)
    program = work.compile("probe", work.write("probe.c", f"{source}int main(void) {{ {prints} }}"))
    assert list(map(int, subprocess.check_output([program]).split())) == list(expected.values())
