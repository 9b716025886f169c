"""Graphs, and tasks in them whose arguments change at each step."""

import contextlib
import functools
import struct

from . import memory, runtime

CAPTURE_MODE_GLOBAL, EVENT_EXTERNAL, CACHE_OP_INFO = 0, 0x20, 4

# All graphs share one pool, whose blocks no ordinary launch ever gets.
graph_pool = functools.cache(memory.Pool)


def _keep_operator_records(is_on):
    value = struct.pack("<I12x", is_on)
    runtime.call("aclrtSetStreamAttribute", runtime.drained_stream(), CACHE_OP_INFO, value)


class Graph:
    @contextlib.contextmanager
    def capture(self):
        runtime.synchronize()
        with runtime.on_stream(runtime.capture_stream), memory.from_pool(graph_pool()):
            _keep_operator_records(True)
            runtime.call("aclmdlRICaptureBegin", runtime.drained_stream(), CAPTURE_MODE_GLOBAL)
            yield
            _keep_operator_records(False)
            self.handle = runtime.create("aclmdlRICaptureEnd", runtime.drained_stream(), at=1)

    def replay(self):
        runtime.call("aclmdlRIExecuteAsync", self.handle, runtime.drained_stream())

    def destroy(self):
        runtime.call("aclmdlRIDestroy", self.handle)


class UpdatedTask:
    """A task group behind a wait for an external event. Each execution stops there until `update` has ended."""

    def __init__(self):
        self.event = runtime.create("aclrtCreateEventWithFlag", EVENT_EXTERNAL)

    @contextlib.contextmanager
    def capture(self):
        stream = runtime.drained_stream()
        runtime.call("aclrtStreamWaitEvent", stream, self.event)
        runtime.call("aclrtResetEvent", self.event, stream)
        runtime.call("aclmdlRICaptureTaskGrpBegin", stream)
        yield
        self.group = runtime.create("aclmdlRICaptureTaskGrpEnd", runtime.drained_stream(), at=1)

    @contextlib.contextmanager
    def update(self):
        with runtime.on_stream(runtime.update_stream):
            runtime.call("aclmdlRICaptureTaskUpdateBegin", runtime.drained_stream(), self.group)
            yield
            runtime.call("aclmdlRICaptureTaskUpdateEnd", runtime.drained_stream())
            runtime.call("aclrtRecordEvent", self.event, runtime.drained_stream())
