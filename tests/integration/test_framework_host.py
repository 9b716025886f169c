"""The host of examples/framework computes the same in each of its modes, and msdump changes nothing of that."""

import re
import shutil
import subprocess

import pytest

from support.framework import MODES, PATH, STEP
from support.workspace import REPOSITORY

STEPS = 10
FLAGS = [
    ("--mode", "dump"),
    ("--mode", "trace", "--profile"),
    ("--mode", "flight"),
    ("--graphs", "--profile"),
    ("--graphs", "--mode", "flight"),
]


@pytest.fixture(scope="module")
def expected(framework):
    return framework.bare_output(steps=STEPS)


@pytest.mark.parametrize("plant", [{}, {"nan_at": 7}, {"drift_at": 7}])
def test_graphs_give_the_eager_results(framework, expected, plant):
    (output,) = {framework.bare_output(mode, steps=STEPS, **plant) for mode in MODES}
    assert (output == expected) == (not plant)


def test_each_rank_has_its_own_results(framework, expected):
    first, second = framework.bare_output("full", steps=STEPS, ranks=2).splitlines(keepends=True)
    assert first == expected
    assert second.startswith("rank 1: ")
    assert second.split()[-1] != first.split()[-1]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("flags", FLAGS, ids=" ".join)
def test_output_is_the_same_under_msdump(work, framework, expected, mode, flags):
    capture = work.run(*framework.command(mode, steps=STEPS), flags=flags)
    assert work.stdout == expected
    if mode == "eager" and "flight" not in flags:
        assert [launch.kernel for launch in capture.launches] == [*STEP] * STEPS


@pytest.mark.parametrize("page", ["tutorials/pytorch-nan.md", "tutorials/vllm-crash.md"])
def test_walk_through_in_the_docs(work, framework, page):
    """On the page, `...` stands for any text, and a line of it for any lines."""
    shutil.copytree(framework.folder, work.folder, dirs_exist_ok=True)
    sessions = re.findall(r"```console\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(sessions), re.MULTILINE)
    assert len(steps) >= 8
    for command, shown in steps:
        options = {"cwd": work.folder, "env": work.env | {"PATH": PATH}, "stdout": subprocess.PIPE, "text": True}
        output = subprocess.run(command, shell=True, stderr=subprocess.STDOUT, **options).stdout
        lines = (line for line in output.splitlines() if "so far" not in line)
        for wanted in (line for line in shown.splitlines() if line != "..."):
            pattern = ".*".join(map(re.escape, wanted.split("...")))
            assert any(re.fullmatch(pattern, line) for line in lines), (command, wanted, output)
        assert shown or not output, output
