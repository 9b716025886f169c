"""Graph capture and its restrictions, and notifies."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.runtime import (
    DEVICE_TO_HOST,
    INVALID_PARAM,
    OUT,
    RT_INVALID_HANDLE,
    RT_NOT_SUPPORTED,
    RT_PARAM_INVALID,
    RT_STREAM_TIMEOUT,
)

GLOBAL, THREAD_LOCAL, RELAXED = range(3)
NONE, ACTIVE, INVALIDATED = range(3)
OUTSIDE_EVENT, UNJOINED, MODEL_CAPTURED, STREAM_CAPTURED, EVENT_CAPTURED, NOT_CAPTURED, FORBIDDEN = range(
    107024, 107031
)


def capturing_stream(device, mode=GLOBAL):
    stream = device.new_stream()
    assert device.aclmdlRICaptureBegin(stream, mode) == 0
    return stream


def status(device, stream):
    return device.get("aclmdlRICaptureGetInfo", stream, OUT, None)


def recorded_event(device, stream):
    event = device.get("CreateEventExWithFlag", OUT, 0x9)
    assert device.RecordEvent(event, stream) == 0
    return event


def test_captured_work_runs_only_when_the_model_does(device):
    counter, other = device.zeros(), device.new_stream()
    stream = capturing_stream(device)
    device.start("count_blocks", counter, stream=stream, blocks=2)
    assert status(device, other) == NONE
    assert device.StreamWaitEvent(other, recorded_event(device, stream)) == 0
    assert status(device, other) == ACTIVE
    device.start("count_blocks", counter, stream=other, blocks=3)
    assert device.StreamWaitEvent(stream, recorded_event(device, other)) == 0
    assert device.attempt("aclmdlRICaptureEnd", other, OUT)[0] == 107036
    model = device.get("aclmdlRICaptureEnd", stream, OUT)
    assert (status(device, other), device.SynchronizeDevice(), device.words(counter)) == (NONE, 0, [0])
    assert device.DestroyStream(stream) == 0
    assert device.aclmdlRIExecuteAsync(model, other) == device.SynchronizeStream(other) == 0
    assert device.aclmdlRIExecute(model, -1) == 0
    assert device.words(counter) == [10]
    assert [device.aclmdlRIDestroy(model) for _ in range(2)] == [0, RT_INVALID_HANDLE]


def test_the_host_cannot_observe_a_capture(device):
    address, earlier = device.zeros(), recorded_event(device, None)
    stream = capturing_stream(device)
    event, host = recorded_event(device, stream), ctypes.create_string_buffer(8)
    assert device.SynchronizeStream(stream) == device.StreamQuery(stream, host) == STREAM_CAPTURED
    assert device.DestroyStream(stream) == device.SynchronizeDevice() == STREAM_CAPTURED
    assert device.aclmdlRICaptureBegin(stream, GLOBAL) == STREAM_CAPTURED
    assert device.SynchronizeEvent(event) == device.QueryEventStatus(event, host) == EVENT_CAPTURED
    assert device.EventElapsedTime(host, event, event) == EVENT_CAPTURED
    assert device.MemcpyAsync(host, 8, address, 8, DEVICE_TO_HOST, stream) == RT_PARAM_INVALID
    assert device.MemcpyAsync(host, 8, address, 8, DEVICE_TO_HOST, None) == 107041
    assert device.RecordEvent(device.get("CreateEvent", OUT), stream) == RT_NOT_SUPPORTED
    assert device.StreamWaitEvent(stream, earlier) == OUTSIDE_EVENT
    assert device.aclmdlRIExecute(device.get("aclmdlRICaptureGetInfo", stream, None, OUT), -1) == MODEL_CAPTURED
    assert device.aclmdlRICaptureBegin(None, GLOBAL) == INVALID_PARAM
    assert [device.attempt("aclmdlRICaptureEnd", stream, OUT)[0] for _ in range(2)] == [0, NOT_CAPTURED]


@pytest.mark.parametrize(
    ("mode", "here", "elsewhere"), [(GLOBAL, FORBIDDEN, FORBIDDEN), (THREAD_LOCAL, FORBIDDEN, 0), (RELAXED, 0, 0)]
)
def test_the_mode_decides_who_may_copy(device, mode, here, elsewhere):
    address, context = device.zeros(), device.get("GetCurrentContext", OUT)
    capturing_stream(device, mode)
    assert device.Memcpy(ctypes.create_string_buffer(8), 8, address, 8, DEVICE_TO_HOST) == here
    with ThreadPoolExecutor(1, initializer=device.SetCurrentContext, initargs=[context]) as thread:
        assert thread.submit(device.Memset, address, 8, 0, 8).result() == elsewhere
    own_mode = ctypes.c_int(RELAXED)
    assert device.aclmdlRICaptureThreadExchangeMode(ctypes.byref(own_mode)) == 0
    assert (own_mode.value, device.Memset(address, 8, 0, 8)) == (GLOBAL, 0)
    assert device.aclmdlRICaptureThreadExchangeMode(ctypes.byref(own_mode)) == 0


def test_a_loose_branch_or_crossed_captures_give_no_model(device):
    stream, other = capturing_stream(device), device.new_stream()
    assert device.StreamWaitEvent(other, recorded_event(device, stream)) == 0
    assert device.attempt("aclmdlRICaptureEnd", stream, OUT) == (UNJOINED, 0)
    stream, other = capturing_stream(device), capturing_stream(device)
    assert device.StreamWaitEvent(other, recorded_event(device, stream)) == 107032
    assert status(device, stream) == INVALIDATED
    assert device.attempt("aclmdlRICaptureEnd", stream, OUT) == (507903, 0)


def test_each_wait_for_a_notify_stalls_until_a_record(device):
    notify, stream = device.get("CreateNotify", OUT, 0), device.new_stream()
    for _ in range(2):
        assert device.WaitAndResetNotify(notify, stream, 0) == 0
        assert device.SynchronizeStreamWithTimeout(stream, 10) == RT_STREAM_TIMEOUT
        assert device.RecordNotify(notify, None) == device.SynchronizeStream(stream) == 0
    assert [device.DestroyNotify(notify) for _ in range(2)] == [0, RT_INVALID_HANDLE]


def test_only_a_capture_that_asks_for_operator_records_takes_them(device):
    cache_op_info, internal_error = 4, 507000
    counter, stream, record = device.zeros(), device.new_stream(), bytes(48)

    def switch(value):
        return device.SetStreamAttribute(stream, cache_op_info, ctypes.byref((ctypes.c_uint32 * 4)(value)))

    def launch_and_describe():
        device.start("count_blocks", counter, stream=stream)
        return device.get("GetStreamAttribute", stream, cache_op_info, OUT), device.CacheLastTaskOpInfo(record, 48)

    assert (switch(2), switch(1)) == (RT_PARAM_INVALID, 0)
    assert launch_and_describe() == (0, internal_error)
    assert device.aclmdlRICaptureBegin(stream, GLOBAL) == 0
    assert launch_and_describe() == (1, 0)
    assert device.CacheLastTaskOpInfo(record, 0) == INVALID_PARAM
    assert switch(0) == 0
    assert launch_and_describe() == (0, internal_error)
    assert device.aclmdlRIDestroy(device.get("aclmdlRICaptureEnd", stream, OUT)) == 0
