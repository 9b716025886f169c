// The forms of the Matmul API. tests/support/matmul_cases.py makes their arguments.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

struct Options {
    TCubeTiling tiling;
    int32_t transposes_a, transposes_b, has_bias, atomic, a_batches, b_batches, bug;
    // 0 for none, 1 for one scale for each column, or else the scale itself.
    uint64_t scale;
};

template <typename Element, CubeFormat kFormat = CubeFormat::ND, LayoutMode kLayout = LayoutMode::NONE>
using InGm = MatmulType<TPosition::GM, kFormat, Element, true, kLayout>;
template <TPosition kPosition, typename Element, CubeFormat kFormat = CubeFormat::ND>
using OnChip = MatmulType<kPosition, kFormat, Element, true>;

template <typename Element>
__aicore__ GlobalTensor<Element> at(GM_ADDR address) {
    GlobalTensor<Element> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ Element*>(address));
    return tensor;
}

template <typename Object>
__aicore__ void set_inputs(Object& mm, const Options& options, GM_ADDR a, GM_ADDR b, GM_ADDR bias) {
    mm.SetTensorA(at<typename Object::AType::T>(a), options.transposes_a);
    mm.SetTensorB(at<typename Object::BType::T>(b), options.transposes_b);
    if (options.has_bias) mm.SetBias(at<typename Object::BiasType::T>(bias));
}

// `extra` holds the scales, the sparse index or a workspace.
#define ARGUMENTS GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR extra, GM_ADDR given
#define START                                             \
    GET_TILING_DATA_WITH_STRUCT(Options, options, given); \
    const TCubeTiling& tiling = options.tiling;           \
    TPipe pipe

#define ON_CUBE(name, ...)                                                        \
    extern "C" __global__ __cube__ void name(ARGUMENTS) {                         \
        START;                                                                    \
        MatmulImpl<__VA_ARGS__> mm;                                               \
        mm.Init(&tiling, &pipe);                                                  \
        set_inputs(mm, options, a, b, bias);                                      \
        if (options.scale == 1) mm.SetQuantVector(at<uint64_t>(extra));           \
        if (options.scale > 1) mm.SetQuantScalar(options.scale);                  \
        mm.SetSparseIndex(at<uint8_t>(extra));                                    \
        const auto result = at<decltype(mm)::CType::T>(c);                        \
        if (options.a_batches == 0) return mm.IterateAll(result, options.atomic); \
        mm.SetBatchNum(options.a_batches, options.b_batches);                     \
        mm.IterateBatch(result, false, 0, false);                                 \
    }

constexpr CubeFormat NZ = CubeFormat::NZ, ND = CubeFormat::ND;
constexpr auto kConstant = GetMatmulApiTiling<InGm<half>, InGm<half>, InGm<float>, InGm<float>>(
    GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{40, 48, 64, 16, 32, 32}));

ON_CUBE(of_half, InGm<half>, InGm<half>, InGm<float>)
ON_CUBE(of_float, InGm<float>, InGm<float>, InGm<float>)
ON_CUBE(of_bfloat16, InGm<bfloat16_t>, InGm<bfloat16_t>, InGm<bfloat16_t>, InGm<half>)
ON_CUBE(of_int8, InGm<int8_t>, InGm<int8_t>, InGm<int32_t>)
ON_CUBE(of_int4, InGm<int4b_t>, InGm<int4b_t>, InGm<int32_t>)
ON_CUBE(dequantised, InGm<int8_t>, InGm<int8_t>, InGm<half>, InGm<int32_t>)
ON_CUBE(sparse, InGm<int8_t>, SparseMatmulType<TPosition::GM, TPosition::GM, ND, int8_t, true>, InGm<int32_t>)
ON_CUBE(in_fractals, InGm<half, NZ>, InGm<half, NZ>, InGm<float, NZ>, InGm<float>)
ON_CUBE(constant, InGm<half>, InGm<half>, InGm<float>, InGm<float>, kConstant)
ON_CUBE(upper_triangle, InGm<half>, InGm<half>, InGm<float>, InGm<float>, CFG_NORM, MatmulCallBackFunc<>,
        Impl::Detail::TrianUpperMatmulPolicy)
ON_CUBE(batched, InGm<half, ND, LayoutMode::NORMAL>, InGm<half, ND, LayoutMode::NORMAL>,
        InGm<float, ND, LayoutMode::NORMAL>, InGm<float>)
ON_CUBE(by_heads, InGm<half, ND, LayoutMode::BSNGD>, InGm<half, ND, LayoutMode::BSNGD>,
        InGm<float, ND, LayoutMode::BNGS1S2>, InGm<float>)

// Takes the base blocks of A from the bottom up. The tiling pointer holds M, and the data K.
template <typename Element>
__aicore__ void copy_upside_down(const LocalTensor<int8_t>& l1, const __gm__ void* gm, int row, int column,
                                 int rows, int columns, uint64_t m, uint64_t k) {
    const auto block = at<Element>((GM_ADDR)gm)[(m - (row + 1) * rows) * k + column * columns];
    DataCopy(l1.ReinterpretCast<Element>(), block, Nd2NzParams(1, rows, columns, 0, k, rows, 1, 0));
}

