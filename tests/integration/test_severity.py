"""What fails a replay: severities, the options that gate on them, and objects that lack some checks."""

import json
from xml.etree import ElementTree

import pytest

import msdump
from support.twins import Twins

RACE, OVERLAP, HARMLESS_READ, TWO_WRITERS, NO_VECTOR_BARRIER, TWO_UPDATERS = 1, 2, 4, 8, 16, 32


@pytest.fixture(scope="module")
def twins(shared_work):
    return Twins(shared_work, "severities.cpp", {"graded": 2})


@pytest.mark.parametrize(
    ("bug", "options", "status"),
    [
        (0, "--strict", 0),
        (RACE, "", 1),
        (RACE, "--ignore pipe-race --strict", 0),
        (RACE, "--ignore core-race", 1),
        (OVERLAP, "", 0),
        (OVERLAP, "--fail-on warning", 1),
        (HARMLESS_READ, "--fail-on warning", 0),
        (HARMLESS_READ, "--fail-on note", 1),
        (HARMLESS_READ, "--strict", 1),
        (RACE | OVERLAP, "--ignore pipe-race --fail-on warning", 1),
        (RACE | OVERLAP, "--ignore pipe-race --ignore overlap --strict", 0),
        (TWO_WRITERS, "--ignore write-conflict", 1),
        (TWO_WRITERS, "--ignore core-race --strict", 0),
        (TWO_UPDATERS, "--ignore core-race --strict", 0),
        (NO_VECTOR_BARRIER, "--strict", 0),
        (NO_VECTOR_BARRIER, "--auto-sync off", 1),
    ],
)
def test_findings_decide_the_status_and_never_the_verdict(twins, work, bug, options, status):
    arguments = (twins.capture.path, f"--set=bug={bug}", *options.split(), "--json", "--junit=junit.xml")
    (result,) = json.loads(work.msdump("replay", *arguments, status=status))["results"]
    assert (result["verdict"], result["ok"]) == ("identical", not status)
    assert ElementTree.parse(work.folder / "junit.xml").find("testsuite").get("failures") == str(status)


def test_findings_are_shown_gravest_first_and_a_twin_only_once(twins, work):
    bug = f"--set=bug={HARMLESS_READ | OVERLAP | TWO_WRITERS}"
    printed = work.msdump("replay", twins.capture.path, bug, "--junit=junit.xml", status=1)
    shown = [line.split(": ")[1:3] for line in printed.splitlines() if line.startswith(f"  {twins.source.parent}")]
    assert shown == [["error", "core-race"], ["warning", "overlap"], ["note", "out-of-bounds-read"]]
    failure = ElementTree.parse(work.folder / "junit.xml").find(".//failure")
    assert "error: core-race: " in failure.get("message")
    assert "note: out-of-bounds-read: " in failure.text


def test_result_is_ok_up_to_the_chosen_severity(twins):
    def replayed(**options):
        return msdump.replay(twins.launches["graded"], changes={"bug": RACE | OVERLAP}, **options)

    assert not replayed().ok
    assert not replayed(ignore=["pipe-race"], fail_on="warning").ok
    result = replayed(ignore=["pipe-race"])
    assert (result.ok, [each.kind for each in result.findings]) == (True, ["overlap"])


def test_misspelt_gate_is_refused(twins, work):
    work.msdump("replay", twins.capture.path, "--ignore", "pipe_race", status=2)
    assert "no kind of finding 'pipe_race' to ignore; the closest match is 'pipe-race'" in work.stderr
    work.msdump("replay", twins.capture.path, "--strict", "--fail-on", "warning", status=2)
    assert "give only one of them" in work.stderr
    with pytest.raises(msdump.MsdumpError, match="no severity 'errors'"):
        twins.fixed("graded", fail_on="errors")
    with pytest.raises(msdump.MsdumpError, match="ignore must be a list"):
        twins.fixed("graded", ignore="overlap")


def test_object_that_runs_its_own_instructions_says_which_checks_it_lacks(work):
    source = """
        #include <cstring>
        #include "msdump_sim/kernel_abi.h"
        extern "C" void msdump_entry_graded(const MsdumpKernelLaunch* launch) {
            float* const* tensors = reinterpret_cast<float* const*>(launch->args);
            std::memcpy(tensors[1], tensors[0], 64 * sizeof(float));
        }
    """
    binary = work.compile("old.o", "-shared", "-fPIC", work.write("old.cpp", source), compiler="g++")
    twins = Twins(work, "severities.cpp", {"graded": 1}, binary)
    result = twins.fixed("graded", fail_on="note", trust=True)
    assert (result.verdict, result.findings, result.ok) == ("identical", [], True)
    assert {"pipe-race", "core-race", "cache-race", "overlap"} <= set(result.missing_checks)
    printed = work.msdump("replay", twins.capture.path, "--strict", "--trust")
    assert ", ".join(result.missing_checks) in printed
    assert "--source" in printed
    assert twins.fixed("graded", source=twins.source).missing_checks == []
