"""`msdump import`, on our own exports and on files written here from the formats' descriptions."""

import json
import os
import shutil
import struct
import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner

import msdump
from msdump._cli import _msdump
from msdump._sim.compiler import compile_kernel
from msdump._store.writer import CaptureWriter

X, Y = np.array([1, 2, 3, 4], "f4"), np.array([10, 20, 30, 40], "f4")
TILING = struct.pack("<ii", 4, 3)
MAGIC = "RT_DEV_BINARY_MAGIC_ELF_AIVEC"
FAULT = "extra-info/data-dump/2/exception_info.5.9.20260101120000000"
KEYED = """
    #include "kernel_operator.h"
    extern "C" __global__ __aicore__ void rows_3(float* x, float* bias, float* y, char* workspace, int* tiling) {
        workspace[16 << 20] = 1;
        for (int i = 0; i < tiling[0]; i++) y[i] = x[i] * tiling[1] + (bias ? *bias : 0);
    }
    extern "C" __global__ __aicore__ void rows_4(float*) {}
"""


class Desk:
    """Runs msdump in this process, which keeps the many small cases cheap."""

    def __init__(self, work, toolbox):
        self.work, self.folder, self.toolbox = work, work.folder, toolbox
        self.said = ""

    def msdump(self, *arguments, status=0):
        result = CliRunner().invoke(_msdump, list(map(str, arguments)), catch_exceptions=False)
        self.said = result.output
        assert result.exit_code == status, result.output
        return result.output

    def imported(self, path, *flags):
        self.msdump("import", path, "-o", "out", "--overwrite", *flags)
        return msdump.Capture("out").launches[0]

    def refused(self, path, *flags):
        before = snapshot(self.folder)
        message = self.msdump("import", path, "-o", "out", "--overwrite", *flags, status=2)
        assert message.count("\n") == 1, message
        assert snapshot(self.folder) == before
        return message

    def files(self, folder, contents):
        for name, data in contents.items():
            path = self.folder / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(json.dumps(data, indent=1).encode() if isinstance(data, dict) else bytes(data))
        return self.folder / folder

    def kernel_dump(self, folder="dump", binary=None, **changes):
        """Of `scale`, with the paths of the machine that wrote it."""
        config = {
            "bin_path": "/gone/kernel_data/aicore_binary.o",
            "block_dim": "1",
            "device_id": "3",
            "ffts": "N",
            "input_path": "/gone/kernel_data/input_0.bin;/gone/kernel_data/input_1.bin",
            "input_size": "16;16",
            "kernel_name": "scale",
            "magic": MAGIC,
            "tiling_data_path": "/gone/kernel_data/input_tiling.bin;8",
        } | changes
        contents = {"input_0.bin": X, "input_1.bin": Y, "input_tiling.bin": TILING}
        contents["aicore_binary.o"] = (binary or self.toolbox).read_bytes()
        return self.files(folder, contents | {"kernel_config.bin": {k: v for k, v in config.items() if v is not None}})

    def case(self, parameters, binary=None, **changes):
        case = {"kernel_name": "scale", "kernel_path": "./kernel.o", "magic": MAGIC, "mode": "ca", "blockdim": 1}
        case |= {"test_cases": [{"case_name": "one", "param_desc": parameters}], **changes}
        contents = {"kernel.o": (binary or self.toolbox).read_bytes(), "data/x.bin": X, "data/tiling.bin": TILING}
        return self.files("case", contents | {"case.json": case}) / "case.json"

    def fault(self, kernel, header, *payloads):
        header = field(1, b"2.0") + field(2, 1_700_000_000_000_000) + header
        data = struct.pack("<Q", len(header)) + header + b"".join(map(bytes, payloads))
        folder, name = os.path.split(FAULT)
        binary = {f"{kernel}_host.o": self.toolbox.read_bytes()} if kernel else {}
        return self.files(folder, {name: data, **binary}) / name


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


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def floats(array):
    return array.view("f4").ravel().tolist()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """Protobuf by hand, so that these files do not depend on the importer's descriptor."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def typed(dtype, shape):
    return field(1, dtype) + field(2, 2 * bool(dtype)) + field(3, field(1, b"".join(map(varint, shape))))


def an_input(slot, size=16, kind=2, dtype=0, shape=()):
    return field(4, typed(dtype, shape) + field(5, size) + field(10, slot) + field(11, kind))


def an_output(slot, size=16, dtype=0, shape=()):
    return field(3, typed(dtype, shape) + field(6, size) + field(12, slot))


def a_log(words, slots, detail=", tensor type:2(INPUT_TENSOR), pointer type:1(L1_POINTER)"):
    lines = []
    for first in range(0, len(words), 20):
        part = words[first : first + 20]
        text = "".join(f"{word:#x}, " if word else "0, " for word in part)
        lines.append(f"[AIC_INFO] args({first} to {first + len(part)}) after execute:{text}")
    for slot, addresses in slots.items():
        lines.append(f"[Dump][Exception] begin to load normal tensor, index:{slot}{detail}")
        for address in addresses:
            text = hex(address) if address else "(nil)"
            lines.append(f"[Dump][Exception] exception info dump args data, addr:{text}; size:16 bytes")
        lines.append(f"[Dump][Exception] end to load normal tensor, index:{slot}")
    return field(9, "\n".join(lines).encode() + b"\n\xff")


A, B, C, BLOCK = (0x12C0_4000_0000 + 0x1000 * number for number in range(4))
INPUT = {"param_type": "input", "name": "x", "type": "float32", "shape": [4], "data_path": "./data/x.bin"}
OUTPUT = {"param_type": "output", "name": "y", "type": "float32", "shape": [2, 2]}
TILING_ENTRY = {"param_type": "tiling", "tiling_data_size": 8, "tiling_data_path": "./data/tiling.bin"}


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
    assert "these were uninitialised, and start as zeros here: y, argument 3" in launch.notes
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
    assert "does not fit" in desk.refused("dump", "-c", desk.work.write("bad.yaml", signature % 5))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_json_saved_on_windows_gives_the_same_launch(desk, encoding):
    for path in (desk.kernel_dump() / "kernel_config.bin", desk.case([INPUT, OUTPUT, TILING_ENTRY])):
        clean = desk.imported(path)._record
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
        record = desk.imported(path.parent)._record
        assert (record.block, record.args, record.dump) == (clean.block, clean.args, clean.dump)


def test_an_exception_dump_replays_with_the_tiling_inside_its_block(desk):
    tiling = TILING + struct.pack("<Q", 0xA5A5A5A5_00000007)
    words = [A, B, BLOCK + 24, *struct.unpack("<2Q", tiling)]
    # A general tensor stays in place when metadata sized it.
    header = an_output(1, shape=[4]) + an_input(0, kind=1) + an_input(2, kind=7) + a_log(words, {0: [A], 1: [B]})
    desk.fault("scale", header, X, tiling, Y)
    assert desk.refused("extra-info").endswith("give --block-dim N\n")
    launch = desk.imported("extra-info", "--block-dim", 1)
    assert (launch.kernel, launch.device, launch.stream, launch.time_ns) == ("scale", 2, 5, 17 * 10**17)
    assert (len(launch.args), launch.tiling.raw, floats(launch.args[1].before())) == (3, TILING, Y.tolist())
    assert "from after the fault" in desk.msdump("show", "out", "0")
    assert "launch 0:0 (scale) faulted" in desk.msdump("ls", "out")
    assert floats(msdump.replay(launch).after(1)) == [3, 6, 9, 12]


def test_an_exception_dump_keeps_scalars_and_overlap(desk):
    header = an_input(0) + an_output(1) + a_log([A, A + 4, 4], {0: [A], 1: [A + 4]})
    fault = desk.fault("accumulate", header, np.ones(4, "f4"), np.ones(4, "f4"))
    assert floats(msdump.replay(desk.imported(fault, "--block-dim", 1)).after(1)) == [2, 3, 4, 5]


def test_an_exception_dump_keeps_a_list_with_a_null_member(desk):
    words = [BLOCK + 16, 3, 24, 3 << 32 | 1, 4, A, 0, B]
    log = a_log(words, {0: [A, 0, B]}, ", tensor type:2(INPUT_TENSOR), pointer type:3(L2_POINTER_WITH_SHAPE)")
    launch = desk.imported(desk.fault("double_list", an_input(0) + an_input(0) + log, X, Y), "--block-dim", 1)
    assert [arg.kind for arg in launch.args] == ["list", "value"]
    result = msdump.replay(launch)
    after = [floats(np.frombuffer(b"".join(result._execution.pieces(each)), "u1")) for each in launch.args[0].members]
    assert after == [[2, 2, 3, 4], [20, 20, 30, 40]]
    fault = desk.fault("double_list", an_input(0) + an_input(0) + a_log([], {1: [C]}, detail=""), X, Y)
    assert "slot 0 is a list of tensors" in desk.refused(fault, "--block-dim", 1)


def test_an_exception_dump_without_a_log_asks_for_the_rest(desk):
    workspace = field(8, field(3, 4) + field(4, 4))
    header = an_input(1, kind=1) + an_input(2, dtype=1, shape=[2, 2]) + an_output(3, dtype=27, shape=[8]) + workspace
    fault = desk.fault(None, header, Y, bytes(16), b"work", X)
    message = desk.refused(fault)
    assert all(flag in message for flag in ("--block-dim N", "--binary FILE", "--arg 0=VALUE", "--ffts"))
    assert "--kernel NAME" in desk.refused(fault, "--no-binary")
    flags = ("--block-dim", 2, "--ffts")
    assert "--kernel NAME or --tiling-key N" in desk.refused(fault, "--binary", desk.toolbox, *flags)
    x, y, z, space = desk.imported(fault, "--no-binary", "--kernel", "add", *flags).args
    assert (floats(x.before()), y.before().tolist()) == (X.tolist(), [[10, 20], [30, 40]])
    assert (z.dtype, z.format, space.role, space.before().tobytes()) == ("bfloat16", "ND", "workspace", b"work")


def test_an_exception_dump_from_size_records_has_its_tiling_last(desk):
    header = an_input(0, kind=1) + an_input(2, 8, kind=1) + a_log([], {0: [A], 1: [0]}, detail="")
    launch = desk.imported(desk.fault("store_words", header, X, TILING), "--block-dim", 1)
    assert (launch.args[1].raw, launch.tiling.raw) == (bytes(8), TILING)


def test_no_truncation_of_an_exception_dump_is_taken(desk):
    fault = desk.fault(None, an_input(0, shape=[4]) + an_output(1, 4), X, b"1234")
    whole, flags = fault.read_bytes(), ("--no-binary", "--kernel", "add", "--block-dim", 1)
    desk.imported(fault, *flags)
    for data in (*(whole[:length] for length in range(len(whole))), whole + b"\0"):
        fault.write_bytes(data)
        desk.refused(fault, *flags)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (an_input(0, size=1 << 63), "limit of 30 GiB"),
        (an_input((1 << 32) - 1), "limit is 4096"),
        (an_input(0, size=0) * 5000, "limit is 4096"),
        (an_input(3) + a_log([A], {}), "beyond its argument block"),
        (an_input(0) + a_log([(1 << 64) - 1], {}), "an address that no device gives"),
        (an_input(0) + field(9, b"[AIC_INFO] args(0 to 2) after execute:0x1, "), "words 0 to 2 is damaged"),
        (an_input(0, 8) + an_output(0, 8), "an ordinary data dump"),
        (b"\xff" * 9, "not that of an exception dump"),
        (field(9, bytes(4 << 20)), "the limit is 4194304"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_exception_dump_is_refused(desk, header, cause):
    assert cause in desk.refused(desk.fault(None, header, X), "--no-binary", "--kernel", "add", "--block-dim", 1)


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
        ({"tiling_key": "3"}, "no single entry with the tiling key 3"),
        ({"kernel_name": "other"}, "no single entry named 'other'"),
        ({"magic": "ELF"}, "not a magic"),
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
        (("--arg", "9=null"), "leaves a gap"),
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
    first, *_, last = (bytes(piece[:16]) for piece in launch.args[0]._pieces("before"))
    assert (first, last) == (X.tobytes(), b"end")
