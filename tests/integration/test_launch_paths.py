"""One C program per launch call, all through one capture, replay and comparison."""

import struct
from pathlib import Path

import pytest

import msdump
from msdump._acl.calls import CALLS
from msdump._journal.decisions import REASON_OF_MEANING
from msdump._paths import sim_home
from support.workspace import PROGRAMS

PATHS = sorted(path.stem for path in (PROGRAMS / "paths").glob("*.c"))
KERNEL = "scale_7(float* x, float* z, int32_t* tiling) { for (int i = 0; i < tiling[0]; i++) z[i] = x[i] * tiling[1]; }"


@pytest.fixture(scope="module")
def launches(shared_work):
    work = shared_work
    work.msdump("sim", "cc", work.kernel_source("scale.cpp", KERNEL), "-o", "scale.o")
    for name in PATHS:
        work.compile(name, PROGRAMS / "paths" / f"{name}.c", f"-L{sim_home() / 'lib64'}", "-lascendcl", "-lruntime")
    script = " && ".join(f"MSDUMP_SIM_SOC={'Ascend950PR_9599' if 'SIMT' in n else 'Ascend910B1'} ./{n}" for n in PATHS)
    capture = work.run("sh", "-c", script, flags=["--sim"])
    assert work.stdout == "3 6 9 12\n" * len(PATHS)
    assert "warning" not in work.stderr
    assert [Path(launch._stored.process.command[0]).name for launch in capture.launches] == PATHS
    return dict(zip(PATHS, capture.launches, strict=True))


def test_every_call_that_can_be_dumped_has_a_program():
    assert (
        sorted(call.name for call in CALLS if call.meaning.is_launch and call.meaning not in REASON_OF_MEANING) == PATHS
    )


@pytest.mark.parametrize("api", PATHS)
def test_captured_once_and_replays_byte_for_byte(launches, api):
    launch = launches[api]
    assert (launch.api, launch.kernel, launch.tiling_key, launch.block_dim) == (api, "scale_7", 7, 2)
    x, z, tiling = launch.args[:3]
    assert x.before().tobytes() == z.before().tobytes() == struct.pack("<4f", 1, 2, 3, 4)
    assert z.after().tobytes() == struct.pack("<4f", 3, 6, 9, 12)
    assert tiling.before().tobytes() == struct.pack("<2i", 4, 3)
    result = msdump.replay(launch)
    assert (result.verdict, result.after(1).tobytes()) == ("identical", z.after().tobytes())


def test_task_configuration_and_named_tiling_are_kept(launches):
    launch = launches["rtKernelLaunchWithHandleV2"]
    assert (launch.attributes, launch.tiling.source) == ({"schem_mode": 1}, "launch")
    assert launches["rtKernelLaunchWithHandle"].attributes == {}


def test_simt_block_starts_with_its_dimensions(launches):
    launch = launches["aclrtLaunchSIMTKernelWithHostArgs"]
    slots = launch.args[0].raw + launch.args[1].raw + struct.pack("<Q2i", 32 + 24, 4, 3)
    assert launch.arg_block == struct.pack("<Q6I", 0, 1, 4, 32, 1, 2, 1) + slots


def test_launches_that_cannot_be_dumped_are_listed_with_the_reason_and_use_no_count(work):
    script = """
        device, args = Device(), bytearray(64)
        ex = bytearray(struct.pack("<QQI20x", address_of(args), 0, 64))
        names = array("Q", map(address_of, texts := [bytearray(t) for t in (b"lib.so\\0", b"Sort\\0", b"op\\0")]))
        fetch("rtCpuKernelLaunchWithFlag", b"lib.so", b"Unique", 1, ex, 0, device.stream, 0)
        fetch("rtAicpuKernelLaunchWithFlag", names, 3, ex, 0, device.stream, 0)
        fetch("rtKernelLaunchEx", upload(args), 64, 0, device.stream)
        task = bytearray(struct.pack("<24xHH36x", 1, 1))
        fetch("rtFftsPlusTaskLaunch", array("Q", [address_of(task), malloc(128), 128, *[0] * 8]), device.stream)
        device.launch("double_in_place", floats([1]), 1)
    """
    *listed, dumped = work.capture(script, "--count=1").launches
    assert [launch.kernel for launch in listed] == ["Unique", "Sort", "rtKernelLaunchEx", "rtFftsPlusTaskLaunch"]
    assert [launch.dumped for launch in (*listed, dumped)] == [False] * 4 + [True]
    assert "3 not dumped: it runs on the AI CPU" in work.stderr
    assert "FFTS+" in listed[3].reason


def test_fusion_launch_is_listed(work):
    script = 'device = Device(); fetch("rtFusionLaunch", array("I", [1, 0, 3, *[0] * 400]), device.stream, 0)'
    (launch,) = work.capture(script, env={"MSDUMP_SIM_SOC": "Ascend950PR_9599"}).launches
    assert (launch.api, launch.dumped, "the other ranks" in launch.reason) == ("rtFusionLaunch", False, True)
