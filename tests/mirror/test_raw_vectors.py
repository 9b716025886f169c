"""The blocks of launches without a handle, against those that CANN's own runtime sent to the device."""

from support.steps import array_cases, block_cases, capture_cases, expected_pattern


def test_host_device_and_array_arguments(work, echo_kernels):
    cases = block_cases() + array_cases()
    launches = [launch for each, _ in capture_cases(work, echo_kernels, cases).values() for launch in each]

    sent = [step["observed"]["device_args"] for case in cases for step in case["steps"]]
    expected = [expected_pattern(block).replace("?", "0") for block in sent if block]
    assert len(expected) == 6
    assert [launch.arg_block.hex() for launch in launches] == expected
