#include "checks/global_history.h"

#include <utility>

namespace sim {
namespace {

// At 40 and 208 bytes each. docs/reference/checks.md states the sum.
constexpr size_t kMaxListedReads = size_t{1} << 21U;
constexpr size_t kMaxStretches = size_t{1} << 20U;

}  // namespace

bool GlobalHistory::list_read(uint64_t allocation, const Range& range, const Stamp& stamp) {
    Listing& listing = listings_[allocation];
    if (listing.is_written) return false;
    if (!listing.reads.empty()) {
        Read& last = listing.reads.back();
        if (last.stamp == stamp && last.start <= range.start && range.start <= last.end) {
            last.end = std::max(last.end, range.end());
            return true;
        }
    }
    if (listed_count_ == kMaxListedReads) {
        listing.has_lost_reads = true;
    } else {
        listing.reads.push_back({range.start, range.end(), stamp});
        ++listed_count_;
    }
    return true;
}

void GlobalHistory::open(uint64_t allocation) {
    Listing& listing = listings_[allocation];
    if (std::exchange(listing.is_written, true)) return;
    has_forgotten_ |= listing.has_lost_reads;
    listed_count_ -= listing.reads.size();
    for (const Read& read : std::exchange(listing.reads, {})) {
        history_.update(read.start, read.end, [&](Uses& uses) { uses.share(read.stamp); });
        if (history_.size() > kMaxStretches) break;
    }
}

bool GlobalHistory::trim() {
    if (history_.size() > kMaxStretches) {
        history_.clear();
        has_forgotten_ = true;
    }
    return std::exchange(has_forgotten_, false);
}

}  // namespace sim
