"""Arguments by name, filters, diff, printing and torch."""

import copy
import inspect
import json
import pickle
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import msdump
from msdump._store.process import Process

SCRIPT = """
    device, x = Device(), floats([1, 2, 3, 4])
    device.launch("scale", x, floats([0] * 4), Payload(struct.pack("<ii", 4, int(os.environ["FACTOR"]))))
    other = ok(acl.rt.create_stream())
    device.launch("double_in_place", floats([1, 2]), 2, stream=other)
    acl.rt.synchronize_stream(other)
    for _ in range(50):
        device.launch("nothing", x)
    if os.environ["FACTOR"] == "3":
        device.launch("crash", x)
    device.sync()
"""
CONFIG = """
    kernels:
      scale:
        args:
          - {name: x, dtype: float32, shape: [4], access: in}
          - {name: z, dtype: float32, shape: [4], access: out}
          - {name: settings, dtype: int32, shape: [2], role: tiling}
"""


@pytest.fixture(scope="module")
def one(shared_work):
    """Only its first launch is dumped."""
    made = shared_work.capture(SCRIPT, "--kernel", "scale", config=CONFIG, env={"FACTOR": "2"})
    return msdump.Capture(made.path.rename(shared_work.folder / "one"))


@pytest.fixture(scope="module")
def several(shared_work):
    made = shared_work.capture(SCRIPT, "--kernel", "[sdc]*", config=CONFIG, env={"FACTOR": "3"})
    return msdump.Capture(made.path.rename(shared_work.folder / "several"))


def test_arguments_are_a_list_that_knows_names(one):
    args = one.launch(0).args
    assert isinstance(args, list)
    assert args["z"] is args[1] is args[-2]
    assert args[:2] == [args["x"], args["z"]]
    assert ("x" in args, "y" in args, args[0] in args) == (True, False, True)
    assert repr(args["x"]) == "<Argument 0 x pointer float32[4], 16 bytes>"
    for twin in (copy.deepcopy(args), pickle.loads(pickle.dumps(args)), one.launch(0).args_context().flatten()):
        assert twin["x"].before().tolist() == [1, 2, 3, 4]
    for kind in (KeyError, msdump.MsdumpError):
        with pytest.raises(kind, match=r"^no argument is named 'y'; the names are: x, z, settings$"):
            args["y"]
    with pytest.raises(IndexError):
        args[3]


def test_filters_mean_what_those_of_ls_mean(several, shared_work):
    stream = several.launch(1).stream
    for filters, flags, count in (
        ({"kernel": ["sc*", "crash"]}, ("--kernel", "sc*", "--kernel", "crash"), 2),
        ({"dumped": True}, ("--state", "dumped"), 3),
        ({"dumped": False}, ("--state", "traced"), 50),
        ({"failed": True}, ("--state", "failed"), 1),
        ({"stream": stream, "device": [0, 1]}, ("--stream", stream, "--device", "0,1"), 1),
        ({"process": 0, "rank": 0}, ("--process", 0, "--rank", 0), 53),
        ({"process": 1}, ("--process", 1), 0),
        ({"operator": "aclnn*"}, ("--operator", "aclnn*"), 0),
        ({"tiling_key": "1-3"}, ("--tiling-key", "1-3"), 0),
    ):
        listed = json.loads(shared_work.msdump("ls", several.path, "--json", *flags))["launches"]
        assert [each.id for each in several.launches.filter(**filters)] == [each["id"] for each in listed]
        assert len(listed) == count


def test_filtered_launches_are_a_sequence(several):
    traced = several.launches.filter(failed=False).filter(dumped=False)
    expected = several.launches[2:52]
    assert (traced[3], traced[-1], len(traced)) == (expected[3], expected[-1], 50)
    for part in (slice(2, 5), slice(None, None, -7), slice(-3, None), slice(40, 99), slice(0, 0), slice(5, 1, -1)):
        assert several.launches.filter(kernel="nothing")[part] == expected[part]
    assert list(reversed(traced)) == expected[::-1]
    with pytest.raises(IndexError):
        traced[50]
    assert not several.launches.filter(kernel=[])
    assert repr(several.launches.filter(dumped=True)) == "<Launches: 0:0 scale, 0:1 double_in_place, 0:52 crash>"


def test_a_filter_reads_no_further_than_it_must(several, monkeypatch):
    read, pick = [], Process.pick
    monkeypatch.setattr(Process, "pick", lambda *args: (read.append(each) or each for each in pick(*args)))
    wanted = several.launches.filter(kernel="nothing")
    assert read == []
    assert wanted[0].id == "0:2"
    assert {each.id for each in read} == {"0:0", "0:1", "0:2"}


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"device": "0"}, "give a whole number"),
        ({"kernel": 3}, "give a pattern"),
        ({"dumped": "yes"}, "give True or False"),
        ({"tiling_key": "x"}, "tiling key"),
        ({"scope": "step*"}, "msdump run --scope"),
    ],
)
def test_a_wrong_filter_is_refused_at_once(one, filters, message):
    with pytest.raises(msdump.MsdumpError, match=message):
        one.launches.filter(**filters)


