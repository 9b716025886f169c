"""Partial evidence gives no clean answer, and no kernel is blamed for memory that was not saved."""

import json

import pytest

import msdump
from msdump import _reasons as reasons
from msdump._arguments.members import MAX_MEMBERS
from msdump._record.run_stats import MAX_REMARKS, RunStats
from msdump._snapshot.pointer_search import MAX_DEPTH
from support.evidence import SOURCE, Evidence, codes, replay_with

TWO_LARGE_TENSORS = """
    count = 8 << 20
    x = pool(96 << 20)
    y = x + 4 * count
    write(x, array("f", [1.5]) * count)
    write(x + 4 * 8_000_000, array("f", [float(os.environ.get("LATE", 1.5))]))
    device.launch_host("twice", x, y, count)
"""
SHAPES = "kernels: {twice: {args: [&t {dtype: float32, shape: [n]}, *t, {name: n, dtype: int64}]}}"


@pytest.fixture(scope="module")
def evidence(shared_work):
    return Evidence(shared_work)


@pytest.fixture(scope="module")
def cut(evidence):
    return evidence.capture("cut", TWO_LARGE_TENSORS)


def test_cut_tensors_are_gaps_that_show_and_stats_print(cut, evidence):
    assert [(gap.code, gap.arg) for gap in cut.launches[0].gaps] == [("cut", 0), ("cut", 1)]
    assert "only the first 16 MiB of argument 1 were seen" in evidence.work.msdump("show", cut.path, 0)
    shown = json.loads(evidence.work.msdump("show", cut.path, 0, "--json"))
    assert [gap["code"] for gap in shown["gaps"]] == ["cut", "cut"]
    assert json.loads(evidence.work.msdump("stats", cut.path, "--json"))["kernels"][0]["seen_in_part"] == 1


def test_kernel_that_drops_the_unsaved_half_is_unchecked(cut, evidence):
    report = evidence.work.msdump("replay", cut.path, 0, "--source", SOURCE, "-DHALF", status=2)
    assert "only the first 16 MiB of argument 0 were seen" in report
    assert replay_with(cut.launches[0]).verdict == msdump.replay(cut.launches[0]).verdict == "unchecked"


def test_runs_that_differ_behind_the_cut_are_not_the_same(cut, evidence):
    other = evidence.capture("other", TWO_LARGE_TENSORS, env={"LATE": "2"})
    report = evidence.work.msdump("diff", cut.path, other.path, status=2)
    assert "only the first 16 MiB" in report
    assert "No difference" not in report


def test_nan_trigger_says_what_it_did_not_see_and_shapes_close_the_gap(evidence):
    overflow = {"LATE": "3e38"}
    blind = evidence.capture("blind", TWO_LARGE_TENSORS, "--nan", config="trigger: {dtype: float32}", env=overflow)
    assert not blind.launches[0].dumped
    assert "twice was checked only in part for NaN: only the first 16 MiB" in evidence.work.stderr
    (found,) = evidence.capture("found", TWO_LARGE_TENSORS, "--nan", config=SHAPES, env=overflow).launches
    assert (found.dumped, found.gaps) == (True, [])
    assert "only in part" not in evidence.work.stderr
    assert replay_with(found, "HALF").verdict == "different"


def test_nan_trigger_says_when_a_neighbour_or_a_missing_type_may_hide_one(evidence):
    body = """
        x = write(pool(4096), array("f", [3e38, float("nan")]))
        device.launch_host("twice", x, floats([0]), 1)
        device.launch_host("copy_one", floats([1]), floats([0]))
    """
    config = "kernels: {twice: {args: [&f {dtype: float32}, *f]}, copy_one: {args: [*f]}}"
    evidence.capture("neighbour", body, "--nan", config=config)
    assert "argument 1 now holds NaN or infinity, which may have come from argument 0" in evidence.work.stderr
    assert "copy_one was checked only in part for NaN: the type of argument 1" in evidence.work.stderr


