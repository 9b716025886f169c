"""`msdump import` of the dumps that CANN writes when a kernel faults."""

import struct

import numpy as np
import pytest

import msdump
from support.vendor_dumps import (
    BLOCK,
    TILING,
    A,
    B,
    C,
    Desk,
    X,
    Y,
    a_log,
    an_input,
    an_output,
    field,
    floats,
)


@pytest.fixture
def desk(work, toolbox, monkeypatch):
    monkeypatch.chdir(work.folder)
    return Desk(work, toolbox)


def test_an_exception_dump_replays_with_the_tiling_inside_its_block(desk):
    tiling = TILING + struct.pack("<Q", 0xA5A5A5A5_00000007)
    words = [A, B, BLOCK + 24, *struct.unpack("<2Q", tiling)]
    # A general tensor stays in place when metadata sized it.
    header = an_output(1, shape=[4]) + an_input(0, kind=1) + an_input(2, kind=7) + a_log(words, {0: [A], 1: [B]})
    desk.fault("scale", header, X, tiling, Y)
    assert desk.refused("extra-info").endswith("give --block-dim N\n")
    launch = desk.imported("extra-info", "--block-dim", 1)
    assert (launch.kernel, launch.device, launch.stream, launch.time_ns) == ("scale", 2, 5, 17 * 10**17)
    assert (len(launch.args), launch.tiling.raw, floats(launch.args[1].before())) == (3, TILING, Y.tolist())
    assert "saved the buffers after the fault" in desk.msdump("show", "out", "0")
    assert "launch 0:0 (scale) faulted" in desk.msdump("ls", "out")
    assert floats(msdump.replay(launch).after(1)) == [3, 6, 9, 12]


def test_an_exception_dump_keeps_scalars_and_overlap(desk):
    header = an_input(0) + an_output(1) + a_log([A, A + 4, 4], {0: [A], 1: [A + 4]})
    fault = desk.fault("accumulate", header, np.ones(4, "f4"), np.ones(4, "f4"))
    assert floats(msdump.replay(desk.imported(fault, "--block-dim", 1)).after(1)) == [2, 3, 4, 5]


def test_an_exception_dump_keeps_a_list_with_a_null_member(desk):
    words = [BLOCK + 16, 3, 24, 3 << 32 | 1, 4, A, 0, B]
    log = a_log(words, {0: [A, 0, B]}, ", tensor type:2(INPUT_TENSOR), pointer type:3(L2_POINTER_WITH_SHAPE)")
    launch = desk.imported(desk.fault("double_list", an_input(0) + an_input(0) + log, X, Y), "--block-dim", 1)
    assert [arg.kind for arg in launch.args] == ["list", "value"]
    result = msdump.replay(launch)
    after = [
        floats(np.frombuffer(b"".join(result._stored.execution.pieces(each._stored)), "u1"))
        for each in launch.args[0].members
    ]
    assert after == [[2, 2, 3, 4], [20, 20, 30, 40]]
    fault = desk.fault("double_list", an_input(0) + an_input(0) + a_log([], {1: [C]}, detail=""), X, Y)
    assert "slot 0 is a list of tensors" in desk.refused(fault, "--block-dim", 1)


def test_an_exception_dump_without_a_log_asks_for_the_rest(desk):
    workspace = field(8, field(3, 4) + field(4, 4))
    header = an_input(1, kind=1) + an_input(2, dtype=1, shape=[2, 2]) + an_output(3, dtype=27, shape=[8]) + workspace
    fault = desk.fault(None, header, Y, bytes(16), b"work", X)
    message = desk.refused(fault)
    assert all(flag in message for flag in ("--block-dim N", "--binary FILE", "--arg 0=VALUE", "--ffts"))
    assert "--kernel NAME" in desk.refused(fault, "--no-binary")
    flags = ("--block-dim", 2, "--ffts")
    assert "--kernel NAME or --tiling-key N" in desk.refused(fault, "--binary", desk.toolbox, *flags)
    x, y, z, space = desk.imported(fault, "--no-binary", "--kernel", "add", *flags).args
    assert (floats(x.before()), y.before().tolist()) == (X.tolist(), [[10, 20], [30, 40]])
    assert (z.dtype, z.format, space.role, space.before().tobytes()) == ("bfloat16", "ND", "workspace", b"work")


def test_an_exception_dump_from_size_records_has_its_tiling_last(desk):
    header = an_input(0, kind=1) + an_input(2, 8, kind=1) + a_log([], {0: [A], 1: [0]}, detail="")
    launch = desk.imported(desk.fault("store_words", header, X, TILING), "--block-dim", 1)
    assert (launch.args[1].raw, launch.tiling.raw) == (bytes(8), TILING)


def test_no_truncation_of_an_exception_dump_is_taken(desk):
    fault = desk.fault(None, an_input(0, shape=[4]) + an_output(1, 4), X, b"1234")
    whole, flags = fault.read_bytes(), ("--no-binary", "--kernel", "add", "--block-dim", 1)
    desk.imported(fault, *flags)
    for data in (*(whole[:length] for length in range(len(whole))), whole + b"\0"):
        fault.write_bytes(data)
        desk.refused(fault, *flags)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (an_input(0, size=1 << 63), "limit of 30 GiB"),
        (an_input((1 << 32) - 1), "limit is 4096"),
        (an_input(0, size=0) * 5000, "limit is 4096"),
        (an_input(3) + a_log([A], {}), "beyond its argument block"),
        (an_input(0) + a_log([(1 << 64) - 1], {}), "an address that is not a valid device address"),
        (an_input(0) + field(9, b"[AIC_INFO] args(0 to 2) after execute:0x1, "), "words 0 to 2 is damaged"),
        (an_input(0, 8) + an_output(0, 8), "an ordinary data dump"),
        (b"\xff" * 9, "the file is not an exception dump"),
        (field(9, bytes(4 << 20)), "the limit is 4194304"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_exception_dump_is_refused(desk, header, cause):
    assert cause in desk.refused(desk.fault(None, header, X), "--no-binary", "--kernel", "add", "--block-dim", 1)
