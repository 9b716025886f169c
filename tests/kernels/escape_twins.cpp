#include "twins.h"

TWINS(raw_write_past_the_end) {
    __gm__ float* to = y.GetPhyAddr();
    for (int n = 0; n < 4 * kRow + 32 * bug; n += 16) to[n + 15] = 1;  // FOUND
}

TWINS(raw_write_far_away) {
    y.GetPhyAddr()[bug * 1000000] = 1;  // FOUND
}

TWINS(raw_write_in_front) {
    y.GetPhyAddr()[-bug] = 1;  // FOUND
}

TWINS(raw_read_past_the_end) {
    const float value = x.GetPhyAddr()[4 * kRow - 1 + bug];  // FOUND
    y.SetValue(0, value);
}

TWINS(raw_struct_past_the_end) {
    struct Record {
        float values[12];
    };
    ((__gm__ Record*)y.GetPhyAddr())[20 + 2 * bug] = *(__gm__ Record*)x.GetPhyAddr();  // FOUND
}

TWINS(reference_past_the_end) {
    y(4 * kRow - 1 + 32 * bug) = 1;  // FOUND
}

TWINS(raw_local_write_onto_data) {
    load(b, x);
    ((__ubuf__ float*)a.GetPhyAddr())[kRow - 1 + bug] = 9;  // FOUND
    store(y, b);
}

TWINS(raw_local_read_past_the_end) {
    load(a, x), load(b, x);
    const float value = ((__ubuf__ float*)a.GetPhyAddr())[kRow - 1 + bug];  // FOUND
    y.SetValue(0, value);
}

TWINS(raw_local_write_outside_ub) {
    ((__ubuf__ float*)a.GetPhyAddr())[bug * 48 * 1024] = 9;  // FOUND
    y.SetValue(0, 1.0f);
}

TWINS(shifted_in_place) {
    load(a, x);
    Adds(bug ? a[8] : b, a, 1.0f, 32);  // FOUND
    store(y, a);
}

TWINS(repeat_reads_an_earlier_result) {
    const LocalTensor<float> wide(TPosition::VECCALC, 0, 4 * kRow);
    load(wide, x, 4 * kRow);
    Abs(wide[bug * kRow], wide, 2 * kRow);  // FOUND
    store(y, wide, 4 * kRow);
}

TWINS(widened_in_place) {
    const LocalTensor<float> wide(TPosition::VECCALC, 0, 4 * kRow);
    const LocalTensor<half> narrow = wide[bug ? 0 : 2 * kRow].ReinterpretCast<half>();
    Duplicate(narrow, half(2), 4 * kRow);
    Cast(wide, narrow, RoundMode::CAST_NONE, 4 * kRow);  // FOUND
    store(y, wide, 4 * kRow);
}

TWINS(gathered_in_place) {
    load(a, x);
    Duplicate(c.ReinterpretCast<uint32_t>(), 4U, kRow);
    Gather(bug ? a : b, a, c.ReinterpretCast<uint32_t>(), 0, kRow);  // FOUND
    store(y, a);
}

TWINS(moved_over_itself) {
    load(a, x);
    DataCopy(bug ? a[8] : b, a, 32);  // FOUND
    store(y, a);
}

TWINS(reduced_onto_a_later_row) {
    const LocalTensor<float> wide(TPosition::VECCALC, 0, 4 * kRow);
    load(wide, x, 4 * kRow);
    WholeReduceSum(wide[bug * kRow], wide, kRow, 4, 1, 1, 8);  // FOUND
    store(y, wide, 4 * kRow);
}

// The other calls work in place too, but read each element before they write over it.
TWINS(packed_over_a_later_element) {
    const LocalTensor<float> wide(TPosition::VECCALC, 0, 4 * kRow);
    load(wide, x, 4 * kRow);
    uint64_t kept = 0;
    GatherMask(wide[bug * kRow], wide, 1, false, 0, {1, 4, 8, 0}, kept);  // FOUND
    WholeReduceMax(wide, wide, kRow, 2, 1, 1, 8);
    BlockReduceSum(wide, wide, 4, kRow, 1, 1, 8);
    DataCopy(wide, wide[8], kRow);
    store(y, wide, 4 * kRow);
}

TWINS(product_overflows) {
    const int32_t rows = x.GetValue(255) * 256, columns = rows;
    const int64_t offset = bug ? rows * columns : int64_t{rows} * columns;  // FOUND
    y.SetValue(offset >> 32, 1.0f);
}

