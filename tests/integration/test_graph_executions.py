"""Kernels inside graphs, dumped at each execution."""

import json

import pytest

import msdump
from msdump import _reasons as reasons
from msdump._report.saved_replay import SavedReplay
from msdump._store.capture import StoredCapture

FAULT = 507035
PRELUDE = """
    from contextlib import contextmanager
    from graph_steps import *
    device, other, graphs = Device(), ok(acl.rt.create_stream()), []

    @contextmanager
    def capturing():
        fetch("aclmdlRICaptureBegin", device.stream, 0)
        yield
        graphs.append(fetch("aclmdlRICaptureEnd", device.stream, OUT))

    def run(times=1, graph=-1):
        for _ in range(times):
            fetch("aclmdlRIExecuteAsync", graphs[graph], device.stream)

    def scale(x, z, factor, stream=None):
        device.launch_host("scale", x, z, Payload(struct.pack("<ii", 1, factor)), stream=stream)

    def free_bytes():
        return acl.rt.get_mem_info(0)[0]

    x, y = floats([1]), floats([0])
"""
# Both kernels write x, so only copies from between them can tell what each saw.
TWO_KERNELS = """
    with capturing():
        device.launch_host("double_in_place", x, 1)
        scale(x, x, 3)
"""
# The middle kernel fails at the third execution.
FAULTY = """
    def failing_graph(stops):
        ok(acl.rt.set_stream_failure_mode(device.stream, stops))
        with capturing():
            device.launch_host("double_in_place", x, 1)
            device.launch_host("crash_at", x, 8)
            device.launch_host("double_in_place", y, 1)
"""


def capture(work, body, *flags, **options):
    return work.capture(PRELUDE + body, *flags, **options)


def executions(found):
    return [launch for launch in found.launches if launch.execution is not None]


def value(tensor):
    return None if tensor is None else tensor.view("f4").item()


def changes(launches):
    return [(each.id, value(each.args[0].before()), value(each.args[0].after())) for each in launches if each.dumped]


def test_each_execution_has_its_own_tensors_and_takes_no_launch_number(work):
    body = """
    run(2)
    device.launch_host("nothing", x)
    run()
    for _ in range(3):
        device.launch_host("store_low_bits", upload(words(0)))
    print(device.sync(), read_floats(x, 1))
    """
    found = capture(work, TWO_KERNELS + body, "--graphs", "--kernel=double*", "--kernel=scale")
    assert work.stdout == "0 [216.0]\n"
    ids = ["0:0", "0:1", "0:0@0", "0:1@0", "0:0@1", "0:1@1", "0:2", "0:0@2", "0:1@2", "0:3", "0:4", "0:5"]
    assert [launch.id for launch in found.launches] == [found.launch(each).id for each in ids] == ids
    assert [change[1:] for change in changes(found.launches)] == [
        (1, 2),
        (2, 6),
        (6, 12),
        (12, 36),
        (36, 72),
        (72, 216),
    ]
    assert [gap.code for gap in found.launch("0:1").gaps] == ["not-run"]
    assert (found.launch("1@2").gaps, found.launch("1@2").graph) == ([], 0)
    assert "0:1@2  scale  identical" in work.msdump("replay", "capture", "0:1@2")
    assert "0:1@2" in work.msdump("show", "capture", "0:1@2")
    assert "12 launches" in work.msdump("check", "capture")
    for missing, cause in {"0:1@3": "--graphs", "0:2@0": "not recorded into a graph", "0:6": "0:0 to 0:5"}.items():
        work.msdump("show", "capture", missing, status=2)
        assert cause in work.stderr
    work.msdump("replay", "capture", "0:1@1", "0:1@2", "--save=saved")
    work.msdump("report", "capture", "--replay=saved", "--launch=0:1@2", "-o", "report.html")
    stored = StoredCapture(work.folder / "capture")
    saved = SavedReplay(stored, work.folder / "saved", lambda _: None)
    assert [saved.standing(stored.launch(each)).label for each in ("0:1@1", "0:1@2")] == ["identical"] * 2
    completing = {"_MSDUMP_COMPLETE": "zsh_complete", "COMP_WORDS": "msdump show capture 0:", "COMP_CWORD": "3"}
    assert work.msdump(env=completing).split()[1::3] == [each for each in ids if "@" not in each]
    work.msdump("export", "capture", "0:1@2", "--to=capture", "-o", "small")
    (exported,) = msdump.Capture(work.folder / "small").launches
    assert (exported.id, msdump.replay(exported).verdict) == ("0:0", "identical")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--skip=3", "--count=2"], ["0:1@1", "0:0@2"]),
        (["--kernel=scale", "--skip=2", "--count=1"], ["0:1@2"]),
        (["--first=kernel"], ["0:0@0", "0:1@0"]),
        (["--wait", "--count=1"], ["0:0@0"]),
        (["--kernel=typo"], []),
    ],
    ids=str,
)
def test_selection_counts_executions(work, flags, expected):
    found = capture(work, TWO_KERNELS + "    run(4)\n", "--graphs", *flags)
    assert [launch.id for launch in found.launches if launch.dumped] == expected


