"""The mirror, fed by the real hooks, against what CANN's own runtime sent to the device."""

import pytest

from support.steps import capture_cases, expected_pattern, handle_cases


@pytest.fixture(scope="module")
def results(shared_work, echo_kernels):
    return capture_cases(shared_work, echo_kernels, handle_cases())


@pytest.mark.parametrize("case", handle_cases(), ids=lambda case: case["name"])
def test_captured_blocks_are_those_of_the_real_runtime(case, results):
    launches, _ = results[case["name"]]
    blocks = [block for step in case["steps"] if (block := step.get("observed", {}).get("device_args"))]
    assert len(launches) == len(blocks)
    for launch, block in zip(launches, blocks, strict=True):
        pattern = expected_pattern(block).replace("x", "0")
        assert len(launch.arg_block) == block["size"]
        digits = zip(launch.arg_block.hex(), pattern, strict=True)
        assert "".join("?" if wanted == "?" else digit for digit, wanted in digits) == pattern
        # Replay fills these, so zeros in the right place are not enough.
        system_slots = {slot.offset: f"{slot.kind}_addr" for slot in launch._stored.record.block.system_slots}
        assert system_slots == {s["offset"]: s["kind"] for s in block["slots"] if s["kind"] != "placeholder"}
