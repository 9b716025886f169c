// Holds each on-chip access against the buffer that its tensor came from.
//
// The device lets an access run into the next buffer. Such a write does harm if it lands on bytes that
// their owner has written and goes on to read, or if the owner writes them before they are read back.
#pragma once

#include "checks/races.h"

namespace sim {

class LocalBounds {
public:
    LocalBounds(const Clocks& clocks, const Races& races, Observations& observations, Suspects& suspects)
        : clocks_(clocks), races_(races), observations_(observations), suspects_(suspects) {}

    void begin_block(const Core& core) { spills_[core.slot].clear(); }

    // Comes before the range enters the history.
    void check(const Core& core, const Step& step, const Range& range);

private:
    // A write outside its buffer.
    struct Spill {
        Site site;
        Address buffer;
        uint64_t start;
        uint64_t bytes;
        // The bytes had been written before.
        bool is_on_data;
        // Their owner has written them again.
        bool is_lost = false;

        bool operator==(const Spill& other) const {
            return site == other.site && start == other.start && bytes == other.bytes &&
                   is_on_data == other.is_on_data && is_lost == other.is_lost;
        }
    };

    void check_inside(const Core& core, const Step& step, const Range& range, uint64_t start, uint64_t end);
    void check_outside(const Core& core, const Step& step, const Range& range, uint64_t start, uint64_t end);
    void check_lost_spills(const Core& core, const Step& step, const Address& buffer, uint64_t start,
                           uint64_t end);
    void suspect(const Core& core, const Step& step, int finding, uint64_t start, uint64_t end);

    const Clocks& clocks_;
    const Races& races_;
    Observations& observations_;
    Suspects& suspects_;
    // By slot.
    IntervalMap<Spill> spills_[kMaxLiveBlocks];
};

}  // namespace sim
