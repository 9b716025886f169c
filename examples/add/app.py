"""Adds two vectors on the device through pyACL. It knows nothing of msdump."""

import ctypes

import acl
import numpy as np

TOTAL, TILE, BLOCKS = 8 * 2048, 256, 8
HUGE_PAGES_FIRST, TO_DEVICE, TO_HOST = 0, 1, 2


def checked(result):
    """pyACL returns a status, or a value and a status."""
    value, status = result if isinstance(result, tuple) else (None, result)
    if status != 0:
        raise RuntimeError(f"ACL error {status}: {acl.get_recent_err_msg()}")
    return value


def to_device(array):
    address = checked(acl.rt.malloc(array.nbytes, HUGE_PAGES_FIRST))
    checked(acl.rt.memcpy(address, array.nbytes, array.ctypes.data, array.nbytes, TO_DEVICE))
    return address


def build_arguments(function, addresses, tiling):
    handle = checked(acl.rt.kernel_args_init(function))
    for address in map(ctypes.c_uint64, addresses):
        checked(acl.rt.kernel_args_append(handle, ctypes.addressof(address), ctypes.sizeof(address)))
    placeholders = [checked(acl.rt.kernel_args_append_place_holder(handle)) for _ in tiling]
    for placeholder, value in zip(placeholders, tiling, strict=True):
        payload = checked(acl.rt.kernel_args_get_place_holder_buffer(handle, placeholder, 4))
        ctypes.c_int32.from_address(payload).value = value
    checked(acl.rt.kernel_args_finalize(handle))
    return handle


def main():
    checked(acl.init())
    checked(acl.rt.set_device(0))
    stream = checked(acl.rt.create_stream())
    binary = checked(acl.rt.binary_load_from_file("add.o", []))
    function = checked(acl.rt.binary_get_function(binary, "add"))

    x, y = np.random.default_rng(0).uniform(1, 10, (2, TOTAL)).astype(np.float16)
    z = np.zeros_like(x)
    addresses = [to_device(array) for array in (x, y, z)]
    handle = build_arguments(function, addresses, (TOTAL, TILE))
    checked(acl.rt.launch_kernel_with_config(function, BLOCKS, stream, [], handle, 0))
    checked(acl.rt.synchronize_stream(stream))
    checked(acl.rt.memcpy(z.ctypes.data, z.nbytes, addresses[2], z.nbytes, TO_HOST))
    print(f"{np.count_nonzero(z == x + y)} of {TOTAL} sums are right")

    for address in addresses:
        checked(acl.rt.free(address))
    checked(acl.rt.binary_unload(binary))
    checked(acl.rt.destroy_stream(stream))
    checked(acl.rt.reset_device(0))
    checked(acl.finalize())


if __name__ == "__main__":
    main()
