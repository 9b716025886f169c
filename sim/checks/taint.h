// Follows the values of suspect reads through the instructions, element by element.
#pragma once

#include <map>

#include "checks/clocks.h"
#include "checks/interval_map.h"
#include "checks/suspects.h"
#include "checks/tensor_checks.h"

namespace sim {

class Taint {
public:
    Taint(std::vector<Suspect> suspects, const Clocks& clocks, const Sites& sites);

    void begin_block(const Core& core);
    // The step may not replace what is in `contested`, because nothing orders it after the earlier write.
    void before(Core& core, const Step& step, const Footprint& footprint,
                const std::vector<Range>& contested);

    // The findings whose values have reached no tensor and no scalar code, and have steered no access.
    std::vector<int> harmless_findings(const std::vector<Tensor>& tensors) const;

private:
    // One bit for each finding.
    using Marks = uint64_t;
    // By the address in bits.
    using MarkMap = IntervalMap<Marks>;

    struct PipeSuspects {
        // The earliest last.
        std::vector<Suspect> coming;
        std::vector<Suspect> current;
    };

    struct Local {
        MarkMap unified;
        MarkMap registers;
    };

    MarkMap& map_of(const Core& core, Space space);
    Marks mark_of(int finding) const;
    void seed(const Core& core, const Step& step, const Footprint& footprint);
    void follow(Core& core, const Step& step, const Footprint& footprint);
    Marks marks_in(const Core& core, Space space, uint64_t start, uint64_t end);

    const Clocks& clocks_;
    const Sites& sites_;
    std::vector<int> findings_;
    std::map<std::pair<uint32_t, Pipe>, PipeSuspects> suspects_;
    MarkMap global_;
    // By slot.
    std::vector<Local> locals_;
    // What is suspect only for the present step: in GM, and in UB.
    MarkMap seeds_[2];
    Marks harmful_ = 0;
};

}  // namespace sim
