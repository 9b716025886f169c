"""A launch that is written as a repeat of an earlier one must read as if it had been described."""

import pytest

from msdump import _format as fmt

# Each launch is made twice: with a block count of its own, which no earlier launch is like, and with one block.
TWINS = """
    import itertools, random
    device, chance, counts = Device(), random.Random(7), itertools.count(2)
    tensors = [malloc(256), malloc(512)]
    sync_address = fetch("aclrtGetHardwareSyncAddr", OUT)

    def scalar():
        return chance.choice([0, chance.randrange(1, 9), chance.randrange(1 << 33)])

    def some_word():
        return chance.choice([scalar(), scalar(), tensors[0], tensors[1] + 64, sync_address])

    def descriptor():
        return words(24, 1 | 1 << 32, chance.choice([2, 4]), tensors[0])

    for step in range(600):
        if step % 200 == 199:
            ok(device.sync())
            ok(acl.rt.free(tensors[1]))
            tensors[1] = malloc(chance.choice([128, 320]))
        args = chance.choice([
            (tensors[0], some_word()),
            (tensors[1], struct.pack("<i", chance.randrange(4))),
            (tensors[0], Payload(words(some_word(), 3))),
            (Payload(descriptor()), Payload(words(scalar()))),
        ])
        launch = device.launch if step % 2 or isinstance(args[1], bytes) and len(args[1]) == 4 else device.launch_host
        launch("nothing", *args, blocks=next(counts))
        launch("nothing", *args)
    ok(device.sync())
"""
NAMED_SIZE = "kernels: {nothing: {args: [{name: x, dtype: uint8, shape: [n]}, {name: n, dtype: int32}]}}"


@pytest.mark.parametrize(("config", "fewest_repeats"), [(None, 400), (NAMED_SIZE, 200)])
def test_a_repeat_reads_like_its_described_twin(work, config, fewest_repeats):
    capture = work.capture(TWINS, "--mode", "trace", config=config)
    records = [launch._stored.record for launch in capture.launches]
    for described, twin in zip(records[::2], records[1::2], strict=True):
        for part in ("block", "args", "allocations", "notes"):
            assert getattr(twin, part) == getattr(described, part), (twin.number, part)
    lines = (capture.path / "processes/0" / fmt.LAUNCHES_FILE).read_bytes().splitlines()
    assert not any(line.startswith(fmt.REPEAT_PREFIX) for line in lines[::2])
    assert sum(line.startswith(fmt.REPEAT_PREFIX) for line in lines) > fewest_repeats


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
