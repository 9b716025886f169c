"""`msdump import`, on our own exports and on files written here from the formats' descriptions."""

import os
import shutil
import tracemalloc

import numpy as np
import pytest

import msdump
from msdump._build.compiler import compile_kernel
from msdump._store.writer import CaptureWriter
from support.vendor_dumps import INPUT, OUTPUT, TILING_ENTRY, Desk, X, floats, snapshot

KEYED = """
    #include "kernel_operator.h"
    extern "C" __global__ __aicore__ void rows_3(float* x, float* bias, float* y, char* workspace, int* tiling) {
        workspace[16 << 20] = 1;
        for (int i = 0; i < tiling[0]; i++) y[i] = x[i] * tiling[1] + (bias ? *bias : 0);
    }
    extern "C" __global__ __aicore__ void rows_4(float*) {}
"""


@pytest.fixture
def desk(work, toolbox, monkeypatch):
    monkeypatch.chdir(work.folder)
    return Desk(work, toolbox)


@pytest.fixture(scope="module")
def keyed(shared_work):
    compile_kernel(shared_work.write("rows.cpp", KEYED), shared_work.folder / "rows.o")
    return shared_work.folder / "rows.o"


@pytest.fixture(scope="module")
def original(shared_work):
    script = """
        device = Device()
        device.launch("scale", floats([1, 2, 3, 4]), floats([0] * 4), Payload(struct.pack("<ii", 4, 3)))
        ok(device.sync())
    """
    signature = """
        kernels:
          scale:
            args:
              - {name: x, dtype: float32, shape: [4], access: in}
              - {name: z, dtype: float32, shape: [2, 2], access: out}
              - {name: tiling, dtype: int32, role: tiling}
    """
    return shared_work.capture(script, config=signature)


@pytest.mark.parametrize("flags", [(), ("--name-outputs",)])
@pytest.mark.parametrize("form", ["mindstudio", "msprof"])
def test_export_import_and_replay_give_the_original_result(desk, original, form, flags):
    desk.msdump("export", original.path, "--to", form, "-o", "exported", *flags)
    shutil.move("exported", "moved")
    launch, wanted = desk.imported("moved"), original.launches[0]
    assert len(msdump.Capture("out").launches) == 1
    result = msdump.replay(launch)
    assert result.verdict == "identical"
    assert result.after(1).tolist() == wanted.args[1].after().tolist() == [[3, 6], [9, 12]]
    assert (launch.kernel, launch.block_dim) == (wanted.kernel, wanted.block_dim)
    assert (launch.tiling.raw, launch.tiling.fields) == (wanted.tiling.raw, wanted.tiling.fields)
    assert [(a.name, a.dtype, a.shape) for a in launch.args] == [(a.name, a.dtype, a.shape) for a in wanted.args]


def test_the_tiling_that_an_export_adds_for_the_launcher_is_left_out(desk, keyed):
    one = {"input_path": "input_0.bin", "input_size": "16", "tiling_data_path": None}
    desk.imported(desk.kernel_dump(binary=keyed, tiling_key="4", ffts="Y", **one))
    assert "unused tiling" in desk.msdump("export", "out", "--to", "msprof", "-o", "exported")
    assert [arg.kind for arg in desk.imported("exported").args] == ["pointer"]


def test_an_export_whose_config_was_edited_is_not_held_to_the_old_outputs(desk, original):
    desk.msdump("export", original.path, "--to", "mindstudio", "-o", "exported")
    config = desk.folder / "exported/kernel_config.bin"
    shutil.copy("exported/input_0.bin", "exported/other.bin")
    config.write_text(config.read_text().replace("input_0.bin", "other.bin"))
    assert desk.imported(config).args[1].after() is None
    assert "describe another launch" in desk.said


def test_a_moved_kernel_dump_is_listed_shown_and_replayed_by_the_commands(desk):
    desk.kernel_dump()
    desk.files(".", {"golden.bin": X * 3})
    desk.work.msdump("import", "dump", "-o", "out", "--expect", "1=golden.bin")
    assert "copied input_0.bin, input_1.bin, input_tiling.bin, aicore_binary.o" in desk.work.stderr
    shutil.rmtree("dump")
    assert desk.msdump("ls", "out").splitlines()[1].split() == ["0:0", "scale", "1", "3", "-", "dumped"]
    assert "04000000 03000000" in desk.msdump("show", "out", "0")
    assert "identical" in desk.work.msdump("replay", "out")
    modes = {path.stat().st_mode & 0o777 for path in (desk.folder / "out", *(desk.folder / "out").rglob("*"))}
    assert modes == {0o600, 0o700}


