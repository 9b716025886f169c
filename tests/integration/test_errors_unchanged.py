"""A program gets the same statuses, last errors and messages, on the same threads, bare and in every mode."""

import subprocess
import textwrap

import pytest

from msdump._build.compiler import compile_kernel
from msdump._replay.engines import find_engine
from support.attaching import attached
from support.workspace import KERNELS

MODES = {
    "trace": ["--mode=trace"],
    "dump": [],
    "wait": ["--wait"],
    "flight": ["--mode=flight"],
    "flight-outputs": ["--mode=flight", "--flight-outputs"],
    "nan": ["--nan"],
    "stats": ["--store=stats"],
    "profile": ["--profile"],
    "trace-profile": ["--mode=trace", "--profile"],
}
# Each mode also runs under `attach`, and two run on a host that cannot pin msdump's own memory.
WAYS = [*MODES, *(f"attach:{mode}" for mode in MODES), "unpinned:dump", "unpinned:flight"]
# Without types, --nan copies nothing.
TYPES = "trigger: {dtype: float32}"
# With --wait, a launch call waits this long for a kernel that holds the stream.
SHORT_WAITS = "dump: {stream_timeout: 0.2, kernel_timeout: 0.2}"
SMALL_SECOND_ARGUMENT = "kernels: {ignore_second: {args: [{name: x}, {name: unused, dtype: uint8, shape: [8]}]}}"
PRELUDE = """
from concurrent.futures import ThreadPoolExecutor
device, x = Device(), floats([1])
context = fetch("aclrtGetCurrentContext", OUT)

def tell(*results):
    errors = [status_of(name, 0) for name in ("aclrtPeekAtLastError", "aclrtGetLastError", "aclrtGetLastError")]
    message = acl.get_recent_err_msg() or ""
    print(*results, *errors, *(word for word in ("crash", "99") if f" {word}" in message.replace("stream ", "")))

def on_another_thread(job):
    with ThreadPoolExecutor(initializer=lambda: ok(status_of("aclrtSetCurrentContext", context))) as pool:
        pool.submit(job).result()
"""

OVERFLOW = """
    word = fetch("aclrtCtxGetFloatOverflowAddr", OUT)
    ok(status_of("aclrtSetStreamOverflowSwitch", device.stream, 1))
    for wait in (device.sync, acl.rt.synchronize_device):
        device.launch("overflow", x, word)
        device.launch("ignore_second", x, 0)
        tell(wait(), wait())
    device.launch("crash", x)
    device.launch("overflow", x, word)
    print(device.sync(), device.sync(), read_floats(x, 1))
"""
AFTER_OVERFLOW = "207016 0 0 0 0\n207016 0 207016 207016 0\n207016 0 [32.0]\n"

FAULT = """
    for wait in (device.sync, acl.rt.synchronize_device):
        device.launch("crash", x)
        tell("launcher")
        on_another_thread(lambda: tell(wait()))
        tell(wait())
    acl.rt.set_device(99)
    device.launch("crash", x)
    on_another_thread(lambda: tell(device.sync()))
    tell("launcher")
    ok(acl.rt.set_stream_failure_mode(device.stream, 1))
    device.launch("crash", x)
    tell("launcher")
    on_another_thread(lambda: tell(device.sync()))
    tell(device.sync())
"""
AFTER_FAULT = (
    "launcher 0 0 0\n507035 507035 507035 0 crash\n0 0 0 0\n" * 2
    + "507035 507035 507035 0 crash\nlauncher 107001 107001 0 99\n"
    + "launcher 0 0 0\n507035 507035 507035 0 crash\n507035 507035 507035 0\n"
)

