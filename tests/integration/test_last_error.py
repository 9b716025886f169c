"""An error that the program has not taken yet outlives the questions that msdump asks at a launch."""


def test_launch_with_an_array_of_arguments(work):
    script = """
        device, values = Device(), array("Q", [floats([1]), 1])
        function, places = device.function("double_in_place"), array("Q", [address_of(values) + at for at in (0, 8)])
        acl.rt.set_device(99)
        message = acl.get_recent_err_msg()
        status = acl.rt.set_device(99)
        fetch("aclrtLaunchKernelWithArgsArray", function, 1, device.stream, 0, places)
        print(status, status_of("aclrtPeekAtLastError", 0), acl.get_recent_err_msg() == message)
    """
    (launch,) = work.capture(script).launches
    assert work.stdout == "107001 107001 True\n"
    assert launch.dumped
