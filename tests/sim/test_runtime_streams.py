"""Contexts, streams and events, and how a failed kernel is reported."""

import ctypes
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.runtime import (
    DEVICE_TO_HOST,
    OUT,
    RT_AICORE_EXCEPTION,
    RT_CONTEXT_NULL,
    RT_INVALID_DEVICE,
    RT_INVALID_HANDLE,
    RT_NOT_SUPPORTED,
    RT_PARAM_INVALID,
    RT_STREAM_CONTEXT,
    RT_STREAM_TIMEOUT,
    RT_VECTOR_CORE_EXCEPTION,
)

EVENT_SYNC, EVENT_TIMELINE = 0x1, 0x8


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_context_belongs_to_a_thread_until_it_is_shared(device):
    context = device.get("GetCurrentContext", OUT)
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(device.attempt, "Malloc", OUT, 8, 0).result()[0] == RT_CONTEXT_NULL
        assert thread.submit(device.SynchronizeStream, None).result() == RT_CONTEXT_NULL
        assert thread.submit(device.SynchronizeStream, device.new_stream()).result() == 0
        assert thread.submit(device.SetCurrentContext, context).result() == 0
        assert thread.submit(device.attempt, "Malloc", OUT, 8, 0).result()[0] == 0
    assert device.PeekAtLastError(0) == 0


def test_a_stream_serves_only_its_own_context(device):
    stream, store = device.new_stream(), device.function(device.binary, "store")
    other = device.get("CreateContext", OUT, 0)
    assert device.launch(store, stream, device.zeros(), 1) == RT_STREAM_CONTEXT
    assert device.DestroyContext(other) == 0
    assert device.attempt("GetDevice", OUT)[0] == RT_CONTEXT_NULL


def test_a_device_is_released_by_its_last_reset(device):
    assert device.get("GetDeviceCount", OUT) == 8
    assert device.SetDevice(8) == RT_INVALID_DEVICE
    stream = device.new_stream()
    assert [device.SetDevice(0), device.ResetDevice(0), device.SynchronizeStream(stream)] == [0, 0, 0]
    assert [device.ResetDevice(0), device.SynchronizeStream(stream)] == [0, RT_INVALID_HANDLE]


def test_stale_and_wrong_handles_are_refused(device):
    stream, event = device.new_stream(), device.get("CreateEvent", OUT)
    args = device.get("KernelArgsInit", device.function(device.binary, "store"), OUT)
    param = device.get("KernelArgsAppend", args, b"x", 1, OUT)
    assert device.SynchronizeStream(event) == RT_INVALID_HANDLE
    assert device.RecordEvent(stream, stream) == RT_INVALID_HANDLE
    assert device.KernelArgsParaUpdate(args, args, b"x", 1) == RT_INVALID_HANDLE
    for wrong in (stream, event, param, device.zeros(), 1):
        assert device.KernelArgsFinalize(wrong) == RT_INVALID_HANDLE
    assert [device.DestroyStream(stream), device.DestroyStream(stream)] == [0, RT_INVALID_HANDLE]


def test_the_last_error_stays_until_it_is_taken(device):
    device.SetDevice(99)
    device.SetDevice(0)
    assert [device.PeekAtLastError(0), device.GetLastError(0)] == [RT_INVALID_DEVICE] * 2
    assert device.GetLastError(0) == 0
    assert "there is no device 99" in device.messages()
    assert device.messages() == ""


def test_the_newest_messages_survive_a_flood(device):
    for device_id in range(100, 1100):
        device.SetDevice(device_id)
    messages = device.messages()
    assert "device 1099:" in messages
    assert "device 100:" not in messages


def test_a_busy_stream_holds_up_only_its_own_tasks(device):
    busy, free, out = device.new_stream(), device.new_stream(), device.zeros(2)
    hold = device.hold(busy)
    device.start("store", out, 1, stream=busy)
    device.start("store", out + 8, 2, stream=free)
    assert device.SynchronizeStream(free) == 0
    assert device.words(out, 2) == [0, 2]
    assert device.SynchronizeStreamWithTimeout(busy, 1) == RT_STREAM_TIMEOUT
    assert device.SynchronizeDeviceWithTimeout(1) == RT_STREAM_TIMEOUT
    assert device.SynchronizeStreamWithTimeout(busy, 0) == RT_PARAM_INVALID
    hold.release()
    assert device.SynchronizeStream(busy) == 0
    assert device.words(out, 2) == [1, 2]


def test_threads_can_launch_more_than_a_queue_holds(device):
    context, stream, counter = device.get("GetCurrentContext", OUT), device.new_stream(), device.zeros()

    def launch_many(_):
        device.SetCurrentContext(context)
        for _ in range(1500):
            device.start("count_blocks", counter, stream=stream, blocks=2)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(launch_many, range(4)))
    assert device.DestroyStream(stream) == 0
    assert device.words(counter) == [12_000]


def test_an_async_copy_to_pinned_memory_returns_before_it_happens(device):
    source, pinned = device.upload(b"12345678"), device.get("MallocHost", OUT, 8)
    ctypes.memset(pinned, 0, 8)
    hold = device.hold()
    assert device.MemsetAsync(source, 8, ord("x"), 2, None) == 0
    assert device.MemcpyAsync(pinned, 8, source, 8, DEVICE_TO_HOST, None) == 0
    assert ctypes.string_at(pinned, 8) == bytes(8)
    hold.release()
    assert device.SynchronizeStream(None) == 0
    assert ctypes.string_at(pinned, 8) == b"xx345678"


