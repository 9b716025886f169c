"""Dumping only the launches that matter, fingerprints, and call stacks."""

import json
import math
import shlex
import subprocess
import sys

import pytest

import msdump
from msdump._paths import sim_home
from support.captures import packed_blobs
from support.manual_pages import blocks_of, follow
from support.workspace import PROGRAMS

CHAIN = """
    device, x, stale = Device(), floats([1, 1e37]), floats([float("nan")] * 2)
    device.launch("add", x, x, stale, 2)
    for _ in range(9):
        device.launch("double_in_place", x, 2)
    device.launch("add", x, x, floats([0, 0]), 2)
    ok(device.sync())
"""
MIXED = """
    device = Device()
    for count in (1, 1, 2, 2, 3, 4):
        device.launch("scale", floats([1] * count), floats([0] * count), Payload(struct.pack("<ii", count, 5)))
        device.launch("double_in_place", floats([1]), 1)
    ok(device.sync())
"""
TILING = "kernels: {scale: {tiling: {header: tiling.h}}}"


def dumped_numbers(capture):
    return [number for number, launch in enumerate(capture.launches) if launch.dumped]


def test_nan_trigger_dumps_the_launch_that_made_it_and_none_that_passed_it_on(work):
    capture = work.capture(CHAIN, "--count=5", config="trigger: {nan: true, dtype: float32}")
    assert dumped_numbers(capture) == [6]
    x = capture.launches[6].args[0]
    assert (math.isfinite(x.before().view("f4")[1]), x.after().view("f4")[1]) == (True, math.inf)
    assert len(packed_blobs(capture.path)) == 3
    assert msdump.replay(capture.launches[6]).verdict == "identical"


def test_nan_trigger_says_when_it_knows_no_types(work):
    assert dumped_numbers(work.capture(CHAIN, "--nan")) == []
    assert "double_in_place was not checked for NaN" in work.stderr


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--first=kernel"], [0, 1]),
        (["--first=shape"], [0, 1, 4, 8, 10]),
        (["--kernel=scale", "--when=tiling.count >= 2", "--when=count % 2 == 0", "--count=2"], [4, 6]),
        (["--kernel=double*", "--when=1==1", "--count=1"], [1]),
    ],
)
def test_first_of_each_and_conditions(work, flags, expected):
    work.write("tiling.h", "struct Tiling { int count, factor; };")
    capture = work.capture(MIXED, *flags, config=TILING)
    assert dumped_numbers(capture) == expected
    assert {number for number, launch in enumerate(capture.launches) if launch.synchronized} <= set(expected)
    assert "warning" not in work.stderr


def test_mistakes_are_named(work):
    work.capture(MIXED, "--when=rows>1")
    assert "scale has no scalar or tiling field 'rows'" in work.stderr
    for flags in (["--when=rows"], ["--stop"], ["--nan", "--mode=trace"]):
        work.msdump("run", *flags, "--", "true", status=2)


def test_stop_ends_the_program(work):
    script = 'device = Device()\nwhile True: device.launch("nothing", 0)'
    assert dumped_numbers(work.capture(script, "--skip=2", "--count=2", "--stop", status=143)) == [2, 3]


@pytest.mark.parametrize("number", ["++ranges", "0"], ids=["numbered", "with_no_profiler"])
def test_marked_ranges(work, number):
    source = f"""
        static volatile long ranges;
        long mstxRangeStartA(const char* message, void* stream) {{ ranges += !message + !stream; return {number}; }}
        void mstxRangeEnd(long range) {{ ranges += range; ranges -= range; }}
    """
    library = work.compile("libms_tools_ext.so", "-shared", "-fPIC", work.write("mstx.c", source))
    script = f"""
        device = Device()
        def marked(name, inside):
            number = call("mstxRangeStartA", name, 0, library="{library}")
            inside()
            call("mstxRangeEnd", number, library="{library}")
        launch = lambda: device.launch("nothing", 0)
        launch()
        marked(b"attention 1", lambda: (launch(), marked(b"other", launch), launch()))
        marked(b"other", launch)
    """
    assert dumped_numbers(work.capture(script, "--mark=attention*")) == [1, 2, 3]


def test_fingerprints_stand_in_for_tensors(work):
    config = "{dump: {store: stats, max_bytes: 0}, kernels: {double_in_place: {args: [{dtype: float32}]}}}"
    script = 'Device().launch("double_in_place", floats([3, -4, float("nan")] * 100_000), 300_000)'
    capture = work.capture(script, config=config)
    assert sum(path.stat().st_size for path in capture.path.rglob("*") if path.is_file()) < 4096
    x = json.loads(work.msdump("show", "capture", "0", "--json"))["args"][0]
    assert x["before"]["hash"] != x["after"]["hash"]
    expected = {"min": -8, "max": 6, "mean": -1, "norm": 10 * 100_000**0.5, "nan_count": 100_000}
    assert {name: x["after"][name] for name in expected} == pytest.approx(expected)
    assert "after -8 6 -1 100000 0" in " ".join(work.msdump("show", "capture", "0").split())


