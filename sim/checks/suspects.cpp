#include "checks/suspects.h"

#include <algorithm>
#include <fstream>
#include <tuple>

namespace sim {
namespace {

constexpr size_t kMaxSuspects = size_t{1} << 18U;

std::string path_in(const std::string& folder) { return folder + "/suspects"; }

auto reads_of(const Suspect& suspect) {
    return std::tie(suspect.finding, suspect.block, suspect.pipe, suspect.space, suspect.first_epoch,
                    suspect.last_epoch, suspect.site_key);
}

}  // namespace

void Suspects::add(const Suspect& suspect) {
    if (suspect.finding < 0 || is_convicted(suspect.finding)) return;
    if (!suspects_.empty()) {
        Suspect& last = suspects_.back();
        if (reads_of(last) == reads_of(suspect) && last.start <= suspect.start && suspect.start <= last.end) {
            last.end = std::max(last.end, suspect.end);
            return;
        }
    }
    const bool is_new = std::find(findings_.begin(), findings_.end(), suspect.finding) == findings_.end();
    // No run can follow a value through the kernel's own C++.
    if (suspect.pipe == Pipe::kScalar || suspects_.size() == kMaxSuspects ||
        (is_new && findings_.size() == kMaxFindings))
        return convict(suspect.finding);
    if (is_new) findings_.push_back(suspect.finding);
    suspects_.push_back(suspect);
}

void Suspects::convict(int finding) {
    if (finding < 0) return;
    convicted_.resize(std::max<size_t>(convicted_.size(), finding + 1));
    convicted_[finding] = true;
}

void Suspects::save(const std::string& folder) const {
    std::ofstream file;
    for (const Suspect& suspect : suspects_) {
        if (is_convicted(suspect.finding)) continue;
        if (!file.is_open()) file.open(path_in(folder), std::ios::binary);
        file.write(reinterpret_cast<const char*>(&suspect), sizeof suspect);
    }
}

std::vector<Suspect> Suspects::load(const std::string& folder) {
    std::ifstream file(path_in(folder), std::ios::binary);
    std::vector<Suspect> suspects;
    for (Suspect suspect{}; file.read(reinterpret_cast<char*>(&suspect), sizeof suspect);)
        suspects.push_back(suspect);
    return suspects;
}

}  // namespace sim
