// A product of 32 by 4096 and 4096 by 16 halves, with b transposed. The result goes out as floats and as
// halves.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint16_t kRows = 32;
constexpr uint16_t kColumns = 16;
constexpr uint16_t kDepth = 4096;
constexpr uint16_t kStep = 512;

template <typename Element>
__aicore__ inline GlobalTensor<Element> global(GM_ADDR memory) {
    GlobalTensor<Element> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ Element*>(memory));
    return tensor;
}

__aicore__ inline void load(const LocalTensor<half>& to, const GlobalTensor<half>& from, uint16_t rows) {
    const LocalTensor<half> staged(TPosition::A1, 0, 16 * kStep);
    for (uint16_t row = 0; row < rows; row += 16) {
        DataCopy(staged, from[row * kDepth], Nd2NzParams(1, 16, kStep, 0, kDepth, 16, 1, 0));
        PipeBarrier<PIPE_ALL>();
        LoadData(to[row * kStep], staged, LoadData2DParams(0, kStep / 16, 1, 0, 0, false, 0));
        PipeBarrier<PIPE_ALL>();
    }
}

// `dropped` terms are left out at the end.
extern "C" __global__ __cube__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR floats, GM_ADDR halves,
                                            int64_t dropped) {
    const LocalTensor<half> left(TPosition::A2, 0, kRows * kStep);
    const LocalTensor<half> right(TPosition::B2, 0, kColumns * kStep);
    const LocalTensor<float> sums(TPosition::CO1, 0, kRows * kColumns);
    for (uint16_t done = 0; done < kDepth; done += kStep) {
        load(left, global<half>(a)[done], kRows);
        load(right, global<half>(b)[done], kColumns);
        const uint16_t depth = done + kStep == kDepth ? kStep - dropped : kStep;
        Mmad(sums, left, right, MmadParams(kRows, kColumns, depth, 0, false, done == 0));
        PipeBarrier<PIPE_ALL>();
    }
    FixpipeParamsV220 out(kColumns, kRows, kRows, kColumns, false);
    Fixpipe(global<float>(floats), sums, out);
    out.quantPre = QuantMode_t::F322F16;
    Fixpipe(global<half>(halves), sums, out);
}
