"""python -m faults.keeper FILE warm|cold COMMAND...: runs the command, and ends only when every descendant has.

It adopts whatever the command orphans. It writes the command's pid to the file, and then "PID WAIT_STATUS" for each
process that it reaps.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from support.warm import Forkable, adopt_orphans

if __name__ == "__main__":
    file, start, *command = sys.argv[1:]
    adopt_orphans(True)
    with Path(file).open("w", buffering=1) as statuses, suppress(ChildProcessError):
        child = subprocess.Popen(Forkable(command) if start == "warm" else command)
        print(child.pid, file=statuses)
        while True:
            print(*os.wait(), file=statuses)
