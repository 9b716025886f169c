#include "checks/race_reports.h"

#include "checks/clocks.h"

namespace sim {
namespace {

constexpr const char* kCacheRace = "cache-race";

std::string verb_of(Use use) {
    return use == Use::kRead ? "reads" : use == Use::kWrite ? "writes" : "atomically changes";
}

bool is_own(const Core& core, const Stamp& stamp) {
    return stamp.block == core.block || stamp.block == actor_of(core);
}

std::string name_of_actor(uint32_t actor) {
    std::string name = BlockName(block_of(actor)).text;
    if (actor < kServiceStep) return name;
    return name + ", working for its vector core " + std::to_string(actor / kServiceStep - 1) + ",";
}

}  // namespace

Observation RaceReports::observation_of(const char* kind, Severity severity, const Step& step,
                                        const Conflict& conflict) {
    const int tensor = conflict.space == Space::kGlobal ? tensors_.number_at(conflict.start) : -1;
    return {{kind, severity, step.site, conflict.earlier.site}, tensor};
}

std::string RaceReports::describe_bytes(const Conflict& conflict) {
    const int number = conflict.space == Space::kGlobal ? tensors_.number_at(conflict.start) : -1;
    const Tensor* const tensor = number >= 0 ? &tensors_.tensors()[number] : nullptr;
    const auto offset = [&](uint64_t address) {
        return std::to_string(
            static_cast<int64_t>(address - (tensor != nullptr ? tensor->start : start_of(conflict.space))));
    };
    return "bytes " + offset(conflict.start) + " to " + offset(conflict.end - 1) + " of " +
           (tensor != nullptr
                ? tensor->name
                : std::string(conflict.space >= Space::kBias ? "the " : "") + name_of(conflict.space));
}

std::string RaceReports::describe_access(const Core& core, const Step& step, const Conflict& conflict) {
    return prefix_of(core.block, step.call) + "pipe " + name_of(step.pipe) + " " + verb_of(conflict.use) +
           " " + describe_bytes(conflict);
}

std::string RaceReports::describe_earlier(const Core& core, const Stamp& earlier) const {
    const std::string block = is_own(core, earlier) ? "" : " of " + name_of_actor(earlier.block);
    return std::string("pipe ") + name_of(earlier.pipe) + block + " " + verb_of(earlier.use) +
           (earlier.is_raw ? " through " : " in ") + observations_.sites()[earlier.site].call + " at " +
           kOtherPlace;
}

std::string RaceReports::remedy_for(const Core& core, const Step& step, const Conflict& conflict) const {
    const Stamp& earlier = conflict.earlier;
    if (!is_own(core, earlier)) return "put SyncAll() or a cross-core flag between them";
    const std::string source = name_of(earlier.pipe);
    if (earlier.pipe == step.pipe) return "put PipeBarrier<PIPE_" + source + ">() between them";
    const std::string event = "Flag<HardEvent::" + source + "_" + name_of(step.pipe) + ">";
    std::string remedy = "put Set" + event + " after that line and Wait" + event + " before this line";
    const bool fits_queue = (earlier.pipe == Pipe::kMte2 && step.pipe == Pipe::kVector) ||
                            (earlier.pipe == Pipe::kVector && step.pipe == Pipe::kMte3) ||
                            (earlier.pipe == Pipe::kMte2 && step.pipe == Pipe::kMte1) ||
                            (earlier.pipe == Pipe::kMte1 && step.pipe == Pipe::kCube) ||
                            (earlier.pipe == Pipe::kCube && step.pipe == Pipe::kFix);
    if (fits_queue && earlier.use == Use::kWrite) remedy += ", or pass the tensor through EnQue and DeQue";
    const bool is_seen_by_compiler = earlier.pipe == Pipe::kScalar || step.pipe == Pipe::kScalar;
    if (has_auto_sync_ && !core.is_cube && is_seen_by_compiler)
        remedy += ". The compiler's automatic synchronisation does not see raw pointers";
    return remedy;
}

int RaceReports::unordered(const Core& core, const Step& step, const Conflict& conflict,
                           bool wrote_same_bytes) {
    const bool is_across_cores = !is_own(core, conflict.earlier);
    const Severity severity = wrote_same_bytes ? Severity::kNote : Severity::kError;
    const auto describe = [&] {
        return describe_access(core, step, conflict) + ", which " + describe_earlier(core, conflict.earlier) +
               ". The two accesses are not synchronised" +
               (wrote_same_bytes ? ", but they write the same values"
                                 : ": " + remedy_for(core, step, conflict));
    };
    const int finding = observations_.add(
        observation_of(is_across_cores ? "core-race" : "pipe-race", severity, step, conflict), describe);
    // Scripts know this case by an older kind, which they go on getting.
    if (is_across_cores && conflict.use == Use::kWrite && conflict.earlier.use == Use::kWrite)
        observations_.add(observation_of("write-conflict", severity, step, conflict), describe);
    return finding;
}

void RaceReports::unflushed(const Core& core, const Step& step, const Conflict& conflict) {
    observations_.add(observation_of(kCacheRace, Severity::kError, step, conflict), [&] {
        return describe_access(core, step, conflict) + ", which " + describe_earlier(core, conflict.earlier) +
               ". That store may still be in the scalar unit's cache: call DataCacheCleanAndInvalid right "
               "after it";
    });
}

void RaceReports::shared_line(const Core& core, const Step& step, const Conflict& conflict) {
    observations_.add(observation_of(kCacheRace, Severity::kError, step, conflict), [&] {
        const bool is_one_core = is_own(core, conflict.earlier);
        return prefix_of(core.block, step.call) + "pipe " + name_of(step.pipe) +
               " writes into the same cache line as " + describe_bytes(conflict) + ", which " +
               describe_earlier(core, conflict.earlier) + ". A scalar store writes its whole line of " +
               std::to_string(kChip.cache_line_bytes) +
               " bytes back, which can overwrite the data of the other write: " +
               (is_one_core && step.pipe == Pipe::kScalar ? remedy_for(core, step, conflict)
                : is_one_core ? "call DataCacheCleanAndInvalid between them"
                              : "give each core its own cache lines, or write with DataCopyPad");
    });
}

void RaceReports::stale_line(const Core& core, const Step& step, const Conflict& conflict) {
    observations_.add(observation_of(kCacheRace, Severity::kError, step, conflict), [&] {
        return prefix_of(core.block, step.call) + "pipe S uses a cache line that may hold old values of " +
               describe_bytes(conflict) + ", which " + describe_earlier(core, conflict.earlier) +
               ": call DataCacheCleanAndInvalid before this line";
    });
}

}  // namespace sim
