"""msdump.ArgsHandleContext, from a captured program to a kernel that runs with the changed arguments."""

import json
import pickle
import struct

import numpy as np
import pytest

import msdump
from msdump import MsdumpError
from msdump._format import CHUNK_BYTES
from support.manual_pages import blocks_of

SCRIPT = f"""
    device, x, tiling = Device(), floats([1, 2, 3, 4]), struct.pack("<ii", 4, 3)
    device.launch("scale", x, floats([0] * 4), Payload(tiling))
    device.launch_host("scale", x, floats([0] * 4), Payload(tiling))
    args = upload(words(x, floats([0] * 4), upload(tiling)))
    fetch("aclrtLaunchKernel", device.function("scale"), 1, args, 24, device.stream)
    operands = struct.pack("<Qf4xQQ", x, 1, floats([0] * 4), floats([0] * 4))
    device.launch("by_value", struct.pack("<ifq", 4, 2, 0), operands)
    device.launch("mark_ends", upload(bytes({2 * CHUNK_BYTES + 8})), {2 * CHUNK_BYTES + 8})
    device.launch("scale", x, floats([0] * 4), Payload(tiling))
    fetch("rtKernelLaunchEx", args, 24, 0, device.stream)
"""
CONFIG = """
    kernels:
      scale:
        tiling: {header: tiling.h}
        args:
          - {name: x, dtype: float32, shape: [4]}
          - {name: z, dtype: float32, shape: [4], access: out}
          - {name: tiling, role: tiling}
      by_value:
        args: [{name: schedule}, {name: operands}]
"""
BY_HANDLE, BY_HOST_ARGS, BY_DEVICE_ARGS, BY_VALUE, LARGE, TRACED, WITHOUT_ARGUMENTS = range(7)
BIASED = """
    scale(__gm__ float* x, __gm__ float* z, __gm__ int32_t* tiling, int8_t sign, float bias, __gm__ float* seen) {
        for (int32_t i = 0; i < tiling[0]; i++) z[i] = (seen[i] += x[i]) * tiling[1] * sign + bias;
    }
"""
EVERY_WAY = pytest.mark.parametrize("number", [BY_HANDLE, BY_HOST_ARGS, BY_DEVICE_ARGS])


@pytest.fixture(scope="module")
def capture(shared_work):
    shared_work.write("tiling.h", "struct Tiling { int count; int factor; };")
    shared_work.kernel_source("biased.cpp", BIASED)
    return shared_work.capture(SCRIPT, "--count=5", config=CONFIG)


def expanded(launch):
    context = launch.args_context()
    assert context.expand(np.int8(-1), "sign") == 3
    context.expand(np.float32(0.5), "bias")
    context.expand(np.full(4, 10, ">f4"), "seen")
    return context


@EVERY_WAY
def test_an_expanded_context_replays_with_a_kernel_that_takes_more(capture, shared_work, number):
    context = expanded(capture.launches[number])
    context.update("seen[3]", 20)
    context.update("tiling.factor", 2)
    assert context.find_tiling() == struct.pack("<ii", 4, 2)
    result = msdump.replay(context, source=shared_work.folder / "biased.cpp", changes={"x[0]": 5})
    assert result.after("z").tolist() == [-29.5, -23.5, -25.5, -47.5]
    assert result.after("seen").tolist() == [15, 12, 13, 24]
    assert (result.verdict, result.findings) == ("different", [])
    assert context.flatten()[0].before().tolist() == [1, 2, 3, 4]


def test_clones_go_their_own_ways_and_the_launch_stays_as_it_was(capture):
    launch = capture.launches[BY_HANDLE]
    context = launch.args_context()
    context.update("x", 2)
    clone = context.clone()
    clone.update("x[1]", 7)
    context.update("tiling", struct.pack("<ii", 2, 10))
    assert msdump.replay(context).after("z").tolist() == [20, 20, 0, 0]
    assert msdump.replay(clone).after("z").tolist() == [6, 21, 6, 6]
    assert pickle.loads(pickle.dumps(clone)).flatten()[0].before().tolist() == [2, 7, 2, 2]
    assert msdump.replay(launch.args_context()).verdict == "identical"


def test_a_saved_context_is_a_capture_that_checks_replays_and_exports(capture, shared_work, work):
    context = expanded(capture.launches[BY_HOST_ARGS])
    context.update("x", np.arange(4))
    saved = context.save(work.folder / "saved")
    assert (saved.id, saved.tiling.fields) == ("0:0", {"count": 4, "factor": 3})
    assert "launch 0:1 of another capture, with changed arguments" in saved.notes[-1]
    work.msdump("check", "saved")
    result = msdump.replay(saved, source=shared_work.folder / "biased.cpp")
    assert result.after("z").tolist() == [-29.5, -32.5, -35.5, -38.5]
    work.msdump("export", "saved", "0", "--to", "npy", "-o", "files")
    files = {path.name: path for path in (work.folder / "files").rglob("*")}
    assert np.load(files["x.before.npy"]).tolist() == [0, 1, 2, 3]
    assert np.load(files["seen.before.npy"]).tolist() == [10] * 4
    assert files["tiling.bin"].read_bytes() == context.find_tiling()
    with pytest.raises(MsdumpError, match="choose a new or empty folder"):
        context.save(work.folder / "saved")


