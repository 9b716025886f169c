"""Runs a compiled kernel without the simulated runtime, in a child process because a fault never returns."""

import ctypes
import os
import pickle
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from msdump._paths import sim_home
from support.warm import Forkable

GUARD = b"\xa5" * 256

FindAllocation = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(ctypes.c_uint64)
)
Fail = ctypes.CFUNCTYPE(None, ctypes.c_char_p)


class KernelLaunch(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_uint32),
        ("block_count", ctypes.c_uint32),
        ("args", ctypes.c_void_p),
        ("args_size", ctypes.c_uint64),
        ("find_allocation", FindAllocation),
        ("fail", Fail),
        ("checks", ctypes.c_void_p),
        ("accelerator", ctypes.c_void_p),
        ("engine", ctypes.c_void_p),
    )


@dataclass
class Outcome:
    buffers: list[bytes]
    fault: str | None
    printed: str


def build(folder: Path, text: str) -> Path:
    # Imported here to keep the child's start short.
    from msdump._build.compiler import compile_kernel

    source = folder / "kernel.cpp"
    source.write_text(text)
    compile_kernel(source, folder / "kernel.o", trusted=False)
    return folder / "kernel.o"


def launch(kernel: Path, entry: str, *buffers, scalars: bytes = b"", inline: bytes = b"", blocks: int = 1) -> Outcome:
    """Pass a pointer to a copy of each buffer, then `scalars`. The bytes around them must not change.

    `inline` goes at the end of the argument block, behind a pointer to it.
    """
    engine = str(sim_home() / "lib64" / "libmsdump_engine.so")
    request = (
        engine,
        str(Path(kernel).absolute()),
        entry,
        [_bytes_of(buffer) for buffer in buffers],
        scalars,
        inline,
        blocks,
    )
    with tempfile.NamedTemporaryFile() as reply:
        child = subprocess.run(
            Forkable([sys.executable, "-m", __name__, reply.name]),
            cwd=Path(__file__).parents[1],
            input=pickle.dumps(request),
            capture_output=True,
        )
        assert child.returncode == 0, f"status {child.returncode}: {child.stderr.decode()}"
        guarded, fault = pickle.load(reply)
    assert all(buffer.startswith(GUARD) and buffer.endswith(GUARD) for buffer in guarded)
    return Outcome([buffer[len(GUARD) : -len(GUARD)] for buffer in guarded], fault, child.stdout.decode())


def _bytes_of(buffer) -> bytes:
    # A bfloat16 array does not support the buffer protocol.
    return buffer if isinstance(buffer, bytes) else buffer.tobytes()


def _serve(reply: Path) -> None:
    engine, kernel, entry, buffers, scalars, inline, blocks = pickle.load(sys.stdin.buffer)
    door = ctypes.CDLL(engine).msdump_engine
    door.restype = ctypes.c_void_p
    memory = [(ctypes.c_char * (len(data) + 2 * len(GUARD)))() for data in buffers]
    allocations = {}
    for region, data in zip(memory, buffers, strict=True):
        region.raw = GUARD + data + GUARD
        allocations[ctypes.addressof(region) + len(GUARD)] = len(data)

    def find_allocation(address, base_out, size_out):
        for base, size in allocations.items():
            if base <= address < base + size:
                base_out[0], size_out[0] = base, size
                return 1
        return 0

    def finish(fault):
        reply.write_bytes(pickle.dumps(([region.raw for region in memory], fault and fault.decode())))
        os._exit(0)

    block = struct.pack(f"{len(allocations)}Q", *allocations) + scalars
    pointer_at = len(block)
    block += (bytes(8) + inline) * bool(inline)
    args = ctypes.create_string_buffer(block)
    if inline:
        struct.pack_into("Q", args, pointer_at, ctypes.addressof(args) + pointer_at + 8)
    description = KernelLaunch(
        ctypes.sizeof(KernelLaunch),
        blocks,
        ctypes.addressof(args),
        len(block),
        FindAllocation(find_allocation),
        Fail(finish),
        engine=door(),
    )
    ctypes.CDLL(kernel)[f"msdump_entry_{entry}"](ctypes.byref(description))
    finish(None)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
