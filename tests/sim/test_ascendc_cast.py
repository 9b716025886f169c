"""Cast for every pair of types in each rounding mode. A 16-bit source is tried with all its values."""

import struct

import numpy as np
import pytest

from msdump import MsdumpError
from msdump._build.compiler import compile_kernel
from support.direct_kernel import build, launch
from support.vector_calls import C_TYPES, HARNESS, check, entry, in_every_form

MODES = NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)
TARGETS = {
    "float32": ["float16", "bfloat16", "float32", "int16", "int32", "int64"],
    "float16": ["float32", "int8", "uint8", "int16", "int32"],
    "bfloat16": ["float32", "int32"],
    "int8": ["float16"],
    "uint8": ["float16"],
    "int16": ["float16", "float32"],
    "int32": ["float32", "int16", "int64"],
    "int64": ["int32", "float32"],
}
PAIRS = [(source, target) for source, targets in TARGETS.items() for target in targets]
STRIDED = [("float16", "float32"), ("float32", "float16"), ("int8", "float16"), ("int32", "int64")]

SOURCE = r"""
template <typename From, typename To, typename Call>
void each_tile(From* x, To* y, Call call) {
    GlobalTensor<From> xs;
    GlobalTensor<To> ys;
    xs.SetGlobalBuffer(x + GetBlockIdx() * 8192);
    ys.SetGlobalBuffer(y + GetBlockIdx() * 8192);
    LocalTensor<From> src(TPosition::VECIN, 0, 8192);
    LocalTensor<To> dst(TPosition::VECOUT, 65536, 8192);
    DataCopy(src, xs, 8192);
    call(dst, src);
    DataCopy(ys, dst, 8192);
}
#define CAST(name, From, To)                                                           \
    __global__ void name(From* x, To* y, int mode) {                                   \
        SetDeqScale(half(0.375));                                                      \
        each_tile(x, y, [=](auto d, auto a) { Cast(d, a, RoundMode(mode), 8192); });   \
    }
CAST(int32_to_float16, int32_t, half)
__global__ void through_int4(half* x, half* y, int mode) {
    each_tile(x, y, [=](auto d, auto a) {
        LocalTensor<int4b_t> packed(TPosition::VECCALC, 131072, 8192);
        Cast(packed, a, RoundMode(mode), 8192);
        Cast(d, packed, RoundMode::CAST_NONE, 8192);
    });
}
"""

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    entries = [f"CAST({x}_to_{y}, {C_TYPES[x]}, {C_TYPES[y]})\n" for x, y in PAIRS]
    body = in_every_form("Cast", "d, a, RoundMode::CAST_NONE", "UNARY", "R, T")
    entries += [entry(f"strided_{x}_{y}", body, x, y) for x, y in STRIDED]
    return build(tmp_path_factory.mktemp("cast"), HARNESS + SOURCE + "".join(entries))


def inputs(dtype):
    size = np.dtype(dtype).itemsize
    if size <= 2:
        return np.arange(65536).astype(f"u{size}").view(dtype)
    random = np.random.default_rng(5)
    bits = random.integers(0, 256**size, 65536, f"u{size}")
    # Clearing low bits makes ties and exact values common.
    cleared = random.integers(0, 6 * size, bits.size).astype(bits.dtype)
    values = (bits >> cleared << cleared).view(dtype)
    if dtype != "float32":
        return values >> random.integers(0, 8 * size, bits.size).astype(dtype)
    values[:8] = [np.inf, -np.inf, 65519, 65520, 2.0**31, -(2.0**31), 2.0**63, 2.0**-25]
    return values


def whole(exact, mode):
    inner = np.trunc(exact)
    outer = inner + np.sign(exact) * (inner != exact)
    if mode == ROUND:
        return np.where(abs(exact - inner) >= 0.5, outer, inner)
    if mode == ODD:
        return np.where(inner % 2 == 1, inner, outer)
    return {FLOOR: np.floor, CEIL: np.ceil, TRUNC: np.trunc}.get(mode, np.rint)(exact)


def expected(values, target, mode):
    """Computed in long double, which holds every int64 on both supported architectures."""
    exact = (values.astype(np.float32) if values.dtype == "bfloat16" else values).astype(np.longdouble)
    if np.dtype(target).kind in "iu":
        limits = np.iinfo(target)
        return np.clip(np.nan_to_num(whole(exact, mode)), *np.longdouble([limits.min, limits.max])).astype(target)
    if values.dtype == target:
        return values if mode == NONE else whole(exact, mode).astype(target)
    digits, lowest, highest = {"float16": (11, -24, 16), "bfloat16": (8, -133, 128), "float32": (24, -149, 128)}[target]
    scale = np.maximum(np.frexp(exact)[1] - digits, lowest)
    rounded = np.ldexp(whole(np.ldexp(exact, -scale), mode), scale)
    stays_finite = {FLOOR: exact > 0, CEIL: exact < 0, TRUNC: True, ODD: True}.get(mode, False)
    largest = (1 - 2.0**-digits) * 2.0**highest
    rounded = np.where(stays_finite & np.isfinite(exact), np.clip(rounded, -largest, largest), rounded)
    return rounded.astype(np.float32).astype(target)


def cast(kernel, name, values, target, mode):
    outcome = launch(kernel, name, values, np.zeros(65536, target), scalars=struct.pack("i", mode), blocks=8)
    assert outcome.fault is None
    return np.frombuffer(outcome.buffers[1], target)


def assert_equal(actual, wanted, mode):
    if actual.dtype == "bfloat16":
        actual, wanted = actual.astype(np.float32), wanted.astype(np.float32)
    np.testing.assert_array_equal(actual, wanted, err_msg=f"mode {mode}")


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_each_mode_rounds_and_saturates(kernel, source, target):
    values = inputs(source)
    for mode in MODES if (source, target) == ("float32", "float16") else MODES[:ODD]:
        actual = cast(kernel, f"{source}_to_{target}", values, target, mode)
        assert_equal(actual, expected(values, target, mode), mode)


def test_half_through_four_bits(kernel):
    values = inputs("float16")
    for mode in MODES[:ODD]:
        actual = cast(kernel, "through_int4", values, "float16", mode)
        assert_equal(actual, np.clip(expected(values, "int8", mode), -8, 7), mode)


def test_int32_to_half_is_scaled_whatever_the_mode(kernel):
    values = inputs("int32")
    assert_equal(cast(kernel, "int32_to_float16", values, "float16", CEIL), (values * 0.375).astype("f2"), CEIL)


@pytest.mark.parametrize(("source", "target"), STRIDED)
def test_the_wider_type_sets_the_lanes(kernel, source, target):
    def model(form, d, a, b):
        d[form.places(0, target)] = a[form.places(1, source)]

    check(kernel, f"strided_{source}_{target}", model, source, target)


def test_saturation_of_half_is_an_option(tmp_path):
    source, kernel = tmp_path / "kernel.cpp", tmp_path / "kernel.o"
    source.write_text(HARNESS + SOURCE + "CAST(narrow, float, half)")
    compile_kernel(source, kernel, defines=["_MSDUMP_SATURATE_CASTS"], trusted=False)
    values = inputs("float32")
    actual = cast(kernel, "narrow", values, "float16", RINT)
    assert_equal(actual, np.nan_to_num(values.astype(np.float16)), RINT)


def test_a_missing_pair_is_refused(tmp_path):
    with pytest.raises(MsdumpError, match="Cast cannot convert between these two types"):
        build(tmp_path, HARNESS + SOURCE + "CAST(missing, int8_t, float)")