def test_without_the_flag_the_summary_says_what_it_would_give(work):
    assert executions(capture(work, TWO_KERNELS + "    run(4)\n")) == []
    assert "kernels of graphs ran 8 times; with --graphs" in work.stderr


def test_executions_wait_for_room_in_a_small_ring(work):
    body = """
    ones, large = floats([1] * 1000), floats([1] * 1000)
    with capturing():
        device.launch_host("accumulate", ones, large, 1000)
    run(100)
    """
    found = executions(capture(work, body, "--graphs", config="dump: {ring_bytes: 64KiB}"))
    assert [set(each.args[1].after().view("f4").tolist()) for each in found] == [{n + 2} for n in range(100)]


def test_kernel_that_does_not_fit_says_so_and_the_others_are_dumped(work):
    body = """
    with capturing():
        device.launch_host("nothing", malloc(1 << 20))
        device.launch_host("double_in_place", x, 1)
    run()
    """
    found = capture(work, body, "--graphs", config="dump: {graph_bytes: 1MiB}")
    assert found.launches[0].reason == reasons.sentence(reasons.OVER_GRAPH_BYTES)
    assert changes(found.launches) == [("0:1@0", 1, 2)]


@pytest.mark.parametrize("is_gated", [False, True], ids=["update first", "execute first"])
@pytest.mark.parametrize("flags", [[], ["--kernel=scale"]], ids=["all", "the middle"])
def test_each_execution_has_the_arguments_of_its_update(work, is_gated, flags):
    body = f"""
    def group_of(factor, stream):
        device.launch_host("double_in_place", x, 1, stream=stream)
        scale(x, y, factor, stream)
        device.launch_host("double_in_place", y, 1, stream=stream)

    gate = fetch("aclrtCreateEventWithFlag", OUT, 0x20)
    with capturing():
        if {is_gated}:
            fetch("aclrtStreamWaitEvent", device.stream, gate)
            fetch("aclrtResetEvent", gate, device.stream)
        fetch("aclmdlRICaptureTaskGrpBegin", device.stream)
        group_of(0, device.stream)
        group = fetch("aclmdlRICaptureTaskGrpEnd", device.stream, OUT)
    for factor in (3, 5, 7):
        run(int({is_gated}))
        fetch("aclmdlRICaptureTaskUpdateBegin", other, group)
        group_of(factor, other)
        fetch("aclmdlRICaptureTaskUpdateEnd", other)
        fetch("aclrtRecordEvent", gate, other)
        run(int(not {is_gated}))
        print(device.sync(), read_floats(y, 1))
    fetch("aclmdlRICaptureTaskUpdateBegin", other, group)
    device.launch_host("double_in_place", x, 1, stream=other)
    print(status_of("aclmdlRICaptureTaskUpdateEnd", other))
    """
    found = executions(capture(work, body, "--graphs", *flags))
    assert work.stdout == "0 [12.0]\n0 [40.0]\n0 [112.0]\n507000\n"
    scaled = [(value(each.args[0].before()), value(each.args[1].after())) for each in found if each.kernel == "scale"]
    assert (len(found), scaled) == (3 if flags else 9, [(2, 6), (4, 20), (8, 56)])
    assert {msdump.replay(each).verdict for each in found[-3:]} == {"identical"}


def test_update_that_moves_a_tensor_gives_a_gap(work):
    body = """
    graph, group = graph_with_group(device, x)
    fetch("aclmdlRICaptureTaskUpdateBegin", other, group)
    device.launch_host("double_in_place", y, 1, stream=other)
    fetch("aclmdlRICaptureTaskUpdateEnd", other)
    fetch("aclmdlRIExecuteAsync", graph, device.stream)
    """
    (moved,) = executions(capture(work, body, "--graphs"))
    assert "cut" in {gap.code for gap in moved.gaps}
    work.msdump("replay", "capture", moved.id, status=2)


