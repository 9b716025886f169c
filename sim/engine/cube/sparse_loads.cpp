// The load of weights that keep two values of every four, together with the indices that say which two.
#include "engine/cube/cube.h"

namespace sim::cube {
namespace {

struct Extent {
    explicit Extent(const Step& step)
        : bytes(parameters_of<Fractals>(step).count * kFractalBytes),
          skipped(parameters_of<Fractals>(step).first * kFractalBytes),
          weights(step.sources[0].address.at + skipped),
          indices(step.sources[2].address.at + skipped / kWeightsPerIndexByte) {}

    uint64_t bytes;
    uint64_t skipped;
    uint64_t weights;
    uint64_t indices;
};

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kMte1;
    if (Extent(step).bytes == 0) return;
    require_operand(core, step, step.result, "dst", {Space::kL0B});
    require_operand(core, step, step.sources[0], "src", {Space::kL1});
    require_operand(core, step, step.sources[2], "idx", {Space::kL1});
}

// An index is written and read together with its weight, so the weight's bytes stand for both.
void measure(Core& /*core*/, const Step& step, Footprint& footprint) {
    const Extent extent(step);
    footprint.add(Space::kL1, Use::kRead, 1, extent.weights, extent.bytes);
    footprint.add(Space::kL1, Use::kRead, 3, extent.indices, extent.bytes / kWeightsPerIndexByte);
    footprint.add(Space::kL0B, Use::kWrite, 0, step.result.address.at, extent.bytes);
}

uint64_t execute(Core& core, const Step& step) {
    const Extent extent(step);
    const uint64_t to = step.result.address.at;
    std::memcpy(core.local_memory + to, core.local_memory + extent.weights, extent.bytes);
    std::memcpy(sparse_indices(core, to), core.local_memory + extent.indices,
                extent.bytes / kWeightsPerIndexByte);
    return 0;
}

void trace(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    const Extent extent(step);
    for (uint64_t at = 0; at < extent.bytes; ++at) {
        const Element sources[] = {
            {Space::kL1, Type::kInt8, (extent.weights + at) * 8},
            {Space::kL1, Type::kUint8, (extent.indices + at / kWeightsPerIndexByte) * 8}};
        visit({Space::kL0B, Type::kInt8, (step.result.address.at + at) * 8}, sources, 2);
    }
}

}  // namespace

const Family kSparseLoads{decode, measure, execute, trace, same_value};

}  // namespace sim::cube
