"""How pytest-xdist spreads the files over its workers."""

import os

import pytest

# Its tests share one browser, so one worker runs them all.
BROWSER_FOLDER = "tests/report/"
# A worker that began one of these late would end long after the others.
# Those that mostly wait (attach, unhookable, termination, cluster) stand apart, so that no core is idle meanwhile.
LONG_FILES = (
    BROWSER_FOLDER,
    "test_attach.py",
    "test_gaps.py",
    "test_tutorials.py",
    "test_no_wrong_answer.py",
    "test_unhookable.py",
    "test_try.py",
    "test_vector_routines.py",
    "test_fuzz.py",
    "test_termination.py",
    "test_habits.py",
    "test_dumping.py",
    "test_rebuilding.py",
    "test_cluster.py",
    "test_process_trees.py",
)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Some tests sit out msdump's time limits. One more worker uses the core meanwhile."""
    return None if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ else len(os.sched_getaffinity(0)) + 1


def _unit_of(test_id):
    """The file, or the folder, that goes to one worker as a whole."""
    return BROWSER_FOLDER if test_id.startswith(BROWSER_FOLDER) else test_id.partition("::")[0]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadFileScheduling

    class Scheduling(LoadFileScheduling):
        _split_scope = staticmethod(_unit_of)

    return Scheduling(config, log) if config.getvalue("dist") == "loadfile" else None


def pytest_configure(config):
    # Otherwise the files with the most tests would come first, and those are quick.
    config.option.loadscopereorder = False


def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        places = {name: place for place, name in enumerate(LONG_FILES)}
        items.sort(key=lambda item: places.get(_unit_of(item.nodeid), places.get(item.path.name, len(places))))
