"""`acl.rt`: devices, streams, memory and kernels. Each function makes the aclrt call that it names."""

from __future__ import annotations

import os
from ctypes import byref, c_float, c_uint64, create_string_buffer

from acl._library import call, fetch
from acl._settings import malloc_config, physical_properties, settings

_NAME_LIMIT = 1024


# Devices and contexts


def set_device(device_id: int) -> int:
    return call("aclrtSetDevice", device_id)


def reset_device(device_id: int) -> int:
    return call("aclrtResetDevice", device_id)


def reset_device_force(device_id: int) -> int:
    return call("aclrtResetDeviceForce", device_id)


def get_device() -> tuple[int, int]:
    return fetch("aclrtGetDevice")


def get_device_count() -> tuple[int, int]:
    return fetch("aclrtGetDeviceCount")


def get_run_mode() -> tuple[int, int]:
    return fetch("aclrtGetRunMode")


def synchronize_device() -> int:
    return call("aclrtSynchronizeDevice")


def synchronize_device_with_timeout(timeout: int) -> int:
    return call("aclrtSynchronizeDeviceWithTimeout", timeout)


def create_context(device_id: int) -> tuple[int, int]:
    return fetch("aclrtCreateContext", device_id, at=0)


def destroy_context(context: int) -> int:
    return call("aclrtDestroyContext", context)


def set_context(context: int) -> int:
    return call("aclrtSetCurrentContext", context)


def get_context() -> tuple[int, int]:
    return fetch("aclrtGetCurrentContext")


def peek_at_last_error(level: int) -> int:
    return call("aclrtPeekAtLastError", level)


def get_last_error(level: int) -> int:
    return call("aclrtGetLastError", level)


# Streams and events


def create_stream() -> tuple[int, int]:
    return fetch("aclrtCreateStream")


def create_stream_with_config(priority: int, flag: int) -> tuple[int, int]:
    return fetch("aclrtCreateStreamWithConfig", priority, flag, at=0)


def destroy_stream(stream: int) -> int:
    return call("aclrtDestroyStream", stream)


def destroy_stream_force(stream: int) -> int:
    return call("aclrtDestroyStreamForce", stream)


def set_stream_failure_mode(stream: int, mode: int) -> int:
    return call("aclrtSetStreamFailureMode", stream, mode)


def synchronize_stream(stream: int) -> int:
    return call("aclrtSynchronizeStream", stream)


def synchronize_stream_with_timeout(stream: int, timeout: int) -> int:
    return call("aclrtSynchronizeStreamWithTimeout", stream, timeout)


def stream_query(stream: int) -> tuple[int, int]:
    return fetch("aclrtStreamQuery", stream)


def create_event() -> tuple[int, int]:
    return fetch("aclrtCreateEvent")


def create_event_with_flag(flag: int) -> tuple[int, int]:
    return fetch("aclrtCreateEventWithFlag", flag, at=0)


def create_event_ex_with_flag(flag: int) -> tuple[int, int]:
    return fetch("aclrtCreateEventExWithFlag", flag, at=0)


def destroy_event(event: int) -> int:
    return call("aclrtDestroyEvent", event)


def record_event(event: int, stream: int) -> int:
    return call("aclrtRecordEvent", event, stream)


def reset_event(event: int, stream: int) -> int:
    return call("aclrtResetEvent", event, stream)


def stream_wait_event(stream: int, event: int) -> int:
    return call("aclrtStreamWaitEvent", stream, event)


def synchronize_event(event: int) -> int:
    return call("aclrtSynchronizeEvent", event)


def synchronize_event_with_timeout(event: int, timeout: int) -> int:
    return call("aclrtSynchronizeEventWithTimeout", event, timeout)


def query_event_status(event: int) -> tuple[int, int]:
    return fetch("aclrtQueryEventStatus", event)


def event_elapsed_time(start: int, end: int) -> tuple[float, int]:
    milliseconds = c_float()
    status = call("aclrtEventElapsedTime", byref(milliseconds), start, end)
    return milliseconds.value, status


