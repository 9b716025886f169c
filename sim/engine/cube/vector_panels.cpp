// This file must not see the kernel's bfloat16_t, because arm_neon.h has a type of that name.
#include "engine/cpu_features.h"
#include "engine/cube/cube.h"
#include "engine/cube/panels.h"

#if defined(__x86_64__)
#include <immintrin.h>
#define MSDUMP_VECTOR_CODE [[gnu::target("avx2,fma,f16c")]]
#else
#include <arm_neon.h>
#define MSDUMP_VECTOR_CODE
#endif

namespace sim::cube {
namespace {

// NOLINTBEGIN(portability-simd-intrinsics)
#if defined(__x86_64__)

using Floats = __m256;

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
            store(to + column, load_halves(fractal + column * sizeof(uint16_t)));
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

const PanelRoutines* vector_panel_routines() {
    static constexpr PanelRoutines kRoutines{widen_with_vectors, multiply_with_vectors};
    return has_vector_instructions() ? &kRoutines : nullptr;
}

}  // namespace sim::cube
