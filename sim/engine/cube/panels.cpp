#include "engine/cube/panels.h"

#include <cmath>

#include "engine/cube/cube.h"
#include "engine/numbers.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#define MSDUMP_VECTOR_CODE [[gnu::target("avx2,fma,f16c")]]
#else
#include <arm_neon.h>
#define MSDUMP_VECTOR_CODE
#endif

namespace sim::cube {
namespace {

constexpr float kNan = __builtin_nanf("");

void widen_plainly(const uint8_t* fractal, float* to, size_t pitch) {
    for (size_t line = 0; line < kSide; ++line)
        unpack(Type::kHalf, fractal + line * kBlockBytes, to + line * pitch, kSide);
}

void multiply_plainly(const PanelProduct& product) {
    for (size_t row = 0; row < product.rows; ++row) {
        float sums[kSide];
        std::memcpy(sums, product.sums + row * kSide, sizeof sums);
        for (size_t k = 0; k < product.depth; ++k) {
            const float left = product.left[row * product.left_pitch + k];
            const float* const right = product.right + k * kSide;
            if (product.is_exact) {
                for (size_t column = 0; column < kSide; ++column) sums[column] += left * right[column];
            } else {
                for (size_t column = 0; column < kSide; ++column)
                    sums[column] = std::fma(left, right[column], sums[column]);
            }
        }
        for (size_t column = 0; column < kSide; ++column)
            product.sums[row * kSide + column] = std::isnan(sums[column]) ? kNan : sums[column];
    }
}

// NOLINTBEGIN(portability-simd-intrinsics)
#if defined(__x86_64__)

using Floats = __m256;

bool has_vector_instructions() {
    unsigned unused = 0;
    unsigned features = 0;
    // Before version 11, g++ cannot ask for F16C by name.
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __get_cpuid(1, &unused, &unused, &features, &unused) != 0 && (features & bit_F16C) != 0;
}

MSDUMP_VECTOR_CODE inline Floats load(const float* from) { return _mm256_loadu_ps(from); }
MSDUMP_VECTOR_CODE inline Floats load_halves(const uint8_t* from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}
MSDUMP_VECTOR_CODE inline void store(float* to, Floats values) { _mm256_storeu_ps(to, values); }
MSDUMP_VECTOR_CODE inline Floats repeated(float value) { return _mm256_set1_ps(value); }
MSDUMP_VECTOR_CODE inline Floats fused(Floats left, Floats right, Floats sums) {
    return _mm256_fmadd_ps(left, right, sums);
}
MSDUMP_VECTOR_CODE inline Floats with_one_nan(Floats values) {
    return _mm256_blendv_ps(values, repeated(kNan), _mm256_cmp_ps(values, values, _CMP_UNORD_Q));
}

#else

using Floats = float32x4_t;

bool has_vector_instructions() { return true; }

inline Floats load(const float* from) { return vld1q_f32(from); }
inline Floats load_halves(const uint8_t* from) { return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from))); }
inline void store(float* to, Floats values) { vst1q_f32(to, values); }
inline Floats repeated(float value) { return vdupq_n_f32(value); }
inline Floats fused(Floats left, Floats right, Floats sums) { return vfmaq_f32(sums, left, right); }
inline Floats with_one_nan(Floats values) {
    return vbslq_f32(vceqq_f32(values, values), values, repeated(kNan));
}

#endif
// NOLINTEND(portability-simd-intrinsics)

constexpr size_t kLanes = sizeof(Floats) / sizeof(float);
constexpr size_t kVectors = kSide / kLanes;

MSDUMP_VECTOR_CODE void widen_with_vectors(const uint8_t* fractal, float* to, size_t pitch) {
    for (size_t line = 0; line < kSide; ++line, fractal += kBlockBytes, to += pitch) {
#pragma GCC unroll 4
        for (size_t column = 0; column < kSide; column += kLanes)
            store(to + column, load_halves(fractal + column * sizeof(half)));
    }
}

// The loops are unrolled so that the sums stay in registers.
template <size_t kRows>
MSDUMP_VECTOR_CODE void multiply_rows(const PanelProduct& product, size_t first) {
    const size_t pitch = product.left_pitch;
    const float* left = product.left + first * pitch;
    const float* right = product.right;
    float* const memory = product.sums + first * kSide;
    Floats sums[kRows * kVectors];
#pragma GCC unroll 24
    for (size_t index = 0; index < kRows * kVectors; ++index) sums[index] = load(memory + index * kLanes);
    for (const float* const end = left + product.depth; left != end; ++left, right += kSide) {
#pragma GCC unroll 24
        for (size_t index = 0; index < kRows * kVectors; ++index)
            sums[index] = fused(repeated(left[index / kVectors * pitch]),
                                load(right + index % kVectors * kLanes), sums[index]);
    }
#pragma GCC unroll 24
    for (size_t index = 0; index < kRows * kVectors; ++index)
        store(memory + index * kLanes, with_one_nan(sums[index]));
}

// Six rows fill the registers. Fewer than four leave the CPU waiting for its own results.
void multiply_with_vectors(const PanelProduct& product) {
    size_t row = 0;
    for (; product.rows - row >= 6 && product.rows - row != 8; row += 6) multiply_rows<6>(product, row);
    for (; product.rows - row >= 4; row += 4) multiply_rows<4>(product, row);
    for (; row < product.rows; ++row) multiply_rows<1>(product, row);
}

}  // namespace

const PanelRoutines& panel_routines(bool may_use_vector_instructions) {
    static constexpr PanelRoutines kPlain{widen_plainly, multiply_plainly};
    static constexpr PanelRoutines kWithVectors{widen_with_vectors, multiply_with_vectors};
    static const bool kHasVectors = has_vector_instructions();
    return may_use_vector_instructions && kHasVectors ? kWithVectors : kPlain;
}

}  // namespace sim::cube
