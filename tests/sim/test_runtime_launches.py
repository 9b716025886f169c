"""Registration, and the launch calls beyond those of argument handles."""

import ctypes
import os
import struct
import subprocess

import pytest

from msdump._build.compiler import compile_kernel
from msdump._paths import sim_home
from support.runtime import (
    CPU_KERNEL_MODE,
    OUT,
    RT_INTERNAL_ERROR,
    RT_INVALID_HANDLE,
    RT_NOT_SUPPORTED,
    RT_PARAM_INVALID,
    settings,
)
from support.steps import PROGRAMS

VECTOR_MAGIC = 0x41415246
STUB = 0x1234

KERNELS = """
extern "C" __global__ __aicore__ void fetch_7(uint64_t* out, uint64_t* in) { *out = *in; }
extern "C" __global__ __aicore__ void sum(uint64_t* out, uint16_t a, uint32_t b) { *out = a + b; }
extern "C" __global__ __aicore__ void idle() {}
extern "C" __global__ __aicore__ void prefix(char* out, char* args) { __builtin_memcpy(out, args - 32, 32); }
"""


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    source = tmp_path_factory.mktemp("launches") / "kernels.cpp"
    source.write_text(KERNELS)
    compile_kernel(source, source.with_suffix(".o"), trusted=False)
    return source.with_suffix(".o")


@pytest.fixture
def register(device, kernels):
    handles = []

    def register(call):
        image = ctypes.create_string_buffer(kernels.read_bytes(), kernels.stat().st_size)
        handles.append(
            device.get(call, struct.pack("<IIQQ", VECTOR_MAGIC, 0, ctypes.addressof(image), len(image)), OUT)
        )
        return handles[-1]

    yield register
    for handle in handles:
        device.rtDevBinaryUnRegister(handle)


def block_of(*words):
    return (ctypes.c_uint64 * len(words))(*words)


def args_ex(block, tiling=None):
    offsets = tiling or (0, 0)
    return struct.pack("<QQIIIHBB4x", ctypes.addressof(block), 0, ctypes.sizeof(block), *offsets, 0, bool(tiling), 0)


def result(device, out):
    assert device.SynchronizeDevice() == 0, device.messages()
    return device.words(out)[0]


@pytest.mark.parametrize("call", ["rtKernelLaunchWithFlag", "rtKernelLaunchWithFlagV2", "rtVectorCoreKernelLaunch"])
def test_a_stub_launches_with_tiling(device, register, call):
    assert device.rtFunctionRegister(register("rtDevBinaryRegister"), STUB, b"any", b"fetch_7", 0) == 0
    out = device.zeros()
    block = block_of(out, 0, 41)
    assert getattr(device, call)(STUB, 1, args_ex(block, (8, 16)), None, None, 0, None) == 0
    assert result(device, out) == 41
    assert getattr(device, call)(STUB, 65536, args_ex(block), None, None, 0, None) == RT_PARAM_INVALID


@pytest.mark.parametrize(
    "call", ["rtKernelLaunchWithHandle", "rtKernelLaunchWithHandleV2", "rtVectorCoreKernelLaunchWithHandle"]
)
def test_a_tiling_key_chooses_the_kernel(device, register, call):
    binary, out = register("rtRegisterAllKernel"), device.zeros()
    block = block_of(out, 0, 42)
    assert getattr(device, call)(binary, 7, 1, args_ex(block, (8, 16)), None, None, None) == 0
    assert result(device, out) == 42
    assert getattr(device, call)(binary, 8, 1, args_ex(block), None, None, None) == RT_INTERNAL_ERROR


def test_a_staged_call_uses_a_stub_that_dies_with_its_binary(device, register):
    binary, out = register("rtDevBinaryRegister"), device.zeros()
    assert device.rtFunctionRegister(binary, STUB, b"any", b"absent", 0) == RT_INTERNAL_ERROR
    assert device.rtFunctionRegister(binary, STUB, b"any", b"sum", 0) == 0
    assert device.rtFunctionRegister(binary, STUB, b"any", b"idle", 0) == 507028
    assert device.rtConfigureCall(1, None, None) == 0
    assert device.rtSetupArgument(struct.pack("<II", 3, 4), 8, 8) == 0
    assert device.rtSetupArgument(block_of(out), 8, 0) == 0
    assert device.rtSetupArgument(block_of(out), 8, 2620) == RT_PARAM_INVALID
    assert device.rtLaunch(STUB) == 0
    assert result(device, out) == 7
    assert device.rtLaunch(STUB) == RT_PARAM_INVALID
    assert device.rtDevBinaryUnRegister(binary) == 0
    assert device.rtKernelLaunch(STUB, 1, block_of(out, 0), 16, None, None) == RT_INTERNAL_ERROR


