"""Whatever a program calls, the captured block is the one that its kernel received."""

from collections import Counter

import pytest
from mirror.random_calls import KERNELS, UNWRITTEN, random_case

from support.steps import capture_cases

RANDOM_CASES = [random_case(seed, rounds=150) for seed in range(3)]


def two_handles(name, *calls):
    """The thread's handle `a` and `b` in user memory, each with a value and a placeholder."""
    steps = [
        {"call": "Init", "handle": "a"},
        {"call": "InitByUserMem", "handle": "b", "actual_args_size": 64},
        {"call": "Append", "handle": "a", "param": "a.value", "data": "11" * 8},
        {"call": "AppendPlaceHolder", "handle": "a", "param": "a.slot"},
        {"call": "Append", "handle": "b", "param": "b.value", "data": "22" * 4},
        {"call": "AppendPlaceHolder", "handle": "b", "param": "b.slot"},
        *calls,
        *({"call": call, "handle": handle} for handle in "ab" for call in ("Finalize", "LaunchKernelWithConfig")),
    ]
    return {"name": name, "kernel": "vector", "steps": [{"kernel": "vector"} | step for step in steps]}


# The runtime does not check that a param belongs to the handle that it is used with.
MIXED_UP_CASES = [
    two_handles(
        "update_with_foreign_param", {"call": "ParaUpdate", "handle": "a", "param": "b.value", "data": "33" * 4}
    ),
    two_handles(
        "payload_for_foreign_param",
        {"call": "GetPlaceHolderBuffer", "handle": "b", "param": "b.slot", "size": 16, "write": "44" * 16},
        {"call": "GetPlaceHolderBuffer", "handle": "a", "param": "a.slot", "size": 3, "write": "55" * 3},
        {"call": "GetPlaceHolderBuffer", "handle": "a", "param": "b.slot", "size": 4, "write": "66" * 4},
    ),
    two_handles(
        "refused_payload_for_foreign_param",
        {"call": "GetPlaceHolderBuffer", "handle": "a", "param": "b.slot", "size": 70_000},
        {"call": "Append", "handle": "a", "data": "77" * 8},
    ),
]


@pytest.fixture(scope="module")
def results(shared_work, echo_kernels):
    # The count makes the first launches wait for the dumper, and leaves the rest to the journal alone.
    return capture_cases(shared_work, echo_kernels, RANDOM_CASES + MIXED_UP_CASES, "--count", "50")


def as_the_device_gets_it(launch, echo, edited_directly):
    block, received = launch._stored.record.block, bytes.fromhex(echo["hex"])
    data = bytearray(launch.arg_block)
    for offset in (param.offset for param in block.params if param.placeholder):
        address = echo["address"] + int.from_bytes(data[offset : offset + 8], "little")
        data[offset : offset + 8] = address.to_bytes(8, "little")
    for slot in block.system_slots:
        place = slice(slot.offset, slot.offset + 8)
        assert data[place] == bytes(8)
        # A direct write may have hit the slot, which a capture leaves zero all the same.
        data[place] = received[place] if edited_directly else echo[f"{slot.kind}_addr"].to_bytes(8, "little")
    return data


@pytest.mark.parametrize("case", RANDOM_CASES + MIXED_UP_CASES, ids=lambda case: case["name"])
def test_every_written_byte_matches(case, results):
    launches, observations = results[case["name"]]
    edited = {step["handle"] for step in case["steps"] if step["call"] == "(write to user memory)"}
    echoes = [
        (step["handle"], seen["device_args"])
        for step, seen in zip(case["steps"], observations, strict=True)
        if seen.get("device_args")
    ]
    assert len(launches) == len(echoes) > 0
    for launch, (handle, echo) in zip(launches, echoes, strict=True):
        mirrored, received = as_the_device_gets_it(launch, echo, handle in edited), bytes.fromhex(echo["hex"])
        assert len(mirrored) == len(received), handle
        written = bytes(
            UNWRITTEN if theirs == UNWRITTEN else ours for ours, theirs in zip(mirrored, received, strict=True)
        )
        assert written.hex(" ", -8) == received.hex(" ", -8), handle


def test_the_sequences_reach_every_kind_of_launch_and_of_refusal(results):
    launched, accepted, refused = Counter(), Counter(), Counter()
    for case in RANDOM_CASES:
        for step, seen in zip(case["steps"], results[case["name"]][1], strict=True):
            (refused if seen.get("ret") else accepted)[step["call"]] += 1
            launched[step["kernel"], step["handle"].startswith("user")] += bool(seen.get("device_args"))
    assert min(launched[kernel, in_user_memory] for kernel in KERNELS for in_user_memory in (False, True)) >= 30
    for call in ("Append", "AppendPlaceHolder", "GetPlaceHolderBuffer", "ParaUpdate", "Finalize"):
        assert min(accepted[call], refused[call]) >= 30, call
    assert refused["LaunchKernelWithConfig"] >= 30
