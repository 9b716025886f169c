"""A launch that is stored as a row must read as if it had been described at once."""

import json
import subprocess
import sys
from collections import Counter

import pytest
from click.testing import CliRunner

import msdump
from msdump._arguments.block import with_members
from msdump._cli import _msdump
from msdump._store.capture import StoredCapture
from msdump._store.templates import ListedLaunch
from support.captures import read_lines
from support.warm import Forkable
from support.workspace import PROGRAMS

KERNELS = ("Typed_a_0", "Strided_b_0", "plain", "sized", "tiled")
SESSION = """
    metadata: [opp]
    dump: {max_guess: 4KiB}
    kernels:
      sized: {args: [{name: x, dtype: uint8, shape: [n]}, {name: n, dtype: int32}]}
      tiled: {args: [{name: x, dtype: int16, shape: [count]}, {role: tiling}], tiling: {header: tiling.h}}
"""


def traits(record):
    args = list(with_members(record.args))
    yield from (record.kernel, record.api)
    for arg in args:
        yield from (arg.kind, f"size from {arg.size_source}", f"type from {arg.type_source}")
    found = {"cut": any(arg.cut for arg in args), "members": len(args) > len(record.args), "notes": record.notes}
    found |= {"layout": record.tiling_layout, "ffts": any(slot.kind == "ffts" for slot in record.block.system_slots)}
    yield from (name for name, is_there in found.items() if is_there)


@pytest.mark.parametrize(
    ("seed", "soc", "only_there"),
    [(1, "Ascend910B1", "ffts"), (2, "Ascend950PR_9599", "aclrtLaunchSIMTKernelWithHostArgs")],
)
def test_rows_read_as_the_same_journal_does_with_each_launch_described(work, seed, soc, only_there):
    source = "".join(f'extern "C" __global__ __aicore__ void {name}(float*) {{}}\n' for name in KERNELS)
    work.msdump("sim", "cc", work.write("varied.cpp", f'#include "kernel_operator.h"\n{source}'), "-o", "varied.o")
    x, z = ({"name": name, "dtype": "float32", "format": "ND", "paramType": "required"} for name in "xz")
    work.write(
        "opp/Typed_a.json", json.dumps({"kernelName": "Typed_a", "supportInfo": {"inputs": [x], "outputs": [z]}})
    )
    work.write("tiling.h", "struct Tiling { int count; int spare; };")
    flags = ("-o", "capture", "--sim", "--mode", "trace", "-c", work.write("session.yaml", SESSION))
    program = (sys.executable, PROGRAMS / "varied_launches.py", str(seed))
    env = work.env | {"ASCEND_DUMP_SCENE": "aic_err_brief_dump", "MSDUMP_SIM_SOC": soc}
    command = Forkable([sys.executable, "-m", "record_twice", "run", *flags, "--", *program])
    subprocess.run(command, cwd=work.folder, env=env, check=True)

    assert StoredCapture(work.folder / "capture").runs()[0].exit_status == 0
    rows, seen = 0, Counter()
    captures = (StoredCapture(work.folder / name).launches for name in ("capture", "described"))
    for launch, described in zip(*captures, strict=True):
        assert described.head is described.record
        assert launch.record == described.record
        if launch.head is not launch.record:
            rows += 1
            seen.update(traits(launch.record))
    assert rows > 1400
    assert set(seen) >= {
        *(*KERNELS, "aclrtLaunchKernelWithConfig", "aclrtLaunchKernelWithHostArgs"),
        *(only_there, "list", "cut", "members", "notes", "layout"),
        *(f"size from {source}" for source in ("allocation", "size record", "aclCreateTensor", "signature")),
        *(f"type from {source}" for source in ("metadata", "aclCreateTensor", "signature")),
    }


def test_listing_and_checking_describe_no_row(work, monkeypatch):
    script = "device, x = Device(), malloc(64)\nfor n in range(600): device.launch('nothing', x, n)\nok(device.sync())"
    capture = work.capture(script, "--mode", "trace")
    assert len(read_lines(capture.path)) < 100
    monkeypatch.setattr(ListedLaunch, "described", None)
    assert [launch.id for launch in msdump.Capture(capture.path).launches] == [f"0:{n}" for n in range(600)]
    for words in (["ls"], ["ls", "--json", "--sort", "launch"], ["check"]):
        assert CliRunner().invoke(_msdump, [*words, str(capture.path)], catch_exceptions=False).exit_code == 0


def test_a_template_serves_4096_rows_and_each_is_counted(work):
    script = (
        "device, x = Device(), malloc(64)\nfor n in range(4200): device.launch_host('nothing', x, n)\ndevice.sync()"
    )
    capture = work.capture(script, "--mode", "trace")
    assert [line["number"] for line in read_lines(capture.path) if "template" in line] == [0, 4097]
    assert "nothing: 4200 seen" in work.stderr


def test_a_handle_may_be_built_on_one_thread_and_finished_and_launched_on_another(work):
    capture = work.capture(
        """
        import threading
        device, x = Device(), malloc(64)
        function, context = device.function("nothing"), ok(acl.rt.get_context())

        def finish(handle, number):
            ok(acl.rt.set_context(context))
            fetch("aclrtKernelArgsAppend", handle, array("Q", [number]), 8, OUT)
            ok(acl.rt.kernel_args_finalize(handle))
            ok(acl.rt.launch_kernel_with_config(function, 1, device.stream, [], handle, 0))

        for number in range(5):
            handle = ok(acl.rt.kernel_args_init(function))
            fetch("aclrtKernelArgsAppend", handle, array("Q", [x]), 8, OUT)
            thread = threading.Thread(target=finish, args=(handle, number))
            thread.start()
            thread.join()
        ok(device.sync())
        """,
        *("--mode", "trace"),
    )
    read = [(launch.args[0].nbytes, launch.args[1].raw[0]) for launch in capture.launches]
    assert read == [(64, number) for number in range(5)]
