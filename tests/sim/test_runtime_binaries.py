"""Loading binaries, finding their functions, and what a launch checks."""

import ctypes
import json
import platform
import random
import shutil
import struct
import subprocess

import pytest

from support.runtime import (
    CPU_KERNEL_MODE,
    LAZY_LOAD,
    MAGIC,
    OUT,
    RT_INVALID_HANDLE,
    RT_NOT_SUPPORTED,
    RT_PARAM_INVALID,
    RT_VECTOR_CORE_EXCEPTION,
    settings,
)
from support.steps import KIND_VECTOR, build_echo_kernel, compile_kernel, dfx_record, kind_record, meta_record

CROSS_CORE_SYNC = meta_record(2, struct.pack("<I", 1))
SYNC_ADDRESS_AS_GLOBAL = meta_record(4, struct.pack("<I", 2))


def with_machine(image, machine):
    return image[:18] + struct.pack("<H", machine) + image[20:]


def load_data(device, image, options=None):
    return device.attempt("BinaryLoadFromData", image, len(image), options, OUT)


def has_sync_slot(device, function):
    handle = ctypes.create_string_buffer(device.get("KernelArgsGetHandleMemSize", function, OUT))
    block = ctypes.create_string_buffer(16)
    assert device.KernelArgsInitByUserMem(function, handle, block, len(block)) == 0
    assert device.KernelArgsFinalize(handle) == 0
    return int.from_bytes(block[:8], "little") == device.get("GetHardwareSyncAddr", OUT)


@pytest.fixture(scope="module")
def device_code(tmp_path_factory):
    """An object with the machine number and the symbols of Ascend device code."""
    path = tmp_path_factory.mktemp("device_code") / "op.o"
    source = """
        void Op_ab12_9714211611(void) {}
        void Op_ab12_2_mix_aic(void) {}
        void Op_ab12_2_mix_aiv(void) {}
        __attribute__((visibility("hidden"))) void helper(void) {}
    """
    subprocess.run(["g++", "-c", "-x", "c", "-", "-o", path], input=source, text=True, check=True)
    return with_machine(path.read_bytes(), 0x1029)


def test_device_code_loads_but_its_launch_says_what_to_do(device, device_code, capfd):
    _, binary = load_data(device, device_code)
    function = device.get("BinaryGetFunctionByEntry", binary, 9714211611, OUT)
    assert function == device.function(binary, "Op_ab12_9714211611")
    assert device.attempt("BinaryGetFunction", binary, b"helper", OUT)[0] == RT_PARAM_INVALID
    assert device.attempt("BinaryGetFunctionByEntry", binary, 3, OUT)[0] == RT_PARAM_INVALID
    assert device.launch(function, None, 0) == RT_NOT_SUPPORTED
    for text in (device.messages(), capfd.readouterr().err):
        assert all(part in text for part in ("cannot run here", "msdump replay --source", "--model"))


def test_the_halves_of_a_mix_kernel_are_one_function(device, device_code):
    function = device.get("BinaryGetFunctionByEntry", load_data(device, device_code)[1], 2, OUT)
    name, cube = ctypes.create_string_buffer(10), ctypes.c_uint64()
    assert [device.GetFunctionName(function, size, name) for size in (9, 10)] == [RT_PARAM_INVALID, 0]
    assert name.value == b"Op_ab12_2"
    assert device.get("GetFunctionAttribute", function, 1, OUT) == 3
    assert device.get("GetFunctionAddr", function, ctypes.byref(cube), OUT) > cube.value > 0


def test_the_vector_half_of_a_cpu_kernel_runs(device):
    out = device.zeros()
    device.start("pair", out)
    assert device.SynchronizeDevice() == 0
    assert device.words(out) == [2]


