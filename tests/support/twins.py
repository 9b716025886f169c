"""Kernels that are right until their argument `bug` is set. tests/kernels/twins.h has their side."""

import re
from typing import NamedTuple

import msdump
from msdump._build.compiler import compile_kernel
from support.workspace import KERNELS

_SCRIPT = """
    device = Device()
    for kernel, blocks in {kernels}:
        device.launch(kernel, floats(range(1, 257)), floats([0] * 256), floats([0] * 256), 0, blocks=blocks)
    ok(device.sync())
"""
_ARGUMENTS = """
    args:
      - {name: x, dtype: float32, shape: [256], access: in}
      - {name: y, dtype: float32, shape: [256], access: inout}
      - {name: workspace, dtype: float32, shape: [256], role: workspace}
      - {name: bug, dtype: int64}
"""


class Bug(NamedTuple):
    kind: str
    # A pattern for the message.
    says: str
    severity: str = "error"
    blocks: int = 1
    auto_sync: bool = True


class Twins:
    def __init__(self, work, name, blocks, binary=None):
        """Captures each kernel of `blocks`, without its bug."""
        self.source = KERNELS / name
        if binary is None:
            compile_kernel(self.source, binary := work.folder / "twins.o")
        config = "kernels:\n" + "".join(f"  {kernel}:{_ARGUMENTS}" for kernel in blocks)
        script = _SCRIPT.format(kernels=list(blocks.items()))
        self.capture = work.capture(script, config=config, env={"TOOLBOX": str(binary)})
        self.launches = {launch.kernel: launch for launch in self.capture.launches}

    def fixed(self, kernel, **options):
        return msdump.replay(self.launches[kernel], **options)

    def faulty(self, kernel, **options):
        return msdump.replay(self.launches[kernel], changes={"bug": 1}, **options)

    def lines(self, kernel):
        """The kernel's lines, by number."""
        lines = self.source.read_text().splitlines()
        start = next(n for n, text in enumerate(lines) if text.startswith(f"TWINS({kernel})"))
        return dict(enumerate(lines[start : lines.index("}", start)], start + 1))

    def line(self, kernel, mark):
        return next((n for n, text in self.lines(kernel).items() if re.search(rf"//.* {mark}\b", text)), None)
