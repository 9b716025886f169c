"""half and bfloat16_t round as NumPy and ml_dtypes do."""

import struct

import ml_dtypes
import numpy as np
import pytest

from support.direct_kernel import build, launch

SOURCE = r"""
#include "kernel_operator.h"

static_assert(sizeof(half) == 2 && alignof(half) == 2 && std::is_trivial_v<half>);
static_assert(std::is_same_v<decltype(half() * half()), half> && std::is_same_v<decltype(half() * 2), float>);
static_assert(half(0.1) == 0.0999755859375f && half(-65504) == -65504 && half(6e-8) == 0x1p-24f);
static_assert(half(65520) == __builtin_inff() && bfloat16_t(257) == 256 && bfloat16_t(half(3)) == 3);
static_assert(std::numeric_limits<half>::max() == 65504 && std::numeric_limits<half>::min() == 0x1p-14f);
static_assert(std::numeric_limits<bfloat16_t>::lowest() == -0x1.fep127f && ++half(2) == 3);
static_assert(AscendC::ToFloat(AscendC::ToBfloat16(257)) == 256 && AscendC::CountLeadingZero(1) == 63);
static_assert(AscendC::ScalarGetSFFValue<0>(7) == 3 && AscendC::ScalarGetCountOfValue<1>(7) == 3);

#define CONVERT(name, From, To) \
    __global__ void name(From* x, To* y, int n) { for (int i = 0; i < n; ++i) y[i] = x[i]; }
CONVERT(float16_to_float32, half, float)
CONVERT(bfloat16_to_float32, bfloat16_t, float)
CONVERT(float32_to_float16, float, half)
CONVERT(float32_to_bfloat16, float, bfloat16_t)
CONVERT(float64_to_float16, double, half)
CONVERT(int64_to_float16, int64_t, half)
CONVERT(int64_to_bfloat16, int64_t, bfloat16_t)

__global__ void operators(half* x, half* y, half* z, int n) {
    for (int i = 0; i < n; ++i) {
        z[i] = -(x[i] * y[i] + x[i]) / (y[i] - x[i]);
        z[i] += x[i];
        z[i] *= y[i];
        z[i] -= x[i];
        z[i] /= y[i];
    }
}
"""

EVERY_PATTERN = np.arange(65536, dtype=np.uint16)
SMALL_FLOATS = [np.float16, ml_dtypes.bfloat16]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    return build(tmp_path_factory.mktemp("numbers"), SOURCE)


def convert(kernel, values, dtype):
    entry = f"{values.dtype.name}_to_{np.dtype(dtype).name}"
    outcome = launch(kernel, entry, values, np.zeros(values.size, dtype), scalars=struct.pack("i", values.size))
    return np.frombuffer(outcome.buffers[1], dtype)


def assert_same_bits(actual, expected):
    """Signed zeros count; the payload of a NaN does not."""
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(~np.isnan(actual), numbers)
    bits = f"u{expected.itemsize}"
    np.testing.assert_array_equal(actual.view(bits)[numbers], expected.view(bits)[numbers])


def around_every_tie(small, wide):
    """Every value of `small`, every midpoint between two, and the nearest `wide` on each side of those."""
    exact = EVERY_PATTERN.view(small).astype(np.float64)
    steps = np.unique(np.abs(exact[np.isfinite(exact)]))
    steps = np.append(steps, 2 * steps[-1] - steps[-2])
    ties = ((steps[:-1] + steps[1:]) / 2).astype(wide)
    near = np.concatenate([ties, np.nextafter(ties, wide(0)), np.nextafter(ties, wide(np.inf))])
    return np.concatenate([exact.astype(wide), near, -near])


@pytest.mark.parametrize("dtype", SMALL_FLOATS)
def test_every_value_widens_exactly(kernel, dtype):
    values = EVERY_PATTERN.view(dtype)
    assert_same_bits(convert(kernel, values, np.float32), values.astype(np.float32))


@pytest.mark.parametrize("dtype", SMALL_FLOATS)
def test_floats_round_to_nearest_even(kernel, dtype):
    anything = np.random.default_rng(1).integers(0, 2**32, 100_000, np.uint32).view(np.float32)
    values = np.concatenate([around_every_tie(dtype, np.float32), anything])
    assert_same_bits(convert(kernel, values, dtype), values.astype(dtype))


def test_doubles_round_once(kernel):
    values = np.append(around_every_tie(np.float16, np.float64), [5e-324, -1e-300, 1e300])
    assert_same_bits(convert(kernel, values, np.float16), values.astype(np.float16))


def test_integers_round_once(kernel):
    values = np.arange(-70_000, 70_000)
    assert_same_bits(convert(kernel, values, np.float16), values.astype(np.float16))
    tie = 2**60 + 2**52
    rounded = convert(kernel, np.array([tie, tie + 1, -(2**63)]), ml_dtypes.bfloat16)
    assert [int(float(value)) for value in rounded] == [2**60, 2**60 + 2**53, -(2**63)]


def test_operators_round_after_each_step(kernel):
    x, y = np.random.default_rng(2).normal(size=(2, 4096)).astype(np.float16)
    outcome = launch(kernel, "operators", x, y, np.zeros_like(x), scalars=struct.pack("i", x.size))
    expected = ((-(x * y + x) / (y - x) + x) * y - x) / y
    assert_same_bits(np.frombuffer(outcome.buffers[2], np.float16), expected)
