// The file in which a checked launch tells the replay what it saw. msdump/_replay/observations.py reads it.
//
// Each line holds, between tabs: the kind, the severity, the observation's number or -1, the number of a
// tensor or -1, the device address that was used or 0, two call stacks as offsets in the kernel's image, and
// a message.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "checks/sites.h"
#include "engine/faults.h"
#include "engine/watcher.h"

namespace sim {

struct Observation : Finding {
    int tensor = -1;
    uint64_t address = 0;
};

class Observations {
public:
    static constexpr int kUnnumbered = -1;

    Observations(const std::string& path, Sites& sites);

    const Sites& sites() const { return sites_; }

    // Allocates nothing, so that a signal handler can call it.
    void write(const Observation& observation, const char* message, int number = kUnnumbered) const;

    // Writes it once for each kind, severity, tensor and pair of sites, and gives its number. `describe`
    // gives the message.
    template <typename Describe>
    int add(Observation observation, Describe describe) {
        if (observation.site == 0) {
            if (!is_worth_unwinding(observation)) return kUnnumbered;
            observation.site = running_site();
        }
        const auto [number, is_new] = number_of(observation);
        if (is_new) write(observation, std::string(describe()).c_str(), number);
        return number;
    }

    Site running_site() { return sites_.number_of("", sites_.unwind()); }

    // For taking back what a failed dry run wrote.
    off_t size() const;
    void truncate(off_t size) const;

private:
    bool is_worth_unwinding(const Observation& observation);
    std::pair<int, bool> number_of(const Observation& observation);

    int file_;
    Sites& sites_;
    std::map<std::tuple<Site, Site, int, Severity, std::string_view>, int> numbers_;
    std::map<std::pair<const char*, int>, uint64_t> counts_;
    uint64_t severity_counts_[static_cast<int>(Severity::kFatal) + 1] = {};
    bool is_full_ = false;
};

// The kind of the warning that a check ran out of room.
inline constexpr const char* kChecksIncomplete = "checks-incomplete";

inline std::string prefix_of(uint32_t block, const char* call) {
    return std::string(BlockName(block).text) + ": " + call + ": ";
}

}  // namespace sim