@pytest.mark.parametrize(("magic", "kernel_type"), [(0x41494343, 1), (0x41415246, 2), (0x43554245, 3)])
def test_the_magic_gives_the_type_of_a_kernel_without_metadata(device, device_code, magic, kernel_type):
    _, binary = load_data(device, device_code, settings((MAGIC, magic)))
    function = device.function(binary, "Op_ab12_9714211611")
    assert device.get("GetFunctionAttribute", function, 1, OUT) == kernel_type
    assert not has_sync_slot(device, function)


@pytest.mark.parametrize("address_is_global", [False, True])
def test_which_kernels_get_a_sync_slot(device, tmp_path, address_is_global):
    symbols = {
        "plain": kind_record(KIND_VECTOR),
        "half_mix_aiv": None,
        "syncing": kind_record(KIND_VECTOR) + CROSS_CORE_SYNC,
    }
    path = build_echo_kernel(tmp_path / "k.o", symbols, SYNC_ADDRESS_AS_GLOBAL if address_is_global else None)

    def slots():
        binary = device.load(path)
        return [has_sync_slot(device, device.function(binary, name)) for name in ("plain", "half", "syncing")]

    wanted = not address_is_global
    assert slots() == [False, wanted, wanted]
    path.with_suffix(".json").write_text('{"list": [{"intercoreSync": 0}, "\\u00e9\\""], "intercoreSync": 1}')
    assert slots() == [wanted] * 3
    for malformed in ('{"intercoreSync": 1', "[" * 100_000, '{"intercoreSync": "1"}'):
        path.with_suffix(".json").write_text(malformed)
        assert slots() == [False, wanted, wanted]


def test_the_parameter_count_is_read_as_cann_reads_it(device, tmp_path):
    symbols = {"exact": dfx_record(3), "with_trailer": dfx_record(3, trailer=bytes(4))}
    binary = device.load(build_echo_kernel(tmp_path / "k.o", symbols))
    sizes = [device.get("KernelArgsGetHandleMemSize", device.function(binary, name), OUT) for name in symbols]
    assert sizes == [96 + 48 * 3, 96 + 48 * 4]


def test_a_launch_outlives_its_file_and_its_binary(device, probes, tmp_path):
    path, out = shutil.copy(probes, tmp_path / "copy.o"), device.zeros()
    binary = device.load(path)
    path.unlink()
    store, hold = device.function(binary, "store"), device.hold()
    assert [device.launch(store, None, out, 9), device.BinaryUnLoad(binary)] == [0, 0]
    assert device.launch(store, None, out, 1) == RT_INVALID_HANDLE
    hold.release()
    assert device.SynchronizeDevice() == 0
    assert device.words(out) == [9]


def test_a_stream_runs_any_number_of_binaries(device, probes):
    counter = device.zeros()
    for _ in range(300):
        binary = device.load(probes)
        assert device.launch(device.function(binary, "count_blocks"), None, counter) == 0
        assert device.BinaryUnLoad(binary) == 0
    assert device.SynchronizeDevice() == 0
    assert device.words(counter) == [300]


def test_a_function_must_be_looked_up_on_each_device(device):
    store = device.function(device.binary, "store")
    assert device.SetDevice(1) == 0
    assert device.launch(store, None, device.zeros(), 1) == RT_INVALID_HANDLE
    assert device.function(device.binary, "store") == store
    assert [device.launch(store, None, device.zeros(), 1), device.SynchronizeDevice()] == [0, 0]


def test_a_kernel_for_another_architecture_is_named_as_such(device, probes):
    machine, name = (183, "aarch64") if platform.machine() == "x86_64" else (62, "x86-64")
    assert load_data(device, with_machine(probes.read_bytes(), machine))[0] == RT_PARAM_INVALID
    assert f"built for {name}" in device.messages()


def test_a_kernel_with_an_undefined_symbol_names_it(device, tmp_path):
    source = 'extern "C" { void absent(); void msdump_entry_k() { absent(); } }'
    binary = device.load(compile_kernel(source, tmp_path / "k.o"))
    assert device.launch(device.function(binary, "k"), None, 0) == 0
    assert device.SynchronizeDevice() == RT_VECTOR_CORE_EXCEPTION
    assert "undefined symbol: absent" in device.messages()


