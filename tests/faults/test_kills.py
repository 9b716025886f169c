"""SIGKILL at seeded moments. MSDUMP_TEST_KILLS sets the number of rounds, and MSDUMP_TEST_SEED picks others."""

import os
import random
import signal
import time

import pytest
from faults.trial import FINISHED

from msdump._inject.processes import status_of

VICTIMS = ("program", "msdump", "supervisor", "helper", "all")
MODES = {"dump": [], "trace": ["--mode=trace"], "flight": ["--mode=flight"], "wait": ["--wait"]}
LAUNCHES = 40
ROUNDS = int(os.environ.get("MSDUMP_TEST_KILLS", "10"))
SEED = os.environ.get("MSDUMP_TEST_SEED", "0")
# Each stage of a run, and the most seconds after its start at which the blow falls.
STAGES = {"launches": 0.003, "ptrace": 0.002, "agent": 0.1, "gate": 0.2, "end": 0.02}


def plan(number):
    """Any 100 rounds in a row have every victim in every stage and mode."""
    return number, VICTIMS[number % 5], list(STAGES)[number // 5 % 5], list(MODES)[number % 4]


def reach(trial, stage, program, chance):
    def is_past_the_gate():
        return bool(trial.stdout) or not status_of(program)

    if stage == "ptrace":
        trial.wait_until(lambda: status_of(program).get("TracerPid") != "0" or is_past_the_gate(), pause=0.0001)
    elif stage == "agent":
        trial.wait_until(lambda: status_of(program).get("Threads") != "1" or is_past_the_gate())
    elif stage == "launches":
        trial.wait_for_line(f"launch {chance.randrange(LAUNCHES // 2)} was right")
    elif stage == "end":
        trial.wait_for_line("finished")


@pytest.mark.parametrize(("number", "victim", "stage", "mode"), [plan(number) for number in range(ROUNDS)])
def test_sigkill(trial, number, victim, stage, mode):
    chance = random.Random(f"{SEED} {number}")
    # The pause keeps the program alive until it has been found.
    steps = ["elements=65536", "launch=1", "pause", f"launch={LAUNCHES - 1}"]
    # The blow may fall while the supervisor is still starting.
    trial.start("steps", *steps, flags=MODES[mode], cold=True)
    assert trial.wait_until(lambda: trial.find("program")), trial.stderr
    program = trial.find("program")[0]
    trial.resume()
    if victim == "helper":
        trial.wait_until(lambda: trial.find("helper"))
    reach(trial, stage, program, chance)
    victims = trial.processes() if victim == "all" else trial.find(victim)
    time.sleep(chance.uniform(0, STAGES[stage]))
    trial.kill(victims)
    if victim == "all":
        trial.kill(trial.processes())
    status = trial.finish()

    killed = 128 + signal.SIGKILL
    if victim in ("program", "all"):
        assert status in (killed, FINISHED)
    else:
        trial.assert_results(LAUNCHES)
        # If msdump reaped the program just before it was killed, nobody has the status.
        is_status_lost = (victim, status) == ("msdump", killed) and program not in trial.statuses
        assert trial.statuses.get(program, status) == FINISHED or is_status_lost
    launches = trial.whole_launches()
    if victim == "program" or (victim in ("supervisor", "helper") and stage in ("launches", "end")):
        assert len(launches) >= trial.stdout.count("was right")
        assert any(launch.dumped for launch in launches) or mode == "trace" or "was right" not in trial.stdout
    if victim != "all":
        assert list(trial.tmpdir.iterdir()) == []