# As ACLRT_LAUNCH_KERNEL does with its overflow buffer. The stream goes on only after the frees have returned.
EARLY_FREE = """
    def free_bytes():
        return acl.rt.get_mem_info(0)[0]

    flags = [floats([0]), floats([0])]
    before = free_bytes()
    buffers = [upload(bytes([7]) * 256) for _ in range(3)]
    device.launch("meet", *flags)
    for offset, buffer in zip((0, 0, 64), buffers):
        device.launch("ignore_second", x, buffer + offset)
        ok(acl.rt.free(buffer))
    write(flags[1], array("f", [1]))
    tell(device.sync(), read_floats(x, 1), free_bytes() == before)
    exit(1)
"""

MEETING = """
    flags, other = [floats([0]), floats([0])], ok(acl.rt.create_stream())
    device.launch("meet", *flags)
    device.launch("meet", *reversed(flags), stream=other)
    tell(device.sync(), acl.rt.synchronize_stream(other))
"""

# Without msdump, these launches fill less than half of the stream.
MEETING_BEHIND_MANY = """
    flags, other, y = [floats([0]), floats([0])], ok(acl.rt.create_stream()), floats([1])
    device.launch("meet", *flags)
    for _ in range(800):
        device.launch("ignore_second", x, y)
    device.launch("meet", *reversed(flags), stream=other)
    tell(device.sync(), acl.rt.synchronize_stream(other))
    device.launch("ignore_second", x, y)
    ok(device.sync())
"""


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    path = tmp_path_factory.mktemp("unseen") / "unseen.o"
    compile_kernel(KERNELS / "unseen.cpp", path)
    return path


@pytest.fixture
def run(work, kernels):
    """Returns the program's launches, or nothing if it ran bare. Its output is in `work.stdout`."""

    def run_in(way, body, *flags, config="", status=0):
        how, _, mode = way.rpartition(":")
        work.env["TOOLBOX"] = str(kernels)
        body = PRELUDE + textwrap.dedent(body)
        if how == "unpinned":
            work.env["MSDUMP_SIM_PINNING"] = "absent"
        if mode != "bare":
            flags = (*MODES[mode], *flags, "-c", work.write("session.yaml", f"{config}\n{TYPES * (mode == 'nan')}"))
            if how != "attach":
                return work.capture(body, *flags, status=status).launches
            launches, work.stdout = attached(work, "", body, *flags, status=status)
            return launches
        environment = find_engine("sim").environment | {"TOOLBOX": str(kernels)}
        environment["PYTHONPATH"] += ":" + work.env["PYTHONPATH"]
        work.stdout = subprocess.run(work.script(body), env=environment, stdout=subprocess.PIPE, text=True).stdout
        return None

    return run_in


@pytest.mark.parametrize("mode", ["bare", *WAYS])
def test_overflow_reaches_the_programs_synchronise(work, run, mode):
    launches = run(mode, OVERFLOW)
    assert work.stdout == AFTER_OVERFLOW
    if mode.endswith(("dump", "wait")):
        assert (launches[0].error, launches[0].args[0].after().view("f4").tolist()) == (None, [2])


@pytest.mark.parametrize("mode", ["bare", *WAYS])
def test_fault_reaches_only_the_thread_that_synchronises(work, run, mode):
    run(mode, FAULT)
    assert work.stdout == AFTER_FAULT


@pytest.mark.parametrize("mode", ["bare", *WAYS])
def test_kernels_on_two_streams_meet(work, run, mode):
    run(mode, MEETING, config=SHORT_WAITS * mode.endswith("wait"))
    assert work.stdout == "0 0 0 0 0\n"


@pytest.mark.parametrize("mode", ["bare", "dump", "flight-outputs", "nan", "profile", "unpinned:dump"])
def test_copies_leave_room_in_a_stream_that_waits_for_a_later_launch(work, run, mode):
    launches = run(mode, MEETING_BEHIND_MANY, config="dump: {stream_timeout: 0.2}")
    assert work.stdout == "0 0 0 0 0\n"
    if mode != "bare":
        # Each launch queues six tasks, or eight if it is timed. Copying goes on when the stream has moved.
        left_out = [number for number, launch in enumerate(launches) if "not moving" in (launch.reason or "")]
        assert left_out == list(range(128 if mode == "profile" else 171, 801))
        assert ("may have missed the first NaN" in work.stderr) == (mode == "nan")
        assert launches[-1].dumped == mode.endswith(("dump", "profile"))


