// A double-buffered fp16 kernel with the entry that the vendor's launch sample looks up.
#include "kernel_operator.h"

#ifndef OPERATION
#define OPERATION Add
#endif

using namespace AscendC;

__aicore__ inline void run(GM_ADDR x, GM_ADDR y, GM_ADDR z, int32_t total, int32_t tiles) {
    const int32_t share = total / GetBlockNum();
    const int32_t tile = share / tiles;
    GlobalTensor<half> inputs[2], output;
    inputs[0].SetGlobalBuffer((__gm__ half*)x);
    inputs[1].SetGlobalBuffer((__gm__ half*)y);
    output.SetGlobalBuffer((__gm__ half*)z);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> queue;
    TBuf<TPosition::VECCALC> scratch;
    pipe.InitBuffer(queue, 2, tile * sizeof(half));
    pipe.InitBuffer(scratch, tile * sizeof(half));

    for (int32_t at = share * GetBlockIdx(); at < share * (GetBlockIdx() + 1); at += tile) {
        for (const GlobalTensor<half>& input : inputs) {
            LocalTensor<half> local = queue.AllocTensor<half>();
            DataCopy(local, input[at], tile);
            queue.EnQue(local);
        }
        LocalTensor<half> a = queue.DeQue<half>();
        LocalTensor<half> b = queue.DeQue<half>();
        OPERATION(scratch.Get<half>(), a, b, tile);
        PipeBarrier<PIPE_ALL>();
        DataCopy(output[at], scratch.Get<half>(), tile);
        PipeBarrier<PIPE_ALL>();
        queue.FreeTensor(a);
        queue.FreeTensor(b);
    }
}

#ifdef WITH_PLACEHOLDERS
extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z, __gm__ int32_t* total,
                                                 __gm__ int32_t* tiles) {
    run(x, y, z, *total, *tiles);
}
#else
extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z) { run(x, y, z, 16384, 8); }
#endif