@pytest.fixture(scope="module")
def tables(evidence):
    body = f"""
        def tensors(count):
            return [floats([n + 1]) for n in range(count)]
        def pooled(count):
            base = write(pool(64 << 20), array("f", [1.5]) * (8 * count))
            return [base + 32 * n for n in range(count)]
        def descriptor(addresses):
            shapes = [1 | 1 << 32, 1] * len(addresses)
            return words(8 + 8 * len(shapes), *shapes, *addresses)
        def chain(length):
            link = floats([1])
            for _ in range(length):
                link = upload(words(link))
            return link
        device.launch_host("double_table", upload(words(*tensors(1000))), 0, 1000)
        device.launch_host("double_table", write(pool(64 << 20), words(*tensors(1000))), 0, 1000)
        device.launch_host("double_listed", Payload(descriptor(tensors(5000))), 5000)
        device.launch_host("double_listed", upload(descriptor(tensors(1000))), 1000)
        device.launch_host("double_table", upload(words(*[0] * 600, *tensors(40))), 600, 40)
        device.launch_host("double_table", upload(words(*pooled(1000))), 0, 1000)

        device.launch_host("double_table", upload(words(*[7] * 600, *tensors(1))), 600, 1)
        device.launch_host("double_table", upload(words(*[7] * 20000, *tensors(1))), 20000, 1)
        device.launch_host("double_at_end_of_chain", chain({MAX_DEPTH}), {MAX_DEPTH})
        device.launch_host("double_at_end_of_chain", chain({MAX_DEPTH + 1}), {MAX_DEPTH + 1})
        device.launch_host("double_table", upload(words(*tensors(1) * {MAX_MEMBERS + 1})), 0, 1)
    """
    return evidence.capture("tables", body).launches


@pytest.mark.parametrize(("number", "count"), list(enumerate([1000, 1000, 5000, 1000, 40, 1000])))
def test_long_tables_and_lists_are_followed_whole(tables, number, count):
    launch = tables[number]
    assert len(launch.args[0].members) == count
    assert "unfollowed-pointers" not in codes(launch)
    assert msdump.replay(launch).verdict == "identical"


@pytest.mark.parametrize("number", [0, 5], ids=["apart", "in a pool"])
def test_kernel_that_skips_most_of_a_table_is_different(tables, number):
    assert replay_with(tables[number], "SKIP=32").verdict == "different"


def test_kernel_that_skips_the_end_of_a_list_is_different(tables):
    result = replay_with(tables[2], "SKIP=4096")
    assert (result.verdict, len(result.mismatches)) == ("different", 5000 - 4096)


def test_pointer_deep_in_other_data_is_a_gap_and_blames_no_kernel(tables):
    near, far = tables[6:8]
    assert codes(near) == ["unfollowed-pointers"]
    assert replay_with(near).verdict == replay_with(near, "SKIP=0").verdict == "unchecked"
    result = replay_with(far)
    assert result.verdict == "unchecked"
    assert "an address of the captured process" in result.reason


def test_past_the_limits_on_depth_and_count_there_is_a_gap(tables):
    deepest, too_deep, too_many = tables[8:11]
    assert (deepest.gaps, replay_with(deepest).verdict) == ([], "identical")
    assert (codes(too_deep), replay_with(too_deep).verdict) == (["unfollowed-pointers"], "unchecked")
    assert (codes(too_many), len(too_many.args[0].members)) == (["unfollowed-pointers"], MAX_MEMBERS)


def test_table_that_an_earlier_msdump_followed_in_part_has_a_gap(tables):
    launch = tables[0]
    record = launch._stored.record
    del record.args[0].members[32:]
    old = launch._stored.with_record(record, launch._stored.blobs, None)
    assert codes(old) == ["unfollowed-pointers"]


