"""A program that starts as root and becomes another user."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import msdump
from msdump._inject.processes import status_of
from msdump._paths import hooks_folder
from support.flat_programs import FINISHED, assert_unrecorded, build_programs, link_app, missed_launches
from support.workspace import MSDUMP, Workspace

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")

OTHER_USER = 54321
CAP_SYS_PTRACE = 19
LEAVES_ROOT = f"""
    #include <stdio.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int launch_once(void);
    int main(void) {{
        dprintf(1, "ready\\n");
        getchar();
        if (setuid({OTHER_USER}) || launch_once()) return 1;
        fflush(stdout);
        // A child needs a new file for its journal.
        if (fork() == 0) return launch_once();
        wait(NULL);
        return {FINISHED};
    }}
"""


@pytest.fixture(scope="module")
def work(toolbox):
    """Unlike pytest's own folders, this one is open to every user."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        work = build_programs(Workspace(Path(name), toolbox))
        link_app(work, "leaver", source=LEAVES_ROOT)
        (work.folder / "tmp").mkdir()
        subprocess.run(["chmod", "-R", "a+rX", name], check=True)
        work.env["TMPDIR"] = str(work.folder / "tmp")
        yield work


def as_other_user(*command):
    return subprocess.run([shutil.which(command[0]), *command[1:]], user=OTHER_USER, cwd="/", capture_output=True)


def assert_recorded(work, count):
    launches = msdump.Capture(work.folder / "capture").launches
    assert [launch.args[0].after().tolist() for launch in launches] == [[2, 3, 4, 5]] * count
    assert not missed_launches(work)
    assert list((work.folder / "tmp").iterdir()) == []


def test_program_that_leaves_root_after_loading_the_runtime_is_recorded(work):
    work.run("./leaver", status=FINISHED, input="\n", umask=0o77)
    assert_recorded(work, 2)


def test_program_that_leaves_root_before_loading_the_runtime_is_recorded(work):
    work.run("./host", "meet-gate", "leave-root", status=FINISHED)
    assert_recorded(work, 1)


def require_hooks_for_other_user():
    if as_other_user("cat", hooks_folder() / "libmsdump_gate.so").returncode:
        pytest.skip("other users cannot read this installation")
    if not int(status_of(os.getpid())["CapEff"], 16) >> CAP_SYS_PTRACE & 1:
        pytest.skip("root needs CAP_SYS_PTRACE to hook another user's process")


def test_program_that_leaves_root_before_the_gate_is_recorded(work):
    require_hooks_for_other_user()
    work.run("setpriv", f"--reuid={OTHER_USER}", "./app", status=FINISHED)
    assert_recorded(work, 1)


def test_user_with_no_room_for_more_threads(work):
    require_hooks_for_other_user()
    work.run("prlimit", "--nproc=3", "./host", "leave-root", status=FINISHED)
    assert_unrecorded(work, "ulimit -u")


@pytest.mark.parametrize("before", [[], ["meet-gate"]], ids=["before-the-gate", "after-the-gate"])
def test_user_who_cannot_reach_tmpdir_is_named(work, tmp_path, before):
    tmp_path.chmod(0o700)
    work.run("./host", *before, "leave-root", status=FINISHED, env={"TMPDIR": str(tmp_path)})
    assert_unrecorded(work, f"as user {OTHER_USER}, who cannot access TMPDIR")


def test_program_that_leaves_root_under_an_attach_is_recorded_and_others_cannot_look_in(work):
    options = {"cwd": work.folder, "env": work.env, "text": True}
    with subprocess.Popen(["./leaver"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as program:
        program.stdout.readline()
        command = [*MSDUMP, "attach", str(program.pid), "-o", "capture", "--overwrite"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, **options) as front:
            assert "attached" in front.stderr.readline()
            listings = [as_other_user("ls", folder).returncode for folder in (work.folder / "tmp").iterdir()]
            program.communicate("\n")
            front.communicate()
    assert listings
    assert all(listings)
    assert (program.returncode, front.returncode) == (FINISHED, 0)
    assert_recorded(work, 2)
