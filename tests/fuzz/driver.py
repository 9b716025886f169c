"""Runs the targets in a process of its own: `python -m fuzz.driver FOLDER SEED CASES SECONDS [TARGET]...`.

A target gets CASES cases, and more until it has had SECONDS of CPU time. Prints what happened as JSON.
"""

import itertools
import json
import os
import random
import signal
import sys
import time
import traceback
import warnings
from pathlib import Path

from fuzz.seeds import write_seeds
from fuzz.targets import TARGETS

CPU_SECONDS_PER_CASE = 20
# A target goes on until one case is taken, which shows that its seed is sound.
_MAX_REFUSED = 300
# Names the case in progress, which a crash would not.
PROGRESS_FILE = "case.txt"


class Hang(BaseException):
    """Not an Exception, which some parsers catch."""


def _hang(*_):
    raise Hang


def fuzz(name, seed, cases, seconds):
    counts, bugs = {"taken": 0, "refused": 0, "failed": 0}, {}
    end = time.process_time() + seconds
    for number in itertools.count():
        if number >= (cases if counts["taken"] else _MAX_REFUSED) and time.process_time() >= end:
            break
        case = f"{seed}/{name}/{number}"
        Path(PROGRESS_FILE).write_text(case)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_CASE)
        try:
            counts["taken" if TARGETS[name](random.Random(case)) else "refused"] += 1
        except (Exception, Hang) as error:
            counts["failed"] += 1
            place = traceback.extract_tb(error.__traceback__)[-1]
            bugs.setdefault((place.filename, place.lineno), f"case {case}\n{traceback.format_exc(-4)[:2000]}")
    signal.setitimer(signal.ITIMER_PROF, 0)
    return {**counts, "bugs": list(bugs.values())}


def main(folder, seed, cases, seconds, *names):
    os.chdir(folder)
    write_seeds(Path.cwd())
    signal.signal(signal.SIGPROF, _hang)
    # A user would see them between msdump's own lines.
    warnings.simplefilter("error", RuntimeWarning)
    print(json.dumps({name: fuzz(name, seed, int(cases), float(seconds)) for name in names or TARGETS}))


if __name__ == "__main__":
    main(*sys.argv[1:])
