// The ways in which operators get at memory and take turns. Each kernel doubles x into y.
#include "twins.h"

constexpr uint32_t kRowBytes = kRow * sizeof(float);

template <typename In, typename Out>
__aicore__ void double_row(In& in, Out& out, const GlobalTensor<float>& to, const GlobalTensor<float>& from) {
    LocalTensor<float> loaded = in.template AllocTensor<float>();
    DataCopy(loaded, from, kRow);
    loaded.SetUserTag(2);
    in.EnQue(loaded);
    loaded = in.template DeQue<float>();
    LocalTensor<float> result = out.template AllocTensor<float>();
    Muls(result, loaded, loaded.GetUserTag(), kRow);
    in.FreeTensor(loaded);
    out.EnQue(result.GetBufferHandle());
    result.SetAddr(out.GetBufferAddr(out.DeQue()));
    DataCopy(to, result, kRow);
    out.FreeBuffer(result.GetBufferHandle());
}

// Together the stages have more buffers than a kernel may have at once.
TWINS(pools) {
    TPipe pipe;
    TBufPool<TPosition::VECCALC> whole, first, second;
    pipe.InitBufPool(whole, 4 * kRowBytes);
    whole.InitBufPool(first, bug ? 2 * kRowBytes : 3 * kRowBytes);
    whole.InitBufPool(second, 3 * kRowBytes, first);
    for (int stage = 0; stage < 40; ++stage) {
        auto& pool = stage % 2 ? second : first;
        TQue<TPosition::VECIN, 1> in;
        TQue<TPosition::VECOUT, 1> out;
        pool.InitBuffer(in, 2, kRowBytes);
        pool.InitBuffer(out, 1, kRowBytes);  // FOUND
        double_row(in, out, y[stage % 4 * kRow], x[stage % 4 * kRow]);
        pool.Reset();
        PipeBarrier<PIPE_ALL>();
    }
}

struct BackwardPool {
    template <typename Queue>
    __aicore__ void InitBuffer(Queue& queue, uint32_t bytes) {
        queue.InitStartBufHandle(GetBufHandle(GetCurBufSize()), 1, bytes);
        queue.InitBufHandle(this, 0, GetBufHandle(GetCurBufSize()), 1024 - GetCurAddr(), bytes);
        SetCurAddr(GetCurAddr() + bytes);
    }

    EXTERN_IMPL_BUFPOOL(BackwardPool, TPosition::VECCALC, 2);
};

constexpr TQueConfig kConfig{.bufferNumber = 2};

TWINS(placed_queues) {
    TPipe pipe;
    BackwardPool pool;
    pipe.InitBufPool(pool, 2048);
    TQue<TPosition::VECIN, 1, &kConfig> in;
    TQue<TPosition::VECOUT, 1> out;
    const auto second = Std::make_tuple(bug ? 2050 : 2048, kRowBytes);
    pipe.InitBuffer(in, Std::make_tuple(4096, kRowBytes), second);  // FOUND
    pool.InitBuffer(out, kRowBytes);
    for (int row = 0; row < 4; ++row) double_row(in, out, y[row * kRow], x[row * kRow]);
    LocalTensor<float> next = in.AllocTensor<float>();
    assert(next.address_.bufferAddr == 4096 && next.GetPosition() == int(TPosition::VECIN));
    in.FreeTensor(next);
}

TWINS(stack_and_spill) {
    TPipe pipe;
    TBuf<> kept;
    pipe.InitBuffer(kept, 4 * kRowBytes);
    if (!bug) pipe.InitSpmBuffer(workspace, 4 * kRowBytes);
    LocalTensor<float> rows = kept.Get<float>(), stack;
    assert((PopStackBuffer<float, TPosition::LCM>(stack)));
    assert(stack.GetPhyAddr() == rows.GetPhyAddr(4 * kRow));
    const uint32_t sizes[] = {4, kRow};
    stack.SetShapeInfo(ShapeInfo(2, sizes));
    load(rows, x, 4 * kRow);
    pipe.WriteSpmBuffer(rows, 4 * kRow);  // FOUND
    pipe.ReadSpmBuffer(stack.ReinterpretCast<int32_t>()[0], 0);
    Add(rows, rows, stack, 4 * kRow);
    store(y, rows, 4 * kRow);
}

