"""A matrix product that adds in another order is close, and one that is slightly wrong is not."""

import numpy as np
import pytest

import msdump
from msdump._build.compiler import compile_kernel
from support.workspace import KERNELS

CONFIG = """
kernels:
  product:
    args:
      - {name: a, dtype: float16, shape: [32, 4096], access: in}
      - {name: b, dtype: float16, shape: [16, 4096], access: in}
      - {name: floats, dtype: float32, shape: [32, 16], access: out}
      - {name: halves, dtype: float16, shape: [32, 16], access: out}
      - {name: dropped, dtype: int64}
"""
SCRIPT = """
    device = Device()
    device.launch("product", *(floats([0] * count) for count in (65536, 32768, 512, 256)), 0)
    ok(device.sync())
"""
RANDOM = np.random.default_rng(1)
INPUTS = {name: RANDOM.normal(0, 3, (rows, 4096)).astype(np.float16) for name, rows in (("a", 32), ("b", 16))}


@pytest.fixture(scope="module")
def launch(shared_work):
    compile_kernel(KERNELS / "long_product.cpp", binary := shared_work.folder / "product.o")
    return shared_work.capture(SCRIPT, config=CONFIG, env={"TOOLBOX": str(binary)}).launches[0]


def outputs(sums):
    return {"floats": sums.astype(np.float32), "halves": sums.astype(np.float16)}


def parts(a, b):
    """The exact products of 16 terms each."""
    return (a[:, k : k + 16].astype(np.float64) @ b[:, k : k + 16].T.astype(np.float64) for k in range(0, 4096, 16))


def exactly(a, b):
    return outputs(sum(parts(a, b)))


def by_fractals(a, b):
    sums = np.zeros((32, 16), np.float32)
    for part in parts(a, b):
        sums = (sums + part).astype(np.float32)
    return outputs(sums)


def by_fractals_toward_zero(a, b):
    sums = np.zeros((32, 16), np.float32)
    for part in parts(a, b):
        exact = sums + part
        sums = exact.astype(np.float32)
        sums = np.where(np.abs(sums) > np.abs(exact), np.nextafter(sums, np.float32(0)), sums)
    return outputs(sums)


def in_halves(a, b):
    return outputs(sum(part.astype(np.float16).astype(np.float64) for part in parts(a, b)))


@pytest.mark.parametrize("order", [exactly, by_fractals, by_fractals_toward_zero])
def test_another_order_of_summation_is_close(launch, order):
    result = msdump.replay(launch, changes=INPUTS, reference=order)
    assert (result.verdict, result.findings) == ("close", [])
    assert 0 < result.mismatches[0].summation_tolerance < 0.06


def test_tolerance_that_the_user_gives_gains_nothing(launch):
    result = msdump.replay(launch, changes=INPUTS, reference=exactly, rtol=1.3e-6)
    assert (result.verdict, result.mismatches[0].summation_tolerance) == ("different", None)


def test_one_missing_term_of_4096_is_different(launch):
    result = msdump.replay(launch, changes={**INPUTS, "dropped": 1}, reference=exactly)
    assert result.verdict == "different"
    assert all(mismatch.beyond_tolerance > 400 for mismatch in result.mismatches)


def test_parts_that_were_rounded_to_halves_are_different(launch):
    assert msdump.replay(launch, changes=INPUTS, reference=in_halves).verdict == "different"


def test_large_rows_do_not_excuse_a_small_row_that_is_wrong(launch):
    uneven = {**INPUTS, "a": INPUTS["a"] * np.array([1e-3] + [1e3] * 31, np.float16)[:, None]}

    def scaled(factor):
        return lambda a, b: outputs(sum(parts(a, b)) * np.array([factor] + [1] * 31)[:, None])

    # The halves overflow, so only the floats count.
    with np.errstate(over="ignore"):
        right, wrong = (msdump.replay(launch, changes=uneven, reference=scaled(factor)) for factor in (1, 2))
    assert [each.mismatches[0].beyond_tolerance == 0 for each in (right, wrong)] == [True, False]


def test_sums_that_are_exact_in_any_order_gain_nothing(launch):
    whole = {name: np.round(values) for name, values in INPUTS.items()}
    result = msdump.replay(launch, changes=whole, reference=lambda a, b: outputs(sum(parts(a, b)) + 0.001))
    assert (result.verdict, result.mismatches[0].summation_tolerance) == ("different", None)
