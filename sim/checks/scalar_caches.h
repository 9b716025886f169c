// The cache that each core has between its scalar unit and GM. Copies pass by it.
//
// The engine writes through to memory. This model only tells which lines a core may hold on a device.
#pragma once

#include <deque>
#include <map>

#include "checks/clocks.h"
#include "checks/race_reports.h"

namespace sim {

class ScalarCaches {
public:
    ScalarCaches(History& history, const Clocks& clocks, RaceReports& reports, bool has_auto_sync)
        : history_(history), clocks_(clocks), reports_(reports), has_auto_sync_(has_auto_sync) {}

    // Comes before the access enters the history. One that is in a race already needs no other finding.
    void on_access(const Core& core, const Step& step, const Range& range, const Stamp& stamp, bool is_racing,
                   bool is_poll);

    // Writes the line back and drops it. `address` is 0 for all lines, as at the end of a block.
    void clean(const Core& core, uint64_t address);

    bool holds_store(const Core& core) const;

private:
    // Another core's stores into a line, seen from a store that repeats one of them.
    struct Sharing {
        Step step;
        Conflict conflict;
        uint64_t bytes;
    };

    struct Line {
        // One bit for each byte.
        uint64_t dirty = 0;
        uint64_t stale = 0;
        Stamp staled_by;
    };

    void check_neighbours(const Core& core, const Step& step, uint64_t start, uint64_t end,
                          bool repeats_a_store);
    bool is_stored_by_others(const Core& core, const Range& range) const;
    bool may_be_running(const Core& core, const Step& step, const Stamp& write) const;
    void note_running_writes(const Core& core, const Step& step, uint64_t address, Line& line);
    // Also gives whether the line is new.
    std::pair<Line&, bool> fill(const Core& core, uint64_t line);
    void write_back(const Core& core, uint64_t line);

    History& history_;
    const Clocks& clocks_;
    RaceReports& reports_;
    bool has_auto_sync_;
    // By the line's address and the block.
    std::map<std::pair<uint64_t, uint32_t>, Line> lines_;
    std::map<std::pair<uint64_t, uint32_t>, Sharing> sharings_;
    // By slot, the oldest first.
    std::deque<uint64_t> held_[kMaxLiveBlocks];
    bool has_seen_store_ = false;
};

}  // namespace sim
