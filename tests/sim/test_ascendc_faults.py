"""A kernel's mistake ends the launch with its block and cause, before any memory is harmed."""

import pytest

from support.direct_kernel import build, launch

SOURCE = r"""
#include "kernel_operator.h"
using namespace AscendC;

struct Kernel {
    explicit Kernel(float* x) : x(x) {
        gm.SetGlobalBuffer(x, 1000);
        pipe.InitBuffer(queue, 2, 64);
        pipe.InitBuffer(scratch, 128);
        ub = scratch.Get<float>();
    }
    LocalTensor<float> take() { return queue.AllocTensor<float>(); }
    template <int> void misbehave();

    float* x;
    GlobalTensor<float> gm, unset;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue, bare_queue;
    TBuf<> scratch, bare_scratch;
    LocalTensor<float> ub;
};

#define MISTAKE(number, ...)                                         \
    template <> void Kernel::misbehave<number>() { __VA_ARGS__; }    \
    __global__ void mistake_##number(float* x) {                     \
        if (GetBlockIdx() == 2) Kernel(x).misbehave<number>();       \
        if (GetBlockIdx() >= 2) x[0] = 1;                            \
    }
"""

MISTAKES = {
    "DataCopy(gm[8], ub, 16)": "DataCopy: writes 64 bytes at offset 32 of a device allocation of 64 bytes",
    "DataCopy(gm[-8], ub, 8)": "DataCopy: writes 32 bytes at offset -32 of a device allocation",
    "Duplicate(ub, 0, 32); DataCopy(gm, ub, {2, 1, 0, 1})": "DataCopy: writes 32 bytes at offset 64 of a",
    "gm.SetValue(16, 1)": "SetValue: writes 4 bytes at offset 64 of a device allocation",
    "gm(16) = 1": "operator(): writes 4 bytes at offset 64 of a device allocation",
    "gm.SetGlobalBuffer(x + 16); gm.SetValue(0, 1)": "SetValue: writes 4 bytes at 0x",
    "unset.GetValue(0)": "GetValue: the GlobalTensor has no memory",
    "gm.SetGlobalBuffer(nullptr); DataCopy(ub, gm[8], 8)": "DataCopy: the GlobalTensor has no memory",
    "DataCopy(ub[49088], gm, 40)": "DataCopy: writes 160 bytes at address 196480 of a UB of 196608 bytes",
    "DataCopy(ub, gm, {4096, 1, 0, 0})": "DataCopy: blockCount is 4096",
    "DataCopy(ub[1], gm, 8)": "DataCopy: a UB operand starts at offset 4 ",
    "DataCopy(gm, ub[2], 8)": "DataCopy: a UB operand starts at offset 8 ",
    "Abs(ub[3], ub, 8)": "Abs: a UB operand starts at offset 12 ",
    "Add(ub, ub, ub[4], 8)": "Add: a UB operand starts at offset 16 ",
    "Adds(ub[49088], ub, 1, 33)": "Adds: writes 132 bytes at address 196480 of a UB",
    "Duplicate(ub, 1, -1)": "Duplicate: the count is -1, which is negative or too large",
    "ub.SetValue(-33, 1)": "SetValue: writes 4 bytes at address -4 of a UB",
    "Relu(ub, ub[49120], 8)": "Relu: reads 32 bytes at address 196608 of a UB of 196608 bytes",
    "LocalTensor<float>().GetValue(0)": "GetValue: the LocalTensor has no memory",
    "pipe.InitBuffer(bare_scratch, 196353); bare_scratch.Get<char>()(196352) = 1": "InitBuffer: UB is exhausted: ",
    "pipe.InitBuffer(bare_queue, 2, 1U << 31)": "InitBuffer: UB is exhausted",
    "pipe.InitBuffer(bare_queue, 62, 32)": (
        "InitBuffer: a kernel may have at most 64 buffers, but with this call it has 65"
    ),
    "pipe.InitBuffer(bare_queue, 0, 32)": "InitBuffer: a queue needs at least one buffer",
    "bare_scratch.Get<float>()": "Get: the TBuf has no memory",
    "scratch.Get<float>(33)": "Get: the call requests 132 bytes at offset 0 of a TBuf of 128 bytes",
    "scratch.GetWithOffset<float>(1, 4)": "GetWithOffset: a UB operand starts at offset 4 ",
    "bare_queue.AllocTensor<float>()": "AllocTensor: the queue has no buffers",
    "take(); take(); take()": "AllocTensor: all 2 buffers of the queue are in use",
    "queue.DeQue<float>()": "DeQue: the queue is empty",
    "queue.EnQue(take()); queue.EnQue(take())": "EnQue: the queue is full at its depth of 1",
    "queue.EnQue(ub)": "EnQue: the tensor is not from this queue",
    "ub = take(); queue.EnQue(ub); queue.FreeTensor(ub)": "FreeTensor: the tensor is still in the queue",
    "ub = take(); queue.FreeTensor(ub); queue.FreeTensor(ub)": "FreeTensor: the tensor was already freed",
    "SetFlag<HardEvent::V_MTE3>(8)": "SetFlag: the event id is 8",
    "WaitFlag<HardEvent::V_MTE3>(-1)": "WaitFlag: the event id is -1",
    "for (int i = 0; i < 9; ++i) pipe.AllocEventID<HardEvent::V_S>()": "AllocEventID: all 8 event ids are taken",
    "DataCopyPad(gm[14], ub, DataCopyExtParams(1, 12, 0, 0, 0))": "DataCopyPad: writes 12 bytes at offset 56 of a",
    "DataCopyPad(gm, ub, DataCopyExtParams(1, 1 << 21, 0, 0, 0))": "DataCopyPad: blockLen is 2097152",
    "DataCopyPad(ub, gm, {1, 4, 0, 0, 0}, {true, 9, 0, 0})": "DataCopyPad: the paddings are 36 and 0 bytes",
    "DataCopyPad(ub[49112], gm, {1, 32, 0, 0, 0}, {true, 0, 1, 0})": "DataCopyPad: writes 64 bytes at address 196576",
    "InitOutput(gm, 17)": "InitOutput: writes 68 bytes at offset 0 of a device allocation",
    "LocalTensor<float>(TPosition::VECIN, 16, 8).GetSize()": "LocalTensor: the UB address 16 is not a multiple",
    "Duplicate(LocalMemAllocator<>().Alloc<float>(49153), 0, 49153)": "Duplicate: writes 196612 bytes at address 0",
    "ascendc_assert(x == nullptr)": "assert: x == nullptr is false",
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    entries = "".join(f"MISTAKE({number}, {code})\n" for number, code in enumerate(MISTAKES))
    return build(tmp_path_factory.mktemp("faults"), SOURCE + entries)


@pytest.mark.parametrize(("number", "code"), list(enumerate(MISTAKES)))
def test_mistake_ends_the_launch(kernel, number, code):
    outcome = launch(kernel, f"mistake_{number}", bytes(64), blocks=4)
    assert str(outcome.fault).startswith(f"block 2: {MISTAKES[code]}")
    assert outcome.buffers == [bytes(64)]
