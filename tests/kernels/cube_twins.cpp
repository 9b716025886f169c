// Matrix products that are right unless `bug` is set. A comment marks each line that a finding must name.
//
// Row i of the left matrix is x from 4 * i on, and column j of the right one is x from 2 * j on. y gets the
// first eight rows of their product.
#include "kernel_operator.h"

using namespace AscendC;

#define ORDER(event) SetFlag<HardEvent::event>(0), WaitFlag<HardEvent::event>(0)

constexpr uint16_t kSide = 32;
constexpr uint16_t kDepth = 16;
constexpr uint32_t kFractal = 128;

struct Product {
    __aicore__ Product(GM_ADDR input, GM_ADDR output, uint32_t l0a_bytes_before = 512) {
        x.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(input), 256);
        y.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(output), 256);
        pipe.InitBuffer(l1, 2 * kSide * kDepth * sizeof(float));
        pipe.InitBuffer(spare, l0a_bytes_before);
        pipe.InitBuffer(l0a, kSide * kDepth * sizeof(float));  // the buffer
        pipe.InitBuffer(l0b, kSide * kDepth * sizeof(float));
        pipe.InitBuffer(l0c, kSide * kSide * sizeof(float));
    }

    // L1 has the fractals of the left matrix column by column, and L0A needs them row by row.
    __aicore__ void load(bool reorders = true, uint8_t right_fractals = 4) {
        const LocalTensor<float> left = l1.Get<float>(), right = left[kSide * kDepth];
        DataCopy(left, x, Nd2NzParams(1, kSide, kDepth, 0, 4, kSide, 1, 0));
        DataCopy(right, x, Nd2NzParams(1, kSide, kDepth, 0, 2, kSide, 1, 0));
        ORDER(MTE2_MTE1);
        for (uint16_t row = 0; row < 2; ++row) {
            const LoadData2DParams how(reorders ? row : 2 * row, 2, reorders ? 2 : 1, 0, 0, false, 0);
            LoadData(l0a.Get<float>()[row * 2 * kFractal], left, how);  // the left load
        }
        LoadData(l0b.Get<float>(), right, LoadData2DParams(0, right_fractals, 1, 0, 0, false, 0));
        ORDER(MTE1_M);
    }

    __aicore__ void multiply(uint8_t unit_flag = 0, bool starts = true) {
        const MmadParams how(kSide, kSide, kDepth, unit_flag, false, starts);
        Mmad(l0c.Get<float>(), l0a.Get<float>(), l0b.Get<float>(), how);  // the product
    }

    __aicore__ void store(uint8_t unit_flag = 0, uint16_t stride = kSide) {
        FixpipeParamsV220 how(kSide, 8, stride, kSide, false);
        how.unitFlag = unit_flag;
        Fixpipe(y, l0c.Get<float>(), how);  // the store
    }

    __aicore__ void finish(uint16_t stride = kSide) {
        multiply();
        ORDER(M_FIX);
        store(0, stride);
    }

    TPipe pipe;
    TBuf<TPosition::A1> l1;
    TBuf<TPosition::A2> spare, l0a;
    TBuf<TPosition::B2> l0b;
    TBuf<TPosition::CO1> l0c;
    GlobalTensor<float> x, y;
};

#define TWINS(name) \
    extern "C" __global__ __aicore__ void name(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, int64_t bug)

TWINS(m_to_fix_flag) {
    Product product(x, y);
    product.load();
    product.multiply();
    if (!bug) ORDER(M_FIX);
    product.store();
}

TWINS(l0_exhausted) {
    Product product(x, y, bug ? 63 << 10 : 62 << 10);
    product.load();
    product.finish();
}

TWINS(fractal_order) {
    Product product(x, y);
    product.load(!bug);
    product.finish();
}

TWINS(short_load) {
    Product product(x, y);
    product.load(true, bug ? 3 : 4);
    product.finish();
}

TWINS(result_stride) {
    Product product(x, y);
    product.load();
    product.finish(bug ? 16 : kSide);
}

