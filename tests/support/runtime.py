"""The simulated runtime through ctypes, with nothing of msdump in between."""

import ctypes
import functools
import os
import struct

from msdump._paths import sim_home

OUT = object()

HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE = 1, 2, 3
LAZY_LOAD, MAGIC, CPU_KERNEL_MODE = 1, 2, 3

INVALID_PARAM = 100000
RT_PARAM_INVALID = 107000
RT_INVALID_DEVICE = 107001
RT_CONTEXT_NULL = 107002
RT_STREAM_CONTEXT = 107003
RT_INVALID_HANDLE = 107017
RT_NOT_SUPPORTED = 207000
RT_NO_MEMORY = 207001
RT_INTERNAL_ERROR = 507000
RT_AICORE_EXCEPTION = 507015
RT_VECTOR_CORE_EXCEPTION = 507035
RT_STREAM_TIMEOUT = 507046


class _Settings(ctypes.Structure):
    _fields_ = (("items", ctypes.c_char_p), ("count", ctypes.c_size_t))


def settings(*pairs):
    """Load options or launch attributes, from (kind, value) pairs; with none, the array is null."""
    items = b"".join(struct.pack("<II12x", *pair) for pair in pairs)
    return ctypes.byref(_Settings(items or None, len(pairs)))


class Acl:
    """`acl.SetDevice(0)` calls aclrtSetDevice and returns its status. Other calls go by their full name."""

    def __init__(self):
        self.library = ctypes.CDLL(str(sim_home() / "lib64" / "libascendcl.so"))
        self.library.aclGetRecentErrMsg.restype = ctypes.c_char_p

    def __getattr__(self, name):
        return functools.partial(self._call, name)

    def _call(self, name, *arguments):
        words = [ctypes.c_uint64(value) if isinstance(value, int) else value for value in arguments]
        return getattr(self.library, name if name.startswith(("rt", "acl")) else f"aclrt{name}")(*words)

    def attempt(self, name, *arguments):
        """Return the status, and the integer that the call stored in place of OUT."""
        result = ctypes.c_uint64()
        status = self._call(name, *[ctypes.byref(result) if value is OUT else value for value in arguments])
        return status, result.value

    def get(self, name, *arguments):
        status, result = self.attempt(name, *arguments)
        assert status == 0, self.messages()
        return result

    def messages(self):
        return (self.library.aclGetRecentErrMsg() or b"").decode(errors="replace")

    def load(self, path, options=None):
        return self.get("BinaryLoadFromFile", os.fsencode(path), options, OUT)

    def function(self, binary, name):
        return self.get("BinaryGetFunction", binary, name.encode(), OUT)

    def upload(self, data):
        address = self.get("Malloc", OUT, len(data), 0)
        self.write(address, data)
        return address

    def write(self, address, data):
        assert self.Memcpy(address, len(data), data, len(data), HOST_TO_DEVICE) == 0, self.messages()

    def read(self, address, size):
        buffer = ctypes.create_string_buffer(size)
        assert self.Memcpy(buffer, size, address, size, DEVICE_TO_HOST) == 0, self.messages()
        return buffer.raw

    def launch(self, function, stream, *words, blocks=1, config=None):
        block = ctypes.create_string_buffer(struct.pack(f"<{len(words)}Q", *words))
        return self.LaunchKernelWithHostArgs(function, blocks, stream, config, block, len(block), None, 0)
