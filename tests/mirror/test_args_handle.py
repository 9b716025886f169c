"""ArgsHandleContext on its own, where a plain reading of the API would get the runtime's layout wrong."""

import pytest
from mirror.contexts import AI_CPU, HOST, MIX, SLOT, context_of, word

from msdump import MsdumpError
from msdump._format import Allocation, Content, SystemSlot
from msdump._kernel.allocations import Allocations
from msdump._kernel.signature import ArgSpec, Signature
from msdump._mirror.args_handle import MAX_BYTES, MAX_PARAMS

X, Y = 0x1241_0000_1000, 0x1241_0000_2000
find = Allocations([Allocation(X, 64), Allocation(Y, 32)]).find


def places(args):
    return [(arg.kind, arg.offset, arg.size) for arg in args]


def test_a_short_value_keeps_a_whole_slot():
    context = context_of(b"\1\2\3\4", b"\5", word(X))
    assert places(context.flatten()) == [("value", 0, 4), ("value", 8, 1), ("value", 16, 8)]


def test_the_tail_of_a_struct_is_kept():
    context = context_of(b"twelve bytes", word(X))
    assert places(context.flatten()) == [("value", 0, 8), ("value", 8, 4), ("value", 16, 8)]
    assert context.block().data[:24] == b"twelve bytes" + bytes(4) + word(X)


def test_an_unaligned_pointer_of_an_ai_cpu_kernel_is_bound():
    context = context_of(b"1234", b"5", b"twelve bytes", word(X + 16), layout=AI_CPU)
    (tensor,) = (arg for arg in context.bind_tensors(find) if arg.kind == "pointer")
    assert (tensor.offset, tensor.data_at, tensor.data_size) == (17, X + 16, 48)
    assert len(context.block().data) == 25


def test_a_payload_that_looks_like_an_address_is_no_tensor():
    context = context_of(word(X), SLOT, payloads=[(1, word(Y))])
    assert places(context.bind_tensors(find)) == [("pointer", 0, 8), ("placeholder", 8, 8)]
    assert context.block().data == word(X) + word(24) + word(0) + word(Y)


def test_system_slots_surround_the_parameters_and_are_no_arguments():
    context = context_of(word(X), word(Y), layout=MIX)
    assert context.block().system_slots == [SystemSlot(0, "ffts"), SystemSlot(24, "overflow")]
    assert [arg.offset for arg in context.flatten()] == [8, 16]


@pytest.mark.parametrize("size", [1, 4096, 4097, MAX_BYTES - 8])
def test_a_parameter_of_any_size_that_fits_is_kept(size):
    data = context_of(b"\7" * size).block().data
    assert data == b"\7" * size + bytes(-size % 8) + word(0)


def test_a_payload_written_after_finalize_is_seen():
    context = context_of(SLOT, payloads=[(0, b"old!")])
    context.refresh(HOST + 16, b"new!")
    assert context.find_tiling() == b"new!"


def test_a_signature_overrules_the_guess_that_the_first_placeholder_is_tiling():
    context = context_of(SLOT, SLOT, SLOT, payloads=[(0, b"host"), (1, b"til"), (2, b"ing")])
    signature = Signature(args=(ArgSpec("input"), ArgSpec("a", role="tiling"), ArgSpec("b", role="tiling")))
    assert context.find_tiling(signature) == b"tiling"
    assert context.find_tiling() == b"host"
    assert context.flatten()[0].role_source == "guess"


def test_a_handle_without_payloads_has_no_tiling():
    assert context_of(word(X), SLOT).find_tiling() is None


def test_an_updated_handle_cannot_be_saved_until_it_is_finalized_again():
    context = context_of(b"old!")
    context.update(0, b"new!")
    with pytest.raises(MsdumpError, match="finalize it first"):
        context.save(find, store=None)
    context.finalize()
    block, _ = context.save(find, store=None)
    assert block.data == b"new!" + bytes(4) + word(0)


def test_save_stores_overlapping_tensors_once_and_tiling_in_the_block():
    context = context_of(word(Y), word(X + 8), word(X + 32), SLOT, payloads=[(3, b"tiling")])
    block, regions = context.save(find, lambda address, size: Content(size, [hex(address)]))
    assert [(r.address, r.before) for r in regions] == [(X + 8, Content(56, [hex(X + 8)])), (Y, Content(32, [hex(Y)]))]
    assert block.data.endswith(b"tiling")


def test_a_clone_is_untouched_when_the_buffer_and_the_param_handles_are_used_again():
    original = context_of(b"old!", SLOT, payloads=[(1, b"data")])
    before, clone = original.block(), original.clone()
    original.update(0, b"new!")
    original.refresh(HOST + 24, b"DATA")
    assert original.block().data == b"new!" + before.data[4:24] + b"DATA"
    assert clone.block() == before
    assert clone.launchable


def test_expand_moves_the_overflow_slot_and_the_payloads():
    context = context_of(b"abc", SLOT, layout=MIX, payloads=[(1, b"data")])
    assert context.expand(word(Y)) == 24
    assert context.block().data == word(0) + b"abc" + bytes(5) + word(40) + word(Y) + word(0) + b"data"
    assert context.launchable


@pytest.mark.parametrize("finalized", [True, False])
def test_expand_outgrows_the_programs_own_buffer(finalized):
    context = context_of(word(X), user_buffer=HOST, capacity=16, finalize=finalized)
    context.expand(word(Y))
    context.finalize()
    assert context.block().system_slots == [SystemSlot(16, "overflow")]


@pytest.mark.parametrize("params", [[b"1"] * MAX_PARAMS, [bytes(MAX_BYTES - 8)]], ids=["parameters", "bytes"])
@pytest.mark.parametrize("finalized", [True, False])
def test_expand_refuses_to_pass_a_limit_and_changes_nothing(params, finalized):
    context = context_of(*params, finalize=finalized)
    before = context.block()
    with pytest.raises(MsdumpError, match="at most"):
        context.expand(word(Y))
    assert context.block() == before
