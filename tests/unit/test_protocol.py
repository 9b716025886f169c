"""hooks/recorder/protocol.h against its Python side, as the C compiler sees it."""

import re
import subprocess
from pathlib import Path

import pytest

from msdump._acl.calls import BY_NAME, CALLS
from msdump._acl.vocabulary import Kind
from msdump._config.settings import Select, Settings
from msdump._mirror.recipes import RECIPE_SLOTS
from msdump._record import flight_memory, journal, protocol
from support.workspace import REPOSITORY

HEADER = REPOSITORY / "hooks" / "recorder" / "protocol.h"
ENUMS = {
    "kind": Kind,
    "action": protocol.Action,
    "role": protocol.Role,
    "service": protocol.Service,
    "decision": protocol.Decision,
    "notice": protocol.Notice,
    "segment_state": protocol.Segment,
    "question": protocol.Question,
    "order": protocol.Order,
    "fate": protocol.Fate,
    "pinning": protocol.Pinning,
    "reuse": protocol.Reuse,
    "refusal": protocol.Refusal,
}


@pytest.fixture
def evaluate(work):
    """The values of C integer expressions."""

    def values(*expressions, prelude=""):
        prints = "".join(f'printf("%lld\\n", (long long)({expression}));' for expression in expressions)
        source = (
            f'#include <stdio.h>\n#include <string.h>\n#include "{HEADER}"\nint main(void) {{ {prelude} {prints} }}'
        )
        program = work.compile("probe", work.write("probe.c", source))
        return list(map(int, subprocess.run([program], capture_output=True, check=True).stdout.split()))

    return values


def unpacked(c_type, data):
    """C that copies these bytes into `it`, and does not compile unless the sizes agree."""
    return f"""
        static const unsigned char raw[] = {{{", ".join(map(str, data))}}};
        struct {c_type} it;
        _Static_assert(sizeof it == sizeof raw, "sizes differ");
        memcpy(&it, raw, sizeof it);
    """


def test_every_enum_has_the_same_names_and_values(evaluate):
    bodies = dict(re.findall(r"enum (\w+) \{(.*?)\}", re.sub("//.*", "", HEADER.read_text()), re.DOTALL))
    assert bodies.keys() == ENUMS.keys()
    names = [name for body in bodies.values() for name in re.findall(r"\b[A-Z]+_\w+", body)]
    expected = {f"{enum.__name__.upper()}_{member.name}": member.value for enum in ENUMS.values() for member in enum}
    expected |= {"ROLE_COUNT": len(protocol.Role), "SERVICE_COUNT": len(protocol.Service)}
    expected |= {"REUSE_COUNT": len(protocol.Reuse)}
    assert dict(zip(names, evaluate(*names), strict=True)) == expected


def test_every_call_fits_the_parameter_limit(evaluate):
    assert evaluate("MAX_PARAMS", "RECIPE_SLOTS") == [protocol.MAX_PARAMS, RECIPE_SLOTS]
    assert evaluate("MAX_ORDERS") == [protocol.MAX_ORDERS]
    assert max(len(call.parameters) for call in CALLS) <= protocol.MAX_PARAMS


def test_calls_and_notices_have_distinct_ids_that_fit_a_record(evaluate):
    (ids,) = evaluate("RECORD_IDS")
    assert len(CALLS) <= min(protocol.Notice) <= max(protocol.Notice) < ids


@pytest.mark.parametrize(
    ("c_type", "layout", "fields"),
    [
        ("segment_header", protocol.SEGMENT_HEADER, {"used": 1 << 40, "state": 2}),
        ("record_header", protocol.RECORD_HEADER, {"size": 1 << 31, "id_and_changes": 0xABCDEF01}),
        (
            "request",
            protocol.REQUEST,
            {"question": 1, "journal": 2, "position": 3, "thread": 4, "kernel.handle": 1 << 40, "kernel.key": 5}
            | {"has_staging": 6},
        ),
        ("instruction", protocol.INSTRUCTION, {"order": 1, "first": 2, "second": 1 << 40}),
    ],
)
def test_c_reads_each_field_that_python_packs(evaluate, c_type, layout, fields):
    prelude = unpacked(c_type, layout.pack(*fields.values()))
    assert evaluate(*(f"it.{name}" for name in fields), prelude=prelude) == list(fields.values())


def test_flight_memory_is_laid_out_alike(evaluate):
    alignment = flight_memory.SLOT_ALIGNMENT
    expected = {"SLOT_ALIGNMENT": alignment, "SLOT_PLACE_BITS": flight_memory.SLOT_PLACE_BITS}
    for name, words in (("flight_header", flight_memory.FlightWord), ("slot_header", flight_memory.SlotWord)):
        expected[f"sizeof(struct {name})"] = alignment
        expected |= {f"__builtin_offsetof(struct {name}, {word.name.lower()})": 8 * word for word in words}
    assert evaluate(*expected) == list(expected.values())


def setup_for(**select):
    return protocol.agent_setup(Settings(select=Select(**select)), Path("recorder.so"), "dumper", Path("/journal"))


def test_c_reads_the_settings(evaluate):
    expected = {
        "it.dumping": 1,
        "it.skip": 7,
        "it.count": 9,
        "it.devices": 0b1010,
        "it.staging_size": protocol.STAGING_BYTES,
        'strcmp(it.dumper_name, "dumper")': 0,
        'strcmp(it.journal_folder, "/journal")': 0,
    }
    prelude = unpacked("settings", setup_for(skip=7, count=9, devices=(1, 3))["settings"])
    assert evaluate(*expected, prelude=prelude) == list(expected.values())


def test_c_reads_the_description_of_a_call(evaluate):
    name = "aclrtKernelArgsAppend"
    expected = {
        "it.id": CALLS.index(BY_NAME[name]),
        "it.action": protocol.Action.GROW_HANDLE,
        "it.param_count": 4,
        "it.kinds[1]": Kind.BYTES,
        "it.lengths[1]": 2,
        "it.roles[ROLE_HANDLE]": 0,
        "it.roles[ROLE_SIZE]": 2,
        "it.roles[ROLE_BUFFER]": protocol.MAX_PARAMS,
    }
    assert evaluate(*expected, prelude=unpacked("call", setup_for()["calls"][name])) == list(expected.values())


def test_fields_of_a_record_have_distinct_names_and_fit(evaluate):
    (most,) = evaluate("MAX_FIELDS")
    for fields in journal._FIELDS.values():
        names = ["thread", "outcome", *(field.lstrip("*") for field in fields)]
        assert len(set(names)) == len(names) <= most, names
