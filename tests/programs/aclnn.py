"""Makes launches as aclnn's two engines do, with the operator record after each. It builds on target.py."""

import ctypes
import struct

from target import OUT, Payload, call, fetch, status_of, words

FLOAT, HALF, INT8, INT32, BFLOAT, ABSENT = 0, 1, 2, 3, 27, 28
CACHE_OP_INFO = 4
_BODY = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p)
# What the runtime answered to each record.
record_statuses = []


def _text(name):
    return bytearray(name.encode() + b"\0")


def _nnopbase(name, *values):
    return call(name, *values, library="libnnopbase.so")


def describe(stream, operator, *tensors, outputs=1):
    """Each tensor is a type and a shape, and the last ones are outputs."""
    if not fetch("aclrtGetStreamAttribute", stream, CACHE_OP_INFO, OUT):
        return
    number = call("MsprofGetHashId", _text(operator), len(operator), library="libprofapi.so")
    record = bytearray(struct.pack("<IIQQQQII", 2, 1, 0, number, 0, 0, 0, len(tensors)))
    for index, (dtype, shape) in enumerate(tensors):
        record += struct.pack("<11I", index >= len(tensors) - outputs, 2, dtype, *shape, *[0] * (8 - len(shape)))
    record_statuses.append(status_of("aclrtCacheLastTaskOpInfo", record, len(record)))


def tiling(*values, sizes=()):
    """With `sizes`, it ends in the index of a size record that holds those words."""
    data, index = struct.pack(f"<{len(values)}i", *values), bytearray(8)
    if sizes:
        address = call("AdumpGetDFXInfoAddrForDynamic", len(sizes), index, library="libascend_dump.so")
        ctypes.memmove(address, words(*sizes), 8 * len(sizes))
    return Payload(data + bytes(index))


def _executor(body):
    function = _BODY(lambda _data, _stream: body() or 0)
    return function, (ctypes.c_void_p * 2)(ctypes.cast(function, ctypes.c_void_p))


def hand_written(name, stream, body):
    _function, executor = _executor(body)
    _nnopbase("_Z19InitL2Phase2ContextPKcP13aclOpExecutor", _text(name), executor)
    _nnopbase("_Z19CommonOpExecutorRunPvmP13aclOpExecutorS_", 0, 0, executor, stream)


def generated(name, operator, stream, body):
    _function, executor = _executor(body)

    def report(function):
        _nnopbase("NnopbaseReportApiInfo", 0, (ctypes.c_char_p * 3)(None, function.encode()))

    _nnopbase("NnopbaseGetExecutor", executor, _text(operator))
    report(f"{operator}Tiling")
    report(f"aclnnInner{operator}GetWorkspaceSize")
    report(f"{name}GetWorkspaceSize")
    _nnopbase("NnopbaseRunWithWorkspace", executor, stream, 0, 0)
    report(name)
