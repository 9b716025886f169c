"""python -m mirror.launch_rebuilt KERNEL_DIR LABEL: rebuild the pickled block on stdin, launch it, print the echo."""

import json
import os
import pickle
import sys
from pathlib import Path

from mirror.contexts import context_of
from run_steps import CaseRunner

from msdump._paths import sim_home

echo_file = Path("echo").absolute()
os.environ["ECHO_FILE"] = str(echo_file)
runner = CaseRunner(Path(sys.argv[1]), sys.argv[2], echo_file)
block, api = pickle.load(sys.stdin.buffer)
context = context_of(block, api=api)
runner.handles["rebuilt"] = context.rebuild(runner.function({}), {}, library=sim_home() / "lib64" / "libascendcl.so")
print(json.dumps(runner.run({"call": "LaunchKernelWithConfig", "handle": "rebuilt"})))
