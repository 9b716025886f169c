// What the kernels of race_twins.cpp and escape_twins.cpp share. Each is right unless `bug` is set.
// The comments `FOUND` and `OTHER` mark the two lines that its finding must name.
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

// Each tensor has four rows, and x counts from 1.
constexpr int kRow = 64;

#define ORDER(event) SetFlag<HardEvent::event>(7), WaitFlag<HardEvent::event>(7)
// A macro, so that a block which is stopped here is at the line that uses it.
#define CLEAN(tensor) DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(tensor)

struct Twins {
    __aicore__ void init(GM_ADDR input, GM_ADDR output, GM_ADDR scratch, int64_t mistake) {
        x.SetGlobalBuffer((__gm__ float*)input, 4 * kRow);
        y.SetGlobalBuffer((__gm__ float*)output, 4 * kRow);
        workspace.SetGlobalBuffer((__gm__ float*)scratch, 4 * kRow);
        block = GetBlockIdx();
        mine = block * kRow;
        bug = mistake;
    }

    // These two leave nothing unordered around them.
    __aicore__ void load(const LocalTensor<float>& to, const GlobalTensor<float>& from, int count = kRow) {
        PipeBarrier<PIPE_ALL>();
        DataCopy(to, from, count);
        PipeBarrier<PIPE_ALL>();
    }

    __aicore__ void store(const GlobalTensor<float>& to, const LocalTensor<float>& from, int count = kRow) {
        PipeBarrier<PIPE_ALL>();
        DataCopy(to, from, count);
        PipeBarrier<PIPE_ALL>();
    }

    GlobalTensor<float> x, y, workspace;
    // They lie side by side, clear of what a TPipe hands out.
    LocalTensor<float> a{TPosition::VECCALC, 8192, kRow}, b{TPosition::VECCALC, 8448, kRow},
        c{TPosition::VECCALC, 8704, kRow};
    int block, mine, bug;
};

#define TWINS(name)                                                                                    \
    struct name##_twins : Twins {                                                                      \
        [[gnu::always_inline]] __aicore__ inline void run();                                           \
    };                                                                                                 \
    extern "C" __global__ __aicore__ void name(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, int64_t bug) { \
        name##_twins twins;                                                                            \
        twins.init(x, y, workspace, bug);                                                              \
        twins.run();                                                                                   \
    }                                                                                                  \
    __aicore__ inline void name##_twins::run()
