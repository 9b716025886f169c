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


_libraries = {}


def call(name, *values, library="libascendcl.so"):
    """Any C function whose parameters are words; buffers go by address. Returns a word."""
    function = getattr(_libraries.setdefault(library, ctypes.CDLL(library)), name)
    function.restype = ctypes.c_uint64
    words = (address_of(value) if isinstance(value, bytearray | array) else value for value in values)
    return function(*(ctypes.c_uint64(word) if isinstance(word, int) else word for word in words))


def status_of(name, *values):
    return call(name, *values) & 0xFFFFFFFF


OUT = object()


def fetch(name, *values):
    """Calls a function that must succeed, and returns the word that it stores through OUT."""
    out = array("Q", [0])
    ok(status_of(name, *(out if value is OUT else value for value in values)))
    return out[0]


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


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

    def launch(self, kernel, *args, attributes=(), stream=None, blocks=1):
        handle = self.handle(kernel, *args)
        stream = self.stream if stream is None else stream
        ok(acl.rt.launch_kernel_with_config(self.function(kernel), blocks, stream, list(attributes), handle, 0))

    def launch_host(self, kernel, *args, stream=None, blocks=1):
        """As aclnn launches: one block, with the payloads behind the slots."""
        slots = [bytes(8) if isinstance(a, Payload) else words(a) if isinstance(a, int) else a for a in args]
        block, pairs = bytearray(b"".join(slots)), array("I")
        for number, arg in enumerate(args):
            if isinstance(arg, Payload):
                pairs.extend([len(b"".join(slots[:number])), len(block)])
                block += arg + bytes(-len(arg) % 8)
        rest = (block, len(block), pairs or 0, len(pairs) // 2)
        fetch("aclrtLaunchKernelWithHostArgs", self.function(kernel), blocks, stream or self.stream, 0, *rest)

    def sync(self):
        return acl.rt.synchronize_stream(self.stream)
