// Reports a number that was cut to fit 8, 16 or 32 bits, once an instruction depends on what is left of it.
#pragma once

#include "checks/observations.h"
#include "engine/core.h"

namespace sim {

class NarrowingCheck {
public:
    struct Cut {
        int64_t before;
        int64_t after;
        // 0 once an instruction has taken the number and had no use for it.
        uint32_t bits;
        Site site;
    };

    explicit NarrowingCheck(Observations& observations) : observations_(observations) {}

    void begin_block(const Core& core) { cuts_[core.slot] = {}; }
    void note(const Core& core, const Cut& cut) { cuts_[core.slot].add(cut); }

    void check(const Core& core, const Step& step) {
        if (cuts_[core.slot].added != 0 && step.family != &kScalars) check_cuts(core, step);
    }

private:
    void check_cuts(const Core& core, const Step& step);

    Observations& observations_;
    // By slot.
    Recent<Cut, 8> cuts_[kMaxLiveBlocks]{};
};

}  // namespace sim
