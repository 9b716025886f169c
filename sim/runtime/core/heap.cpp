#include "runtime/core/heap.h"

namespace sim {

std::optional<uint64_t> Heap::take(uint64_t size) {
    const auto best = by_size_and_base_.lower_bound({size, 0});
    if (best == by_size_and_base_.end()) return std::nullopt;
    const Extent range{best->second, best->first};
    erase(range);
    if (range.size > size) insert({range.base + size, range.size - size});
    return range.base;
}

Extent Heap::give_back(Extent range) {
    if (const auto after = sizes_by_base_.find(range.base + range.size); after != sizes_by_base_.end()) {
        range.size += after->second;
        erase({after->first, after->second});
    }
    if (auto before = sizes_by_base_.lower_bound(range.base); before != sizes_by_base_.begin()) {
        --before;
        if (before->first + before->second == range.base) {
            range = {before->first, before->second + range.size};
            erase({before->first, before->second});
        }
    }
    insert(range);
    return range;
}

void Heap::insert(Extent range) {
    sizes_by_base_.emplace(range.base, range.size);
    by_size_and_base_.emplace(range.size, range.base);
}

void Heap::erase(Extent range) {
    sizes_by_base_.erase(range.base);
    by_size_and_base_.erase({range.size, range.base});
}

}  // namespace sim
