"""Every released command, flag, YAML key, Python name and JSON field still works."""

import subprocess

import pytest

from support.surface import describe
from support.surface_inputs import prepare
from support.warm import Forkable
from support.workspace import MSDUMP, REPOSITORY

RELEASES = sorted((REPOSITORY / "tests/data/surface").glob("*.txt"))
# The limit is still 1 GiB. The schema states no default, because repeats of a kernel get only half of that limit
# unless the user sets it.
CHANGED_ON_PURPOSE = {"key `.dump.max_bytes` is 1 GiB by default"}


@pytest.fixture(scope="module")
def todays_surface(shared_work):
    def output_of(words):
        return subprocess.run(Forkable([*MSDUMP, *words]), stdout=subprocess.PIPE, text=True).stdout

    prepare(shared_work)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(shared_work.folder)
        return describe(output_of)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_nothing_that_was_released_is_gone(todays_surface, release):
    facts = release.read_text().splitlines()
    assert {fact.split()[0] for fact in facts} == {"command", "flag", "key", "python", "json"}
    gone = [fact for fact in facts if fact not in todays_surface and fact not in CHANGED_ON_PURPOSE]
    assert not gone, "\n".join(["these no longer hold:", *gone])
