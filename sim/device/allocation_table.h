#pragma once

#include <sched.h>

#include <atomic>
#include <cstdint>

namespace sim {

struct Extent {
    uint64_t base = 0;
    uint64_t size = 0;  // 0: no allocation
    // The mappings of one reservation share a group other than 0.
    uint64_t group = 0;
};

// Live allocations in address order, in shared memory that starts out as zeros. One process writes. Kernels
// read without a lock, since they may be killed at any point, and try again if a write overlapped.
class AllocationTable {
public:
    static constexpr uint64_t kCapacity = uint64_t{1} << 20U;

    bool is_full() const { return count_ == kCapacity; }

    void insert(Extent extent) {
        ++version_;
        const uint64_t position = count_up_to(extent.base);
        for (uint64_t index = count_; index > position; --index) put(index, get(index - 1));
        put(position, extent);
        ++count_;
        ++version_;
    }

    void erase(uint64_t base) {
        ++version_;
        for (uint64_t index = count_up_to(base); index < count_; ++index) put(index - 1, get(index));
        --count_;
        ++version_;
    }

    // Mappings that touch count as one, since a tensor may span them.
    Extent find(uint64_t address) const {
        Extent extent = holding(address);
        if (extent.group == 0) return extent;
        for (Extent next; (next = holding(extent.base + extent.size)).group == extent.group;)
            extent.size += next.size;
        for (Extent previous; (previous = holding(extent.base - 1)).group == extent.group;)
            extent = {previous.base, previous.size + extent.size, extent.group};
        return extent;
    }

    Extent last_up_to(uint64_t address) const {
        for (;; sched_yield()) {
            const uint64_t version = version_;
            const uint64_t count = count_up_to(address);
            const Extent extent = count == 0 ? Extent{} : get(count - 1);
            if (version % 2 == 0 && version == version_) return extent;
        }
    }

private:
    Extent holding(uint64_t address) const {
        const Extent extent = last_up_to(address);
        return address - extent.base < extent.size ? extent : Extent{};
    }

    uint64_t count_up_to(uint64_t address) const {
        uint64_t low = 0;
        uint64_t high = count_;
        while (low < high) {
            const uint64_t middle = (low + high) / 2;
            if (get(middle).base <= address) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    Extent get(uint64_t index) const {
        const Entry& entry = entries_[index];
        return {entry.base.load(std::memory_order_acquire), entry.size.load(std::memory_order_acquire),
                entry.group.load(std::memory_order_acquire)};
    }

    void put(uint64_t index, Extent extent) {
        entries_[index].base.store(extent.base, std::memory_order_release);
        entries_[index].size.store(extent.size, std::memory_order_release);
        entries_[index].group.store(extent.group, std::memory_order_release);
    }

    struct Entry {
        std::atomic<uint64_t> base;
        std::atomic<uint64_t> size;
        std::atomic<uint64_t> group;
    };

    std::atomic<uint64_t> version_;  // odd during a write
    std::atomic<uint64_t> count_;
    Entry entries_[kCapacity];
};

}  // namespace sim
