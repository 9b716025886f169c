"""Each race is found with both its lines and a remedy, and its fixed twin has no finding."""

import re

import pytest

from support.twins import Bug, Twins


def flag(pair):
    return f"put SetFlag<HardEvent::{pair}> after that line and WaitFlag<HardEvent::{pair}> before this line"


def between_cores(says="put SyncAll", severity="error", blocks=3):
    return Bug("core-race", says, severity, blocks)


QUEUE = ", or pass the tensor through EnQue and DeQue$"
RAW = ". The compiler's automatic synchronisation does not see raw pointers$"
RACES = {
    "chain_of_flags": Bug(
        "pipe-race", "^block 0: DataCopy: pipe MTE3 reads bytes 8192 to 8447 of UB, which pipe MTE2 writes in DataCopy"
    ),
    "flag_the_wrong_way_round": Bug("pipe-race", flag("MTE2_V")),
    "wait_before_its_set": Bug("pipe-race", flag("MTE2_V")),
    "barrier_on_the_wrong_pipe": Bug("pipe-race", r"bytes 32 to 255 of y, .* put PipeBarrier<PIPE_MTE3>\(\) between"),
    "overlapping_loads": Bug("pipe-race", r"bytes 8224 to 8255 of UB, .* put PipeBarrier<PIPE_MTE2>\(\) between"),
    "round_trip_through_gm": Bug("pipe-race", "bytes 0 to 255 of workspace, .*" + flag("MTE3_MTE2")),
    "strided_rows_that_meet": Bug("pipe-race", "bytes 8256 to 8287 of UB"),
    "padding_cleared_beside_a_load": Bug("pipe-race", flag("V_MTE2")),
    "output_cleared_before_atomics": Bug("pipe-race", "atomically changes .* PipeBarrier<PIPE_MTE3>"),
    "race_that_reaches_no_output": Bug("pipe-race", "No result of this launch depends on those bytes$", "note"),
    "harmless_and_harmful_at_once": Bug("pipe-race", flag("V_MTE2") + "$"),
    "input_queue_skipped": Bug("pipe-race", flag("MTE2_V") + QUEUE),
    "output_queue_skipped": Bug("pipe-race", flag("V_MTE3") + QUEUE),
    "input_queue_copied_out": Bug("pipe-race", flag("MTE2_MTE3") + "$"),
    "output_queue_loaded": Bug("pipe-race", flag("MTE2_MTE3") + "$"),
    "bound_queue_computed_on": Bug("pipe-race", flag("MTE2_V")),
    "scratch_buffer_as_a_queue": Bug("pipe-race", flag("MTE2_V")),
    "double_buffer_reused_under_a_copy": Bug("pipe-race", flag("MTE3_MTE2")),
    "ping_pong_on_the_wrong_flag": Bug("pipe-race", flag("MTE3_MTE2")),
    "raw_read_of_a_vector_result": Bug("pipe-race", flag("V_S") + RAW),
    "raw_write_before_a_copy": Bug("pipe-race", "pipe S writes through a raw pointer at .*" + flag("S_MTE3") + RAW),
    "later_block_reads": between_cores(
        r"^block 2: DataCopy: pipe MTE2 reads bytes 0 to 255 of workspace, which pipe MTE3 of block 0 writes .*"
        r"put SyncAll\(\) or a cross-core flag between them$"
    ),
    "earlier_block_reads": between_cores("^block 2: .* writes .* of block 0 reads"),
    "second_barrier_missing": between_cores(),
    "rows_that_overlap": between_cores("^block 1: .* bytes 224 to 255 of y, .* put SyncAll"),
    "every_block_writes_the_same": between_cores("but they write the same values$", "note"),
    "cleared_under_a_reader": between_cores(blocks=2),
    "sum_cleared_without_a_barrier": between_cores("atomically changes .* writes in InitGlobalMemory"),
    "sum_read_too_early": between_cores("reads .* atomically changes"),
    "atomics_of_two_kinds": between_cores("^block 2: .* atomically changes .* atomically changes"),
    "soft_barrier_too_early": between_cores(),
    "cross_core_flag_on_the_wrong_pipe": between_cores(),
    "cross_core_flag_of_another_pair": between_cores(blocks=4),
    "block_signal_too_early": between_cores(),
    "store_that_agrees_with_a_copy": between_cores(blocks=2),
    "poll_of_an_atomic_counter": between_cores("of workspace"),
    "poll_of_a_flag_from_each_block": between_cores("of workspace"),
    "poll_of_a_chain_of_scalar_flags": between_cores("of workspace"),
    "poll_that_is_content_too_early": between_cores("of workspace"),
    "flag_read_once_beside_a_poll": between_cores("of y"),
    "every_block_stores_the_same": Bug("core-race", "but they write the same values$", "note", blocks=3),
    "counted_loop_that_is_no_poll": between_cores("GetValue: pipe S reads bytes 0 to 3 of workspace", blocks=2),
    "store_left_in_the_cache": Bug("cache-race", "call DataCacheCleanAndInvalid right after it$", blocks=2),
    "store_read_by_a_copy": Bug("cache-race", "call DataCacheCleanAndInvalid right after it$"),
    "stores_into_one_line": Bug("cache-race", "same cache line as bytes 0 to 3 of y, .* its own cache lines", blocks=3),
    "store_beside_a_running_copy": Bug("cache-race", "same cache line .*" + flag("MTE3_S"), auto_sync=False),
    "line_fetched_beside_a_copy": Bug("cache-race", "old values of bytes 0 to 3 of y", blocks=2),
    "stale_line_after_a_barrier": Bug("cache-race", "old values of bytes 0 to 3 of y, .* before this line$", blocks=2),
}
TWO_WRITERS = (
    "rows_that_overlap",
    "every_block_writes_the_same",
    "every_block_stores_the_same",
    "cleared_under_a_reader",
    "store_that_agrees_with_a_copy",
)
POLLS = ("poll_by_get_value", "poll_by_raw_pointer", "poll_by_copy", "poll_by_copy_that_never_waits")
HANGS = {
    "blocks_wait_for_each_other": "deadlock",
    "blocks_wait_on_different_flags": "deadlock",
    "blocks_count_while_they_wait": "timeout",
}


