"""Mistakes other than races: each is found at its line and as grave as it is, and its fixed twin has no finding."""

import re

import pytest

from support.twins import Bug, Twins

WRITE, READ = "out-of-bounds-write", "out-of-bounds-read"
HARMLESS = "No result of this launch depends on those bytes$"


def warning(kind, says):
    return Bug(kind, says, "warning")


def note(kind, says):
    return Bug(kind, says, "note")


BUGS = {
    "raw_write_past_the_end": Bug(WRITE, "a raw pointer: writes 4 bytes at offset 1084 of y, which has 1024 bytes"),
    "raw_write_far_away": Bug(WRITE, "a raw pointer: writes 4 bytes at offset"),
    "raw_write_in_front": Bug(WRITE, "a raw pointer: writes 4 bytes at offset -4 of y"),
    "raw_read_past_the_end": warning(READ, "a raw pointer: reads 4 bytes at offset 1024 of x"),
    "raw_struct_past_the_end": Bug(WRITE, "a raw pointer: writes 48 bytes at offset 1056 of y"),
    "reference_past_the_end": Bug(WRITE, r"operator\(\): writes 4 bytes at offset 1148 of y"),
    "raw_local_write_onto_data": Bug(WRITE, "a raw pointer: writes 4 bytes at offset 256 of a UB buffer of 256"),
    "raw_local_read_past_the_end": warning(READ, "a raw pointer: reads 4 bytes at offset 256 of a UB buffer"),
    "raw_local_write_outside_ub": Bug(WRITE, "a raw pointer: writes 4 bytes at address 204800 of a UB of"),
    "shifted_in_place": warning("overlap", "bytes 8224 to 8319 of UB, and within one repeat"),
    "repeat_reads_an_earlier_result": warning(
        "overlap", "a repeat must not read bytes that an earlier repeat has written"
    ),
    "widened_in_place": warning("overlap", "Cast: .* a repeat must not read bytes that an earlier repeat has written"),
    "gathered_in_place": warning("overlap", "Gather: .* this call does not allow any overlap"),
    "moved_over_itself": warning("overlap", "DataCopy: .* bytes that it has already written"),
    "reduced_onto_a_later_row": warning("overlap", "WholeReduceSum: .* bytes that it has already written"),
    "packed_over_a_later_element": warning("overlap", "GatherMask: .* bytes that it has already written"),
    "product_overflows": warning("signed-overflow", r"65536 \* 65536 does not fit a signed integer of 32 bits"),
    "sum_overflows": warning("signed-overflow", r"2147483646 \+ 3 does not fit"),
    "member_never_set": warning(
        "uninitialized-variable", "never set, and the value at offset 0 of y depends on that variable"
    ),
    "accumulator_never_set": warning(
        "uninitialized-variable", "offset 0 of y depends on a variable that was never set"
    ),
    "mask_array_half_set": warning(
        "uninitialized-variable", "never set, and the value at offset 128 of y depends on that variable"
    ),
    "mask_register_never_set": warning("uninitialized-mask", "call SetVectorMask or InitSocState first"),
    "size_of_a_view_never_given": warning("size-never-given", "give SetGlobalBuffer the number of elements"),
    "tail_read_and_dropped": note(READ, "reads 32 bytes at offset 1004 of x, which has 1024 bytes. " + HARMLESS),
    "tail_read_and_summed": warning(READ, "reads 32 bytes at offset 1004 of x, which has 1024 bytes$"),
    "tail_read_and_masked_off": note(READ, HARMLESS),
    "local_tail_read_and_dropped": note(READ, "reads 288 bytes at offset 0 of a UB buffer of 256 bytes. " + HARMLESS),
    "spill_onto_nothing": note(WRITE, "writes 288 bytes .* but overwrites no data that the kernel still needs"),
    "spill_onto_data_that_is_done_with": note(WRITE, "but overwrites no data that the kernel still needs"),
    "spill_onto_live_data": Bug(
        WRITE, "Duplicate: writes 288 bytes .* overwrites data of another buffer that DataCopy"
    ),
    "spill_by_a_load_onto_live_data": Bug(WRITE, "overwrites data of another buffer that GetValue reads"),
    "reserved_and_never_used": note("local-memory-exhausted", "the kernel must not use the part that does not fit"),
    "reserved_and_used": Bug("local-memory-exhausted", "DataCopy writes the part that does not exist"),
}


@pytest.fixture(scope="module")
def twins(shared_work):
    return Twins(shared_work, "escape_twins.cpp", dict.fromkeys([*BUGS, "spill_that_is_overwritten"], 1))


@pytest.mark.parametrize("kernel", BUGS)
def test_fixed_twin_has_no_finding(twins, kernel):
    result = twins.fixed(kernel)
    assert (result.verdict, result.findings) == ("identical", [])


@pytest.mark.parametrize("kernel", BUGS)
def test_mistake_is_found_at_its_line(twins, kernel):
    bug, result = BUGS[kernel], twins.faulty(kernel)
    lines = twins.source.read_text().splitlines()
    line = twins.line(kernel, "FOUND") or next(n for n, text in enumerate(lines, 1) if "// reads the factor" in text)
    findings = [each for each in result.findings if each.kind != "unwritten-output"]
    assert [(each.kind, each.severity, each.line) for each in findings] == [(bug.kind, bug.severity, line)]
    assert re.search(bug.says, findings[0].message)
    assert (result.verdict == "failed") == (bug.severity == "error")
    if bug.severity == "note":
        assert (result.verdict, result.ok) == ("identical", True)


def test_spill_that_is_overwritten_before_it_is_read_back_fails(twins):
    kernel = "spill_that_is_overwritten"
    assert twins.fixed(kernel).findings == []
    result = twins.faulty(kernel)
    assert [(each.kind, each.severity) for each in result.findings] == [(WRITE, "error"), (READ, "warning")]
    assert (result.verdict, result.findings[0].line) == ("failed", twins.line(kernel, "FOUND"))
