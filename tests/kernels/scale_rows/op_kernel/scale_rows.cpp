// y = x * factor + bias, with one bias for each row. The blocks share the rows.
#include "kernel_operator.h"
#include "scale_rows_key.h"

using namespace AscendC;

template <bool kHasBias, uint32_t kTile>
__global__ __aicore__ void scale_rows(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    GlobalTensor<float> input, biases, output;
    input.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    biases.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(bias));
    output.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, kTile * sizeof(float));
    const LocalTensor<float> tile = buffer.Get<float>();

    const uint32_t columns = data.split.sizes[1], first = GetBlockIdx() * data.split.rowsPerBlock;
    for (uint32_t row = first; row < first + data.split.rowsPerBlock && row < data.split.sizes[0]; ++row) {
        for (uint32_t at = 0; at < columns; at += kTile) {
            const uint32_t count = columns - at < kTile ? columns - at : kTile;
            const DataCopyExtParams extent{1, count * 4, 0, 0, 0};
            DataCopyPad(tile, input[row * columns + at], extent, DataCopyPadExtParams<float>{});
            PipeBarrier<PIPE_ALL>();
            Muls(tile, tile, data.factor, count);
            if constexpr (kHasBias) Adds(tile, tile, biases.GetValue(row), count);
            PipeBarrier<PIPE_ALL>();
            DataCopyPad(output[row * columns + at], tile, extent);
            PipeBarrier<PIPE_ALL>();
        }
    }
}