@pytest.fixture(scope="module")
def twins(shared_work):
    """That the capture ends shows that blocks which poll each other end in a plain run too."""
    blocks = {kernel: bug.blocks for kernel, bug in RACES.items()} | dict.fromkeys((*POLLS, *HANGS), 2)
    blocks |= {
        "every_pipe_pair": 1,
        "poll_in_every_round": 3,
        "race_behind_equal_writes": 2,
        "one_block_stores_less": 2,
    }
    return Twins(shared_work, "race_twins.cpp", blocks)


@pytest.mark.parametrize(
    "kernel", ["every_pipe_pair", "poll_in_every_round", "race_behind_equal_writes", *RACES, *POLLS, *HANGS]
)
def test_fixed_twin_has_no_finding(twins, kernel):
    auto_sync = RACES[kernel].auto_sync if kernel in RACES else kernel != "every_pipe_pair"
    result = twins.fixed(kernel, auto_sync=auto_sync)
    assert (result.verdict, result.findings, result.ok) == ("identical", [], True)


@pytest.mark.parametrize("kernel", RACES)
def test_race_is_found_with_both_lines(twins, kernel):
    bug = RACES[kernel]
    result = twins.faulty(kernel, auto_sync=bug.auto_sync)
    lines = twins.line(kernel, "FOUND"), twins.line(kernel, "OTHER")
    kinds = [bug.kind, *["write-conflict"] * (kernel in TWO_WRITERS)]
    # Some of the bugs also leave bytes unwritten, or read such bytes.
    findings = [each for each in result.findings if not each.kind.startswith(("uninitialized-", "unwritten-"))]
    assert [(each.kind, each.severity, each.line, each.other_line) for each in findings] == [
        (kind, bug.severity, *lines) for kind in kinds
    ]
    assert re.search(bug.says, findings[0].message)
    assert f"at {twins.source}:{lines[1]}" in findings[0].message
    assert findings[0].file == findings[0].other_file == str(twins.source)
    assert result.verdict in ("identical", "different")
    assert result.ok == (bug.severity == "note" and result.verdict == "identical")


@pytest.mark.parametrize("auto_sync", [False, True])
def test_every_pair_of_pipes_needs_its_flag_unless_the_compiler_adds_it(twins, auto_sync):
    wanted, latest = {}, {}
    for line, text in twins.lines("every_pipe_pair").items():
        source, _, destination = text.partition("// ")[2].partition("_")
        if not destination:
            latest[source] = line
        elif not auto_sync or ("S" not in (source, destination) and source != destination):
            remedy = f"PipeBarrier<PIPE_{source}>" if source == destination else flag(f"{source}_{destination}")
            wanted[line, latest[source]] = remedy
    assert len(wanted) == (6 if auto_sync else 13)
    findings = twins.faulty("every_pipe_pair", auto_sync=auto_sync).findings
    assert sorted((each.line, each.other_line) for each in findings) == sorted(wanted)
    for each in findings:
        assert each.kind == "pipe-race"
        assert wanted[each.line, each.other_line] in each.message


def test_race_is_not_harmless_because_an_unordered_write_covers_its_values(twins):
    found = {each.kind: each.severity for each in twins.faulty("race_behind_equal_writes").findings}
    assert found == {"pipe-race": "error", "core-race": "note", "write-conflict": "note"}


def test_equal_stores_can_undo_the_bytes_that_only_another_block_stores(twins):
    found = {each.kind: each.severity for each in twins.faulty("one_block_stores_less").findings}
    assert found == {"cache-race": "error", "core-race": "note", "write-conflict": "note"}


@pytest.mark.parametrize("kernel", POLLS)
def test_poll_orders_only_what_came_before_the_flag(twins, kernel):
    lines = twins.source.read_text().splitlines()
    wanted = {n for n, text in enumerate(lines, 1) if text.endswith(("// sends", "// receives"))}
    races = [each for each in twins.faulty(kernel).findings if "race" in each.kind]
    assert [(each.kind, each.severity, {each.line, each.other_line}) for each in races] == [
        ("core-race", "error", wanted)
    ]


@pytest.mark.parametrize("kernel", HANGS)
def test_hang_names_the_line_of_every_block(twins, kernel):
    result = twins.faulty(kernel, timeout=1 if HANGS[kernel] == "timeout" else 60)
    assert result.verdict == "failed"
    assert [(each.kind, each.severity) for each in result.findings] == [(HANGS[kernel], "error")]
    for mark in ("FOUND", "OTHER"):
        assert f"{twins.source}:{twins.line(kernel, mark)}" in result.reason
