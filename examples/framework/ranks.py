"""Runs decode.py once for each rank, as torchrun would: python ranks.py COUNT [OPTION]..."""

import os
import subprocess
import sys
from pathlib import Path

command = [sys.executable, Path(__file__).with_name("decode.py"), *sys.argv[2:]]
ranks = [
    subprocess.Popen(command, env={**os.environ, "RANK": str(rank)}, stdout=subprocess.PIPE, text=True)
    for rank in range(int(sys.argv[1]))
]
for rank in ranks:
    print(rank.communicate()[0], end="")
sys.exit(1 if any(rank.returncode for rank in ranks) else 0)
