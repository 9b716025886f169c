"""Task groups, built models and conditional graphs on the simulated runtime, with no hooks."""

import subprocess

import pytest

from msdump._sim_environment import with_simulated_runtime
from support.steps import compile_kernel

PRELUDE = """
    from graph_steps import *
    device, other, x, y = Device(), ok(acl.rt.create_stream()), floats([1]), floats([1])
    def double(tensor, stream):
        block, function = bytearray(words(tensor, 1)), device.function("double_in_place")
        return status_of("aclrtLaunchKernelWithHostArgs", function, 1, stream, 0, block, 16, 0, 0)
    def run(graph):
        fetch("aclmdlRIExecuteAsync", graph, device.stream)
        ok(device.sync())
        return read_floats(x, 1)[0], read_floats(y, 1)[0]
"""


@pytest.fixture
def check(work):
    def run(script):
        command = work.script(PRELUDE + script)
        result = subprocess.run(command, cwd=work.folder, env=with_simulated_runtime(work.env), capture_output=True)
        assert result.returncode == 0, result.stderr.decode()

    return run


def test_update_replaces_the_tasks_of_its_group_and_takes_nothing_else(check):
    check("""
    assert status_of("aclmdlRICaptureTaskGrpBegin", other) == 107029
    assert status_of("aclmdlRICaptureTaskUpdateEnd", other) == 107033
    graph, group = graph_with_group(device, x)
    assert run(graph) == (2, 1)
    fetch("aclmdlRICaptureTaskUpdateBegin", other, group)
    assert status_of("aclmdlRICaptureTaskUpdateBegin", device.stream, group) == 107033
    assert status_of("aclrtMemcpyAsync", x, 4, y, 4, 3, other) == 507009
    assert status_of("aclrtRecordEvent", fetch("aclrtCreateEvent", OUT), other) == 507009
    assert (double(y, other), double(y, other)) == (0, 507000)
    fetch("aclmdlRICaptureTaskUpdateEnd", other)
    assert run(graph) == (2, 2)
    fetch("aclmdlRIDestroy", graph)
    assert status_of("aclmdlRICaptureTaskUpdateBegin", other, group) == 107017

    fetch("aclmdlRICaptureBegin", other, 0)
    fetch("aclmdlRICaptureTaskGrpBegin", other)
    assert status_of("aclrtMemcpyAsync", x, 4, y, 4, 3, other) == 507009
    assert status_of("aclmdlRICaptureEnd", other, bytearray(8)) == 107033
    """)


def test_graph_waits_for_an_external_event_at_each_execution(check):
    check("""
    gate = fetch("aclrtCreateEventWithFlag", OUT, 0x20)
    fetch("aclmdlRICaptureBegin", device.stream, 0)
    fetch("aclrtStreamWaitEvent", device.stream, gate)
    fetch("aclrtResetEvent", gate, device.stream)
    ok(double(x, device.stream))
    graph = fetch("aclmdlRICaptureEnd", device.stream, OUT)
    for before in (1, 2):
        fetch("aclmdlRIExecuteAsync", graph, device.stream)
        assert status_of("aclrtSynchronizeStreamWithTimeout", device.stream, 20) == 507046
        assert read_floats(x, 1) == [before]
        fetch("aclrtRecordEvent", gate, other)
        assert (device.sync(), read_floats(x, 1)) == (0, [2 * before])
    """)


def test_fault_ends_its_graph_and_names_the_task_as_it_was_captured(check):
    check("""
    heard, task, stream = [], array("I", [0]), array("I", [0])
    @ctypes.CFUNCTYPE(None, ctypes.c_void_p)
    def on_failure(info):
        heard.append([status_of(f"aclrtGet{what}IdFromExceptionInfo", info) for what in ("Task", "Stream")])
    fetch("aclrtSetExceptionInfoCallback", on_failure)
    fetch("aclmdlRICaptureBegin", device.stream, 0)
    ok(double(x, device.stream))
    device.launch_host("crash", x)
    assert call("rtGetTaskIdAndStreamID", task, stream, library="libruntime.so") & 0xFFFFFFFF == 0
    ok(double(y, device.stream))
    graph = fetch("aclmdlRICaptureEnd", device.stream, OUT)
    assert stream[0] != fetch("aclrtStreamGetId", device.stream, OUT)
    for _ in range(2):
        fetch("aclmdlRIExecuteAsync", graph, device.stream)
        assert device.sync() == 507035
    assert (heard, read_floats(x, 1), read_floats(y, 1)) == ([[task[0], stream[0]]] * 2, [4], [1])
    """)


def test_persistent_stream_runs_only_as_part_of_its_model(check):
    check("""
    model, bound = begin_model()
    assert fetch("aclrtStreamGetFlags", bound, OUT) == PERSISTENT
    assert status_of("aclmdlRIBindStream", model, other, 0) == 107000
    assert status_of("aclmdlRIBindStream", model, bound, 0) == 107005
    ok(double(x, bound))
    ok(acl.rt.synchronize_stream(bound))
    end_model(model, bound)
    assert (run(model), run(model)) == ((2, 1), (4, 1))
    fetch("aclmdlRIUnbindStream", model, bound)
    """)


def test_condition_chooses_the_graph_that_runs(check):
    check("""
    zero = upload(bytes(8))
    cases = (IF, 2, [(1, 2), (2, 1)]), (SWITCH, 2, [(2, 1), (1, 2)]), (WHILE, 1, [(1, 1), (2, 1)])
    for kind, size, expected in cases:
        fetch("aclmdlRICaptureBegin", device.stream, 0)
        condition, graphs = add_condition(device.stream, kind, size)
        for graph, tensor in zip(graphs, (x, y)):
            fetch("aclmdlRICaptureToModelRIBegin", other, graph, 0)
            ok(double(tensor, other))
            fetch("aclrtMemcpyAsync", condition, 8, zero, 8, 3, other)
            fetch("aclmdlRICaptureEnd", other, OUT)
        parent = fetch("aclmdlRICaptureEnd", device.stream, OUT)
        for value in (0, 1):
            write(x, array("f", [1])), write(y, array("f", [1])), write(condition, words(value))
            assert run(parent) == expected[value], (kind, value)

    fetch("aclmdlRICaptureBegin", device.stream, 0)
    fetch("aclmdlRICaptureToModelRIBegin", other, add_condition(device.stream, IF, 1)[1][0], 0)
    assert status_of("aclmdlRICaptureEnd", device.stream, bytearray(8)) == 107045
    """)


def test_vector_code_that_is_loaded_with_no_magic_faults_on_the_cube_core(work, check):
    source = """
        [[gnu::used, gnu::section(".msdump.core")]] const char core[] = "vector";
        extern "C" void msdump_entry_idle(const void*) {}
    """
    compile_kernel(source, work.folder / "idle.o")
    check("""
    device.binary = ok(acl.rt.binary_load_from_file("idle.o", []))
    device.launch_host("idle", x)
    assert device.sync() == 507015
    """)
