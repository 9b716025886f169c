"""Mistakes in matrix kernels are found at their lines, and the same kernels without them are clean."""

import platform

import numpy as np
import pytest

from support.twins import Twins
from support.workspace import KERNELS

LINES = (KERNELS / "cube_twins.cpp").read_text().splitlines()
# The kind, the marks of the finding's lines, and words of its message.
BUGS = {
    "m_to_fix_flag": ("pipe-race", ["the store", "the product"], "M_FIX"),
    "l0_exhausted": ("local-memory-exhausted", ["the buffer"], "L0A is exhausted"),
    "fractal_order": (
        "wrong-layout",
        ["the product", "the left load"],
        "address 1024 of L0A, which got row 16 onwards",
    ),
    "short_load": ("wrong-layout", ["the product"], "address 1536 of L0B, which no load has written"),
    "result_stride": ("wrong-layout", ["the store", "the product"], "srcStride is 16"),
    "unit_flags": ("flag-misuse", ["the store"], "the last Mmad of the result needs unitFlag = 3"),
    "early_store": ("flag-misuse", ["the store"], "waits for the unit flag"),
    "small_sums": ("pipe-race", ["the product", "the product"], "PipeBarrier<PIPE_M>"),
    "unmatched_flag": ("deadlock", ["the wait"], "flag 1"),
}


# Of the other kernels.
RESULTS = {
    "large_sums": lambda x: np.full_like(x, 64),
    "ub_to_l1": lambda x: np.append(x[:128], x[128:].reshape(2, 4, 2, 8).swapaxes(1, 2)),
    "zero_divisor": lambda x: np.where(x <= 4, 13, 0).astype(np.float32),
    "own_table": lambda x: np.where(x <= 3, x, 0),
}


def line(mark):
    return next(number for number, text in enumerate(LINES, 1) if text.endswith(f"// {mark}"))


def product(x):
    rows = np.lib.stride_tricks.sliding_window_view(x, 16)
    return (rows[::4][:8] @ rows[::2][:32].T).ravel()


@pytest.fixture(scope="module")
def twins(shared_work):
    return Twins(shared_work, "cube_twins.cpp", dict.fromkeys([*BUGS, *RESULTS], 1))


@pytest.mark.parametrize("kernel", BUGS)
def test_right_kernel_gives_the_product_with_no_finding(twins, kernel):
    result = twins.fixed(kernel, reference=lambda x: {"y": product(x) * (2 if kernel == "small_sums" else 1)})
    assert (result.verdict, result.findings) == ("identical", [])


@pytest.mark.parametrize("kernel", RESULTS)
def test_unusual_path_or_order_is_no_finding(twins, kernel):
    result = twins.fixed(kernel, reference=lambda x: {"y": RESULTS[kernel](x)})
    assert (result.verdict, result.findings) == ("identical", [])


@pytest.mark.parametrize("kernel", BUGS)
def test_mistake_is_found_at_its_line(twins, kernel):
    kind, marks, words = BUGS[kernel]
    [finding] = [each for each in twins.faulty(kernel).findings if each.kind == kind]
    assert [each for each in (finding.line, finding.other_line) if each] == [line(mark) for mark in marks]
    assert words in finding.message


def test_division_by_zero_goes_on_as_on_aarch64(twins):
    result = twins.faulty("zero_divisor", reference=lambda x: {"y": np.where(x <= 4, 7, 0).astype(np.float32)})
    assert result.verdict == "identical"
    found = {(each.kind, each.severity, each.line) for each in result.findings}
    assert found == (
        {("division-by-zero", "warning", line("the division"))} if platform.machine() == "x86_64" else set()
    )
