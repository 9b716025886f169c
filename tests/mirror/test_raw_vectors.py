"""The blocks of launches without a handle, against those that CANN's own runtime sent to the device."""

import json
import shlex
import sys

from support.steps import PROGRAMS, array_cases, block_cases, build_vector_kernels, expected_pattern


def test_host_device_and_array_arguments(work):
    cases = block_cases() + array_cases()
    build_vector_kernels(work.folder / "kernels")
    files = [work.write(f"{case['name']}.json", json.dumps(case)) for case in cases]
    runs = (shlex.join(map(str, [sys.executable, PROGRAMS / "run_steps.py", "kernels", file])) for file in files)
    capture = work.run("sh", "-c", " && ".join(runs), flags=["--sim"])

    sent = [step["observed"]["device_args"] for case in cases for step in case["steps"]]
    expected = [expected_pattern(block).replace("?", "0") for block in sent if block]
    assert len(expected) == 6
    assert [launch.arg_block.hex() for launch in capture.launches] == expected
