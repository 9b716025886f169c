#include "engine/lanes.h"

#include <cstring>

#include "engine/memory.h"
#include "engine/scheduler.h"

namespace sim {
namespace {

// The largest repeat count that any call takes is far below this, once it has to stay inside UB.
constexpr int64_t kMaxRepeats = 1 << 20;

Lanes register_lanes(const Core& core, const Step& step, uint32_t per_repeat) {
    const VectorState& state = core.vector;
    if (!state.is_mask_set && core.watcher != nullptr) {
        warn(core, kUninitializedMask, step,
             "the call uses the mask register, which this kernel has not set: call SetVectorMask or "
             "InitSocState first");
    }
    if (state.counter_mode) return first_lanes(core, step, per_repeat, static_cast<int64_t>(state.mask[0]));
    const int64_t repeats = step.lanes.count;
    if (repeats < 0 || repeats > kMaxRepeats)
        fault(core, kFault, step, "the repeat count is %" PRId64 ", which is negative or too large", repeats);
    const uint64_t low = state.mask[0] & low_bits(per_repeat);
    const uint64_t high = per_repeat > 64 ? state.mask[1] : 0;
    const uint64_t effective = (low | high) != 0 ? repeats : 0;
    return {per_repeat, effective, effective * per_repeat, {low, high}};
}

// The engine reads a mask array on the kernel's behalf, so the compiler's hooks do not see that.
uint64_t mask_word(Core& core, const uint64_t* word) {
    if (core.watcher != nullptr && core.scheduler->stack_byte() != 0)
        core.watcher->on_stack_read(core, reinterpret_cast<uint64_t>(word), sizeof *word);
    return *word;
}

}  // namespace

void set_mask(Core& core, uint64_t high, uint64_t low) {
    core.vector.mask[0] = low;
    core.vector.mask[1] = high;
    core.vector.is_mask_set = true;
}

void set_mask_length(Core& core, uint64_t length) {
    set_mask(core, length > 64 ? low_bits(length - 64) : 0, low_bits(length));
}

Lanes first_lanes(const Core& core, const Step& step, uint32_t per_repeat, int64_t count) {
    if (count < 0 || count > INT32_MAX)
        fault(core, kFault, step, "the count is %" PRId64 ", which is negative or too large", count);
    const auto total = static_cast<uint64_t>(count);
    return {per_repeat,
            (total + per_repeat - 1) >> __builtin_ctz(per_repeat),
            total,
            {low_bits(per_repeat), per_repeat > 64 ? ~0ULL : 0}};
}

Lanes choose_lanes(Core& core, const Step& step, uint32_t per_repeat) {
    const LaneChoice& choice = step.lanes;
    switch (choice.form) {
        case LaneChoice::Form::kCount:
            // It goes through counter mode on the device, and leaves the default mask behind.
            core.vector.counter_mode = false;
            set_mask(core, ~0ULL, ~0ULL);
            return first_lanes(core, step, per_repeat, choice.count);
        case LaneChoice::Form::kWholeRepeats:
            return first_lanes(core, step, per_repeat, choice.count * per_repeat);
        case LaneChoice::Form::kMask:
            if (core.vector.counter_mode) {
                set_mask(core, 0, choice.bits != nullptr ? mask_word(core, choice.bits) : choice.length);
            } else if (choice.bits != nullptr) {
                // With 64 lanes or fewer, the array may have a single word.
                set_mask(core, per_repeat > 64 ? mask_word(core, choice.bits + 1) : 0,
                         mask_word(core, choice.bits));
            } else {
                set_mask_length(core, choice.length);
            }
            break;
        case LaneChoice::Form::kRegister:
            break;
    }
    return register_lanes(core, step, per_repeat);
}

void LaneLayout::measure(Use use, uint8_t number, Footprint& footprint) const {
    if (!is_in_memory()) return;
    const Space space = operand_.address.space;
    if (is_contiguous_) return footprint.add(space, use, number, repeat_start(0), bytes_for(lanes_.total));
    for (uint64_t repeat = 0; repeat < lanes_.repeats; ++repeat) {
        for_each_run(repeat, [&](uint64_t address, uint64_t /*start*/, uint64_t bytes) {
            footprint.add(space, use, number, address, bytes);
        });
        // Every further repeat would be the same, or would lie beyond UB as this one does.
        if (repeat_bytes_ == 0 || repeat_start(repeat) > kChip.unified_bytes) break;
    }
}

void LaneLayout::load(Core& core, uint64_t repeat, Packed& packed) const {
    for_each_run(repeat, [&](uint64_t address, uint64_t start, uint64_t bytes) {
        std::memcpy(packed.bytes + start, memory_at(core, operand_.address.space, address), bytes);
    });
}

void LaneLayout::store(Core& core, uint64_t repeat, const Packed& packed) const {
    for_each_run(repeat, [&](uint64_t address, uint64_t start, uint64_t bytes) {
        std::memcpy(memory_at(core, operand_.address.space, address), packed.bytes + start, bytes);
    });
}

}  // namespace sim
