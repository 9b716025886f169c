"""record.py COMMIT: stores that commit's surface beside this file. Run it for each release, and edit no stored line.

The commit's own Python code runs, with the native parts that are installed now.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).absolute().parents[2]
sys.path.insert(0, str(TESTS))

from msdump._build.compiler import compile_kernel  # noqa: E402
from msdump._paths import sim_home  # noqa: E402
from support.surface_inputs import prepare  # noqa: E402
from support.workspace import KERNELS, Workspace  # noqa: E402

[commit] = sys.argv[1:]
with tempfile.TemporaryDirectory() as code, tempfile.TemporaryDirectory() as inputs:
    archive = subprocess.check_output(["git", "archive", commit, "msdump"], cwd=TESTS.parent)
    subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
    Path(code, "msdump", "_native").symlink_to(sim_home().parent)
    compile_kernel(KERNELS / "toolbox.cpp", Path(code, "toolbox.o"))
    prepare(Workspace(Path(inputs), Path(code, "toolbox.o")))
    # With -S, Python reads no .pth file, so an editable install cannot put today's code in front.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([code, *filter(None, sys.path)])}
    command = [sys.executable, "-S", "-m", "support.surface"]
    Path(__file__).with_name(f"{commit}.txt").write_bytes(subprocess.check_output(command, cwd=inputs, env=environment))
