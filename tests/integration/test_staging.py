"""Launches that outnumber the buffers which their tensors pass through."""

import numpy as np

THREADS = 20
LARGE = (9 << 20) + 3


def test_threads_that_compete_for_buffers_each_get_their_own_bytes(work):
    script = f"""
        import threading

        device, together = Device(), threading.Barrier({THREADS})

        def launch(number):
            ok(acl.rt.set_device(0))
            stream = ok(acl.rt.create_stream())
            for size in (1000, {LARGE} if number % 4 == 0 else 530_000):
                tensors = [upload(bytes([number + offset]) * size) for offset in (100, 200)]
                together.wait()
                device.launch_host("nothing", *tensors, number, size, stream=stream)

        threads = [threading.Thread(target=launch, args=[number]) for number in range({THREADS})]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        print(open("/proc/self/maps").read().count("msdump-staging"))
        links = [os.path.realpath(entry) for entry in os.scandir("/proc/self/fd")]
        print(sum("msdump-staging" in link for link in links))
    """
    launches = work.capture(script).launches
    assert work.stdout.split() == ["1", "0"]
    assert len(launches) == 2 * THREADS
    for launch in launches:
        number, size = (int.from_bytes(arg.raw, "little") for arg in launch.args[2:])
        for tensor, offset in zip(launch.args, (100, 200), strict=False):
            expected = np.full(size, number + offset, np.uint8)
            assert np.array_equal(tensor.before(), expected)
            assert np.array_equal(tensor.after(), expected)
