// Finds accesses to the same bytes that nothing orders: between the pipes of a core, and between cores.
#pragma once

#include <memory>

#include "checks/clocks.h"
#include "checks/global_history.h"
#include "checks/scalar_caches.h"
#include "checks/settings.h"
#include "checks/suspects.h"

namespace sim {

class Races {
public:
    // A flag from one pipe to another or, for one pipe, a barrier.
    using Order = std::pair<Pipe, Pipe>;

    Races(const Settings& settings, Clocks& clocks, Observations& observations, TensorChecks& tensors,
          Suspects& suspects);

    void begin_block(const Core& core);
    void end_block(const Core& core);
    void clean_cache(const Core& core, uint64_t address) { caches_.clean(core, address); }

    // Finds what the step collides with, and gives what the compiler's automatic synchronisation puts before
    // it.
    const std::vector<Order>& prepare(Core& core, const Step& step, const Footprint& footprint);
    // Of the step that has been prepared: where an earlier write may yet land on top of it.
    std::vector<Range> unordered_overwrites(const Core& core, const Step& step) const;
    void before(Core& core, const Step& step, const Footprint& footprint);
    void after(const Step& step);
    bool is_awaited(const Core& core, uint64_t address, uint64_t bytes) const;

    const History& local_history(const Core& core) const { return locals_[core.slot]; }

private:
    // A write that is in a race with another. It is harmless if it changes nothing.
    struct Overwrite {
        Core* core;
        Step step;
        Conflict conflict;
        std::vector<uint8_t> old_bytes;
    };

    // A block's racing reads since it last let the others run, counted by site and address.
    struct Spin {
        uint64_t turn = 0;
        std::map<std::pair<Site, uint64_t>, uint32_t> reads;
    };

    History& history_of(const Core& core, Space space) {
        return space == Space::kGlobal ? global_.history() : locals_[core.slot];
    }
    uint32_t known(const Core& core, const Step& step, const Stamp& stamp) const {
        return clocks_.known(core, step.pipe, stamp.block, stamp.pipe);
    }
    bool is_poll(const Step& step, const Range& range) const;
    void collect(Core& core, const Step& step, const Range& range);
    void note_replaced_reads(const Core& core, const Uses& uses);
    bool may_overtake_read(const Core& core, const Step& step, const Uses& uses) const;
    void repair(const Core& core, const Step& step);
    void judge(Core& core, const Step& step, const Conflict& conflict);
    void judge_overwrites();
    bool is_polled(uint64_t address, uint64_t bytes) const;
    void note_read(const Core& core, const Step& step);
    void note_poll(const Core& core, const Step& step, const Range& read);
    void end_spin(const Core& core);
    void record(Core& core, const Step& step, const Range& range, const Stamp& stamp);
    void publish(const Core& core, const Step& step, const Footprint& footprint);

    const Settings& settings_;
    Clocks& clocks_;
    Observations& observations_;
    Suspects& suspects_;
    RaceReports reports_;
    // By slot.
    std::vector<History> locals_;
    GlobalHistory global_;
    ScalarCaches caches_;
    // What a core learns by polling each byte. It is kept only once a run has shown that the kernel polls.
    IntervalMap<std::shared_ptr<const Knowledge>> published_;
    IntervalMap<bool> polled_;
    std::set<std::pair<Site, uint64_t>> noted_polls_;
    // By slot.
    Spin spins_[kMaxLiveBlocks];
    // By slot: the site and the address of the latest read of GM.
    std::pair<Site, uint64_t> latest_reads_[kMaxLiveBlocks];
    // For a site, the one that read the same address just before it.
    std::map<Site, Site> first_reads_;
    // Of the present step.
    std::vector<Conflict> conflicts_;
    std::vector<Order> repairs_;
    std::vector<Overwrite> overwrites_;
    Clock read_before_{};
    bool is_racing_ = false;
    bool may_be_poll_ = false;
};

}  // namespace sim
