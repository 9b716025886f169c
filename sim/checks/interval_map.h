#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>

namespace sim {

// A value for each address. Neighbours with equal values share one entry.
template <typename Value>
class IntervalMap {
public:
    bool empty() const { return entries_.empty(); }
    size_t size() const { return entries_.size(); }
    void clear() { entries_.clear(); }

    // `visit` gets each part of [start, end) that has a value: its start, its end and the value.
    template <typename Visit>
    void visit(uint64_t start, uint64_t end, Visit visit) const {
        for (auto at = entries_.upper_bound(start); at != entries_.end() && at->second.start < end; ++at)
            visit(std::max(start, at->second.start), std::min(end, at->first), at->second.value);
    }

    // `change` gets the value of each part, which is Value{} where there was none.
    template <typename Change>
    void update(uint64_t start, uint64_t end, Change change) {
        for (auto at = split(start); start < end; ++at) {
            if (at == entries_.end() || at->second.start > start) {
                const uint64_t gap_end = at == entries_.end() ? end : std::min(end, at->second.start);
                at = entries_.emplace_hint(at, gap_end, Entry{start, {}});
            } else if (at->first > end) {
                at = entries_.emplace_hint(at, end, at->second);
                std::next(at)->second.start = end;
            }
            change(at->second.value);
            start = at->first;
            absorb_previous(at);
        }
    }

    void assign(uint64_t start, uint64_t end, const Value& value) {
        update(start, end, [&](Value& held) { held = value; });
    }

    void erase(uint64_t start, uint64_t end) {
        auto at = split(start);
        while (at != entries_.end() && at->first <= end) at = entries_.erase(at);
        if (at != entries_.end() && at->second.start < end) at->second.start = end;
    }

private:
    struct Entry {
        uint64_t start;
        Value value;
    };

    // By end.
    using Entries = std::map<uint64_t, Entry>;

    // Gives the first entry that starts at `address` or later.
    typename Entries::iterator split(uint64_t address) {
        const auto at = entries_.upper_bound(address);
        if (at != entries_.end() && at->second.start < address) {
            entries_.emplace_hint(at, address, at->second);
            at->second.start = address;
        }
        return at;
    }

    void absorb_previous(typename Entries::iterator at) {
        if (at == entries_.begin()) return;
        const auto previous = std::prev(at);
        if (previous->first != at->second.start || !(previous->second.value == at->second.value)) return;
        at->second.start = previous->second.start;
        entries_.erase(previous);
    }

    Entries entries_;
};

}  // namespace sim
