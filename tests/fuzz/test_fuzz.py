"""Damaged input gives a result or one line: never a traceback, a crash, a hang or wrong data.

For a longer run: `MSDUMP_FUZZ_SECONDS=20 MSDUMP_FUZZ_SEED=7 pytest -s tests/fuzz`, in CPU seconds for each target.
"""

import json
import os

import pytest
from fuzz.driver import PROGRESS_FILE
from fuzz.targets import TARGETS

from support.capped import run_capped

CASES = 20
SECONDS = int(os.environ.get("MSDUMP_FUZZ_SECONDS", "0"))
SEED = os.environ.get("MSDUMP_FUZZ_SEED", "0")

if SECONDS:
    pytestmark = pytest.mark.timeout(0)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    done = run_capped("-m", "fuzz.driver", folder, SEED, CASES, SECONDS, cpu_seconds=120 + SECONDS * len(TARGETS))
    last = [path.read_text() for path in folder.glob(PROGRESS_FILE)]
    assert done.returncode == 0, f"in the case {last}: {done.stderr[-2000:]}"
    return json.loads(done.stdout)


@pytest.mark.parametrize("target", TARGETS)
def test_damage_is_taken_or_refused(outcomes, target):
    outcome = outcomes[target]
    print(f"{target}: {outcome['taken']} taken, {outcome['refused']} refused, {outcome['failed']} failed")
    assert not outcome["bugs"], "\n".join(outcome["bugs"])
    assert outcome["taken"]
