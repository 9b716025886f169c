"""msdump under SIGSTOP."""

import os
import signal

import pytest
from faults.trial import FINISHED, MODES, dumped

from msdump._inject.processes import status_of

# The soak sits out the recorder's real time limit, once in each test.
HURRY = [] if "MSDUMP_TEST_KILLS" in os.environ else ["impatient"]


def stop_msdump_at_the_pause(trial):
    trial.wait_for_line("paused")
    (front,) = trial.find("msdump")
    trial.kill([front], signal.SIGSTOP)
    assert trial.wait_until(lambda: status_of(front)["State"].startswith("T"))
    trial.resume()
    return front


@pytest.mark.parametrize("mode", MODES)
def test_stopped_and_continued_loses_nothing(trial, mode):
    trial.start("steps", "launch=2", "pause", "journal=2", "shell=echo going on", "launch=4", flags=["--mode", mode])
    front = stop_msdump_at_the_pause(trial)
    trial.wait_for_line("finished" if mode == "trace" else "going on")
    trial.kill([front], signal.SIGCONT)
    assert trial.finish() == FINISHED
    trial.assert_results(6)
    launches = trial.whole_launches()
    assert (len(launches), dumped(launches)) == (6, [] if mode == "trace" else list(range(6)))


@pytest.mark.parametrize(
    ("flags", "habits", "fate"),
    [
        (["--wait"], ["handle-signals"], signal.SIGCONT),
        (["--when=launch.block_dim>0"], [], signal.SIGKILL),
        (["--mode=flight"], [], signal.SIGKILL),
    ],
    ids=["interrupted-waits", "dump-that-asks", "flight"],
)
def test_program_finishes_while_msdump_stays_stopped(trial, flags, habits, fate):
    trial.start("steps", *habits, "launch=2", "pause", *HURRY, "launch=4", flags=flags)
    front = stop_msdump_at_the_pause(trial)
    trial.wait_for_line("finished")
    trial.kill([front], fate)
    status = trial.finish()
    trial.assert_results(6)
    launches = trial.whole_launches()
    if fate == signal.SIGCONT:
        assert (status, len(launches), dumped(launches)[:2]) == (FINISHED, 6, [0, 1])
    assert list(trial.tmpdir.iterdir()) == []
