"""Types, shapes and names from aclnn's calls and operator records, and the selection by those names."""

import json

import pytest

from support.framework import STEP

F16, F32, I32 = "float16", "float32", "int32"
ROW, CACHE, ONE = (F32, (1, 16)), (F32, (8, 16)), (I32, (1,))
# For each launch of the example's decode step: the call, the operator, where the call began, and the tensors.
DECODE_STEP = (
    ("aclnnEmbedding", "GatherV2", 0, [(F16, (32, 16)), ONE, (F16, (1, 16))]),
    ("aclnnEmbedding", "Cast", 0, [(F16, (1, 16)), ROW]),
    ("aclnnAddmm", "MatMul", 2, [ROW, (F32, (16, 16)), ROW]),
    ("aclnnAddmm", "Add", 2, [ROW, (F32, (16,)), ROW]),
    ("aclnnInplaceScatter", "Scatter", 4, [ROW, ONE, CACHE]),
    ("aclnnAttention", "Attention", 5, [ROW, CACHE, ROW]),
    ("aclnnAdd", "Add", 6, [ROW, ROW, ROW]),
    ("aclnnRmsNorm", "RmsNorm", 7, [ROW, (F32, (1,)), ROW]),
    ("aclnnMatmul", "MatMul", 8, [ROW, (F32, (16, 32)), (F32, (1, 32))]),
    ("aclnnMatmul", "Cast", 8, [(F32, (1, 32)), (F16, (1, 32))]),
    ("aclnnArgMax", "ArgMax", 10, [(F16, (1, 32)), ONE]),
)
PRELUDE = """
    from aclnn import *
    device = Device()
    stream, pool = device.stream, fetch("aclrtMallocAlign32", OUT, 1 << 25, 0)
    x, y, z = write(pool, array("f", [1, 2, 3, 4, 5, 6])), pool + 512, pool + 1024

    def scale(operator="Muls", shape=(2, 3), factor=2):
        device.launch_host("scale", x, z, tiling(6, factor))
        describe(stream, operator, (FLOAT, shape), (FLOAT, shape))
"""
RECORDS_ON = {"ASCEND_DUMP_SCENE": "aic_err_brief_dump"}


def tensors_of(launch):
    return [(arg.dtype, arg.shape) for arg in launch.args if arg.kind == "pointer" and arg.nbytes]


def require_true_steps(launches):
    for number, launch in enumerate(launches):
        step, place = divmod(number, len(STEP))
        name, operator, first, tensors = DECODE_STEP[place]
        wanted = (STEP[place], name, operator, f"0:{step * len(STEP) + first}", tensors)
        assert (launch.kernel, launch.api_name, launch.operator, launch.call_id, tensors_of(launch)) == wanted


@pytest.fixture(scope="module")
def output_of_910_steps(framework):
    return framework.bare_output(steps=910)


@pytest.mark.parametrize("mode", ["trace", "dump"])
def test_every_tensor_of_10000_launches_has_its_true_type_and_shape(work, framework, output_of_910_steps, mode):
    launches = work.run(*framework.command(steps=910), flags=("--mode", mode)).launches
    assert work.stdout == output_of_910_steps
    assert len(launches) == 10_010
    require_true_steps(launches)
    types_at = {}
    for launch in launches[:110]:
        for arg in launch.args[:-1]:
            types_at.setdefault(arg.raw, set()).add(arg.dtype)
    assert {F16, F32} in types_at.values()
    assert mode == "trace" or not any(launch.gaps for launch in launches[:110])
    assert {launch.dumped for launch in launches} == {mode == "dump"}


def test_launches_that_are_recorded_into_a_graph_have_their_types(work, framework):
    launches = work.run(*framework.command("full", steps=1), flags=("--mode", "trace")).launches
    require_true_steps(launches[:10])


