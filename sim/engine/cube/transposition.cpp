// Most right-hand matrices are transposed twice, so this is worth the instructions that every CPU has.
#include "engine/cube/pieces.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#else
#include <arm_neon.h>
#endif

namespace sim::cube {
namespace {

// NOLINTBEGIN(portability-simd-intrinsics)
#if defined(__x86_64__)
using Row = __m128i;
Row zip_low(Row left, Row right) { return _mm_unpacklo_epi16(left, right); }
Row zip_high(Row left, Row right) { return _mm_unpackhi_epi16(left, right); }
#else
using Row = uint16x8_t;
Row zip_low(Row left, Row right) { return vzip1q_u16(left, right); }
Row zip_high(Row left, Row right) { return vzip2q_u16(left, right); }
#endif
// NOLINTEND(portability-simd-intrinsics)

constexpr size_t kRows = 8;

[[gnu::always_inline]] inline void zip(const Row* rows, Row* zipped) {
#pragma GCC unroll 4
    for (size_t row = 0; row < kRows / 2; ++row) {
        zipped[2 * row] = zip_low(rows[row], rows[row + kRows / 2]);
        zipped[2 * row + 1] = zip_high(rows[row], rows[row + kRows / 2]);
    }
}

// Three rounds of zipping transpose eight rows.
void transpose_quarter(const uint8_t* from, uint8_t* to) {
    Row rows[kRows];
    Row zipped[kRows];
#pragma GCC unroll 8
    for (size_t row = 0; row < kRows; ++row) std::memcpy(&rows[row], from + row * kBlockBytes, sizeof(Row));
    zip(rows, zipped);
    zip(zipped, rows);
    zip(rows, zipped);
#pragma GCC unroll 8
    for (size_t row = 0; row < kRows; ++row) std::memcpy(to + row * kBlockBytes, &zipped[row], sizeof(Row));
}

}  // namespace

void transpose_fractal(const uint8_t* from, uint8_t* to) {
    for (size_t down = 0; down < 2; ++down) {
        for (size_t across = 0; across < 2; ++across) {
            transpose_quarter(from + down * kRows * kBlockBytes + across * sizeof(Row),
                              to + across * kRows * kBlockBytes + down * sizeof(Row));
        }
    }
}

}  // namespace sim::cube