def create_notify(flag: int) -> tuple[int, int]:
    return fetch("aclrtCreateNotify", flag, at=0)


def destroy_notify(notify: int) -> int:
    return call("aclrtDestroyNotify", notify)


def record_notify(notify: int, stream: int) -> int:
    return call("aclrtRecordNotify", notify, stream)


def wait_and_reset_notify(notify: int, stream: int, timeout: int) -> int:
    return call("aclrtWaitAndResetNotify", notify, stream, timeout)


# Memory


def malloc(size: int, policy: int) -> tuple[int, int]:
    return fetch("aclrtMalloc", size, policy, at=0)


def malloc_align32(size: int, policy: int) -> tuple[int, int]:
    return fetch("aclrtMallocAlign32", size, policy, at=0)


def malloc_cached(size: int, policy: int) -> tuple[int, int]:
    return fetch("aclrtMallocCached", size, policy, at=0)


def malloc_with_cfg(size: int, policy: int, cfg: object) -> tuple[int, int]:
    return fetch("aclrtMallocWithCfg", size, policy, malloc_config(cfg), at=0)


def malloc_for_task_scheduler(size: int, policy: int, cfg: object) -> tuple[int, int]:
    return fetch("aclrtMallocForTaskScheduler", size, policy, malloc_config(cfg), at=0)


def free(dev_ptr: int) -> int:
    return call("aclrtFree", dev_ptr)


def malloc_host(size: int) -> tuple[int, int]:
    return fetch("aclrtMallocHost", size, at=0)


def free_host(host_ptr: int) -> int:
    return call("aclrtFreeHost", host_ptr)


def memcpy(dst: int, dest_max: int, src: int, count: int, kind: int) -> int:
    return call("aclrtMemcpy", dst, dest_max, src, count, kind)


def memcpy_async(dst: int, dest_max: int, src: int, count: int, kind: int, stream: int) -> int:
    return call("aclrtMemcpyAsync", dst, dest_max, src, count, kind, stream)


def memset(ptr: int, max_count: int, value: int, count: int) -> int:
    return call("aclrtMemset", ptr, max_count, value, count)


def memset_async(ptr: int, max_count: int, value: int, count: int, stream: int) -> int:
    return call("aclrtMemsetAsync", ptr, max_count, value, count, stream)


def get_mem_info(attr: int) -> tuple[int, int, int]:
    available, total = c_uint64(), c_uint64()
    status = call("aclrtGetMemInfo", attr, byref(available), byref(total))
    return available.value, total.value, status


def reserve_mem_address(size: int, alignment: int, expect_ptr: int, flags: int) -> tuple[int, int]:
    return fetch("aclrtReserveMemAddress", size, alignment, expect_ptr, flags, at=0)


def release_mem_address(vir_ptr: int) -> int:
    return call("aclrtReleaseMemAddress", vir_ptr)


def malloc_physical(size: int, prop: object, flags: int) -> tuple[int, int]:
    return fetch("aclrtMallocPhysical", size, physical_properties(prop), flags, at=0)


def free_physical(handle: int) -> int:
    return call("aclrtFreePhysical", handle)


def map_mem(vir_ptr: int, size: int, offset: int, handle: int, flags: int) -> int:
    return call("aclrtMapMem", vir_ptr, size, offset, handle, flags)


def unmap_mem(vir_ptr: int) -> int:
    return call("aclrtUnmapMem", vir_ptr)


# Binaries and functions


def destroy_binary(binary: int) -> int:
    return call("aclrtDestroyBinary", binary)


def binary_load(binary: int) -> tuple[int, int]:
    return fetch("aclrtBinaryLoad", binary)


def binary_unload(bin_handle: int) -> int:
    return call("aclrtBinaryUnLoad", bin_handle)


def binary_get_function_by_entry(bin_handle: int, entry: int) -> tuple[int, int]:
    return fetch("aclrtBinaryGetFunctionByEntry", bin_handle, entry)


