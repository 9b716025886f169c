#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>

namespace sim {

// Which block wrote which bytes since the last barrier.
class WrittenRanges {
public:
    struct Conflict {
        uint64_t address;
        uint32_t block;
    };

    void clear() { ranges_.clear(); }

    // Gives the first of these bytes that another block had written.
    std::optional<Conflict> add(uint64_t start, uint64_t end, uint32_t block) {
        std::optional<Conflict> conflict;
        Range added{end, block};
        uint64_t added_start = start;
        auto next = ranges_.lower_bound(start);
        if (next != ranges_.begin() && std::prev(next)->second.end >= start) --next;
        if (next != ranges_.end() && next->second.block == block && next->second.end == start) {
            // Most writes carry on where the block's last one ended.
            const auto after = std::next(next);
            if (after == ranges_.end() || after->first > end) {
                next->second.end = end;
                return conflict;
            }
        }
        while (next != ranges_.end() && next->first <= end) {
            const auto [old_start, old] = *next;
            if (old.block == block) {
                added_start = std::min(added_start, old_start);
                added.end = std::max(added.end, old.end);
                next = ranges_.erase(next);
            } else if (old.end == start || old_start == end) {
                ++next;
            } else {
                if (!conflict) conflict = Conflict{std::max(start, old_start), old.block};
                next = ranges_.erase(next);
                if (old_start < start) ranges_[old_start] = {start, old.block};
                if (old.end > end) ranges_[end] = old;
            }
        }
        ranges_[added_start] = added;
        return conflict;
    }

    bool has_other_writer(uint64_t start, uint64_t end, uint32_t block) const {
        auto next = ranges_.upper_bound(start);
        if (next != ranges_.begin() && std::prev(next)->second.end > start) --next;
        for (; next != ranges_.end() && next->first < end; ++next) {
            if (next->second.block != block) return true;
        }
        return false;
    }

    size_t size() const { return ranges_.size(); }

private:
    struct Range {
        uint64_t end;
        uint32_t block;
    };

    // By start. They never overlap.
    std::map<uint64_t, Range> ranges_;
};

}  // namespace sim
