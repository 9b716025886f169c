"""The Python line and the scope of a launch, also through a task queue."""

import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from msdump._journal.protocol import PYTHON_FRAME
from msdump._paths import sim_home
from msdump._record.call_stacks import CallStacks
from msdump._user_frame import user_frame
from support.framework import STEP
from support.workspace import PROGRAMS

NO_QUEUE = {"TASK_QUEUE_ENABLE": "0"}


def interpreter(version):
    installed = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    path = str(installed[-1]) if installed else shutil.which(f"python{version}")
    if not path or subprocess.run([path, "-c", "import ctypes"], capture_output=True).returncode:
        pytest.skip(f"Python {version} is not installed")
    return path


def model_line(framework, function, text):
    return f"{function} at {framework.folder / 'model.py'}:{framework.line_of('model.py', text)}"


def step_lines(framework):
    before = ["npu.embedding"] * 2 + ["npu.linear"] * 2 + ["npu.scatter"]
    after = ["npu.add", "npu.rms_norm", "npu.project", "npu.project"]
    return [
        *(model_line(framework, "before_attention", text) for text in before),
        model_line(framework, "attend", "npu.attention"),
        *(model_line(framework, "after_attention", text) for text in after),
        f"decode at {framework.folder / 'decode.py'}:{framework.line_of('decode.py', 'npu.argmax')}",
    ]


def dumped(capture):
    return [number for number, launch in enumerate(capture.launches) if launch.dumped]