def test_an_async_copy_to_pageable_memory_waits_for_the_stream(device):
    counter, pageable = device.zeros(), ctypes.c_uint64()
    hold = device.hold()
    for _ in range(1000):
        device.start("count_blocks", counter)
    hold.release()
    assert device.MemcpyAsync(ctypes.byref(pageable), 8, counter, 8, DEVICE_TO_HOST, None) == 0
    assert pageable.value == 1000


def test_an_event_orders_two_streams_and_times_the_first(device):
    first, second, out = device.new_stream(), device.new_stream(), device.zeros()
    start, end, elapsed = device.get("CreateEvent", OUT), device.get("CreateEvent", OUT), ctypes.c_float()
    assert device.EventElapsedTime(ctypes.byref(elapsed), start, end) == 507000
    assert device.RecordEvent(start, first) == 0
    hold = device.hold(first)
    assert [device.RecordEvent(end, first), device.StreamWaitEvent(second, end)] == [0, 0]
    device.start("store", out, 1, stream=second)
    assert device.SynchronizeStreamWithTimeout(second, 50) == RT_STREAM_TIMEOUT
    assert device.SynchronizeEventWithTimeout(end, 1) == 507047
    assert device.get("QueryEventStatus", end, OUT) == 0
    assert device.EventElapsedTime(ctypes.byref(elapsed), start, end) == 107006
    hold.release()
    assert [device.SynchronizeEvent(end), device.SynchronizeStream(second)] == [0, 0]
    assert device.get("QueryEventStatus", end, OUT) == 1
    assert device.words(out) == [1]
    assert device.EventElapsedTime(ctypes.byref(elapsed), start, end) == 0
    assert elapsed.value >= 50


def test_waiting_for_an_unrecorded_event_depends_on_how_it_was_made(device):
    stream = device.new_stream()
    assert device.StreamWaitEvent(stream, device.get("CreateEvent", OUT)) == RT_PARAM_INVALID
    assert device.StreamWaitEvent(stream, device.get("CreateEventWithFlag", OUT, EVENT_TIMELINE)) == RT_NOT_SUPPORTED
    assert device.StreamWaitEvent(stream, device.get("CreateEventExWithFlag", OUT, EVENT_SYNC)) == 0
    assert device.SynchronizeStream(stream) == 0
    event = device.get("CreateEventWithFlag", OUT, EVENT_SYNC)
    for _ in range(2):
        assert [device.StreamWaitEvent(stream, event), device.ResetEvent(event, stream)] == [0, 0]
        assert device.SynchronizeStreamWithTimeout(stream, 20) == RT_STREAM_TIMEOUT
        assert [device.RecordEvent(event, None), device.SynchronizeStream(stream)] == [0, 0]


@pytest.mark.parametrize(
    ("kernel", "status", "text"),
    [
        ("store", RT_VECTOR_CORE_EXCEPTION, f"signal {signal.SIGSEGV:d}"),
        ("give_up", RT_VECTOR_CORE_EXCEPTION, "tile 3 is out of range"),
        ("call_abort", RT_VECTOR_CORE_EXCEPTION, f"signal {signal.SIGABRT:d}"),
        ("call_exit", RT_VECTOR_CORE_EXCEPTION, "it called exit with status 16"),
        ("pair", RT_AICORE_EXCEPTION, f"signal {signal.SIGSEGV:d}"),
    ],
)
def test_a_fault_is_reported_once_and_later_kernels_run(device, kernel, status, text):
    out = device.zeros()
    device.start(kernel, 16, 0)
    device.start("store", out, 5)
    assert device.SynchronizeStream(None) == status
    assert f"kernel {kernel} failed: {text}" in device.messages()
    assert device.SynchronizeStream(None) == 0
    assert device.words(out) == [5]


def test_a_kernel_killed_from_outside_is_a_fault(device):
    os.kill(device.hold().pid, signal.SIGKILL)
    assert device.SynchronizeDevice() == RT_VECTOR_CORE_EXCEPTION
    assert f"signal {signal.SIGKILL:d}" in device.messages()


def test_a_stream_can_stop_at_its_first_fault(device):
    stream, out = device.new_stream(), device.zeros()
    assert device.SetStreamFailureMode(stream, 1) == 0
    hold = device.hold(stream)
    device.start("give_up", stream=stream)
    device.start("store", out, 5, stream=stream)
    hold.release()
    assert [device.SynchronizeStream(stream) for _ in range(2)] == [RT_VECTOR_CORE_EXCEPTION] * 2
    assert device.words(out) == [0]
    assert device.SetStreamFailureMode(stream, 0) == RT_NOT_SUPPORTED


def test_force_ends_an_endless_kernel_and_drops_what_is_behind_it(device):
    stream, out, event = device.new_stream(), device.zeros(), device.get("CreateEvent", OUT)
    hold = device.hold(stream)
    device.start("store", out, 5, stream=stream)
    assert device.RecordEvent(event, stream) == 0
    assert device.DestroyStreamForce(stream) == 0
    assert not is_running(hold.pid)
    assert device.SynchronizeEvent(event) == 0
    assert device.words(out) == [0]


def test_force_ends_a_stream_that_waits_for_an_event(device):
    stream = device.new_stream()
    assert device.StreamWaitEvent(stream, device.get("CreateEventWithFlag", OUT, EVENT_SYNC)) == 0
    assert device.SynchronizeStreamWithTimeout(stream, 5) == RT_STREAM_TIMEOUT
    assert device.DestroyStreamForce(stream) == 0
