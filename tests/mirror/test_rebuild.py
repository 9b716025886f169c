"""ArgsHandleContext.rebuild: the simulated runtime launches the rebuilt handle, and the kernel echoes it."""

import json
import os
import pickle
import subprocess
import sys

import pytest
from mirror.contexts import AI_CPU, MIX, SLOT, context_of, mirror_of, word

from msdump._arguments.system_slots import with_system_slots
from msdump._format import ArgBlock, SystemSlot
from msdump._mirror.raw_block import raw_block
from support.warm import Forkable
from support.workspace import PROGRAMS


@pytest.fixture
def launch_rebuilt(work, echo_kernels):
    """Gives the echoed block, with system slots checked and zeroed and placeholder slots as offsets."""

    def launch(block, kernel="vector", api="aclrtLaunchKernelWithConfig", like=None):
        """`like` is the block that the kernel should get, where that is another one."""
        command = Forkable([sys.executable, "-m", "mirror.launch_rebuilt", echo_kernels, kernel])
        environment = work.env | {"PYTHONPATH": f"{PROGRAMS}{os.pathsep}{PROGRAMS.parent}"}
        result = subprocess.run(
            command,
            input=pickle.dumps((block, api)),
            stdout=subprocess.PIPE,
            cwd=work.folder,
            env=environment,
            check=True,
        )
        echo, block = json.loads(result.stdout)["device_args"], like or block
        data = bytearray.fromhex(echo["hex"])
        bases = {param.offset: echo["address"] for param in block.params if param.placeholder}
        bases |= {slot.offset: echo[f"{slot.kind}_addr"] for slot in block.system_slots}
        for offset, base in bases.items():
            data[offset : offset + 8] = word(int.from_bytes(data[offset : offset + 8], "little") - base)
        assert data == block.data
        return bytes(data)

    return launch


def test_the_buffer_has_room_for_the_slots_of_an_ai_cpu_kernel(launch_rebuilt):
    mirror = mirror_of(b"abc", SLOT, SLOT, SLOT, layout=AI_CPU, payloads=[(1, b"d"), (2, b"ef"), (3, b"g")])
    assert launch_rebuilt(mirror.block(), "aicpu") == b"abc" + word(27) + word(28) + word(30) + b"defg"


def test_payloads_stay_in_the_order_of_their_requests(launch_rebuilt):
    mirror = mirror_of(SLOT, SLOT, payloads=[(1, b"second!!"), (0, b"first")])
    assert launch_rebuilt(mirror.block()) == word(32) + word(24) + word(0) + b"second!!first"


def test_a_placeholder_with_no_payload_is_left_without_one(launch_rebuilt):
    assert launch_rebuilt(mirror_of(word(7), SLOT).block()) == word(7) + word(0) + word(0)


def test_an_abandoned_payload_is_left_out(launch_rebuilt):
    mirror = mirror_of(SLOT, payloads=[(0, b"too soon"), (0, b"used")])
    assert launch_rebuilt(mirror.block(), like=mirror_of(SLOT, payloads=[(0, b"used")]).block()).endswith(b"used")


def test_more_values_than_the_kernel_declares_are_rebuilt_after_expand(launch_rebuilt):
    values = [bytes([number]) for number in range(1, 21)]  # the kernel declares 13
    context = context_of(mirror_of(*values, SLOT, layout=MIX, payloads=[(20, b"data")]).block())
    context.expand(word(99))
    padded = b"".join(value + bytes(7) for value in values)
    assert (
        launch_rebuilt(context._stored.block, "mix_dfx") == word(0) + padded + word(192) + word(99) + word(0) + b"data"
    )


def test_an_overflow_slot_that_a_refused_request_placed_stays_between_the_parameters(launch_rebuilt):
    mirror = mirror_of(SLOT, word(1), finalize=False)
    mirror.refuse_payload(0, 70_000)
    mirror.append(2, word(2))
    mirror.finalize()
    block = mirror.block()
    # The new handle gets an overflow slot of its own too.
    like = ArgBlock(block.data + word(0), block.params, [*block.system_slots, SystemSlot(32, "overflow")])
    assert launch_rebuilt(block, like=like) == word(0) + word(1) + word(0) + word(2) + word(0)


@pytest.mark.parametrize("kernel", ["vector", "mix_dfx"])
def test_a_programs_own_ffts_address_comes_first_whether_or_not_the_runtime_adds_one(launch_rebuilt, kernel):
    block = with_system_slots(raw_block(word(99) + word(7) + word(0) + b"data", [(16, 24)]), {99: "ffts"}, ())
    like = mirror_of(word(7), SLOT, layout=MIX, payloads=[(1, b"data")]).block()
    rebuilt = launch_rebuilt(block, kernel, "aclrtLaunchKernelWithHostArgs", like)
    assert rebuilt == word(0) + word(7) + word(32) + word(0) + b"data"
