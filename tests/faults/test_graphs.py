"""Kills and early ends while the executions of a graph are being dumped."""

import os
import random
import signal
import time

import pytest
from faults.trial import FINISHED

EXECUTIONS = 200
# The soak has 200 rounds of other kills, and a tenth as many of these.
ROUNDS = max(4, int(os.environ.get("MSDUMP_TEST_KILLS", "0")) // 10)
MODES = ("dump", "flight")


def dumped_executions(trial):
    return [launch.execution for launch in trial.whole_launches() if launch.dumped]


@pytest.mark.parametrize("mode", MODES)
def test_graph_is_destroyed_with_copies_pending(trial, mode):
    assert trial.run("steps", "destroyed-graph=5", "launch=1", flags=["--graphs", "--mode", mode]) == FINISHED
    trial.assert_results(2)
    assert sorted(dumped_executions(trial), key=str) == [0, 1, 2, 3, 4, None]


@pytest.mark.parametrize("number", range(ROUNDS))
def test_sigkill_among_executions(trial, number):
    chance = random.Random(f"{os.environ.get('MSDUMP_TEST_SEED', '0')} {number}")
    victim, mode = ("program", "msdump")[number % 2], MODES[number // 2 % 2]
    steps = ["elements=65536", "graph=1", "pause", f"graph={EXECUTIONS}", "pause"]
    trial.start("steps", *steps, flags=["--graphs", "--mode", mode])
    trial.wait_for_line("paused")
    victims = trial.find(victim)
    trial.resume()
    trial.wait_for_line(f"execution {chance.randrange(1, EXECUTIONS)} was queued")
    time.sleep(chance.uniform(0, 0.003))
    trial.kill(victims)
    assert trial.finish() == 128 + signal.SIGKILL
    dumped = dumped_executions(trial)
    if victim == "msdump":
        trial.assert_results(2)
    else:
        assert dumped
