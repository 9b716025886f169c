// y = x * factor, plus one bias for each row if there is one. The blocks take turns with the rows.
// It has a fault for `msdump try` to find. Build it with -DFIXED to remove the fault.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void row_scale(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                                GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    GlobalTensor<DTYPE_X> input, output;
    GlobalTensor<DTYPE_BIAS> biases;
    input.SetGlobalBuffer((__gm__ DTYPE_X*)x);
    biases.SetGlobalBuffer((__gm__ DTYPE_BIAS*)bias);
    output.SetGlobalBuffer((__gm__ DTYPE_X*)y);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, data.tile * sizeof(DTYPE_X));
    LocalTensor<DTYPE_X> tile = buffer.Get<DTYPE_X>();

    const uint32_t tiles = (data.columns + data.tile - 1) / data.tile;
#ifdef FIXED
    const uint32_t tail = data.columns - (tiles - 1) * data.tile;
#else
    const uint32_t tail = data.columns % data.tile;
#endif
    for (uint32_t row = GetBlockIdx(); row < data.rows; row += GetBlockNum()) {
        for (uint32_t index = 0; index < tiles; ++index) {
            const uint32_t count = index + 1 < tiles ? data.tile : tail;
            if (count == 0) continue;
            const uint32_t start = row * data.columns + index * data.tile;
            const DataCopyExtParams extent{1, count * uint32_t(sizeof(DTYPE_X)), 0, 0, 0};
            DataCopyPad(tile, input[start], extent, DataCopyPadExtParams<DTYPE_X>{});
            PipeBarrier<PIPE_ALL>();
            Muls(tile, tile, DTYPE_X(data.factor), count);
            if (TILING_KEY_IS(1)) {
                Adds(tile, tile, biases.GetValue(row), count);
            } else if (TILING_KEY_IS(0)) {
                // There is no bias.
            }
            PipeBarrier<PIPE_ALL>();
            DataCopyPad(output[start], tile, extent);
            PipeBarrier<PIPE_ALL>();
        }
    }
}
