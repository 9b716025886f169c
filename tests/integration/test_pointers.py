"""Pointers wherever they are: followed, saved and relocated."""

import json

import pytest

import msdump
from support.captures import packed_bytes

SCRIPT = """
    device = Device()
    def holders():
        return words(2, upload(words(0, floats([1, 2]))))
    device.launch("double_through", Payload(holders()))
    device.launch_host("double_through", upload(holders()))

    def descriptor():
        shapes = [2 | 1 << 32, 1, 3, 0 | 1 << 32, 1 | 2 << 32, 2]
        return words(56, *shapes, floats([1, 2, 3]), 0, floats([4, 5]), floats([6, 7]))
    device.launch_host("double_list", Payload(descriptor()), 4, Payload(b"tiling"))
    device.launch("double_list", Payload(descriptor()), 4, Payload(b"tiling"))
    device.launch_host("double_list", upload(descriptor()), 4)

    device.launch_host("store_words", malloc(16), 5, 0)
    lookalike = floats([0])
    device.launch_host("store_words", malloc(16), lookalike, Payload(words(lookalike)))

    sync, overflow = fetch("aclrtGetHardwareSyncAddr", OUT), fetch("rtCtxGetOverflowAddr", OUT)
    device.launch_host("touch_system_slots", sync, floats([1]), overflow)
    ok(device.sync())
"""
IN_TILING, IN_TENSOR, LIST, LIST_IN_HANDLE, LIST_ON_DEVICE, NULL, LOOKALIKE, SYSTEM = range(8)


@pytest.fixture(scope="module")
def capture(shared_work):
    return shared_work.capture(SCRIPT)


def floats(array):
    return array.view("f4").ravel().tolist()


@pytest.mark.parametrize("number", [IN_TILING, IN_TENSOR])
def test_chain_of_pointers(capture, number):
    launch = capture.launches[number]
    x = launch.args[0].members[0].members[0]
    result = msdump.replay(launch)
    assert (floats(x.before()), floats(x.after()), floats(result.after(x))) == ([1, 2], [2, 4], [2, 4])
    assert result.verdict == "identical"


@pytest.mark.parametrize("number", [LIST, LIST_IN_HANDLE, LIST_ON_DEVICE])
def test_tensor_list(capture, number):
    launch = capture.launches[number]
    tensors = launch.args[0]
    assert tensors.kind == ("pointer" if number == LIST_ON_DEVICE else "list")
    assert [member.shape for member in tensors.members] == [(1, 3), None, (2,), (2,)]
    assert [floats(tensors.members[n].after()) for n in (0, 2, 3)] == [[2, 2, 3], [8, 5], [12, 7]]
    assert msdump.replay(launch).verdict == "identical"
    assert number == LIST_ON_DEVICE or launch.tiling.raw.startswith(b"tiling")


def test_list_takes_its_type_from_a_signature_and_a_mismatch_names_the_member(capture, work):
    config = work.write("c.yaml", "kernels: {double_list: {args: [{name: xs, kind: list, dtype: float32}]}}")
    assert msdump.Capture(capture.path, config).launches[LIST].args[0].members[0].before().tolist() == [[1, 2, 3]]
    work.write("model.py", "def first(xs):\n    xs[0][0, 0] *= 2\n    xs[2][0] *= 2\n")
    report = work.msdump("replay", capture.path, LIST, "-c", config, "--model=model.py:first", status=1)
    assert "xs[3]: 1 of 2 elements differ" in report
    shown = json.loads(work.msdump("show", capture.path, LIST, "-c", config, "--json"))
    assert shown["args"][0]["members"][3]["after"]["max"] == 12


def test_null_stays_null(capture):
    result = msdump.replay(capture.launches[NULL])
    assert (result.verdict, result.after(0).view("u8").tolist()) == ("identical", [5, 1])


def test_signature_overrules_numbers_that_look_like_addresses(capture, work):
    assert [arg.kind for arg in capture.launches[LOOKALIKE].args[:2]] == ["pointer", "pointer"]
    assert capture.launches[LOOKALIKE].args[2].members
    for overruled in ("{kind: value}", "{pointers: []}"):
        config = work.write("c.yaml", f"kernels: {{store_words: {{args: [{{}}, {{kind: value}}, {overruled}]}}}}")
        launch = msdump.Capture(capture.path, config).launches[LOOKALIKE]
        assert (launch.args[1].kind, launch.args[2].members) == ("value", [])
        assert msdump.replay(launch).verdict == "identical"


def test_system_slots_are_no_arguments_and_are_refreshed(capture):
    launch = capture.launches[SYSTEM]
    (x,) = launch.args
    assert launch.arg_block == bytes(8) + x.raw + bytes(8)
    assert msdump.replay(launch).verdict == "identical"


