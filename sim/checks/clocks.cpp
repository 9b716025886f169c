#include "checks/clocks.h"

#include <algorithm>

#include "engine/scheduler.h"

namespace sim {
namespace {

constexpr size_t kMaxRounds = 4096;
constexpr size_t kScalar = index_of(Pipe::kScalar);

void join(Clock& into, const Clock& more) {
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) into[pipe] = std::max(into[pipe], more[pipe]);
}

uint32_t epoch_in(const Knowledge& knowledge, uint32_t block, Pipe pipe) {
    const auto found = knowledge.find(block);
    return found != knowledge.end() ? found->second[index_of(pipe)] : 0;
}

}  // namespace

void join(Knowledge& into, const Knowledge& more) {
    for (const auto& [block, clock] : more) join(into[block], clock);
}

uint32_t served_by(const Core& cube) { return cube.borrower->block % cube.scheduler->vector_cores(); }

void Clocks::begin_block(const Core& core) {
    if (core.slot >= blocks_.size()) blocks_.resize(core.slot + 1);
    Block& block = blocks_[core.slot];
    block.epochs.fill(1);
    for (Clock& clock : block.known) clock = {};
    for (std::vector<Clock>& flag : block.flags) flag.clear();
    block.others.clear();
    for (Knowledge& knowledge : block.in_service) knowledge.clear();
    block.signalled.clear();
}

// The scalar unit issues every instruction, so each inherits what that has waited for.
Clock Clocks::release(Block& block, Pipe pipe) {
    Clock clock = block.known[index_of(pipe)];
    join(clock, block.known[kScalar]);
    clock[index_of(pipe)] = block.epochs[index_of(pipe)]++;
    return clock;
}

uint32_t Clocks::known(const Core& core, Pipe pipe, uint32_t block, Pipe other) const {
    const Block& own = blocks_[core.slot];
    if (block != core.block && block != actor_of(core)) {
        const uint32_t epoch = epoch_in(own.others, block, other);
        if (core.borrower == nullptr) return epoch;
        return std::max(epoch, epoch_in(own.in_service[served_by(core)], block, other));
    }
    // The scalar unit finishes each access before its next.
    if (pipe == Pipe::kScalar && other == Pipe::kScalar) return UINT32_MAX;
    return std::max(own.known[index_of(pipe)][index_of(other)], own.known[kScalar][index_of(other)]);
}

void Clocks::order(const Core& core, Pipe source, Pipe destination) {
    Block& block = blocks_[core.slot];
    join(block.known[index_of(destination)], release(block, source));
}

Knowledge Clocks::publish(const Core& core, Pipe pipe) {
    Block& block = blocks_[core.slot];
    Knowledge knowledge = block.others;
    // The scalar unit has finished its own accesses by the time that it issues this.
    Clock& own = knowledge[core.block] = release(block, Pipe::kScalar);
    join(own, block.known[index_of(pipe)]);
    if (core.borrower != nullptr) {
        Knowledge& in_service = block.in_service[served_by(core)];
        in_service[actor_of(core)] = own;
        join(knowledge, in_service);
    }
    return knowledge;
}

void Clocks::learn(const Core& core, const Knowledge& knowledge) {
    Block& block = blocks_[core.slot];
    if (core.borrower != nullptr) {
        join(block.in_service[served_by(core)], knowledge);
    } else {
        join(block.others, knowledge);
        // A cube core goes on with its own text only when it has served every request.
        for (const Knowledge& served : block.in_service) join(block.others, served);
    }
    if (const auto own = knowledge.find(core.block); own != knowledge.end())
        join(block.known[kScalar], own->second);
}

bool Clocks::on_sync(const Core& core, const Sync& sync) {
    Block& block = blocks_[core.slot];
    switch (sync.kind) {
        case Sync::Kind::kSet:
            block.flags[sync.token].push_back(release(block, sync.pipe));
            break;
        case Sync::Kind::kWait:
            join(block.known[index_of(sync.pipe)], block.flags[sync.token].front());
            block.flags[sync.token].erase(block.flags[sync.token].begin());
            break;
        case Sync::Kind::kBarrier:
            if (sync.pipe != Pipe::kAll) {
                order(core, sync.pipe, sync.pipe);
                break;
            }
            for (size_t pipe = 0; pipe < kPipeCount; ++pipe)
                block.known[kScalar][pipe] = block.epochs[pipe]++;
            break;
        case Sync::Kind::kSignal: {
            const auto [round, is_new] = rounds_.try_emplace(sync.token);
            join(round->second, publish(core, sync.pipe));
            const Clock drained = release(block, sync.pipe);
            join(round->second[core.block], drained);
            if (sync.pipe != Pipe::kScalar && block.signalled.size() < kMaxRounds)
                block.signalled[sync.token] = drained[kScalar];
            if (is_new) round_order_.push_back(sync.token);
            if (round_order_.size() > kMaxRounds) {
                rounds_.erase(round_order_.front());
                round_order_.pop_front();
            }
            break;
        }
        case Sync::Kind::kPass: {
            const auto round = rounds_.find(sync.token);
            if (round == rounds_.end()) return false;
            uint32_t& scalar_epoch = block.known[kScalar][kScalar];
            const uint32_t before = scalar_epoch;
            learn(core, round->second);
            // A signal from another pipe does not stand in for a flag from the core's own scalar unit.
            if (const auto own = block.signalled.extract(sync.token))
                scalar_epoch = std::max(before, own.mapped());
        }
    }
    return true;
}

}  // namespace sim
