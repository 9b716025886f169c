"""Disks that fill, turn read-only or vanish, and a small /dev/shm."""

import os

import pytest
from faults.trial import FINISHED, MODES, dumped, stored

MEBIBYTE = "elements=262144"
SAVE_CAPTURE = "cp -r disk/capture capture"


def tmpfs(folder, size):
    return f"mkdir -p {folder} && mount -t tmpfs -o size={size} none {folder}"


def fill(folder):
    return f"shell=! cat /dev/zero >{folder}/ballast 2>/dev/null"


def run_on_disk(trial, private_mounts, size, mode, *steps, flags=()):
    through = private_mounts(tmpfs("disk", size), SAVE_CAPTURE)
    status = trial.run("steps", *steps, flags=["--mode", mode, *flags], through=through, output="disk/capture")
    assert status == FINISHED


@pytest.mark.parametrize("mode", ["dump", "flight"])
def test_tensors_fill_the_disk(trial, private_mounts, mode):
    run_on_disk(trial, private_mounts, "6m", mode, MEBIBYTE, "launch=8")
    trial.assert_results(8)
    assert 1 <= len(dumped(trial.whole_launches())) < 8
    assert "No space left on device" in trial.stderr


@pytest.mark.parametrize("mode", MODES)
def test_something_else_fills_the_disk(trial, private_mounts, mode):
    steps = ["launch=3", stored(3 * (mode == "dump"), "disk/capture"), fill("disk"), "launch=300"]
    run_on_disk(trial, private_mounts, "4m", mode, *steps)
    trial.assert_results(303)
    assert dumped(trial.whole_launches())[:2] == ([0, 1] if mode == "dump" else [])
    assert "No space left on device" in trial.stderr
    assert "None" not in trial.stderr


def test_disk_that_is_full_for_a_while(trial, private_mounts):
    steps = ["launch=3", fill("disk"), "launch=30", "shell=rm disk/ballast", "launch=3"]
    run_on_disk(trial, private_mounts, "4m", "dump", *steps, flags=["--wait"])
    trial.assert_results(36)
    assert dumped(trial.whole_launches())[:3] == [0, 1, 2]
    assert "No space left on device" in trial.stderr


@pytest.mark.parametrize("mode", MODES)
def test_full_tmpdir_costs_the_later_launches(trial, private_mounts, mode):
    steps = ["launch=3", fill("tmp"), "journal=8", "launch=3"]
    assert trial.run("steps", *steps, flags=["--mode", mode], through=private_mounts(tmpfs("tmp", "64m"))) == FINISHED
    trial.assert_results(6)
    launches = trial.whole_launches()
    assert (len(launches), dumped(launches)) == (3, [] if mode == "trace" else [0, 1, 2])
    assert "No space left on device" in trial.stderr


def test_vanishing_tmpdir(trial):
    steps = ["launch=3", "shell=mv tmp gone && rm -rf gone", "journal=2", "launch=3"]
    assert trial.run("steps", *steps) == FINISHED
    trial.assert_results(6)
    assert dumped(trial.whole_launches())[:3] == [0, 1, 2]
    assert "later launches are missing" in trial.stderr


def test_output_that_is_read_only_from_the_start_is_refused(trial, private_mounts):
    through = private_mounts(tmpfs("disk", "1m,ro"))
    assert trial.run("steps", "launch=1", through=through, output="disk/capture") == 2
    assert (trial.stdout, len(trial.stderr.splitlines())) == ("", 1)
    assert "Read-only file system" in trial.stderr


@pytest.mark.parametrize("mode", ["dump", "flight"])
def test_output_that_turns_read_only(trial, private_mounts, mode):
    steps = ["launch=3", "shell=mount --bind -o ro capture capture", "launch=3"]
    assert trial.run("steps", *steps, flags=["--mode", mode], through=private_mounts(":")) == FINISHED
    trial.assert_results(6)
    assert set(dumped(trial.whole_launches())) <= {0, 1, 2}
    assert "Read-only file system" in trial.stderr


@pytest.mark.skipif(os.geteuid() == 0, reason="root ignores permissions; tests/faults/unprivileged.sh runs this")
def test_output_that_loses_its_permissions(trial):
    steps = ["launch=3", stored(3), "shell=chmod -R a-w capture || chmod -R a-w capture", "launch=3"]
    assert trial.run("steps", *steps) == FINISHED
    trial.assert_results(6)
    assert dumped(trial.whole_launches())[:2] == [0, 1]
    assert "Permission denied" in trial.stderr


@pytest.mark.parametrize("mode", MODES)
def test_output_that_vanishes(trial, mode):
    assert trial.run("steps", "launch=3", "shell=mv capture moved", "launch=3", flags=["--mode", mode]) == FINISHED
    trial.assert_results(6)
    assert "No such file or directory" in trial.stderr
    assert not trial.capture.exists()
    trial.capture = trial.folder / "moved"
    trial.whole_launches()


@pytest.mark.parametrize("mode", ["dump", "flight"])
def test_tensor_larger_than_dev_shm(trial, private_mounts, mode):
    through = private_mounts(tmpfs("/dev/shm", "64m"))
    assert trial.run("steps", f"elements={18 << 20}", "launch=1", flags=["--mode", mode], through=through) == FINISHED
    trial.assert_results(1)
    assert dumped(trial.whole_launches()) == [0]
