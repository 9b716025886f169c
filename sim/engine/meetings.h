// The counters through which cores wait for each other: SyncAll, cross-core flags, IBSet and IBWait.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "engine/step.h"

namespace sim {

class Meetings {
public:
    enum class Kind : uint8_t {
        kSyncAll,
        kAllCores,
        kPair,
        kOneBlock,
        // The rest stay within the group of a mix kernel.
        kToVectorCores,
        kToCubeCore,
        kHandOver,
        kDismissal
    };

    // Round n is complete when `block_count` blocks have signalled n times.
    struct Channel {
        Kind kind;
        uint64_t id;
        uint32_t first_block;
        uint32_t block_count;

        bool operator<(const Channel& other) const {
            return std::tie(kind, id, first_block, block_count) <
                   std::tie(other.kind, other.id, other.first_block, other.block_count);
        }
    };

    // Gives the token of the block's next round. The signal counts once it is delivered.
    uint64_t next_signal(const Channel& channel, uint32_t block) {
        State& state = state_of(channel);
        return state.first_token + state.signals[block]++;
    }

    void deliver(uint64_t token) { ++arrivals_[token]; }

    // How many blocks have signalled the round that `block` would pass next.
    uint32_t arrivals(const Channel& channel, uint32_t block) {
        State& state = state_of(channel);
        const auto found = arrivals_.find(state.first_token + state.passes[block]);
        return found != arrivals_.end() ? found->second : 0;
    }

    // Gives the token of the round, if it is complete.
    std::optional<uint64_t> pass(const Channel& channel, uint32_t block) {
        if (arrivals(channel, block) < channel.block_count) return std::nullopt;
        State& state = state_of(channel);
        return state.first_token + state.passes[block]++;
    }

    // The complete rounds that no core has passed.
    uint32_t backlog(const Channel& channel) {
        const State& state = state_of(channel);
        if (state.signals.size() < channel.block_count) return 0;
        uint32_t rounds = UINT32_MAX;
        for (const auto& [block, count] : state.signals) rounds = std::min(rounds, count);
        return rounds - highest(state.passes);
    }

    // Whether a signal belongs to a round that no core has passed, complete or not.
    bool has_unawaited_signal(const Channel& channel) {
        const State& state = state_of(channel);
        return highest(state.signals) > highest(state.passes);
    }

    struct Setter {
        uint32_t block;
        const char* call;
        Site site;
    };

    // Who set each cross-core flag last. Only a replay fills it.
    std::map<Channel, Setter> setters;

private:
    static uint32_t highest(const std::map<uint32_t, uint32_t>& counts) {
        uint32_t most = 0;
        for (const auto& [block, count] : counts) most = std::max(most, count);
        return most;
    }

    struct State {
        uint64_t first_token;
        std::map<uint32_t, uint32_t> signals;
        std::map<uint32_t, uint32_t> passes;
    };

    State& state_of(const Channel& channel) {
        return channels_.try_emplace(channel, State{uint64_t{channels_.size() + 1} << 32U, {}, {}})
            .first->second;
    }

    std::map<Channel, State> channels_;
    std::map<uint64_t, uint32_t> arrivals_;
};

}  // namespace sim
