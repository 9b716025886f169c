// The latest accesses to each byte, as far as a later access can race with them.
#pragma once

#include <array>
#include <tuple>

#include "checks/interval_map.h"
#include "engine/step.h"

namespace sim {

struct Stamp {
    // For a copy from or to GM this is what `actor_of` gives.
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
    // Atomic copies give the same result in either order only if they agree in this.
    uint8_t atomic_mode = 0;

    static constexpr uint32_t kInCache = UINT32_MAX;

    bool is_alike(const Stamp& other) const { return use == other.use && atomic_mode == other.atomic_mode; }

    bool operator==(const Stamp& other) const {
        return std::tie(epoch, block, visible_epoch, site, pipe, use, atomic_mode) ==
               std::tie(other.epoch, other.block, other.visible_epoch, other.site, other.pipe, other.use,
                        other.atomic_mode);
    }
};

struct Uses {
    Stamp write;
    // The reads and atomic copies since then, the latest of each pipe. A write is among them if `write` gave
    // the same bytes with no order between the two.
    std::array<Stamp, 4> shared;
    // For each pipe of the writer's core, the latest epoch in which it may have read what `write` replaced.
    std::array<uint32_t, kPipeCount> read_before{};
    // More cores have used the bytes than there is room for.
    bool is_lossy = false;

    bool operator==(const Uses& other) const {
        return write == other.write && shared == other.shared && read_before == other.read_before &&
               is_lossy == other.is_lossy;
    }

    void share(const Stamp& stamp) {
        auto* place = std::find_if(shared.begin(), shared.end(), [&](const Stamp& held) {
            return held.epoch == 0 ||
                   (held.block == stamp.block && held.pipe == stamp.pipe && held.is_alike(stamp));
        });
        if (place == shared.end()) {
            // The oldest of the same use makes room, and the first of each use stays.
            const auto is_alike = [&](const Stamp& held) { return held.is_alike(stamp); };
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
