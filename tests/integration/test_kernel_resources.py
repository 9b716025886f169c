"""Pools, scratch, tensor lists, addresses that a kernel sets itself, and blocks that take turns."""

import re

import pytest

from support.twins import Bug, Twins

BUGS = {
    "pools": Bug("local-memory-exhausted", "TBufPool has too few bytes"),
    "placed_queues": Bug("misaligned", "address 2050"),
    "stack_and_spill": Bug("fault", "InitSpmBuffer was not called"),
    "pipes_in_turn": Bug("local-memory-exhausted", "ends at byte 205056"),
    "own_addresses": Bug("out-of-bounds-write", "writes 1024 bytes"),
    "turns": Bug("core-race", "ReadGmByPassDCache", blocks=2),
    "tensor_list": Bug("fault", "SetShapeAddr"),
    "four_bits": Bug("checks-incomplete", "saturation is not simulated"),
}


@pytest.fixture(scope="module")
def twins(shared_work):
    return Twins(shared_work, "resource_twins.cpp", {kernel: bug.blocks for kernel, bug in BUGS.items()})


@pytest.mark.parametrize("kernel", BUGS)
def test_the_right_kernel_doubles_its_input_with_no_finding(twins, kernel):
    result = twins.fixed(kernel, reference=lambda x: {"y": 2 * x})
    assert (result.verdict, result.findings) == ("identical", [])


@pytest.mark.parametrize("kernel", BUGS)
def test_the_mistake_is_found_at_its_line(twins, kernel):
    bug, findings = BUGS[kernel], twins.faulty(kernel).findings
    found = [each for each in findings if each.kind == bug.kind and re.search(bug.says, each.message)]
    assert [each.line for each in found][:1] == [twins.line(kernel, "FOUND")], findings
