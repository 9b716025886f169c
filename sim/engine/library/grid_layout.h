// Where an operand of a grid instruction has its elements.
#pragma once

#include "ascendc/rounding.h"
#include "engine/core.h"
#include "engine/numbers.h"
#include "msdump_sim/library_abi.h"

namespace sim {

class GridLayout {
public:
    GridLayout(const Operand& operand, msdump_sim::Panels panels, uint64_t rows, uint64_t columns)
        : operand_(operand),
          rows_(rows),
          columns_(columns),
          width_(panels.width != 0 ? panels.width : columns),
          pitch_(panels.pitch) {}

    bool is_given() const { return operand_.address.space != Space::kNone; }
    bool is_in_memory() const { return is_given() && operand_.address.space != Space::kValue; }
    bool varies_by_row() const { return is_in_memory() && operand_.strides.repeat != 0; }
    uint64_t columns() const { return columns_; }

    Element element(uint64_t row, uint64_t column) const {
        if (!is_in_memory()) return value_element(operand_);
        return {operand_.address.space, operand_.type,
                operand_.address.at * 8 + index_of(row, column) * bits_of(operand_.type)};
    }

    void measure(Use use, uint8_t number, Footprint& footprint) const {
        if (!is_in_memory()) return;
        const uint64_t bits = bits_of(operand_.type);
        // Gives false beyond UB, where the step faults and further ranges would only fill memory.
        const auto add = [&](uint64_t index, uint64_t count) {
            const uint64_t start = index * bits / 8;
            const uint64_t bytes = ((index + count) * bits + 7) / 8 - start;
            footprint.add(operand_.address.space, use, number, operand_.address.at + start, bytes);
            return start < kChip.unified_bytes;
        };
        const Strides& strides = operand_.strides;
        const uint64_t rows = varies_by_row() ? rows_ : 1;
        for (uint64_t first = 0; first < columns_; first += width_) {
            const uint64_t columns = strides.block == 0 ? 1 : std::min(width_, columns_ - first);
            const bool goes_down = strides.repeat == 1 && (strides.block > 1 || columns == 1);
            const bool goes_across = !goes_down && strides.block == 1;
            for (uint64_t row = 0; row < (goes_down ? 1 : rows); ++row) {
                for (uint64_t column = 0; column < (goes_across ? 1 : columns); ++column) {
                    if (!add(index_of(row, first + column), goes_down ? rows : goes_across ? columns : 1))
                        return;
                }
            }
        }
    }

    void load(const Core& core, uint64_t row, float* __restrict values) const {
        if (!is_in_memory()) {
            float value = 1;
            if (is_given()) unpack(operand_.type, &operand_.address.at, &value, 1);
            std::fill_n(values, columns_, value);
            return;
        }
        const uint8_t* const start = core.local_memory + operand_.address.at;
        if (operand_.type == Type::kBit)
            return for_each(row,
                            [&](uint64_t column, uint64_t index) { values[column] = bit_of(start, index); });
        if (operand_.type == Type::kInt4)
            return for_each(
                row, [&](uint64_t column, uint64_t index) { values[column] = nibble_of(start, index); });
        with_type(operand_.type, [&](auto zero) {
            for_each(row, [&](uint64_t column, uint64_t index) {
                values[column] = static_cast<float>(lane_of<decltype(zero)>(start, index));
            });
        });
    }

    // Rounds to nearest. An integer saturates.
    void store(Core& core, uint64_t row, const float* __restrict values) const {
        uint8_t* const start = core.local_memory + operand_.address.at;
        with_type(operand_.type, [&](auto zero) {
            using Stored = decltype(zero);
            for_each(row, [&](uint64_t column, uint64_t index) {
                if constexpr (std::is_integral_v<Stored>) {
                    set_lane(start, index, msdump_sim::saturate<Stored>(std::rint(values[column])));
                } else {
                    set_lane(start, index, static_cast<Stored>(values[column]));
                }
            });
        });
    }

    // These two keep every bit, for elements of whole bytes.
    template <typename Bits>
    void load_bits(const Core& core, uint64_t row, Bits* __restrict values) const {
        if (!is_in_memory()) {
            std::fill_n(values, columns_, lane_of<Bits>(&operand_.address.at, 0));
            return;
        }
        const uint8_t* const start = core.local_memory + operand_.address.at;
        for_each(row, [&](uint64_t column, uint64_t index) { values[column] = lane_of<Bits>(start, index); });
    }

    template <typename Bits>
    void store_bits(Core& core, uint64_t row, const Bits* __restrict values) const {
        uint8_t* const start = core.local_memory + operand_.address.at;
        for_each(row, [&](uint64_t column, uint64_t index) { set_lane(start, index, values[column]); });
    }

private:
    uint64_t index_of(uint64_t row, uint64_t column) const {
        return row * operand_.strides.repeat + column / width_ * pitch_ +
               column % width_ * operand_.strides.block;
    }

    // `visit` gets each column of the row, and its element's distance from the operand's address.
    template <typename Visit>
    void for_each(uint64_t row, Visit visit) const {
        const uint64_t stride = operand_.strides.block;
        uint64_t start = row * operand_.strides.repeat;
        for (uint64_t first = 0; first < columns_; first += width_, start += pitch_) {
            const uint64_t count = std::min(width_, columns_ - first);
            // The compiler turns this case into vector instructions.
            if (stride == 1) {
                for (uint64_t column = 0; column < count; ++column) visit(first + column, start + column);
            } else {
                for (uint64_t column = 0; column < count; ++column)
                    visit(first + column, start + column * stride);
            }
        }
    }

    const Operand& operand_;
    uint64_t rows_, columns_, width_, pitch_;
};

}  // namespace sim