extern "C" __global__ __cube__ void with_callback(ARGUMENTS) {
    START;
    MatmulImpl<InGm<half>, InGm<half>, InGm<float>, InGm<float>, CFG_NORM,
               MatmulCallBackFunc<nullptr, copy_upside_down<half>>>
        mm;
    mm.Init(&tiling, &pipe);
    mm.SetUserDefInfo(tiling.M);
    mm.SetSelfDefineData(tiling.Ka);
    set_inputs(mm, options, a, b, bias);
    mm.IterateAll(at<float>(c));
}

// Writes only what is above zero.
__aicore__ void copy_rectified(const __gm__ void* gm, const LocalTensor<int8_t>& sums, const void* given,
                               uint64_t, uint64_t) {
    const auto& tile = *static_cast<const DataCopyOutParams*>(given);
    const uint16_t rows = tile.burstLen / 2;
    FixpipeParamsV220 shape(tile.oriNSize, rows, AlignUp(rows, 16), tile.dstStride, true);
    shape.unitFlag = tile.enUnitFlag ? 3 : 0;
    Fixpipe(at<float>((GM_ADDR)gm), sums.ReinterpretCast<float>(), shape);
}

ON_CUBE(rectified, InGm<half>, InGm<half>, InGm<float>, InGm<float>, CFG_NORM,
        MatmulCallBackFunc<copy_rectified>)

// Sums the two halves of K in L0C.
extern "C" __global__ __cube__ void in_two_halves(ARGUMENTS) {
    START;
    MatmulImpl<InGm<half>, InGm<half>, InGm<float>> mm;
    mm.Init(&tiling, &pipe);
    const int32_t k = tiling.Ka / 2;
    mm.SetTail(-1, -1, k);
    set_inputs(mm, options, a, b, bias);
    mm.Iterate();
    set_inputs(mm, options, a + k * sizeof(half), b + k * tiling.N * sizeof(half), bias);
    mm.Iterate(true);
    mm.GetTensorC(at<float>(c));
}

template <typename Object>
__aicore__ void unload_tiles(Object& mm, TPipe& pipe, const TCubeTiling& tiling, GM_ADDR c, bool waits) {
    const uint32_t count = tiling.baseM * tiling.baseN;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> tiles;
    pipe.InitBuffer(tiles, 1, count * sizeof(float));
    for (uint32_t done = 0; waits ? mm.Iterate() : mm.template Iterate<false>(); done += count) {
        auto tile = tiles.AllocTensor<float>();
        mm.GetTensorC(tile, 0, true);
        tiles.EnQue(tile);
        DataCopy(at<float>(c)[done], tiles.DeQue<float>(), count);
        tiles.FreeTensor(tile);
    }
}

// C gets the tiles one after another, in the order of Iterate.
#define TILE_BY_TILE(name, waits)                                                        \
    extern "C" __global__ __mix__(1, 1) void name(ARGUMENTS) {                           \
        START;                                                                           \
        Matmul<InGm<half>, InGm<half>, OnChip<TPosition::VECIN, float>, InGm<float>> mm; \
        REGIST_MATMUL_OBJ(&pipe, extra, mm, &tiling);                                    \
        mm.SetWorkspace(at<float>(extra));                                               \
        set_inputs(mm, options, a, b, bias);                                             \
        unload_tiles(mm, pipe, tiling, c, waits);                                        \
    }

TILE_BY_TILE(tile_by_tile, true)
TILE_BY_TILE(tiles_at_once, false)

// C gets the batch as it lies in UB, with its rows filled to whole data blocks.
extern "C" __global__ __mix__(1, 1) void batch_in_ub(ARGUMENTS) {
    START;
    using Input = InGm<half, ND, LayoutMode::NORMAL>;
    using Result = MatmulType<TPosition::VECIN, CubeFormat::ND_ALIGN, float, false, LayoutMode::NORMAL>;
    Matmul<Input, Input, Result, InGm<float>> mm;
    REGIST_MATMUL_OBJ(&pipe, extra, mm, &tiling);
    const uint32_t count = options.a_batches * tiling.M * AlignUp(tiling.N, 8);
    const LocalTensor<float> batch(TPosition::VECIN, 0, count);
    set_inputs(mm, options, a, b, bias);
    mm.IterateBatch(batch, options.a_batches, options.b_batches, true);
    PipeBarrier<PIPE_ALL>();
    DataCopy(at<float>(c), batch, count);
}

