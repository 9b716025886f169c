import json
import os
import re
import stat
import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import msdump
from msdump import _format as fmt
from msdump._cli import _msdump
from msdump._store.blobs import content_hash
from msdump._store.writer import CaptureWriter
from support.captures import damage_blob, packed_blobs
from support.manual_pages import blocks_of

SCRIPT = """
    device = Device()
    x = floats([1, 2, 3, 4])
    device.launch("add", x, floats([5, 6, 7, 8]), floats([0] * 4), 4)
    device.launch_host("scale", x, floats([9] * 4), Payload(struct.pack("<2i", 3, 10)))
    device.launch("accumulate", x, x + 4, 0)
    device.launch_host("double_list", Payload(words(24, 1 | 1 << 32, 4, x)), 1)
    device.launch_host("double_through", upload(words(0, upload(words(0, x)))))
    device.launch_host("store_words", upload(bytes(16)), 0, Payload(words(77)))
    ok(device.sync())
"""
ADD, SCALE, ALIASED, LIST, CHAIN, NULL = range(6)
SIGNATURES = """
    kernels:
      add:
        args: [{name: ../x, dtype: float32, shape: [2, 2]}, {name: Y, dtype: float32}, {name: y, dtype: float32},
               {name: count, kind: value, dtype: int64}]
      scale:
        args: [{name: x, dtype: float32, shape: [2, 2], access: in}, {name: z, dtype: float32, shape: [4], access: out},
               {name: t, role: tiling}]
        tiling: {header: tiling.h}
      double_list: {args: [{name: xs, kind: list, dtype: float32}]}
      double_through: {args: [{name: holder, pointers: [8]}]}
"""


@pytest.fixture(scope="module")
def capture(shared_work):
    shared_work.write("tiling.h", "struct Tiling { int count; int factor; };")
    shared_work.write("signatures.yaml", SIGNATURES)
    return shared_work.capture(SCRIPT)


@pytest.fixture(scope="module")
def named(capture, shared_work):
    """The same launches, with the signatures applied."""
    shared_work.msdump("export", capture.path, "--to=capture", "-o", "named", "-c", "signatures.yaml")
    return shared_work.folder / "named"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(source, *arguments, to, out="out", status=0):
    """Returns the remarks. It runs in this process, since starting Python would take most of the time."""
    before = sorted(Path().rglob("*"))
    result = CliRunner().invoke(
        _msdump, ["export", *map(str, (source, *arguments)), "--to", to, "-o", out], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    if status:
        assert sorted(Path().rglob("*")) == before
    return result.stderr


def read_json(path):
    return json.loads(Path(path).read_text())


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in (Path(folder), *Path(folder).rglob("*"))}


def tensor(data, **facts):
    return bytes(data), facts


def synthetic(*tensors, ffts=False, soc="Ascend910B1", image=b"code", sidecar=b"", options=(), **changes):
    """A capture of one launch, for what the simulated runtime does not produce. None stands for a null pointer."""
    writer = CaptureWriter(Path("in"), "overwrite")
    put, words, args, regions = writer.blobs.put_content, [0] * ffts, [], []
    for data, facts in (each or (b"", {}) for each in tensors):
        address = (len(words) + 1 << 40) * bool(data)
        args.append(fmt.ArgRecord("pointer", 8 * len(words), 8, address, len(data), "metadata", **facts))
        regions += [fmt.Region(address, put(data), put(data))] * bool(data)
        words.append(address)
    slots = [fmt.SystemSlot(0, "ffts")] * ffts
    block = fmt.ArgBlock(struct.pack(f"<{len(words)}Q", *words), [fmt.Param(8 * ffts, 8 * len(args))], slots)
    binary = fmt.BinaryRecord("file", put(image), "k.o", put(sidecar) if sidecar else None, list(options))
    record = fmt.LaunchRecord(0, "k", "api", 4, 1, 1, 3, 1, block=block, args=args, dump=fmt.Dump(regions, binary))
    writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1, soc=soc)).append([replace(record, **changes)])
    return "in"


