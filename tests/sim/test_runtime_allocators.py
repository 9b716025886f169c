"""Virtual memory, pools, managed and registered memory, and exports by key."""

import ctypes
import struct

from support.runtime import DEVICE_TO_HOST, OUT, RT_NO_MEMORY, RT_NOT_SUPPORTED, RT_PARAM_INVALID

PAGE = 2 << 20
ON_DEVICE_0 = struct.pack("<5I4xQ", 0, 0, 4, 0, 1, 0)


def address_range(device, address):
    size = ctypes.c_size_t()
    status, base = device.attempt("MemGetAddressRange", address, OUT, ctypes.byref(size))
    return (base, size.value) if status == 0 else None


def run(device, kernel, *words):
    device.start(kernel, *words)
    assert device.SynchronizeDevice() == 0, device.messages()


def free_bytes(device):
    return device.get("GetMemInfo", 1, OUT, ctypes.byref(ctypes.c_size_t()))


def test_mappings_that_touch_act_as_one_and_content_follows_physical_memory(device):
    seen, free_before = device.zeros(3), free_bytes(device)
    base = device.get("ReserveMemAddress", OUT, 4 * PAGE, 0, None, 0)
    first, second = (device.get("MallocPhysical", OUT, PAGE, ON_DEVICE_0, 0) for _ in range(2))
    assert (address_range(device, base), free_bytes(device)) == (None, free_before - 2 * PAGE)
    assert device.MapMem(base, PAGE, 0, first, 0) == 0
    assert device.MapMem(base, PAGE, 0, second, 0) == RT_PARAM_INVALID
    assert device.MapMem(base + PAGE, PAGE, 0, first, 0) == RT_NOT_SUPPORTED
    assert device.MemMapNoAccess(base + PAGE, PAGE, 0, second, 0) == 0
    assert device.Memset(base + PAGE - 4, 8, 0, 8) == device.Memset(base + PAGE, 8, 0, 8) == RT_PARAM_INVALID
    assert device.MemSetAccess(base + PAGE, PAGE, struct.pack("<3I12x", 3, 0, 1), 1) == 0
    device.write(base + PAGE - 4, b"leftmore")
    assert address_range(device, base + PAGE + 1) == (base + PAGE, PAGE)
    for address in (base, base + PAGE):
        run(device, "look_up", seen, address)
        assert device.words(seen, 3) == [1, base, 2 * PAGE]

    assert device.Free(base) == device.ReleaseMemAddress(base) == RT_PARAM_INVALID
    assert device.UnmapMem(base + PAGE) == device.MapMem(base + 3 * PAGE, PAGE, 0, second, 0) == 0
    assert (device.read(base + 3 * PAGE, 5), address_range(device, base + PAGE)) == (b"more\xcd", None)
    assert device.FreePhysical(first) == device.UnmapMem(base) == 0
    assert device.UnmapMem(base + 3 * PAGE) == device.FreePhysical(second) == 0
    assert (device.ReleaseMemAddress(base), free_bytes(device)) == (0, free_before)


def test_a_pool_frees_in_stream_order(device):
    pool, stream = device.get("MemPoolCreate", OUT, struct.pack("<4IQ32x", 0, 0, 0, 1, 100)), device.new_stream()
    address = device.get("MemPoolMallocAsync", OUT, 64, pool, stream)
    assert device.attempt("MemPoolMallocAsync", OUT, 64, pool, stream)[0] == RT_NO_MEMORY
    hold = device.hold(stream)
    assert [device.MemPoolFreeAsync(address, stream) for _ in range(2)] == [0, RT_PARAM_INVALID]
    assert address_range(device, address) == (address, 64)
    hold.release()
    assert (device.SynchronizeStream(stream), address_range(device, address)) == (0, None)
    assert device.MemPoolDestroy(pool) == 0


def test_the_host_and_kernels_share_managed_memory(device):
    address = device.get("MemAllocManaged", OUT, 24, 1)
    word = ctypes.c_uint64.from_address(address)
    word.value = 6
    run(device, "count_blocks", address)
    assert (word.value, address_range(device, address + 8)) == (7, (address, 24))
    assert device.Free(address) == 0


def test_registered_memory_is_pinned_and_open_to_kernels(device):
    host = (ctypes.c_uint64 * 2)(1, 2)
    address = device.get("HostRegister", host, 16, 0, OUT)
    assert device.HostRegisterV2(host, 8, 2) == 507910
    assert device.get("HostGetDevicePointer", ctypes.addressof(host) + 8, OUT, 0) == address + 8
    host[0] = 10
    run(device, "count_blocks", address)
    assert (list(host), device.words(address, 2), address_range(device, address)) == ([11, 2], [11, 2], (address, 16))
    source, hold = device.zeros(), device.hold()
    assert (device.MemcpyAsync(host, 8, source, 8, DEVICE_TO_HOST, None), host[0]) == (0, 11)
    hold.release()
    assert (device.SynchronizeDevice(), host[0]) == (0, 0)
    assert [device.HostUnregister(host) for _ in range(2)] == [0, 507911]
    assert address_range(device, address) is None


def test_a_key_is_valid_until_each_user_has_closed_it(device):
    address, key = device.upload(b"shared"), ctypes.create_string_buffer(65)
    assert device.IpcMemGetExportKey(address, 1000, key, 65, 0) == RT_PARAM_INVALID
    assert device.IpcMemGetExportKey(address, 6, key, 65, 0) == 0
    assert device.read(device.get("IpcMemImportByKey", OUT, key, 0), 6) == b"shared"
    assert [device.IpcMemClose(key) for _ in range(3)] == [0, 0, RT_PARAM_INVALID]


def test_a_free_with_device_sync_waits_for_kernels(device):
    address, result = device.get("MallocForTaskScheduler", OUT, 10, 0, None), device.zeros()
    assert address_range(device, address) == (address, 10)
    device.start("store", result, 5)
    assert (device.FreeWithDevSync(address), device.words(result)) == (0, [5])
    assert (address_range(device, address), device.rtsFree(result), address_range(device, result)) == (None, 0, None)
