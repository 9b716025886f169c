"""The exports that build something: `opc` and `reproducer`."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import msdump
from msdump._build.compiler import compile_kernel
from msdump._compare.tensors import compare
from msdump._errors import MsdumpError
from msdump._export.opc import write_opc
from msdump._export.reproducer import write_reproducer
from msdump._format import BinaryRecord, Dump, LaunchRecord, ProcessRecord, SystemSlot
from msdump._kernel.dtypes import ITEM_SIZES, numpy_dtype
from msdump._paths import sim_home
from msdump._store.blobs import Blobs
from msdump._store.launch import StoredLaunch
from support.steps import build_echo_kernel

HOSTILE = "a b'\"; touch pwned; $(touch pwned) `touch pwned` ${x} {{ 7 }} *\\\n#error ??)\x1b[2J é"
OP_INFO = """
[Gather]
input0.name=x
input0.dtype=float16,float16,int16,float
input0.for_bin_dtype=float16,float16,float16,float
input0.format=ND,ND,ND,ND
input0.paramType=dynamic
input1.name=bias
input1.dtype=float16,float,float16,float
input1.format=ND,ND,ND,ND
input1.paramType=optional
output0.name=y
output0.dtype=int32,int32,int32,int64
output0.format=ND,ND,ND,ND
output0.paramType=required
attr.list=axes
attr_axes.type=listInt
opFile.value=gather_file
opInterface.value=gather_main
"""
# What CANN's own generator names the second binary.
FLOAT = "Gather_91cddf6dcc03e968022a9ae9a7f970f4"
TENSOR = {"name": "x", "index": 0, "dtype": "float16", "format": "ND", "paramType": "required", "shape": [-2]}
STAND_IN = """#!/bin/bash
printf '%s\\0' "$@" "$BUILD_KERNEL_SRC" > arguments
for word; do [[ $word == --output=* ]] && output=${word#*=}; done
[[ -z $PRODUCT ]] || touch "$output/$PRODUCT.o" "$output/$PRODUCT.json"
exit ${STATUS:-0}
"""


def operator_launch(folder, kernel, sidecar=None, soc="Ascend910B3"):
    (folder / "blobs").mkdir(exist_ok=True)
    blobs = Blobs(folder)
    binary = sidecar and BinaryRecord("file", blobs.put_content(b"code"), sidecar=blobs.put_content(sidecar))
    record = LaunchRecord(0, kernel, "aclrtLaunchKernel", 1, 0, 0, 0, 0, dump=binary and Dump([], binary))
    return StoredLaunch(0, ProcessRecord("run", "host", 1, soc=soc), record, blobs, None)


def export_opc(launch, folder, soc=None, metadata=()):
    folder.mkdir()
    return write_opc(launch, folder, debug=False, soc=soc, metadata=metadata)


def sidecar_of(**interface):
    return json.dumps({"supportInfo": {"inputs": [TENSOR], "outputs": [], **interface}}).encode()


def hashed_name(parameter_file):
    document = json.loads(parameter_file.read_text())
    document["op_list"][0]["bin_filename"] = ""
    return f"{document['op_type']}_{hashlib.md5(json.dumps(document, indent='  ').encode()).hexdigest()}"


def compile_with_stand_in(work, script, *options, **env):
    work.write("bin/opc", STAND_IN).chmod(0o700)
    work.write("op impl.py", "")
    command = [script, "--kernel-src=k.cpp", "op impl.py", "built here", *options]
    env["PATH"] = f"{work.folder / 'bin'}:{os.environ['PATH']}"
    result = subprocess.run(command, cwd=work.folder, env=env, capture_output=True, text=True)
    return result, (work.folder / "arguments").read_text().split("\0")[:-1]


def test_kernel_without_lines_leads_to_the_command_that_adds_them(work):
    kernel = build_echo_kernel(work.folder / "k.o", {f"{FLOAT}_1": None, f"{FLOAT}_9714211611": None})
    subprocess.run(["strip", "--strip-debug", kernel], check=True)
    assert re.search("line information: no; .*--to opc --debug", work.msdump("kernel", kernel))
    script = f'Device().launch_host("{FLOAT}_9714211611", floats([1]))'
    work.capture(script, env={"TOOLBOX": str(kernel), "ECHO_FILE": str(work.folder / "echo")})
    assert "line info  no; `msdump export capture 0:0 --to opc --debug" in work.msdump("show", "capture", "0")
    export = ("export", "capture", "0", "--to=opc", "--debug", "--soc=ascend910_93", "-o", "first")
    work.msdump(*export, status=2)
    assert "--metadata" in work.stderr
    work.msdump(*export, "--metadata", work.write("ops.ini", OP_INFO))

    folder = (work.folder / "first").rename(work.folder / "moved here")
    parameters, script = folder / f"{FLOAT}_param.json", folder / "Gather-gather_file-1.sh"
    assert set(folder.iterdir()) == {parameters, script}
    assert hashed_name(parameters) == json.loads(parameters.read_text())["op_list"][0]["bin_filename"] == FLOAT
    result, arguments = compile_with_stand_in(work, script, "--log=info", PRODUCT=FLOAT)
    assert result.returncode == 0, result.stderr
    assert arguments == [
        "op impl.py",
        "--main_func=gather_main",
        f"--input_param={parameters}",
        "--soc_version=Ascend910_9391",
        "--output=built here",
        "--impl_mode=high_performance,optional",
        "--simplified_key_mode=0",
        "--op_mode=dynamic",
        "--tiling_key=9714211611",
        "--op_debug_config=ccec_g",
        "--log=info",
        "k.cpp",
    ]
    assert compile_with_stand_in(work, script, PRODUCT=FLOAT, STATUS="1")[0].returncode == 1
    for product in (work.folder / "built here").iterdir():
        os.utime(product, (0, 0))
    stale, _ = compile_with_stand_in(work, script)
    assert (stale.returncode, "did not write" in stale.stderr) == (1, True)


def test_show_says_that_a_kernel_has_lines(shared_work, launches):
    assert json.loads(shared_work.msdump("show", "capture", "0", "--json"))["line_information"] is True


def test_names_stay_text_in_the_compile_script(work):
    name = f"{HOSTILE.replace(chr(10), '')}_{'0' * 31}a"
    op_info = {name[:-33]: {"input0": {"name": "x"}, "opInterface": {"value": HOSTILE}, "opFile": {"value": "../x"}}}
    launch = operator_launch(work.folder, name, sidecar_of())
    remarks = export_opc(launch, work.folder / "out", metadata=[work.write("ops.json", json.dumps(op_info))])
    assert any("do not produce the md5 in its name" in remark for remark in remarks)
    (script,) = (work.folder / "out").glob("*.sh")
    result, arguments = compile_with_stand_in(work, script, PRODUCT=name)
    assert (result.returncode, arguments[1]) == (0, f"--main_func={HOSTILE}")
    assert json.loads(Path(arguments[2].partition("=")[2]).read_text())["op_list"][0]["bin_filename"] == name
    assert not any(word.startswith(("--tiling_key", "--op_debug")) for word in arguments)
    assert "\x1b" not in result.stdout
    assert not list(work.folder.rglob("pwned"))


@pytest.mark.parametrize(
    ("kernel", "sidecar", "options", "message"),
    [
        ("add_kernel", None, {}, "add -g"),
        (f"../{FLOAT}_1", sidecar_of(), {}, "not a valid file name"),
        (f"{FLOAT}_1", sidecar_of(opMode="static"), {}, "fixed shapes"),
        (f"{FLOAT}_1", sidecar_of(), {}, "which chip .*--soc"),
        (f"{FLOAT}_1", sidecar_of(), {"soc": "910 b"}, "not a chip's name"),
        (f"{FLOAT}_1", sidecar_of(), {"metadata": [Path("absent")]}, "--metadata absent: there is no such file"),
    ],
)
def test_opc_refusals(tmp_path, kernel, sidecar, options, message):
    with pytest.raises(MsdumpError, match=message):
        export_opc(operator_launch(tmp_path, kernel, sidecar, soc=None), tmp_path / "out", **options)


@pytest.mark.skipif("MSDUMP_KERNEL_CORPUS" not in os.environ, reason="MSDUMP_KERNEL_CORPUS names no real kernels")
def test_parameter_files_hash_to_the_names_of_real_binaries(tmp_path):
    corpus = Path(os.environ["MSDUMP_KERNEL_CORPUS"])
    objects = [path for path in corpus.rglob("kernel/**/*.o") if not path.stem.endswith("_relocatable")]
    assert objects
    for number, path in enumerate(objects):
        sidecar = path.with_suffix(".json").read_bytes()
        folder = tmp_path / str(number)
        export_opc(operator_launch(tmp_path, json.loads(sidecar)["kernelList"][0]["kernelName"], sidecar), folder)
        assert hashed_name(folder / f"{path.stem}_param.json") == path.stem
        function = re.search(r"--main_func=(\w+)", next(folder.glob("*.sh")).read_text())[1]
        tbe = next(parent for parent in path.parents if parent.name == "tbe")
        assert f"def {function}(" in next(tbe.glob(f"*_impl/dynamic/{function}.py")).read_text()
    print(f"{len(objects)} names and functions derived from the sidecar alone")


ELEMENTS = 512
SCRIPT = f"""
    device = Device()
    attributes = [dict(id=1, value=1), dict(id=7, value=300)]
    device.launch("add", floats([1, 2]), floats([10, 20]), floats([0, 0]), 2, attributes=attributes)
    x = floats([1, 2, 3, 4])
    device.launch_host("accumulate", x, x + 4, 3)
    device.launch_host("store_low_bits", malloc(1024) + 136)
    device.launch_host("by_value", struct.pack("<ifq", 1, 2, 0), struct.pack("<Qf4xQQ", x, 1, floats([0]), floats([0])))
    device.launch_host("double_through", upload(words(2, upload(words(0, floats([1, 2]))))))
    descriptor = words(56, 2 | 1 << 32, 1, 3, 1 << 32, 1 | 2 << 32, 2, floats([1, 2, 3]), 0, floats([4, 5]), x)
    device.launch_host("double_list", Payload(descriptor), 4, Payload(b"tiling"))
    sync, overflow = fetch("aclrtGetHardwareSyncAddr", OUT), fetch("rtCtxGetOverflowAddr", OUT)
    device.launch_host("touch_system_slots", sync, floats([1]), overflow)
    device.launch_host("mark_ends", upload(bytes(9 << 20)), 9 << 20)
    sevens = floats([7, 7, 0])
    device.launch_host("fill_range", sevens, sevens + 8)
    image = bytearray(open(os.environ["TOOLBOX"], "rb").read())
    magic = array("I", [2, 0x41415246, 0, 0, 0])
    loaded = fetch("aclrtBinaryLoadFromData", image, len(image), array("Q", [address_of(magic), 1]), OUT)
    Device(binary=loaded).launch("scale", floats([1, 2]), floats([0, 0]), Payload(struct.pack("<2i", 2, 3)))

    device.launch_host("nothing", floats([1]))
    typed = [upload(bytes({ELEMENTS} * size)) for size in {list(ITEM_SIZES.values())}]
    device.launch_host("double_in_place", floats([1]), 1, *typed)
    ok(device.sync())
    device.launch_host("crash", floats([1]))
    device.sync()
"""
PASSING = "attributes aliasing alignment structs chain list system_slots chunks held_the_answer from_data".split()  # noqa: SIM905
CASES = [*PASSING, "idle", "typed", "crash"]
FLOATS = {"dtype": "float32", "shape": [2]}
SIGNATURES = {
    "add": {"args": [{"name": "x", **FLOATS}, {"role": "workspace", **FLOATS}, {"name": "z", **FLOATS}]},
    "double_in_place": {
        "args": [{}, {}, *({"name": name, "dtype": name, "shape": [ELEMENTS]} for name in ITEM_SIZES)],
    },
}
needs_cmake = pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")


@pytest.fixture(scope="module")
def launches(shared_work):
    capture = shared_work.capture(SCRIPT, config=json.dumps({"kernels": SIGNATURES}))
    return dict(zip(CASES, capture.launches, strict=True))


@pytest.fixture(scope="module")
def project(shared_work, launches):
    """The first launch, exported and built as its README says, in a folder that was renamed."""
    shared_work.msdump("export", "capture", "0", "--to=reproducer", "-o", "first")
    folder = (shared_work.folder / "first").rename(shared_work.folder / "moved here")
    build = '. "$0/set_env.sh" && CXXFLAGS="-Wall -Wextra -Werror" cmake -B build && cmake --build build'
    subprocess.run(["bash", "-c", build, sim_home()], cwd=folder, check=True)
    return folder


@pytest.fixture
def build(project, tmp_path):
    """Only launch.cpp depends on the launch, so the other objects are compiled once."""

    def built(launch):
        remarks = write_reproducer(launch._stored, tmp_path)
        shared = [path for path in project.glob("build/CMakeFiles/reproducer.dir/*.o") if "launch" not in path.name]
        libraries = [f"-L{sim_home() / 'lib64'}", f"-Wl,-rpath,{sim_home() / 'lib64'}", "-lascendcl"]
        command = ["g++", "-std=c++17", "-Wall", "-Werror", f"-I{sim_home() / 'include'}", "launch.cpp"]
        subprocess.run([*command, *shared, *libraries, "-o", "reproducer"], cwd=tmp_path, check=True)
        return remarks

    return built


def run(program, *arguments, status):
    result = subprocess.run([program, *arguments], cwd="/", capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def changed(launch, **fields):
    stored = launch._stored
    return msdump.Launch(stored.with_record(replace(stored.record, **fields), stored.blobs, None))


@needs_cmake
def test_reproducer_passes_until_its_expected_output_is_altered(project, tmp_path):
    program = project / "build" / "reproducer"
    lines = run(program, status=0).splitlines()
    assert lines[1:] == ["x: identical", "z: identical", "PASSED: the outputs are identical"]

    data = shutil.copytree(project / "data", tmp_path / "data")
    np.float32([11, 22.00001]).tofile(data / "expected_2.bin")
    assert "within tolerance" in run(program, "--data", data, status=0)
    np.float32([11, 23]).tofile(data / "expected_2.bin")
    assert "element 1 is 22, expected 23" in run(program, "--data", data, status=1)
    np.float32([11]).tofile(data / "expected_2.bin")
    assert "has 4 bytes, and must have 8" in run(program, "--data", data, status=2)
    assert "usage" in run(program, "--device", status=2)

    np.float32([11, 22]).tofile(data / "expected_2.bin")
    with (data / "arguments.bin").open("r+b") as arguments:
        arguments.seek(24)
        arguments.write(bytes([100]))
    assert "FAILED: the kernel wrote outside z" in run(program, "--data", data, status=1)


@needs_cmake
def test_runtime_sees_the_same_launch_again(project, launches, work):
    (again,) = work.run(project / "build" / "reproducer", flags=["--sim"]).launches
    assert again.attributes == launches["attributes"].attributes == {"schem_mode": 1, "timeout": 300}
    assert (again.kernel, again.block_dim, again.args[3].raw) == ("add", 1, launches["attributes"].args[3].raw)


@needs_cmake
@pytest.mark.parametrize("case", PASSING[1:])
def test_reproducer_repeats_what_replay_does(launches, build, tmp_path, case):
    build(launches[case])
    assert run(tmp_path / "reproducer", status=0).endswith("PASSED: the outputs are identical\n")


@needs_cmake
def test_tolerances_are_those_of_replay(launches, build, tmp_path):
    launch, random = launches["typed"], np.random.default_rng(0)
    build(launch)
    regions = [region.address for region in launch._stored.record.dump.regions]
    wanted = []
    for arg in launch.args[2:]:
        dtype = numpy_dtype(arg.dtype)
        expected = random.integers(0, 256, (ELEMENTS, dtype.itemsize), np.uint8)
        actual = expected.copy()
        byte, bit = np.divmod(random.integers(0, 8 * dtype.itemsize, ELEMENTS), 8)
        actual[np.arange(ELEMENTS), byte] ^= (1 << bit).astype(np.uint8)
        expected, actual = expected.view(dtype).ravel(), actual.view(dtype).ravel()
        if "float" in arg.dtype or "complex" in arg.dtype:
            expected[:6], actual[:6] = [np.inf, np.inf, 0.0, np.nan, np.nan, 1], [np.inf, 1, -0.0, -np.nan, 1, np.inf]
        (tmp_path / "data" / f"expected_{arg.index}.bin").write_bytes(expected.tobytes())
        (tmp_path / "data" / f"memory_{regions.index(arg._stored.region.address)}.bin").write_bytes(actual.tobytes())
        with np.errstate(all="ignore"):
            mismatch = compare(arg._stored, [expected.tobytes()], [actual.tobytes()])
        wanted.append((arg.dtype, str(mismatch.count), str(mismatch.beyond_tolerance)))
    report = run(tmp_path / "reproducer", status=1)
    assert re.findall(r"(\w+): (\d+) of \d+ elements differ, (\d+) beyond", report) == wanted


@needs_cmake
def test_kernel_that_does_nothing_does_not_pass(launches, build, tmp_path):
    build(launches["idle"])
    assert "UNCHECKED: the buffers held the expected values before the launch" in run(tmp_path / "reproducer", status=2)


@needs_cmake
def test_fault_is_repeated_and_without_it_there_is_nothing_to_compare(launches, build, work, tmp_path):
    assert any("no outputs to compare" in remark for remark in build(launches["crash"]))
    assert "FAILED: waiting for the kernel returned 507035" in run(tmp_path / "reproducer", status=1)
    compile_kernel(work.kernel_source("fixed.cpp", "crash(float*) {}"), tmp_path / "data" / "kernel.o")
    assert "there is nothing to compare" in run(tmp_path / "reproducer", status=2)


@needs_cmake
def test_names_stay_text_and_the_tiling_key_finds_the_entry(launches, build, work, tmp_path):
    launch = launches["attributes"]
    args = [replace(arg, name=HOSTILE) for arg in launch._stored.record.args]
    build(changed(launch, kernel=HOSTILE, tiling_key=7, args=args))
    body = "add_7(float* x, float* y, float* z) { z[0] = x[0] + y[0]; z[1] = x[1] + y[1]; }"
    compile_kernel(work.kernel_source("add.cpp", body), tmp_path / "data" / "kernel.o")
    report = run(tmp_path / "reproducer", status=0)
    assert report.count(HOSTILE.replace("\n", "\\n").replace("\x1b", "\\x1b")) == 3
    assert "using tiling key 7" in report


@needs_cmake
def test_simt_launch(work, build, tmp_path):
    script = """
        device, block = Device(), bytearray(words(floats([1, 2]), 2))
        function, dims = device.function("double_in_place"), (1 | 1 << 32, 1, 32 | 1 << 32, 1)
        fetch("aclrtLaunchSIMTKernelWithHostArgs", function, *dims, 0, device.stream, 0, block, 16, 0, 0)
        ok(device.sync())
    """
    (launch,) = work.capture(script, env={"MSDUMP_SIM_SOC": "Ascend950PR_9599"}).launches
    build(launch)
    assert "PASSED" in run(tmp_path / "reproducer", status=0)


def test_reproducer_refusals_and_the_warning_about_foreign_code(launches, tmp_path, monkeypatch):
    launch = launches["attributes"]
    record = launch._stored.record
    for fields, message in (
        ({"dump": replace(record.dump, binary=None)}, "without the binary of add"),
        ({"block": replace(record.block, system_slots=[SystemSlot(4096, "ffts")])}, "damaged: a pointer"),
        ({"block_dim": 1 << 32}, "damaged: one of its numbers"),
    ):
        with pytest.raises(MsdumpError, match=message):
            write_reproducer(changed(launch, **fields)._stored, tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    assert any("you did not build" in remark for remark in write_reproducer(launch._stored, tmp_path))