TWINS(sum_overflows) {
    const int32_t start = INT32_MAX - bug * static_cast<int>(x.GetValue(0)), length = x.GetValue(2) * bug;
    const int64_t end = start + length;  // FOUND
    y.SetValue(end < 0, 1.0f);
}

struct Scaler {
    __aicore__ Scaler() {}

    [[gnu::noinline]] __aicore__ void apply(const LocalTensor<float>& tile) const {
        Muls(tile, tile, factor, kRow);  // reads the factor
    }

    float factor;
};

TWINS(member_never_set) {
    Scaler scaler;
    if (!bug) scaler.factor = 2;
    load(a, x);
    scaler.apply(a);
    store(y, a);
}

TWINS(accumulator_never_set) {
    struct Sum {
        __aicore__ Sum() {}
        float total;
    } sum;
    if (!bug) sum.total = 0;
    for (int n = 0; n < 8; ++n) sum.total += x.GetValue(n);
    y.SetValue(0, sum.total);  // FOUND
}

TWINS(mask_array_half_set) {
    const LocalTensor<half> tile = a.ReinterpretCast<half>();
    uint64_t mask[2];
    mask[0] = FULL_MASK;
    if (!bug) mask[1] = 0;
    load(a, x);
    Duplicate(tile, half(1), mask, 1, 1, 8);  // FOUND
    store(y, a);
}

TWINS(mask_register_never_set) {
    load(a, x);
    if (!bug) SetVectorMask<float>(kRow);
    Abs<float, false>(b, a, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});  // FOUND
    store(y, b);
}

TWINS(size_of_a_view_never_given) {
    GlobalTensor<float> other;
    bug ? other.SetGlobalBuffer(x.GetPhyAddr()) : other.SetGlobalBuffer(x.GetPhyAddr(), kRow);
    y.SetValue(0, static_cast<float>(other[8].GetSize()));  // FOUND
}

TWINS(tail_read_and_dropped) {
    DataCopy(a, x[4 * kRow - (bug ? 5 : 8)], 8);  // FOUND
    ORDER(MTE2_V);
    Mins(b, a, 1.0f, 8);
    ORDER(V_MTE3);
    DataCopyPad(y, b, DataCopyExtParams{1, 5 * sizeof(float), 0, 0, 0});
}

TWINS(tail_read_and_summed) {
    DataCopy(a, x[4 * kRow - (bug ? 5 : 8)], 8);  // FOUND
    ORDER(MTE2_V);
    ReduceSum(b, a, c, 8);
    y.SetValue(0, b.GetValue(0));
}

TWINS(tail_read_and_masked_off) {
    DataCopy(a, x[4 * kRow - (bug ? 5 : 8)], 8);  // FOUND
    ORDER(MTE2_V);
    ReduceSum(b, a, c, 5);
    y.SetValue(0, b.GetValue(0) > 0 ? 1.0f : 0.0f);
}

TWINS(local_tail_read_and_dropped) {
    const LocalTensor<float> wide(TPosition::VECCALC, 0, 2 * kRow);
    load(a, x);
    Abs(wide, a, kRow + 8 * bug);  // FOUND
    store(y, wide);
}

TWINS(spill_onto_nothing) {
    Duplicate(a, 1.0f, kRow + 8 * bug);  // FOUND
    store(y, a);
}

TWINS(spill_onto_data_that_is_done_with) {
    load(b, x), store(y[kRow], b);
    Duplicate(a, 1.0f, kRow + 8 * bug);  // FOUND
    store(y, a);
    load(b, x), store(y[2 * kRow], b);
}

TWINS(spill_onto_live_data) {
    load(b, x);
    Duplicate(a, 1.0f, kRow + 8 * bug);  // FOUND
    store(y, b);
}

TWINS(spill_that_is_overwritten) {
    DataCopy(a, x, kRow + 8 * bug);  // FOUND
    load(b, x[2 * kRow]);
    store(y, a, kRow + 8 * bug);
}

TWINS(spill_by_a_load_onto_live_data) {
    load(b, x);
    DataCopy(a, x, kRow + 8 * bug);  // FOUND
    y.SetValue(0, b.GetValue(0));
}

TWINS(reserved_and_never_used) {
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, (bug ? 200 : 100) * 1024);  // FOUND
    load(buffer.Get<float>(), x), store(y, buffer.Get<float>());
}

TWINS(reserved_and_used) {
    TPipe pipe;
    TBuf<> first, second;
    pipe.InitBuffer(first, (bug ? 192 : 100) * 1024);
    pipe.InitBuffer(second, kRow * sizeof(float));  // FOUND
    load(second.Get<float>(), x), store(y, second.Get<float>());
}