def test_synchronise_that_is_refused_leaves_the_error_for_the_next(work, run):
    body = """
        device.launch("crash", x)
        print(status_of("aclrtSynchronizeStreamWithTimeout", device.stream, 0), device.sync())
    """
    run("wait", body)
    assert work.stdout == "107000 507035\n"


@pytest.mark.parametrize("mode", ["bare", *WAYS])
def test_memory_is_freed_right_after_its_launch(work, run, mode):
    launches = run(mode, EARLY_FREE, config=SHORT_WAITS * mode.endswith("wait"), status=1)
    assert work.stdout == "0 [8.0] True 0 0 0\n"
    if mode.endswith(("dump", "flight")):
        assert [set(launch.args[1].before().tolist()) for launch in launches[1:]] == [{7}] * 3


@pytest.mark.parametrize("mode", ["bare", "dump", "flight"])
def test_free_that_is_held_back_costs_no_allocation_and_hides_no_second_free(work, run, mode):
    body = """
        from threading import Timer
        for size, second_call in {40 << 30: lambda: acl.rt.malloc(size, 0)[1], 64: lambda: acl.rt.free(large)}.items():
            flags, large = [floats([0]), floats([0])], malloc(size)
            device.launch("meet", *flags)
            device.launch("ignore_second", x, large)
            ok(acl.rt.free(large))
            Timer(0.01, on_another_thread, [lambda: write(flags[1], array("f", [1]))]).start()
            status = second_call()
            print(status, status_of("aclrtGetLastError", 0), device.sync())
    """
    run(mode, body, config=SMALL_SECOND_ARGUMENT)
    assert work.stdout == "0 0 0\n107000 107000 0\n"


def test_queued_copy_of_freed_memory_fails_its_stream(work, run):
    body = """
        flags, buffer, host = [floats([0]), floats([0])], malloc(8), ok(acl.rt.malloc_host(8))
        device.launch("meet", *flags)
        ok(acl.rt.memcpy_async(host, 8, buffer, 8, TO_HOST, device.stream))
        ok(acl.rt.free(buffer))
        write(flags[1], array("f", [1]))
        print(device.sync())
    """
    run("bare", body)
    assert work.stdout == "507001\n"


@pytest.mark.parametrize("mode", ["dump", "wait", "flight", "trace-profile"])
def test_stream_that_has_stopped_explains_itself_to_both_threads(work, run, mode):
    # A copy that fails stops the stream, and no failure callback warns msdump of that.
    body = """
        buffer, host = malloc(8), ok(acl.rt.malloc_host(8))
        ok(acl.rt.set_stream_failure_mode(device.stream, 1))
        gate, other = fetch("aclrtCreateEventWithFlag", OUT, 0x20), ok(acl.rt.create_stream())
        ok(status_of("aclrtStreamWaitEvent", device.stream, gate))
        ok(acl.rt.memcpy_async(host, 8, buffer, 8, TO_HOST, device.stream))
        ok(acl.rt.free(buffer))
        ok(status_of("aclrtRecordEvent", gate, other))
        while fetch("aclrtStreamQuery", device.stream, OUT):
            pass
        handle = device.handle("ignore_second", x, 0)
        acl.rt.launch_kernel_with_config(device.function("ignore_second"), 1, device.stream, [], handle, 0)
        print(status_of("aclrtGetLastError", 0), "had been freed" in acl.get_recent_err_msg())
        on_another_thread(lambda: print(device.sync(), "had been freed" in acl.get_recent_err_msg()))
    """
    run(mode, body)
    assert work.stdout == "507001 True\n507001 True\n"
