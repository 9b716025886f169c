"""A mismatch gives its errors in ULPs, and says when they are one-sided."""

import struct

import ml_dtypes
import numpy as np
import pytest

from msdump import _format as fmt
from msdump._compare.tensors import compare
from msdump._store.arrays import BATCH_ITEMS
from msdump._store.launch import StoredLaunch

FLOATS = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.bfloat16, np.float16, np.float32, np.float64]
MIXED = np.tile(np.array([3, -3], np.float32), 20)

THIRD = """
    third(GM_ADDR x, GM_ADDR y) {
        using namespace AscendC;
        GlobalTensor<float> from;
        GlobalTensor<bfloat16_t> to;
        from.SetGlobalBuffer((__gm__ float*)x, 256);
        to.SetGlobalBuffer((__gm__ bfloat16_t*)y, 256);
        LocalTensor<float> wide(TPosition::VECIN, 0, 256);
        LocalTensor<bfloat16_t> narrow(TPosition::VECOUT, 1024, 256);
        DataCopy(wide, from, 256);
        PipeBarrier<PIPE_ALL>();
        Muls(wide, wide, 1.0f / 3, 256);
        PipeBarrier<PIPE_ALL>();
        Cast(narrow, wide, RoundMode::CAST_CEIL, 256);
        PipeBarrier<PIPE_ALL>();
        DataCopy(to, narrow, 256);
    }
"""
SIGNATURE = """
    kernels:
      third:
        args: [{name: x, dtype: float32, shape: [256], access: in}, {name: y, dtype: bf16, shape: [256], access: out}]
"""
REFERENCE = """
    import ml_dtypes
    import numpy as np

    def third(x):
        return (x * np.float32(1 / 3)).astype(ml_dtypes.bfloat16)
"""


def mismatch_of(expected, actual, dtype=np.float32, typed=True):
    expected, actual = np.array(expected, dtype), np.array(actual, dtype)
    record = fmt.LaunchRecord(0, "k", "api", 1, 0, 1, 0, 0, block=fmt.ArgBlock(struct.pack("<Q", 4096), []))
    name = expected.dtype.name if typed else None
    record.args = [fmt.ArgRecord("pointer", 0, 8, 4096, expected.nbytes, "signature", dtype=name)]
    launch = StoredLaunch(0, fmt.ProcessRecord("run", "host", 1), record, None, None)
    return compare(launch.args[0], [expected.tobytes()], [actual.tobytes()])


def test_a_cast_that_rounds_up_is_close_and_one_sided(work):
    work.msdump("sim", "cc", work.kernel_source("third.cpp", THIRD), "-o", "third.o")
    program = 'Device().launch("third", floats(1 + n / 37 for n in range(256)), upload(bytes(512)))'
    work.capture(program, config=SIGNATURE, env={"TOOLBOX": "third.o"})
    work.write("reference.py", REFERENCE)
    said = work.msdump("replay", "capture", "--reference", "reference.py:third")
    assert said.startswith("0:0  third  close\n")
    assert "; at most 1 ULP; the errors are one-sided: all " in said
    assert said.endswith(" are too high\n")


@pytest.mark.parametrize("dtype", FLOATS)
def test_ulps_count_the_values_in_between(dtype):
    info = ml_dtypes.finfo(dtype)
    tiny, step = float(info.smallest_subnormal), float(info.eps)
    assert mismatch_of([1, -1], [1 + step, -1 - 3 * step], dtype).max_ulps == 3
    assert mismatch_of([1 - step / 2], [1 + step], dtype).max_ulps == 2
    assert mismatch_of([-tiny], [tiny], dtype).max_ulps == 2
    assert mismatch_of([0.0], [-0.0], dtype).max_ulps == 0
    assert mismatch_of([1, 1], [2, np.nan], dtype).max_ulps is None
    assert mismatch_of([np.nan, 1], [-np.nan, 1 + step], dtype).max_ulps == 1


def test_ulps_span_the_whole_range():
    largest = np.finfo(np.float64).max
    assert mismatch_of([-largest], [largest], np.float64).max_ulps == 2 * 0x7FEFFFFFFFFFFFFF
    assert mismatch_of([largest], [np.inf], np.float64).max_ulps is None


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, np.int8, np.int64])
@pytest.mark.parametrize(
    ("actual", "bias"),
    [
        (MIXED + 1, "high"),
        (MIXED - 1, "low"),
        (MIXED - np.sign(MIXED), "toward-zero"),
        (MIXED + np.sign(MIXED), "away-from-zero"),
        (MIXED + np.repeat([1, -1], 20), None),
        (-MIXED, None),
    ],
)
def test_direction(dtype, actual, bias):
    found = mismatch_of(MIXED, actual, dtype)
    assert (found.bias, found.biased) == (bias, 40 if bias else 0)


@pytest.mark.parametrize(
    ("expected", "actual", "how"),
    [
        ([1] * 19, [2] * 19, {}),
        ([0.0] * 40, [-0.0] * 40, {}),
        ([0] * 40, MIXED, {}),
        ([1] * 60, [2] * 20 + [np.nan] * 40, {}),
        ([1] * 40, [2] * 40, {"dtype": np.uint8, "typed": False}),
        ([1] * 40, [2] * 40, {"dtype": np.complex64}),
        ([0] * 40, [1] * 40, {"dtype": bool}),
    ],
)
def test_no_bias_is_claimed_without_evidence(expected, actual, how):
    assert mismatch_of(expected, actual, **how).bias is None


def test_large_integers_have_a_direction_and_no_ulps():
    found = mismatch_of([2**64 - 2] * 20, [2**64 - 1] * 20, np.uint64)
    assert (found.bias, found.max_ulps) == ("high", None)


def test_batches_are_judged_together():
    expected = np.ones(BATCH_ITEMS + 10)
    actual = expected.copy()
    actual[-20:] += 2.0**-23 * np.arange(20, 0, -1)
    found = mismatch_of(expected, actual)
    assert (found.bias, found.biased, found.max_ulps) == ("high", 20, 20)
