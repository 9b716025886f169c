"""Replay looks inside a kernel: why a value is wrong, where two versions part, and what the launch costs."""

import json
from itertools import pairwise

import pytest

import msdump
from msdump._build.compiler import compile_kernel
from msdump._replay.inside.explanation import explanation_lines
from msdump._replay.inside.parting import parting_lines
from support.workspace import KERNELS

SOURCE = KERNELS / "inside.cpp"
INDEX, FORMULA, STALE, ROOT, RACE, ENDLESS = range(1, 7)
CAVEAT = "an estimate that no NPU has checked"

SCRIPT = """
    device = Device()
    for kernel, blocks in (("blend", 2), ("rows", 1), ("relay", 2)):
        x, y = floats(range(1, 1025)), floats([2000 + i / 2 for i in range(1024)])
        device.launch(kernel, x, y, floats([0] * 1024), 0, blocks=blocks)
    ok(device.sync())
"""
SIGNATURE = """
    kernels:
      "*":
        args:
          - {name: x, dtype: float32, shape: [1024], access: in}
          - {name: y, dtype: float32, shape: [1024], access: in}
          - {name: z, dtype: float32, shape: [1024]}
          - {name: bug, dtype: int64}
"""


@pytest.fixture(scope="module")
def launches(shared_work):
    binary = shared_work.folder / "inside.o"
    compile_kernel(SOURCE, binary)
    capture = shared_work.capture(SCRIPT, env={"TOOLBOX": str(binary)}, config=SIGNATURE)
    return {launch.kernel: launch for launch in capture.launches}


def line_of(name, source=SOURCE):
    (line,) = (n for n, text in enumerate(source.read_text().splitlines(), 1) if text.endswith(f"// {name}"))
    return line


def why(launches, bug):
    return msdump.replay(launches["blend"], changes={"bug": bug}, why="z[100]").why


def user_of(steps, where):
    """The step that was made from the one at `where`."""
    at = next(number for number, step in enumerate(steps) if where(step))
    return next(step for step in reversed(steps[:at]) if step.depth < steps[at].depth)


def test_why_names_the_copy_with_a_wrong_index(launches):
    assert user_of(why(launches, INDEX).steps, lambda step: step.where == "y[36]").line == line_of("right")


def test_why_names_the_line_that_reads_a_stale_buffer(launches):
    assert user_of(why(launches, STALE).steps, lambda step: step.origin == "stale").line == line_of("scale")


def test_why_names_the_line_that_made_a_nan(launches):
    assert f"the NaN begins in Sqrt at {SOURCE}:{line_of('root')}" in explanation_lines(why(launches, ROOT))


def test_the_shadow_names_an_accumulation_in_half_precision(launches):
    found = msdump.replay(launches["rows"], why="z[1]").why
    assert (found.precision.call, found.precision.line) == ("Add", line_of("accumulation"))
    assert float(found.steps[0].shadow) == sum(range(2, 1025, 64))


def test_a_wrong_formula_is_named_unasked_and_briefly(launches, shared_work):
    said = shared_work.msdump("replay", "capture", "0", "--set", f"bug={FORMULA}", status=1)
    assert "why z[0]:" in said
    assert f"= -1999, from Sub at {SOURCE}:{line_of('formula')}\n" in said
    assert len(said.splitlines()) <= 12


SCALE = "Muls(c, sum, 3.0F, TILE);"
# Moves every line and buffer, and takes the sum through temporaries and back.
REARRANGED = {
    "pipe.InitBuffer(lefts": "TBuf<TPosition::VECCALC> spare;\n\npipe.InitBuffer(spare, 4096);\npipe.InitBuffer(lefts",
    SCALE: "Muls(spare.Get<float>(), sum, 2.0F, TILE);\nPipeBarrier<PIPE_ALL>();\n"
    f"Muls(sum, spare.Get<float>(), 0.5F, TILE);\n{SCALE}",
}
LARGER_TILES = {"TILE 64": "TILE 128"}
WRONG_SUM = {"Add(sum, a, b": "Max(sum, a, b"}


def against(launch, folder, edits, **options):
    text = SOURCE.read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new, 1)
    (other := folder / "other.cpp").write_text(text)
    return msdump.replay(launch, against_source=other, **options).parting, other


@pytest.mark.parametrize(
    ("edits", "line", "block", "values"),
    [
        (REARRANGED | WRONG_SUM, "sum", 0, ("2001", "2000")),
        (REARRANGED | {"bug == kIndex ? 0 : at": "at == 320 ? at + 128 : at"}, "right", 1, ("2160", "2224")),
        ({"Add(sum, a, b, TILE": "Add(sum, a, b, TILE - 8"}, "sum", 0, ("2085", None)),
        ({"zs[at], c": "zs[at ^ 128], c"}, "result", 0, ("6003", "6579")),
        (LARGER_TILES | WRONG_SUM, "sum", 0, ("2001", "2000")),
        (WRONG_SUM | {"zs[at], c": "zs[at], c[at > 500]"}, "sum", 0, ("2001", "2000")),
    ],
    ids=["formula", "index", "count", "destination", "other tiles", "fault"],
)
def test_two_versions_part_at_the_planted_line(launches, tmp_path, edits, line, block, values):
    parting, other = against(launches["blend"], tmp_path, edits)
    ours, theirs = parting.ours, parting.theirs
    assert (ours.file, ours.line, theirs.file, theirs.line) == (
        str(SOURCE),
        line_of(line),
        str(other),
        line_of(line, other),
    )
    assert (parting.outcome, ours.block, (ours.value, theirs.value)) == ("parted", block, values)


