"""For random sizes, pools and limits: a wrong byte never passes, the right kernel never fails, and `diff` never
calls two different runs the same."""

import os
import random
import subprocess

import pytest

import msdump
from msdump._diff.launches import Comparer
from msdump._diff.result import Tolerance
from support.evidence import Evidence, replay_with
from support.workspace import warm_msdump

SEEDS = range(int(os.environ.get("MSDUMP_TEST_SEEDS", 3)))
LAUNCHES = 8
PROGRAM = """
import random
for number, (kernel, layout, count, step, spot, gap, slack) in enumerate({cases!r}):
    room = count + gap
    if layout == "apart":
        x, y = malloc(count), malloc(count)
    elif layout == "two pools":
        x, y = pool(room + slack) + gap, pool(room + slack) + gap
    else:
        x = (malloc if layout == "carved" else pool)(2 * room + slack) + gap
        y = x + room
        if layout == "output first":
            x, y = y, x
    data = bytearray(random.Random(number).randbytes(count))
    if os.environ.get("CHANGED") in ("all", str(number)):
        data[spot] ^= 1
    write(x, data)
    write(y, bytes(count))
    device.launch_host(kernel, x, y, count, step, spot)
"""


def random_case(rng, limit):
    count = rng.choice([rng.randrange(1, 200), limit + rng.randrange(-40, 40), rng.randrange(1, 8 * limit), 300_000])
    step = rng.choice([1, 1, 7, max(1, count - 1)])
    spot = rng.choice([0, rng.randrange(count), count - 1]) // step * step
    layout = rng.choice(["apart", "pool", "carved", "output first", "two pools"])
    gap, slack = rng.choice([0, 3, 512, 100_000]), rng.choice([0, limit, 40 << 20])
    return rng.choice(["add_one", "add_one_checked"]), layout, count, step, spot, gap, slack


@pytest.fixture(scope="module")
def evidence(shared_work):
    return Evidence(shared_work)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_wrong_answer(evidence, seed):
    rng = random.Random(seed)
    limit = rng.choice([256, 4096, 70_000, 1 << 20])
    cases = [random_case(rng, limit) for _ in range(LAUNCHES)]

    def capture(name, changed):
        config = f"dump: {{max_guess: {limit}}}"
        return evidence.capture(f"{name}{seed}", PROGRAM.format(cases=cases), config=config, env={"CHANGED": changed})

    good, changed = capture("good", "none"), capture("changed", "all")
    for case, launch, other in zip(cases, good.launches, changed.launches, strict=True):
        verdicts = {
            "right": replay_with(launch).verdict,
            "captured": msdump.replay(launch).verdict,
            "wrong": replay_with(launch, "WRONG_BYTE").verdict,
        }
        # Only a gap excuses an answer that is not clear.
        excuse = {"unchecked"} if launch.gaps else set()
        assert {verdicts["right"], verdicts["captured"]} <= {"identical", *excuse}, (limit, case, verdicts)
        assert verdicts["wrong"] in {"different", *excuse}, (limit, case, verdicts)
        outcome = Comparer(Tolerance()).compare(launch._stored, other._stored)
        assert outcome.clue or (outcome.gap and launch.gaps), (limit, case)

    one_changed = capture("one", str(rng.randrange(LAUNCHES)))
    result = subprocess.run(warm_msdump("diff", good.path, one_changed.path), capture_output=True, text=True)
    assert result.returncode in (1, 2), result.stdout
    assert result.stdout.startswith(("First difference", "Could not tell")), result.stderr