def test_flags_launches_and_existing_files(capture):
    assert "--nd applies to --to npy" in export(capture.path, "--nd", to="msprof", status=2)
    assert "--soc applies to --to opc" in export(capture.path, "--soc=", to="npy", status=2)
    assert "standard output" in export(capture.path, to="perfetto", out="-", status=2)
    assert "has no launch 99" in export(capture.path, 99, to="npy", status=2)
    assert "not dumped (too big)" in export(synthetic(dump=None, reason="too big"), 0, to="npy", status=2)
    assert "no dumped launch" in export("in", to="mindstudio", status=2)

    Path("mine").mkdir()
    Path("mine/notes").write_text("keep")
    for to in ("npy", "capture", "perfetto"):
        for out in ("mine", "mine/notes", "mine/notes/below"):
            export(capture.path, ADD, to=to, out=out, status=2)
    assert Path("mine/notes").read_text() == "keep"

    Path("empty").mkdir()
    export(capture.path, ADD, ADD, to="npy", out="empty")
    assert Path("empty/arg0.before.npy").exists()
    assert not list(Path("empty").glob(".*"))
    # The first launch is written before the second is refused.
    export(capture.path, SCALE, ADD, to="mindstudio", out="new/parent/out", status=2)


def test_empty_folder_of_another_user(capture, monkeypatch):
    def chmod_as_stranger(path, mode):
        if path == Path("mount"):
            raise PermissionError
        os.chmod(path, mode)  # noqa: PTH101

    Path("mount").mkdir()
    monkeypatch.setattr(Path, "chmod", chmod_as_stranger)
    export(capture.path, ADD, to="npy", out="mount")
    assert modes("mount/arg0.before.npy") == {0o600}


def test_damaged_blob_leaves_nothing():
    source = synthetic(tensor(b"abcd"))
    damage_blob(source, content_hash(b"abcd"))
    for to in ("npy", "capture", "msprof"):
        assert "is damaged" in export(source, to=to, status=2)


@pytest.mark.parametrize("umask", [0, 0o077])
def test_modes_ignore_the_umask(capture, umask):
    old = os.umask(umask)
    try:
        for to in ("npy", "capture", "perfetto", "mindstudio", "msprof", "reproducer"):
            export(capture.path, SCALE, NULL, to=to, out=f"{to}/below")
    finally:
        os.umask(old)
    assert modes("npy") == modes("capture") == modes("perfetto") == modes("reproducer") == {0o700, 0o600}
    assert modes("mindstudio") == modes("msprof") == {0o750, 0o640}


def test_npy_is_named_typed_and_shaped(named):
    export(named, to="npy")
    add, scale, _, tensors, *_ = sorted(Path("out").iterdir())
    assert (add.name, scale.name) == ("0-0_add", "0-1_scale")
    x = np.load(add / "x.before.npy")
    assert (x.dtype, x.tolist()) == ("float32", [[1, 2], [3, 4]])
    # Y and y would be one file where case is ignored.
    assert np.load(add / "arg2.after.npy").tolist() == [6, 8, 10, 12]
    assert np.load(add / "count.before.npy").item() == 4
    first = read_json(add / "launch.json")["args"][0]
    assert (first["name"], first["before"]) == ("../x", "x.before.npy")
    assert read_json(scale / "tiling.json") == {"count": 3, "factor": 10}
    assert (scale / "tiling.bin").read_bytes() == struct.pack("<2i", 3, 10)
    assert np.load(tensors / "xs-0.after.npy").tolist() == [2, 2, 3, 4]