def test_model_of_bound_streams_and_a_call_that_waits_for_its_graph(work):
    body = """
    model, bound = begin_model()
    device.launch_host("double_in_place", x, 1, stream=bound)
    end_model(model, bound)
    fetch("aclmdlRIExecuteAsync", model, device.stream)
    ok(device.sync())
    fetch("aclmdlRIExecute", model, -1)
    """
    assert changes(capture(work, body, "--graphs").launches) == [("0:0@0", 1, 2), ("0:0@1", 2, 4)]


def test_graph_gives_back_its_shadows_and_the_memory_that_it_kept_from_being_freed(work):
    body = """
    before, spare = free_bytes(), malloc(64)
    with capturing():
        device.launch_host("nothing", x, spare)
    ok(acl.rt.free(spare))
    run(2)
    fetch("aclmdlRIDestroy", graphs[0])
    print(device.sync(), free_bytes() == before)
    """
    assert len(changes(capture(work, body, "--graphs").launches)) == 2
    assert work.stdout == "0 True\n"


def test_tiling_in_device_memory_that_has_changed_gets_a_warning(work):
    body = """
    tiling = upload(struct.pack("<ii", 1, 2))
    with capturing():
        device.launch_host("scale", x, y, tiling)
    run()
    ok(device.sync())
    write(tiling, struct.pack("<ii", 1, int(os.environ["FACTOR"])))
    run()
    """
    for factor in (2, 3):
        config = "kernels: {scale: {args: [{}, {}, {role: tiling}]}}"
        last = executions(capture(work, body, "--graphs", config=config, env={"FACTOR": str(factor)}))[-1]
        assert (last.tiling.raw[4], value(last.args[1].after())) == (factor, factor)
        assert ("has changed since the kernel was recorded" in work.stderr) == (factor == 3)


@pytest.mark.parametrize("stops", [0, 1], ids=["stream goes on", "stream stops"])
@pytest.mark.parametrize(
    "flags", [["--mode=trace"], [], ["--mode=flight"], ["--graphs"], ["--graphs", "--mode=flight"]], ids=str
)
def test_fault_names_its_kernel_and_its_execution(work, flags, stops):
    body = f"""
    failing_graph({stops})
    run(2)
    ok(device.sync())
    for _ in range(3):
        status_of("aclmdlRIExecuteAsync", graphs[0], device.stream)
    print(device.sync())
    """
    found = capture(work, FAULTY + body, *flags)
    assert work.stdout == f"{FAULT}\n"
    assert f"launch 0:1@2 (crash_at) failed with {FAULT} (ACL_ERROR_RT_VECTOR_CORE_EXCEPTION)\n" in work.stderr
    culprit = found.launch("0:1@2")
    assert (culprit.error, culprit.dumped) == (FAULT, "--graphs" in flags)
    if culprit.dumped:
        assert (value(culprit.args[0].before()), culprit.args[0].after()) == (8, None)
        assert msdump.replay(culprit).verdict == "failed"
        assert "0:2@2" not in [each.id for each in found.launches if each.dumped]


def test_fault_among_executions_that_nothing_has_vouched_for_says_so(work):
    capture(work, FAULTY + "    failing_graph(0)\n    run(4)\n    device.sync()\n", "--mode=trace")
    assert "launch 0:1@2 (crash_at) failed" in work.stderr
    assert "up to 2 executions earlier" in work.stderr


def test_flight_mode_keeps_the_last_kernels(work):
    flags = ("--graphs", "--mode=flight", "--flight-launches=3", "--flight-outputs")
    found = capture(work, TWO_KERNELS + "    run(10)\n    exit(1 + device.sync())\n", *flags, status=1)
    assert changes(found.launches) == [("0:1@8", 2 * 6**8, 6**9), ("0:0@9", 6**9, 2 * 6**9), ("0:1@9", 2 * 6**9, 6**10)]


