"""Kernels after bugs that people have reported. Each is right with -DFIXED, and marks its faulty lines."""

import numpy as np
import pytest

import msdump
from msdump._build.compiler import compile_kernel
from support.workspace import KERNELS

RAMP = np.arange(4096, dtype=np.float32) % 97
ROWS, SCALES = np.arange(16, dtype=np.float32), 2 ** np.arange(8, dtype=np.float32)
ONES = np.ones(300 * 64, np.float32)

# Each has its blocks, the kind of its finding and its arguments. A tensor has the values that it must end with.
CASES = {
    "early_flag": (1, "pipe-race", [("access: in", RAMP), ("access: out", RAMP * RAMP + RAMP)]),
    "missing_syncall": (4, "core-race", [("access: out", ONES[:256] * 0), ("role: workspace", ONES[:64] * 0)]),
    "broadcast_over_source": (
        1,
        "overlap",
        [
            ("access: in", ROWS),
            ("access: in", SCALES),
            ("access: out", ROWS / SCALES[:2].repeat(8)),
            ("access: out", SCALES),
        ],
    ),
    "repeat_count_wraps": (1, "narrowed", [("access: out", ONES), ONES.size]),
    "size_never_given": (
        1,
        "size-never-given",
        [("access: in", np.arange(-3, 13, dtype=np.int32)), ("access: out", np.array([13], np.int32)), 16],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_bug_is_found_at_a_marked_line_and_its_fix_is_clean(work, case):
    blocks, kind, arguments = CASES[case]
    source = KERNELS / "cases" / f"{case}.cpp"
    values, signature, wanted = [], [], {}
    for number, argument in enumerate(arguments):
        if isinstance(argument, int):
            values.append(f"struct.pack('<i', {argument})")
            signature.append("{dtype: int32}")
            continue
        use, wanted[number] = argument
        (wanted[number] + 7 * (use != "access: in")).tofile(work.folder / f"{number}.bin")
        values.append(f"upload(open('{number}.bin', 'rb').read())")
        signature.append(f"{{dtype: {wanted[number].dtype}, shape: [{wanted[number].size}], {use}}}")
    compile_kernel(source, work.folder / "fixed.o", defines=["FIXED"])
    script = f"device = Device()\ndevice.launch('kernel', {', '.join(values)}, blocks={blocks})\nok(device.sync())"
    config = f"kernels: {{kernel: {{args: [{', '.join(signature)}]}}}}"
    (launch,) = work.capture(script, config=config, env={"TOOLBOX": str(work.folder / "fixed.o")}).launches

    fixed = msdump.replay(launch)
    assert (fixed.verdict, fixed.findings) == ("identical", [])
    assert all(np.array_equal(fixed.after(number), array) for number, array in wanted.items())
    marked = {n for n, text in enumerate(source.read_text().splitlines(), 1) if "// FAULT" in text}
    found = [each for each in msdump.replay(launch, source=source).findings if each.kind == kind]
    assert found
    assert all({each.line, each.other_line} & marked for each in found)
