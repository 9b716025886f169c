"""`diff` compares launches that repeat an equal pair by their blocks alone."""

import struct

import pytest

import msdump
from msdump import _format as fmt
from msdump._diff.captures import compare_captures
from msdump._diff.result import Tolerance
from msdump._store.writer import CaptureWriter


def capture_of(root, address, scalars):
    first, *rest = (struct.pack("<2Q", address, scalar) for scalar in scalars)
    record = fmt.LaunchRecord(0, "k", "aclrtLaunchKernel", 1, 0, 1, 0, 0, reason="not selected")
    record.block = fmt.ArgBlock(first, [fmt.Param(0, 16)])
    record.args = [
        fmt.ArgRecord("pointer", 0, 8, address, 64, "allocation"),
        fmt.ArgRecord("value", 8, 8, 8, 8, "launch"),
    ]
    writer = CaptureWriter(root, "refuse")
    process = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1))
    process.append([record, *(fmt.Repeat(0, number, number, data) for number, data in enumerate(rest, 1))])
    return msdump.Capture(root)


@pytest.mark.parametrize(("last", "found", "unchecked"), [(4, [], 5), (9, [("0:4", "scalar")], 4)])
def test_a_repeat_differs_by_its_scalars_and_not_by_its_addresses(tmp_path, last, found, unchecked):
    a, b = capture_of(tmp_path / "a", 1 << 40, range(5)), capture_of(tmp_path / "b", 1 << 41, [0, 1, 2, 3, last])
    report = compare_captures(a._stored, b._stored, Tolerance(), lambda _: None)
    assert [(each.a.id, each.clue.cause) for each in report.differences] == found
    assert [group.count for group in report.not_compared.values()] == [unchecked]
