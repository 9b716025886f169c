"""Copies that are queued on the launch's stream: by rules, through a ring, and with no synchronise."""

import pytest

import msdump
from msdump import _reasons as reasons

# While msdump is stopped, a launch that asks it anything is not dumped.
PRELUDE = """
    import signal
    from contextlib import contextmanager

    @contextmanager
    def msdump_stopped():
        os.kill(os.getppid(), signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(os.getppid(), signal.SIGCONT)

    def described(address, count):
        shape, strides = array("q", [count]), array("q", [1])
        return call("aclCreateTensor", shape, 1, 0, strides, 0, 2, shape, 1, address, library="libnnopbase.so")

    def destroy(*tensors):
        for tensor in tensors:
            call("aclDestroyTensor", tensor, library="libnnopbase.so")

    device = Device()
"""
OPERATORS = """
    pool = malloc(1 << 28)

    def operator(number):
        count = 100 + 7 * number
        x, z = write(pool + 8192 * (number + 1), array("f", [number] * count)), pool + (1 << 27) + 8192 * number
        tensors = described(x, count), described(z, count)
        device.launch_host("scale", x, z, Payload(struct.pack("<ii", count, number + 2)))
        destroy(*tensors)
"""


def values(tensor):
    return tensor.view("f4").ravel().tolist()


def capture(work, body, *flags, **options):
    return list(work.capture(PRELUDE + body, *flags, **options).launches)


def require_operators(launches, *, with_outputs=True):
    for number, launch in enumerate(launches):
        x, z = launch.args[:2]
        count = 100 + 7 * number
        assert (values(x.before()), launch.gaps if with_outputs else []) == ([number] * count, []), launch.reason
        assert (values(z.after()) == [number * (number + 2)] * count) if with_outputs else z.after() is None


@pytest.mark.parametrize(
    ("flags", "with_outputs"),
    [((), True), (("--mode=flight",), False), (("--mode=flight", "--flight-outputs"), True)],
    ids=["dump", "flight", "flight-outputs"],
)
def test_one_rule_serves_launches_whose_tensors_move_and_change_size(work, flags, with_outputs):
    body = """
    operator(0)
    with msdump_stopped():
        for number in range(1, 40):
            operator(number)
        ok(device.sync())
    exit(1)
    """
    launches = capture(work, OPERATORS + body, *flags, status=1)
    assert len(launches) == 40
    require_operators(launches, with_outputs=with_outputs)
    if with_outputs:
        assert msdump.replay(launches[-1]).verdict == "identical"


def test_one_rule_serves_tiling_whose_numbers_come_and_go(work):
    """A pair of 32-bit counts looks like an address when the second is not 0."""
    body = """
    x = floats([1])

    def launch(number):
        counts = [number >> bit & 1 for bit in range(6) for _ in range(2)]
        device.launch_host("nothing", x, Payload(struct.pack("<12I", *counts)))

    launch(0)
    with msdump_stopped():
        for number in range(1, 64):
            launch(number)
        ok(device.sync())
    """
    assert [(launch.dumped, launch.gaps) for launch in capture(work, body)] == [(True, [])] * 64


def test_rule_for_a_null_pointer_does_not_serve_registered_host_memory(work):
    body = """
    import ctypes, mmap
    x, host = floats([1]), mmap.mmap(-1, 4096)
    host.write(bytes([7]) * 4096)
    device.launch_host("nothing", x, 0)
    mapped = fetch("aclrtHostRegister", ctypes.addressof(ctypes.c_char.from_buffer(host)), 4096, 0, OUT)
    device.launch_host("nothing", x, 0)
    device.launch_host("nothing", x, mapped)
    ok(device.sync())
    """
    last = capture(work, body)[-1]
    assert (last.gaps, last.args[1].before().tolist()) == ([], [7] * 4096)


def test_full_ring_makes_a_dump_wait_and_loses_none(work):
    body = "    for number in range(120):\n        operator(number)\n"
    launches = capture(work, OPERATORS + body, config="dump: {ring_bytes: 32KiB}")
    assert len(launches) == 120
    require_operators(launches)


def test_program_that_runs_thousands_of_tiny_launches_ahead_of_msdump_loses_none(work):
    body = """
    x = floats([0])
    for _ in range(6000):
        device.launch_host("nothing", x)
    """
    launches = capture(work, body)
    assert (len(launches), {launch.reason for launch in launches}) == (6000, {None})


def test_launch_that_is_larger_than_the_ring_takes_the_blocking_path_between_queued_ones(work):
    body = """
    small, large = floats([1]), floats([1] * 20_000)
    for x, count in ((small, 1), (large, 20_000), (small, 1), (large, 20_000)):
        device.launch("double_in_place", x, count)
    """
    launches = capture(work, body, config="dump: {ring_bytes: 32KiB}")
    results = [(set(values(launch.args[0].before())), set(values(launch.args[0].after()))) for launch in launches]
    assert results == [({1}, {2}), ({1}, {2}), ({2}, {4}), ({2}, {4})]


