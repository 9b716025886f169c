"""What people look for in a decode loop that runs as graphs, on the host of examples/framework."""

import re

import pytest

import msdump
from support.framework import STEP

GRAPH_MODES = ("piecewise", "full")


@pytest.mark.parametrize("mode", GRAPH_MODES)
def test_nan_is_found_with_its_execution_its_operator_and_its_line(work, framework, mode):
    capture = work.run(*framework.command(mode, steps=40, nan_at=37), flags=("--graphs", "--nan", "--stacks"))
    (found,) = (launch for launch in capture.launches if launch.dumped)
    assert (found.kernel, found.execution, found.gaps) == ("rms_norm", 37, [])
    (line,) = (line for line in work.stderr.splitlines() if "produced NaN" in line)
    for text in (found.id, found.api_name, f"model.py:{framework.line_of('model.py', 'npu.rms_norm')}"):
        assert text in line
    assert f"{found.id}  rms_norm  identical" in work.msdump("replay", "capture", found.id)


@pytest.mark.parametrize(("mode", "keeping"), [("piecewise", "dump"), ("full", "flight")])
def test_fault_is_named_and_replays_to_its_source_line(work, framework, mode, keeping):
    command = framework.command(mode, steps=12, fault_at=9)
    work.run(*command, flags=("--graphs", "--stacks", "--mode", keeping), status=1)
    culprit = re.search(r"launch (0:\d+@9) \(scatter\) failed .*model.py:(\d+)", work.stderr)
    assert int(culprit[2]) == framework.line_of("model.py", "npu.scatter")
    report = work.msdump("replay", "capture", culprit[1], status=1)
    source = (framework.folder / "kernels.cpp").read_text().splitlines()
    line = int(re.search(r"kernels.cpp:(\d+)", report)[1])
    assert "scatter" in next(text for text in source[line::-1] if "KERNEL" in text or "__global__" in text)


@pytest.fixture(scope="module")
def eager(shared_work, framework):
    shared_work.run(*framework.command("eager", steps=10, ranks=2))
    return shared_work.folder / "capture"


@pytest.mark.parametrize("mode", GRAPH_MODES)
def test_diff_pairs_an_eager_run_with_a_graph_run(work, framework, eager, mode):
    work.run(*framework.command(mode, steps=10, ranks=2), flags=("--graphs",))
    assert f"No difference in {2 * 10 * len(STEP)} " in work.msdump("diff", eager, "capture")


def test_diff_names_the_one_planted_difference(work, framework, eager):
    capture = work.run(*framework.command("full", steps=10, ranks=2, drift_at=7), flags=("--graphs",))
    report = work.msdump("diff", eager, "capture", status=1)
    named = {capture.launch(each).kernel for each in re.findall(r"\d:\d+@7\b", report)}
    assert (named, set(re.findall(r"@(\d+)", report))) == ({"attention"}, {"7"})


def test_scope_selects_the_executions_of_one_step(work, framework):
    capture = work.run(*framework.command("full", steps=8), flags=("--graphs", "--scope", "step 5"))
    dumped = [launch for launch in capture.launches if launch.dumped]
    assert [(each.kernel, each.execution) for each in dumped] == [*((name, 5) for name in STEP[:-1]), (STEP[-1], None)]
    assert {msdump.replay(each).verdict for each in dumped} == {"identical"}
