// Kernels that double x into y, 64 floats to a block. Each makes one mistake if `bug` is not 0, on the line
// that ends with the kernel's name.
#include "kernel_operator.h"
using namespace AscendC;

constexpr uint32_t kTile = 64;

void drain() { PipeBarrier<PIPE_ALL>(); }

struct Doubler {
    Doubler(float* input, float* output, float* scratch)
        : first(GetBlockIdx() * kTile), is_last(GetBlockIdx() == GetBlockNum() - 1) {
        x.SetGlobalBuffer(input);
        y.SetGlobalBuffer(output);  // never_written
        workspace.SetGlobalBuffer(scratch);
        pipe.InitBuffer(buffer, 2 * kTile * sizeof(float));
        pipe.InitBuffer(queue, 2, kTile * sizeof(float));
        tile = buffer.Get<float>();
    }

    void compute() {
        drain();
        DataCopy(tile, x[first], kTile);
        drain();
        Add(tile, tile, tile, kTile);
        drain();
    }

    void store() {
        DataCopy(y[first], tile, kTile);
        drain();
    }

    void run() {
        compute();
        store();
    }

    uint32_t first;
    bool is_last;
    GlobalTensor<float> x, y, workspace;
    TPipe pipe;
    TBuf<> buffer, spare;
    TQue<TPosition::VECIN, 1> queue;
    LocalTensor<float> tile;
};

#define KERNEL(name)                                                                                \
    void name##_body(Doubler& k, int64_t bug);                                                      \
    extern "C" __global__ __aicore__ void name(float* x, float* y, float* workspace, int64_t bug) { \
        Doubler doubler(x, y, workspace);                                                           \
        name##_body(doubler, bug);                                                                  \
    }                                                                                               \
    void name##_body(Doubler& k, int64_t bug)

KERNEL(global_write) {
    k.compute();
    DataCopy(k.y[k.first], k.tile, bug && k.is_last ? kTile + 16 : kTile);  // global_write
}

KERNEL(far_write) {
    k.run();
    k.y.SetValue(bug ? 1000000 : k.first, k.tile.GetValue(0));  // far_write
}

KERNEL(padding_write) {
    k.compute();
    DataCopy(k.y[k.first], k.tile, bug && k.is_last ? kTile + 8 : kTile);  // padding_write
}

KERNEL(global_read) {
    DataCopy(k.tile, k.x[k.first], bug ? kTile + 8 : kTile);  // global_read
    k.run();
}

KERNEL(local_write) {
    const LocalTensor<float> next = k.queue.AllocTensor<float>();
    Duplicate(next, 0.0F, kTile);
    Duplicate(k.tile, 1.0F, 2 * kTile + bug);  // local_write
    k.compute();
    Add(k.tile, k.tile, next, kTile);
    drain();
    k.store();
    k.queue.FreeTensor(next);
}

KERNEL(local_read) {
    Add(k.tile, k.tile, k.tile[bug ? kTile + 8 : kTile], kTile);  // local_read
    k.run();
}

KERNEL(misaligned) {
    DataCopy(k.tile[bug], k.x, kTile);  // misaligned
    k.run();
}

KERNEL(misaligned_global) {
    const GlobalTensor<float> shifted = k.x.ReinterpretCast<uint8_t>()[bug].ReinterpretCast<float>();
    DataCopy(k.tile, shifted, kTile);  // misaligned_global
    k.run();
}

KERNEL(exhausted) {
    k.pipe.InitBuffer(k.spare, (191 + bug) * 1024);  // exhausted
    Duplicate(k.spare.Get<float>(), 0.0F, (191 + bug) * 256);
    k.run();
}

KERNEL(empty_queue) {
    LocalTensor<float> tile = k.queue.AllocTensor<float>();
    if (!bug) k.queue.EnQue(tile);
    tile = k.queue.DeQue<float>();  // empty_queue
    k.queue.FreeTensor(tile);
    k.run();
}

