// Kernels with cube cores. The cube core copies x to the workspace through L1, and vector cores copy that to
// y.
#include "kernel_operator.h"

using namespace AscendC;

#define TWINS(name, cores) \
    extern "C" __global__ cores void name(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, int64_t bug)

constexpr uint32_t kElements = 256;
constexpr uint16_t kReady = 3;

__aicore__ inline GlobalTensor<float> part_of(GM_ADDR memory, uint32_t count) {
    GlobalTensor<float> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(memory) + GetBlockIdx() * count, count);
    return tensor;
}

template <TPosition kFrom, TPosition kTo>
__aicore__ inline void relay(GM_ADDR to, GM_ADDR from) {
    const uint32_t count = kElements / GetBlockNum() / GetSubBlockNum();
    TPipe pipe;
    TQueBind<kFrom, kTo, 1> queue;
    pipe.InitBuffer(queue, 1, count * sizeof(float));
    LocalTensor<float> tile = queue.template AllocTensor<float>();
    DataCopy(tile, part_of(from, count), count);  // the read
    queue.EnQue(tile);
    tile = queue.template DeQue<float>();
    DataCopy(part_of(to, count), tile, count);  // the write
    queue.FreeTensor(tile);
}

__aicore__ inline void through_l1(GM_ADDR to, GM_ADDR from) { relay<TPosition::A1, TPosition::GM>(to, from); }

__aicore__ inline void through_ub(GM_ADDR to, GM_ADDR from) {
    relay<TPosition::VECIN, TPosition::VECOUT>(to, from);
}

__aicore__ inline void hand_over(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, bool signals, bool waits) {
    if ASCEND_IS_AIC {
        through_l1(workspace, x);
        if (signals) CrossCoreSetFlag<2, PIPE_MTE3>(kReady);  // the signal
    } else {
        if (waits) CrossCoreWaitFlag(kReady);  // the wait
        through_ub(y, workspace);
    }
}

TWINS(two_vector_cores, __mix__(1, 2)) { hand_over(x, y, workspace, true, !bug); }

TWINS(one_vector_core, __aicore__) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
    hand_over(x, y, workspace, !bug, true);
}

TWINS(to_the_cube_core, __mix__(1, 2)) {
    if ASCEND_IS_AIV {
        through_ub(workspace, x);
        if (!bug || GetSubBlockIdx() == 0) CrossCoreSetFlag<2, PIPE_MTE3>(kReady);
    } else {
        CrossCoreWaitFlag(kReady);  // both must signal
        through_l1(y, workspace);
    }
}

TWINS(all_cores_meet, __mix__(1, 2)) {
    if ASCEND_IS_AIC
        through_l1(workspace, x);
    bug ? SyncAll<true>() : SyncAll<false>();
    if ASCEND_IS_AIV
        through_ub(y, workspace);
}

// The cube core may be 15 signals ahead. The faulty twin sends one more, for which nobody waits.
TWINS(many_signals, __mix__(1, 2)) {
    constexpr uint16_t kTick = 4;
    if ASCEND_IS_AIC {
        for (int tick = 0; tick < 15 + bug; ++tick) CrossCoreSetFlag<2, PIPE_FIX>(kTick);  // the tick
    } else {
        for (int tick = 0; tick < 15; ++tick) CrossCoreWaitFlag(kTick);
        through_ub(y, x);
    }
}

TWINS(after_every_pipe, __mix__(1, 2)) {
    if ASCEND_IS_AIC {
        through_l1(workspace, x);
        if (bug) CrossCoreSetFlag<2, PIPE_ALL>(kReady);  // every pipe
        if (!bug) CrossCoreSetFlag<2, PIPE_MTE3>(kReady);
    } else {
        hand_over(x, y, workspace, false, true);
    }
}

TWINS(cube_cores_only, __cube__) {
    through_l1(y, x);
    if (bug) through_ub(workspace, x);
}
