#include "checks/overlap.h"

#include <utility>

#include "checks/interval_map.h"
#include "engine/digest.h"
#include "engine/lanes.h"
#include "engine/rearrangement/families.h"
#include "msdump_sim/library_abi.h"

namespace sim {
namespace {

constexpr size_t kMaxExamined = 1 << 16;

struct Overlap {
    uint64_t start;
    uint64_t end;
    const char* rule;
};

std::optional<Overlap> first_in(const IntervalMap<bool>& written, uint64_t start, uint64_t bytes,
                                const char* rule) {
    std::optional<Overlap> overlap;
    written.visit(start, start + bytes, [&](uint64_t from, uint64_t to, bool /*is_written*/) {
        if (!overlap) overlap = {from, to, rule};
    });
    return overlap;
}

std::optional<Overlap> any_overlap(const Footprint& footprint, size_t number) {
    IntervalMap<bool> written;
    for (const Range& range : footprint) {
        if (range.operand == 0) written.assign(range.start, range.end(), true);
    }
    for (const Range& range : footprint) {
        if (range.operand != number) continue;
        if (const auto overlap =
                first_in(written, range.start, range.bytes, "this call does not allow any overlap"))
            return overlap;
    }
    return std::nullopt;
}

// The one form in which a repeat may use the result of the one before.
bool is_accumulation(const Step& step, size_t number) {
    const bool reads_old_result =
        step.operation >= Operation::kAddProduct && step.operation <= Operation::kScaleAddRectify;
    if (reads_old_result) return number == 1;
    const bool is_allowed = step.operation >= Operation::kAdd &&
                            step.operation <= Operation::kSubtractRectify &&
                            step.operation != Operation::kDivide && step.result.type != Type::kInt16;
    const Operand& second = step.sources[1];
    return is_allowed && number == 2 && second.address.at == step.result.address.at &&
           (second.strides.repeat == 0 || step.result.strides.repeat == 0);
}

std::optional<Overlap> overlap_of_repeats(const Step& step, size_t number) {
    if (is_accumulation(step, number)) return std::nullopt;
    const Operand& operand = step.operand(number);
    const LaneLayout source(step.active, operand);
    const LaneLayout result(step.active, step.result);
    // Between types of different widths a repeat cannot lie exactly on its source, and kernels rely on that
    // form.
    const bool has_same_width = bits_of(operand.type) == bits_of(step.result.type);
    IntervalMap<bool> earlier;
    std::optional<Overlap> overlap;
    const auto search = [&](const IntervalMap<bool>& written, uint64_t repeat, const char* rule) {
        source.for_each_run(repeat, [&](uint64_t address, uint64_t /*start*/, uint64_t bytes) {
            if (!overlap) overlap = first_in(written, address, bytes, rule);
        });
    };
    for (uint64_t repeat = 0; repeat < step.active.repeats && !overlap; ++repeat) {
        search(earlier, repeat, "a repeat must not read bytes that an earlier repeat has written");
        IntervalMap<bool> own;
        result.for_each_run(repeat, [&](uint64_t address, uint64_t /*start*/, uint64_t bytes) {
            own.assign(address, address + bytes, true);
            earlier.assign(address, address + bytes, true);
        });
        const bool has_one_block =
            uint64_t{step.active.end(repeat)} * bits_of(operand.type) <= kBlockBytes * 8;
        const bool is_exact = source.repeat_start(repeat) == result.repeat_start(repeat) &&
                              (has_one_block || operand.strides.block == step.result.strides.block);
        if (has_same_width && !is_exact)
            search(own, repeat,
                   "within one repeat the result and the source must overlap completely or not at all");
    }
    return overlap;
}

// These results are not laid out like their sources, and kernels compute them in place where that is safe.
bool has_own_layout(const Step& step) { return step.family != &kElementwise && step.family != &kGathers; }

std::optional<Overlap> overlap_of_elements(Core& core, const Step& step) {
    IntervalMap<bool> written;
    // A value and its index come from the same sources, at once.
    std::vector<Element> pending;
    uint64_t pending_source = 0;
    std::optional<Overlap> overlap;
    step.family->trace(core, step, [&](const Element& result, const Element* sources, size_t count) {
        if (overlap || count == 0 || result.space != Space::kUnified) return;
        if (std::exchange(pending_source, sources->at) != sources->at) {
            for (const Element& each : pending) written.assign(each.at / 8, each.end() / 8, true);
            pending.clear();
        }
        pending.push_back(result);
        for (const Element* source = sources; source != sources + count && !overlap; ++source) {
            if (source->space == Space::kUnified)
                overlap = first_in(written, source->at / 8, bytes_of(source->type),
                                   "the call must not read bytes that it has already written");
        }
    });
    return overlap;
}

uint64_t digest_of_layout(const Step& step, size_t number) {
    uint64_t digest = mixed(mixed(step.site, number), step.active.total);
    digest = mixed(mixed(digest, step.active.mask[0]), step.active.mask[1]);
    for (const uint64_t parameter : step.parameters) digest = mixed(digest, parameter);
    for (const Operand* operand : {&step.result, &step.operand(number)})
        digest =
            mixed(mixed(mixed(digest, operand->address.at), operand->strides.block), operand->strides.repeat);
    return digest;
}

}  // namespace

void OverlapCheck::check(Core& core, const Step& step, const Footprint& footprint) {
    // A transposition reads all sixteen blocks before it writes.
    if (step.pipe != Pipe::kVector || step.family == &kBlockTransposes) return;
    // A scan is traced to its own earlier results.
    if (static_cast<msdump_sim::GridOperation>(step.operation) == msdump_sim::GridOperation::kScan) return;
    constexpr size_t kOperands = 4;
    uint64_t lowest[kOperands] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    uint64_t highest[kOperands] = {};
    for (const Range& range : footprint) {
        if (range.space != Space::kUnified) continue;
        lowest[range.operand] = std::min(lowest[range.operand], range.start);
        highest[range.operand] = std::max(highest[range.operand], range.end());
    }
    for (size_t number = 1; number < kOperands; ++number) {
        if (highest[number] <= lowest[0] || highest[0] <= lowest[number]) continue;
        // Gather reads each offset before it writes that lane.
        if (step.operation == Operation::kGather && number == 2) continue;
        if (examined_.size() == kMaxExamined) examined_.clear();
        if (step.operation != Operation::kGather && !examined_.insert(digest_of_layout(step, number)).second)
            continue;
        const bool allows_none = step.family == &kGathers || (step.flags & msdump_sim::kIsLibraryCall) != 0;
        const std::optional<Overlap> overlap = has_own_layout(step) ? overlap_of_elements(core, step)
                                               : allows_none        ? any_overlap(footprint, number)
                                                                    : overlap_of_repeats(step, number);
        if (!overlap) continue;
        observations_.add({{"overlap", Severity::kWarning, step.site}}, [&] {
            return prefix_of(core.block, step.call) + "the result overlaps its source in bytes " +
                   std::to_string(overlap->start) + " to " + std::to_string(overlap->end - 1) +
                   " of UB, and " + overlap->rule;
        });
    }
}

}  // namespace sim
