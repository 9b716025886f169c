#include "checks/observations.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <utility>

namespace sim {
namespace {

// Of each severity, so that many notes cannot hide an error.
constexpr size_t kMaxObservations = 4096;
constexpr uint64_t kAlwaysUnwound = 50000;
// A prime, so that a loop with several mistakes does not hide all but one.
constexpr uint64_t kSamplingPeriod = 101;

}  // namespace

Observations::Observations(const std::string& path, Sites& sites)
    : file_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)), sites_(sites) {}

void Observations::write(const Observation& observation, const char* message, int number) const {
    static constexpr const char* kSeverities[] = {"fact", "note", "warning", "error", "fatal"};
    char line[2048];
    int size = std::snprintf(line, sizeof line, "%.64s\t%s\t%d\t%d\t%" PRIx64 "\t", observation.kind,
                             kSeverities[static_cast<int>(observation.severity)], number, observation.tensor,
                             observation.address);
    size +=
        print_stack(line + size, observation.site != 0 ? sites_[observation.site].stack : sites_.unwind());
    line[size++] = '\t';
    size += print_stack(line + size, sites_[observation.other_site].stack);
    const int text = size;
    size += std::snprintf(line + size, sizeof line - size, "\t%.1024s\n", message);
    std::replace(line + text, line + size - 1, '\n', ' ');
    if (::write(file_, line, size) != size) std::perror("msdump: cannot record a finding");
}

off_t Observations::size() const { return lseek(file_, 0, SEEK_END); }

void Observations::truncate(off_t size) const {
    if (ftruncate(file_, size) != 0) std::perror("msdump: cannot remove a finding from its file");
}

// Unwinding takes microseconds, so a mistake made for every element of a large tensor would run into the
// timeout.
bool Observations::is_worth_unwinding(const Observation& observation) {
    const uint64_t count = counts_[{observation.kind, observation.tensor}]++;
    return count < kAlwaysUnwound || count % kSamplingPeriod == 0;
}

std::pair<int, bool> Observations::number_of(const Observation& observation) {
    const std::tuple key(observation.site, observation.other_site, observation.tensor, observation.severity,
                         std::string_view(observation.kind));
    if (const auto known = numbers_.find(key); known != numbers_.end()) return {known->second, false};
    if (severity_counts_[static_cast<int>(observation.severity)]++ >= kMaxObservations) {
        if (!std::exchange(is_full_, true))
            write({{kChecksIncomplete, Severity::kWarning, observation.site}},
                  "there are too many findings, so the replay does not list all of them");
        return {kUnnumbered, false};
    }
    return {numbers_.emplace(key, numbers_.size()).first->second, true};
}

}  // namespace sim
