"""Device memory: allocation, copies, and what kernels see of it."""

import contextlib
import ctypes
import os
import random
from pathlib import Path

import pytest

from support.runtime import (
    DEVICE_TO_DEVICE,
    DEVICE_TO_HOST,
    HOST_TO_DEVICE,
    INVALID_PARAM,
    OUT,
    RT_NO_MEMORY,
    RT_PARAM_INVALID,
    RT_VECTOR_CORE_EXCEPTION,
)

GIB = 1 << 30


def allocation_of(device, address):
    base, size = ctypes.c_uint64(), ctypes.c_uint64()
    assert device.MemGetAddressRange(address, ctypes.byref(base), ctypes.byref(size)) == 0
    return base.value, size.value


def bytes_of_ram_behind_device_memory():
    for link in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if "msdump-sim-memory" in str(link.readlink()):
                return link.stat().st_blocks * 512
    raise AssertionError("the runtime has no memory file")


@pytest.mark.parametrize(
    ("call", "policy", "size"),
    [
        ("Malloc", [0], 160),
        ("Malloc", [0x1001], 160),
        ("Malloc", [6], 128),
        ("MallocCached", [0], 160),
        ("MallocAlign32", [0], 128),
        ("MallocWithCfg", [0, None], 100),
    ],
)
def test_each_allocator_pads_in_its_own_way(device, call, policy, size):
    address = device.get(call, OUT, 100, *policy)
    assert address % 512 == 0
    assert allocation_of(device, address + 99) == (address, size)
    assert device.read(address, size) == b"\xcd" * size


def test_fresh_memory_holds_the_chosen_byte(device, monkeypatch):
    monkeypatch.setenv("MSDUMP_SIM_FRESH_BYTE", "0x07")
    assert device.read(device.get("Malloc", OUT, 64, 0), 64) == b"\x07" * 64
    monkeypatch.setenv("MSDUMP_SIM_FRESH_BYTE", "256")
    assert device.attempt("Malloc", OUT, 64, 0)[0] == RT_PARAM_INVALID


def test_allocations_never_overlap_and_freed_addresses_come_back(device):
    rng = random.Random(7)
    first = device.get("Malloc", OUT, 1 << 24, 0)
    assert device.Free(first) == 0
    live = {}
    for _ in range(600):
        if live and rng.random() < 0.45:
            address = rng.choice(list(live))
            content = live.pop(address)
            assert device.read(address, len(content)) == content
            assert device.Free(address) == 0
        else:
            content = rng.randbytes(rng.randrange(1, 20_000))
            live[device.upload(content)] = content
    for address in live:
        assert device.Free(address) == 0
    assert device.get("Malloc", OUT, 1 << 24, 0) == first


def test_a_large_allocation_is_sparse_and_its_ram_is_given_back(device):
    before = bytes_of_ram_behind_device_memory()
    address = device.get("Malloc", OUT, 20 * GIB, 0)
    device.start("store", address + 19 * GIB, 77)
    assert device.SynchronizeDevice() == 0
    assert device.words(address + 19 * GIB) == [77]
    assert device.Memset(address + GIB, 1 << 25, 1, 1 << 25) == 0
    assert 1 << 25 <= bytes_of_ram_behind_device_memory() - before < 1 << 26
    assert device.Free(address) == 0
    assert bytes_of_ram_behind_device_memory() - before < 1 << 20


def test_a_device_holds_64_gib_until_it_is_reset(device):
    device.get("MallocAlign32", OUT, 60 * GIB, 0)
    assert device.get("GetMemInfo", 1, OUT, ctypes.byref(ctypes.c_uint64())) == 4 * GIB
    assert device.attempt("Malloc", OUT, 5 * GIB, 0)[0] == RT_NO_MEMORY
    assert device.attempt("MallocWithCfg", OUT, 2**64 - 1, 0, None)[0] == RT_NO_MEMORY
    assert device.ResetDevice(0) == 0
    assert device.SetDevice(0) == 0
    assert device.attempt("Malloc", OUT, 5 * GIB, 0)[0] == 0


def test_bad_allocations_and_frees_are_refused(device):
    address = device.get("Malloc", OUT, 64, 0)
    assert device.attempt("Malloc", OUT, 0, 0)[0] == INVALID_PARAM
    assert device.attempt("Malloc", OUT, 2**64 - 1, 0)[0] == INVALID_PARAM
    assert device.Free(None) == INVALID_PARAM
    assert device.Free(address + 8) == RT_PARAM_INVALID
    assert device.Free(device.get("GetHardwareSyncAddr", OUT)) == RT_PARAM_INVALID
    assert device.FreeHost(address) == RT_PARAM_INVALID
    assert [device.Free(address), device.Free(address)] == [0, RT_PARAM_INVALID]


def test_bad_copies_are_refused(device):
    address, host = device.get("MallocAlign32", OUT, 64, 0), ctypes.create_string_buffer(128)
    foreign_device_address = 0x1241_0000_1000
    assert device.Memcpy(None, 0, None, 0, HOST_TO_DEVICE) == 0
    assert device.Memcpy(address, 64, host, 64, 6) == INVALID_PARAM
    assert device.Memcpy(address, 8, host, 9, HOST_TO_DEVICE) == RT_PARAM_INVALID
    assert device.Memcpy(address, 128, host, 65, HOST_TO_DEVICE) == RT_PARAM_INVALID
    assert device.Memcpy(address, 8, 16, 8, HOST_TO_DEVICE) == RT_PARAM_INVALID
    assert device.Memcpy(host, 8, foreign_device_address, 8, DEVICE_TO_HOST) == RT_PARAM_INVALID
    assert device.Memset(address, 128, 0, 65) == RT_PARAM_INVALID
    assert device.Free(address) == 0
    assert device.Memcpy(host, 8, address, 8, DEVICE_TO_HOST) == RT_PARAM_INVALID


def test_the_direction_of_a_copy_follows_from_its_addresses(device):
    data = os.urandom(100)
    source, target = device.upload(data), device.upload(bytes(100))
    assert device.Memcpy(target, 100, source, 100, DEVICE_TO_DEVICE) == 0
    host = ctypes.create_string_buffer(100)
    assert device.Memcpy(host, 100, target, 100, HOST_TO_DEVICE) == 0
    assert host.raw == data


def test_pointer_attributes_tell_the_three_kinds_apart(device):
    def location(pointer):
        attributes = (ctypes.c_uint32 * 7)()
        assert device.PointerGetAttributes(pointer, attributes) == 0
        return attributes[:2]

    assert device.SetDevice(5) == 0
    assert location(device.zeros() + 4) == [5, 1]
    assert location(device.get("MallocHost", OUT, 8)) == [0, 0]
    assert location(12345) == [0, 2]


def test_a_kernel_finds_the_bounds_of_live_allocations_only(device):
    out, freed, kept = device.zeros(3), device.zeros(4), device.zeros(4)
    assert device.Free(freed) == 0

    def look_up(address):
        device.start("look_up", out, address)
        assert device.SynchronizeDevice() == 0
        return device.words(out, 3)

    assert look_up(kept + 63) == [1, kept, 64]
    assert [look_up(address)[0] for address in (kept + 64, freed, 0)] == [0, 0, 0]


def test_a_kernel_faults_far_past_the_last_allocation(device):
    wild = device.zeros() + GIB
    device.start("store", wild, 1)
    assert device.SynchronizeDevice() == RT_VECTOR_CORE_EXCEPTION
    assert f"at address {wild:#x}" in device.messages()