@pytest.mark.parametrize("mode", [None, "0"])
def test_a_dump_with_a_key_a_null_an_output_and_a_workspace(desk, keyed, mode):
    inputs = {"input_path": "input_0.bin;n", "input_size": "16;0"}
    results = {"output_name": "y", "output_size": "16", "workspace_size": "32"}
    dump = desk.kernel_dump(binary=keyed, kernel_name="rows", tiling_key="3", old_mode=mode, **inputs, **results)
    launch = desk.imported(dump, "--results", desk.files("results", {"y.bin": X * 3}))
    assert (launch.kernel, launch.tiling_key) == ("rows_3", 3)
    assert [arg.nbytes for arg in launch.args] == [16, 0, 16, (16 << 20) + 32, 8]
    assert "these buffers were uninitialised, so they are filled with zeros: y, argument 3" in launch.notes
    assert msdump.replay(launch).verdict == "identical"


@pytest.mark.parametrize("mode", ["1", "0"])
def test_system_slots_are_fetched_anew(desk, mode):
    one = {"input_path": "input_0.bin", "input_size": "16", "tiling_data_path": None}
    dump = desk.kernel_dump(kernel_name="touch_system_slots", ffts="Y", old_mode=mode, **one)
    result = msdump.replay(desk.imported(dump, "--arg", "1=overflow"))
    assert (result.verdict, floats(result.after(0))) == ("unchecked", [2, 2, 3, 4])
    assert "--expect" in result.reason


def test_missing_scalars_are_asked_for_and_packed_as_the_kernel_reads_them(desk):
    one = {"input_path": "input_0.bin", "input_size": "16", "tiling_data_path": None}
    dump = desk.kernel_dump(kernel_name="store_second", block_dim=None, **one)
    assert "give --block-dim N and --arg N=VALUE for each scalar" in desk.refused(dump)
    launch = desk.imported(dump, "--block-dim", 1, "--arg", "1=int32:5", "--arg", "2=int32:-7")
    assert msdump.replay(launch).after(0).view("i4")[0] == -7


def test_a_test_case_is_regrouped_as_msprof_does_it(desk, keyed):
    absent = {"param_type": "input", "name": "bias", "data_path": "null"}
    spaces = [{"param_type": "workspace", "user_workspace_size": size} for size in (1, 64)]
    case = desk.case([TILING_ENTRY, OUTPUT, *spaces, INPUT, absent], keyed, tiling_key=3, colour="red")
    np.save("wrong.npy", np.zeros((2, 2), "f4"))
    launch = desk.imported(case, "--expect", "y=wrong.npy")
    assert [arg.name for arg in launch.args] == ["x", "bias", "y", None, None]
    assert launch.args[3].nbytes == (16 << 20) + 64
    assert all(any(part in note for note in launch.notes) for part in ("'colour'", "only the last", "in the order"))
    result = msdump.replay(launch)
    assert (result.verdict, result.after(2).tolist()) == ("different", [[3, 6], [9, 12]])


@pytest.mark.parametrize("size", [16 << 10, 1 << 20])
def test_a_large_tiling_replays(desk, size):
    dump = desk.kernel_dump(tiling_data_path=f"input_tiling.bin;{size}")
    os.truncate(dump / "input_tiling.bin", size)
    assert floats(msdump.replay(desk.imported(dump)).after(1)) == [3, 6, 9, 12]