def test_damaged_binaries_are_refused_or_loaded_but_never_crash(device, device_code):
    assert {load_data(device, device_code[:size])[0] for size in range(len(device_code))} == {RT_PARAM_INVALID}
    rng, statuses = random.Random(3), set()
    for _ in range(3000):
        damaged = bytearray(device_code)
        for _ in range(4):
            damaged[rng.randrange(20, len(damaged))] = rng.choice([0, 1, 0x7F, 0xFF])
        status, binary = load_data(device, bytes(damaged))
        statuses.add(status)
        device.BinaryUnLoad(binary)
    assert statuses == {0, RT_PARAM_INVALID}


def test_bad_files_and_options_are_refused(device, probes, tmp_path):
    def status(path, options=None):
        return device.attempt("BinaryLoadFromFile", bytes(path), options, OUT)[0]

    assert status(probes, settings((LAZY_LOAD, 1))) == 0
    for pairs in (
        [],
        [(LAZY_LOAD, 2)],
        [(MAGIC, 0x41415246)],
        [(CPU_KERNEL_MODE, 2)],
        [(CPU_KERNEL_MODE, 0)],
        [(9, 0)],
    ):
        assert status(probes, settings(*pairs)) == RT_PARAM_INVALID
    printing = shutil.copy(probes, tmp_path / "printing.o")
    printing.with_suffix(".json").write_text(json.dumps({"debugOptions": "assert,printf"}))
    no_entries = compile_kernel("void plain() {}", tmp_path / "plain.o")
    for path in (tmp_path / "missing.o", tmp_path, printing, no_entries):
        assert status(path) == RT_PARAM_INVALID


def test_an_ai_cpu_function_runs_only_if_its_library_exports_it(device, probes):
    _, binary = load_data(device, probes.read_bytes(), settings((CPU_KERNEL_MODE, 2)))
    out = device.zeros()
    assert device.launch(device.get("RegisterCpuFunc", binary, b"store", b"Store", OUT), None, out, 4) == 0
    assert device.SynchronizeDevice() == 0
    assert device.words(out) == [4]
    assert device.launch(device.get("RegisterCpuFunc", binary, b"give_up", b"GiveUp", OUT), None, 0) == 0
    assert device.SynchronizeDevice() == 507018
    assert device.launch(device.get("RegisterCpuFunc", binary, b"absent", b"Absent", OUT), None, 0) == RT_NOT_SUPPORTED
    assert "Absent is an AI CPU kernel" in device.messages()
    assert device.attempt("RegisterCpuFunc", device.binary, b"store", b"Store", OUT)[0] == RT_PARAM_INVALID


@pytest.mark.parametrize(
    ("attributes", "status"),
    [
        ([(1, 1), (2, 4096), (3, 1), (4, 7), (5, 1), (6, 1), (7, 30), (9, 1)], 0),
        ([(1, 0xFF00)], 0),
        ([(1, 2), (1, 0)], 0),
        *[
            (bad, RT_PARAM_INVALID)
            for bad in ([], [(0, 0)], [(10, 0)], [(1, 2)], [(5, 2)], [(6, 2)], [(9, 2)], [(7, 1), (8, 1)])
        ],
    ],
)
def test_launch_attributes_are_validated(device, attributes, status):
    store = device.function(device.binary, "store")
    assert device.launch(store, None, device.zeros(), 1, config=settings(*attributes)) == status


def test_arguments_on_the_wrong_side_are_caught(device):
    store = device.function(device.binary, "store")
    assert device.LaunchKernelWithHostArgs(store, 1, None, None, device.zeros(2), 16, None, 0) == RT_PARAM_INVALID
    assert device.LaunchKernel(store, 1, bytes(16), 16, None) == 0
    assert device.SynchronizeDevice() == RT_VECTOR_CORE_EXCEPTION
    assert "arguments are not in device memory" in device.messages()