def test_struct_and_tuple_by_value_200_times_store_what_is_unchanged_once(work, toolbox):
    script = """
        device = Device()
        x, z, counter = floats(range(2000)), floats([0] * 2000), floats([0.5] * 2000)
        for _ in range(200):
            device.launch_host("by_value", struct.pack("<ifq", 2000, 2, 0), struct.pack("<Qf4xQQ", x, 1, z, counter))
        ok(device.sync())
    """
    capture = work.capture(script)
    assert [launch.dumped for launch in capture.launches] == [True] * 200
    # x once, z before and after, and each of the counter's 201 states.
    assert packed_bytes(capture.path) == 8000 * (1 + 2 + 201) + toolbox.stat().st_size

    config = """
        kernels:
          by_value:
            args:
              - {name: schedule, kind: value, dtype: uint8, shape: [16], role: tiling}
              - {name: operands, kind: value, dtype: uint8, shape: [32]}
    """
    as_structs = msdump.Capture(capture.path, work.write("c.yaml", config))
    assert len(as_structs.launches[0].args[1].members) == 3
    for launch in (capture.launches[0], capture.launches[199], as_structs.launches[199]):
        assert msdump.replay(launch).verdict == "identical"
    assert set(floats(msdump.replay(capture.launches[199]).after(5))) == {200.5}


def test_bare_dtypes_find_null_and_padded_pointers_in_one_block(work):
    script = """
        device, x, z, c = Device(), floats([1]), floats([2]), floats([3])
        device.launch_host("by_value", struct.pack("<ifq", 1, 2, 0), struct.pack("<Qf4xQQ", x, 1, z, c))
        device.launch_host("nothing", 0, x, z, 4)
    """
    config = """
        kernels:
          by_value:
            args: [{dtype: int32}, &f {dtype: float32}, {dtype: int64}, *f, *f, *f, *f]
          nothing:
            args: [*f, *f, *f, {dtype: int64}]
    """
    padded, with_null = work.capture(script, config=config).launches
    assert [arg.before().item() for arg in padded.args] == [1, 2, 0, 1, 1, 2, 3]
    assert [arg.kind for arg in with_null.args] == ["pointer"] * 3 + ["value"]


def test_list_inside_a_pool_is_followed_and_typed(work):
    script = """
        device, pool = Device(), malloc(1 << 20)
        device.launch_host("double_list", write(pool + 512, words(24, 1 | 1 << 32, 2, floats([1, 2, 3]))), 1)
    """
    assert msdump.replay(work.capture(script).launches[0]).verdict == "identical"
    (typed,) = work.capture(script, config="kernels: {double_list: {args: [{kind: list, dtype: float32}]}}").launches
    assert typed.args[0].members[0].after().tolist() == [2, 2]


def test_unsorted_pairs_junk_above_32_bit_parameters_and_a_stubs_overflow_buffer(work):
    script = """
        device, overflow = Device(), malloc(8)
        block = bytearray(words(malloc(16), 0, 0, overflow) + b"tiling!!" + b"hostdata")
        junk, function = 0xBAD << 32, device.function("nothing")
        pairs = array("I", [16, 32, 8, 40])
        fetch("rtsLaunchKernelWithHostArgs", function, junk | 3, device.stream, 0, block, junk | 48, pairs, junk | 2)
        ok(acl.rt.free(overflow))
    """
    (launch,) = work.capture(script).launches
    assert (launch.block_dim, launch.args[1].raw, launch.tiling.raw) == (3, b"hostdata", b"tiling!!")
    assert launch.args[3].nbytes == 8


def test_long_short_and_late_written_values_reach_the_replay(work):
    script = """
        device, out = Device(), malloc(16)
        handle = ok(acl.rt.kernel_args_init(device.function("store_words")))
        for value in map(bytearray, (words(out), words(9))):
            ok(acl.rt.kernel_args_append(handle, address_of(value), 8))
        slot = ok(acl.rt.kernel_args_append_place_holder(handle))
        for value in map(bytearray, (b"\\7", b"L" * 5000)):
            ok(acl.rt.kernel_args_append(handle, address_of(value), len(value)))
        payload = ok(acl.rt.kernel_args_get_place_holder_buffer(handle, slot, 8))
        ok(acl.rt.kernel_args_finalize(handle))
        ctypes.memmove(payload, words(77), 8)
        ok(acl.rt.launch_kernel_with_config(device.function("store_words"), 1, device.stream, [], handle, 0))
    """
    (launch,) = work.capture(script).launches
    assert b"".join(arg.raw for arg in launch.args[3:]) == b"\7" + b"L" * 5000
    result = msdump.replay(launch)
    assert (result.verdict, result.after(0).view("u8").tolist()) == ("identical", [9, 77])