def test_a_signature_is_stored_in_the_capture(desk):
    desk.work.write("tiling.h", "struct Scaling { int count; int factor; };")
    signature = """
        kernels:
          scale:
            tiling: {header: tiling.h}
            args: [{name: x, dtype: float32, shape: [count]}, {name: z, dtype: float32, shape: [%s]}]
    """
    launch = desk.imported(desk.kernel_dump(), "-c", desk.work.write("good.yaml", signature % 4))
    assert (launch.tiling.fields, launch.args[0].before().tolist()) == ({"count": 4, "factor": 3}, X.tolist())
    assert "does not match its arguments" in desk.refused("dump", "-c", desk.work.write("bad.yaml", signature % 5))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_json_saved_on_windows_gives_the_same_launch(desk, encoding):
    for path in (desk.kernel_dump() / "kernel_config.bin", desk.case([INPUT, OUTPUT, TILING_ENTRY])):
        clean = desk.imported(path)._stored.record
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
        record = desk.imported(path.parent)._stored.record
        assert (record.block, record.args, record.dump) == (clean.block, clean.args, clean.dump)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"input_size": "16;12"}, "has 16 bytes, but should have 12"),
        ({"input_size": "16"}, "input_path has 2 entries and input_size has 1"),
        ({"input_path": "input_0.bin;n"}, "for a null entry"),
        ({"input_path": "a/input_0.bin;b/input_0.bin"}, "would both be read from"),
        ({"input_path": "input_0.bin;a\nb"}, "not a usable path"),
        ({"input_path": "input_0.bin;lost.bin"}, "--files-from DIR"),
        ({"input_path": "n;" * 5000}, "limit is 4096"),
        ({"block_dim": 4}, "Expected `str`, got `int` - at `$.block_dim`"),
        ({"tiling_key": "0x3"}, "write a decimal number"),
        ({"tiling_key": "3"}, "does not have exactly one entry with the tiling key 3"),
        ({"kernel_name": "other"}, "does not have exactly one entry named 'other'"),
        ({"magic": "ELF"}, "not a valid value for magic"),
        ({"bin_path": "input_0.bin"}, "would both be read from"),
        ({"bin_path": "kernel_config.bin"}, "not a readable ELF file"),
        ({"workspace_size": "9" * 19}, "limit of 30 GiB"),
        ({"workspace_size": ";".join([str(29 << 30)] * 5)}, "limit of 128 GiB"),
    ],
)
def test_a_bad_kernel_dump_is_refused(desk, changes, cause):
    assert cause in desk.refused(desk.kernel_dump(**changes))


@pytest.mark.parametrize(
    ("parameter", "changes", "cause"),
    [
        (INPUT | {"shape": [5]}, {}, "should have 20"),
        (INPUT | {"data_path": None}, {}, "the input x has no data_path"),
        (INPUT | {"param_type": "attr"}, {}, "'attr' is not a param_type"),
        (OUTPUT | {"shape": [-1]}, {}, "in param_desc[0], Expected `int` >= 0"),
        (OUTPUT | {"shape": [1 << 40] * 9}, {}, "limit of 30 GiB"),
        (OUTPUT | {"type": "text"}, {}, "'text' is not a type"),
        (INPUT, {"blockdim": "4"}, "`$.blockdim`"),
        (INPUT, {"test_cases": []}, "keep exactly one"),
    ],
)
def test_a_bad_test_case_is_refused(desk, parameter, changes, cause):
    assert cause in desk.refused(desk.case([parameter], **changes))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'{"bin_path": "a', "Unterminated string"),
        (b'{"bin_path": "a",\n}', "not valid JSON"),
        (b'{"bin_path": "a", "bin_path": "b"}', "appears twice"),
        ('{"bin_path": "路径"}'.encode("gbk"), "save the file as UTF-8"),
        (b'{"output_name": "\\ud800"}', "surrogate"),
        (b"[" * 200_000, "nested too deeply"),
        (b" " * (11 << 20), "limit of 10 MiB"),
        (b"\x7fELF", "an ELF file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_config_that_is_not_json_names_the_cause(desk, text, cause):
    assert cause in desk.refused(desk.files("dump", {"kernel_config.bin": text}))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--arg", "3=4"), "TYPE:NUMBER"),
        (("--arg", "3=int8:300"), "out of range"),
        (("--arg", "9=null"), "would leave a gap"),
        (("--expect", "2=dump/input_0.bin"), "choose among 0, 1"),
        (("--expect", "1=dump/input_tiling.bin"), "holds 8 bytes, but argument 1 has 16"),
        (("--results", "dump"), "use --expect"),
    ],
)
def test_a_bad_flag_is_refused(desk, flags, cause):
    assert cause in desk.refused(desk.kernel_dump(), *flags)


def test_a_dump_cannot_take_files_that_the_user_did_not_offer(desk):
    secret = desk.files("private", {"key": b"0123456789abcdef"}) / "key"
    dump = desk.files("dump", {".ssh/id": secret.read_bytes()})
    (dump / "link").symlink_to(secret)
    os.mkfifo(dump / "pipe")
    for written in (secret, "../private/key", "private/key", "link", ".ssh/id", "pipe", "/dev/zero"):
        assert "--files-from" in desk.refused(desk.kernel_dump(input_path=f"{written};input_1.bin"))
    launch = desk.imported(desk.kernel_dump(input_path=f"{secret};input_1.bin"), "--files-from", "private")
    assert launch.args[0].before().tobytes() == secret.read_bytes()
    assert f"copied {secret}" in desk.said


