"""launch_rebuilt.py KERNEL_DIR LABEL: rebuild the pickled context on stdin, launch it, and print what was observed."""

import json
import os
import pickle
import sys
from pathlib import Path

from run_steps import CaseRunner

from msdump._acl.runtime import Runtime
from msdump._paths import sim_home

echo_file = Path("echo").absolute()
os.environ["ECHO_FILE"] = str(echo_file)
runner = CaseRunner(Path(sys.argv[1]), sys.argv[2], echo_file)
runtime = Runtime(str(sim_home() / "lib64" / "libascendcl.so"))
rebuilt = pickle.load(sys.stdin.buffer).rebuild(runtime, runner.function({}))
runner.handles["rebuilt"] = rebuilt.address
print(json.dumps(runner.run({"call": "LaunchKernelWithConfig", "handle": "rebuilt"})))