// Each vector core multiplies its half of A, which it holds in UB or in L1.
template <typename Object, typename Queue>
__aicore__ void multiply_half(Object& mm, Queue& queue, TPipe& pipe, const TCubeTiling& tiling, GM_ADDR a,
                              GM_ADDR b, GM_ADDR c) {
    const uint32_t rows = tiling.singleCoreM, k = tiling.Ka;
    pipe.InitBuffer(queue, 1, rows * k * sizeof(half));
    auto held = queue.template AllocTensor<half>();
    const auto own = at<half>(a)[GetBlockIdx() * rows * k];
    if (Object::AType::format == NZ) {
        DataCopy(held, own, Nd2NzParams(1, rows, k, 0, k, rows, 1, 0));
    } else {
        DataCopy(held, own, rows * k);
    }
    queue.EnQue(held);
    mm.SetTensorA(queue.template DeQue<half>());
    mm.SetTensorB(at<half>(b));
    mm.IterateAll(at<float>(c)[GetBlockIdx() * rows * tiling.N]);
    queue.FreeTensor(held);
}

extern "C" __global__ __aicore__ void from_ub(ARGUMENTS) {
    START;
    Matmul<OnChip<TPosition::VECOUT, half>, InGm<half>, InGm<float>> mm;
    TQue<TPosition::VECIN, 1> queue;
    REGIST_MATMUL_OBJ(&pipe, extra, mm, &tiling);
    multiply_half(mm, queue, pipe, tiling, a, b, c);
}

extern "C" __global__ __aicore__ void from_l1(ARGUMENTS) {
    START;
    Matmul<OnChip<TPosition::TSCM, half, NZ>, InGm<half>, InGm<float>> mm;
    TSCM<TPosition::GM, 1> queue;
    REGIST_MATMUL_OBJ(&pipe, extra, mm, &tiling);
    multiply_half(mm, queue, pipe, tiling, a, b, c);
}

// The first vector core leaves a product in the workspace, which the second copies to C after a product of
// its own. The cube core may serve the second one first, so only the flag orders the copy.
extern "C" __global__ __mix__(1, 2) void handed_on(ARGUMENTS) {
    START;
    Matmul<InGm<half>, InGm<half>, InGm<float>> mm;
    REGIST_MATMUL_OBJ(&pipe, nullptr, mm, &tiling);
    const uint32_t count = tiling.M * tiling.N;
    set_inputs(mm, options, a, b, bias);
    mm.IterateAll(at<float>(extra)[GetSubBlockIdx() * count]);  // each core's product
    if (options.bug == 0) {
        CrossCoreSetFlag<1, PIPE_MTE3>(8);
        CrossCoreWaitFlag(8);
    }
    if (GetSubBlockIdx() == 0) return;
    const LocalTensor<float> held(TPosition::VECIN, 0, count);
    DataCopy(held, at<float>(extra), count);  // the neighbour's read
    PipeBarrier<PIPE_ALL>();
    DataCopy(at<float>(c), held, count);
}

// The product goes to the workspace, and from there through UB to C.
template <typename Object>
__aicore__ void multiply_then_copy(Object& mm, TPipe& pipe, const Options& options, ARGUMENTS) {
    const uint32_t count = options.tiling.M * options.tiling.N / GetTaskRatio(),
                   start = GetBlockIdx() * count;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, count * sizeof(float));
    set_inputs(mm, options, a, b, bias);
    if (options.bug == 3) mm.SetOrgShape(options.tiling.M, options.tiling.N, options.tiling.Ka);
    mm.template IterateAll<false>(at<float>(extra), 0, false, options.bug != 2);  // the product
    if (options.bug != 1) mm.WaitIterateAll();                                    // the wait
    if ASCEND_IS_AIV {
        auto held = queue.AllocTensor<float>();
        DataCopy(held, at<float>(extra)[start], count);  // the read
        queue.EnQue(held);
        DataCopy(at<float>(c)[start], queue.DeQue<float>(), count);
        queue.FreeTensor(held);
    }
}

#define THEN_COPY(name, vector_cores, ...)                                  \
    extern "C" __global__ __mix__(1, vector_cores) void name(ARGUMENTS) {   \
        START;                                                              \
        Matmul<__VA_ARGS__> mm;                                             \
        REGIST_MATMUL_OBJ(&pipe, nullptr, mm, &tiling);                     \
        multiply_then_copy(mm, pipe, options, a, b, bias, c, extra, given); \
    }

using Shared = MatmulType<TPosition::GM, ND, half, true, LayoutMode::NONE, true>;
constexpr MatmulConfig kTwoMasters = GetNormalConfig(
    false, false, false, BatchMode::NONE, true, IterateOrder::UNDEF, ScheduleType::INNER_PRODUCT, true, true);

constexpr MatmulConfig kOnlyBatches = [] {
    MatmulConfig config = CFG_NORM;
    config.iterateMode = ITERATE_MODE_BATCH;
    return config;
}();

THEN_COPY(misdeclared, 1, MatmulType<TPosition::GM, ND, half>, InGm<half>, InGm<float>, InGm<float>,
          kOnlyBatches)
THEN_COPY(asynchronous, 1, InGm<half>, InGm<half>, InGm<float>)
THEN_COPY(shared_inputs, 2, Shared, Shared, InGm<float>)
THEN_COPY(two_masters, 1, InGm<half>, InGm<half>, InGm<float>, InGm<float>, kTwoMasters)
