"""Looking into a running kernel, with gdb and with DumpTensor."""

import re
import shutil

import pytest

from support.workspace import KERNELS

SOURCE = KERNELS / "inspected.cpp"
# An operator's kernel is not named like its function.
NAME = "Inspected_0123456789abcdef0123456789abcdef"
SCRIPT = f"""
    device = Device()
    handle = device.handle("{NAME}", floats(range(1, 17)), floats([0] * 16), 0)
    ok(acl.rt.launch_kernel_with_config(device.function("{NAME}"), 2, device.stream, [], handle, 0))
    ok(device.sync())
"""

needs_gdb = pytest.mark.skipif(shutil.which("gdb") is None, reason="gdb is not installed")


@pytest.fixture(scope="module")
def capture(shared_work):
    shared_work.msdump("sim", "cc", SOURCE, "-o", "inspected.o", f"--entry={NAME}=inspected")
    return shared_work.capture(SCRIPT, env={"TOOLBOX": str(shared_work.folder / "inspected.o")})


def line_of(mark):
    (line,) = (n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"// {mark}"))
    return line


def debugged(work, capture, commands, *flags, status=0):
    options = {"env": {"DEBUGINFOD_URLS": "", "HOME": str(work.folder)}, "input": "\n".join(["set width 0", *commands])}
    work.msdump("replay", capture.path, "0", "--debug", *flags, status=status, **options)
    assert "Python Exception" not in work.stderr
    return work.stderr


@needs_gdb
def test_line_breakpoint_shows_the_tensors_of_each_block(capture, work):
    prints = [f"print {what}" for what in ("tile", "halves", "brains", "bytes", "from", "to", "$elements(from, 2, 2)")]
    commands = [f"break inspected.cpp:{line_of('call')}", "continue", *prints, "continue", "print tile"]
    printed = debugged(work, capture, commands)
    assert re.search(r"Temporary breakpoint 1, inspected \(x=0x\w+, y=0x\w+, mode=0\)", printed.replace("\n    ", ""))
    assert re.findall(r"\$\d = (.*)", re.sub(r"0x\w+", "ADDRESS", printed)) == [
        "LocalTensor<float> of 8 elements at UB offset 0 = {1, 2, 3, 4, 5, 6, 7, 8}",
        "LocalTensor<half> of 2 elements at UB offset 64 = {1.5, -0.25}",
        "LocalTensor<bfloat16_t> of 1 element at UB offset 96 = {384}",
        "LocalTensor<signed char> of 1 element at UB offset 128 = {-65}",
        "GlobalTensor<float> of 8 elements at ADDRESS = {1, 2, 3, 4, 5, 6, 7, 8}",
        "GlobalTensor<float> of unknown size at ADDRESS, starting with = {0, 0, 0, 0, 0, 0, 0, 0}",
        "{3, 4}",
        "LocalTensor<float> of 8 elements at UB offset 0 = {9, 10, 11, 12, 13, 14, 15, 16}",
    ]


@needs_gdb
def test_step_stays_in_the_source_and_a_fault_stops_it(capture, work):
    commands = [f"tbreak inspected.cpp:{line_of('call')}", "continue", *["step", "info source"] * 4]
    commands += ["continue", "backtrace"]
    printed = debugged(work, capture, commands, "--source", SOURCE, "--set=2=2", status=1)
    assert re.findall(r"Current source file is (.*)", printed) == [str(SOURCE)] * 4
    assert f"{line_of('doubling')}\t    Muls(" in printed
    assert re.search(rf"#\d+ .* inspected \(.*inspected.cpp:{line_of('store')}", printed)


@needs_gdb
def test_source_is_built_so_that_every_variable_prints(capture, work):
    commands = [f"break inspected.cpp:{line_of('store')}", "continue", "continue", "info locals", "info args"]
    printed = debugged(work, capture, commands, "--source", SOURCE)
    assert "start = 8" in printed
    assert "unset = LocalTensor<float> with no memory" in printed
    assert "optimized out" not in printed


def test_dump_tensor_has_its_shape_and_line_and_prints_once(capture, work):
    work.msdump("replay", capture.path, "0", "--set=2=1", "--repeat=2", "--json")
    dumps = [
        f"DumpTensor: desc=7, block={block}, at {SOURCE}:{line_of('shaped')}\n"
        f"[[{first}, {first + 1}, {first + 2}],\n [{first + 3}, {first + 4}, -]]\n"
        f"DumpTensor: desc=8, block={block}, at {SOURCE}:{line_of('flat')}\n[1.5, -0.25]\n"
        for block, first in enumerate((1, 9))
    ]
    assert work.stderr == "".join(dumps)
