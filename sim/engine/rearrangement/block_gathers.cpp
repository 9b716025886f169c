// Gatherb, which fetches each data block of its result from an offset of its own.
#include "engine/lanes.h"
#include "engine/memory.h"
#include "engine/numbers.h"
#include "engine/rearrangement/families.h"

namespace sim {
namespace {

constexpr uint32_t kBlocksPerRepeat = kRepeatBytes / kBlockBytes;

uint64_t result_of(const Step& step, uint64_t block) {
    const Strides& strides = step.result.strides;
    return step.result.address.at +
           (block / kBlocksPerRepeat * strides.repeat + block % kBlocksPerRepeat * strides.block) *
               kBlockBytes;
}

uint64_t source_of(const Core& core, const Step& step, uint64_t block) {
    const auto offset = lane_of<int32_t>(core.local_memory + step.sources[1].address.at, block);
    if (offset % kBlockBytes != 0)
        fault(core, kMisaligned, step, "the byte offset %" PRId32 " is not a multiple of 32", offset);
    return step.sources[0].address.at + offset;
}

// A lane is a data block.
void decode(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    step.active = choose_lanes(core, step, kBlocksPerRepeat);
    step.result.strides.block = std::max(step.result.strides.block, 1U);
    if (step.active.repeats == 0) return;
    for (size_t number = 0; number <= 2; ++number) require_aligned(core, step, step.operand(number));
}

void measure(Core& core, const Step& step, Footprint& footprint) {
    require_data(core);
    const uint64_t blocks = step.active.total;
    footprint.add(Space::kUnified, Use::kRead, 2, step.sources[1].address.at, blocks * sizeof(uint32_t));
    for (const Range& offsets : footprint) require_memory(core, step, step.sources[1].address, offsets);
    for (uint64_t block = 0; block < blocks; ++block)
        footprint.add(Space::kUnified, Use::kRead, 1, source_of(core, step, block), kBlockBytes);
    for (uint64_t block = 0; block < blocks; ++block)
        footprint.add(Space::kUnified, Use::kWrite, 0, result_of(step, block), kBlockBytes);
}

uint64_t execute(Core& core, const Step& step) {
    // The results may take the place of the offsets that were measured.
    std::vector<uint64_t> sources(step.active.total);
    for (uint64_t block = 0; block < sources.size(); ++block) sources[block] = source_of(core, step, block);
    for (uint64_t block = 0; block < sources.size(); ++block)
        std::memmove(core.local_memory + result_of(step, block), core.local_memory + sources[block],
                     kBlockBytes);
    return 0;
}

void trace(Core& core, const Step& step, const FlowVisitor& visit) {
    const Type type = step.result.type;
    for (uint64_t block = 0; block < step.active.total; ++block) {
        for (uint64_t at = 0; at < kBlockBytes; at += bytes_of(type)) {
            const Element sources[] = {
                unified_element(type, source_of(core, step, block) + at),
                unified_element(Type::kUint32, step.sources[1].address.at + block * sizeof(uint32_t))};
            visit(unified_element(type, result_of(step, block) + at), sources, std::size(sources));
        }
    }
}

}  // namespace

const Family kBlockGathers{decode, measure, execute, trace, first_source};

}  // namespace sim