def test_executions_have_them_too_also_after_an_update(work, framework):
    flags = ("--graphs", "--operator", "aclnnA[dt]*")
    launches = work.run(*framework.command("full", steps=3), flags=flags).launches
    found = [
        (each.id, each.api_name, each.operator, each.call_id, tensors_of(each)) for each in launches if each.dumped
    ]
    assert found == [
        (f"0:{place}@{step}", name, operator, f"0:{first}@{step}", tensors)
        for step in range(3)
        for place, (name, operator, first, tensors) in enumerate(DECODE_STEP)
        if place in (2, 3, 5, 6)
    ]


def test_operator_selects_whole_calls_and_only_those_are_counted(work, framework):
    flags = ("--operator", "aclnnAdd*", "--skip", "3", "--count", "4")
    launches = work.run(*framework.command(steps=4), flags=flags).launches
    assert [launch.id for launch in launches if launch.dumped] == ["0:13", "0:14", "0:17", "0:24"]
    require_true_steps(launches)


@pytest.fixture(scope="module")
def varied(shared_work):
    body = """
    def with_clearing():
        device.launch_host("nothing", y)
        scale()

    def with_absent_tensor():
        device.launch_host("nothing", x, 0, z, y, tiling(0))
        describe(stream, "Custom", (BFLOAT, (3, 4)), (ABSENT, ()), (INT8, ()))

    def with_empty_tensor():
        device.launch_host("nothing", 0, z, y, tiling(0, 0, sizes=(0, 32, 64, 2, 4, 0, 1, 5, 1, 64)))
        describe(stream, "Fill", (INT8, (4, 0)), (HALF, (5,)))

    def with_other_tensors():
        device.launch_host("scale", x, z, tiling(6, 2, sizes=(24, 24, 1, 6, 1, 6)))
        describe(stream, "Muls", (FLOAT, (600,)), (FLOAT, (6,)))

    hand_written("aclnnMuls", stream, with_clearing)
    generated("aclnnCustomV2", "Custom", stream, with_absent_tensor)
    hand_written("aclnnFill", stream, with_empty_tensor)
    hand_written("aclnnMuls", stream, with_other_tensors)
    scale()
    hand_written("aclnnMuls", stream, lambda: device.launch_host("nothing", y))
    ok(device.sync())
    print(record_statuses, call("aclrtPeekAtLastError", 0), acl.get_recent_err_msg() or "no message")
    print(status_of("aclrtCacheLastTaskOpInfo", bytearray(48), 48), end=" ")
    print(call("MsprofGetHashId", bytearray(b"Add"), 3, library="libprofapi.so"))
    """
    capture = shared_work.capture(PRELUDE + body, env=RECORDS_ON)
    return list(capture.launches), shared_work.stdout, shared_work.stderr


def test_a_launch_without_a_record_is_kept_with_its_call(varied):
    launches = varied[0]
    assert [(launch.api_name, launch.operator, launch.call_id) for launch in launches] == [
        ("aclnnMuls", None, "0:0"),
        ("aclnnMuls", "Muls", "0:0"),
        ("aclnnCustomV2", "Custom", "0:2"),
        ("aclnnFill", "Fill", "0:3"),
        ("aclnnMuls", "Muls", "0:4"),
        (None, None, None),
        ("aclnnMuls", None, "0:6"),
    ]
    assert all(launch.dumped for launch in launches)


def test_a_record_gives_a_size_where_there_was_only_a_guess(varied):
    launch = varied[0][1]
    assert [(arg.size_source, arg.type_source, arg.access) for arg in launch.args[:2]] == [
        ("operator record", "operator record", None),
        ("operator record", "operator record", "out"),
    ]
    assert launch.args[1].after().tolist() == [[2, 4, 6], [8, 10, 12]]
    assert not launch.gaps


def test_absent_and_empty_tensors_do_not_shift_the_others(varied):
    assert tensors_of(varied[0][2]) == [("bfloat16", (3, 4)), ("int8", ()), (None, None)]
    assert tensors_of(varied[0][3]) == [(F16, (5,)), (None, (64,))]


def test_a_record_that_contradicts_the_size_record_is_not_used(varied):
    assert tensors_of(varied[0][4]) == [(None, (6,))] * 2
    assert "scale: the tensors that aclnn describes for this launch do not match" in varied[2]


