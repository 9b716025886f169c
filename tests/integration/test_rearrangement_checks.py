"""The checks see into sorts, transposes, the scratch of reductions and raw built-ins."""

import pytest

from support.twins import Twins

KINDS = {
    "sort_with_unwritten_padding": "uninitialized-local",
    "merge_before_its_copy": "pipe-race",
    "transposition_onto_other_data": "out-of-bounds-write",
    "reduction_with_too_little_scratch": "out-of-bounds-write",
    "reduction_that_orders_its_result": "pipe-race",
    "built_in_before_its_copy": "pipe-race",
}
KERNELS = [*KINDS, "reduction_in_place"]


@pytest.fixture(scope="module")
def twins(shared_work):
    return Twins(shared_work, "rearrangement_twins.cpp", dict.fromkeys(KERNELS, 1))


@pytest.mark.parametrize("kernel", KERNELS)
def test_fixed_twin_has_no_finding(twins, kernel):
    result = twins.fixed(kernel)
    assert (result.verdict, result.findings) == ("identical", [])


@pytest.mark.parametrize("kernel", KINDS)
def test_mistake_is_found_at_its_line(twins, kernel):
    found = [(each.kind, each.line) for each in twins.faulty(kernel).findings]
    assert found == [(KINDS[kernel], twins.line(kernel, "FOUND"))]