@pytest.mark.parametrize("call", ["rtLaunchKernelByFuncHandle", "rtLaunchKernelByFuncHandleV2"])
def test_launch_args_are_built_in_the_callers_memory(device, register, call):
    function = device.get("rtBinaryGetFunction", register("rtBinaryLoad"), 7, OUT)
    block, out = block_of(0, 0, 0), device.zeros()
    args = device.get("rtCreateLaunchArgs", 16, 8, 1, block, OUT)
    assert device.rtAppendLaunchAddrInfo(args, 1) == device.rtResetLaunchArgs(args) == 0
    assert device.rtAppendLaunchAddrInfo(args, out) == 0
    assert device.attempt("rtAppendLaunchHostInfo", args, 9, OUT)[0] == RT_PARAM_INVALID
    ctypes.c_uint64.from_address(device.get("rtAppendLaunchHostInfo", args, 8, OUT)).value = 43
    assert device.rtAppendLaunchAddrInfo(args, out) == RT_PARAM_INVALID
    assert getattr(device, call)(function, 1, args, None, None) == 0
    assert result(device, out) == 43
    assert [device.rtDestroyLaunchArgs(args) for _ in range(2)] == [0, RT_INVALID_HANDLE]


def test_a_compiled_kernel_knows_its_parameters(device, register, kernels):
    binary, out = register("rtBinaryLoad"), device.zeros()
    assert device.attempt("GetFuncBySymbol", STUB, OUT)[0] == 107044
    assert device.rtRegisterFuncSymbol(binary, STUB, b"sum", None) == 0
    function = device.get("GetFuncBySymbol", STUB, OUT)
    assert function == device.get("rtBinaryGetFunctionByName", binary, b"sum", OUT)
    assert device.get("FunctionGetParamCount", function, OUT) == 3
    assert [device.get("FunctionGetParamInfo", function, index, OUT, None) for index in range(3)] == [0, 8, 12]
    assert [device.get("FunctionGetParamInfo", function, index, None, OUT) for index in range(3)] == [8, 2, 4]
    assert device.attempt("FunctionGetParamInfo", function, 3, None, OUT)[0] == RT_PARAM_INVALID
    assert device.get("KernelArgsGetHandleMemSize", function, OUT) == 96 + 48 * 128
    values = (ctypes.c_char_p * 3)(struct.pack("<Q", out), b"\5\0", b"\6\0\0\0")
    assert device.LaunchKernelWithArgsArray(STUB, 1, None, None, values) == 0
    assert device.LaunchKernelWithArgsArray(device.function(binary, "idle"), 1, None, None, None) == 0
    assert result(device, out) == 11
    assert device.LaunchKernelWithArgsArray(function, 1, None, None, None) == RT_PARAM_INVALID

    assert device.get("FunctionGetBinary", function, OUT) == binary
    size = ctypes.c_uint32()
    image = device.get("rtGetBinBuffer", binary, 1, OUT, ctypes.byref(size))
    assert ctypes.string_at(image, size.value) == kernels.read_bytes()


def test_an_ai_cpu_launch_runs_an_entry_only_if_one_is_loaded(device, kernels):
    out = device.zeros()
    block = block_of(out, 44, int.from_bytes(b"sum", "little"))
    assert device.rtCpuKernelLaunchWithFlag(b"lib.so", b"sum", 1, args_ex(block), None, None, 0) == 0
    assert device.rtKernelLaunchEx(out, 8, 0, None) == 0
    assert device.rtKernelLaunchEx(out, 0, 0, None) == RT_PARAM_INVALID
    assert result(device, out) == 0
    image = kernels.read_bytes()
    binary = device.get("BinaryLoadFromData", image, len(image), settings((CPU_KERNEL_MODE, 2)), OUT)
    function = device.get("RegisterCpuFunc", binary, b"sum", b"Sum", OUT)
    cpu_args = struct.pack("<3QI2H2I32x", ctypes.addressof(block), 0, 0, 24, 0, 0, 0, 16)
    names = (ctypes.c_char_p * 3)(b"lib.so", b"sum", b"Sum")
    for call, *arguments in [
        ("rtCpuKernelLaunchWithFlag", b"lib.so", b"sum", 1, args_ex(block), None, None, 0),
        ("rtAicpuKernelLaunchWithFlag", names, 1, args_ex(block), None, None, 0),
        ("rtAicpuKernelLaunchExWithArgs", 2, b"Sum", 1, cpu_args, None, None, 0),
        ("rtsLaunchCpuKernel", function, 1, None, None, cpu_args),
    ]:
        block[1] += 1
        assert getattr(device, call)(*arguments) == 0
        assert result(device, out) == block[1], call
    assert device.rtsBinaryUnload(binary) == 0


def test_the_chip_decides_on_simt_fusion_ffts_and_padding(kernels, tmp_path):
    home, program = sim_home(), tmp_path / "chip"
    flags = ["-Wall", "-Werror", f"-I{home}/include", f"-L{home}/lib64", f"-Wl,-rpath,{home}/lib64"]
    subprocess.run(["gcc", PROGRAMS / "sim_chip.c", *flags, "-lascendcl", "-lruntime", "-o", program], check=True)

    def run(chip):
        return subprocess.check_output([program, kernels], env=os.environ | {"MSDUMP_SIM_SOC": chip}, text=True)

    refused = RT_NOT_SUPPORTED
    assert run("") == f"Ascend910B1 size 64 sync 0 ffts 0 fusion {refused} simt {refused} {refused}\n"
    assert (
        run("Ascend950PR_9599")
        == f"Ascend950PR_9599 size 32 sync {refused} ffts {refused} fusion 0 simt 0 0 prefix 6 5 4 3 2 1 sum 11\n"
    )
