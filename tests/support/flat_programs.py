"""Programs on tests/programs/flat_runtime.c that launch once, print RESULT and exit with FINISHED."""

import json

from support.workspace import PROGRAMS

RESULT = "2 3 4 5\n"
FINISHED = 7
_MAIN = f"int launch_once(void); int main(void) {{ return launch_once() ? 1 : {FINISHED}; }}"


def build_programs(work):
    """`app` links the runtime, and `host` opens it late."""
    (work.folder / "lib").mkdir()
    work.compile("lib/libflat.so", "-shared", "-fPIC", PROGRAMS / "flat_runtime.c")
    source = PROGRAMS / "flat_client.c"
    work.compile("lib/libclient.so", "-shared", "-fPIC", source, "-Llib", "-lflat", "-Wl,-rpath,$ORIGIN")
    work.compile("host", PROGRAMS / "confined_host.c", "-ldl")
    link_app(work, "app")
    return work


def link_app(work, name, *flags, source=_MAIN):
    return work.compile(name, work.write("main.c", source), "-Llib", "-lclient", "-Wl,-rpath,$ORIGIN/lib", *flags)


def missed_launches(work):
    (run,) = (work.folder / "capture/runs").iterdir()
    return json.loads(run.read_bytes())["record"].get("missed_launches", False)


def assert_unrecorded(work, cause):
    (warning,) = [line for line in work.stderr.splitlines() if line.startswith("msdump: warning")]
    assert "could not be hooked, so it was not recorded" in warning
    assert cause in warning
    assert "no process loaded" not in work.stderr
    assert RESULT in work.stdout
    assert missed_launches(work)
