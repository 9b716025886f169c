"""A type, shape or size is shown as known only if it is that of this launch's tensor."""

import json
import struct

import pytest

import msdump
from msdump._arguments.size_records import dfx_sizes
from msdump._kernel.slots import Slot

EXACT, BY_WIDTH = "Copy_exact_0", "Copy_by_width_0"
SOURCE = """
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void {name}(uint16_t* x, uint16_t* z, char* workspace, int32_t* tiling) {{
    for (int i = 0; i < tiling[0] {short}; i++) z[i] = x[i * tiling[1]];
}}
"""
PROGRAM = """
    import threading
    FLOAT, HALF, BFLOAT = 0, 1, 27
    device = Device(binary=None)
    device.binary = fetch("aclrtBinaryLoadFromFile", bytearray(b"copy.o\\0"), 0, OUT)
    pool = fetch("aclrtMallocAlign32", OUT, 1 << 14, 0)
    x, z, alive = write(pool, array("H", range(0x4001, 0x4401))), pool + (1 << 13), []

    def describe(address, dtype, shape, strides=None):
        view, steps = array("q", shape), array("q", strides or [*shape[1:], 1])
        values = (view, len(view), dtype, steps, 0, 2, view, len(view), address)
        alive.append(call("aclCreateTensor", *values, library="libnnopbase.so"))

    def queued(*tensor):
        thread = threading.Thread(target=describe, args=tensor)
        thread.start()
        thread.join()

    def copy(kernel, record=(128, 128, 0, 1, 64, 1, 64), stride=1):
        write(z, bytes(128))
        index = array("Q", [0])
        if record:
            address = call("AdumpGetDFXInfoAddrForDynamic", len(record), index, library="libascend_dump.so")
            ctypes.memmove(address, words(*record), 8 * len(record))
        device.launch_host(kernel, x, z, 0, Payload(struct.pack("<ii", 64, stride) + bytes(index)))
        ok(device.sync())
        while alive:
            call("aclDestroyTensor", alive.pop(), library="libnnopbase.so")
"""
CASES = {
    "by width": "copy(BY_WIDTH)",
    "by width, padded": "copy(BY_WIDTH, (128, 128, 0, 1, 60, 1, 64))",
    "by width, own": "describe(x, BFLOAT, [64]); copy(BY_WIDTH)",
    "by width, queued": "queued(x, BFLOAT, [64]); copy(BY_WIDTH)",
    "by width, two queued": "queued(x, BFLOAT, [64]); queued(x, HALF, [64]); copy(BY_WIDTH)",
    "later type": "describe(x, FLOAT, [32]); queued(z, HALF, [64]); copy(EXACT)",
    "later type, no record": "describe(x, FLOAT, [4]); describe(z, FLOAT, [4]); copy(EXACT, None)",
    "later size, queued": "queued(x, BFLOAT, [32]); queued(z, BFLOAT, [32]); copy(EXACT, None)",
    "later size, one operand": "describe(z, BFLOAT, [32]); copy(EXACT, None)",
    "empty": "copy(EXACT, (0, 128, 0, 2, 0, 5, 2, 8, 8))",
    "strided, own": "describe(x, BFLOAT, [64], [4]); copy(EXACT, stride=4)",
    "strided, queued": "queued(x, BFLOAT, [64], [4]); copy(EXACT, stride=4)",
    "strided, cache hit": "copy(EXACT, stride=4)",
    "contiguous again": "describe(x, BFLOAT, [64]); copy(EXACT)",
    "transposed": "describe(x, BFLOAT, [4, 16], [1, 4]); copy(EXACT, (128, 128, 0, 2, 4, 16, 1, 64))",
}


def sidecar(name, dtype, **more):
    x, z = ({"name": each, "dtype": dtype, "format": "ND", "paramType": "required", **more} for each in "xz")
    return json.dumps({"kernelName": name.removesuffix("_0"), "supportInfo": {"inputs": [x], "outputs": [z]}})