def create_binary(data: int, data_len: int) -> int:
    return call("aclrtCreateBinary", data, data_len)


def binary_load_from_file(bin_path: str, options: list[dict[str, int]]) -> tuple[int, int]:
    return fetch("aclrtBinaryLoadFromFile", os.fsencode(bin_path), settings(options, "type"))


def binary_load_from_data(data: int, length: int, options: list[dict[str, int]]) -> tuple[int, int]:
    return fetch("aclrtBinaryLoadFromData", data, length, settings(options, "type"))


def binary_get_function(bin_handle: int, kernel_name: str) -> tuple[int, int]:
    return fetch("aclrtBinaryGetFunction", bin_handle, kernel_name.encode())


def register_cpu_func(bin_handle: int, func_name: str, kernel_name: str) -> tuple[int, int]:
    if not func_name or not kernel_name:
        raise ValueError("func_name and kernel_name must not be empty")
    return fetch("aclrtRegisterCpuFunc", bin_handle, func_name.encode(), kernel_name.encode())


def get_function_addr(func_handle: int) -> tuple[int, int, int]:
    cube, vector = c_uint64(), c_uint64()
    status = call("aclrtGetFunctionAddr", func_handle, byref(cube), byref(vector))
    return cube.value, vector.value, status


def get_function_name(func_handle: int, max_len: int) -> tuple[str, int]:
    if not 0 <= max_len < _NAME_LIMIT:
        raise ValueError(f"max_len must be below {_NAME_LIMIT}, not {max_len}")
    name = create_string_buffer(max_len + 1)
    status = call("aclrtGetFunctionName", func_handle, max_len, name)
    return name.value.decode(), status


# Arguments and launches


def kernel_args_init(func_handle: int) -> tuple[int, int]:
    return fetch("aclrtKernelArgsInit", func_handle)


def kernel_args_init_by_user_mem(func_handle: int, args_handle: int, user_host_mem: int, actual_args_size: int) -> int:
    return call("aclrtKernelArgsInitByUserMem", func_handle, args_handle, user_host_mem, actual_args_size)


def kernel_args_get_mem_size(func_handle: int, user_args_size: int) -> tuple[int, int]:
    return fetch("aclrtKernelArgsGetMemSize", func_handle, user_args_size)


def kernel_args_get_handle_mem_size(func_handle: int) -> tuple[int, int]:
    return fetch("aclrtKernelArgsGetHandleMemSize", func_handle)


def kernel_args_append(args_handle: int, param: int, param_size: int) -> tuple[int, int]:
    return fetch("aclrtKernelArgsAppend", args_handle, param, param_size)


def kernel_args_append_place_holder(args_handle: int) -> tuple[int, int]:
    return fetch("aclrtKernelArgsAppendPlaceHolder", args_handle)


def kernel_args_get_place_holder_buffer(args_handle: int, param_handle: int, data_size: int) -> tuple[int, int]:
    return fetch("aclrtKernelArgsGetPlaceHolderBuffer", args_handle, param_handle, data_size)


def kernel_args_para_update(args_handle: int, param_handle: int, param: int, param_size: int) -> int:
    return call("aclrtKernelArgsParaUpdate", args_handle, param_handle, param, param_size)


def kernel_args_finalize(args_handle: int) -> int:
    return call("aclrtKernelArgsFinalize", args_handle)


def launch_kernel(func_handle: int, block_dim: int, args_data: int, args_size: int, stream: int) -> int:
    return call("aclrtLaunchKernel", func_handle, block_dim, args_data, args_size, stream)


def launch_kernel_with_config(
    func_handle: int, block_dim: int, stream: int, cfg: list[dict[str, int]], args_handle: int, reserve: int
) -> int:
    return call(
        "aclrtLaunchKernelWithConfig", func_handle, block_dim, stream, settings(cfg, "id"), args_handle, reserve
    )