def test_lanes_that_reach_no_output_do_not_count_as_a_parting(launches, tmp_path):
    wide = {"scratch, TILE *": "scratch, 2 * TILE *", "Add(sum, a, b, TILE": "Add(sum, a, b, 2 * TILE"}
    parting, _ = against(launches["blend"], tmp_path, wide | {"3.0F": "4.0F"})
    assert (parting.ours.line, parting.theirs.operands) == (line_of("scale"), ["2001", "4"])


def test_versions_that_agree_or_cannot_be_paired_say_so(launches, tmp_path):
    same, _ = against(launches["blend"], tmp_path, REARRANGED)
    assert (same.outcome, same.remarks) == ("same", [])
    assert "there is no difference; both versions give the same outputs" in next(parting_lines(same))
    unpaired, _ = against(launches["rows"], tmp_path, LARGER_TILES)
    assert (unpaired.outcome, unpaired.ours) == ("unpaired", None)
    assert unpaired.remarks == [
        "the versions use different tile sizes (the replayed version copies 256 B at a time, and the other copies "
        "512 B), so their instructions cannot be matched"
    ]


def test_costs_and_the_trace_describe_the_same_launch(launches, shared_work):
    said = shared_work.msdump("replay", "capture", "0", "--trace", "traces/blend.json", "--json")
    costs = json.loads(said)["results"][0]["costs"]
    assert costs["bytes"] == {"gm_to_ub": 8192, "ub_to_gm": 4096, "ub_to_ub": 0, "scalar": 0}
    assert costs["instructions"] == {"S": 0, "V": 32, "MTE2": 32, "MTE3": 16}
    assert (costs["peak_ub_bytes"], costs["estimated_balance"], costs["reason"]) == (7 * 256, 1, None)
    assert {each["line"] for each in costs["critical_path"][:2]} == {line_of("left"), line_of("right")}
    assert sum(costs["estimated_share_by_pipe"].values()) == pytest.approx(1)

    trace = json.loads((shared_work.folder / "traces/blend.json").read_text())
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in trace["traceEvents"] if e["ph"] == "M"}
    assert all(CAVEAT in text for text in (costs["caveat"], trace["otherData"]["clock"], names[10, 0]))
    tracks = {}
    for event in (event for event in trace["traceEvents"] if event["ph"] == "X"):
        start = round(event["ts"] * 1000)
        spans = tracks.setdefault((event["args"]["block"], names[event["pid"], event["tid"]]), [])
        spans.append((start, start + round(event["dur"] * 1000), event["args"]["source"]))
    assert all(first[1] <= second[0] for spans in tracks.values() for first, second in pairwise(spans))
    assert max(spans[-1][1] for spans in tracks.values()) == pytest.approx(costs["unchecked_estimate_ns"], abs=1)
    # The first sum waits for both of its inputs, and runs while the next ones are fetched.
    assert tracks[1, "V"][0][::2] == (tracks[1, "MTE2"][1][1], f"{SOURCE}:{line_of('sum')}")
    assert tracks[1, "MTE2"][2][0] < tracks[1, "V"][0][1]


def test_blocks_wait_for_a_meeting_and_for_a_free_core(launches):
    few, many = (msdump.replay(launches["relay"], costs=True, changes={"launch.block_dim": n}).costs for n in (2, 50))
    assert {each.line for each in few.critical_path} == {line_of("first leg"), line_of("second leg")}
    assert (few.cores, many.cores, few.estimated_balance, many.estimated_balance) == (2, 50, 1, pytest.approx(2 / 50))
    one, two = (msdump.replay(launches["rows"], costs=True, changes={"launch.block_dim": n}).costs for n in (48, 49))
    assert (two.blocks, two.cores) == (49, 48)
    assert two.unchecked_estimate_ns == pytest.approx(2 * one.unchecked_estimate_ns, abs=1)


def test_a_cut_log_is_said_and_has_no_rank(launches):
    (report,) = msdump.replay_all([launches["blend"]], costs=True, sweep={"bug": [ENDLESS]})
    assert "the log reached its limit" in report.costs.reason
    assert (report.ok, report.sweep_rank, report.costs.peak_ub_bytes) == (True, None, 7 * 256)


def test_a_sweep_of_a_macro_ranks_double_buffering_first_and_a_race_last(launches, shared_work):
    flags = ("--source", SOURCE, "-DBUFFERS=4", "--costs", "--sweep", "-DBUFFERS=1,2", "--sweep", f"bug={RACE},0")
    said = shared_work.msdump("replay", "capture", "0", *flags, status=1).splitlines()
    assert [line.split()[1:5] for line in said[1:5]] == [
        ["2", "0", "identical", "1"],
        ["1", "0", "identical", "2"],
        ["2", "5", "identical", "-"],
        ["1", "5", "identical", "-"],
    ]
    assert CAVEAT in said[5]


def test_a_sweep_without_costs_keeps_its_order(launches):
    reports = msdump.replay_all([launches["blend"]], source=SOURCE, sweep={"D.BUFFERS": [1, 2]})
    assert [(each.swept, each.verdict, each.costs) for each in reports] == [
        ({"D.BUFFERS": count}, "identical", None) for count in (1, 2)
    ]


def test_options_that_cannot_work_are_refused(launches, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(msdump.MsdumpError, match="exists and is not a trace"):
        msdump.replay(launches["blend"], trace=notes)
    with pytest.raises(msdump.MsdumpError, match="--trace shows one launch"):
        msdump.replay_all(launches.values(), trace=tmp_path / "trace.json")
    with pytest.raises(msdump.MsdumpError, match="--costs needs a kernel on the sim engine"):
        msdump.replay(launches["blend"], "acl", costs=True)
    with pytest.raises(msdump.MsdumpError, match="is not a file"):
        msdump.replay(launches["blend"], against_source=tmp_path / "missing.cpp")
