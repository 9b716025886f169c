"""Graphs, task updates and models, for the tests' target programs."""

import ctypes
import struct
from array import array

from target import OUT, fetch

PERSISTENT, DEVICE_ONLY = 4, 0x20
IF, WHILE, SWITCH = range(3)


def stream_with(flags):
    return fetch("aclrtCreateStreamWithConfig", OUT, 0, flags)


def graph_with_group(device, tensor):
    """A graph whose one task group doubles the tensor, and that group."""
    fetch("aclmdlRICaptureBegin", device.stream, 0)
    fetch("aclmdlRICaptureTaskGrpBegin", device.stream)
    device.launch_host("double_in_place", tensor, 1)
    group = fetch("aclmdlRICaptureTaskGrpEnd", device.stream, OUT)
    return fetch("aclmdlRICaptureEnd", device.stream, OUT), group


def begin_model():
    model, stream = fetch("aclmdlRIBuildBegin", OUT, 0), stream_with(PERSISTENT)
    fetch("aclmdlRIBindStream", model, stream, 0)
    return model, stream


def end_model(model, stream):
    fetch("aclmdlRIEndTask", model, stream)
    fetch("aclmdlRIBuildEnd", model, 0)


class _ConditionParams(ctypes.Structure):
    _fields_ = (("words", ctypes.c_uint64 * 3),)


def add_condition(stream, kind, size, default=None):
    """On a capturing stream. Returns the address of the condition, and the graphs that it chooses from."""
    graph = fetch("aclmdlRICaptureGetInfo", stream, bytearray(4), OUT)
    handle = fetch("aclmdlRICondHandleCreate", graph, default or 0, int(default is not None), OUT)
    graphs = array("Q", [0] * size)
    params = _ConditionParams.from_buffer_copy(struct.pack("<QIIQ", handle, kind, size, graphs.buffer_info()[0]))
    fetch("aclmdlRIAddCondTask", params, stream, 0)
    return fetch("aclmdlRICondHandleGetCondPtr", handle, OUT), list(graphs)
