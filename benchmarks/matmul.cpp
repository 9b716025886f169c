// The product of two square matrices of 1024 halves, as most operators write it: each vector core has the
// cube core of its block compute one part of the result.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr int32_t kSize = 1024;
constexpr int32_t kRows = 128;
constexpr int32_t kColumns = 256;

template <typename Element>
using Matrix = MatmulType<TPosition::GM, CubeFormat::ND, Element>;

template <typename Element>
__aicore__ inline GlobalTensor<Element> tensor_at(GM_ADDR address, int32_t row, int32_t column) {
    GlobalTensor<Element> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ Element*>(address), kSize * kSize);
    return tensor[row * kSize + column];
}

__aicore__ inline TCubeTiling chosen_tiling() {
    TCubeTiling tiling{};
    tiling.usedCoreNum = kSize / kRows * (kSize / kColumns);
    tiling.M = tiling.N = tiling.Ka = tiling.Kb = tiling.singleCoreK = kSize;
    tiling.singleCoreM = tiling.baseM = kRows;
    tiling.singleCoreN = tiling.baseN = kColumns;
    tiling.baseK = 64;
    tiling.stepM = tiling.stepN = tiling.dbL0C = 1;
    tiling.stepKa = tiling.stepKb = 4;
    tiling.depthA1 = tiling.depthB1 = 8;
    tiling.dbL0A = tiling.dbL0B = 2;
    return tiling;
}

extern "C" __global__ __mix__(1, 2) void product(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR workspace) {
    const TCubeTiling tiling = chosen_tiling();
    TPipe pipe;
    Matmul<Matrix<half>, Matrix<half>, Matrix<float>> mm;
    REGIST_MATMUL_OBJ(&pipe, workspace, mm, &tiling);
    const auto part = static_cast<int32_t>(GetBlockIdx());
    const int32_t row = part % (kSize / kRows) * kRows;
    const int32_t column = part / (kSize / kRows) * kColumns;
    mm.SetTensorA(tensor_at<half>(a, row, 0));
    mm.SetTensorB(tensor_at<half>(b, 0, column));
    mm.IterateAll(tensor_at<float>(c, row, column));
    mm.End();
}
