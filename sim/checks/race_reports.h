// Puts races into words: both lines, both pipes, the bytes, and what would order them.
#pragma once

#include "checks/history.h"
#include "checks/tensor_checks.h"
#include "engine/core.h"

namespace sim {

// A step's access to some bytes, and an earlier one that it may collide with.
struct Conflict {
    Space space;
    Use use;
    uint64_t start;
    uint64_t end;
    Stamp earlier;
    bool is_lossy = false;
    // The step may even come before a read that the earlier write waited for.
    bool may_overtake_read = false;
};

class RaceReports {
public:
    RaceReports(Observations& observations, TensorChecks& tensors, bool has_auto_sync)
        : observations_(observations), tensors_(tensors), has_auto_sync_(has_auto_sync) {}

    // Gives the number of the finding.
    int unordered(const Core& core, const Step& step, const Conflict& conflict,
                  bool wrote_same_bytes = false);

    // The earlier access is a scalar store that may still be in its core's cache.
    void unflushed(const Core& core, const Step& step, const Conflict& conflict);

    // The earlier access wrote other bytes of the same cache line.
    void shared_line(const Core& core, const Step& step, const Conflict& conflict);

    // The earlier access wrote the bytes after this core had their line in its cache.
    void stale_line(const Core& core, const Step& step, const Conflict& conflict);

private:
    Observation observation_of(const char* kind, Severity severity, const Step& step,
                               const Conflict& conflict);
    std::string describe_bytes(const Conflict& conflict);
    std::string describe_access(const Core& core, const Step& step, const Conflict& conflict);
    std::string describe_earlier(const Core& core, const Stamp& earlier) const;
    std::string remedy_for(const Core& core, const Step& step, const Conflict& conflict) const;

    Observations& observations_;
    TensorChecks& tensors_;
    bool has_auto_sync_;
};

}  // namespace sim
