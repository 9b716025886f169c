// The built-ins that reach the special registers, and those for the bits of a word.
#pragma once

#include "../cast.h"
#include "../scalar.h"
#include "pointers.h"

namespace msdump_sim {

// The fields of the control register that are simulated.
inline constexpr uint64_t kAtomicTypeShift = 6, kAtomicTypeField = 7U << kAtomicTypeShift;
inline constexpr uint64_t kAtomicKindShift = 9, kAtomicKindField = 3U << kAtomicKindShift;
inline constexpr uint64_t kMaskCountField = 1ULL << 56U;

// Copies are atomic while the register names a type.
template <typename = void>
MSDUMP_CALL void set_atomic_field(const char* call, uint64_t field, uint64_t bits) {
    constexpr Type kTypes[] = {Type::kOpaque, Type::kFloat, Type::kHalf,    Type::kInt16,
                               Type::kInt32,  Type::kInt8,  Type::kBfloat16};
    constexpr Operation kKinds[] = {Operation::kAdd, Operation::kMaximum, Operation::kMinimum};
    const uint64_t word = (load_register<uint64_t>(call, kControlWord, Access::kOperand) & ~field) | bits;
    const uint64_t type = (word & kAtomicTypeField) >> kAtomicTypeShift,
                   kind = (word & kAtomicKindField) >> kAtomicKindShift;
    if (type == 7 || kind == 3) fault(call, "the atomic mode is not one that the device has");
    store_register(call, kControlWord, word);
    type == 0 ? control(call, Control::kClearAtomic)
              : control(call, Control::kSetAtomic, kKinds[kind], kTypes[type]);
}

}  // namespace msdump_sim

namespace msdump_builtins {

MSDUMP_CALL void set_mask_count() { AscendC::SetMaskCount(); }

MSDUMP_CALL void set_mask_norm() { AscendC::SetMaskNorm(); }

MSDUMP_CALL void set_vector_mask(uint64_t high, uint64_t low) {
    msdump_sim::control("set_vector_mask", msdump_sim::Control::kSetMask, high, low);
}

MSDUMP_CALL void set_mov_pad_val(uint64_t bits) {
    msdump_sim::control("set_mov_pad_val", msdump_sim::Control::kSetPadValue, bits);
}

MSDUMP_CALL uint64_t get_para_base() {
    return msdump_sim::control("get_para_base", msdump_sim::Control::kArgumentBlock);
}

template <typename Scale>
void set_deqscale(Scale scale) {
    static_assert(std::is_same_v<Scale, half>, "set_deqscale is simulated only for a half: call SetDeqScale");
    AscendC::SetDeqScale(scale);
}

#define MSDUMP_RAW_ATOMIC(name, field, number)                                            \
    template <typename Nothing = void>                                                    \
    void name() {                                                                         \
        using namespace msdump_sim;                                                       \
        set_atomic_field<Nothing>(#name, field##Field, uint64_t{number} << field##Shift); \
    }

MSDUMP_RAW_ATOMIC(set_atomic_none, kAtomicType, 0)
MSDUMP_RAW_ATOMIC(set_atomic_f32, kAtomicType, 1)
MSDUMP_RAW_ATOMIC(set_atomic_f16, kAtomicType, 2)
MSDUMP_RAW_ATOMIC(set_atomic_s16, kAtomicType, 3)
MSDUMP_RAW_ATOMIC(set_atomic_s32, kAtomicType, 4)
MSDUMP_RAW_ATOMIC(set_atomic_s8, kAtomicType, 5)
MSDUMP_RAW_ATOMIC(set_atomic_bf16, kAtomicType, 6)
MSDUMP_RAW_ATOMIC(set_atomic_add, kAtomicKind, 0)
MSDUMP_RAW_ATOMIC(set_atomic_max, kAtomicKind, 1)
MSDUMP_RAW_ATOMIC(set_atomic_min, kAtomicKind, 2)

#undef MSDUMP_RAW_ATOMIC

template <typename Word = int64_t>
MSDUMP_CALL Word get_ctrl() {
    using namespace msdump_sim;
    return load_register<Word>("get_ctrl", kControlWord, Access::kOperand) |
           (control("get_ctrl", Control::kIsMaskCount) != 0 ? kMaskCountField : 0);
}

template <typename Word = uint64_t>
MSDUMP_CALL void set_ctrl(msdump_sim::Scalar<Word> word) {
    using namespace msdump_sim;
    constexpr uint64_t kAtomicFields = kAtomicTypeField | kAtomicKindField;
    if (const uint64_t others = word & ~(kAtomicFields | kMaskCountField); others != 0)
        fault("set_ctrl", "bit %d of the control register is not simulated", __builtin_ctzll(others));
    if (((word ^ get_ctrl<Word>()) & kAtomicFields) != 0)
        set_atomic_field<Word>("set_ctrl", kAtomicFields, word & kAtomicFields);
    control("set_ctrl", Control::kSetMaskMode, (word & kMaskCountField) != 0);
}

#define MSDUMP_RAW_RESULT(name, Bits, place)                                                      \
    template <typename Stored = Bits>                                                             \
    MSDUMP_CALL int64_t name() {                                                                  \
        return static_cast<int64_t>(msdump_sim::load_register<Stored>(#name, msdump_sim::place)); \
    }

MSDUMP_RAW_RESULT(get_acc_val, uint32_t, kSum)
MSDUMP_RAW_RESULT(get_max_min_cnt, uint64_t, kExtreme)
MSDUMP_RAW_RESULT(get_rsvd_cnt, uint64_t, kKeptCount)
MSDUMP_RAW_RESULT(get_vms4_sr, uint64_t, kMergedCounts)

#undef MSDUMP_RAW_RESULT

constexpr uint64_t sbitset0(uint64_t word, int64_t bit) { return word & ~(1ULL << (bit & 63)); }
constexpr uint64_t sbitset1(uint64_t word, int64_t bit) { return word | 1ULL << (bit & 63); }
constexpr int64_t bcnt0(uint64_t word) { return AscendC::GetBitCount<0>(word); }
constexpr int64_t bcnt1(uint64_t word) { return AscendC::GetBitCount<1>(word); }
constexpr int64_t sff0(uint64_t word) { return AscendC::GetSFFValue<0>(word); }
constexpr int64_t sff1(uint64_t word) { return AscendC::GetSFFValue<1>(word); }

// The empty pack makes it lose to a kernel's own function of this name.
template <typename... None>
constexpr int64_t clz(uint64_t word, None... /*none*/) {
    return AscendC::CountLeadingZero(word);
}

}  // namespace msdump_builtins
