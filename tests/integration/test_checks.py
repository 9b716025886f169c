"""Each check finds its planted bug at the right line, and nothing in the same kernel without the bug."""

import re
import shutil

import pytest

import msdump
from msdump._build.compiler import compile_kernel
from support.workspace import KERNELS

SOURCE = KERNELS / "planted_bugs.cpp"
BLOCKS, TILE = 3, 64

# kernel: (verdict, kind, the start of the message)
BUGS = {
    "global_write": (
        "failed",
        "out-of-bounds-write",
        "block 2: DataCopy: writes 320 bytes at offset 512 of y, which has 768 bytes",
    ),
    "far_write": ("failed", "out-of-bounds-write", "block 0: SetValue: writes 4 bytes at offset 4000000 of y,"),
    "padding_write": ("identical", "padding-write", "block 2: DataCopy: writes 288 bytes at offset 512 of y,"),
    "global_read": ("identical", "out-of-bounds-read", "block 2: DataCopy: reads 288 bytes at offset 512 of x,"),
    "local_write": ("failed", "out-of-bounds-write", "block 0: Duplicate: writes 516 bytes at offset 0 of a UB buffer"),
    "local_read": ("identical", "out-of-bounds-read", "block 0: Add: reads 256 bytes at offset 288 of a UB buffer"),
    "misaligned": ("failed", "misaligned", "block 0: DataCopy: a UB operand starts at offset 4 "),
    "misaligned_global": ("identical", "misaligned", "block 0: DataCopy: a GM operand starts at an address"),
    "exhausted": ("failed", "local-memory-exhausted", "block 0: InitBuffer: UB is exhausted"),
    "empty_queue": ("failed", "queue-misuse", "block 0: DeQue: the queue is empty"),
    "leaked_buffer": ("identical", "queue-misuse", "block 0: AllocTensor: the tensor is never freed"),
    "use_after_free": ("identical", "queue-misuse", "block 0: DataCopy: the tensor is used after FreeTensor"),
    "unset_flag": ("failed", "flag-misuse", "block 0: WaitFlag: MTE2_V flag 1 is never set"),
    "unawaited_flag": ("identical", "flag-misuse", "block 0: SetFlag: V_MTE3 flag 2 is never waited for"),
    "repeated_flag": ("identical", "flag-misuse", "block 0: SetFlag: V_S flag 0 is set again"),
    "missing_barrier": ("identical", "core-race", "block 1: DataCopy: pipe MTE3 writes bytes 288 to 511 of y, which"),
    "skipped_barrier": ("failed", "barrier-misuse", "block 0: SyncAll: only 2 of 3 blocks"),
    "atomic_left_on": ("identical", "atomic-left-on", "block 0: SetAtomic: the mode is still on"),
    "dropped_tail": ("identical", "dropped-tail", "block 0: DataCopy: the length of 252 bytes is rounded down"),
    "partly_written": (
        "different",
        "unwritten-output",
        "12 of the 768 bytes of y are never written, the first at offset 252",
    ),
    "never_written": ("different", "unwritten-output", "768 of the 768 bytes of y are never written"),
    "stale_local": (
        "different",
        "uninitialized-local",
        "block 2: DataCopy: the value written at offset 764 of y depends",
    ),
    "stale_workspace": (
        "identical",
        "uninitialized-workspace",
        "block 0: DataCopy: the value written at offset 0 of y depends",
    ),
    "assertion": ("identical", "assertion", "block 0: ASSERT: bug == 0"),
    "crash": ("failed", "crash", "block 2: signal 11 (Segmentation fault) at address 0x8"),
    "endless": ("failed", "timeout", "block 0: the kernel was still running after 1 s"),
}

SCRIPT = f"""
    device = Device()
    for kernel in {list(BUGS)}:
        x = floats(range(1, {BLOCKS * TILE + 1}))
        y, workspace = (floats([0] * {BLOCKS * TILE}) for _ in range(2))
        handle = device.handle(kernel, x, y, workspace, 0)
        ok(acl.rt.launch_kernel_with_config(device.function(kernel), {BLOCKS}, device.stream, [], handle, 0))
    ok(device.sync())
"""
ARGUMENTS = f"""
    args:
      - {{name: x, dtype: float32, shape: [{BLOCKS * TILE}], access: in}}
      - {{name: y, dtype: float32, shape: [{BLOCKS * TILE}], access: out}}
      - {{name: workspace, dtype: float32, shape: [{BLOCKS * TILE}], role: workspace}}
      - {{name: bug, dtype: int64}}
"""


