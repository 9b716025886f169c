// Tells a block that polls GM from one that works: it keeps reading, and uses no address that is new.
#pragma once

#include <bitset>
#include <cstdint>

namespace sim {

class Idleness {
public:
    void note_address(uint64_t address) {
        const size_t bit = address * 0x9e3779b97f4a7c15 >> (64 - kHashBits);
        if (seen_[bit]) return;
        // A full table would take every address for an old one.
        if (++seen_count_ % kMaxSeen == 0) seen_.reset();
        seen_[bit] = true;
        rereads_ = 0;
    }

    // Gives whether the other blocks should get a turn.
    bool note_global_read() { return ++rereads_ % kReadsPerTurn == 0; }

    bool is_polling() const { return turns() != 0; }
    uint64_t turns() const { return rereads_ / kReadsPerTurn; }

private:
    static constexpr unsigned kHashBits = 13;
    static constexpr uint32_t kMaxSeen = 1024;
    // A prime, so that a counted loop seldom ends just after a turn, as a poll does.
    static constexpr uint64_t kReadsPerTurn = 1009;

    std::bitset<size_t{1} << kHashBits> seen_;
    uint32_t seen_count_ = 0;
    uint64_t rereads_ = 0;
};

}  // namespace sim
