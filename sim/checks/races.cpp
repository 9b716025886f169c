#include "checks/races.h"

#include <cstring>
#include <utility>

#include "engine/memory.h"

namespace sim {
namespace {

// A stretch holds the clocks of every core.
constexpr size_t kMaxPublishedStretches = size_t{1} << 14U;
constexpr size_t kMaxNotedPolls = 4096;
// A turn may come in the middle of a round of the loop.
constexpr uint32_t kMaxReadsAfterPoll = 2;

uint8_t atomic_mode_of(const Step& step, Use use) {
    if (use != Use::kAtomic) return 0;
    const Operation operation = step.atomic.operation.value_or(Operation::kAdd);
    const unsigned number = operation == Operation::kAdd ? 1 : operation == Operation::kMaximum ? 2 : 3;
    return static_cast<unsigned>(step.atomic.type) << 2U | number;
}

bool collides(const Stamp& shared, const Step& step, Use use) {
    if (shared.epoch == 0) return false;
    // A write among the shared uses gave the same bytes as the latest one, so no read can tell them apart.
    if (shared.use == Use::kWrite) return use != Use::kRead;
    return shared.use != use || shared.atomic_mode != atomic_mode_of(step, use);
}

// The compiler adds barriers between vector instructions, and flags between tensors' scalar accesses and any
// pipe. It adds nothing on a cube core.
bool is_repaired(const Core& core, const Step& step, const Stamp& earlier) {
    if (core.is_cube || earlier.block != core.block || earlier.is_raw || step.is_raw) return false;
    return earlier.pipe == Pipe::kScalar || step.pipe == Pipe::kScalar ||
           (earlier.pipe == Pipe::kVector && step.pipe == Pipe::kVector);
}

uint64_t allocation_key(Core& core, const Range& range) { return allocation_at(core, range.start).base; }

}  // namespace

Races::Races(const Settings& settings, Clocks& clocks, Observations& observations, TensorChecks& tensors,
             Suspects& suspects)
    : settings_(settings),
      clocks_(clocks),
      observations_(observations),
      suspects_(suspects),
      reports_(observations, tensors, settings.has_auto_sync),
      caches_(global_.history(), clocks, reports_, settings.has_auto_sync) {
    for (const Extent& bytes : settings.polled) polled_.assign(bytes.base, bytes.base + bytes.size, true);
}

void Races::begin_block(const Core& core) {
    locals_.resize(std::max<size_t>(locals_.size(), core.slot + 1));
    locals_[core.slot].clear();
    latest_reads_[core.slot] = {};
}

void Races::end_block(const Core& core) {
    judge_overwrites();
    end_spin(core);
    // The code that the compiler puts around an entry writes the cache back.
    caches_.clean(core, 0);
}

bool Races::is_poll(const Step& step, const Range& range) const {
    if (polled_.empty() || range.space != Space::kGlobal || range.use != Use::kRead) return false;
    return settings_.polling_sites.count(observations_.sites()[step.site].key) != 0;
}

// A block with a store in its cache keeps its turn, since a poll that saw the store would be told of a race.
bool Races::is_awaited(const Core& core, uint64_t address, uint64_t bytes) const {
    return is_polled(address, bytes) && !caches_.holds_store(core);
}

bool Races::is_polled(uint64_t address, uint64_t bytes) const {
    bool is_any = false;
    polled_.visit(address, address + bytes,
                  [&](uint64_t /*from*/, uint64_t /*to*/, bool /*value*/) { is_any = true; });
    return is_any;
}

const std::vector<Races::Order>& Races::prepare(Core& core, const Step& step, const Footprint& footprint) {
    // When a struct is copied, the compiler announces the store and then the load, before it makes either.
    if (step.operation != Operation::kLoad) judge_overwrites();
    conflicts_.clear();
    repairs_.clear();
    read_before_ = {};
    for (const Range& range : footprint) {
        if (range.space != Space::kRegister) collect(core, step, range);
    }
    if (settings_.has_auto_sync) repair(core, step);
    return repairs_;
}

void Races::collect(Core& core, const Step& step, const Range& range) {
    if (range.space == Space::kGlobal && range.use != Use::kRead) global_.open(allocation_key(core, range));
    const bool polls = is_poll(step, range);
    if (polls) {
        published_.visit(range.start, range.end(),
                         [&](uint64_t /*from*/, uint64_t /*to*/, const auto& knowledge) {
                             clocks_.learn(core, *knowledge);
                         });
    }
    history_of(core, range.space)
        .visit(range.start, range.end(), [&](uint64_t from, uint64_t to, const Uses& uses) {
            const auto consider = [&](const Stamp& earlier) {
                // A poll is meant to race with other cores' writes, but it never sees one that stays in a
                // cache.
                if (polls && earlier.block != core.block && earlier.visible_epoch != Stamp::kInCache) return;
                if (earlier.visible_epoch <= known(core, step, earlier)) return;
                Conflict* const last = conflicts_.empty() ? nullptr : &conflicts_.back();
                if (last != nullptr && last->end == from && last->earlier == earlier &&
                    last->use == range.use && last->space == range.space) {
                    last->end = to;
                    last->is_lossy |= uses.is_lossy;
                } else {
                    conflicts_.push_back({range.space, range.use, from, to, earlier, uses.is_lossy});
                }
                conflicts_.back().may_overtake_read |= may_overtake_read(core, step, uses);
            };
            if (range.use == Use::kWrite) note_replaced_reads(core, uses);
            if (uses.write.epoch != 0) consider(uses.write);
            for (const Stamp& shared : uses.shared) {
                if (collides(shared, step, range.use)) consider(shared);
            }
        });
}

// One clock serves the whole step, so that the bytes that it writes stay one stretch.
void Races::note_replaced_reads(const Core& core, const Uses& uses) {
    for (size_t pipe = 0; pipe < kPipeCount && uses.write.block == core.block; ++pipe)
        read_before_[pipe] = std::max(read_before_[pipe], uses.read_before[pipe]);
    for (const Stamp& shared : uses.shared) {
        uint32_t& latest = read_before_[index_of(shared.pipe)];
        if (shared.use == Use::kRead && shared.block == core.block) latest = std::max(latest, shared.epoch);
    }
}

bool Races::may_overtake_read(const Core& core, const Step& step, const Uses& uses) const {
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
        if (uses.read_before[pipe] >
            clocks_.known(core, step.pipe, uses.write.block, static_cast<Pipe>(pipe)))
            return true;
    }
    return false;
}

