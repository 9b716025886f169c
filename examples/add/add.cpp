// z = x + y in half precision. Each block takes an equal share, and works through it in double-buffered
// tiles.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, __gm__ int32_t* total,
                                          __gm__ int32_t* tile) {
    const int32_t share = *total / GetBlockNum();
    const int32_t start = share * GetBlockIdx();
    GlobalTensor<half> left, right, sum;
    left.SetGlobalBuffer((__gm__ half*)x + start, share);
    right.SetGlobalBuffer((__gm__ half*)y + start, share);
    sum.SetGlobalBuffer((__gm__ half*)z + start, share);

    TPipe pipe;
    TQue<TPosition::VECIN, 2> lefts, rights;
    TQue<TPosition::VECOUT, 2> sums;
    pipe.InitBuffer(lefts, 2, *tile * sizeof(half));
    pipe.InitBuffer(rights, 2, *tile * sizeof(half));
    pipe.InitBuffer(sums, 2, *tile * sizeof(half));

#ifdef FORGET_LAST_TILE
    const int32_t end = share - *tile;
#else
    const int32_t end = share;
#endif
    for (int32_t done = 0; done < end; done += *tile) {
        LocalTensor<half> a = lefts.AllocTensor<half>();
        LocalTensor<half> b = rights.AllocTensor<half>();
        DataCopy(a, left[done], *tile);
        DataCopy(b, right[done], *tile);
        lefts.EnQue(a);
        rights.EnQue(b);

        a = lefts.DeQue<half>();
        b = rights.DeQue<half>();
        LocalTensor<half> c = sums.AllocTensor<half>();
        Add(c, a, b, *tile);
        sums.EnQue(c);
        lefts.FreeTensor(a);
        rights.FreeTensor(b);

        c = sums.DeQue<half>();
        DataCopy(sum[done], c, *tile);
        sums.FreeTensor(c);
    }
}
