// Fetches the next tiles into the CPU's cache while the engine is busy with other things.
//
// The next tile usually follows the present one, and the CPU's own prefetching starts afresh on each page. A
// few lines at each call to the engine keep memory busy without ever waiting for it.
#pragma once

#include <algorithm>
#include <cstdint>

namespace sim {

class ReadAhead {
public:
    // `row` has just been copied from or to.
    void expect_after(const uint8_t* row, uint64_t bytes) {
        if (bytes < kMinRowBytes) return;
        const auto start = reinterpret_cast<uint64_t>(row) + bytes;
        rows_[added_++ % kRows] = {start, start + bytes};
        done_ = std::max(done_, added_ > kRows ? added_ - kRows : 0);
    }

    void advance() {
        if (done_ == added_) return;
        Row& row = rows_[done_ % kRows];
#pragma GCC unroll 32
        for (uint64_t line = 0; line < kLinesPerCall; ++line)
            __builtin_prefetch(reinterpret_cast<const void*>(row.next + line * kLineBytes), 0, 2);
        row.next += kLinesPerCall * kLineBytes;
        if (row.next >= row.end) ++done_;
    }

private:
    static constexpr uint64_t kRows = 4;
    static constexpr uint64_t kLineBytes = 64;
    static constexpr uint64_t kLinesPerCall = 32;
    static constexpr uint64_t kMinRowBytes = 2048;

    struct Row {
        uint64_t next;
        uint64_t end;
    };

    Row rows_[kRows] = {};
    uint64_t added_ = 0;
    uint64_t done_ = 0;
};

}  // namespace sim