void Races::repair(const Core& core, const Step& step) {
    const auto order = [&](Pipe source, Pipe destination) {
        clocks_.order(core, source, destination);
        repairs_.emplace_back(source, destination);
    };
    const bool gets_result = step.operation == Operation::kLoad &&
                             step.sources[0].address.space == Space::kRegister &&
                             static_cast<Access>(step.parameters[1]) == Access::kLoad;
    if (gets_result) order(Pipe::kVector, Pipe::kScalar);
    for (const Conflict& conflict : conflicts_) {
        const Stamp& earlier = conflict.earlier;
        if (earlier.epoch > known(core, step, earlier) && is_repaired(core, step, earlier))
            order(earlier.pipe, step.pipe);
    }
}

std::vector<Range> Races::unordered_overwrites(const Core& core, const Step& step) const {
    std::vector<Range> ranges;
    for (const Conflict& conflict : conflicts_) {
        const Stamp& earlier = conflict.earlier;
        if (conflict.use == Use::kWrite && earlier.use != Use::kRead &&
            earlier.epoch > known(core, step, earlier))
            ranges.push_back({conflict.space, Use::kWrite, 0, conflict.start, conflict.end - conflict.start});
    }
    return ranges;
}

void Races::before(Core& core, const Step& step, const Footprint& footprint) {
    is_racing_ = may_be_poll_ = false;
    for (const Conflict& conflict : conflicts_) judge(core, step, conflict);
    if (step.sources[0].address.space == Space::kGlobal) note_read(core, step);
    if (!core.idleness.is_polling()) {
        end_spin(core);
    } else if (may_be_poll_) {
        note_poll(core, step, *footprint.begin());
    }
    const uint32_t epoch = clocks_.epoch(core, step.pipe);
    for (const Range& range : footprint) {
        const bool is_cached = range.space == Space::kGlobal && step.operation == Operation::kStore;
        const bool is_copy_in_gm = range.space == Space::kGlobal && step.pipe != Pipe::kScalar;
        const uint32_t actor = is_copy_in_gm ? actor_of(core) : core.block;
        const Stamp stamp{actor,     epoch,       is_cached ? Stamp::kInCache : epoch, step.site, step.pipe,
                          range.use, step.is_raw, atomic_mode_of(step, range.use)};
        if (range.space != Space::kRegister) record(core, step, range, stamp);
    }
    if (!polled_.empty()) publish(core, step, footprint);
    if (global_.trim()) {
        observations_.add({{kChecksIncomplete, Severity::kWarning, step.site}}, [&] {
            return prefix_of(core.block, step.call) +
                   "the launch makes more separate accesses to GM than msdump can track, so a race on GM may "
                   "be missed";
        });
    }
    // GatherMask hands its count to the scalar unit, through one of the getters that the compiler sees.
    if (step.operation == Operation::kPack && settings_.has_auto_sync)
        clocks_.order(core, Pipe::kVector, Pipe::kScalar);
}

