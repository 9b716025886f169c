"""Real kernels, which are not ours to ship: MSDUMP_KERNEL_CORPUS names a folder of unpacked wheels that hold some."""

import hashlib
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from msdump._kernel.catalog import Catalog
from msdump._kernel.elf import read_kernel_file
from msdump._kernel.metadata import parse_metadata
from msdump._kernel.names import operator_of, variant_of
from msdump._kernel.variants import derived_name

CORPUS = os.environ.get("MSDUMP_KERNEL_CORPUS")
pytestmark = pytest.mark.skipif(not CORPUS, reason="MSDUMP_KERNEL_CORPUS does not name a folder of real kernels")


def outline(slots):
    return slots and [(slot.role, slot.form, slot.name, slot.dtype, slot.element_bits) for slot in slots]


def checks_of(path, op_info):
    image, text = path.read_bytes(), path.with_suffix(".json").read_bytes()
    file, sidecar = read_kernel_file(image), parse_metadata(text).sidecar
    yield "parses", sidecar.sha256 == hashlib.sha256(image).hexdigest()
    if path.stem.endswith("_relocatable"):
        return
    yield "entries", sorted(file.entries) == sorted(sidecar.entry_names)
    yield "name from sidecar", derived_name(operator_of(path.stem), sidecar.support_info) == variant_of(path.stem)
    first = next(iter(file.entries))
    yield "name from op-info", op_info.describe(file, first, "", b"", None).variant is not None

    bare = replace(file, entries={name: replace(entry, dfx=b"") for name, entry in file.entries.items()})
    ordered = {name: outline(op_info.slots(bare, name, "", text, None)) for name in file.entries}
    if file.entries[first].argument_bytes is not None:
        yield "slot count", all(ordered.values())
    if file.entries[first].dfx:
        yield "roles", all(outline(op_info.slots(file, name, "", text, None)) == ordered[name] for name in ordered)


@pytest.mark.timeout(1800)
def test_real_kernels_agree_with_their_metadata():
    op_info = Catalog(sorted(Path(CORPUS).rglob("aic-*-ops-info.json")))
    tried, failed = Counter(), {}
    for path in sorted(Path(CORPUS).rglob("kernel/**/*.o")):
        for check, passed in checks_of(path, op_info):
            tried[check] += 1
            failed.setdefault(check, []).extend([] if passed else [path.name])
    for check, total in tried.items():
        print(f"{check}: {total - len(failed[check])} of {total}", *failed[check][:10])

    assert tried["roles"], "the folder holds no kernels with DFX records"
    for check, total in tried.items():
        # A few shipped binaries were named from other metadata than they ship with.
        assert len(failed[check]) <= (total // 200 if check.startswith("name") else 0), check
