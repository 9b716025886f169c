#include "checks/local_bounds.h"

#include "engine/faults.h"

namespace sim {
namespace {

std::string describe(const char* verb, const Address& buffer, uint64_t start, uint64_t bytes) {
    return verb + std::to_string(bytes) + " bytes at offset " +
           std::to_string(static_cast<int64_t>(start - buffer.origin)) + " of " + article_of(buffer.space) +
           " " + name_of(buffer.space) + " buffer of " + std::to_string(buffer.size) + " bytes";
}

}  // namespace

void LocalBounds::check(const Core& core, const Step& step, const Range& range) {
    const Address& buffer = step.operand(range.operand).address;
    const uint64_t start = std::clamp(buffer.origin, range.start, range.end());
    const uint64_t end = std::clamp(buffer.origin + buffer.size, range.start, range.end());
    if (range.start < start) check_outside(core, step, range, range.start, start);
    if (start < end && !spills_[core.slot].empty()) check_inside(core, step, range, start, end);
    if (end < range.end()) check_outside(core, step, range, end, range.end());
}

void LocalBounds::check_inside(const Core& core, const Step& step, const Range& range, uint64_t start,
                               uint64_t end) {
    if (range.use != Use::kRead) {
        std::vector<std::pair<uint64_t, uint64_t>> lost;
        spills_[core.slot].visit(start, end, [&](uint64_t from, uint64_t to, const Spill& spill) {
            if (!spill.is_lost) lost.emplace_back(from, to);
        });
        for (const auto& [from, to] : lost)
            spills_[core.slot].update(from, to, [](Spill& spill) { spill.is_lost = true; });
        return;
    }
    spills_[core.slot].visit(start, end, [&](uint64_t from, uint64_t to, const Spill& spill) {
        if (!spill.is_on_data || spill.is_lost) return;
        const int finding =
            observations_.add({{kOutOfBoundsWrite, Severity::kError, spill.site, step.site}}, [&] {
                return prefix_of(core.block, observations_.sites()[spill.site].call) +
                       describe("writes ", spill.buffer, spill.start, spill.bytes) +
                       " and overwrites data of another buffer that " + step.call + " reads (" + kOtherPlace +
                       ")";
            });
        suspect(core, step, finding, from, to);
    });
}

void LocalBounds::check_outside(const Core& core, const Step& step, const Range& range, uint64_t start,
                                uint64_t end) {
    const Address& buffer = step.operand(range.operand).address;
    const bool is_read = range.use == Use::kRead;
    const Finding kind{is_read ? kOutOfBoundsRead : kOutOfBoundsWrite,
                       is_read ? Severity::kWarning : Severity::kNote, step.site};
    const int finding = observations_.add({kind}, [&] {
        return prefix_of(core.block, step.call) +
               describe(is_read ? "reads " : "writes ", buffer, range.start, range.bytes) +
               (is_read ? "" : ", but overwrites no data that the kernel still needs");
    });
    if (is_read) {
        suspect(core, step, finding, start, end);
        return check_lost_spills(core, step, buffer, start, end);
    }

    IntervalMap<bool> data;
    races_.local_history(core).visit(start, end, [&](uint64_t from, uint64_t to, const Uses& uses) {
        data.assign(from, to, uses.write.epoch != 0);
    });
    IntervalMap<Spill>& spills = spills_[core.slot];
    spills.visit(start, end, [&](uint64_t from, uint64_t to, const Spill& earlier) {
        data.assign(from, to, earlier.is_on_data || earlier.is_lost);
    });
    Spill spill{step.site, buffer, range.start, range.bytes, false};
    spills.assign(start, end, spill);
    data.visit(start, end, [&](uint64_t from, uint64_t to, bool is_data) {
        spill.is_on_data = is_data;
        spills.assign(from, to, spill);
    });
}

void LocalBounds::check_lost_spills(const Core& core, const Step& step, const Address& buffer, uint64_t start,
                                    uint64_t end) {
    spills_[core.slot].visit(start, end, [&](uint64_t from, uint64_t to, const Spill& spill) {
        if (!spill.is_lost || spill.buffer.origin != buffer.origin) return;
        const int finding =
            observations_.add({{kOutOfBoundsWrite, Severity::kError, spill.site, step.site}}, [&] {
                return prefix_of(core.block, observations_.sites()[spill.site].call) +
                       describe("writes ", spill.buffer, spill.start, spill.bytes) +
                       ", and the next buffer overwrites that part before " + step.call + " reads it (" +
                       kOtherPlace + ")";
            });
        suspect(core, step, finding, from, to);
    });
}

void LocalBounds::suspect(const Core& core, const Step& step, int finding, uint64_t start, uint64_t end) {
    const uint32_t epoch = clocks_.epoch(core, step.pipe);
    suspects_.add({finding, core.block, step.pipe, Space::kUnified, epoch, epoch,
                   observations_.sites()[step.site].key, start, end});
}

}  // namespace sim
