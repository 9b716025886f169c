"""The host of examples/framework computes the same in each of its modes, and msdump changes nothing of that."""

import pytest

from support.framework import MODES, STEP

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
