"""Every command works in a folder whose name is not UTF-8."""

import os

import msgspec
import pytest

from support.workspace import KERNELS

GBK = os.fsdecode("测试".encode("gbk"))
COMMANDS = [
    "ls @/capture --json",
    "show @/capture 0 --json",
    "check @/capture --json",
    "diff @/capture @/capture --json",
    "report @/capture -o @/report.html",
    "replay @/capture --json --junit @/junit.xml --save @/saved",
    "replay @/capture --json --source @/toolbox.cpp",
    "export @/capture --to npy -o @/npy",
    "export @/capture --to reproducer -o @/reproducer",
]


@pytest.fixture(scope="module")
def folder(shared_work):
    (folder := shared_work.folder / GBK).mkdir()
    shared_work.env["TMPDIR"] = str(folder)
    (folder / "toolbox.cpp").write_bytes((KERNELS / "toolbox.cpp").read_bytes())
    script = shared_work.script('Device().launch("double_in_place", floats([1, 2]), 2)')
    shared_work.msdump("run", "--sim", "-o", folder / "capture", "--", *script)
    return folder


@pytest.mark.parametrize("command", COMMANDS)
def test_command_succeeds(shared_work, folder, command):
    printed = shared_work.msdump(*(word.replace("@", str(folder)) for word in command.split()))
    if "--json" in command:
        assert msgspec.json.decode(printed)
