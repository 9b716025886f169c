"""acl_module_tour.py PROBE_KERNELS: use the acl module as a pyACL script would, and check every answer."""

import ctypes
import struct
import sys
from pathlib import Path

import acl

HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2


def result(answer):
    value, status = answer
    assert status == 0, acl.get_recent_err_msg()
    return value


def succeed(*statuses):
    assert not any(statuses), (statuses, acl.get_recent_err_msg())


def read_word(address, stream):
    pinned = result(acl.rt.malloc_host(8))
    succeed(acl.rt.memcpy_async(pinned, 8, address, 8, DEVICE_TO_HOST, stream), acl.rt.synchronize_stream(stream))
    data = acl.util.ptr_to_bytes(pinned, 8)
    succeed(acl.rt.free_host(pinned))
    return int.from_bytes(data, "little")


def load_in_every_way(path):
    image = path.read_bytes()
    address = acl.util.bytes_to_ptr(image)
    described = acl.rt.create_binary(address, len(image))
    binaries = [
        result(acl.rt.binary_load_from_file(str(path), [])),
        result(acl.rt.binary_load_from_data(address, len(image), [{"type": 1, "value": 1}])),
        result(acl.rt.binary_load(described)),
    ]
    succeed(acl.rt.destroy_binary(described))
    assert acl.rt.binary_load_from_file(str(path), [{"type": 1, "value": 2}]) == (0, 107000)
    for_cpu = result(acl.rt.binary_load_from_data(address, len(image), [{"type": 3, "value": 2}]))
    assert acl.rt.get_function_name(result(acl.rt.register_cpu_func(for_cpu, "store", "Op")), 3) == ("Op", 0)
    return binaries


def launch_with_handle(store, args, out, stream):
    target, first, second = (struct.pack("<Q", word) for word in (out, 5, 6))
    result(acl.rt.kernel_args_append(args, acl.util.bytes_to_ptr(target), 8))
    value = result(acl.rt.kernel_args_append(args, acl.util.bytes_to_ptr(first), 8))
    placeholder = result(acl.rt.kernel_args_append_place_holder(args))
    assert result(acl.rt.kernel_args_get_place_holder_buffer(args, placeholder, 4)) != 0
    succeed(acl.rt.kernel_args_para_update(args, value, acl.util.bytes_to_ptr(second), 8))
    succeed(acl.rt.kernel_args_finalize(args), acl.rt.memset(out, 8, 0, 8))
    assert acl.rt.launch_kernel_with_config(store, 1, stream, [{"id": 1, "value": 2}], args, 0) == 107000
    succeed(acl.rt.launch_kernel_with_config(store, 1, stream, [{"id": 7, "value": 9}], args, 0))
    assert read_word(out, stream) == 6


def launch_in_every_way(binary, stream):
    store, out = result(acl.rt.binary_get_function(binary, "store")), result(acl.rt.malloc(8, 0))
    cube, vector, status = acl.rt.get_function_addr(store)
    assert (cube, vector != 0, status) == (0, True, 0)
    launch_with_handle(store, result(acl.rt.kernel_args_init(store)), out, stream)

    size = result(acl.rt.kernel_args_get_mem_size(store, 28))
    buffer = ctypes.create_string_buffer(size)
    handle = result(acl.rt.malloc_host(result(acl.rt.kernel_args_get_handle_mem_size(store))))
    succeed(acl.rt.kernel_args_init_by_user_mem(store, handle, ctypes.addressof(buffer), size))
    launch_with_handle(store, handle, out, stream)

    block, on_device = struct.pack("<QQ", out, 7), result(acl.rt.malloc_align32(16, 0))
    succeed(acl.rt.memcpy(on_device, 16, acl.util.bytes_to_ptr(block), 16, HOST_TO_DEVICE))
    succeed(acl.rt.launch_kernel(store, 1, on_device, 16, stream))
    assert read_word(out, stream) == 7
    succeed(acl.rt.free(out), acl.rt.free(on_device), acl.rt.binary_unload(binary))


def main():
    assert [acl.init("/no/such/file"), acl.init(__file__), acl.init(), acl.init()] == [100003, 100006, 0, 100002]
    assert "cannot read /no/such/file" in acl.get_recent_err_msg()
    assert acl.get_recent_err_msg() is None
    assert (acl.get_soc_name(), acl.rt.get_device_count(), acl.rt.get_run_mode()) == ("Ascend910B1", (8, 0), (1, 0))
    succeed(acl.rt.set_device(3))
    context = result(acl.rt.create_context(3))
    assert (acl.rt.get_context(), acl.rt.get_device()) == ((context, 0), (3, 0))
    assert acl.rt.get_mem_info(1) == (64 << 30, 64 << 30, 0)
    stream = result(acl.rt.create_stream_with_config(0, 1))
    start, end = result(acl.rt.create_event()), result(acl.rt.create_event_with_flag(8))
    succeed(acl.rt.record_event(start, stream))
    for binary in load_in_every_way(Path(sys.argv[1])):
        launch_in_every_way(binary, stream)
    succeed(acl.rt.record_event(end, stream), acl.rt.synchronize_stream_with_timeout(stream, -1))
    assert (acl.rt.query_event_status(end), acl.rt.stream_query(stream)) == ((1, 0), (0, 0))
    assert result(acl.rt.event_elapsed_time(start, end)) > 0
    succeed(acl.rt.destroy_event(end), acl.rt.destroy_stream(stream), acl.rt.destroy_context(context))
    assert [acl.rt.reset_device(3), acl.finalize(), acl.finalize()] == [0, 0, 100037]
    print("toured")


if __name__ == "__main__":
    main()
