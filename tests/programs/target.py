"""What the tests' small target programs are written with: a thin layer over the `acl` module."""

import ctypes
import os
import struct
from array import array

import acl

TO_DEVICE, TO_HOST = 1, 2


def ok(result):
    value, status = result if isinstance(result, tuple) else (None, result)
    assert status == 0, (status, acl.get_recent_err_msg())
    return value


def address_of(buffer):
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


def malloc(size):
    return ok(acl.rt.malloc(size, 0))


def write(address, data):
    data = bytearray(data)
    ok(acl.rt.memcpy(address, len(data), address_of(data), len(data), TO_DEVICE))
    return address


def upload(data):
    return write(malloc(len(bytes(data))), data)


def floats(values):
    return upload(array("f", values))


def read_floats(address, count):
    data = array("f", [0] * count)
    ok(acl.rt.memcpy(address_of(data), 4 * count, address, 4 * count, TO_HOST))
    return data.tolist()


class Payload(bytes):
    """Passed through a placeholder."""


class Device:
    def __init__(self, number=0, binary=None):
        acl.init()
        ok(acl.rt.set_device(number))
        self.stream = ok(acl.rt.create_stream())
        self.binary = binary or ok(acl.rt.binary_load_from_file(os.environ["TOOLBOX"], []))

    def function(self, kernel):
        return ok(acl.rt.binary_get_function(self.binary, kernel))

    def handle(self, kernel, *args):
        handle = ok(acl.rt.kernel_args_init(self.function(kernel)))
        payloads = []
        for arg in args:
            if isinstance(arg, Payload):
                payloads.append((ok(acl.rt.kernel_args_append_place_holder(handle)), arg))
            else:
                value = bytearray(struct.pack("<Q", arg) if isinstance(arg, int) else arg)
                ok(acl.rt.kernel_args_append(handle, address_of(value), len(value)))
        for param, data in payloads:
            buffer = ok(acl.rt.kernel_args_get_place_holder_buffer(handle, param, len(data)))
            ctypes.memmove(buffer, bytes(data), len(data))
        ok(acl.rt.kernel_args_finalize(handle))
        return handle

    def launch(self, kernel, *args, attributes=(), stream=None):
        handle = self.handle(kernel, *args)
        stream = self.stream if stream is None else stream
        ok(acl.rt.launch_kernel_with_config(self.function(kernel), 1, stream, list(attributes), handle, 0))

    def sync(self):
        return acl.rt.synchronize_stream(self.stream)
