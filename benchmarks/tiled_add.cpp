// z = x + y, as in the vendor's tutorial: an equal share for each block, in double-buffered tiles of 8 KiB.
#include "kernel_operator.h"

using namespace AscendC;

template <typename Element>
__aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, int64_t total) {
    constexpr uint32_t kTileBytes = 8192;
    constexpr uint32_t kTile = kTileBytes / sizeof(Element);
    const int64_t share = total / GetBlockNum();
    const int64_t start = share * GetBlockIdx();
    GlobalTensor<Element> left, right, sum;
    left.SetGlobalBuffer((__gm__ Element*)x + start, share);
    right.SetGlobalBuffer((__gm__ Element*)y + start, share);
    sum.SetGlobalBuffer((__gm__ Element*)z + start, share);

    TPipe pipe;
    TQue<TPosition::VECIN, 2> lefts, rights;
    TQue<TPosition::VECOUT, 2> sums;
    pipe.InitBuffer(lefts, 2, kTileBytes);
    pipe.InitBuffer(rights, 2, kTileBytes);
    pipe.InitBuffer(sums, 2, kTileBytes);

    for (int64_t done = 0; done < share; done += kTile) {
        LocalTensor<Element> a = lefts.AllocTensor<Element>();
        LocalTensor<Element> b = rights.AllocTensor<Element>();
        DataCopy(a, left[done], kTile);
        DataCopy(b, right[done], kTile);
        lefts.EnQue(a);
        rights.EnQue(b);

        a = lefts.DeQue<Element>();
        b = rights.DeQue<Element>();
        LocalTensor<Element> c = sums.AllocTensor<Element>();
        Add(c, a, b, kTile);
        sums.EnQue(c);
        lefts.FreeTensor(a);
        rights.FreeTensor(b);

        c = sums.DeQue<Element>();
        DataCopy(sum[done], c, kTile);
        sums.FreeTensor(c);
    }
}

extern "C" __global__ __aicore__ void add_float16(GM_ADDR x, GM_ADDR y, GM_ADDR z, int64_t total) {
    add<half>(x, y, z, total);
}

extern "C" __global__ __aicore__ void add_float32(GM_ADDR x, GM_ADDR y, GM_ADDR z, int64_t total) {
    add<float>(x, y, z, total);
}
