"""Task updates, model streams, conditional graphs, HCCL's kernels and refused launches."""

import json

import pytest

from msdump import _reasons as reasons
from msdump._record.refusals import MAX_KINDS
from support.steps import build_echo_kernel

# Each kind of launch that does not run, and then three that do. The last of them overflows.
EVERY_KIND = """
    from graph_steps import *
    device, other = Device(), ok(acl.rt.create_stream())
    old, new, in_model, nested, huge = floats([1]), floats([2]), floats([3]), floats([5]), floats([3e38])

    graph, group = graph_with_group(device, old)
    for _ in range(2):
        fetch("aclmdlRICaptureTaskUpdateBegin", other, group)
        device.launch_host("double_in_place", new, 1, stream=other)
        fetch("aclmdlRICaptureTaskUpdateEnd", other)
    fetch("aclmdlRIExecuteAsync", graph, device.stream)

    model, bound = begin_model()
    device.launch_host("double_in_place", in_model, 1, stream=bound)
    end_model(model, bound)
    fetch("aclmdlRIExecuteAsync", model, device.stream)
    device.launch_host("double_in_place", in_model, 1, stream=stream_with(PERSISTENT))

    fetch("aclmdlRICaptureBegin", device.stream, 0)
    _, (branch,) = add_condition(device.stream, IF, 1, default=1)
    fetch("aclmdlRICaptureToModelRIBegin", other, branch, 0)
    device.launch_host("double_in_place", nested, 1, stream=other)
    fetch("aclmdlRICaptureEnd", other, OUT)
    device.launch_host("double_in_place", nested, 1)
    fetch("aclmdlRIExecuteAsync", fetch("aclmdlRICaptureEnd", device.stream, OUT), device.stream)
    ok(device.sync())

    for tensor in (old, old, huge):
        device.launch_host("double_in_place", tensor, 1, stream=other)
    ok(acl.rt.synchronize_stream(other))
    print([read_floats(x, 1)[0] for x in (old, new, in_model, nested)], acl.get_recent_err_msg())
    print(status_of("aclrtPeekAtLastError", 0))
"""
SIGNATURE = """
    kernels:
      double_in_place: {args: [{name: x, dtype: float32, shape: [count], access: inout}, {name: count, dtype: int64}]}
"""
WHY = [reasons.IN_GRAPH, *[reasons.IN_UPDATE] * 2, *[reasons.IN_MODEL] * 2, *[reasons.IN_GRAPH] * 2]


@pytest.mark.parametrize(
    ("flags", "dumped"),
    [
        (["--skip=1", "--count=1"], [8]),
        (["--mode=trace"], []),
        (["--mode=flight"], [7, 8, 9]),
        (["--nan"], [9]),
        (["--store=stats"], []),
        (["--profile"], [7, 8, 9]),
    ],
    ids=lambda value: value[0] if value and isinstance(value[0], str) else "",
)
def test_they_are_listed_as_what_they_are_in_every_mode(work, flags, dumped):
    # A failed program has its flight window saved.
    launches = list(work.capture(EVERY_KIND + "    exit(3)", *flags, config=SIGNATURE, status=3).launches)
    assert work.stdout == "[4.0, 4.0, 6.0, 20.0] None\n0\n"
    idle, ran = launches[:7], launches[7:]
    assert [launch._stored.record.reason for launch in idle] == WHY
    assert [launch.graph for launch in idle] == [0, None, None, 1, None, 2, 3]
    for launch in idle:
        assert [gap.code for gap in launch.gaps] == ["not-run"]
        assert (launch._stored.record.not_run, launch.synchronized, launch.duration_ns) == (True, False, None)
        assert launch._stored.record.args[0].before is None
    assert [launch._stored.record.not_run for launch in ran] == [False] * 3
    assert [number for number, launch in enumerate(launches) if launch.dumped] == dumped
    assert all((launch.duration_ns is not None) == ("--profile" in flags) for launch in ran)
    assert work.stderr.count("holds 1 launch (double_in_place), and had 1 execution") == 3
    assert work.stderr.count("is a conditional part of another") == 1


