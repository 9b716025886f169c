// Runs an Mmad: widens its fractals to rows of floats, and multiplies those. Whole numbers take the same way,
// in stretches of K whose sums a float holds exactly.
#include <algorithm>
#include <memory>

#include "engine/cube/panels.h"
#include "engine/cube/pieces.h"
#include "engine/cube/product_layout.h"
#include "engine/numbers.h"
#include "engine/scheduler.h"

namespace sim::cube {
namespace {

// A product has at most 15 bits, if two sparse weights meet the same element.
constexpr uint64_t kExactDepth = 512;
constexpr unsigned kHf32DroppedBits = 12;

// Gives room that starts on a cache line.
float* room_for(std::vector<float>& storage, size_t count) {
    if (storage.size() < count + kSide) storage.resize(count + kSide);
    void* start = storage.data();
    size_t bytes = storage.size() * sizeof(float);
    return static_cast<float*>(std::align(kSumRowBytes, count * sizeof(float), start, bytes));
}

class Multiplication {
public:
    Multiplication(Core& core, const Step& step)
        : core_(core),
          step_(step),
          layout_(step),
          routines_(panel_routines(core.launch->accelerator != nullptr)),
          // The extra line keeps neighbouring rows out of each other's sets in the CPU's cache.
          pitch_((layout_.left_depth + 1) * layout_.line) {
        thread_local std::vector<float> storage[3];
        left_ = room_for(storage[0], layout_.rows * pitch_);
        right_ = room_for(storage[1], pitch_ * kSide);
        partial_sums_ = room_for(storage[2], layout_.rows * kSide);
    }

    void run() {
        const bool is_whole = step_.result.type == Type::kInt32;
        const bool is_backwards = !is_whole && core_.scheduler->sums_backwards();
        widen_left();
        for (uint64_t row = 0; row < layout_.rows; ++row) {
            float* const values = left_ + row * pitch_;
            round_to_hf32(values, layout_.k);
            if (is_backwards) std::reverse(values, values + layout_.k);
        }
        for (uint64_t block = 0; block < layout_.column_blocks; ++block) {
            layout_.is_sparse ? spread_right(block) : widen_right(block);
            round_to_hf32(right_, layout_.k * kSide);
            for (uint64_t k = 0; is_backwards && k < layout_.k / 2U; ++k)
                std::swap_ranges(right_ + k * kSide, right_ + (k + 1) * kSide,
                                 right_ + (layout_.k - 1 - k) * kSide);
            uint8_t* const sums = start_sums(block);
            if (is_whole) {
                add_whole_numbers(sums);
            } else {
                routines_.multiply({left_, pitch_, right_, reinterpret_cast<float*>(sums), layout_.rows,
                                    layout_.k, layout_.type == Type::kHalf});
            }
        }
    }

private:
    void widen_fractal(const uint8_t* fractal, float* to, size_t pitch) const {
        if (layout_.type == Type::kHalf) return routines_.widen_halves(fractal, to, pitch);
        for (uint64_t line = 0; line < kSide; ++line)
            unpack(layout_.type, fractal + line * kBlockBytes, to + line * pitch, layout_.line);
    }

    void widen_left() const {
        if (layout_.is_vector)
            return unpack(layout_.type, core_.local_memory + layout_.left, left_, layout_.k);
        for (uint64_t block = 0; block < layout_.row_blocks; ++block) {
            for (uint64_t depth = 0; depth < layout_.left_depth; ++depth) {
                widen_fractal(core_.local_memory + layout_.left_fractal(block, depth),
                              left_ + block * kSide * pitch_ + depth * layout_.line, pitch_);
            }
        }
    }

    // A line of L0B is a column of the matrix.
    void widen_right(uint64_t block) const {
        for (uint64_t depth = 0; depth < layout_.right_depth; ++depth) {
            const uint8_t* const fractal = core_.local_memory + layout_.right_fractal(block, depth);
            float* const to = right_ + depth * layout_.line * kSide;
            if (bits_of(layout_.type) == 16) {
                uint8_t transposed[kFractalBytes];
                transpose_fractal(fractal, transposed);
                widen_fractal(transposed, to, kSide);
                continue;
            }
            float columns[kSide * line_length(Type::kInt4)];
            widen_fractal(fractal, columns, layout_.line);
            for (uint64_t k = 0; k < layout_.line; ++k) {
                for (uint64_t column = 0; column < kSide; ++column)
                    to[k * kSide + column] = columns[column * layout_.line + k];
            }
        }
    }

    void spread_right(uint64_t block) const {
        std::fill_n(right_, layout_.k * kSide, 0.0F);
        for (uint64_t column = 0; column < kSide; ++column) {
            for (uint64_t number = 0; number < 2 * parts(layout_.k, 4); ++number) {
                const uint64_t address = layout_.right_fractal(block, number / kBlockBytes) +
                                         column * kBlockBytes + number % kBlockBytes;
                if (const uint64_t k = sparse_depth(core_, address, number); k < layout_.k)
                    right_[k * kSide + column] +=
                        static_cast<float>(lane_of<int8_t>(core_.local_memory, address));
            }
        }
    }

    void round_to_hf32(float* values, uint64_t count) const {
        if (layout_.type != Type::kFloat || step_.latched[kLatchedHf32] == 0) return;
        for (float* value = values; value != values + count; ++value) {
            if (__builtin_isnan(*value)) continue;
            const auto bits = lane_of<uint32_t>(value, 0);
            const uint32_t tie = step_.latched[kLatchedTies] != 0 ? 0 : bits >> kHf32DroppedBits & 1U;
            set_lane<uint32_t>(value, 0,
                               (bits + low_bits(kHf32DroppedBits - 1) + tie) & ~low_bits(kHf32DroppedBits));
        }
    }

    uint8_t* start_sums(uint64_t block) const {
        uint8_t* const sums = core_.local_memory + step_.result.address.at + layout_.sums_offset(block);
        const Address& start = step_.sources[2].address;
        const uint8_t* const given = core_.local_memory + start.at;
        if (start.space == Space::kNone) {
            std::memset(sums, 0, layout_.rows * kSumRowBytes);
        } else if (start.space == Space::kBias) {
            for (uint64_t row = 0; row < layout_.rows; ++row)
                std::memcpy(sums + row * kSumRowBytes, given + block * kSumRowBytes, kSumRowBytes);
        } else if (start.at != step_.result.address.at) {
            std::memmove(sums, given + layout_.sums_offset(block), layout_.rows * kSumRowBytes);
        }
        return sums;
    }

    void add_whole_numbers(uint8_t* sums) const {
        const uint64_t count = layout_.rows * kSide;
        for (uint64_t first = 0; first < layout_.k; first += kExactDepth) {
            std::fill_n(partial_sums_, count, 0.0F);
            routines_.multiply({left_ + first, pitch_, right_ + first * kSide, partial_sums_, layout_.rows,
                                std::min(kExactDepth, layout_.k - first), true});
            for (uint64_t index = 0; index < count; ++index) {
                const int64_t sum =
                    lane_of<int32_t>(sums, index) + static_cast<int64_t>(partial_sums_[index]);
                set_lane(sums, index, static_cast<int32_t>(std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX)));
            }
        }
    }

    Core& core_;
    const Step& step_;
    const ProductLayout layout_;
    const PanelRoutines& routines_;
    const uint64_t pitch_;
    float* left_;
    // One block of 16 columns.
    float* right_;
    float* partial_sums_;
};

}  // namespace

void multiply(Core& core, const Step& step) { Multiplication(core, step).run(); }

}  // namespace sim::cube
