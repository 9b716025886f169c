"""ArgsHandleContext.rebuild: the simulated runtime launches the rebuilt handle, and the kernel echoes it."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from mirror.contexts import AI_CPU, MIX, SLOT, context_of, word


@pytest.fixture
def launch_rebuilt(work, echo_kernels):
    """Gives the echoed block, with system slots checked and zeroed and placeholder slots as offsets."""

    def launch(context, kernel="vector"):
        command = [sys.executable, Path(__file__).with_name("launch_rebuilt.py"), echo_kernels, kernel]
        result = subprocess.run(
            command, input=pickle.dumps(context), stdout=subprocess.PIPE, cwd=work.folder, env=work.env, check=True
        )
        echo, block = json.loads(result.stdout)["device_args"], context.block()
        data = bytearray.fromhex(echo["hex"])
        bases = {param.offset: echo["address"] for param in block.params if param.placeholder}
        bases |= {slot.offset: echo[f"{slot.kind}_addr"] for slot in block.system_slots}
        for offset, base in bases.items():
            data[offset : offset + 8] = word(int.from_bytes(data[offset : offset + 8], "little") - base)
        assert data == block.data
        return bytes(data)

    return launch


def test_the_buffer_has_room_for_the_slots_of_an_ai_cpu_kernel(launch_rebuilt):
    context = context_of(b"abc", SLOT, SLOT, SLOT, layout=AI_CPU, payloads=[(1, b"d"), (2, b"ef"), (3, b"g")])
    assert launch_rebuilt(context, "aicpu") == b"abc" + word(27) + word(28) + word(30) + b"defg"


def test_payloads_stay_in_the_order_of_their_requests(launch_rebuilt):
    context = context_of(SLOT, SLOT, payloads=[(1, b"second!!"), (0, b"first")])
    assert launch_rebuilt(context) == word(32) + word(24) + word(0) + b"second!!first"


def test_a_placeholder_with_no_payload_is_left_without_one(launch_rebuilt):
    assert launch_rebuilt(context_of(word(7), SLOT)) == word(7) + word(0) + word(0)


def test_an_abandoned_payload_keeps_its_room_and_its_bytes(launch_rebuilt):
    context = context_of(SLOT, payloads=[(0, b"too soon"), (0, b"used")])
    assert launch_rebuilt(context) == word(24) + word(0) + b"too soonused"


def test_more_values_than_the_kernel_declares_are_rebuilt_after_expand(launch_rebuilt):
    values = [bytes([number]) for number in range(1, 21)]  # the kernel declares 13
    context = context_of(*values, SLOT, layout=MIX, payloads=[(20, b"data")])
    context.expand(word(99))
    padded = b"".join(value + bytes(7) for value in values)
    assert launch_rebuilt(context, "mix_dfx") == word(0) + padded + word(192) + word(99) + word(0) + b"data"


def test_an_overflow_slot_that_a_refused_request_placed_stays_between_the_parameters(launch_rebuilt):
    context = context_of(SLOT, word(1), finalize=False)
    context.refuse_payload(0, 70_000)
    context.append(2, word(2))
    context.finalize()
    assert launch_rebuilt(context) == word(0) + word(1) + word(0) + word(2)
