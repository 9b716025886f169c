"""Tensors, and the caching allocator that they come from."""

import collections
import contextlib
import ctypes
import math
import struct

from . import runtime

# ACL's number for each type, and the letter of the struct module.
DTYPES = {"float32": (0, "f"), "float16": (1, "e"), "int32": (3, "i")}
BLOCK, PIECE, SEGMENT = 512, 2 << 20, 64 << 20
TO_DEVICE, TO_HOST = 1, 2


def bytes_of(shape, dtype):
    return math.prod(shape) * struct.calcsize(DTYPES[dtype][1])


def round_up(size):
    return -(-size // BLOCK) * BLOCK


class Pool:
    """An expandable segment: a range of addresses, which gets its memory piece by piece."""

    def __init__(self):
        self.start = self.top = self.mapped = runtime.create("aclrtReserveMemAddress", SEGMENT, 0, None, 0)
        self.free_blocks = collections.defaultdict(list)

    def take(self, size):
        if self.free_blocks[size]:
            return self.free_blocks[size].pop()
        address, self.top = self.top, self.top + size
        while self.mapped < self.top:
            # An aclrtPhysicalMemProp for huge pages of this device.
            properties = struct.pack("<5I4xQ", 0, 0, 4, runtime.DEVICE, 1, 0)
            piece = runtime.create("aclrtMallocPhysical", PIECE, properties, 0)
            runtime.call("aclrtMapMem", self.mapped, PIECE, 0, piece, 0)
            self.mapped += PIECE
        return address


class Block:
    """When its last tensor goes, the next operator can have it, although the queue may not have used it yet."""

    def __init__(self, size):
        self.pool, self.size = current_pool, round_up(size)
        self.address = self.pool.take(self.size)

    def __del__(self):
        self.pool.free_blocks[self.size].append(self.address)


class Tensor:
    def __init__(self, block, shape, dtype):
        self.block, self.shape, self.dtype = block, shape, dtype
        self.address, self.bytes = block.address, bytes_of(shape, dtype)

    def first_rows(self, count):
        return Tensor(self.block, (count, *self.shape[1:]), self.dtype)


class Pinned:
    """Rows in host memory, which the queue copies to and from tensors."""

    def __init__(self, rows, dtype):
        self.row = struct.Struct(f"<{len(rows[0])}{DTYPES[dtype][1]}")
        data = b"".join(self.row.pack(*row) for row in rows)
        self.address = runtime.create("aclrtMallocHost", len(data))
        ctypes.memmove(self.address, data, len(data))

    def __getitem__(self, row):
        return self.row.unpack(ctypes.string_at(self._start_of(row), self.row.size))

    def send(self, row, tensor):
        self._copy(tensor.address, self._start_of(row), TO_DEVICE)

    def receive(self, row, tensor):
        self._copy(self._start_of(row), tensor.address, TO_HOST)

    def _start_of(self, row):
        return self.address + row * self.row.size

    def _copy(self, to, source, kind):
        runtime.invoke("queue_copy", to, source, self.row.size, kind, runtime.current_stream)


def empty(shape, dtype="float32"):
    return Tensor(Block(bytes_of(shape, dtype)), shape, dtype)


def from_values(values, shape, dtype="float32"):
    tensor = empty(shape, dtype)
    Pinned([values], dtype).send(0, tensor)
    return tensor


@contextlib.contextmanager
def from_pool(pool):
    global current_pool
    previous, current_pool = current_pool, pool
    try:
        yield
    finally:
        current_pool = previous


current_pool = Pool()