def test_the_program_sees_no_error_and_its_own_calls_get_the_runtimes_answers(varied):
    assert varied[1] == "[0, 0, 0, 0] 0 no message\n507000 0\n"


def test_commands_show_and_group_by_the_names(shared_work, varied):
    def lines(*arguments, **options):
        return [line.split() for line in shared_work.msdump(*arguments, **options).splitlines()]

    listed = lines("ls", "capture", "--operator", "aclnnM*", "--operator", "Fill")
    assert [line[:5] for line in listed[:3]] == [
        ["LAUNCH", "KERNEL", "OPERATOR", "API", "CALL"],
        ["0:0", "nothing", "-", "aclnnMuls", "0:0"],
        ["0:1", "scale", "Muls", "aclnnMuls", "0:0"],
    ]
    assert [line[0] for line in listed[3:]] == ["0:3", "0:4", "0:6"]
    rows = json.loads(shared_work.msdump("stats", "capture", "--per", "api-name", "--json"))["kernels"]
    assert [(row["api_name"], row["count"], row["calls"]) for row in rows if row["api_name"]] == [
        ("aclnnMuls", 4, 3),
        ("aclnnCustomV2", 1, 1),
        ("aclnnFill", 1, 1),
    ]
    assert ["operator", "Muls", "in", "aclnnMuls,", "which", "began", "with", "0:0"] in lines("show", "capture", "0:1")


def test_diff_names_the_call(work):
    for name, factor in (("a", 2), ("b", 3)):
        script = work.script(PRELUDE + f'    hand_written("aclnnMuls", stream, lambda: scale(factor={factor}))')
        work.msdump("run", "--sim", "-o", name, "--", *script)
    assert "A  0:0 scale (Muls in aclnnMuls)" in work.msdump("diff", "a", "b", status=1)


# The pause makes Python read the launch, and its copies land, before the record exists.
LATE_RECORD = """
    import time

    def overflow():
        device.launch_host("scale", x, z, tiling(6, 2))
        time.sleep(0.3)
        describe(stream, "Muls", (FLOAT, (2, 3)), (FLOAT, (2, 3)))

    hand_written("aclnnMuls", stream, scale)
    ok(device.sync())
    write(x, array("f", [3e38]))
    hand_written("aclnnMuls", stream, overflow)
    ok(device.sync())
"""


@pytest.mark.parametrize("path", [(), ("--wait",)], ids=["queued", "blocking"])
def test_nan_and_fingerprints_wait_for_the_types(work, path):
    launches = work.capture(PRELUDE + LATE_RECORD, "--nan", *path).launches
    assert [launch.dumped for launch in launches] == [False, True]
    work.capture(PRELUDE + LATE_RECORD, "--store", "stats", *path)
    x = json.loads(work.msdump("show", "capture", "0:1", "--json"))["args"][0]
    assert (x["before"]["min"], x["before"]["max"]) == (2, pytest.approx(3e38))


def test_a_launch_is_kept_if_the_program_dies_before_its_record(work):
    body = """
    hand_written("aclnnMuls", stream, scale)
    hand_written("aclnnMuls", stream, lambda: (device.launch_host("nothing", y), device.sync(), os._exit(3)))
    """
    launches = work.capture(PRELUDE + body, "--mode", "flight", status=3).launches
    assert [(launch.api_name, launch.dumped) for launch in launches] == [("aclnnMuls", True)] * 2
    assert tensors_of(launches[0]) == [(F32, (2, 3))] * 2


def test_selection_by_type_and_the_first_launch_of_each_shape(work):
    body = """
    for _ in range(3):
        hand_written("aclnnMuls", stream, scale)
    for _ in range(2):
        generated("aclnnCustom", "Custom", stream, lambda: device.launch_host("nothing", y))
    """
    config = "select: {operator: [Muls, Custom]}\ntrigger: {first: shape}"
    launches = work.capture(PRELUDE + body, "--wait", config=config).launches
    assert [launch.dumped for launch in launches] == [False, True, False, True, False]
    assert "scale: its first launch was not selected" in work.stderr
