"""Programs that launch the kernels of tests/kernels/evidence.cpp."""

import textwrap
from pathlib import Path

import msdump
from msdump._build.compiler import compile_kernel
from support.workspace import KERNELS

SOURCE = KERNELS / "evidence.cpp"
_PRELUDE = """
device = Device()
def pool(size):
    return fetch("aclrtMallocAlign32", OUT, size, 0)
"""


class Evidence:
    def __init__(self, work):
        self.work = work
        compile_kernel(SOURCE, work.folder / "evidence.o")
        work.env["TOOLBOX"] = str(work.folder / "evidence.o")

    def capture(self, name, body, *flags, config="{}", env=None):
        script = self.work.script(_PRELUDE + textwrap.dedent(body) + "\nok(device.sync())\n")
        session = self.work.write(f"{name}.yaml", config)
        self.work.msdump("run", "--sim", "-o", name, "-c", session, *flags, "--", *script, env=env)
        return msdump.Capture(Path(self.work.folder, name))


def replay_with(launch, *defines):
    return msdump.replay(launch, source=SOURCE, defines=defines)


def codes(launch):
    return [gap.code for gap in launch.gaps]
