// The latest accesses to each byte, as far as a later access can race with them.
#pragma once

#include <array>
#include <tuple>

#include "checks/interval_map.h"
#include "engine/step.h"

namespace sim {

struct Stamp {
    uint32_t block = 0;
    // 0 stands for no access.
    uint32_t epoch = 0;
    // A scalar store to GM reaches memory only in the epoch that writes its cache line back. Until then this
    // is kInCache. For any other access it equals `epoch`.
    uint32_t visible_epoch = 0;
    Site site = 0;
    Pipe pipe = Pipe::kScalar;
    Use use = Use::kRead;
    bool is_raw = false;

    static constexpr uint32_t kInCache = UINT32_MAX;

    bool operator==(const Stamp& other) const {
        return std::tie(epoch, block, visible_epoch, site, pipe, use) ==
               std::tie(other.epoch, other.block, other.visible_epoch, other.site, other.pipe, other.use);
    }
};

struct Uses {
    Stamp write;
    // The reads and atomic copies since then, the latest of each pipe. A write is among them if `write` gave
    // the same bytes with no order between the two.
    std::array<Stamp, 4> shared;
    // More cores have used the bytes than there is room for.
    bool is_lossy = false;

    bool operator==(const Uses& other) const {
        return write == other.write && shared == other.shared && is_lossy == other.is_lossy;
    }

    void share(const Stamp& stamp) {
        auto* place = std::find_if(shared.begin(), shared.end(), [&](const Stamp& held) {
            return held.epoch == 0 ||
                   (held.block == stamp.block && held.pipe == stamp.pipe && held.use == stamp.use);
        });
        if (place == shared.end()) {
            // The oldest of the same use makes room, and the first of each use stays.
            const auto is_alike = [&](const Stamp& held) { return held.use == stamp.use; };
            auto* const first = std::find_if(shared.begin(), shared.end(), is_alike);
            auto* oldest = first == shared.end() ? first : std::find_if(first + 1, shared.end(), is_alike);
            if (oldest == shared.end()) oldest = shared.begin() + 1;
            place = std::copy(oldest + 1, shared.end(), oldest);
            is_lossy = true;
        }
        *place = stamp;
    }
};

using History = IntervalMap<Uses>;

}  // namespace sim
