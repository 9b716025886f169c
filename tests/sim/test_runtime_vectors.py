"""The simulated runtime against what CANN's own runtime did with the same calls."""

import pytest

from support.steps import array_cases, block_cases, expected_pattern, handle_cases, run_case


def assert_same_block(seen, expected):
    pattern = list(expected_pattern(expected))
    for slot in expected["slots"]:
        is_placeholder = slot["kind"] == "placeholder"
        value = seen["address"] + slot["points_to_offset"] if is_placeholder else seen[slot["kind"]]
        pattern[2 * slot["offset"] : 2 * slot["offset"] + 16] = value.to_bytes(8, "little").hex()
    assert seen["size"] == expected["size"]
    written = ["?" if wanted == "?" else digit for digit, wanted in zip(seen["hex"], pattern, strict=True)]
    assert "".join(written) == "".join(pattern)


@pytest.mark.parametrize("case", handle_cases() + block_cases() + array_cases(), ids=lambda case: case["name"])
def test_matches_the_real_runtime(case, echo_kernels, tmp_path):
    for step, seen in zip(case["steps"], run_case(echo_kernels, case, tmp_path), strict=True):
        expected = dict(step.get("observed", {}))
        if expected.get("device_args"):
            assert_same_block(seen.pop("device_args"), expected.pop("device_args"))
        assert seen == expected, step["call"]


def steps_on_one_handle(*calls):
    return [{"handle": "h", "call": call} | details for call, details in calls]


def test_ai_cpu_arguments_are_packed_and_have_no_system_slots(echo_kernels, tmp_path):
    steps = steps_on_one_handle(
        ("GetMemSize", {"user_args_size": 24}),
        ("Init", {}),
        ("Append", {"data": "01020304"}),
        ("Append", {"data": "05"}),
        ("AppendPlaceHolder", {"param": "a"}),
        ("GetPlaceHolderBuffer", {"param": "a", "size": 2, "write": "0607"}),
        ("Finalize", {}),
        ("LaunchKernelWithConfig", {}),
    )
    sizes, *_, launch = run_case(echo_kernels, {"kernel": "aicpu", "steps": steps}, tmp_path)
    block = launch["device_args"]
    assert sizes["result"] == 24
    assert block["hex"] == "0102030405" + (block["address"] + 13).to_bytes(8, "little").hex() + "0607"


def test_padding_keeps_the_bytes_of_the_previous_launch(echo_kernels, tmp_path):
    steps = steps_on_one_handle(
        ("Init", {}),
        ("Append", {"data": "1122334455667788"}),
        ("Init", {}),
        ("Append", {"data": "ff"}),
        ("Finalize", {}),
        ("LaunchKernelWithConfig", {}),
    )
    launch = run_case(echo_kernels, {"kernel": "vector", "steps": steps}, tmp_path)[-1]
    assert launch["device_args"]["hex"][:16] == "ff22334455667788"
