"""Programs that are hard on a guest: no descriptors to spare, daemons, signal handlers and busy threads."""

import pytest
from faults.trial import FINISHED, MODES, SANITIZERS, dumped, serial_of

WAITING_MODES = ["dump", "flight"]


@pytest.mark.parametrize(("spare", "listed", "saved"), [(0, 4, 4), (1, 6, 6)])
@pytest.mark.parametrize("mode", WAITING_MODES)
def test_program_at_its_limit_of_open_files(trial, mode, spare, listed, saved):
    steps = ["launch=2", f"spare-descriptors={spare}", "launch=2", "journal=2", "launch=2"]
    assert trial.run("steps", *steps, flags=["--mode", mode]) == FINISHED
    trial.assert_results(6)
    launches = trial.whole_launches()
    assert (list(map(serial_of, launches)), dumped(launches)) == (list(range(listed)), list(range(saved)))
    assert ("Too many open files" in trial.stderr) == (spare == 0)
    assert ("later launches are missing" in trial.stderr) == (spare == 0)


def limited(option):
    return ["sh", "-c", f'ulimit {option} && exec "$@"', "sh"]


def test_limit_of_open_files_that_is_too_low_for_msdump_is_refused(trial):
    assert trial.run("steps", "launch=3", through=limited("-n 63")) == 125
    assert (trial.stdout, len(trial.stderr.splitlines())) == ("", 1)
    assert "ulimit -n" in trial.stderr


def test_lowest_limit_of_open_files_loses_nothing(trial):
    assert trial.run("steps", "launch=80", through=limited("-n 64")) == FINISHED, trial.stderr
    trial.assert_results(80)
    assert dumped(trial.whole_launches()) == list(range(80))


@pytest.mark.parametrize(("option", "saved"), [("-Sn 16", [0, 1, 2]), ("-n 16", [])], ids=["soft", "hard"])
def test_script_that_lowers_the_limit_of_open_files_for_the_program(trial, option, saved):
    assert trial.run("steps", "launch=3", inside=limited(option)) == FINISHED, trial.stderr
    trial.assert_results(3)
    assert dumped(trial.whole_launches()) == saved
    assert ("ulimit -n" in trial.stderr) == (saved == [])


@pytest.mark.parametrize("before", [[], ["launch=2", "fork"]], ids=["at-start", "in-a-child"])
@pytest.mark.parametrize("mode", WAITING_MODES)
def test_program_that_closes_every_descriptor_and_reuses_the_numbers(trial, mode, before):
    steps = [*before, "replace-descriptors", "launch=2", "journal=2", "launch=2", "check-descriptors"]
    assert trial.run("steps", *steps, flags=["--mode", mode]) == FINISHED
    count = 6 if before else 4
    trial.assert_results(count)
    assert "my files are untouched" in trial.stdout
    assert dumped(trial.whole_launches()) == list(range(count))


@pytest.mark.parametrize("mode", MODES)
def test_daemon_goes_on_after_msdump_has_ended(trial, mode):
    steps = ["launch=2", "daemonise", "launch=2", "pause", "journal=2", "launch=2"]
    # The script stays until the daemon pauses, so the daemon does not race msdump's wait for stragglers.
    script = '"$@"; status=$?; until grep -q paused stdout; do sleep 0.05; done; exit $status'
    trial.start("steps", *steps, flags=["--mode", mode], inside=["sh", "-c", script, "sh"])
    trial.wait_for_line("paused")
    assert trial.wait_until(lambda: not trial.find("msdump"), pause=0.05)
    trial.resume()
    assert trial.finish() == FINISHED
    trial.assert_results(6)
    launches = trial.whole_launches()
    assert [serial_of(launch) for launch in launches] == [0, 1, 2, 3]
    assert dumped(launches) == ([] if mode == "trace" else [0, 1, 2, 3])
    assert "was still running when the program ended" in trial.stderr


@pytest.mark.parametrize("mode", WAITING_MODES)
def test_program_that_outlives_its_first_thread(trial, mode):
    assert trial.run("steps", "end-first-thread", "launch=4", flags=["--mode", mode]) == FINISHED
    trial.assert_results(4)
    assert dumped(trial.whole_launches()) == [0, 1, 2, 3]
    assert "end-first-thread" in (trial.capture / "processes/0/process.json").read_text()


def test_stop_ends_a_child_that_outlives_its_first_thread(trial):
    steps = ["end-first-thread", "launch=3", "pause"]
    trial.start("steps", *steps, flags=["--count=1", "--stop"], inside=["sh", "-c", '"$@"; true', "sh"])
    # Nothing ends the pause, so only the signal can end the program.
    trial.wait_until(lambda: False, pause=0.05)
    trial.finish()
    assert dumped(trial.whole_launches()) == [0]
    assert "finished" not in trial.stdout


@pytest.mark.parametrize("mode", MODES)
def test_program_with_a_handler_for_every_signal_and_a_fast_timer(trial, mode):
    steps = ["handle-signals", "launch=20", "journal=2", "launch=20", "report-signals"]
    assert trial.run("steps", *steps, flags=None) == FINISHED
    bare = trial.stdout
    assert trial.run("steps", *steps, flags=["--mode", mode, "--profile"]) == FINISHED
    trial.assert_results(40)
    assert trial.stdout == bare
    launches = trial.whole_launches()
    assert (len(launches), dumped(launches)) == (40, [] if mode == "trace" else list(range(40)))


def test_program_that_blocks_a_signal_and_waits_for_it(trial):
    assert trial.run("steps", "await-signal", "launch=2") == FINISHED
    trial.assert_results(2)
    assert dumped(trial.whole_launches()) == [0, 1]


@pytest.mark.parametrize("mode", MODES)
def test_threads_launch_while_others_fork_free_and_unload(trial, mode):
    if SANITIZERS:
        trial.env["IDLE_CHILDREN"] = "1"
    window = ["--flight-launches=200"] if mode == "flight" else []
    assert trial.run("crowd", flags=["--mode", mode, "--profile", *window]) == FINISHED, trial.stderr
    assert trial.stdout == "finished\n"
    children = [] if SANITIZERS else range(10000, 10006)
    serials = [*range(40), *range(1000, 1040), *children, *range(20000, 20020)]
    launches = trial.whole_launches()
    assert sorted(map(serial_of, launches)) == serials
    assert {launch.kernel for launch in launches} == {"double_in_place"}
    assert sorted(dumped(launches)) == ([] if mode == "trace" else serials)
