#include "twins.h"

template <typename To, typename From>
LocalTensor<To> as(const LocalTensor<From>& tensor) {
    return tensor.template ReinterpretCast<To>();
}

TWINS(sort_with_unwritten_padding) {
    if (!bug) Duplicate(a, -1.0f, kRow);
    load(a, x, 24);
    CreateVecIndex(as<int32_t>(b), 0, 32);
    Sort32(c, a, as<uint32_t>(b), 1);
    ORDER(V_MTE3);
    DataCopy(y, c, 16);  // FOUND
}

TWINS(merge_before_its_copy) {
    load(a, x);
    Sort32(b, a, as<uint32_t>(a), 1);
    store(workspace, b);
    DataCopy(a, workspace, kRow);  // OTHER
    if (!bug) ORDER(MTE2_V);
    const uint16_t lengths[] = {8, 8, 0, 0};
    MrgSort(c, {b, a, {}, {}}, {lengths, true, 3, 1});  // FOUND
    uint16_t taken[4];
    GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
    store(y, c, taken[0] + taken[1] < 8 ? 0 : 16);
}

TWINS(transposition_onto_other_data) {
    const LocalTensor<float> square{TPosition::VECCALC, 0, 128}, next{TPosition::VECCALC, 512, 128};
    load(square, x, 128);
    load(next, x[128], 128);
    Transpose(as<half>(square)[16 * bug], as<half>(square));  // FOUND
    store(y, square, 128);
    store(y[128], next, 128);
}

TWINS(reduction_with_too_little_scratch) {
    const LocalTensor<float> all{TPosition::VECCALC, 0, 512}, scratch{TPosition::VECCALC, 7936 + 192, 16};
    Duplicate(all, 3.0f, 512);
    load(a, x);
    ReduceMax(b, all, scratch[8 * bug], 512);  // FOUND
    Adds(a, a, b.GetValue(0), kRow);
    store(y, a);
}

TWINS(reduction_in_place) {
    const LocalTensor<float> all{TPosition::VECCALC, 0, 256};
    load(all, x, 256);
    ReduceMin(all, all, all, 256, true);
    store(y, all, 8);
}

TWINS(reduction_that_orders_its_result) {
    const LocalTensor<float> all{TPosition::VECCALC, 0, 256};
    Duplicate(a, 0.0f, kRow);
    load(all, x, 256);
    ReduceMax(a, all, b, bug ? kRow : 256, bug);  // OTHER
    DataCopy(y, a, 8);                            // FOUND
}

TWINS(built_in_before_its_copy) {
    const auto data = (__ubuf__ float*)a.GetPhyAddr();
    copy_gm_to_ubuf(data, x.GetPhyAddr(), 0, 1, 8, 0, 0);  // OTHER
    if (!bug) ORDER(MTE2_V);
    set_vector_mask(0, ~0ULL);
    vabs((__ubuf__ float*)b.GetPhyAddr(), data, 1, 1, 1, 8, 8);  // FOUND
    store(y, b);
}
