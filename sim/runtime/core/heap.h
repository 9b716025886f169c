#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "device/allocation_table.h"

namespace sim {

// Hands out ranges of addresses, best fit first. It touches no memory.
class Heap {
public:
    std::optional<uint64_t> take(uint64_t size);
    // Returns the free range that `range` has become part of.
    Extent give_back(Extent range);

private:
    void insert(Extent range);
    void erase(Extent range);

    std::map<uint64_t, uint64_t> sizes_by_base_;
    std::set<std::pair<uint64_t, uint64_t>> by_size_and_base_;
};

}  // namespace sim
