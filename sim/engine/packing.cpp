// GatherMask, which packs the elements that a pattern keeps.
#include <cstring>

#include "engine/lanes.h"
#include "engine/memory.h"
#include "engine/numbers.h"
#include "msdump_sim/rearrangement_abi.h"

namespace sim {
namespace {

bool counts_elements(const Step& step) { return step.mode != 0; }

uint64_t elements_per_repeat(const Step& step) {
    return counts_elements(step) ? step.parameters[0] : lanes_per_repeat(bytes_of(step.result.type));
}

uint64_t pattern_start(const Step& step, uint64_t repeat) {
    return step.sources[1].address.at + repeat * step.sources[1].strides.repeat * kBlockBytes;
}

// `visit` gets the addresses of the result and of the source.
template <typename Visit>
uint64_t for_each_kept(const Core& core, const Step& step, Visit visit) {
    const Operand& source = step.sources[0];
    const Address& pattern = step.sources[1].address;
    const uint64_t size = bytes_of(source.type);
    const uint64_t per_block = kBlockBytes / size;
    uint64_t kept = 0;
    for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
        for (uint64_t index = 0, count = elements_per_repeat(step); index < count; ++index) {
            // A built-in pattern has four bits.
            const bool is_kept = pattern.space == Space::kValue
                                     ? bit_of(&pattern.at, index % 4)
                                     : bit_of(core.local_memory + pattern_start(step, repeat), index);
            if (!is_kept) continue;
            const uint64_t block = repeat * source.strides.repeat + index / per_block * source.strides.block;
            visit(step.result.address.at + kept++ * size,
                  source.address.at + block * kBlockBytes + index % per_block * size);
        }
    }
    return kept;
}

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    step.active = choose_lanes(core, step, lanes_per_repeat(bytes_of(step.result.type)));
    for (size_t number = 0; number <= 2; ++number) require_aligned(core, step, step.operand(number));
    const bool is_built_in = step.mode == msdump_sim::kCountsAsRegisterSays;
    if (is_built_in) {
        step.mode = core.vector.counter_mode;
        step.parameters[0] = core.vector.mask[0];
    }
    if (elements_per_repeat(step) > kChip.unified_bytes)
        fault(core, kFault, step, "the mask is %" PRIu64 " elements, more than UB holds", step.parameters[0]);
    if (is_built_in) return;
    if (counts_elements(step)) set_mask(core, 0, step.parameters[0]);
    core.vector.counter_mode = false;
}

void measure(Core& core, const Step& step, Footprint& footprint) {
    require_data(core);
    if (step.sources[1].address.space == Space::kUnified) {
        for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat)
            footprint.add(Space::kUnified, Use::kRead, 2, pattern_start(step, repeat),
                          (elements_per_repeat(step) + 7) / 8);
        for (const Range& bits : footprint) require_memory(core, step, step.sources[1].address, bits);
    }
    const uint64_t size = bytes_of(step.result.type);
    const uint64_t kept = for_each_kept(core, step, [&](uint64_t result, uint64_t source) {
        // This ends a count that would take for ever.
        if (result > kChip.unified_bytes)
            require_memory(core, step, step.result.address, {Space::kUnified, Use::kWrite, 0, result, size});
        footprint.add(Space::kUnified, Use::kRead, 1, source, size);
    });
    footprint.add(Space::kUnified, Use::kWrite, 0, step.result.address.at, kept * size);
}

uint64_t execute(Core& core, const Step& step) {
    const uint64_t size = bytes_of(step.result.type);
    const uint64_t kept = for_each_kept(core, step, [&](uint64_t result, uint64_t source) {
        // The results may have changed the pattern since it was measured.
        if (std::max(result, source) > kChip.unified_bytes - size)
            require_memory(core, step, step.result.address,
                           {Space::kUnified, Use::kWrite, 0, std::max(result, source), size});
        std::memmove(core.local_memory + result, core.local_memory + source, size);
    });
    set_lane(core.registers + msdump_sim::kKeptCount, 0, kept);
    return kept;
}

void trace(Core& core, const Step& step, const FlowVisitor& visit) {
    for_each_kept(core, step, [&](uint64_t result, uint64_t source) {
        const Element element{Space::kUnified, step.result.type, source * 8};
        visit({Space::kUnified, step.result.type, result * 8}, &element, 1);
    });
}

std::optional<double> compute_widely(const Step& /*step*/, const double* sources, size_t /*count*/) {
    return sources[0];
}

}  // namespace

const Family kPacking{decode, measure, execute, trace, compute_widely};

}  // namespace sim