void Races::judge(Core& core, const Step& step, const Conflict& conflict) {
    const Stamp& earlier = conflict.earlier;
    const uint32_t done = known(core, step, earlier);
    if (earlier.epoch <= done) {
        const bool is_visible = earlier.block == core.block ? earlier.visible_epoch != Stamp::kInCache
                                                            : earlier.visible_epoch <= done;
        if (!is_visible) reports_.unflushed(core, step, conflict);
        is_racing_ |= !is_visible;
        return;
    }
    is_racing_ = true;
    // A scalar store writes its whole line back, so it can undo the rest of a copy that agrees with it.
    const bool is_store_and_copy =
        conflict.space == Space::kGlobal && (step.pipe == Pipe::kScalar) != (earlier.pipe == Pipe::kScalar);
    if (conflict.use == Use::kWrite && earlier.use == Use::kWrite && !is_store_and_copy &&
        !conflict.may_overtake_read) {
        require_data(core);
        std::vector<uint8_t> old_bytes(conflict.end - conflict.start);
        if (conflict.space == Space::kGlobal) {
            read_global(core, {conflict.start, conflict.start}, conflict.start, old_bytes.data(),
                        old_bytes.size());
        } else {
            std::memcpy(old_bytes.data(), core.local_memory + conflict.start, old_bytes.size());
        }
        overwrites_.push_back({&core, step, conflict, std::move(old_bytes)});
        return;
    }

    const int finding = reports_.unordered(core, step, conflict);
    if (conflict.use == Use::kRead) {
        const uint32_t epoch = clocks_.epoch(core, step.pipe);
        const uint64_t key = observations_.sites()[step.site].key;
        suspects_.add({finding, core.block, step.pipe, conflict.space, epoch, epoch, key, conflict.start,
                       conflict.end});
        may_be_poll_ |= earlier.block != core.block;
    } else if (earlier.use == Use::kRead && !conflict.is_lossy) {
        // The history has only the pipe's latest read, and those before it may be in the race too.
        suspects_.add({finding, block_of(earlier.block), earlier.pipe, conflict.space, done + 1,
                       earlier.epoch, 0, conflict.start, conflict.end});
    } else {
        suspects_.convict(finding);
    }
}

// A polling loop often has a first read of its own, just before it.
void Races::note_read(const Core& core, const Step& step) {
    auto& [site, address] = latest_reads_[core.slot];
    if (address == step.sources[0].address.at && site != step.site) first_reads_.try_emplace(step.site, site);
    latest_reads_[core.slot] = {step.site, step.sources[0].address.at};
}

