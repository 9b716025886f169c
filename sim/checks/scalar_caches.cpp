#include "checks/scalar_caches.h"

namespace sim {
namespace {

constexpr uint64_t kLineBytes = kChip.cache_line_bytes;
static_assert(kLineBytes == 64, "a word has a bit for each byte of a line");

uint64_t line_of(uint64_t address) { return address / kLineBytes * kLineBytes; }

uint64_t bytes_in(uint64_t line, const Range& range) {
    return low_bits(range.end() - line) & ~low_bits(range.start > line ? range.start - line : 0);
}

}  // namespace

void ScalarCaches::on_access(const Core& core, const Step& step, const Range& range, const Stamp& stamp,
                             bool is_racing, bool is_poll) {
    const bool is_scalar = step.pipe == Pipe::kScalar;
    if (range.use != Use::kRead) {
        has_seen_store_ |= is_scalar;
        if (has_seen_store_) {
            const bool repeats_a_store = is_scalar && is_racing && is_stored_by_others(core, range);
            check_neighbours(core, step, line_of(range.start), range.start, repeats_a_store);
            check_neighbours(core, step, range.end(), line_of(range.end() + kLineBytes - 1), repeats_a_store);
        }
        for (auto at = lines_.lower_bound({line_of(range.start), 0});
             at != lines_.end() && at->first.first < range.end(); ++at) {
            if (is_scalar && at->first.second == core.block) continue;
            at->second.stale |= bytes_in(at->first.first, range);
            at->second.staled_by = stamp;
        }
    }
    for (uint64_t address = line_of(range.start); is_scalar && address < range.end(); address += kLineBytes) {
        const auto [line, is_new] = fill(core, address);
        const uint64_t bytes = bytes_in(address, range);
        if (is_new && !is_poll) {
            note_running_writes(core, step, address, line);
            line.stale &= ~bytes;
        }
        if (range.use != Use::kRead) {
            line.dirty |= bytes;
            line.stale &= ~bytes;
        }
        // A store will write the line's other bytes back too.
        const uint64_t old = range.use == Use::kRead ? line.stale & bytes : line.stale;
        const Stamp& writer = line.staled_by;
        const bool is_ordered = writer.epoch <= clocks_.known(core, Pipe::kScalar, writer.block, writer.pipe);
        if (old != 0 && !is_racing && (range.use == Use::kRead || is_ordered)) {
            reports_.stale_line(core, step,
                                {Space::kGlobal, range.use, address + __builtin_ctzll(old),
                                 address + kLineBytes - __builtin_clzll(old), writer});
        }
    }
}

// Two writes to other bytes of one line collide if either is a scalar store.
void ScalarCaches::check_neighbours(const Core& core, const Step& step, uint64_t start, uint64_t end,
                                    bool repeats_a_store) {
    if (start == end) return;
    history_.visit(start, end, [&](uint64_t from, uint64_t to, const Uses& uses) {
        const auto check = [&](const Stamp& other) {
            if (other.epoch == 0 || other.use == Use::kRead ||
                (other.pipe != Pipe::kScalar && step.pipe != Pipe::kScalar))
                return;
            const bool is_own_store = other.block == core.block && other.pipe == Pipe::kScalar;
            const bool collides = is_own_store
                                      ? step.pipe != Pipe::kScalar && other.visible_epoch == Stamp::kInCache
                                      : may_be_running(core, step, other);
            if (!collides) return;
            const Conflict conflict{Space::kGlobal, Use::kWrite, from, to, other};
            if (!repeats_a_store || other.pipe != Pipe::kScalar)
                return reports_.shared_line(core, step, conflict);
            Sharing& sharing =
                sharings_.try_emplace({line_of(from), core.block}, Sharing{step, conflict, 0}).first->second;
            sharing.bytes |= bytes_in(line_of(from), {Space::kGlobal, Use::kWrite, 0, from, to - from});
        };
        check(uses.write);
        std::for_each(uses.shared.begin(), uses.shared.end(), check);
    });
}

bool ScalarCaches::is_stored_by_others(const Core& core, const Range& range) const {
    uint64_t bytes = 0;
    history_.visit(range.start, range.end(), [&](uint64_t from, uint64_t to, const Uses& uses) {
        if (uses.write.epoch != 0 && uses.write.pipe == Pipe::kScalar && uses.write.block != core.block)
            bytes += to - from;
    });
    return bytes == range.bytes;
}

bool ScalarCaches::holds_store(const Core& core) const {
    const std::deque<uint64_t>& held = held_[core.slot];
    return std::any_of(held.begin(), held.end(),
                       [&](uint64_t line) { return lines_.at({line, core.block}).dirty != 0; });
}

bool ScalarCaches::may_be_running(const Core& core, const Step& step, const Stamp& write) const {
    // The compiler is taken to put a flag between a copy and a tensor's scalar access to the same line.
    if (write.block == core.block && has_auto_sync_ && !step.is_raw) return false;
    return write.visible_epoch > clocks_.known(core, step.pipe, write.block, write.pipe);
}

// The line may be fetched before such a write lands, and then keeps the old bytes.
void ScalarCaches::note_running_writes(const Core& core, const Step& step, uint64_t address, Line& line) {
    history_.visit(address, address + kLineBytes, [&](uint64_t from, uint64_t to, const Uses& uses) {
        const auto note = [&](const Stamp& other) {
            if (other.epoch == 0 || other.use == Use::kRead || !may_be_running(core, step, other)) return;
            line.stale |= bytes_in(address, {Space::kGlobal, other.use, 0, from, to - from});
            line.staled_by = other;
        };
        note(uses.write);
        std::for_each(uses.shared.begin(), uses.shared.end(), note);
    });
}

std::pair<ScalarCaches::Line&, bool> ScalarCaches::fill(const Core& core, uint64_t line) {
    const auto [found, is_new] = lines_.try_emplace({line, core.block});
    std::deque<uint64_t>& held = held_[core.slot];
    if (is_new) held.push_back(line);
    if (held.size() > kChip.cache_lines) {
        write_back(core, held.front());
        held.pop_front();
    }
    return {found->second, is_new};
}

void ScalarCaches::write_back(const Core& core, uint64_t line) {
    const auto found = lines_.find({line, core.block});
    const uint64_t dirty = found->second.dirty;
    lines_.erase(found);
    // Writing the line back undoes nothing if this core has stored all those bytes too.
    if (const auto shared = sharings_.extract({line, core.block});
        shared && (shared.mapped().bytes & ~dirty) != 0)
        reports_.shared_line(core, shared.mapped().step, shared.mapped().conflict);
    if (dirty == 0) return;
    history_.update(line + __builtin_ctzll(dirty), line + kLineBytes - __builtin_clzll(dirty),
                    [&](Uses& uses) {
                        const auto publish = [&](Stamp& stamp) {
                            if (stamp.block == core.block && stamp.visible_epoch == Stamp::kInCache)
                                stamp.visible_epoch = clocks_.epoch(core, Pipe::kScalar);
                        };
                        publish(uses.write);
                        std::for_each(uses.shared.begin(), uses.shared.end(), publish);
                    });
}

void ScalarCaches::clean(const Core& core, uint64_t address) {
    std::deque<uint64_t>& held = held_[core.slot];
    if (address == 0) {
        for (; !held.empty(); held.pop_front()) write_back(core, held.front());
    } else if (const auto found = std::find(held.begin(), held.end(), line_of(address));
               found != held.end()) {
        write_back(core, *found);
        held.erase(found);
    }
}

}  // namespace sim
