// The history of GM, in bounded memory.
//
// Most reads are of inputs, which nothing writes. So the reads of an allocation are only listed until its
// first write.
#pragma once

#include <unordered_map>
#include <vector>

#include "checks/history.h"

namespace sim {

class GlobalHistory {
public:
    History& history() { return history_; }

    // Gives false, and does nothing, if the allocation has been written.
    bool list_read(uint64_t allocation, const Range& range, const Stamp& stamp);

    // Comes before a write is checked.
    void open(uint64_t allocation);

    // Comes after each step. Gives whether something has been forgotten that a later access could race with.
    bool trim();

private:
    struct Read {
        uint64_t start;
        uint64_t end;
        Stamp stamp;
    };

    struct Listing {
        std::vector<Read> reads;
        bool is_written = false;
        bool has_lost_reads = false;
    };

    History history_;
    std::unordered_map<uint64_t, Listing> listings_;
    size_t listed_count_ = 0;
    bool has_forgotten_ = false;
};

}  // namespace sim
