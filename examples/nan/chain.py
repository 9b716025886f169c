"""Multiplies a tensor until it overflows, and goes on. pyACL calls return a value and a status."""

import struct

import acl
import numpy as np

TO_DEVICE, TO_HOST = 1, 2

acl.init()
acl.rt.set_device(0)
stream, _ = acl.rt.create_stream()
binary, _ = acl.rt.binary_load_from_file("scale.o", [])
scale, _ = acl.rt.binary_get_function(binary, "scale")

values = np.arange(1, 5, dtype=np.float32)
x, y = (acl.rt.malloc(values.nbytes, 0)[0] for _ in range(2))
acl.rt.memcpy(x, values.nbytes, values.ctypes.data, values.nbytes, TO_DEVICE)
for _ in range(12):
    block = np.frombuffer(struct.pack("<QQif", x, y, values.size, 1e5), np.uint8)
    handle, _ = acl.rt.kernel_args_init(scale)
    acl.rt.kernel_args_append(handle, block.ctypes.data, block.nbytes)
    acl.rt.kernel_args_finalize(handle)
    acl.rt.launch_kernel_with_config(scale, 1, stream, [], handle, 0)
    x, y = y, x
acl.rt.synchronize_stream(stream)
acl.rt.memcpy(values.ctypes.data, values.nbytes, x, values.nbytes, TO_HOST)
print(values.tolist())
