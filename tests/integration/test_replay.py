"""Verdicts, on one capture that holds a launch for each case."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

import msdump
from msdump._paths import sim_home
from support.workspace import MSDUMP

SCRIPT = """
    device = Device()
    x, y, z = floats([1, 2, 3, 4]), floats([10, 20, 30, 40]), floats([0] * 4)
    device.launch("add", x, y, z, 4)
    device.launch("add", x, y, z, 4)
    device.launch("double_in_place", floats([1, 2, 3]), 3)
    both = floats([1] * 5)
    device.launch("accumulate", both, both + 4, 4)
    device.launch("nothing", x)
    span = floats([0] * 4)
    device.launch("fill_range", span, span + 16)
    device.launch("store_low_bits", malloc(64) + 24)
    ok(device.sync())
"""
ADD, ADD_AGAIN, IN_PLACE, OVERLAP, EMPTY, RANGE, ALIGNMENT = range(7)
SIGNATURE = """
    kernels:
      add:
        args:
          - {name: x, dtype: float32, shape: [n], access: in}
          - {name: y, dtype: float32, shape: [n], access: in}
          - {name: z, dtype: float32, shape: [2, 2], access: out}
          - {name: n, dtype: int64}
"""


@pytest.fixture(scope="module")
def capture(shared_work):
    return shared_work.capture(SCRIPT)


@pytest.fixture
def typed(capture, work):
    return msdump.Capture(capture.path, work.write("types.yaml", SIGNATURE))


def add_with(work, body):
    return work.kernel_source("other.cpp", f"add(float* x, float* y, float* z, int64_t n) {{ {body}; }}")


@pytest.mark.parametrize(
    ("number", "arg", "expected"),
    [
        (ADD, 2, [11, 22, 33, 44]),
        (ADD_AGAIN, 2, [11, 22, 33, 44]),
        (IN_PLACE, 0, [2, 4, 6]),
        (OVERLAP, 0, [1, 2, 3, 4, 5]),
        (RANGE, 0, [7, 7, 7, 7]),
    ],
    ids=["add", "answer_already_there", "in_place", "overlapping", "end_pointer"],
)
def test_identical(capture, number, arg, expected):
    result = msdump.replay(capture.launches[number])
    assert result.verdict == "identical"
    assert result.after(arg).view("f4").tolist() == expected


def test_alignment_is_kept(capture):
    result = msdump.replay(capture.launches[ALIGNMENT])
    assert (result.verdict, result.after(0)[:8].view("u8").item()) == ("identical", 24)


def test_empty_kernel_is_never_identical(capture, typed, work):
    assert msdump.replay(capture.launches[EMPTY]).verdict == "unchecked"
    empty = add_with(work, "")
    for launches in (capture.launches, typed.launches):
        assert msdump.replay(launches[ADD], source=empty).verdict == "different"
        result = msdump.replay(launches[ADD_AGAIN], source=empty)
        assert result.verdict == "unchecked"
        assert "held the expected values before the launch" in result.reason


def test_kernel_that_rewrites_only_part_of_an_answer_that_was_there_is_unchecked(typed, work):
    assert msdump.replay(typed.launches[ADD_AGAIN], source=add_with(work, "z[0] = x[0] + y[0]")).verdict == "unchecked"


def test_mismatch_gives_count_first_position_and_largest_error(typed, work):
    result = msdump.replay(typed.launches[ADD], source=add_with(work, "z[0] = 11, z[1] = 22, z[2] = 30, z[3] = 49"))
    (mismatch,) = result.mismatches
    assert result.verdict == "different"
    assert (mismatch.name, mismatch.count, mismatch.first_index, mismatch.max_error) == ("z", 2, (1, 0), 5)
    assert (mismatch.expected, mismatch.actual) == (33, 30)


def test_rounding_difference_is_close_only_when_the_type_is_known(capture, typed, work):
    source = add_with(work, "for (int i = 0; i < n; i++) z[i] = (x[i] + y[i]) * 1.0000002f")
    assert msdump.replay(typed.launches[ADD], source=source).verdict == "close"
    assert msdump.replay(capture.launches[ADD], source=source).verdict == "different"


def test_write_past_a_declared_size_fails_and_past_a_guessed_one_is_unchecked(capture, typed, work):
    source = add_with(work, "for (int i = 0; i < n; i++) z[i] = x[i] + y[i]; z[100] = 1")
    declared, guessed = (msdump.replay(each.launches[ADD], source=source) for each in (typed, capture))
    assert (declared.verdict, guessed.verdict) == ("failed", "unchecked")
    assert "writes 4 bytes at offset 400 of z" in declared.findings[0].message
    assert declared.findings[0].file == str(source)


def test_read_past_a_guessed_size_is_unchecked(capture, work):
    result = msdump.replay(capture.launches[ADD], source=add_with(work, "z[0] = x[100]"))
    assert (result.verdict, [finding.kind for finding in result.findings]) == ("unchecked", ["out-of-bounds-read"])


def test_write_to_a_declared_input_is_a_finding(typed, work):
    source = add_with(work, "for (int i = 0; i < n; i++) z[i] = x[i] += y[i]")
    assert [finding.kind for finding in msdump.replay(typed.launches[ADD], source=source).findings] == ["input-written"]


def test_acl_engine_speaks_to_the_installed_runtime(capture, work):
    replay = ("replay", capture.path, ADD, "--engine=acl")
    work.env = {name: value for name, value in work.env.items() if not name.startswith(("ASCEND_", "LD_LIBRARY"))}
    assert "identical" in work.msdump(*replay, env={"ASCEND_HOME_PATH": str(sim_home())})
    work.write("broken/libascendcl.so", "not a library")
    work.msdump(*replay, env={"LD_LIBRARY_PATH": "broken"}, status=2)
    assert "cannot load the runtime" in work.stderr


def test_kernel_built_by_someone_else_needs_trust(capture, work):
    stranger = {"XDG_STATE_HOME": str(work.folder / "state")}
    work.msdump("replay", capture.path, ADD, env=stranger, status=2)
    assert "--trust" in work.stderr
    assert "identical" in work.msdump("replay", capture.path, ADD, "--trust", env=stranger)


def test_model_stands_in_for_the_kernel(capture, typed, work):
    launch = typed.launches[ADD]
    assert msdump.replay(launch, model=lambda x, y: x + y).verdict == "identical"
    assert msdump.replay(launch, model=lambda x, y: {"z": x - y}).verdict == "different"
    with pytest.raises(msdump.MsdumpError, match="x, y, z, n"):
        msdump.replay(launch, model=lambda weights: None)
    work.write("model.py", "def double(arg0):\n    arg0.view('f4')[:] *= 2\ndef broken():\n    1 / 0\n")
    assert "identical" in work.msdump("replay", capture.path, IN_PLACE, "--model=model.py:double")
    assert "model.py:4" in work.msdump("replay", capture.path, IN_PLACE, "--model=model.py:broken", status=1)


def test_command_replays_all_saves_tensors_and_reports_the_worst(capture, work):
    shutil.copytree(capture.path, work.folder / "moved")
    results = json.loads(work.msdump("replay", "moved", "--json", "--save=saved", status=2))["results"]
    assert [result["verdict"] for result in results] == ["unchecked" if n == EMPTY else "identical" for n in range(7)]
    assert np.load(work.folder / "saved/0-2/arg0.npy").view("f4").tolist() == [2, 4, 6]


def test_show_gives_types_and_statistics(capture, work):
    config = work.write("types.yaml", SIGNATURE)
    z = json.loads(work.msdump("show", capture.path, "0:0", "-c", config, "--json"))["args"][2]
    assert (z["name"], z["dtype"], z["shape"]) == ("z", "float32", [2, 2])
    assert z["after"] == {
        "min": 11,
        "max": 44,
        "mean": 27.5,
        "nan_count": 0,
        "inf_count": 0,
        "norm": pytest.approx(3630**0.5),
    }
    assert "after 11 44 27.5 0 0" in " ".join(work.msdump("show", capture.path, "0", "-c", config).split())
    listed = json.loads(work.msdump("ls", capture.path, "--json"))["launches"]
    assert [launch["kernel"] for launch in listed[:3]] == ["add", "add", "double_in_place"]
    work.msdump("show", capture.path, "7", status=2)
    assert "0:0 to 0:6" in work.stderr


def test_signature_given_afterwards_cannot_ask_for_more_than_was_saved(capture, work):
    work.msdump("show", capture.path, "0", "-c", work.write("c.yaml", SIGNATURE.replace("[2, 2]", "[9]")), status=2)
    assert "z is declared as 36 bytes" in work.stderr


def test_kernel_that_reads_the_padding_between_appended_values_is_unchecked(work):
    script = """
        device = Device()
        device.handle("nothing", 0, 2**64 - 1)
        device.launch("store_second", upload(bytes(4)), bytes(4), b"\\1\\0\\0\\0")
    """
    result = msdump.replay(work.capture(script).launches[0])
    assert (result.verdict, [finding.kind for finding in result.findings]) == ("unchecked", ["padding-read"])


def test_source_replays_only_its_own_kernels_and_a_missing_one_is_said_once(capture, work):
    source = add_with(work, "for (int i = 0; i < n; i++) z[i] = x[i] + y[i]")
    assert work.msdump("replay", capture.path, "--source", source).endswith("2 identical\n")
    assert "left out 5 launches" in work.stderr
    assert work.msdump("replay", capture.path, ADD, ADD_AGAIN, "--source=missing.cpp", status=2) == ""


def test_model_cannot_spoil_the_output_the_status_or_the_timeout(capture, work):
    work.write("models/factor.py", "FACTOR = 2")
    model = """
        import sys, time
        from factor import FACTOR
        def chatty(arg0): print("hello"); arg0.view("f4")[:] *= FACTOR
        def quits(): sys.exit(0)
        def stalls(): time.sleep(1000)
    """
    replay = ("replay", capture.path, IN_PLACE, "--json", "--model")
    path = work.write("models/model.py", model)
    assert json.loads(work.msdump(*replay, f"{path}:chatty"))["results"][0]["verdict"] == "identical"
    assert "ended its process" in work.msdump(*replay, f"{path}:quits", status=1)
    assert "still running" in work.msdump(*replay, f"{path}:stalls", "--timeout=0.1", status=1)
    work.msdump(*replay, f"{path}:chatty", "--timeout=nan", status=2)


def test_closed_pipe_is_not_a_difference(capture):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*MSDUMP, "ls", capture.path], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_launches_are_found_in_their_sequence(capture):
    assert capture.launches.index(capture.launch("0:3")) == 3


def test_a_saved_float8_tensor_loads_again(work):
    config = "kernels: {mark_ends: {args: [{name: x, dtype: float8_e5m2, shape: [4]}, {name: count}]}}"
    capture = work.capture('Device().launch("mark_ends", upload(bytes([1, 2, 3, 4])), 4)', config=config)
    (path,) = msdump.replay(capture.launches[0]).save(work.folder / "saved")
    assert np.load(path).tobytes() == bytes([2, 2, 3, 6])
