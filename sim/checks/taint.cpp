#include "checks/taint.h"

#include <algorithm>
#include <tuple>

#include "msdump_sim/rearrangement_abi.h"

namespace sim {
namespace {

constexpr size_t kMaxMarkedStretches = size_t{1} << 20U;

// The offsets of Gather and Gatherb and the pattern of GatherMask decide where the instruction reads and
// writes.
bool steers(const Step& step, const Range& range) {
    return range.operand == 2 &&
           (step.operation == Operation::kGather || step.operation == Operation::kPack ||
            step.operation == msdump_sim::kGatherBlocks);
}

}  // namespace

Taint::Taint(std::vector<Suspect> suspects, const Clocks& clocks, const Sites& sites)
    : clocks_(clocks), sites_(sites) {
    std::sort(suspects.begin(), suspects.end(),
              [](const Suspect& left, const Suspect& right) { return left.first_epoch > right.first_epoch; });
    for (const Suspect& suspect : suspects) {
        if (std::find(findings_.begin(), findings_.end(), suspect.finding) == findings_.end())
            findings_.push_back(suspect.finding);
        suspects_[{suspect.block, suspect.pipe}].coming.push_back(suspect);
    }
}

void Taint::begin_block(const Core& core) {
    locals_.resize(std::max<size_t>(locals_.size(), core.slot + 1));
    locals_[core.slot] = {};
}

Taint::MarkMap& Taint::map_of(const Core& core, Space space) {
    Local& local = locals_[core.slot];
    return space == Space::kGlobal ? global_ : is_on_chip(space) ? local.unified : local.registers;
}

Taint::Marks Taint::mark_of(int finding) const {
    return Marks{1} << (std::find(findings_.begin(), findings_.end(), finding) - findings_.begin());
}

void Taint::seed(const Core& core, const Step& step, const Footprint& footprint) {
    for (MarkMap& seeds : seeds_) seeds.clear();
    const auto found = suspects_.find({core.block, step.pipe});
    if (found == suspects_.end()) return;
    auto& [coming, current] = found->second;
    const uint32_t epoch = clocks_.epoch(core, step.pipe);
    for (; !coming.empty() && coming.back().first_epoch <= epoch; coming.pop_back())
        current.push_back(coming.back());
    current.erase(std::remove_if(current.begin(), current.end(),
                                 [&](const Suspect& suspect) { return suspect.last_epoch < epoch; }),
                  current.end());
    uint64_t lowest[2] = {UINT64_MAX, UINT64_MAX};
    uint64_t highest[2] = {};
    for (const Range& range : footprint) {
        const bool is_local = range.space != Space::kGlobal;
        lowest[is_local] = std::min(lowest[is_local], range.start);
        highest[is_local] = std::max(highest[is_local], range.end());
    }
    for (const Suspect& suspect : current) {
        const bool is_local = suspect.space != Space::kGlobal;
        if (suspect.end <= lowest[is_local] || suspect.start >= highest[is_local]) continue;
        if (suspect.site_key != 0 && suspect.site_key != sites_[step.site].key) continue;
        seeds_[is_local].update(suspect.start * 8, suspect.end * 8,
                                [mark = mark_of(suspect.finding)](Marks& marks) { marks |= mark; });
    }
}

Taint::Marks Taint::marks_in(const Core& core, Space space, uint64_t start, uint64_t end) {
    Marks marks = 0;
    const auto collect = [&](uint64_t /*from*/, uint64_t /*to*/, Marks held) { marks |= held; };
    map_of(core, space).visit(start, end, collect);
    if (space != Space::kRegister) seeds_[space != Space::kGlobal].visit(start, end, collect);
    return marks;
}

void Taint::before(Core& core, const Step& step, const Footprint& footprint,
                   const std::vector<Range>& contested) {
    std::vector<std::tuple<Space, uint64_t, uint64_t, Marks>> kept;
    for (const Range& range : contested) {
        map_of(core, range.space)
            .visit(range.start * 8, range.end() * 8, [&](uint64_t from, uint64_t to, Marks marks) {
                kept.emplace_back(range.space, from, to, marks);
            });
    }
    follow(core, step, footprint);
    for (const auto& [space, from, to, marks] : kept)
        map_of(core, space).update(from, to, [old = marks](Marks& held) { held |= old; });
}

void Taint::follow(Core& core, const Step& step, const Footprint& footprint) {
    seed(core, step, footprint);
    Marks read = 0;
    for (const Range& range : footprint) {
        if (range.use == Use::kWrite) continue;
        const Marks marks = marks_in(core, range.space, range.start * 8, range.end() * 8);
        if (step.operation == Operation::kLoad || steers(step, range)) harmful_ |= marks;
        read |= marks;
    }
    if ((read & ~harmful_) == 0) {
        for (const Range& range : footprint) {
            if (range.use == Use::kWrite) map_of(core, range.space).erase(range.start * 8, range.end() * 8);
        }
        return;
    }

    // A repeat reads all its sources before it writes, so a result's old marks count until the step is over.
    std::vector<std::pair<Element, Marks>> results;
    step.family->trace(core, step, [&](const Element& result, const Element* sources, size_t count) {
        Marks marks = 0;
        for (const Element* source = sources; source != sources + count; ++source) {
            if (source->space != Space::kValue)
                marks |= marks_in(core, source->space, source->at, source->end());
        }
        if (marks != 0)
            map_of(core, result.space).update(result.at, result.end(), [&](Marks& held) { held |= marks; });
        results.emplace_back(result, marks);
    });
    for (const auto& [result, marks] : results) {
        MarkMap& map = map_of(core, result.space);
        marks != 0 ? map.assign(result.at, result.end(), marks) : map.erase(result.at, result.end());
    }
    if (global_.size() > kMaxMarkedStretches) harmful_ = ~Marks{0};
}

std::vector<int> Taint::harmless_findings(const std::vector<Tensor>& tensors) const {
    Marks harmful = harmful_;
    for (const Tensor& tensor : tensors) {
        if (tensor.is_workspace) continue;
        global_.visit(tensor.start * 8, (tensor.start + std::max(tensor.size, tensor.reach)) * 8,
                      [&](uint64_t /*from*/, uint64_t /*to*/, Marks marks) { harmful |= marks; });
    }
    std::vector<int> harmless;
    std::copy_if(findings_.begin(), findings_.end(), std::back_inserter(harmless),
                 [&](int finding) { return (harmful & mark_of(finding)) == 0; });
    return harmless;
}

}  // namespace sim
