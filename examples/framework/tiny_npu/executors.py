"""An operator's first phase, which plans its launches, and the cache that spares it for a repeated call."""

import ctypes
import functools
import math
import struct
from typing import NamedTuple

from . import runtime
from .memory import DTYPES, Block, bytes_of, round_up

FORMAT_ND, MAX_OPERANDS = 2, 3
# These are the structures of operator_record.h.
OPERAND = struct.Struct("<QQ2QIIII")
LAUNCH = struct.Struct(f"<Q32siif4xI4x{OPERAND.size * MAX_OPERANDS}s")

runtime.library.aclCreateTensor.restype = ctypes.c_uint64


class Operand(NamedTuple):
    """It lies `offset` bytes into the call's tensor with the number `base`. The last base is the workspace."""

    base: int
    offset: int
    shape: tuple
    dtype: str


@functools.cache
def function(kernel):
    return runtime.create("aclrtBinaryGetFunction", runtime.binary, kernel.encode(), at=2)


class Executor:
    def __init__(self):
        self.launches = []
        self.workspace_bytes = 0

    def intermediate(self, shape, dtype):
        """It lies inside the workspace, and never has an aclTensor."""
        offset = self.workspace_bytes
        self.workspace_bytes += round_up(bytes_of(shape, dtype))
        return Operand(-1, offset, shape, dtype)

    def launch(self, operator, kernel, *operands, rows=1, columns=None, scale=0.0):
        """The last operand is the output."""
        columns = columns or operands[-1].shape[-1]
        self.launches.append(((function(kernel), operator.encode(), rows, columns, scale), operands))

    def bind(self, bases):
        packed = b""
        for head, operands in self.launches:
            described = b"".join(
                OPERAND.pack(
                    bases[base] + offset,
                    bytes_of(shape, dtype),
                    *(*shape, 0)[:2],
                    len(shape),
                    DTYPES[dtype][0],
                    FORMAT_ND,
                    number == len(operands),
                )
                for number, (base, offset, shape, dtype) in enumerate(operands, 1)
            )
            packed += LAUNCH.pack(*head, len(operands), described)
        return packed


def words(values):
    return (ctypes.c_uint64 * len(values))(*values)


def create_acl_tensor(tensor):
    shape, rank = tensor.shape, len(tensor.shape)
    strides = words([math.prod(shape[axis + 1 :]) for axis in range(rank)])
    view = (words(shape), rank, DTYPES[tensor.dtype][0], strides, 0, FORMAT_ND)
    return runtime.invoke("aclCreateTensor", *view, words([math.prod(shape)]), 1, tensor.address)


cache = {}


def run(name, plan, *tensors, **attributes):
    """Queues the operator and returns its last tensor. Only a miss of the cache describes tensors to aclnn."""
    key = (name, *((tensor.shape, tensor.dtype) for tensor in tensors), *attributes.values())
    described = []
    if key not in cache:
        described = [create_acl_tensor(tensor) for tensor in tensors]
        cache[key] = Executor()
        operands = (Operand(base, 0, tensor.shape, tensor.dtype) for base, tensor in enumerate(tensors))
        plan(cache[key], *operands, **attributes)
    executor = cache[key]
    workspace = [Block(executor.workspace_bytes)] if executor.workspace_bytes else []
    launches = executor.bind([each.address for each in (*tensors, *workspace)])
    counted = (launches, len(executor.launches), words(described), len(described))
    runtime.invoke("queue_operator", name.encode(), runtime.current_stream, *counted)
    return tensors[-1]
