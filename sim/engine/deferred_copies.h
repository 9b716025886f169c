// Copies from GM to UB that have not been made yet. A vector routine reads their bytes straight from GM, and
// the next tile usually replaces them before anything else looks.
//
// They exist only while blocks run in parallel. The dry run has then shown that no other block writes those
// bytes of GM, and that the kernel reaches UB through instructions alone.
#pragma once

#include <cstring>

#include "engine/step.h"

namespace sim {

class DeferredCopies {
public:
    // Gives false if there is no room, and the copy must be made now.
    bool add(uint64_t to, uint64_t from, uint64_t bytes) {
        if (count_ == std::size(copies_)) return false;
        copies_[count_++] = {to, from, bytes};
        return true;
    }

    // Makes the copies that the step would notice, and forgets those that it overwrites. If it
    // `may_read_through`, it gets its sources from `source`, or calls `make_all`.
    void prepare(uint8_t* local_memory, const Footprint& footprint, bool may_read_through) {
        for (size_t index = count_; index-- != 0;) {
            const Copy& copy = copies_[index];
            bool is_read = false;
            bool is_overwritten = false;
            bool is_needed = false;
            for (const Range& range : footprint) {
                const uint64_t start = range.space == Space::kGlobal ? copy.from : copy.to;
                if (range.space == Space::kRegister || range.end() <= start ||
                    start + copy.bytes <= range.start)
                    continue;
                if (range.space == Space::kGlobal) {
                    is_needed |= range.use != Use::kRead;
                } else if (range.use == Use::kRead) {
                    is_read = true;
                    is_needed |= !may_read_through || !copy.holds(range.start, range.bytes);
                } else {
                    is_overwritten = true;
                    is_needed |= range.start > start || range.end() < start + copy.bytes;
                }
            }
            is_needed |= is_read && is_overwritten;
            if (is_needed) copy.make(local_memory);
            if (is_needed || is_overwritten) copies_[index] = copies_[--count_];
        }
    }

    const uint8_t* source(const uint8_t* local_memory, uint64_t at) const {
        for (size_t index = 0; index < count_; ++index) {
            const Copy& copy = copies_[index];
            if (copy.holds(at, 1)) return reinterpret_cast<const uint8_t*>(copy.from + (at - copy.to));
        }
        return local_memory + at;
    }

    void make_all(uint8_t* local_memory) {
        while (count_ != 0) copies_[--count_].make(local_memory);
    }

private:
    struct Copy {
        uint64_t to;
        uint64_t from;
        uint64_t bytes;

        bool holds(uint64_t start, uint64_t size) const { return start >= to && start + size <= to + bytes; }
        void make(uint8_t* local_memory) const {
            std::memcpy(local_memory + to, reinterpret_cast<const void*>(from), bytes);
        }
    };

    Copy copies_[8] = {};
    size_t count_ = 0;
};

}  // namespace sim
