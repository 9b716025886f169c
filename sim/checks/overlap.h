// Finds a result that overlaps a source in a way that the vendor's manual forbids.
#pragma once

#include <unordered_set>

#include "checks/observations.h"
#include "engine/core.h"

namespace sim {

class OverlapCheck {
public:
    explicit OverlapCheck(Observations& observations) : observations_(observations) {}

    void check(Core& core, const Step& step, const Footprint& footprint);

private:
    Observations& observations_;
    // Digests of the layouts that have been examined.
    std::unordered_set<uint64_t> examined_;
};

}  // namespace sim
