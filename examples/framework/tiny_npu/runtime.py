"""The device, its streams and the task queue. Importing this module starts them."""

import contextlib
import ctypes
import os
from pathlib import Path

FOLDER = Path(__file__).parent
DEVICE = int(os.environ.get("RANK", "0"))

# A look-up in this library also finds the calls of the runtime, which it links.
library = ctypes.CDLL(str(FOLDER / "libtiny_npu.so"))


class DeviceError(RuntimeError):
    pass


def invoke(name, *arguments):
    """Every integer is passed in 64 bits."""
    return getattr(library, name)(*(ctypes.c_uint64(each) if isinstance(each, int) else each for each in arguments))


def call(name, *arguments):
    if status := invoke(name, *arguments):
        raise DeviceError(f"error {status}")


def create(name, *arguments, at=0):
    """For a call that returns a handle or an address through the parameter `at`."""
    result = ctypes.c_uint64()
    call(name, *arguments[:at], ctypes.byref(result), *arguments[at:])
    return result.value


def drained_stream():
    """As in torch_npu, whoever uses a stream directly waits for the queue first."""
    call("drain_queue")
    return current_stream


def synchronize():
    call("aclrtSynchronizeStream", drained_stream())


@contextlib.contextmanager
def on_stream(stream):
    global current_stream
    previous, current_stream = current_stream, stream
    try:
        yield
    finally:
        current_stream = previous


# acl.json turns on the size records, as torch_npu's file of that name does.
call("aclInit", bytes(FOLDER / "acl.json"))
call("aclrtSetDevice", DEVICE)
current_stream, capture_stream, update_stream = (create("aclrtCreateStream") for _ in range(3))
binary = create("aclrtBinaryLoadFromFile", bytes(FOLDER / "kernels.o"), None, at=2)
if os.environ.get("TASK_QUEUE_ENABLE") != "0":
    invoke("start_queue", DEVICE)
