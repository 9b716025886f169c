"""A handle's mirror and its launch's context, where a plain reading of the API would get the runtime's layout wrong."""

import numpy as np
import pytest
from mirror.contexts import AI_CPU, HOST, MIX, SLOT, context_of, mirror_of, word

from msdump import MsdumpError
from msdump._acl.handles import MAX_BYTES, MAX_PARAMS
from msdump._arguments.signature import ArgSpec, Signature
from msdump._arguments.system_slots import with_system_slots
from msdump._format import Allocation, SystemSlot
from msdump._mirror.raw_block import raw_block

X, Y = 0x1241_0000_1000, 0x1241_0000_2000
ALLOCATIONS = [Allocation(X, 64), Allocation(Y, 32)]


def records(mirror, allocations=()):
    return [
        arg._stored.record for arg in context_of(mirror.block(), allocations).flatten() if arg._stored.holder is None
    ]


def places(args):
    return [(arg.kind, arg.offset, arg.size) for arg in args]


def test_a_short_value_keeps_a_whole_slot():
    mirror = mirror_of(b"\1\2\3\4", b"\5", word(X))
    assert places(records(mirror)) == [("value", 0, 4), ("value", 8, 1), ("value", 16, 8)]


def test_the_tail_of_a_struct_is_kept():
    mirror = mirror_of(b"twelve bytes", word(X))
    assert places(records(mirror)) == [("value", 0, 8), ("value", 8, 4), ("value", 16, 8)]
    assert mirror.block().data[:24] == b"twelve bytes" + bytes(4) + word(X)


def test_an_unaligned_pointer_of_an_ai_cpu_kernel_is_bound():
    mirror = mirror_of(b"1234", b"5", b"twelve bytes", word(X + 16), layout=AI_CPU)
    (tensor,) = (arg for arg in records(mirror, ALLOCATIONS) if arg.kind == "pointer")
    assert (tensor.offset, tensor.data_at, tensor.data_size) == (17, X + 16, 48)
    assert len(mirror.block().data) == 25


def test_a_payload_that_looks_like_an_address_is_no_tensor():
    mirror = mirror_of(word(X), SLOT, payloads=[(1, word(Y))])
    assert places(records(mirror, ALLOCATIONS)) == [("pointer", 0, 8), ("placeholder", 8, 8)]
    assert mirror.block().data == word(X) + word(24) + word(0) + word(Y)


def test_system_slots_surround_the_parameters_and_are_no_arguments():
    mirror = mirror_of(word(X), word(Y), layout=MIX)
    assert mirror.block().system_slots == [SystemSlot(0, "ffts"), SystemSlot(24, "overflow")]
    assert [arg.offset for arg in records(mirror)] == [8, 16]


@pytest.mark.parametrize("size", [1, 4096, 4097, MAX_BYTES - 8])
def test_a_parameter_of_any_size_that_fits_is_kept(size):
    data = mirror_of(b"\7" * size).block().data
    assert data == b"\7" * size + bytes(-size % 8) + word(0)


def test_a_payload_written_after_finalize_is_seen():
    mirror = mirror_of(SLOT, payloads=[(0, b"old!")])
    mirror.refresh(HOST + 16, b"new!")
    assert context_of(mirror.block()).find_tiling() == b"new!"


def test_a_signature_overrules_the_guess_that_the_first_placeholder_is_tiling():
    mirror = mirror_of(SLOT, SLOT, SLOT, payloads=[(0, b"host"), (1, b"til"), (2, b"ing")])
    signature = Signature(args=(ArgSpec("input"), ArgSpec("a", role="tiling"), ArgSpec("b", role="tiling")))
    assert context_of(mirror.block(), signature=signature).find_tiling() == b"tiling"
    assert context_of(mirror.block()).find_tiling() == b"host"
    assert records(mirror)[0].role_source == "guess"


def test_a_handle_without_payloads_has_no_tiling():
    assert context_of(mirror_of(word(X), SLOT).block()).find_tiling() is None


def test_an_updated_handle_cannot_be_launched_until_it_is_finalized_again():
    mirror = mirror_of(b"old!")
    mirror.update(0, b"new!")
    assert not mirror.launchable
    mirror.finalize()
    assert mirror.launchable
    assert mirror.block().data == b"new!" + bytes(4) + word(0)


def test_expand_moves_the_overflow_slot_and_the_payloads():
    context = context_of(mirror_of(b"abc", SLOT, layout=MIX, payloads=[(1, b"data")]).block())
    assert context.expand(word(Y)) == 2
    assert context._stored.block == mirror_of(b"abc", SLOT, word(Y), layout=MIX, payloads=[(1, b"data")]).block()
    assert [arg.raw for arg in context.flatten()] == [b"abc", b"data", word(Y)]


def test_expand_keeps_a_programs_overflow_address_behind_the_parameters():
    block = with_system_slots(raw_block(word(1) + word(0) + word(X) + b"data", [(8, 24)]), {X: "overflow"}, ())
    context = context_of(block, api="aclrtLaunchKernelWithHostArgs")
    context.expand(np.int8(5))
    context.expand(np.int16(6))
    assert context._stored.block.data == word(1) + word(32) + b"\5\0\0\0\6\0\0\0" + word(0) + b"data"
    assert context._stored.block.system_slots == [SystemSlot(24, "overflow")]


def test_expand_leaves_no_padding_for_an_ai_cpu_kernel():
    context = context_of(mirror_of(b"abc", layout=AI_CPU).block())
    context.expand(np.int64(7))
    assert context._stored.block.data.startswith(b"abc" + word(7))


@pytest.mark.parametrize("params", [[b"1"] * MAX_PARAMS, [bytes(MAX_BYTES - 8)]], ids=["parameters", "bytes"])
def test_expand_refuses_to_pass_a_limit_and_changes_nothing(params):
    block = mirror_of(*params).block()
    context = context_of(block)
    with pytest.raises(MsdumpError, match="at most"):
        context.expand(word(Y))
    assert context._stored.block == block
