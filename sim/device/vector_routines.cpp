#include "device/vector_routines.h"

#include <algorithm>
#include <type_traits>

#include "engine/cpu_features.h"

#if defined(__x86_64__)
#include <immintrin.h>
#define MSDUMP_VECTOR_CODE [[gnu::target("avx2,f16c")]]
#else
#include <arm_neon.h>
#define MSDUMP_VECTOR_CODE
#endif

namespace sim {
namespace {

using Half = uint16_t;

constexpr size_t kRepeatBytes = 256;

// NOLINTBEGIN(portability-simd-intrinsics)
#if defined(__x86_64__)

using Floats = __m256;

MSDUMP_VECTOR_CODE Floats load(const float* from) { return _mm256_loadu_ps(from); }
MSDUMP_VECTOR_CODE Floats load(const Half* from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}
MSDUMP_VECTOR_CODE void store(float* to, Floats values) { _mm256_storeu_ps(to, values); }
MSDUMP_VECTOR_CODE void store(Half* to, Floats values) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}
MSDUMP_VECTOR_CODE Floats repeated(float value) { return _mm256_set1_ps(value); }
MSDUMP_VECTOR_CODE Floats absolute(Floats values) { return _mm256_andnot_ps(repeated(-0.0F), values); }
MSDUMP_VECTOR_CODE Floats square_root(Floats values) { return _mm256_sqrt_ps(values); }
MSDUMP_VECTOR_CODE auto nan_lanes(Floats values) {
    return reinterpret_cast<__v8si>(_mm256_cmp_ps(values, values, _CMP_UNORD_Q));
}
MSDUMP_VECTOR_CODE bool is_any(__v8si lanes) {
    return _mm256_movemask_ps(reinterpret_cast<Floats>(lanes)) != 0;
}

#else

using Floats = float32x4_t;

Floats load(const float* from) { return vld1q_f32(from); }
Floats load(const Half* from) { return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from))); }
void store(float* to, Floats values) { vst1q_f32(to, values); }
void store(Half* to, Floats values) { vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(values))); }
Floats repeated(float value) { return vdupq_n_f32(value); }
Floats absolute(Floats values) { return vabsq_f32(values); }
Floats square_root(Floats values) { return vsqrtq_f32(values); }
int32x4_t nan_lanes(Floats values) { return vreinterpretq_s32_u32(vmvnq_u32(vceqq_f32(values, values))); }
bool is_any(int32x4_t lanes) { return vminvq_s32(lanes) != 0; }

#endif
// NOLINTEND(portability-simd-intrinsics)

// Each is its namesake in engine/formulas.h.
template <int kOperation>
MSDUMP_VECTOR_CODE Floats apply(Floats left, Floats right) {
    switch (kOperation) {
        case MSDUMP_VECTOR_ADD:
            return left + right;
        case MSDUMP_VECTOR_SUBTRACT:
            return left - right;
        case MSDUMP_VECTOR_MULTIPLY:
            return left * right;
        case MSDUMP_VECTOR_DIVIDE:
            return left / right;
        case MSDUMP_VECTOR_MAXIMUM:
            return ((left > right) | nan_lanes(left)) ? left : right;
        case MSDUMP_VECTOR_MINIMUM:
            return ((left < right) | nan_lanes(left)) ? left : right;
        case MSDUMP_VECTOR_ABSOLUTE:
            return absolute(left);
        case MSDUMP_VECTOR_RECTIFY:
            return left <= repeated(0) ? repeated(0) : left;
        case MSDUMP_VECTOR_SQUARE_ROOT:
            return square_root(left);
        case MSDUMP_VECTOR_RECIPROCAL:
            return repeated(1) / left;
        default:
            return left;
    }
}

// A source may lie in GM, where the CPU's own prefetching starts afresh on each page.
template <size_t kBytes>
void fetch_ahead(const void* source, uint64_t repeat) {
    constexpr size_t kDistance = 2048;
    constexpr size_t kLine = 64;
    for (size_t at = 0; at < kBytes; at += kLine)
        __builtin_prefetch(static_cast<const char*>(source) + repeat * kBytes + kDistance + at);
}

template <int kOperation, typename Source, typename Result>
MSDUMP_VECTOR_CODE uint64_t run(void* result, const void* left, const void* right, float scalar,
                                uint64_t repeats) {
    constexpr size_t kLanes = kRepeatBytes / std::max(sizeof(Source), sizeof(Result));
    constexpr size_t kWidth = sizeof(Floats) / sizeof(float);
    const Floats scalars = repeated(scalar);
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
        fetch_ahead<kLanes * sizeof(Source)>(left, repeat);
        if (right != nullptr) fetch_ahead<kLanes * sizeof(Source)>(right, repeat);
        // As on the device, a repeat reads all its sources before it writes.
        Floats values[kLanes / kWidth];
        decltype(nan_lanes(scalars)) nans{};
#pragma GCC unroll 32
        for (size_t index = 0; index < kLanes / kWidth; ++index) {
            const size_t lane = repeat * kLanes + index * kWidth;
            values[index] = apply<kOperation>(
                load(static_cast<const Source*>(left) + lane),
                right != nullptr ? load(static_cast<const Source*>(right) + lane) : scalars);
            nans |= nan_lanes(values[index]);
        }
        if (is_any(nans)) return repeat;
#pragma GCC unroll 32
        for (size_t index = 0; index < kLanes / kWidth; ++index)
            store(static_cast<Result*>(result) + repeat * kLanes + index * kWidth, values[index]);
    }
    return repeats;
}

template <typename Source>
MsdumpVectorRoutine routine_for(int operation) {
    using Other = std::conditional_t<std::is_same_v<Source, float>, Half, float>;
    switch (operation) {
        case MSDUMP_VECTOR_ADD:
            return run<MSDUMP_VECTOR_ADD, Source, Source>;
        case MSDUMP_VECTOR_SUBTRACT:
            return run<MSDUMP_VECTOR_SUBTRACT, Source, Source>;
        case MSDUMP_VECTOR_MULTIPLY:
            return run<MSDUMP_VECTOR_MULTIPLY, Source, Source>;
        case MSDUMP_VECTOR_DIVIDE:
            return run<MSDUMP_VECTOR_DIVIDE, Source, Source>;
        case MSDUMP_VECTOR_MAXIMUM:
            return run<MSDUMP_VECTOR_MAXIMUM, Source, Source>;
        case MSDUMP_VECTOR_MINIMUM:
            return run<MSDUMP_VECTOR_MINIMUM, Source, Source>;
        case MSDUMP_VECTOR_ABSOLUTE:
            return run<MSDUMP_VECTOR_ABSOLUTE, Source, Source>;
        case MSDUMP_VECTOR_RECTIFY:
            return run<MSDUMP_VECTOR_RECTIFY, Source, Source>;
        case MSDUMP_VECTOR_SQUARE_ROOT:
            return run<MSDUMP_VECTOR_SQUARE_ROOT, Source, Source>;
        case MSDUMP_VECTOR_RECIPROCAL:
            return run<MSDUMP_VECTOR_RECIPROCAL, Source, Source>;
        case MSDUMP_VECTOR_CONVERT:
            return run<MSDUMP_VECTOR_CONVERT, Source, Other>;
        default:
            return nullptr;
    }
}

}  // namespace

MsdumpVectorRoutine vector_routine(int operation, uint32_t source_bytes) {
    static const bool is_supported = has_vector_instructions();
    if (!is_supported) return nullptr;
    return source_bytes == sizeof(Half) ? routine_for<Half>(operation) : routine_for<float>(operation);
}

}  // namespace sim