def test_replay_needs_no_id_for_the_only_dumped_launch(one, several):
    assert msdump.replay(one.path).launch == one.launch() == one.launch(0)
    advice = r'several dumped launches: choose one of them, for example capture.launch\("0:0"\)'
    with pytest.raises(msdump.MsdumpError, match=advice):
        msdump.replay(several)
    reports = msdump.replay_all(several, model=lambda missing: None)
    assert [report.launch for report in reports] == ["0:0", "0:1", "0:52"]


def test_replay_shows_its_keywords():
    parameters = inspect.signature(msdump.replay).parameters
    assert list(parameters)[:3] == ["launch", "engine", "source"]
    assert pickle.loads(pickle.dumps(msdump.replay)) is msdump.replay
    with pytest.raises(TypeError, match="unexpected keyword argument 'sauce'"):
        msdump.replay(None, sauce="add.cpp")


def test_a_result_prints_what_the_command_prints(one, shared_work):
    result = msdump.replay(launch=one, changes={"settings[0]": 3, "x[0]": 1.0000001})
    changes = ("--set", "settings[0]=3", "--set", "x[0]=1.0000001")
    assert f"{result}\n" == shared_work.msdump("replay", one.path, *changes, status=1)
    assert repr(result).startswith("<ReplayResult 0:0  scale  different\n  z: 2 of 4 elements differ")
    [mismatch], [finding] = result.mismatches, result.findings
    assert f"\n  {mismatch}\n  {finding}\n" in str(result)
    assert repr(result.mismatches) == f"[<Mismatch {mismatch}>]"
    assert repr(finding).startswith(f"<Finding {finding.file}:{finding.line}: warning: unwritten-output: ")
    assert result
    assert not result.ok


def test_printing_tells_near_numbers_apart_and_obeys_no_control_code():
    mismatch = msdump.Mismatch(0, "z\x1b[2J", 1, 1, 1, (0,), 78.0, 78.00000762939453, 7.6e-6, dtype="float32")
    assert str(mismatch).startswith("z\\x1b[2J: 1 of 1 elements differ; first at [0]: expected 78, replayed 78.00001;")
    assert str(msdump.Finding("fault", "a\nb")) == "warning: fault: a\\nb"


def test_diff(one, several, shared_work):
    result = msdump.diff(one, str(several.path))
    assert (result.verdict, result.ok) == ("different", False)
    assert (result.first.a, result.first.b, result.first.cause) == (one.launch(0), several.launch(0), "tiling")
    assert f"{result}\n" == shared_work.msdump("diff", one.path, several.path, status=1)
    assert repr(result.first).startswith("<Difference in tiling of A 0:0 scale and B 0:0 scale: ")
    with pytest.raises(TypeError, match="test its `ok`"):
        bool(result)

    partly_dumped = msdump.diff(one, one)
    assert (partly_dumped.verdict, partly_dumped.ok, partly_dumped.first) == ("unchecked", False, None)
    assert sum(partly_dumped.not_compared.values()) == 51
    one.launch().args_context().save(shared_work.folder / "whole")
    assert msdump.diff(shared_work.folder / "whole", shared_work.folder / "whole").ok
    with pytest.raises(msdump.MsdumpError, match="a tolerance must be"):
        msdump.diff(one, one, rtol=-1)


def test_torch_and_dask_are_imported_only_when_they_are_used():
    code = "import sys, msdump; [getattr(msdump, name) for name in dir(msdump)]; msdump.testing.assert_replays; "
    code += "print({'torch', 'dask', 'distributed'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_to_torch_says_what_is_missing(one, monkeypatch):
    with pytest.raises(msdump.MsdumpError, match="it was not saved"):
        msdump.to_torch(one.launch(2).args[0].before())
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(msdump.MsdumpError, match="pip install torch"):
        msdump.to_torch(np.zeros(1))


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed; it is no dependency of msdump")


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float16"])
def test_every_bit_pattern_reaches_torch_and_comes_back(torch, one, name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    array = np.arange(1 << 8 * dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype).reshape(16, -1)
    tensor = msdump.to_torch(array)
    assert (tensor.dtype, tensor.shape) == (getattr(torch, name), array.shape)
    with np.errstate(invalid="ignore"):
        assert np.array_equal(tensor.float().numpy(), array.astype(np.float32), equal_nan=True)
    assert torch.equal(msdump.to_torch(array[::-1, 1::2]).view(torch.uint8), _bytes_of(torch, array[::-1, 1::2]))
    assert torch.equal(msdump.to_torch(array[:1, :1][::-1]), tensor[:1, :1])

    context = one.launch().args_context()
    context.expand(tensor, "added")
    added = context.flatten()["added"]
    assert (added.dtype, added.before().tobytes()) == (name, array.tobytes())


def _bytes_of(torch, array):
    return torch.from_numpy(array.copy().view(np.uint8))


def test_a_reference_in_torch_and_a_saved_bfloat16_tensor(torch, one, shared_work, tmp_path):
    config = shared_work.write("halves.yaml", CONFIG.replace("float32, shape: [4]", "bfloat16, shape: [8]"))
    launch = msdump.Capture(one.path, config).launch()
    result = msdump.replay(launch, reference=lambda x: msdump.to_torch(x) * 2)
    assert result.verdict == "identical"
    saved = msdump.to_torch(np.load(result.save(tmp_path)[1], mmap_mode="r"))
    assert (saved.dtype, saved.tolist()) == (torch.bfloat16, [0, 2, 0, 4, 0, 6, 0, 8])