TWINS(pipes_in_turn) {
    TPipe pipes[2];
    for (int stage = 0; stage < 2; ++stage) {
        TQue<TPosition::VECIN, 1> in;
        TQue<TPosition::VECOUT, 1> out;
        pipes[stage].InitBuffer(in, 1, 100 * 1024);  // FOUND
        pipes[stage].InitBuffer(out, 1, kRowBytes);
        for (int row = stage; row < 4; row += 2) double_row(in, out, y[row * kRow], x[row * kRow]);
        if (!bug) pipes[stage].Destroy();
    }
}

TWINS(own_addresses) {
    LocalTensor<uint8_t> all;
    all.InitBuffer(0, TOTAL_UB_SIZE);
    all.address_.logicPos = uint8_t(TPosition::VECIN);
    LocalTensor<float> rows = all[bug ? TOTAL_UB_SIZE - kRowBytes : 512].ReinterpretCast<float>(), same;
    same.address_.logicPos = uint8_t(TPosition::VECOUT);
    same.address_.bufferAddr = rows.GetPhyAddr();
    same.address_.bufferHandle = TBufHandle(3);
    GlobalTensor<float> tensor = x;
    DataCopy(rows, tensor, 4 * kRow);  // FOUND
    ORDER(MTE2_V);
    Add(same, rows, rows, 4 * kRow);
    tensor.address_ = y.address_;
    store(tensor, rows, 4 * kRow);
}

// Each block doubles the next row that nobody has, and then says so in the workspace.
TWINS(turns) {
    GlobalTensor<int32_t> counters = workspace.ReinterpretCast<int32_t>();
    LocalTensor<int32_t> scratch = c.ReinterpretCast<int32_t>();
    if (block == 0) WriteGmByPassDCache(counters.GetPhyAddr(kRow), 0);
    InitDetermineComputeWorkspace(counters, scratch);
    for (int round = 0; round < 2; ++round) {
        if (!bug) WaitPreBlock(counters, scratch);
        const int row = ReadGmByPassDCache(counters.GetPhyAddr(kRow)) % 4;  // FOUND
        load(a, x[row * kRow]);
        Add(a, a, a, kRow);
        store(y[row * kRow], a);
        WriteGmByPassDCache(counters.GetPhyAddr(kRow), row + 1);
        NotifyNextBlock(counters, scratch);
    }
}

// The list holds x and y, each with the shape 4 by 64.
TWINS(tensor_list) {
    const uint64_t words[] = {56,   2 | 2ULL << 32,           4,
                              kRow, 2 | 1ULL << 32,           4,
                              kRow, uint64_t(x.GetPhyAddr()), uint64_t(y.GetPhyAddr())};
    uint64_t shape[2];
    ListTensorDesc list(const_cast<uint64_t*>(words));
    TensorDesc<float> input;
    if (!bug) input.SetShapeAddr(shape);
    list.GetDesc(input, 0);  // FOUND
    GlobalTensor<float> output;
    output.SetGlobalBuffer(list.GetDataPtr<float>(list.GetSize() - 1));
    const auto layout =
        MakeLayout(MakeShape(input.GetShape(0), input.GetShape(1)), MakeStride(Std::Int<kRow>(), 1));
    for (uint32_t row = 0; row * kRow < layout.GetSize(); ++row) {
        load(a, input.GetDataObj()[layout(MakeCoord(row, 0))]);
        Add(a, a, a, kRow);
        store(output[layout(row)], a);
    }
}

TWINS(four_bits) {
    LocalTensor<int4b_t> packed = b.ReinterpretCast<int4b_t>();
    assert(packed.GetSize() == 8 * kRow && packed[64].GetPhyAddr() == b.GetPhyAddr(8));
    packed.SetValue(64, -3);
    packed.SetValue(65, 5);
    assert(b.ReinterpretCast<uint8_t>().GetValue(32) == 0x5d && packed.GetValue(64) == -3);
    SetSaturationFlag<SaturationMode::FLOAT>(bug);  // FOUND
    for (int row = 0; row < 4; ++row) {
        load(a, x[row * kRow]);
        NumericLimits<float>::Lowest(c, kRow);
        Max(a, a, c, kRow);
        Muls(a, a, packed.GetValue(64) + packed.GetValue(65), kRow);
        store(y[row * kRow], a);
    }
}

constexpr auto kTiled = MakeLayout(MakeShape(MakeShape(16, 2), 8), MakeStride(MakeStride(8, 256), 1));
static_assert(kTiled(MakeCoord(17, 3)) == 256 + 8 + 3 && kTiled.GetSize() == 512);
static_assert(CountBitsCntSameAsSignBit(0x0f00000000000000) == 3 && SizeOfBits<int4b_t>::value == 4);
