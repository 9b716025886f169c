// The matrix product of L0A and L0B, into L0C.
#pragma once

#include "instruction.h"

namespace AscendC {

struct MmadParams {
    constexpr MmadParams() = default;
    constexpr MmadParams(msdump_sim::Narrow16 rows, msdump_sim::Narrow16 columns, msdump_sim::Narrow16 depth,
                         bool accumulates, int32_t offset, bool is_sparse, bool is_winograd_a,
                         bool is_winograd_b)
        : m(rows),
          n(columns),
          k(depth),
          isBias(accumulates),
          fmOffset(offset),
          enSsparse(is_sparse),
          enWinogradA(is_winograd_a),
          enWinogradB(is_winograd_b) {}
    constexpr MmadParams(msdump_sim::Narrow16 rows, msdump_sim::Narrow16 columns, msdump_sim::Narrow16 depth,
                         msdump_sim::Narrow8 unit_flag, bool starts_from_bias, bool starts_from_zero)
        : m(rows),
          n(columns),
          k(depth),
          unitFlag(unit_flag),
          cmatrixSource(starts_from_bias),
          cmatrixInitVal(starts_from_zero) {}

    uint16_t m = 0;
    uint16_t n = 0;
    uint16_t k = 0;
    bool isBias = false;
    // An Atlas A2 ignores these four.
    int32_t fmOffset = 0;
    bool enSsparse = false;
    bool enWinogradA = false;
    bool enWinogradB = false;
    uint8_t unitFlag = 0;
    bool kDirectionAlign = false;
    bool cmatrixSource = false;
    bool cmatrixInitVal = true;
};

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

}  // namespace AscendC

namespace msdump_sim::cube {

// What the sums start from if the call names no bias, and does not start from zero.
MSDUMP_INLINE Operand unnamed_start(const Operand& dst, bool is_in_bias_table) {
    return is_in_bias_table ? Operand{address_in(Space::kBias, nullptr), dst.type} : dst;
}

MSDUMP_INLINE void multiply(const char* call, const Operand& dst, const Operand& left, const Operand& right,
                            const Operand& start, const Product& product, uint8_t unit_flag) {
    Instruction made = instruction(call, kMmad, product, dst, left, right, start);
    made.mode = unit_flag;
    issue_cube(made);
}

MSDUMP_INLINE void multiply(const char* call, const Operand& dst, const Operand& left, const Operand& right,
                            const AscendC::MmadParams& how, bool is_sparse) {
    multiply(call, dst, left, right,
             how.cmatrixInitVal && !how.isBias ? Operand{} : unnamed_start(dst, how.cmatrixSource),
             {how.m, how.k, how.n, how.kDirectionAlign, is_sparse}, how.unitFlag);
}

}  // namespace msdump_sim::cube

namespace AscendC {

// The engine checks the types, because kernels make these calls in branches that never run for other types.
template <typename Result, typename Left, typename Right>
MSDUMP_CALL void Mmad(const LocalTensor<Result>& dst, const LocalTensor<Left>& fm,
                      const LocalTensor<Right>& filter, const MmadParams& how) {
    using msdump_sim::operand;
    msdump_sim::cube::multiply("Mmad", operand(dst), operand(fm), operand(filter), how, false);
}

template <typename Result, typename Left, typename Right, typename Bias>
MSDUMP_CALL void Mmad(const LocalTensor<Result>& dst, const LocalTensor<Left>& fm,
                      const LocalTensor<Right>& filter, const LocalTensor<Bias>& bias,
                      const MmadParams& how) {
    using msdump_sim::operand;
    msdump_sim::cube::multiply("Mmad", operand(dst), operand(fm), operand(filter),
                               how.cmatrixInitVal ? msdump_sim::Operand{} : operand(bias),
                               {how.m, how.k, how.n, how.kDirectionAlign, false}, how.unitFlag);
}

template <typename Result = int32_t, typename Element = int8_t>
MSDUMP_CALL void MmadWithSparse(const LocalTensor<Result>& dst, const LocalTensor<Element>& fm,
                                const LocalTensor<Element>& filter, const MmadParams& how) {
    static_assert(std::is_same_v<PrimT<Result>, int32_t> && std::is_same_v<PrimT<Element>, int8_t>,
                  "MmadWithSparse multiplies int8_t matrices into int32_t");
    using msdump_sim::operand;
    msdump_sim::cube::multiply("MmadWithSparse", operand(dst), operand(fm), operand(filter), how, true);
}

MSDUMP_CALL void SetHF32Mode(bool is_on) {
    msdump_sim::cube::set_register("SetHF32Mode", msdump_sim::cube::kUsesHf32, is_on);
}

MSDUMP_CALL void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }

MSDUMP_CALL void SetHF32TransMode(bool ties_to_zero) {
    msdump_sim::cube::set_register("SetHF32TransMode", msdump_sim::cube::kHf32TiesToZero, ties_to_zero);
}

MSDUMP_CALL void SetHF32TransMode(HF32TransMode mode) {
    SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO);
}

// The order in which the tiles of a result are computed changes only the speed.
inline void SetMMLayoutTransform(bool /*goes_along_n*/) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

}  // namespace AscendC
