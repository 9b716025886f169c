"""The forms that go through a register, an operator or a single value, against NumPy."""

import numpy as np
import pytest

from support.direct_kernel import build, launch

SOURCE = r"""
#include "kernel_operator.h"
using namespace AscendC;

template <typename Body>
void with_tensors(float* x, float* y, float* z, Body body) {
    const LocalTensor<float> a(TPosition::VECCALC, 0, 64), b(TPosition::VECCALC, 256, 64);
    const LocalTensor<float> out(TPosition::VECCALC, 512, 64);
    for (int i = 0; i < 64; i++) a.SetValue(i, x[i]), b.SetValue(i, y[i]), out.SetValue(i, 0);
    body(out, out.ReinterpretCast<uint8_t>(), a, b);
    for (int i = 0; i < 64; i++) z[i] = out.GetValue(i);
}

#define CASE(name, ...)                                                          \
    __global__ void name(float* x, float* y, float* z) {                         \
        with_tensors(x, y, z, [](LocalTensor<float> out, LocalTensor<uint8_t> bits, \
                                 LocalTensor<float> a, LocalTensor<float> b) { __VA_ARGS__; }); \
    }

CASE(less, bits = a < b)
CASE(greater, bits = a > b)
CASE(equal, bits = a == b)
CASE(less_equal, bits = a <= b)
CASE(greater_equal, bits = a >= b)
CASE(not_equal, bits = a != b)
CASE(compare_into_register, Compare(a, b, CMPMODE::LT, 64, BinaryRepeatParams()); GetCmpMask(bits))
CASE(select_by_register, Compare(a, b, CMPMODE::LT, 64, BinaryRepeatParams());
     Select<float, SELMODE::VSEL_CMPMASK_SPR>(out, a, b, 1, BinaryRepeatParams()))
CASE(select_scalar_in_register, bits = a < b; SetCmpMask(b); Select(b, bits, a, 1, BinaryRepeatParams());
     Adds(out, b, 0, 64))
CASE(accumulated, ReduceSum(b, a, b, 64); out(0) = GetAccVal<float>())
CASE(masked_index, CreateVecIndex(out, 3.0f, 40, 1, 1, 8))
CASE(repeat_sum, RepeatReduceSum(out, a, 2, 32, 0, 1, 1, 4))
CASE(scalar_floor, for (int i = 0; i < 64; i++) out(i) = ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(a(i)))
CASE(scalar_rint, for (int i = 0; i < 64; i++) out(i) = ScalarCast<float, int32_t, RoundMode::CAST_RINT>(a(i)))
CASE(scalar_root, for (int i = 0; i < 64; i++) out(i) = sqrt(a(i) + 5))
"""


def bits(truths):
    return np.packbits(truths, bitorder="little").tobytes()


def floats(values):
    return np.asarray(values, np.float32).tobytes()


COMPARISONS = ("less", "greater", "equal", "less_equal", "greater_equal", "not_equal")
EXPECTED = {
    **{name: lambda x, y, name=name: bits(getattr(np, name)(x, y)) for name in COMPARISONS},
    "compare_into_register": lambda x, y: bits(x < y),
    "select_by_register": lambda x, y: floats(np.minimum(x, y)),
    "select_scalar_in_register": lambda x, y: floats(np.where(x < y, x, y[0])),
    "accumulated": lambda x, y: floats([x.sum()]),
    "masked_index": lambda x, y: floats([*range(3, 43), *[0] * 24]),
    "repeat_sum": lambda x, y: floats([*x.reshape(2, 32).sum(axis=1), 0]),
    "scalar_floor": lambda x, y: floats(np.floor(x).astype(int)),
    "scalar_rint": lambda x, y: floats(np.rint(x).astype(int)),
    "scalar_root": lambda x, y: floats(np.sqrt(x + 5)),
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    return build(tmp_path_factory.mktemp("rare"), SOURCE)


@pytest.mark.parametrize("entry", EXPECTED)
def test_against_numpy(kernel, entry):
    for seed in range(3):
        # Halves, so that sums are exact, and ties and equal pairs occur.
        x, y = (np.random.default_rng(seed).integers(-8, 9, (2, 64)) / 2).astype(np.float32)
        outcome = launch(kernel, entry, x, y, bytes(256))
        expected = EXPECTED[entry](x, y)
        assert (outcome.fault, outcome.buffers[2][: len(expected)]) == (None, expected)