def test_an_imported_cpu_kernel_needs_trust(desk):
    binary = desk.files(".", {"strange.o": desk.toolbox.read_bytes() + b"from a stranger"}) / "strange.o"
    launch = desk.imported(desk.kernel_dump(binary=binary))
    with pytest.raises(msdump.MsdumpError, match="--trust"):
        msdump.replay(launch)
    assert floats(msdump.replay(launch, trust=True).after(1)) == [3, 6, 9, 12]


def test_a_folder_of_dumps_is_imported_in_order_or_not_at_all(desk):
    for number in (10, 9):
        desk.kernel_dump(f".mssanitizer_tmp_1/dumpData_0_{number}", block_dim=str(number))
    desk.imported(".mssanitizer_tmp_1")
    assert "import one file at a time" in desk.refused(".mssanitizer_tmp_1", "--block-dim", 1)
    assert "already holds a capture" in desk.msdump("import", desk.kernel_dump(), "-o", "out", status=2)
    desk.msdump("import", "dump", "-o", "out", "--append")
    launches = msdump.Capture("out").launches
    assert [(launch.id, launch.block_dim) for launch in launches] == [("0:0", 9), ("0:1", 10), ("1:0", 1)]
    desk.files(".mssanitizer_tmp_1/dumpData_0_10", {"input_1.bin": b"short"})
    assert "should have 16" in desk.refused(".mssanitizer_tmp_1")
    (desk.folder / ".mssanitizer_tmp_1/dumpData_0_10/kernel_config.bin").unlink()
    assert "did not finish" in desk.refused(".mssanitizer_tmp_1")


@pytest.mark.parametrize("flag", ["--overwrite", "--append"])
def test_a_full_disk_leaves_the_old_capture(desk, monkeypatch, flag):
    desk.imported(desk.kernel_dump())
    before = snapshot(desk.folder)

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(CaptureWriter, "write_run", fail)
    assert "No space left" in desk.msdump("import", "dump", "-o", "out", flag, status=2)
    assert snapshot(desk.folder) == before


def test_overwrite_keeps_the_files_of_the_user(desk):
    desk.imported(desk.kernel_dump())
    desk.files("out", {"notes.txt": b"mine"})
    assert desk.imported(desk.kernel_dump(block_dim="2")).block_dim == 2
    assert (desk.folder / "out/notes.txt").read_bytes() == b"mine"
    assert "is not a capture" in desk.msdump("import", "dump", "-o", "dump", "--overwrite", status=2)


def test_a_large_tensor_is_streamed(desk):
    size = (200 << 20) + 3
    with (desk.kernel_dump(input_size=f"{size};16") / "input_0.bin").open("r+b") as file:
        file.seek(size - 3)
        file.write(b"end")
    tracemalloc.start()
    try:
        launch = desk.imported("dump")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size // 3
    first, *_, last = (bytes(piece[:16]) for piece in launch.args[0]._stored.pieces("before"))
    assert (first, last) == (X.tobytes(), b"end")


def test_many_dumps_are_summarised_but_files_from_outside_are_named(desk):
    outside = desk.files("offered", {"weights.bin": X}) / "weights.bin"
    for number in range(7):
        desk.kernel_dump(f"dumps/{number}", **({"input_path": f"{outside};input_1.bin"} if number == 6 else {}))
    desk.imported("dumps", "--files-from", "offered")
    assert (desk.said.count(" is scale, from"), desk.said.count("and 2 more launches")) == (5, 1)
    assert f"outside their folders: {outside}\n" in desk.said
    desk.imported("dumps", "--files-from", "offered", "--verbose")
    assert desk.said.count(" is scale, from") == 7


def test_an_export_without_outputs_claims_none_and_labels_no_inputs(desk):
    desk.imported(desk.kernel_dump())
    desk.msdump("export", "out", "--to", "msprof", "-o", "exported")
    assert [arg.access for arg in desk.imported("exported").args] == [None] * 3
    assert "names and types are from the launch.json" in desk.said
    assert "no outputs to compare with" in desk.said