def test_an_added_tensor_reaches_the_vendors_format_as_one_more_input(capture, work):
    context = capture.launches[BY_HANDLE].args_context()
    context.expand(np.arange(3, dtype="i2"))
    context.update("tiling.factor", 9)
    context.save(work.folder / "saved")
    work.msdump("export", "saved", "0", "--to", "mindstudio", "-o", "files")
    files = {path.name: path for path in (work.folder / "files").rglob("*")}
    assert json.loads(files["kernel_config.bin"].read_text())["input_size"] == "16;16;8;6"
    assert files["input_2.bin"].read_bytes() + files["input_3.bin"].read_bytes() == struct.pack("<2i3h", 4, 9, 0, 1, 2)


def test_an_unchanged_context_is_saved_with_its_binary(capture, tmp_path):
    assert msdump.replay(capture.launches[BY_VALUE].args_context().save(tmp_path)).verdict == "identical"


def test_a_change_in_a_large_tensor_keeps_its_other_chunks(capture):
    context = capture.launches[LARGE].args_context()
    for value in range(3):
        context.update(f"0[{CHUNK_BYTES}]", value + 7)
        context.update(f"0[{2 * CHUNK_BYTES + 7}]", value)
    after = msdump.replay(context).after(0)
    assert {at: after[at] for at in np.flatnonzero(after)} == {0: 1, CHUNK_BYTES: 9, 2 * CHUNK_BYTES + 7: 4}


def test_rebuilt_handles_run_in_another_program(capture, shared_work, work):
    work.msdump("sim", "cc", shared_work.folder / "biased.cpp", "-o", "biased.o")
    script = f"""
        import json, msdump, numpy as np
        launches, device = msdump.Capture({str(capture.path)!r}).launches, Device()
        biased = Device(binary=ok(acl.rt.binary_load_from_file("biased.o", [])))

        def run(context, function, output):
            tensors = [arg for arg in context.flatten() if arg.kind == "pointer"]
            addresses = {{arg: upload(arg.before().tobytes()) for arg in tensors}}
            handle = context.rebuild(function, addresses)
            device.handle("nothing", 0)
            ok(acl.rt.launch_kernel_with_config(function, 1, device.stream, [], handle, 0))
            ok(device.sync())
            print(json.dumps(read_floats(addresses[tensors[output]], 4)))

        for number in range(3):
            context = launches[number].args_context()
            run(context, device.function("scale"), 1)
            for value in (np.int8(2), np.float32(number), np.ones(4, "f4")):
                context.expand(value)
            run(context, biased.function("scale"), 1)
        run(launches[{BY_VALUE}].args_context(), device.function("by_value"), 1)
    """
    work.capture(script, "--mode", "trace")
    scaled = [[[3, 6, 9, 12], [12 + bias, 18 + bias, 24 + bias, 30 + bias]] for bias in range(3)]
    assert list(map(json.loads, work.stdout.splitlines())) == [*scaled[0], *scaled[1], *scaled[2], [3, 5, 7, 9]]


def test_a_traced_launch_has_a_context_without_tensors(capture, tmp_path):
    context = capture.launches[TRACED].args_context()
    context.update("tiling.count", 1)
    assert context.save(tmp_path).tiling.fields == {"count": 1, "factor": 3}
    with pytest.raises(MsdumpError, match="memory behind x was not saved"):
        context.update("x", 1)
    with pytest.raises(MsdumpError, match="not dumped"):
        context.expand(np.ones(1))
    with pytest.raises(MsdumpError, match="no recorded arguments"):
        capture.launches[WITHOUT_ARGUMENTS].args_context()


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("update", ("y", 1), "no such argument"),
        ("update", ("x", b"short"), "has 5 bytes, and the argument has 16"),
        ("update", ("x", None), "not a number"),
        ("update", ("launch.block_dim", 2), "give it to `replay`"),
        ("expand", (7,), r"np.int32\(7\)"),
        ("expand", (b"",), "empty"),
        ("expand", (np.array(["text"]),), "a kernel cannot take"),
        ("expand", (b"1", "x"), "named x already"),
        ("expand", (b"1", "3"), "not a name"),
        ("expand", (bytes(1 << 16),), "at most"),
        ("rebuild", (0, {}), "not a function handle"),
        ("rebuild", (1, {"x": 8}), "address of z is not valid in this process"),
        ("rebuild", (1, {"x": 8, "zz": 8}), "no tensor zz"),
        ("rebuild", (1, {"x": 8, "z": -1}), "not an address"),
    ],
)
def test_a_refused_call_names_the_cause_and_changes_nothing(capture, method, arguments, message):
    context = capture.launches[BY_HANDLE].args_context()
    with pytest.raises(MsdumpError, match=message):
        getattr(context, method)(*arguments)
    assert repr(context) == "<ArgsHandleContext of launch 0:0>"


def test_the_example_in_the_manual_runs(capture, work, monkeypatch):
    example = "".join(blocks_of("docs/reference/python.md", "python"))
    (work.folder / "capture").symlink_to(capture.path)
    monkeypatch.chdir(work.folder)
    names = {}
    exec(example, names)
    assert names["products"].tolist() == [6, 12, 18, 24]
    assert [arg.name for arg in msdump.Capture("biased").launch(0).args[3:]] == ["bias", "products"]
