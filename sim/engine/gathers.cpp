// Instructions in which each lane of the result is some element of the source: Gather, Brcb and Broadcast.
#include <algorithm>
#include <cstring>

#include "engine/lanes.h"
#include "engine/memory.h"
#include "engine/numbers.h"

namespace sim {
namespace {

constexpr uint64_t kBlocksPerRepeat = kRepeatBytes / kBlockBytes;

struct Shapes {
    explicit Shapes(const Step& step)
        : rows(step.parameters[0]),
          columns(step.parameters[1]),
          source_rows(step.parameters[2]),
          source_columns(step.parameters[3]) {}

    uint64_t rows, columns, source_rows, source_columns;
};

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    if (const Shapes shapes(step);
        step.operation == Operation::kBroadcast &&
        ((shapes.source_rows != shapes.rows && shapes.source_rows != 1) ||
         (shapes.source_columns != shapes.columns && shapes.source_columns != 1))) {
        fault(core, kFault, step,
              "%" PRIu64 " x %" PRIu64 " elements cannot expand to %" PRIu64 " x %" PRIu64,
              shapes.source_rows, shapes.source_columns, shapes.rows, shapes.columns);
    }
    step.active = choose_lanes(core, step, lanes_per_repeat(bytes_of(step.result.type)));
    if (step.active.repeats == 0) return;
    for (size_t number = 0; number <= 2; ++number) require_aligned(core, step, step.operand(number));
}

// The address of the element that a lane gets.
uint64_t source_of(Core& core, const Step& step, uint64_t repeat, uint32_t lane) {
    const uint64_t start = step.sources[0].address.at;
    const uint64_t size = bytes_of(step.result.type);
    const uint64_t position = repeat * step.active.per_repeat + lane;
    if (step.operation == Operation::kFillBlocks)
        return start + position / (step.active.per_repeat / kBlocksPerRepeat) * size;
    if (step.operation == Operation::kBroadcast) {
        const Shapes shapes(step);
        const uint64_t row = position / shapes.columns % shapes.source_rows;
        return start + (row * shapes.source_columns + position % shapes.source_columns) * size;
    }
    const uint32_t offset =
        step.parameters[0] + lane_of<uint32_t>(core.local_memory + step.sources[1].address.at, position);
    if (offset % size != 0) {
        fault(core, kMisaligned, step,
              "the byte offset %" PRIu32 " is not a multiple of the element size, %" PRIu64, offset, size);
    }
    // Signed, because kernels reach elements before the source with offsets that wrap.
    return start + static_cast<int32_t>(offset);
}

void measure_gathered(Core& core, const Step& step, Footprint& footprint) {
    require_data(core);
    LaneLayout(step.active, step.sources[1]).measure(Use::kRead, 2, footprint);
    for (const Range& offsets : footprint) require_memory(core, step, step.sources[1].address, offsets);
    std::vector<uint64_t> addresses;
    step.active.for_each(
        [&](uint64_t repeat, uint32_t lane) { addresses.push_back(source_of(core, step, repeat, lane)); });
    if (core.watcher != nullptr) {
        std::sort(addresses.begin(), addresses.end());
    } else if (!addresses.empty()) {
        // Without checks, only the limits of UB matter.
        const auto [lowest, highest] = std::minmax_element(addresses.begin(), addresses.end());
        addresses = {*lowest, *highest};
    }
    for (const uint64_t address : addresses)
        footprint.add(Space::kUnified, Use::kRead, 1, address, bytes_of(step.result.type));
}

void measure(Core& core, const Step& step, Footprint& footprint) {
    if (step.active.repeats == 0) return;
    if (step.operation == Operation::kGather) {
        measure_gathered(core, step, footprint);
    } else {
        const Shapes shapes(step);
        const uint64_t elements = step.operation == Operation::kFillBlocks
                                      ? step.active.repeats * kBlocksPerRepeat
                                      : shapes.source_rows * shapes.source_columns;
        footprint.add(Space::kUnified, Use::kRead, 1, step.sources[0].address.at,
                      elements * bytes_of(step.result.type));
    }
    LaneLayout(step.active, step.result).measure(Use::kWrite, 0, footprint);
}

uint64_t execute(Core& core, const Step& step) {
    const LaneLayout result(step.active, step.result);
    Packed packed{};
    with_type(step.result.type, [&](auto zero) {
        using Stored = decltype(zero);
        for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
            for (uint32_t lane = 0, end = step.active.end(repeat); lane < end; ++lane) {
                if (!step.active.is_on(lane)) continue;
                const uint64_t address = source_of(core, step, repeat, lane);
                // An earlier repeat may have written over the offsets that were measured.
                if (address > kChip.unified_bytes - sizeof(Stored))
                    require_memory(core, step, step.sources[0].address,
                                   {Space::kUnified, Use::kRead, 1, address, sizeof(Stored)});
                set_lane(packed.bytes, lane, lane_of<Stored>(core.local_memory + address, 0));
            }
            result.store(core, repeat, packed);
        }
    });
    return 0;
}

void trace(Core& core, const Step& step, const FlowVisitor& visit) {
    const LaneLayout result(step.active, step.result);
    const LaneLayout offsets(step.active, step.sources[1]);
    step.active.for_each([&](uint64_t repeat, uint32_t lane) {
        const Element sources[] = {
            {Space::kUnified, step.result.type, source_of(core, step, repeat, lane) * 8},
            offsets.element(repeat, lane)};
        visit(result.element(repeat, lane), sources, offsets.is_in_memory() ? 2 : 1);
    });
}

std::optional<double> compute_widely(const Step& /*step*/, const double* sources, size_t /*count*/) {
    return sources[0];
}

}  // namespace

const Family kGathers{decode, measure, execute, trace, compute_widely};

}  // namespace sim
