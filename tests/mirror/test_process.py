"""ProcessMirror: releases are journalled before the runtime answers, and handles are reused."""

import pytest

from msdump._acl.calls import BY_NAME
from msdump._format import Allocation
from msdump._mirror.process import ProcessMirror

FAILED = 107000
ADDRESS, BINARY, FUNCTION, HANDLE, PARAM = 0x1000, 0x10, 0x20, 0x30, 0x40


def apply(mirror, call, status=0, thread=1, **fields):
    mirror.apply(BY_NAME[f"aclrt{call}"], status, thread, fields)


def launch(mirror):
    fields = {"function": FUNCTION, "handle": HANDLE, "blocks": 1, "stream": 0, "live_address": 0, "live": b""}
    return mirror.launch(BY_NAME["aclrtLaunchKernelWithConfig"], 0, fields)


@pytest.fixture
def mirror():
    mirror = ProcessMirror(keep_image=None)
    apply(mirror, "Malloc", address=ADDRESS, size=64)
    apply(mirror, "BinaryLoadFromFile", binary=BINARY, image=b"", path=b"/kernels/add.o")
    apply(mirror, "BinaryGetFunction", binary=BINARY, function=FUNCTION, name=b"add")
    return mirror


def test_a_failed_free_is_taken_back(mirror):
    apply(mirror, "Free", address=ADDRESS)
    assert list(mirror.memory.allocations) == []
    apply(mirror, "Free", FAILED, address=ADDRESS)
    assert list(mirror.memory.allocations) == [Allocation(ADDRESS, 64)]


def test_a_failed_second_free_does_not_take_back_the_first(mirror):
    apply(mirror, "Free", address=ADDRESS)
    apply(mirror, "Free", address=ADDRESS)
    apply(mirror, "Free", FAILED, address=ADDRESS)
    assert list(mirror.memory.allocations) == []


def test_a_failure_takes_back_only_its_own_threads_free(mirror):
    apply(mirror, "Malloc", address=2 * ADDRESS, size=8)
    apply(mirror, "Free", thread=1, address=ADDRESS)
    apply(mirror, "Free", thread=2, address=2 * ADDRESS)
    apply(mirror, "Free", FAILED, thread=1, address=ADDRESS)
    assert list(mirror.memory.allocations) == [Allocation(ADDRESS, 64)]


def test_a_failed_unload_brings_back_the_binary_and_its_functions(mirror):
    apply(mirror, "BinaryUnLoad", binary=BINARY)
    assert mirror.code.function(FUNCTION).name == "unknown"
    apply(mirror, "BinaryUnLoad", FAILED, binary=BINARY)
    apply(mirror, "BinaryGetFunction", binary=BINARY, function=FUNCTION + 1, name=b"other")
    assert mirror.code.function(FUNCTION).name == "add"
    assert mirror.code.function(FUNCTION + 1).binary.name == "add.o"


def test_the_next_init_starts_afresh_and_leaves_an_earlier_launch_alone(mirror):
    launches = []
    for value in (b"first...", b"second.."):
        apply(mirror, "KernelArgsInit", function=FUNCTION, handle=HANDLE)
        apply(mirror, "KernelArgsAppend", handle=HANDLE, param=PARAM, value=value)
        apply(mirror, "KernelArgsFinalize", handle=HANDLE)
        launches.append(launch(mirror))
    assert [seen.block.data for seen in launches] == [b"first..." + bytes(8), b"second.." + bytes(8)]
