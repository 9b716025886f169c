"""Null, stale and oversized arguments get the runtime's own answer."""

import re
import subprocess

import pytest
from faults.bad_calls import NOT_CALLED, hooked_calls, lines_of
from faults.trial import FINISHED, MODES, Trial

from msdump._acl.calls import CALLS
from msdump._acl.vocabulary import Meaning
from msdump._paths import sim_home

# This chip has SIMT launches, and this scene hands out size records.
SETTINGS = {"MSDUMP_SIM_SOC": "Ascend950PR_9599", "ASCEND_DUMP_SCENE": "aic_err_brief_dump"}
SANITIZER_OPTIONS = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")


def answers(trial, listing, flags):
    trial.env |= SETTINGS
    status = trial.run("make_calls", listing, flags=flags)
    lines, printed = listing.read_text().splitlines(), re.sub("0x[0-9a-f]+", "ADDRESS", trial.stdout).splitlines()
    assert status == FINISHED, f"it ended at: {lines[len(printed) :][:1]}\n{trial.stderr[-2000:]}"
    return dict(zip(lines, printed, strict=True))


@pytest.fixture(scope="module")
def bare(tmp_path_factory, toolbox, build):
    """The list of calls, without those that crash the runtime itself, and its answers."""
    libraries = (sim_home() / "lib64").glob("*.so")
    exported = subprocess.run(["nm", "-D", "--defined-only", *libraries], capture_output=True, text=True, check=True)
    lines = dict.fromkeys(line for call in hooked_calls(set(exported.stdout.split())) for line in lines_of(call))
    with Trial(tmp_path_factory.mktemp("bare"), toolbox, build) as trial:
        listing = trial.folder / "calls"
        usual = trial.env
        quiet = {name: f"{usual.get(name, '')}:log_path=stderr:symbolize=0" for name in SANITIZER_OPTIONS}
        trial.env = usual | SETTINGS | quiet
        # A crash loses what earlier calls did, and with it a later crash that depends on them.
        while True:
            listing.write_text("".join(f"{line}\n" for line in lines))
            assert trial.run("make_calls", listing, "find-crashes", flags=None) == FINISHED
            if not trial.stdout:
                break
            for line in trial.stdout.splitlines():
                del lines[line]
        trial.env = usual
        return listing, answers(trial, listing, None)


def test_the_list_has_refused_calls_of_every_kind(bare):
    meanings = {call.name: call.meaning for call in CALLS}
    refused = {meanings[line.split()[0]] for line, answer in bare[1].items() if not answer.startswith("0,")}
    # The simulated runtime has no mstx, and the other two cannot fail.
    never = {*NOT_CALLED, Meaning.OPEN_RANGE, Meaning.CLOSE_RANGE, Meaning.SYNC_DEVICE, Meaning.DESTROY_TENSOR}
    # The task queue belongs to torch_npu, and is no call of the runtime.
    assert refused | never == set(Meaning) - {Meaning.QUEUE_TASK}


@pytest.mark.parametrize("profile", [[], ["--profile"]], ids=["plain", "profile"])
@pytest.mark.parametrize("mode", MODES)
def test_answers_are_those_of_a_bare_run(trial, bare, mode, profile):
    listing, expected = bare
    found = answers(trial, listing, ["--mode", mode, *profile])
    assert {line: (answer, expected[line]) for line, answer in found.items() if answer != expected[line]} == {}
    assert "stopped early" not in trial.stderr
    launching = {call.name for call in CALLS if call.meaning.is_launch}
    accepted = [line.split()[0] for line, answer in found.items() if line.split()[0] in launching and answer[0] == "0"]
    launches = trial.undamaged_launches()
    assert len(launches) == len(accepted)
    assert any(launch.dumped for launch in launches) == (mode != "trace")
