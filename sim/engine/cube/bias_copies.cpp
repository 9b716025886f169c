// The copy from L1 to the bias table that turns halves into floats.
#include "engine/cube/cube.h"
#include "engine/numbers.h"

namespace sim::cube {
namespace {

// The length of a burst counts the source's bytes.
void decode(Core& core, Step& step) {
    step.pipe = Pipe::kMte1;
    const auto copy = parameters_of<Bursts>(step);
    const uint64_t length = copy.length * burst_bytes(Space::kBias);
    step.rows = {length != 0 ? copy.count : 0U,
                 length,
                 length + copy.source_gap * kBlockBytes,
                 2 * length + copy.result_gap * burst_bytes(Space::kBias),
                 0,
                 2 * length};
    if (step.rows.count == 0) return;
    require_operand(core, step, step.result, "dst", {Space::kBias});
    require_operand(core, step, step.sources[0], "src", {Space::kL1});
    if (step.sources[0].type != Type::kHalf || step.result.type != Type::kFloat) {
        fault(core, kFault, step,
              "the copy goes from %s to %s, but an Atlas A2 converts a bias only from half to float",
              name_of(step.sources[0].type), name_of(step.result.type));
    }
}

template <typename Visit>
void for_each_value(const Step& step, Visit visit) {
    const Rows& rows = step.rows;
    for (uint64_t row = 0; row < rows.count; ++row) {
        for (uint64_t at = 0; at < rows.length; at += sizeof(half))
            visit(step.sources[0].address.at + row * rows.source_pitch + at,
                  step.result.address.at + row * rows.result_pitch + 2 * at);
    }
}

void measure(Core& core, const Step& step, Footprint& footprint) { kCopies.measure(core, step, footprint); }

uint64_t execute(Core& core, const Step& step) {
    for_each_value(step, [&](uint64_t from, uint64_t to) {
        set_lane<float>(core.local_memory + to, 0, lane_of<half>(core.local_memory + from, 0));
    });
    return 0;
}

void trace(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    for_each_value(step, [&](uint64_t from, uint64_t to) {
        const Element source{Space::kL1, Type::kHalf, from * 8};
        visit({Space::kBias, Type::kFloat, to * 8}, &source, 1);
    });
}

}  // namespace

const Family kBiasCopies{decode, measure, execute, trace, same_value};

}  // namespace sim::cube