// The replay runs the kernel again, and then takes such reads for synchronisation.
void Races::note_poll(const Core& core, const Step& step, const Range& read) {
    Spin& spin = spins_[core.slot];
    if (std::exchange(spin.turn, core.idleness.turns()) != core.idleness.turns()) spin.reads.clear();
    ++spin.reads[{step.site, read.start}];
    if (noted_polls_.size() == kMaxNotedPolls || !noted_polls_.emplace(step.site, read.start).second) return;
    const auto first = first_reads_.find(step.site);
    for (const Site site : {step.site, first != first_reads_.end() ? first->second : step.site}) {
        const std::string facts =
            std::to_string(observations_.sites()[site].key) + " " + std::to_string(read.bytes);
        observations_.write({{"poll", Severity::kFact, step.site}, -1, read.start}, facts.c_str());
    }
}

// GM changes only while other blocks run, so a poll ends right after their turn. A loop that ends later has
// only counted to its end.
void Races::end_spin(const Core& core) {
    Spin& spin = spins_[core.slot];
    if (spin.reads.empty()) return;
    std::map<Site, uint32_t> most;
    for (const auto& [read, count] : std::exchange(spin, {}).reads)
        most[read.first] = std::max(most[read.first], count);
    for (const auto& [site, count] : most) {
        observations_.add(
            {{count <= kMaxReadsAfterPoll ? "poll-answered" : "poll-given-up", Severity::kFact, site}},
            [] { return ""; });
    }
}

void Races::record(Core& core, const Step& step, const Range& range, const Stamp& stamp) {
    if (range.space == Space::kGlobal) {
        const bool polls = is_poll(step, range);
        caches_.on_access(core, step, range, stamp, is_racing_, polls);
        if (polls) return;
        if (range.use == Use::kRead && global_.list_read(allocation_key(core, range), range, stamp)) return;
    }
    history_of(core, range.space).update(range.start, range.end(), [&](Uses& uses) {
        range.use == Use::kWrite ? static_cast<void>(uses = {stamp, {}, read_before_}) : uses.share(stamp);
    });
}

void Races::publish(const Core& core, const Step& step, const Footprint& footprint) {
    if (step.result.address.space != Space::kGlobal) return;
    const auto knowledge = std::make_shared<const Knowledge>(clocks_.publish(core, step.pipe));
    for (const Range& range : footprint) {
        if (range.space != Space::kGlobal) continue;
        // Polls are short, and so are the writes that they wait for.
        if (range.bytes > uint64_t{kRepeatBytes} * kMaxLiveBlocks ||
            published_.size() > kMaxPublishedStretches) {
            published_.erase(range.start, range.end());
            if (!is_polled(range.start, range.bytes)) continue;
        }
        published_.update(range.start, range.end(), [&](std::shared_ptr<const Knowledge>& held) {
            if (range.use == Use::kWrite || held == nullptr) {
                held = knowledge;
                return;
            }
            // Whoever sees a counter has seen every core that added to it.
            Knowledge all = *held;
            join(all, *knowledge);
            held = std::make_shared<const Knowledge>(std::move(all));
        });
    }
}

void Races::after(const Step& step) {
    if (step.family != &kScalars) judge_overwrites();
}

void Races::judge_overwrites() {
    for (const auto& [writer, step, conflict, old_bytes] : overwrites_) {
        Core& core = *writer;
        const bool is_same = std::memcmp(memory_at(core, conflict.space, conflict.start), old_bytes.data(),
                                         old_bytes.size()) == 0;
        // The same two lines may also be in a race that a further run would call harmless.
        suspects_.convict(reports_.unordered(core, step, conflict, is_same));
        // The earlier write may still land after a later one.
        if (is_same)
            history_of(core, conflict.space)
                .update(conflict.start, conflict.end,
                        [earlier = conflict.earlier](Uses& uses) { uses.share(earlier); });
    }
    overwrites_.clear();
}

}  // namespace sim
