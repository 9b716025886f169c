"""`diff` compares launches that repeat an equal pair by their blocks alone."""

import struct

import pytest

import msdump
from msdump import _format as fmt
from msdump._arguments.allocations import Allocations
from msdump._diff.captures import compare_captures
from msdump._diff.result import Tolerance
from msdump._store.rows import RowGroup
from msdump._store.writer import CaptureWriter


def capture_of(root, address, scalars, last_blocks=1):
    first, *rest = (struct.pack("<2Q", address, scalar) for scalar in scalars)
    record = fmt.LaunchRecord(0, "k", "aclrtLaunchKernel", 1, 0, 1, 0, 0, reason="not selected")
    record.block = fmt.ArgBlock(first, [fmt.Param(0, 16)])
    record.args = [
        fmt.ArgRecord("pointer", 0, 8, address, 64, "allocation"),
        fmt.ArgRecord("value", 8, 8, 8, 8, "launch"),
    ]
    writer = CaptureWriter(root, "refuse")
    process = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1))
    record.template = fmt.Template(16, record.block, [(0, 0, 16)], max_guess=64)
    rows = RowGroup(1)
    for number, (data, count) in enumerate(zip(rest, [1, 1, 1, last_blocks], strict=True), 1):
        rows.add(fmt.Row(0, count, data, b"", b""), number, len(data))
    rows.note_memory(Allocations([fmt.Allocation(address, 64)]), {})
    process.append([record, rows])
    return msdump.Capture(root)


@pytest.mark.parametrize(
    ("last", "blocks", "found", "unchecked"),
    [(4, 1, [], 5), (9, 1, [("0:4", "scalar")], 4), (4, 2, [("0:4", "launch")], 4)],
)
def test_a_repeat_differs_by_its_scalars_and_not_by_its_addresses(tmp_path, last, blocks, found, unchecked):
    a, b = (
        capture_of(tmp_path / "a", 1 << 40, range(5)),
        capture_of(tmp_path / "b", 1 << 41, [0, 1, 2, 3, last], blocks),
    )
    report = compare_captures(a._stored, b._stored, Tolerance(), lambda _: None)
    assert [(each.a.id, each.clue.cause) for each in report.differences] == found
    assert [group.count for group in report.not_compared.values()] == [unchecked]
