#include "checks/instruction_log.h"

#include <cmath>

#include "engine/digest.h"
#include "engine/memory.h"

namespace sim {
namespace {

// 56 bytes each.
constexpr uint64_t kMaxRecords = uint64_t{1} << 21U;
// No flag of the kernel has this number.
constexpr uint64_t kAutomaticFlag = kFlagCount;

// A product of m by k and k by n fractals has a result of m by n tiles, so the three sizes multiply to the
// square of mkn.
uint64_t fractal_products(const Footprint& footprint) {
    constexpr double kFractalBytes = 512;
    constexpr double kTileBytes = 1024;
    double left = 0;
    double right = 0;
    double result = 0;
    for (const Range& range : footprint) {
        const auto bytes = static_cast<double>(range.bytes);
        if (range.space == Space::kL0A) left += bytes;
        if (range.space == Space::kL0B) right += bytes;
        if (range.use != Use::kRead) result += bytes;
    }
    return std::llround(std::sqrt(std::ceil(left / kFractalBytes) * std::ceil(right / kFractalBytes) *
                                  std::ceil(result / kTileBytes)));
}

}  // namespace

void InstructionLog::write(const Record& record) {
    if (++count_ > kMaxRecords + 1) return;
    const Record cut{record.block, 0, Kind::kCut, Pipe::kScalar};
    file_.write(reinterpret_cast<const char*>(count_ > kMaxRecords ? &cut : &record), sizeof record);
}

void InstructionLog::add(Core& core, const Step& step, const Footprint& footprint) {
    Record record{core.block,
                  step.site,
                  Kind::kStep,
                  step.pipe,
                  false,
                  step.sources[0].address.space,
                  step.result.address.space,
                  step.result.type,
                  step.operation};
    record.token = core.peak_bytes;
    record.work = step.family == &kScalars   ? 1
                  : step.pipe == Pipe::kCube ? fractal_products(footprint)
                  : step.family == &kCopies  ? step.rows.count
                                             : step.active.repeats;
    for (const Range& range : footprint) {
        if (range.use == Use::kRead) continue;
        // A raw store is not held against an allocation, and has happened by now.
        const uint8_t* const bytes = memory_at(core, range.space, range.start);
        if (record.bytes == 0)
            record.first_value = value_at(core, {range.space, step.result.type, range.start * 8});
        record.digest = mixed(record.digest, digest_of(bytes, range.bytes));
        record.bytes += range.bytes;
    }
    if (step.family == &kScalars) record.bytes = step.parameters[0];
    if (step.family == &kCopies) record.bytes = step.rows.count * step.rows.length;
    write(record);
}

void InstructionLog::add(const Core& core, const Sync& sync, bool is_automatic) {
    Record record{core.block, sync.site, static_cast<Kind>(sync.kind), sync.pipe, is_automatic};
    record.token = sync.token;
    write(record);
}

void InstructionLog::add_automatic(const Core& core, Site site, Pipe source, Pipe destination) {
    if (source == destination) return add(core, {Sync::Kind::kBarrier, source, 0, site}, true);
    add(core, {Sync::Kind::kSet, source, kAutomaticFlag, site}, true);
    add(core, {Sync::Kind::kWait, destination, kAutomaticFlag, site}, true);
}

void InstructionLog::end_block(const Core& core) {
    Record record{core.block, 0, Kind::kEndOfBlock, Pipe::kScalar};
    record.token = core.peak_bytes;
    write(record);
}

}  // namespace sim