@pytest.fixture(scope="module")
def launches(shared_work):
    source = "".join(SOURCE.format(name=name, short="") for name in (EXACT, BY_WIDTH))
    shared_work.msdump("sim", "cc", shared_work.write("copy.cpp", source), "-o", "copy.o")
    shared_work.write("opp/Copy_exact.json", sidecar(EXACT, "bfloat16"))
    shared_work.write("opp/Copy_by_width.json", sidecar(BY_WIDTH, "float16", dtype_match_mode="DtypeByte"))
    body = "".join(f"    {line}\n" for line in (f"EXACT, BY_WIDTH = {EXACT!r}, {BY_WIDTH!r}", *CASES.values()))
    env = {"ASCEND_DUMP_SCENE": "aic_err_brief_dump", "ASCEND_OPP_PATH": str(shared_work.folder / "opp")}
    return dict(zip(CASES, shared_work.capture(PROGRAM + body, env=env).launches, strict=True))


def typed(arg):
    return arg.dtype, arg.type_source


def sized(arg):
    return arg.nbytes, arg.size_source, arg.shape


def test_a_binary_that_serves_a_width_gives_no_type(launches):
    assert typed(launches["by width"].args[0]) == typed(launches["by width, two queued"].args[0]) == (None, None)
    assert sized(launches["by width, padded"].args[0]) == (120, "size record", (60,))
    assert typed(launches["by width, own"].args[0]) == ("bfloat16", "aclCreateTensor")
    assert typed(launches["by width, queued"].args[0]) == ("bfloat16", "guess")
    assert [(gap.code, gap.arg) for gap in launches["by width, queued"].gaps] == [("guessed-type", 0)]


def test_a_later_operator_does_not_change_a_type(launches):
    for case in ("later type", "later type, no record"):
        assert [typed(arg) for arg in launches[case].args[:2]] == [("bfloat16", "metadata")] * 2
    assert sized(launches["later type"].args[0]) == (128, "size record", (64,))


def test_a_later_operator_does_not_cut_a_tensor_short(launches, shared_work):
    for case in ("later type, no record", "later size, queued", "later size, one operand"):
        assert sized(launches[case].args[1]) == (1 << 13, "allocation", None)
    broken = shared_work.write("broken.cpp", SOURCE.format(name=EXACT, short="/ 2"))
    assert msdump.replay(launches["later size, queued"], source=broken).verdict == "different"


def test_a_strided_view_is_saved_to_its_last_element(launches):
    extent = 2 * (63 * 4 + 1)
    assert sized(launches["strided, own"].args[0]) == (extent, "aclCreateTensor", None)
    for case in ("strided, queued", "strided, cache hit"):
        assert sized(launches[case].args[0]) == (extent, "allocation", None)
    assert sized(launches["contiguous again"].args[0]) == (128, "size record", (64,))
    assert launches["transposed"].args[0].shape is None
    assert launches["strided, cache hit"].args[0].before().tobytes()[-2:] == struct.pack("<H", 0x4000 + 253)


def test_an_empty_tensor_does_not_shift_later_shapes(launches):
    assert [sized(arg) for arg in launches["empty"].args[:2]] == [
        (0, "size record", None),
        (128, "size record", (8, 8)),
    ]


SLOTS = dict(enumerate([Slot("input"), Slot("input"), Slot("output"), Slot("output"), Slot("workspace")]))


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        pytest.param([2, 3, 0, 1, 8, 2, 2, 4, 2, 4, 2, 1, 64], [None, (8,), (2, 4), (4, 2)], id="composite"),
        pytest.param([1, 8, 2, 2, 4, 2, 4, 2], [None, (8,), (2, 4), (4, 2)], id="individual"),
        pytest.param([1, 8, 2, 4, 2], [None, (8,), None, None], id="an output whose shape is computed"),
    ],
)
def test_each_engine_lists_its_own_choice_of_shapes(shapes, expected):
    sizes = dfx_sizes([0, 32, 32, 32, 64, *shapes], SLOTS)
    assert [sizes[number].shape for number in range(4)] == expected
