// Reports a number that was cut to fit 8, 16 or 32 bits, once an instruction depends on what is left of it.
#pragma once

#include <map>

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

    void begin_block(const Core& core);
    // Also hears of the conversions that the build has marked, and of their uses. `cut.bits` tells which.
    void note(const Core& core, const Cut& cut);

    void check(const Core& core, const Step& step) {
        const Block& block = blocks_[core.slot];
        if ((block.cuts.added != 0 || block.in_use != 0) && step.family != &kScalars) check_cuts(core, step);
    }

private:
    struct Block {
        // Made by a parameter or by the constructor of a Params struct.
        Recent<Cut, 8> cuts{};
        // Made in the kernel's own code, by the number of the conversion.
        std::map<uint32_t, Cut> conversions;
        // A bit for each conversion that can reach the next instruction.
        uint64_t in_use = 0;
    };

    void check_cuts(const Core& core, const Step& step);

    Observations& observations_;
    // By slot.
    Block blocks_[kMaxLiveBlocks];
};

}  // namespace sim