def test_manifest_says_that_the_launch_failed():
    export(synthetic(tensor(b"a"), error=507035, reason="the kernel failed"), to="npy")
    facts = read_json("out/launch.json")
    assert (facts["error"], facts["reason"]) == (507035, "the kernel failed")


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_every_bit_of_a_type_that_numpy_lacks_survives(dtype):
    item = np.dtype(getattr(ml_dtypes, dtype))
    data = np.arange(256**item.itemsize, dtype=f"u{item.itemsize}").tobytes()
    remarks = export(synthetic(tensor(data, name="x", dtype=dtype, shape=[2, 256**item.itemsize // 2])), to="npy")
    assert f"view(ml_dtypes.{dtype})" in remarks
    loaded = np.load("out/x.before.npy")
    assert (loaded.dtype.names, len(loaded), loaded.view(item).tobytes()) == ((dtype,), 2, data)

    (example,) = blocks_of("docs/reference/export.md", "python")
    names = {}
    exec(example, names)
    assert names["x"].dtype == item


@pytest.mark.parametrize(("dtype", "width"), [("int16", 16), ("int8", 32), ("float32", 8)])
def test_fractal_nz_becomes_nd(dtype, width, monkeypatch):
    monkeypatch.setattr("msdump._export.npy.CHUNK_BYTES", 1000)
    nd = np.random.default_rng(0).integers(-100, 100, (2, 48, 2 * width)).astype(dtype)
    # Fractals run down the columns, and the elements of each along its rows.
    fractals = [m[r : r + 16, c : c + width] for m in nd for c in (0, width) for r in (0, 16, 32)]
    data, shape = b"".join(each.tobytes() for each in fractals), [2, 2, 3, 16, width]
    source = synthetic(tensor(data, dtype=dtype, shape=shape, format="FRACTAL_NZ"), tensor(b"ab", format="ND"))
    export(source, "--nd", to="npy")
    assert np.array_equal(np.load("out/arg0.after.npy"), nd)
    assert [arg["format"] for arg in read_json("out/launch.json")["args"]] == ["ND", "ND"]
    export(source, to="npy", out="stored")
    assert np.load("stored/arg0.before.npy").tobytes() == data

    shapeless = synthetic(tensor(data, name="w", dtype=dtype, format="FRACTAL_NZ"))
    assert "cannot convert w" in export(shapeless, "--nd", to="npy", out="other", status=2)


def test_capture_shows_and_replays_like_the_original(capture, named, work):
    remarks = export(named, LIST, SCALE, to="capture")
    assert "launch 0:3 is now 0:1" in remarks
    assert "holds the launches' data" in remarks
    scale, tensors = msdump.Capture("out").launches
    assert (scale.args[0].name, scale.tiling.fields) == ("x", {"count": 3, "factor": 10})
    assert tensors.args[0].members[0].dtype == "float32"
    assert "it was launch 0:1" in work.msdump("show", "out", 0)
    assert "2 identical" in work.msdump("replay", "out")

    launches = Path("out/processes/0/launches.jsonl").read_text()
    kept = set(packed_blobs("out"))
    assert kept == {name for blobs in re.findall(r'"blobs":(\[.*?\])', launches) for name in json.loads(blobs)}
    assert set(packed_blobs(capture.path)) - kept


EPOCH = 1_800_000_000_000_000_000


@pytest.fixture
def profiled():
    """Two ranks on two hosts with one pid. Launch 3 overlaps launch 2 on its stream, and launch 4 has no time."""
    writer = CaptureWriter(Path("in"), "refuse")
    culprits = ["launch 0:1 (k1) failed", "launch 1:2 (k2) failed"]
    writer.write_run(fmt.RunRecord("0", "a", ["job"], "trace", EPOCH, 1, culprits=culprits))
    for rank, host in enumerate("ab"):
        process = writer.add_process(fmt.ProcessRecord(writer.run_id, host, 7, rank=rank, simulated=bool(rank)))
        names = ['"<k0>\n', "k1", "k2", "k3", "k4"]
        process.append([fmt.LaunchRecord(n, names[n], "api", 1, EPOCH + n, 1, 0, 1 + (n == 1)) for n in range(5)])
        process.append_timings([(0, EPOCH + 1, 999), (1, EPOCH + 500, 3001), (2, EPOCH + 1000, 500)])
        process.append_timings([(3, EPOCH + 1200, 700)])
    return "in"


def test_capture_keeps_times_and_culprits_under_new_numbers(profiled):
    export(profiled, "1:4", "1:2", to="capture")
    small = msdump.Capture("out")
    assert [(each.id, each.rank, each.duration_ns) for each in small.launches] == [("0:0", 1, 500), ("0:1", 1, None)]
    assert small.launches[0]._stored.timing.start_ns == EPOCH + 1000
    assert small._stored.culprits() == {"0:0": "launch 0:0 (k2) failed"}


def test_perfetto_has_one_slice_per_launch(profiled):
    remarks = export(profiled, to="perfetto")
    assert "no kernel time for 2 launches" in remarks
    assert "CPU times" in remarks
    events = read_json("out")["traceEvents"]
    slices = {event["args"]["launch"]: event for event in events if event["ph"] == "X"}
    names = {(event["pid"], event["tid"]): event["args"]["name"] for event in events if event["ph"] == "M"}
    assert len(slices) + len(names) == len(events)
    assert list(slices) == [f"{process}:{number}" for process in range(2) for number in range(5)]
    assert slices["0:0"]["name"] == '"<k0>\n'
    assert [(each["ts"], each["dur"], names[each["pid"], each["tid"]]) for each in list(slices.values())[:5]] == [
        (0, 0.999, "device 0 stream 0x1 (device time)"),
        (0.499, 3.001, "device 0 stream 0x2 (device time)"),
        (0.999, 0.5, "device 0 stream 0x1 (device time)"),
        (1.199, 0.7, "device 0 stream 0x1 (device time), overlapping"),
        (0.003, 0, "device 0 stream 0x1 (host launch time)"),
    ]
    other = slices["1:0"]
    assert "CPU time" in names[other["pid"], other["tid"]]
    assert [names[slices[id]["pid"], 0] for id in ("0:0", "1:0")] == [
        "rank 0, process 0 on a",
        "rank 1, process 1 on b",
    ]


def test_kernel_dump(named):
    export(named, SCALE, to="mindstudio")
    out = Path("out").resolve()
    config = {
        "bin_path": f"{out}/aicore_binary.o",
        "block_dim": "1",
        "device_id": "0",
        "ffts": "N",
        "input_path": f"{out}/input_0.bin;{out}/input_1.bin",
        "input_size": "16;16",
        "kernel_name": "scale",
        "magic": "RT_DEV_BINARY_MAGIC_ELF_AIVEC",
        "old_mode": "0",
        "tiling_data_path": f"{out}/input_tiling.bin;8",
    }
    assert (out / "kernel_config.bin").read_text() == json.dumps(config, separators=(",", ":"))
    assert read_json(out / "aicore_binary.json") == {"magic": config["magic"], "intercoreSync": 0}
    assert np.fromfile(out / "input_1.bin", "f4").tolist() == [9] * 4
    assert np.fromfile(out / "expected_1.bin", "f4").tolist() == [10, 20, 30, 9]
    assert np.fromfile(out / "input_tiling.bin", "i4").tolist() == [3, 10]


def test_both_test_cases(named):
    assert "leaves z uninitialised" in export(named, SCALE, "--name-outputs", to="msprof")
    out = Path("out").resolve()
    parameters = [
        {"param_type": "input", "name": "x", "type": "float32", "shape": [2, 2], "data_path": f"{out}/input_0.bin"},
        {"param_type": "output", "name": "z", "type": "float32", "shape": [4]},
        {"param_type": "tiling", "tiling_data_size": 8, "tiling_data_path": f"{out}/input_tiling.bin"},
    ]
    assert read_json(out / "onboard.json") == {
        "kernel_name": "scale",
        "kernel_path": f"{out}/aicore_binary.o",
        "magic": "RT_DEV_BINARY_MAGIC_ELF_AIVEC",
        "mode": "onboard",
        "blockdim": 1,
        "device_id": 0,
        "output_data_path": f"{out}/results",
        "test_cases": [{"case_name": "launch_0_1", "param_desc": parameters}],
    }
    assert read_json(out / "simulator.json") == read_json(out / "onboard.json") | {"mode": "ca"}


@pytest.mark.parametrize("to", ["mindstudio", "msprof"])
def test_what_the_vendor_cannot_express_is_refused_by_name(named, to):
    for number, problem in {
        ADD: "count is a scalar",
        ALIASED: "argument 0 and argument 1 share memory",
        LIST: "xs is a tensor list",
        CHAIN: "holder holds device addresses",
    }.items():
        assert problem in export(named, number, to=to, status=2)
    for out in ("a;b", "a\tb", "/".join(["long" * 50] * 11)):
        assert "do not accept a path" in export(named, SCALE, to=to, out=out, status=2)
    for changes, problem in (
        ({"kernel": "a::b"}, "a kernel's name"),
        ({"block_dim": 0}, "block dim is 0"),
        ({"attributes": [fmt.Option(4, 2)]}, "blockdim_offset=2"),
        ({"simt": fmt.Simt((1, 1, 1), (1, 1, 1), 0)}, "SIMT"),
        ({"options": [fmt.Option(3, 1)]}, "AI CPU"),
    ):
        assert problem in export(synthetic(tensor(b"a"), **changes), to=to, status=2)
    assert "without the attribute timeout=5" in export(synthetic(None, attributes=[fmt.Option(7, 5)]), to=to)


def parameters(folder):
    return read_json(f"{folder}/onboard.json")["test_cases"][0]["param_desc"]


def test_slots_keep_their_order():
    x, z = tensor(b"ab", name="x;é", dtype="float8_e5m2", shape=[2]), tensor(b"cdef", name="z", access="out")
    workspace, tiling = tensor(b"ghi", role="workspace"), tensor(b"12345678", role="tiling")
    source = synthetic(x, None, z, workspace, tiling)
    export(source, to="mindstudio", out="a")
    config = read_json("a/kernel_config.bin")
    assert config["input_size"] == "2;0;4;3"
    assert [Path(path).name for path in config["input_path"].split(";")][1:3] == ["n", "input_2.bin"]
    export(source, "--name-outputs", to="mindstudio", out="b")
    config = read_json("b/kernel_config.bin")
    assert [config[key] for key in ("input_size", "output_name", "output_size", "workspace_size")] == ["2;0", *"z43"]
    export(source, "--name-outputs", to="msprof", out="c")
    first, null, *rest = parameters("c")
    assert (first["name"], first["type"], first["shape"]) == ("x", "uint8", [2])
    assert null == {"param_type": "input", "name": "arg1", "data_path": "null"}
    assert [each["param_type"] for each in rest] == ["output", "workspace", "tiling"]

    # The launcher would move an early tiling or output behind the inputs.
    source = synthetic(tiling, z, x)
    export(source, to="msprof", out="d")
    assert [(each["param_type"], each["shape"]) for each in parameters("d")] == [("input", [n]) for n in (8, 4, 2)]
    assert "no output follows its last input, x;é" in export(source, "--name-outputs", to="msprof", status=2)
    refusal = export(synthetic(x, z, tiling, tiling), "--name-outputs", to="msprof", status=2)
    assert refusal.endswith("argument 2. Leave out --name-outputs\n")
    # It refuses an empty list of inputs.
    export(synthetic(tiling), to="msprof", out="e")
    assert [each["param_type"] for each in parameters("e")] == ["input"]


def test_ffts_sidecar_and_target():
    image = b"\x7fELF" + bytes(14) + b"\x29\x10" + bytes(28) + struct.pack("<I", 0x810000) + bytes(12)
    sidecar = b'{"magic": "RT_DEV_BINARY_MAGIC_ELF", "debugOptions": "printf", "coreType": "MIX"}'
    launch = {"ffts": True, "image": image, "sidecar": sidecar, "tiling_key": (1 << 64) - 1}
    arguments = (tensor(b"a"), tensor(b"t", role="tiling"))
    assert "debugOptions is left out" in export(synthetic(*arguments, **launch), to="mindstudio")
    config = read_json("out/kernel_config.bin")
    assert [config[key] for key in ("ffts", "old_mode", "input_size")] == ["Y", "0", "1"]
    assert config["tiling_key"] == "18446744073709551615"
    assert read_json("out/aicore_binary.json") == {"magic": config["magic"], "coreType": "MIX", "intercoreSync": 1}
    assert Path("out/aicore_binary.o").read_bytes() == image.replace(b"\x81", b"\x94")
    export("in", to="msprof", out="a")
    assert parameters("a")[0] == {"param_type": "fftsAddr", "data_size": 64}

    # On this chip the runtime adds no FFTS slot, so the launcher has to.
    export(synthetic(*arguments, soc="Ascend950", **launch), to="mindstudio", out="b")
    assert read_json("b/kernel_config.bin")["old_mode"] == "1"
    assert Path("b/aicore_binary.o").read_bytes() == image

    cube = [fmt.Option(2, 0x41494343)]
    for soc, magic in (("Ascend910B1", "RT_DEV_BINARY_MAGIC_ELF_AICUBE"), ("Ascend310P3", "RT_DEV_BINARY_MAGIC_ELF")):
        export(synthetic(*arguments, soc=soc, options=cube), to="msprof", out=soc)
        assert read_json(f"{soc}/onboard.json")["magic"] == magic


def test_a_key_never_comes_without_tiling_in_legacy_mode(work):
    assert "unused tiling" in export(synthetic(tensor(b"a"), tiling_key=0), to="msprof", out="a")
    assert read_json("a/onboard.json")["tiling_key"] == 0
    assert [each["param_type"] for each in parameters("a")] == ["input", "tiling"]

    work.msdump("sim", "cc", work.kernel_source("k.cpp", "k_3(__gm__ float*) {}"), "-o", "k.o")
    source = synthetic(tensor(b"a"), kernel="k_3", tiling_key=3, image=Path("k.o").read_bytes())
    assert "looked up by name" in export(source, to="msprof", out="b")
    assert "tiling_key" not in read_json("b/onboard.json")
    export(source, to="mindstudio")
    assert read_json("out/kernel_config.bin")["tiling_key"] == "3"