@pytest.fixture(scope="module")
def capture(shared_work):
    """Of the kernels without their bugs, and with no signature."""
    binary = shared_work.folder / "planted_bugs.o"
    compile_kernel(SOURCE, binary)
    return shared_work.capture(SCRIPT, env={"TOOLBOX": str(binary)})


@pytest.fixture(scope="module")
def signatures(shared_work):
    return shared_work.write("types.yaml", "kernels:\n" + "".join(f"  {kernel}:{ARGUMENTS}" for kernel in BUGS))


@pytest.fixture(scope="module")
def launches(capture, signatures):
    return {launch.kernel: launch for launch in msdump.Capture(capture.path, signatures).launches}


def line_of(kernel):
    (line,) = (n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"// {kernel}"))
    return line


@pytest.mark.parametrize("kernel", BUGS)
def test_correct_kernel_has_no_finding(launches, kernel):
    result = msdump.replay(launches[kernel])
    assert (result.verdict, result.findings) == ("identical", [])
    assert result.device_ms > 0
    assert result.after("y").tolist() == list(range(2, 2 * BLOCKS * TILE + 1, 2))


@pytest.mark.parametrize("kernel", BUGS)
def test_bug_is_found_once_at_its_line(launches, kernel):
    verdict, kind, message = BUGS[kernel]
    result = msdump.replay(launches[kernel], changes={"bug": 1}, timeout=1 if kind == "timeout" else 60)
    found = [(each.kind, each.message[: len(message)], each.file, each.line) for each in result.findings]
    kinds = [kind, *["write-conflict"] * (kind == "core-race")]
    assert found == [(each, message, str(SOURCE), line_of(kernel)) for each in kinds]
    assert result.verdict == verdict
    if verdict == "failed":
        assert result.reason.endswith(f"{SOURCE}:{line_of(kernel)}")


@pytest.mark.parametrize("kernel", ["global_write", "far_write"])
def test_write_past_a_guessed_size_is_unchecked_but_has_its_line(capture, kernel):
    result = msdump.replay(capture.launches[list(BUGS).index(kernel)], changes={3: 1})
    assert result.verdict == "unchecked"
    assert [(each.kind, each.line) for each in result.findings] == [("out-of-bounds-write", line_of(kernel))]


def test_command_names_the_line_in_a_header_of_the_given_source(capture, signatures, work):
    header = """
        inline void copy_out(AscendC::GlobalTensor<float>& y) {
            y.SetValue(-1, 0);
        }
    """
    work.write("my kernels/steps.h", header)
    source = """
        #include "steps.h"
        __global__ void crash(float*, float* output, float*, int64_t) {
            AscendC::GlobalTensor<float> y;
            y.SetGlobalBuffer(output);
            if (AscendC::GetBlockIdx() == 1) copy_out(y);
        }
    """
    options = ("-c", signatures, "--source", work.write("my kernels/other.cpp", source))
    printed = work.msdump("replay", capture.path, list(BUGS).index("crash"), *options, status=1)
    assert "block 1: SetValue: writes 4 bytes at offset -4 of y" in printed
    assert "my kernels/steps.h:3" in printed


@pytest.mark.skipif(shutil.which("gdb") is None, reason="gdb is not installed")
def test_debug_stops_at_the_entry_and_at_a_fault(capture, signatures, work):
    replay = ("replay", capture.path, list(BUGS).index("misaligned"), "-c", signatures, "--debug")
    # The pause outlasts the timeout, which must not count while gdb is open.
    commands = "shell sleep 0.2\nprint bug\ncontinue\nbacktrace\ncontinue\n"
    options = {"env": {"DEBUGINFOD_URLS": "", "HOME": str(work.folder)}, "input": commands, "status": 1}
    printed = work.msdump(*replay, "--set=bug=1", "--timeout=0.1", **options)
    assert re.search(r"Temporary breakpoint [\d.]+, misaligned \(", work.stderr)
    assert "$1 = 1" in work.stderr
    assert f"planted_bugs.cpp:{line_of('misaligned')}" in work.stderr
    assert BUGS["misaligned"][2] in printed
