"""What `msdump attach` finds out about streams and binaries from before it came."""

import pytest

from msdump import _reasons as reasons
from msdump._acl.options import MAGIC
from msdump._sim_environment import with_simulated_runtime
from support.attaching import attached
from support.steps import compile_kernel

VECTOR_MAGIC, CUBE_MAGIC = 0x41415246, 0x41494343


@pytest.mark.parametrize("mode", ["dump", "trace"])
def test_update_and_model_that_began_earlier_are_recognised(work, mode):
    before = """
    from graph_steps import *
    device, other, x, y = Device(), ok(acl.rt.create_stream()), floats([1]), floats([3])
    graph, group = graph_with_group(device, x)
    model, bound = begin_model()
    fetch("aclmdlRICaptureTaskUpdateBegin", other, group)
    """
    after = """
    device.launch_host("double_in_place", y, 1, stream=other)
    fetch("aclmdlRICaptureTaskUpdateEnd", other)
    device.launch_host("double_in_place", y, 1, stream=bound)
    end_model(model, bound)
    device.launch_host("double_in_place", x, 1, stream=other)
    for each in (graph, model):
        fetch("aclmdlRIExecuteAsync", each, other)
    ok(acl.rt.synchronize_stream(other))
    print(read_floats(x, 1), read_floats(y, 1), acl.get_recent_err_msg(), status_of("aclrtPeekAtLastError", 0))
    """
    launches, output = attached(work, before, after, f"--mode={mode}")
    assert output == "[2.0] [12.0] None 0\n"
    assert [launch._stored.record.reason for launch in launches[:2]] == [reasons.IN_UPDATE, reasons.IN_MODEL]
    assert [launch._stored.record.not_run for launch in launches] == [True, True, False]
    assert launches[2].dumped == (mode == "dump")


def test_replay_sends_each_kernel_to_the_core_that_ran_it(work):
    for core in ("vector", "cube"):
        source = f"""
            #include "msdump_sim/kernel_abi.h"
            [[gnu::used, gnu::section(".msdump.core")]] const char core[] = "{core}";
            extern "C" void msdump_entry_{core}_7(const MsdumpKernelLaunch* launch) {{ **(float**)launch->args = 5; }}
        """
        compile_kernel(source, work.folder / f"{core}.o")
    before = f"""
    def load(core, magic):
        image, option = bytearray(open(core + ".o", "rb").read()), bytearray(struct.pack("<II12x", {MAGIC}, magic))
        options = bytearray(words(address_of(option), 1))
        return fetch("aclrtBinaryLoadFromData", image, len(image), options, OUT)
    device, x = Device(), floats([1])
    vector, cube = load("vector", {VECTOR_MAGIC}), load("cube", {CUBE_MAGIC})
    image = bytearray(open("vector.o", "rb").read())
    described = bytearray(struct.pack("<IIQQ", {VECTOR_MAGIC}, 0, address_of(image), len(image)))
    by_key = fetch("rtRegisterAllKernel", described, OUT)
    """
    after = """
    for device.binary, name in ((vector, "vector_7"), (cube, "cube_7")):
        device.launch_host(name, x)
    block = bytearray(words(x))
    args = bytearray(struct.pack("<QQI20x", address_of(block), 0, 8))
    fetch("rtKernelLaunchWithHandleV2", by_key, 7, 1, args, 0, device.stream, 0)
    ok(device.sync())
    """
    launches, _ = attached(work, before, after)
    work.msdump("replay", "capture", "0", "1", "2", "--engine=acl", "--trust", env=with_simulated_runtime(work.env))
    options = [
        [(option.id, option.value) for option in launch._stored.record.dump.binary.options] for launch in launches
    ]
    assert options == [[(MAGIC, VECTOR_MAGIC)], [(MAGIC, CUBE_MAGIC)], [(MAGIC, VECTOR_MAGIC)]]


def test_questions_that_fail_leave_the_last_error_and_its_message_alone(work):
    before = """
    from graph_steps import *
    device, other, x = Device(), ok(acl.rt.create_stream()), floats([1])
    _, group = graph_with_group(device, x)
    fetch("aclmdlRICaptureTaskUpdateBegin", other, group)
    acl.rt.set_device(99)
    message = acl.get_recent_err_msg()
    status = acl.rt.set_device(99)
    """
    after = """
    device.launch_host("double_in_place", x, 1, stream=other)
    print(status, status_of("aclrtPeekAtLastError", 0), acl.get_recent_err_msg() == message)
    """
    (launch,), output = attached(work, before, after, "--mode=trace")
    assert output == "107001 107001 True\n"
    assert (launch.kernel, launch._stored.record.reason) == ("double_in_place", reasons.IN_UPDATE)


def test_graph_keeps_older_memory_alive_and_a_group_that_is_open_gets_no_copies(work):
    before = """
    from graph_steps import *
    device, x, spare = Device(), floats([1]), malloc(64)
    fetch("aclmdlRICaptureBegin", device.stream, 0)
    fetch("aclmdlRICaptureTaskGrpBegin", device.stream)
    """
    after = """
    device.launch_host("double_in_place", x, 1)
    fetch("aclmdlRICaptureTaskGrpEnd", device.stream, OUT)
    graphs = [fetch("aclmdlRICaptureEnd", device.stream, OUT)]
    fetch("aclmdlRICaptureBegin", device.stream, 0)
    device.launch_host("nothing", x, spare)
    graphs.append(fetch("aclmdlRICaptureEnd", device.stream, OUT))
    ok(acl.rt.free(spare))
    for each in graphs:
        fetch("aclmdlRIExecuteAsync", each, device.stream)
    print(device.sync(), read_floats(x, 1))
    """
    launches, output = attached(work, before, after, "--graphs")
    assert output == "0 [2.0]\n"
    assert [launch.id for launch in launches if launch.dumped] == ["0:1@0"]