def test_stream_is_ordinary_again_after_a_failed_update_or_under_a_reused_handle(work):
    script = """
        from graph_steps import *
        device, other, x = Device(), ok(acl.rt.create_stream()), floats([1])
        _, group = graph_with_group(device, x)
        fetch("aclmdlRICaptureTaskUpdateBegin", other, group)
        device.launch_host("double_in_place", x, 1)
        print(status_of("aclmdlRICaptureTaskUpdateEnd", other))
        device.launch_host("double_in_place", x, 1, stream=other)
        for flags in (PERSISTENT, 0, DEVICE_ONLY):
            stream = stream_with(flags)
            device.launch_host("nothing", x, stream=stream)
            ok(acl.rt.destroy_stream(stream))
    """
    launches = work.capture(script).launches
    assert work.stdout == "507000\n"
    expected = [reasons.IN_GRAPH, None, None, reasons.IN_MODEL, None, reasons.UNWAITABLE]
    assert [launch._stored.record.reason for launch in launches] == expected
    listed = json.loads(work.msdump("ls", "capture", "--json"))["launches"]
    assert [launch["not_run"] for launch in listed] == [True, False, False, True, False, False]


HCCL = ["HcclLaunchAicpuKernel", "aiv_allreduce_half", "aiv_all_to_all_vc_bfloat16_t", "hccl_aiv_sync"]


@pytest.mark.parametrize(
    ("flags", "dumped"),
    [
        (["--count=1"], ["aiv_reduce_sum"]),
        (["--kernel=*"], ["aiv_reduce_sum"]),
        (["--kernel=*allreduce*"], ["aiv_allreduce_half"]),
    ],
)
def test_kernels_of_hccl_are_dumped_only_when_named(work, flags, dumped):
    names = [*HCCL, "aiv_reduce_sum"]
    work.env["TOOLBOX"] = str(build_echo_kernel(work.folder / "hccl.o", dict.fromkeys(names)))
    work.env["ECHO_FILE"] = str(work.folder / "echo")
    script = f"""
        device = Device()
        for name in {names}:
            device.launch_host(name, floats([1]))
        ok(device.sync())
    """
    launches = list(work.capture(script, *flags).launches)
    assert [launch.kernel for launch in launches if launch.dumped] == dumped
    assert {(each._stored.record.reason, each.synchronized) for each in launches[:4] if not each.dumped} == {
        (reasons.HCCL, False)
    }


REFUSED = """
    def attempt(function, blocks, stream):
        status_of("aclrtLaunchKernelWithHostArgs", function, blocks, stream, 0, bytearray(words(x, 1)), 16, 0, 0)
    device, x = Device(), floats([1])
    double = device.function("double_in_place")
"""


@pytest.mark.parametrize("mode", ["dump", "trace", "flight"])
def test_refused_launch_is_listed_with_its_cause_and_takes_no_number(work, mode):
    script = """
    from graph_steps import *
    attempt(double, 0, device.stream)
    attempt(double, 0, device.stream)
    attempt(device.function("nothing"), 1, 0x1230)
    device.launch_host("double_in_place", x, 1)
    ok(device.sync())
    _, group = graph_with_group(device, x)
    fetch("aclmdlRICaptureTaskUpdateBegin", device.stream, group)
    for _ in range(2):
        attempt(double, 1, device.stream)
    """
    launches = work.capture(REFUSED + script, f"--mode={mode}", "--count=1").launches
    assert [(launch.id, launch.dumped) for launch in launches] == [
        ("0:0", mode == "dump"),
        ("0:1", False),
        ("0:2", False),
    ]
    summary = work.stderr
    work.msdump("ls", "capture")
    for said in (summary, work.stderr):
        empty, stale, surplus = (line for line in said.splitlines() if "warning: the runtime refused" in line)
        assert "2 launches of double_in_place: aclrtLaunchKernelWithHostArgs returned 107000" in empty
        assert "a block count of 0" in empty
        assert all(part in stale for part in ("1 launch of nothing", "107017", "released"))
        assert "more launches than the task group" in surplus


def test_list_of_refused_launches_is_bounded(work):
    names = [f"kernel_{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    work.env["TOOLBOX"] = str(build_echo_kernel(work.folder / "many.o", dict.fromkeys([*names, "double_in_place"])))
    script = f"""
    for name in {names} * 2:
        attempt(device.function(name), 0, device.stream)
    """
    (run,) = work.capture(REFUSED + script, "--mode=trace")._stored.runs()
    assert len(run.warnings) == MAX_KINDS + 1
    assert f"refused {2 * (len(names) - MAX_KINDS)} more launches" in reasons.sentence(run.warnings[-1])
    assert "the runtime accepted no launch" in work.stderr
