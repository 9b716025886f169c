"""Padded copies, atomics, barriers, the workspace and the scalar helpers, used correctly."""

import re
import struct

import ml_dtypes
import numpy as np
import pytest

from support.direct_kernel import build, launch

SOURCE = r"""
#include "kernel_operator.h"
using namespace AscendC;

template <typename T>
GlobalTensor<T> global(T* memory) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(memory);
    return tensor;
}

struct Rows { uint32_t count, bytes, source_gap, destination_gap, has_value, left, right, is_short_form; };

__global__ void pad_in(int16_t* x, int16_t* y, Rows r) {
    LocalTensor<int16_t> ub(TPosition::VECIN, 64, 1024);
    Duplicate(ub, -9, 1024);
    SetPadValue<int16_t>(-5);
    if (r.is_short_form) {
        DataCopyPad(ub, global(x), DataCopyParams(r.count, r.bytes, r.source_gap, r.destination_gap),
                    DataCopyPadParams(r.has_value, r.left, r.right, uint16_t(-7)));
    } else {
        DataCopyPad(ub, global(x), {uint16_t(r.count), r.bytes, r.source_gap, r.destination_gap, 0},
                    {bool(r.has_value), uint8_t(r.left), uint8_t(r.right), -7});
    }
    DataCopy(global(y), ub, 1024);
}

__global__ void pad_out(int16_t* x, int16_t* y, Rows r) {
    LocalTensor<int16_t> ub = LocalMemAllocator<>().Alloc<int16_t, 1024>();
    DataCopy(ub, global(x), 1024);
    if (r.is_short_form) {
        DataCopyPad(global(y), ub, DataCopyParams(r.count, r.bytes, r.source_gap, r.destination_gap));
    } else {
        DataCopyPad(global(y), ub, {uint16_t(r.count), r.bytes, r.source_gap, r.destination_gap, 0});
    }
}

// Each block combines its row into the first of y, then stores it plainly in the second.
template <typename T>
void combine(T* x, T* y, uint32_t operation) {
    LocalTensor<T> ub(TPosition::VECOUT, 0, 32);
    DataCopy(ub, global(x)[32 * GetBlockIdx()], 32);
    if (operation == 0) SetAtomicAdd<T>();
    if (operation == 1) SetAtomicMax<T>();
    if (operation == 2) SetAtomicMin<T>();
    DataCopy(global(y), ub, 32);
    SetAtomicNone();
    DataCopy(global(y)[32], ub, 32);
}
#define COMBINE(name, T) __global__ void combine_##name(T* x, T* y, uint32_t operation) { combine(x, y, operation); }
COMBINE(int8, int8_t)
COMBINE(int32, int32_t)
COMBINE(float16, half)
COMBINE(bfloat16, bfloat16_t)
COMBINE(float32, float)

__global__ void rotate(int32_t* ring) {
    LocalTensor<int32_t> ub(TPosition::VECCALC, 0, 8);
    for (int round = 0; round < 2; ++round) {
        ub.SetValue(0, ring[(block_idx + 1) % GetBlockNum()]);
        SyncAll();
        ring[GetBlockIdx()] = ub.GetValue(0);
        SyncAll(global(ring), ub);
    }
}

__global__ void some_wait(int32_t* y) {
    if (unlikely(block_idx % 2)) return;
    y[block_idx] = block_idx + 1;
    SyncAll(global(y), LocalTensor<int32_t>(), 2);
    y[block_idx + 1] = y[2 - block_idx];
}

__global__ void facts(int64_t* y) {
    TPipe pipe;
    TQue<TPosition::VECIN, 0> queue;
    pipe.InitBuffer(queue, 2, 32);
    LocalTensor<int32_t> first, second;
    queue.AllocTensor(first), queue.AllocTensor(second);
    first.SetValue(0, 1), second.SetValue(0, 2);
    queue.EnQue(first), queue.EnQue(second);
    queue.DeQue(second);
    queue.FreeTensor(second);
    *y++ = queue.DeQue<int32_t>().GetValue(0);
    *y++ = *reinterpret_cast<__ubuf__ int32_t*>(first.GetPhyAddr());

    *y++ = pipe.AllocEventID<HardEvent::V_S>();
    *y++ = GetTPipePtr()->FetchEventID(HardEvent::V_S);
    *y++ = pipe.FetchEventID<HardEvent::S_V>();
    pipe.ReleaseEventID<HardEvent::V_S>(0);
    *y++ = pipe.FetchEventID<HardEvent::V_S>();

    LocalMemAllocator<Hardware::UB> allocator;
    allocator.Alloc<half>(17);
    *y++ = allocator.GetCurAddr();

    auto* const base = reinterpret_cast<uint8_t*>(y);
    SetSysWorkspace(base);
    *y++ = GetUserWorkspace(GetUserWorkspace(base)) - base;

    *y++ = AlignUp(33, AscendCUtils::GetBitSize(4)), *y++ = Ceil(33, 32);
    *y++ = min(int64_t{-3}, 2), *y++ = max(half(1), half(4)), *y++ = abs(-6.0F), *y++ = Std::max(1, 2);
    if ASCEND_IS_AIV { *y++ = 1; }
    if ASCEND_IS_AIC { *y++ = 0; }
    InitOutput(global(y), 2, 8);
}

__global__ void unpack(int32_t* y, Std::tuple<int32_t, int32_t> pair) {
    y[0] = Std::get<0>(pair), y[1] = Std::get<1>(pair);
}

__global__ void talk(half* x) {
    ASSERT(GetBlockNum() == 0)
    KERNEL_LOG(KERNEL_ERROR, "%d", 1);
    PRINTF("two\n");
    DumpTensor(global(x), 5, 2);
}
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    return build(tmp_path_factory.mktemp("system"), SOURCE)


def last_buffer(kernel, entry, *buffers, **options):
    outcome = launch(kernel, entry, *buffers, **options)
    assert outcome.fault is None
    return np.frombuffer(outcome.buffers[-1], buffers[-1].dtype)


def copy(kernel, entry, *rows):
    x, y = np.arange(1024, dtype=np.int16), np.full(1024, -9, np.int16)
    return last_buffer(kernel, entry, x, y, scalars=struct.pack("8I", *rows)).tolist()


@pytest.mark.parametrize("is_short_form", [False, True])
@pytest.mark.parametrize(
    ("length", "has_value", "left", "right", "filler"),
    [(16, True, 0, 0, None), (19, True, 0, 0, None), (19, True, 3, 0, -7), (5, True, 16, 12, -7), (5, False, 0, 1, -5)],
)
def test_padded_copy_into_ub(kernel, is_short_form, length, has_value, left, right, filler):
    expected = []
    for start in range(0, 3 * (length + 5), length + 5):
        value = start if filler is None else filler
        row = [value] * left + [*range(start, start + length)] + [value] * right
        expected += row + [value] * (-len(row) % 16) + [-9] * 32
    got = copy(kernel, "pad_in", 3, 2 * length, 10, 2, has_value, left, right, is_short_form)
    assert got == expected + [-9] * (1024 - len(expected))


@pytest.mark.parametrize("is_short_form", [False, True])
def test_padded_copy_out_writes_exact_rows(kernel, is_short_form):
    expected = [value for start in (0, 48, 96) for value in (*range(start, start + 19), -9, -9, -9)]
    assert copy(kernel, "pad_out", 3, 38, 1, 6, 0, 0, 0, is_short_form) == expected + [-9] * (1024 - len(expected))


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.float16, ml_dtypes.bfloat16, np.float32])
@pytest.mark.parametrize(("number", "operation"), list(enumerate([np.add, np.maximum, np.minimum])))
def test_atomic_copy_combines_until_it_is_turned_off(kernel, dtype, number, operation):
    x, y = (np.random.default_rng(rows).uniform(-120, 120, (rows, 32)).astype(dtype) for rows in (3, 2))
    got = last_buffer(kernel, f"combine_{np.dtype(dtype)}", x, y, scalars=struct.pack("I", number), blocks=3)
    assert got.tobytes() == operation(operation(operation(y[0], x[0]), x[1]), x[2]).tobytes() + x[2].tobytes()


def test_blocks_meet_at_each_barrier_and_keep_their_own_ub(kernel):
    assert last_buffer(kernel, "rotate", np.arange(5, dtype=np.int32), blocks=5).tolist() == [2, 3, 4, 0, 1]


def test_barrier_may_be_for_some_of_the_blocks(kernel):
    assert last_buffer(kernel, "some_wait", np.zeros(4, np.int32), blocks=4).tolist() == [1, 3, 3, 1]


def test_barrier_refuses_more_blocks_than_a_device_has_cores(kernel):
    assert "200 blocks cannot all wait" in launch(kernel, "rotate", bytes(800), blocks=200).fault


def test_queues_events_workspace_and_helpers(kernel):
    expected = [1, 1, 0, 1, 0, 0, 64, 16 << 20, 64, 2, -3, 4, 6, 2, 1, 8, 8, -1]
    assert last_buffer(kernel, "facts", np.full(len(expected), -1, np.int64)).tolist() == expected


def test_tuple_holds_its_last_element_first(kernel):
    assert last_buffer(kernel, "unpack", np.zeros(2, np.int32), scalars=struct.pack("2i", 1, 2)).tolist() == [2, 1]


def test_kernel_prints_and_goes_on_after_a_false_assert(kernel):
    printed = launch(kernel, "talk", np.array([1.5, -2], np.float16)).printed
    assert re.fullmatch(r"1\ntwo\nDumpTensor: desc=5, block=0, at .*kernel\.cpp:\d+\n\[1\.5, -2]\n", printed)