@pytest.mark.parametrize("version", ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13"])
def test_queued_launch_has_the_frames_that_python_itself_reports(work, framework, version):
    script = """
        import functools, traceback
        functools.cache = functools.lru_cache(None)  # Python 3.8 lacks it
        import tiny_npu as npu
        x = npu.empty((1, 4))
        def größe():
            for _ in range(2):
                yield npu.add(x, x), traceback.extract_stack()
        def 层(_):
            return [stack for _, stack in größe()]
        for stack in list(map(层, [0]))[0]:
            print("|".join(f"{each.name} at {each.filename}:{each.lineno}" for each in reversed(stack)))
        npu.synchronize()
    """
    command = (interpreter(version), work.write("模型🙂.py", script))
    capture = work.run(*command, flags=["--stacks"], env={"PYTHONPATH": str(framework.folder)})
    expected = [line.split("|") for line in work.stdout.splitlines()]
    assert len(expected) == 2
    assert [launch.stack[launch.stack.index(user_frame(launch.stack)) :] for launch in capture.launches] == expected


@pytest.mark.parametrize(("mode", "env"), [("trace", {}), ("dump", NO_QUEUE)])
def test_each_launch_has_its_own_line(work, framework, mode, env):
    capture = work.run(*framework.command(steps=3), flags=["--stacks", "--mode", mode], env=env)
    assert [user_frame(launch.stack) for launch in capture.launches] == step_lines(framework) * 3
    assert work.stdout == framework.bare_output(steps=3)


def test_launch_in_a_graph_has_the_line_that_recorded_it(work, framework):
    capture = work.run(*framework.command("full", steps=1), flags=["--stacks"])
    recorded = list(capture.launches)[: len(STEP) - 1]
    assert [user_frame(launch.stack) for launch in recorded] == step_lines(framework)[:-1]


@pytest.mark.parametrize("flags", [["--mode=flight"], ["--kernel=add"]], ids=" ".join)
def test_culprit_is_named_with_its_line(work, framework, flags):
    work.run(*framework.command(steps=4, fault_at=3), flags=["--stacks", *flags], status=1)
    (sentence,) = (line for line in work.stderr.splitlines() if "launch 0:37 (scatter) failed" in line)
    assert sentence.endswith(f"called from {model_line(framework, 'before_attention', 'npu.scatter')}")


def test_user_frame_passes_over_the_frameworks():
    packages = "/envs/torch_npu/lib/python3.11/site-packages"
    native = ["launch at /src/launch.cpp:3", "? at libopapi.so+0x10"]
    frameworks = [f"call at {packages}/torch/_ops.py:5", "add at /src/torch_npu/ops.py:9", "f at <eval_with_key>.1:2"]
    frameworks.append("deepcopy at /envs/torch/lib/python3.11/copy.py:153")
    for users in (f"forward at {packages}/vllm/llama.py:7", "main at /home/torch/train.py:1"):
        assert user_frame([*native, *frameworks, users, "<module> at /run.py:1"]) == users
    assert (user_frame(native), user_frame(native[1:]), user_frame([*native, *frameworks])) == (native[0], None, None)


@pytest.mark.parametrize("env", [{}, NO_QUEUE], ids=["queued", "direct"])
def test_scope_selects_exactly_its_step(work, framework, env):
    capture = work.run(*framework.command(steps=8), flags=["--scope", "step [25]"], env=env)
    assert dumped(capture) == [step * len(STEP) + each for step in (2, 5) for each in range(len(STEP))]


def test_scope_in_a_session_file_comes_before_skip_and_count(work, framework):
    config = "select: {scopes: [step 3, step 4], kernels: add, skip: 1, count: 2}"
    assert dumped(work.run(*framework.command(steps=6), config=config)) == [3 * len(STEP) + 6, 4 * len(STEP) + 3]


def test_scopes_nest_end_with_an_exception_and_belong_to_their_thread(work):
    script = """
        import contextlib, threading, msdump
        with msdump.scope("wanted"):
            device = Device()
            def launch():
                acl.rt.set_device(0)
                device.launch("nothing", 0)
            launch()
            thread = threading.Thread(target=launch)
            thread.start(), thread.join()
            with msdump.scope("other"), msdump.scope("wanted"):
                launch()
            launch()
        with contextlib.suppress(KeyError), msdump.scope("wanted"):
            raise KeyError
        with msdump.scope(5):
            launch()
        msdump.scope("wanted")(launch)()
        ok(device.sync())
    """
    assert dumped(work.capture(script, "--scope=wanted")) == [0, 2, 3, 5]


@pytest.mark.parametrize("abi", [0, 1])
def test_every_way_into_the_queue_is_followed_and_no_task_is_leaked(work, abi):
    flags = ("-O0", "-shared", "-fPIC", f"-D_GLIBCXX_USE_CXX11_ABI={abi}", f"-L{sim_home() / 'lib64'}", "-lascendcl")
    work.compile("libqueue.so", PROGRAMS / "queue_entries.cpp", *flags, compiler="g++")
    script = """
        import msdump
        device = Device()
        def queue(way):
            values = (way, device.function("nothing"), device.stream)
            print(ctypes.c_int(call("queue_launch", *values, library="./libqueue.so")).value, end=" ")
        for way in (b"first", b"moved", b"kept", b"handler", b"refused"):
            for name in ("other", "wanted", "other"):
                with msdump.scope(name):
                    queue(way)
        print(ctypes.CDLL("./libqueue.so").count_leaked_tasks(), device.sync())
    """
    capture = work.capture(script, "--scope=wanted", "--stacks")
    assert work.stdout == "7 " * 12 + "-1 " * 3 + "0 0\n"
    assert dumped(capture) == [1, 4, 7, 10]
    assert all(f"queue at {work.folder / 'script.py'}:7" in launch.stack for launch in capture.launches)


def test_an_exception_ends_the_aclnn_call_and_the_task_that_it_leaves(work):
    flags = ("-s", "-shared", "-fPIC", f"-L{sim_home() / 'lib64'}", "-lascendcl", "-lnnopbase")
    work.compile("libthrow.so", PROGRAMS / "throwing_task.cpp", *flags, compiler="g++")
    script = """
        import msdump
        device = Device()
        with msdump.scope("wanted"):
            call("throw_then_launch", device.function("nothing"), device.stream, library="./libthrow.so")
        ok(device.sync())
    """
    inside, after = work.capture(script, "--scope=wanted", "--stacks", "--wait").launches
    assert [(launch.api_name, launch.dumped) for launch in (inside, after)] == [("aclnnThrow", True), (None, False)]
    assert user_frame(inside.stack) is not None
    assert user_frame(after.stack) is None


def test_native_frames_claim_no_neighbours_name_and_no_line_of_the_system(work):
    source = work.write("two.c", "int exported(int x) { return x; }\nint hidden(int x) { return x + 1; }\n")
    exports = work.write("exports.map", "{ global: exported; local: *; };")
    flags = (source, "-O0", "-shared", "-fPIC", f"-Wl,--version-script={exports}")
    builds = {"libmine.so": "-g", "libplain.so": "-g0", "libstripped.so": "-s", "libc.so.6": "-g"}
    modules = [work.compile(name, *flags, flag) for name, flag in builds.items()]
    symbols = subprocess.check_output(["nm", modules[0]], text=True)
    offset = next(line.split()[0].lstrip("0") for line in symbols.splitlines() if line.endswith(" hidden"))
    stacks = CallStacks()
    stacks.note_stack({"name": 1, "account": "".join(f"{offset} ? {module}\n" for module in modules).encode()})
    stacks.note_origin({"thread": 1, "native": 1, "python": 0})
    assert stacks.of_launch(1) == [
        f"hidden at {source}:2",
        f"hidden at libplain.so+0x{offset}",
        f"? at libstripped.so+0x{offset}",
        f"hidden at libc.so.6+0x{offset}",
    ]


def test_stacks_that_never_repeat_take_bounded_memory(monkeypatch):
    monkeypatch.setattr("msdump._record.call_stacks.MAX_REMEMBERED_STACKS", 10)
    monkeypatch.setattr("msdump._record.call_stacks._MAX_ACCOUNTS", 20)
    stacks = CallStacks()
    tracemalloc.start()
    try:
        for line in range(1, 1000):
            stacks.note_stack({"name": line, "account": PYTHON_FRAME.pack(line, 1, 1, 500, 1) + b"f" * 501})
            stacks.note_origin({"thread": 1, "native": 0, "python": line})
            assert stacks.of_launch(1) == [f"f at {'f' * 500}:{line}"]
        assert tracemalloc.get_traced_memory()[0] < 200_000
    finally:
        tracemalloc.stop()


def test_scope_without_msdump_does_nothing_and_imports_little():
    script = """
import sys, msdump
with msdump.scope("step"):
    print(sorted(name for name in sys.modules if name.startswith(("msdump.", "numpy", "msgspec", "frida", "click"))))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output == "['msdump._scope']\n"


def test_scope_glob_that_cannot_be_passed_on_is_refused(work):
    work.msdump("run", "--scope", "x" * 5000, "--", "true", status=2)
    assert "shorter than 4095 bytes" in work.stderr
