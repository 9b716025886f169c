"""An operator whose kernels have no md5 in their names is looked up, and then serves wherever a name does."""

import json
import struct

import pytest

import msdump
from msdump._diff.streams import paired_streams
from msdump._errors import CannotReplay
from msdump._format import Option
from msdump._replay.binary_choice import kernel_from_binary
from msdump._replay.engines import Engine
from msdump._replay.kernel_choice import Source, kernels_in_source

HALF, FLOAT = "mm_ND_FP16_high_performance", "mm_ND_FP32_high_performance"
VECTOR, VECTOR_NAME = Option(2, 0x41415246), "RT_DEV_BINARY_MAGIC_ELF_AIVEC"
INCLUDE = '#include "kernel_operator.h"\n'
ENTRY = 'extern "C" __global__ __aicore__ void {}(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {{ {} }}\n'
BODY = "*y = *x + 1;"
PROGRAM = """
    device = Device(binary=None)
    device.binary = fetch("aclrtBinaryLoadFromFile", bytearray(b"mm.o\\0"), 0, OUT)
    for kernel in {}:
        device.launch_host(kernel, floats([1, 2]), floats([0, 0]), 0, Payload(bytes(8)))
    ok(device.sync())
"""


def build(name, dtype):
    x, y = ({"name": each, "index": 0, "dtype": dtype, "format": "ND", "paramType": "required"} for each in "xy")
    return {"bin_filename": name.removesuffix("_high_performance"), "inputs": [x], "outputs": [y]}


@pytest.fixture(scope="module")
def job(shared_work):
    source = INCLUDE + "".join(ENTRY.format(name, BODY) for name in (f"{HALF}_1", f"{FLOAT}_1", "other"))
    shared_work.msdump("sim", "cc", shared_work.write("mm.cpp", source), "-o", "mm.o")
    config = {"op_type": "MatMulV3", "op_list": [build(HALF, "float16"), build(FLOAT, "float32")]}
    shared_work.write("opp/config/ascend910b/mat_mul_v3_binary.json", json.dumps(config))
    shared_work.env["ASCEND_OPP_PATH"] = str(shared_work.folder / "opp")
    for folder, kernels in {"a": [f"{HALF}_1", "other", f"{FLOAT}_1"], "b": [f"{FLOAT}_1", "other"]}.items():
        settings = "kernels: {MatMulV3: {args: [{name: left}]}}\ntrigger: {first: kernel}"
        shared_work.capture(PROGRAM.format(kernels), "--kernel", "MatMulV3", config=settings)
        (shared_work.folder / "capture").rename(shared_work.folder / folder)
    return shared_work


def test_selection_triggers_and_signatures_use_the_operator(job):
    half, other, second = msdump.Capture(job.folder / "a").launches
    assert [launch.operator for launch in (half, other, second)] == ["MatMulV3", None, "MatMulV3"]
    assert [launch.dumped for launch in (half, other, second)] == [True, False, False]
    assert [(arg.name, arg.dtype) for arg in half.args[:2]] == [("left", "float16"), ("y", "float16")]
    later = job.write("later.yaml", "kernels: {MatMulV3: {args: [{name: renamed}]}}")
    assert "renamed" in job.msdump("show", "a", "0", "-c", later)


def test_diff_aligns_two_builds_of_the_operator(job):
    [(a, b)] = paired_streams(*(msdump.Capture(job.folder / name)._stored for name in "ab"))
    assert (a.operators[:2], b.operators) == (["MatMulV3", "other"], ["MatMulV3", "other"])


def test_source_is_matched_by_the_operator(job):
    source = job.write("mat_mul_v3.cpp", INCLUDE + ENTRY.format("decoy", "") + ENTRY.format("mat_mul_v3", BODY))
    capture = msdump.Capture(job.folder / "a")
    assert msdump.replay(capture.launches[0], source=source).verdict == "identical"
    operators = {launch.kernel: launch.operator for launch in capture.launches}
    assert list(kernels_in_source(Source(source), operators, operators)) == [f"{HALF}_1", f"{FLOAT}_1"]


def test_opc_export_takes_the_build_from_the_config(job):
    job.msdump("export", "a", "0", "--to", "opc", "-o", "opc")
    parameters = json.loads((job.folder / "opc/mm_ND_FP16_param.json").read_text())
    assert parameters == {"op_type": "MatMulV3", "op_list": [build(HALF, "float16")]}
    assert "md5" not in job.stdout + job.stderr
    assert "mat_mul_v3" in (job.folder / "opc/MatMulV3-mat_mul_v3-0.sh").read_text()


def test_starter_file_and_completion_name_the_operator(job):
    assert '1 launch of the operator "MatMulV3"' in job.msdump("config", "init", "a")
    words = {"_MSDUMP_COMPLETE": "bash_complete", "COMP_WORDS": "msdump ls a --kernel Mat", "COMP_CWORD": "4"}
    assert job.msdump(env=words) == "plain,MatMulV3\n"


@pytest.fixture(scope="module")
def uninstalled(job):
    """With no package, and a sidecar beside the binary."""
    support = build(HALF, "float16") | {"simplifiedKey": ["MatMulV3/d=0,p=0/diy,2/2/1/1"]}
    beside = job.write("mm.json", json.dumps({"kernelName": HALF, "magic": VECTOR_NAME, "supportInfo": support}))
    capture = job.capture(PROGRAM.format([f"{HALF}_1"]), "--kernel", "MatMulV3", env={"ASCEND_OPP_PATH": ""})
    beside.unlink()
    return capture.launches[0]


def test_the_sidecar_beside_the_binary_is_enough(uninstalled):
    assert (uninstalled.operator, uninstalled.dumped) == ("MatMulV3", True)


def test_a_rebuilt_binary_runs_on_the_right_core(job, uninstalled):
    def load(launch, flags=0):
        image = bytearray((job.folder / "mm.o").read_bytes())
        struct.pack_into("<H", image, 18, 0x1029)
        struct.pack_into("<I", image, 48, flags)
        (job.folder / "rebuilt.o").write_bytes(image)
        kernel, _ = kernel_from_binary(
            launch._stored, Engine("acl", "libascendcl.so", {}), job.folder / "rebuilt.o", None
        )
        return kernel.loader, kernel.options

    silent = msdump.Capture(job.folder / "a").launches[0]
    assert load(uninstalled) == load(silent, flags=0x930000) == ("data", [VECTOR])
    assert load(uninstalled, flags=0x940000) == ("data", [Option(2, 0x41494343)])
    with pytest.raises(CannotReplay, match="which type of core runs"):
        load(silent)
    silent._stored.record.dump.binary.options.append(VECTOR)
    assert load(silent) == ("data", [VECTOR])
    job.write("rebuilt.json", json.dumps({"magic": VECTOR_NAME}))
    assert load(silent) == ("file", [])
