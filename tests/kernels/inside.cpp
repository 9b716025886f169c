// Kernels to look inside. `bug` chooses a planted fault, and a comment names the line that a test expects.
#include "kernel_operator.h"

using namespace AscendC;

#ifndef TILE
#define TILE 64
#endif
#ifndef BUFFERS
#define BUFFERS 2
#endif

enum Bug : int64_t { kNone, kIndex, kFormula, kStale, kRoot, kRace, kEndless };

constexpr int32_t kCount = 1024;

// z = (x + y) * 3
extern "C" __global__ __aicore__ void blend(GM_ADDR x, GM_ADDR y, GM_ADDR z, int64_t bug) {
    GlobalTensor<float> xs, ys, zs;
    xs.SetGlobalBuffer((__gm__ float*)x, kCount);
    ys.SetGlobalBuffer((__gm__ float*)y, kCount);
    zs.SetGlobalBuffer((__gm__ float*)z, kCount);
    TPipe pipe;
    TQue<TPosition::VECIN, BUFFERS> lefts, rights;
    TQue<TPosition::VECOUT, BUFFERS> results;
    TBuf<TPosition::VECCALC> scratch;
    pipe.InitBuffer(lefts, BUFFERS, TILE * sizeof(float));
    pipe.InitBuffer(rights, BUFFERS, TILE * sizeof(float));
    pipe.InitBuffer(results, BUFFERS, TILE * sizeof(float));
    pipe.InitBuffer(scratch, TILE * sizeof(float));
    LocalTensor<float> sum = scratch.Get<float>();

    for (int32_t at = GetBlockIdx() * TILE; at < kCount; at += GetBlockNum() * TILE) {
        LocalTensor<float> a = lefts.AllocTensor<float>();
        LocalTensor<float> b = rights.AllocTensor<float>();
        DataCopy(a, xs[at], TILE);                      // left
        DataCopy(b, ys[bug == kIndex ? 0 : at], TILE);  // right
        lefts.EnQue(a);
        rights.EnQue(b);
        a = lefts.DeQue<float>();
        b = rights.DeQue<float>();
        LocalTensor<float> c = results.AllocTensor<float>();
        if (bug == kFormula) Sub(sum, a, b, TILE);                   // formula
        if (bug != kFormula && bug != kStale) Add(sum, a, b, TILE);  // sum
        if (bug == kRoot) Muls(sum, sum, -1.0F, TILE);
        if (bug == kRoot) Sqrt(sum, sum, TILE);  // root
        Muls(c, sum, 3.0F, TILE);                // scale
        lefts.FreeTensor(a);
        rights.FreeTensor(b);
        if (bug != kRace) results.EnQue(c);
        if (bug != kRace) c = results.DeQue<float>();
        DataCopy(zs[at], c, TILE);  // result
        results.FreeTensor(c);
    }
    for (int32_t round = 0; bug == kEndless && round < 3 << 20; ++round) sum.SetValue(0, 0.0F);
}

// z is the sum of the rows of x, added up in half precision.
extern "C" __global__ __aicore__ void rows(GM_ADDR x, GM_ADDR y, GM_ADDR z, int64_t bug) {
    GlobalTensor<float> xs, zs;
    xs.SetGlobalBuffer((__gm__ float*)x, kCount);
    zs.SetGlobalBuffer((__gm__ float*)z, kCount);
    TPipe pipe;
    TBuf<TPosition::VECCALC> wides, narrows, totals;
    pipe.InitBuffer(wides, TILE * sizeof(float));
    pipe.InitBuffer(narrows, TILE * sizeof(half));
    pipe.InitBuffer(totals, TILE * sizeof(half));
    LocalTensor<float> wide = wides.Get<float>();
    LocalTensor<half> narrow = narrows.Get<half>(), total = totals.Get<half>();
    Duplicate(total, half(0), TILE);
    for (int32_t at = 0; at < kCount; at += TILE) {
        DataCopy(wide, xs[at], TILE);
        PipeBarrier<PIPE_ALL>();
        Cast(narrow, wide, RoundMode::CAST_NONE, TILE);
        Add(total, total, narrow, TILE);  // accumulation
        PipeBarrier<PIPE_ALL>();
    }
    Cast(wide, total, RoundMode::CAST_NONE, TILE);
    PipeBarrier<PIPE_ALL>();
    DataCopy(zs, wide, TILE);
}

// One block works before the meeting, and another after it.
extern "C" __global__ __aicore__ void relay(GM_ADDR x, GM_ADDR y, GM_ADDR z, int64_t bug) {
    GlobalTensor<float> xs;
    xs.SetGlobalBuffer((__gm__ float*)x, kCount);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, kCount * sizeof(float));
    if (GetBlockIdx() == 1) DataCopy(buffer.Get<float>(), xs, kCount);  // first leg
    SyncAll();
    if (GetBlockIdx() == 0) DataCopy(buffer.Get<float>(), xs, kCount);  // second leg
}