def test_stack_names_the_c_line(work):
    kernel = "scale_7(float*, float*, int*) {}"
    work.msdump("sim", "cc", work.kernel_source("scale.cpp", kernel), "-o", "scale.o")
    source = PROGRAMS / "paths" / "rtKernelLaunch.c"
    app = work.compile("app", "-O0", "-g", source, f"-L{sim_home() / 'lib64'}", "-lascendcl", "-lruntime")
    stack = work.run(app, flags=["--sim", "--stacks"]).launches[0].stack
    line = next(n for n, text in enumerate(source.read_text().splitlines(), 1) if "rtKernelLaunch(" in text)
    assert stack[0] == f"launch at {source}:{line}"
    assert stack[1].startswith("main at ")


def test_stack_names_the_python_line(work):
    work.capture('def step():\n    Device().launch("nothing", 0)\nstep()', "--stacks")
    assert f"step at {work.folder / 'script.py'}:3" in work.msdump("show", "capture", "0")


def test_the_nan_hunt_goes_as_its_page_says(work):
    (session,) = blocks_of("examples/nan/README.md", "console")
    assert follow(work, session) == []


def test_nan_is_found_in_an_output_that_was_full_of_nan(work):
    script = 'Device().launch("add", floats([3e38, 1]), floats([3e38, 1]), floats([float("nan")] * 2), 2)'
    config = "{trigger: {nan: true, dtype: float32}, kernels: {add: {args: [{}, {}, {access: out}]}}}"
    assert dumped_numbers(work.capture(script, config=config)) == [0]


@pytest.mark.parametrize("shells", [1, 2])
def test_stop_ends_a_program_and_the_shells_around_it(work, shells):
    command = work.script('device = Device()\nwhile True: device.launch("nothing", 0)')
    for _ in range(shells):
        command = ["sh", "-c", f"{shlex.join(command)}; echo after"]
    # /proc names a mapped file by its real path.
    (tmpdir := work.folder / "link").symlink_to(work.folder)
    work.run(*command, flags=["--sim", "--count=1", "--stop"], status=143, env={"TMPDIR": str(tmpdir)})
    assert "after" not in work.stdout
    assert "was still running when the program ended" not in work.stderr


def test_stop_ends_a_program_whose_worker_has_daemonised(work):
    worker = shlex.join(work.script('device = Device()\nwhile True: device.launch("nothing", 0)'))
    daemon = shlex.join(["sh", "-c", f"cat orphaned; {worker}; echo after"])
    program = f"mkfifo orphaned; ({daemon} &); : >orphaned; exec sleep 1000"
    work.run("sh", "-c", program, flags=["--sim", "--count=1", "--stop"], status=143)
    assert "after" not in work.stdout
    assert "was still running when the program ended" not in work.stderr


def test_stop_after_the_program_has_ended_still_closes_the_capture(work):
    script = """
        import os
        device = Device()
        os.close(os.open("ready", os.O_WRONLY))
        while os.path.exists(f"/proc/{os.environ['PROGRAM']}"): pass
        device.launch("nothing", 0)
        print("the worker went on")
    """
    worker = shlex.join(work.script(script))
    wrapper = f"mkfifo ready; PROGRAM=$$ {worker} & cat ready"
    # msdump waits only 3 s for a straggler, which a loaded machine may miss.
    patient = "import msdump._cli, msdump._session.collector as c; c._SECONDS_FOR_STRAGGLERS = 600; msdump._cli.main()"
    command = [sys.executable, "-c", patient, "run", "-o", "capture", "--sim", "--count=1", "--stop", "--"]
    # In a session of its own, so that a stray signal cannot reach the tests.
    options = {"cwd": work.folder, "env": work.env, "capture_output": True, "text": True, "start_new_session": True}
    run = subprocess.run([*command, "sh", "-c", wrapper], **options)
    assert (run.returncode, run.stdout) == (0, ""), run.stderr
    assert "enough was captured" in run.stderr
    assert "was still running when the program ended" not in run.stderr
    assert dumped_numbers(msdump.Capture(work.folder / "capture")) == [0]
    work.msdump("ls", "capture")
    assert "was interrupted" not in work.stderr
