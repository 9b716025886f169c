// Reads that may give a wrong value: past a tensor's end, or in a race. A further run follows those values,
// and a finding is harmless if none of them reaches a result.
#pragma once

#include <string>
#include <vector>

#include "engine/step.h"

namespace sim {

struct Suspect {
    // The number of the observation.
    int finding;
    uint32_t block;
    Pipe pipe;
    Space space;
    uint32_t first_epoch;
    uint32_t last_epoch;
    // 0 for every read of the pipe in those epochs.
    uint64_t site_key;
    uint64_t start;
    uint64_t end;
};

class Suspects {
public:
    // Each finding needs a bit of a word.
    static constexpr size_t kMaxFindings = 64;

    void add(const Suspect& suspect);

    // The finding cannot be shown to be harmless.
    void convict(int finding);

    // Writes nothing if no finding may be harmless.
    void save(const std::string& folder) const;
    static std::vector<Suspect> load(const std::string& folder);

private:
    bool is_convicted(int finding) const {
        return static_cast<size_t>(finding) < convicted_.size() && convicted_[finding];
    }

    std::vector<Suspect> suspects_;
    std::vector<int> findings_;
    std::vector<bool> convicted_;
};

}  // namespace sim
