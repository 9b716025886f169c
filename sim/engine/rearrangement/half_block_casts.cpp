// CastDequant from int16_t, whose results fill only half of each data block.
#include "ascendc/rounding.h"
#include "engine/lanes.h"
#include "engine/memory.h"
#include "engine/numbers.h"
#include "engine/rearrangement/families.h"

namespace sim {
namespace {

constexpr uint32_t kLanesPerBlock = kBlockBytes / sizeof(int16_t);
// The scale has ten bits of fraction.
constexpr uint32_t kScaleBits = 0xffffe000;

uint64_t result_of(const Step& step, uint64_t repeat, uint32_t lane) {
    const Operand blocks{step.result.address, Type::kInt16, step.result.strides};
    const uint32_t place = lane % kLanesPerBlock;
    return LaneLayout(step.active, blocks).element(repeat, lane - place).at / 8 +
           (step.mode != 0 ? kLanesPerBlock : 0) + place;
}

Element word_of(const Step& step, uint32_t lane) {
    const Operand& words = step.sources[1];
    if (words.address.space == Space::kValue) return value_element(words);
    return unified_element(Type::kUint64, words.address.at + lane % kLanesPerBlock * sizeof(uint64_t));
}

uint8_t converted(int16_t value, uint64_t word) {
    using namespace msdump_sim;
    constexpr unsigned kAboveOffset = 64 - kDeqOffsetShift - kDeqOffsetBits;
    const int64_t offset = static_cast<int64_t>(word << kAboveOffset) >> (64 - kDeqOffsetBits);
    const float scaled = static_cast<float>(value) * bits_as<float>(static_cast<uint32_t>(word & kScaleBits));
    const float whole = round_to_whole(scaled + static_cast<float>(offset), RoundMode::CAST_RINT);
    return (word >> kDeqSignShift & 1U) != 0 ? static_cast<uint8_t>(saturate<int8_t>(whole))
                                             : saturate<uint8_t>(whole);
}

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    step.active = choose_lanes(core, step, lanes_per_repeat(sizeof(int16_t)));
    if (step.active.repeats == 0) return;
    for (size_t number = 0; number <= 2; ++number) require_aligned(core, step, step.operand(number));
}

void measure(Core& core, const Step& step, Footprint& footprint) {
    if (step.active.repeats == 0) return;
    LaneLayout(step.active, step.sources[0]).measure(Use::kRead, 1, footprint);
    // This ends a count that would take for ever.
    for (const Range& range : footprint) require_memory(core, step, step.sources[0].address, range);
    if (const Address& table = step.sources[1].address; table.space == Space::kUnified)
        footprint.add(table.space, Use::kRead, 2, table.at, kLanesPerBlock * sizeof(uint64_t));
    step.active.for_each([&](uint64_t repeat, uint32_t lane) {
        footprint.add(Space::kUnified, Use::kWrite, 0, result_of(step, repeat, lane), 1);
    });
}

uint64_t execute(Core& core, const Step& step) {
    const LaneLayout source(step.active, step.sources[0]);
    Packed values{};
    for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
        source.load(core, repeat, values);
        for (uint32_t lane = 0, end = step.active.end(repeat); lane < end; ++lane) {
            if (!step.active.is_on(lane)) continue;
            core.local_memory[result_of(step, repeat, lane)] =
                converted(lane_of<int16_t>(values.bytes, lane), bits_at(core, word_of(step, lane)));
        }
    }
    return 0;
}

void trace(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    const LaneLayout source(step.active, step.sources[0]);
    step.active.for_each([&](uint64_t repeat, uint32_t lane) {
        const Element sources[] = {source.element(repeat, lane), word_of(step, lane)};
        visit(unified_element(step.result.type, result_of(step, repeat, lane)), sources, std::size(sources));
    });
}

std::optional<double> compute_widely(const Step& /*step*/, const double* /*sources*/, size_t /*count*/) {
    return std::nullopt;
}

}  // namespace

const Family kHalfBlockCasts{decode, measure, execute, trace, compute_widely};

}  // namespace sim