// The second round's Mmad waits for the first round's copy.
TWINS(unit_flags) {
    Product product(x, y);
    product.load();
    for (int round = 0; round < 2; ++round) {
        product.multiply(bug && round == 1 ? 2 : 3);
        product.store(3);
    }
}

// The copy comes first in the program, and its pipe waits.
TWINS(early_store) {
    Product product(x, y);
    product.load();
    product.store(3);
    product.multiply(bug ? 0 : 3);
}

TWINS(small_sums) {
    Product product(x, y);
    product.load();
    product.multiply();
    if (!bug) PipeBarrier<PIPE_M>();
    product.multiply(0, false);
    ORDER(M_FIX);
    product.store();
}

// The vector core copies the product from the workspace.
TWINS(unmatched_flag) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
    Product product(x, workspace);
    if ASCEND_IS_AIC {
        product.load();
        product.finish();
        CrossCoreSetFlag<2, PIPE_FIX>(bug ? 2 : 1);
        return;
    }
    CrossCoreWaitFlag(1);  // the wait
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 256);
    GlobalTensor<float> result;
    result.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y), 256);
    DataCopy(tile, product.y, 256);
    ORDER(MTE2_MTE3);
    DataCopy(result, tile, 256);
}

// These have no mistake. In the first, twelve tiles are enough for the device to order the two products.
TWINS(large_sums) {
    Product product(x, y);
    const LocalTensor<half> left(TPosition::A2, 0, 64 * 16), right(TPosition::B2, 0, 48 * 16);
    const LocalTensor<float> sums(TPosition::CO1, 0, 64 * 48);
    Fill(left, {1, 4, 0, 1});
    Fill(right, {1, 3, 0, 2});
    ORDER(MTE1_M);
    for (const bool starts : {true, false}) Mmad(sums, left, right, MmadParams(64, 48, 16, 0, false, starts));
    ORDER(M_FIX);
    Fixpipe(product.y, sums, FixpipeParamsV220(32, 8, 64, 32, false));
}

// The cube core serves the vector core as it does for the Matmul API, and then shows what L1 has got.
TWINS(ub_to_l1) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
    const Product product(x, y);
    const LocalTensor<float> ub(TPosition::VECCALC, 0, 256), l1(TPosition::TSCM, 0, 256);
    SetSysWorkspace(workspace);
    if ASCEND_IS_AIC {
        msdump_sim::control("", msdump_sim::Control::kLendCubeCore);
        return DataCopy(product.y, l1, 256);
    }
    DataCopy(ub, product.x, 256);
    ORDER(MTE2_MTE3);
    DataCopy(l1, ub, 128);
    DataCopy(l1[128], ub[128], Nd2NzParams(1, 4, 16, 0, 16, 4, 1, 0));
    DataCopyPad(l1[192], ub[192], DataCopyExtParams(4, 64, 0, 4, 0), Nd2NzParams(1, 4, 16, 0, 17, 4, 1, 0));
    msdump_sim::control("", msdump_sim::Control::kDismissCubeCore);
}

TWINS(own_table) {
    static constexpr __gm__ float kTable[256] = {1, 2, 3};
    const Product product((GM_ADDR)kTable, y);
    const LocalTensor<float> l1(TPosition::A1, 0, 256);
    DataCopy(l1, product.x, 256);
    ORDER(MTE2_MTE3);
    DataCopy(product.y, l1, 256);
}

template <typename Number>
__aicore__ float quotient_and_remainder(int64_t bug) {
    volatile Number dividend = 7, divisor = bug ? 0 : 4;
    return dividend / divisor * 10 + dividend % divisor;  // the division
}

TWINS(zero_divisor) {
    const auto results = reinterpret_cast<__gm__ float*>(y);
    results[0] = quotient_and_remainder<uint8_t>(bug);
    results[1] = quotient_and_remainder<uint16_t>(bug);
    results[2] = quotient_and_remainder<int32_t>(bug);
    results[3] = quotient_and_remainder<uint64_t>(bug);
}