KERNEL(leaked_buffer) {
    LocalTensor<float> freed = k.queue.AllocTensor<float>();
    LocalTensor<float> kept = k.queue.AllocTensor<float>();  // leaked_buffer
    k.queue.FreeTensor(freed);
    if (!bug) k.queue.FreeTensor(kept);
    k.run();
}

KERNEL(use_after_free) {
    LocalTensor<float> tile = k.queue.AllocTensor<float>();
    if (bug) k.queue.FreeTensor(tile);
    DataCopy(tile, k.x, kTile);  // use_after_free
    if (!bug) k.queue.FreeTensor(tile);
    k.run();
}

KERNEL(unset_flag) {
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(bug);  // unset_flag
    if (bug) WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    k.run();
}

KERNEL(unawaited_flag) {
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID2);  // unawaited_flag
    if (!bug) WaitFlag<HardEvent::V_MTE3>(EVENT_ID2);
    k.run();
}

KERNEL(repeated_flag) {
    const TEventID first =
        bug ? GetTPipePtr()->FetchEventID(HardEvent::V_S) : k.pipe.AllocEventID<HardEvent::V_S>();
    const TEventID second = GetTPipePtr()->FetchEventID(HardEvent::V_S);
    SetFlag<HardEvent::V_S>(first);
    SetFlag<HardEvent::V_S>(second);  // repeated_flag
    WaitFlag<HardEvent::V_S>(first);
    WaitFlag<HardEvent::V_S>(second);
    k.run();
}

KERNEL(missing_barrier) {
    if (GetBlockIdx() == 0) InitOutput(k.y[kTile + 8], kTile - 8);
    if (!bug) SyncAll();
    k.compute();
    DataCopy(k.y[k.first], k.tile, kTile);  // missing_barrier
}

KERNEL(skipped_barrier) {
    k.run();
    if (bug && k.is_last) return;
    SyncAll();  // skipped_barrier
}

KERNEL(atomic_left_on) {
    k.run();
    SyncAll();
    Duplicate(k.tile, 0.0F, kTile);
    drain();
    SetAtomicAdd<float>();  // atomic_left_on
    DataCopy(k.y, k.tile, kTile);
    if (!bug) SetAtomicNone();
}

KERNEL(dropped_tail) {
    DataCopy(k.tile, k.x, kTile - bug);  // dropped_tail
    k.run();
}

KERNEL(partly_written) {
    k.compute();
    DataCopyPad(k.y[k.first], k.tile, DataCopyExtParams(1, 4 * (kTile - bug), 0, 0, 0));  // partly_written
}

KERNEL(never_written) {
    if (!bug) k.run();
}

KERNEL(stale_local) {
    k.compute();
    Duplicate(k.tile[kTile], 0.0F, k.is_last ? kTile - bug : kTile);
    drain();
    Add(k.tile, k.tile, k.tile[kTile], kTile);
    drain();
    DataCopy(k.y[k.first], k.tile, kTile);  // stale_local
}

KERNEL(stale_workspace) {
    if (!bug) InitGlobalMemory(k.workspace[k.first], kTile, 0.0F);
    k.compute();
    DataCopy(k.tile[kTile], k.workspace[k.first], kTile);
    drain();
    Add(k.tile, k.tile, k.tile[kTile], kTile);
    drain();
    DataCopy(k.y[k.first], k.tile, kTile);  // stale_workspace
}

KERNEL(assertion) {
    ASSERT(bug == 0 && "no bug");  // assertion
    k.run();
}

KERNEL(crash) {
    k.run();
    volatile float* pointer =
        bug && k.is_last ? reinterpret_cast<float*>(8) : k.workspace.GetPhyAddr(k.first);
    *pointer = 1;  // crash
}

KERNEL(endless) {
    k.run();
    // clang-format off
    for (volatile int64_t spins = bug; spins != 0;) {}  // endless
    // clang-format on
}
