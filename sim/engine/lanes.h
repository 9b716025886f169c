// Which lanes a vector instruction works on, and where each operand has them.
#pragma once

#include "engine/core.h"

namespace sim {

// The first `count` lanes, with no effect on the mask register.
Lanes first_lanes(const Core& core, const Step& step, uint32_t per_repeat, int64_t count);

// Follows the step's LaneChoice, which may change the mask register.
Lanes choose_lanes(Core& core, const Step& step, uint32_t per_repeat);

void set_mask(Core& core, uint64_t high, uint64_t low);
void set_mask_length(Core& core, uint64_t length);

// The widest operand decides how many lanes a repeat has.
constexpr uint32_t lanes_per_repeat(uint64_t widest_bytes) {
    return kRepeatBytes >> __builtin_ctzll(std::max<uint64_t>(widest_bytes, 2));
}

// Room for the lanes of one repeat, side by side.
struct alignas(32) Packed {
    uint8_t bytes[kMaxLanes * sizeof(uint32_t)];
};

class LaneLayout {
public:
    LaneLayout(const Lanes& lanes, const Operand& operand)
        : lanes_(lanes), operand_(operand), bits_(bits_of(operand.type)) {
        const uint64_t packed = bytes_for(lanes.per_repeat);
        const Strides& strides = operand.strides;
        repeat_bytes_ = strides.repeat == Strides::kContiguous ? packed : strides.repeat * kBlockBytes;
        is_contiguous_ =
            strides.block == 1 && (repeat_bytes_ == packed || lanes.repeats == 1) && lanes.has_full_mask();
    }

    bool is_in_memory() const {
        return operand_.address.space != Space::kNone && operand_.address.space != Space::kValue;
    }
    bool is_contiguous() const { return is_contiguous_; }
    uint64_t repeat_start(uint64_t repeat) const { return operand_.address.at + repeat * repeat_bytes_; }

    Element element(uint64_t repeat, uint32_t lane) const {
        if (!is_in_memory()) return value_element(operand_);
        const uint64_t bit = uint64_t{lane} * bits_;
        return {operand_.address.space, operand_.type, address_of(repeat, bit / 8) * 8 + bit % 8};
    }

    // A run is a stretch of lanes that are on and lie side by side. `visit` gets its address, its place
    // among the packed bytes, and its size.
    template <typename Visit>
    void for_each_run(uint64_t repeat, Visit visit) const {
        const uint32_t end = lanes_.end(repeat);
        const uint32_t per_block = kBlockBytes * 8 / bits_;
        const bool has_holes = (lanes_.mask[0] & low_bits(end)) != low_bits(end) ||
                               (end > 64 && (lanes_.mask[1] & low_bits(end - 64)) != low_bits(end - 64));
        for (uint32_t lane = 0; lane < end;) {
            const uint32_t first = lane++;
            if (!lanes_.is_on(first)) continue;
            const uint32_t block_end = (first / per_block + 1) * per_block;
            const uint32_t limit = operand_.strides.block != 1 && block_end < end ? block_end : end;
            if (!has_holes) lane = limit;
            while (lane < limit && lanes_.is_on(lane)) ++lane;
            const uint64_t start = first * bits_ / 8;
            visit(address_of(repeat, start), start, bytes_for(lane) - start);
        }
    }

    void measure(Use use, uint8_t number, Footprint& footprint) const;

    // Touches only the lanes that are on. The others keep what `packed` held.
    void load(Core& core, uint64_t repeat, Packed& packed) const;
    void store(Core& core, uint64_t repeat, const Packed& packed) const;

private:
    uint64_t bytes_for(uint64_t lanes) const { return (lanes * bits_ + 7) / 8; }

    uint64_t address_of(uint64_t repeat, uint64_t packed_byte) const {
        return repeat_start(repeat) + packed_byte / kBlockBytes * operand_.strides.block * kBlockBytes +
               packed_byte % kBlockBytes;
    }

    const Lanes& lanes_;
    const Operand& operand_;
    uint32_t bits_;
    uint64_t repeat_bytes_;
    bool is_contiguous_;
};

}  // namespace sim
