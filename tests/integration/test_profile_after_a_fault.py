"""After a fault, `--profile` leaves the thread's last error and its message as the program would find them."""

# The first kernel holds the stream until all three launches are queued.
FAULT = """
    device, flag = Device(), floats([0])
    ok(status_of("aclrtSetStreamFailureMode", device.stream, STOPS))
    device.launch("wait_for_flag", flag)
    device.launch("double_in_place", 8, 1)
    device.launch("nothing", 0)
    write(flag, array("f", [1]))

    def tell(status):
        print(status, status_of("aclrtGetLastError", 0), acl.get_recent_err_msg())

    def launch():
        handle = device.handle("nothing", 0)
        return acl.rt.launch_kernel_with_config(device.function("nothing"), 1, device.stream, [], handle, 0)

    tell(device.sync())
    tell(launch())
    tell(launch())
    tell(device.sync())
    tell(acl.rt.destroy_stream(device.stream))
    tell(acl.rt.reset_device(0))
"""


def timed_launches(work, stops):
    script = FAULT.replace("STOPS", str(int(stops)))
    work.capture(script, "--mode=trace")
    unprofiled = work.stdout
    assert unprofiled.startswith("507035 507035 ")
    capture = work.capture(script, "--mode=trace", "--profile")
    assert work.stdout == unprofiled
    return [launch.duration_ns is not None for launch in capture.launches]


def test_stream_that_stops_keeps_its_error_and_the_times_before_it(work):
    assert timed_launches(work, stops=True)[:3] == [True, False, False]


def test_stream_that_goes_on_is_timed_again(work):
    assert timed_launches(work, stops=False) == [True, True, True, False, True]