def test_flight_mode_marks_the_pointers_that_it_cannot_follow(evidence):
    body = """
        device.launch_host("double_table", upload(words(floats([1]))), 0, 1)
        ok(device.sync())
        os.kill(os.getppid(), __import__("signal").SIGUSR1)
    """
    (launch,) = evidence.capture("flight", body, "--mode=flight").launches
    assert codes(launch) == ["no-outputs", "unfollowed-pointers"]
    assert msdump.replay(launch).verdict == "unchecked"


STORING_ADDRESSES = """
    device.launch_host("store_addresses", floats([1] * 8), upload(bytes(24)))
"""


def test_stored_address_is_no_difference_but_a_wrong_one_is(evidence):
    first, second = (evidence.capture(name, STORING_ADDRESSES) for name in ("first", "second"))
    (launch,) = first.launches
    assert launch.args[1].after().tobytes() != second.launches[0].args[1].after().tobytes()
    evidence.work.msdump("diff", first.path, second.path)
    result = msdump.replay(launch, repeat=2)
    assert (result.verdict, result.deterministic, result.findings) == ("identical", True, [])
    wrong = replay_with(launch, "WRONG_ADDRESS")
    assert (wrong.verdict, wrong.findings) == ("different", [])


def test_number_made_from_addresses_is_unchecked_unless_something_else_differs(evidence):
    body = 'device.launch_host("store_distance", floats([1]), upload(bytes(24)))'
    (launch,) = evidence.capture("distance", body).launches
    result = msdump.replay(launch, repeat=2)
    assert (result.verdict, result.deterministic, result.findings) == ("unchecked", True, [])
    assert "computed from device addresses" in result.reason
    assert replay_with(launch, "WRONG_BYTE").verdict == "different"


@pytest.fixture(scope="module")
def copies(evidence):
    body = """
        x = write(pool(64 << 20), array("f", [1, 2]))
        for kernel in ("copy_one", "copy_one_checked"):
            device.launch_host(kernel, x + 4, write(pool(64 << 20), bytes(8)))
    """
    return evidence.capture("copies", body, config="dump: {max_guess: 4KiB}").launches


@pytest.mark.parametrize("number", [0, 1], ids=["raw pointer", "GlobalTensor"])
@pytest.mark.parametrize(
    ("define", "verdict", "kind"),
    [("READ_AT=-8", "different", "out-of-bounds-read"), ("WRITE_AT=-8", "failed", "out-of-bounds-write")],
)
def test_negative_offset_is_the_kernels_fault(copies, number, define, verdict, kind):
    result = replay_with(copies[number], define)
    assert result.verdict == verdict
    assert kind in [finding.kind for finding in result.findings]
    assert "max_guess" not in (result.reason or "")


@pytest.mark.parametrize("number", [0, 1], ids=["raw pointer", "GlobalTensor"])
@pytest.mark.parametrize("define", ["READ_AT=2000", "WRITE_AT=2000", "READ_AT=16000000", "WRITE_AT=16000000"])
def test_access_behind_the_cut_is_not(copies, number, define):
    result = replay_with(copies[number], define)
    assert result.verdict == "unchecked"
    assert "dump.max_guess" in result.reason


def test_junit_fails_an_unchecked_launch_with_findings_as_strict_does(copies, evidence):
    flags = ("--source", SOURCE, "-DWRITE_AT=2000", "--strict", "--junit", "results.xml")
    assert "unchecked" in evidence.work.msdump("replay", "copies", 0, *flags, status=1)
    assert "<failure" in (evidence.work.folder / "results.xml").read_text()


def test_serious_warning_outlasts_any_number_of_remarks():
    run_stats = RunStats()
    for number in range(2 * MAX_REMARKS):
        run_stats.remark(reasons.UNMATCHED_SIGNATURE.given(f"kernel_{number}"))
    run_stats.miss_launches(reasons.TERMINATED)
    assert run_stats.warnings[0] == reasons.TERMINATED
    assert len(run_stats.warnings) == MAX_REMARKS + 2
    assert f"only the first {MAX_REMARKS}" in reasons.sentence(run_stats.warnings[-1])