def test_profile_times_each_execution(work):
    body = """
    with capturing():
        device.launch_host("nap", x, 5)
    run(3)
    ok(device.sync())
    """
    capture(work, body, "--mode=trace", "--profile")
    (graph,) = json.loads(work.msdump("stats", "capture", "--json"))["graphs"]
    assert [duration >= 5_000_000 for duration in graph["durations_ns"].values()] == [True] * 3
    assert "EXECUTIONS" in work.msdump("stats", "capture")


def test_diff_gives_no_clean_answer_about_executions_that_were_not_listed(work):
    capture(work, TWO_KERNELS + "    run(2)\n", "--graphs", "--count=2")
    assert "these executions were not recorded" in work.msdump("diff", "capture", "capture", status=2) + work.stderr


def test_only_executions_inside_the_mark_count(work):
    source = "long mstxRangeStartA(char* name) { return 1 + !name; } void mstxRangeEnd(long range) { range *= range; }"
    library = work.compile("libms_tools_ext.so", "-shared", "-fPIC", "-O0", work.write("mstx.c", source))
    body = f"""
    run(2)
    number = call("mstxRangeStartA", bytearray(b"step\\0"), 0, library="{library}")
    run(2)
    call("mstxRangeEnd", number, library="{library}")
    run()
    """
    found = capture(work, TWO_KERNELS + body, "--graphs", "--mark=step", "--skip=1", "--count=4")
    assert [launch.id for launch in executions(found)] == ["0:1@2", "0:0@3", "0:1@3"]


def test_call_that_waits_for_its_graph_does_not_give_up_the_default_stream(work):
    body = """
    flag = upload(words(0))
    device.launch("wait_for_flag", flag, stream=0)
    for _ in range(2):
        fetch("aclmdlRIExecute", graphs[0], -1)
    write(flag, words(1))
    ok(acl.rt.synchronize_stream(0))
    """
    found = capture(work, TWO_KERNELS + body, "--graphs")
    assert [found.launch(each).gaps for each in ("0:2", "0:1@1")] == [[], []]


def test_capture_that_fails_leaves_nothing_behind(work):
    body = """
    before, spare = free_bytes(), malloc(64)
    fetch("aclmdlRICaptureBegin", device.stream, 0)
    device.launch_host("nothing", spare)
    fetch("aclmdlRICaptureTaskGrpBegin", device.stream)
    assert status_of("aclmdlRICaptureEnd", device.stream, bytearray(8))
    ok(acl.rt.free(spare))
    print(free_bytes() == before)
    with capturing():
        device.launch_host("nothing", y)
    run()
    """
    found = capture(work, body, "--graphs", config="dump: {graph_bytes: 1KiB}")
    assert (work.stdout, [(each.id, each.dumped) for each in executions(found)]) == ("True\n", [("0:1@0", True)])


def test_nan_search_says_that_a_kernel_got_no_copies(work):
    body = """
    with capturing():
        device.launch_host("nothing", malloc(1 << 20))
    run()
    """
    capture(work, body, "--graphs", "--nan", config="dump: {graph_bytes: 1MiB}")
    assert reasons.sentence(reasons.NAN_MAY_BE_MISSED) in work.stderr


def test_synchronise_on_another_thread_does_not_vouch_for_an_execution_that_waits_for_room(work):
    body = """
    import threading, time
    gate, flag, large = fetch("aclrtCreateEventWithFlag", OUT, 0x20), upload(bytes(30 << 10)), floats([1] * 1000)
    with capturing():
        fetch("aclrtStreamWaitEvent", device.stream, gate)
        fetch("aclmdlRICaptureTaskGrpBegin", device.stream)
        scale(large, y, 2)
        group = fetch("aclmdlRICaptureTaskGrpEnd", device.stream, OUT)
    device.launch_host("wait_for_flag", flag, stream=other)
    context = ok(acl.rt.get_context())
    (starter := threading.Thread(target=lambda: (ok(acl.rt.set_context(context)), run()))).start()
    for _ in range(20):
        time.sleep(0.01)
        ok(device.sync())
    write(flag, words(1))
    starter.join()
    fetch("aclmdlRICaptureTaskUpdateBegin", other, group)
    scale(large, y, 5, other)
    fetch("aclmdlRICaptureTaskUpdateEnd", other)
    fetch("aclrtRecordEvent", gate, other)
    """
    (found,) = executions(capture(work, body, "--graphs", config="dump: {ring_bytes: 64KiB}"))
    assert (value(found.args[1].after()), msdump.replay(found).verdict) == (5, "identical")