@pytest.mark.parametrize("flags", [(), ("--nan",), ("--store=stats",)], ids=["dump", "nan", "stats"])
def test_launch_call_returns_while_its_stream_is_held_up(work, flags):
    body = """
    flag, x = floats([0]), floats([3e38])
    device.launch("wait_for_flag", flag)
    device.launch("double_in_place", x, 1)
    write(flag, array("f", [1]))
    ok(device.sync())
    """
    config = "trigger: {dtype: float32}" if "--nan" in flags else None
    launch = capture(work, body, *flags, config=config)[1]
    if "--store=stats" in flags:
        assert launch.reason == reasons.sentence(reasons.FINGERPRINTS_ONLY)
    else:
        assert values(launch.args[0].after()) == [float("inf")]


def test_program_that_exits_without_a_synchronise_keeps_its_last_dump(work):
    body = """
    x = floats([1])
    device.launch("nap", x, 300)
    device.launch("nap", x, 300)
    device.launch("double_in_place", x, 1)
    """
    last = capture(work, body, "--profile")[2]
    assert (values(last.args[0].after()), last.duration_ns > 0) == ([2], True)


def test_program_that_is_killed_lists_the_launches_that_its_stream_had_not_reached(work):
    body = """
    x, flags = floats([1]), floats([0, 0])
    device.launch("double_in_place", x, 1)
    device.launch("signal_then_wait", flags)
    device.launch("double_in_place", x, 1)
    while read_floats(flags, 1) == [0]:
        pass
    os.kill(os.getpid(), signal.SIGKILL)
    """
    done, running, queued = capture(work, body, status=137)
    assert values(done.args[0].after()) == [2]
    assert (values(running.args[0].before()), running.reason) == (
        [0, 0],
        reasons.sentence(reasons.ENDED_BEFORE_OUTPUTS),
    )
    assert (queued.dumped, queued.reason) == (False, reasons.sentence(reasons.ENDED_BEFORE_INPUTS))


def test_tensor_that_gains_addresses_after_its_rule_was_made_has_a_gap_and_the_next_is_followed(work):
    body = """
    import time
    x = floats([1, 2])
    def through(holder):
        device.launch("nothing", holder)
        ok(device.sync())
    through(upload(words(0, 0)))
    with msdump_stopped():
        through(upload(words(2, x)))
    while sum(launch.dumped for launch in msdump.Capture("capture").launches) < 2:
        time.sleep(0.05)
    through(upload(words(2, x)))
    """
    plain, surprise, followed = capture(work, "    import msdump" + body)
    assert ["unfollowed-pointers" in {gap.code for gap in each.gaps} for each in (plain, surprise)] == [False, True]
    assert values(followed.args[0].members[0].before()) == [1, 2]


@pytest.mark.parametrize("flags", [("--mode=trace",), (), ("--mode=flight",), ("--profile",)], ids=str)
def test_last_task_is_the_programs_own_launch(work, flags):
    body = """
    device.launch("crash", floats([1]))
    task = array("I", [0])
    ok(status_of("aclrtGetThreadLastTaskId", task))
    """
    listening = """
    failed_tasks = []
    @ctypes.CFUNCTYPE(None, ctypes.c_void_p)
    def on_failure(info):
        failed_tasks.append(status_of("aclrtGetTaskIdFromExceptionInfo", info))
    ok(status_of("aclrtSetExceptionInfoCallback", on_failure))
    """
    capture(work, listening + body + "device.sync(); print(failed_tasks == task.tolist())", *flags)
    assert work.stdout == "True\n"


def test_guesses_about_earlier_launches_do_not_push_the_culprit_out_of_flight_mode(work):
    body = """
    pool, flag = malloc(1 << 30), floats([0])
    device.launch("wait_for_flag", flag)
    for number in range(300):
        device.launch("add", *(pool + 4096 * (3 * number + index + 1) for index in range(3)), 1)
    device.launch("crash", write(pool + (1 << 29), array("f", [5])))
    write(flag, array("f", [1]))
    device.sync()
    """
    culprit = capture(work, body, "--mode=flight")[-1]
    assert (culprit.kernel, culprit.error) == ("crash", 507035)
    assert values(culprit.args[0].before())[0] == 5


def test_tensors_in_several_mappings_of_one_run_are_copied_whole(work):
    script = """
        device, piece = Device(), 2 << 20
        start = fetch("aclrtReserveMemAddress", OUT, 8 * piece, 0, 0, 0)
        for number in range(8):
            memory = fetch("aclrtMallocPhysical", OUT, piece, array("I", [0, 0, 4, 0, 1, 0, 0, 0]), 0)
            fetch("aclrtMapMem", start + number * piece, piece, 0, memory, 0)
        device.launch_host("add", *(write(start + n * piece, array("f", [n])) for n in (0, 3, 7)), 1)
        ok(device.sync())
    """
    tensor = "{dtype: float32, shape: [1]}"
    (launch,) = work.capture(script, config=f"kernels: {{add: {{args: [{tensor}, {tensor}, {tensor}]}}}}").launches
    assert launch.gaps == []
    assert [arg.after().item() for arg in launch.args[:3]] == [0, 3, 3]
