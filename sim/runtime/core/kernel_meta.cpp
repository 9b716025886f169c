#include "runtime/core/kernel_meta.h"

#include <endian.h>

namespace sim {
namespace {

constexpr size_t kRecordHeaderSize = 4;

enum KernelRecord : uint16_t {
    kKindRecord = 1,
    kCrossCoreSyncRecord = 2,
    kRatioRecord = 3,
    kDfxRecord = 4,
    kEntryRecord = 14,
    kScheduleRecord = 18,
};

// A record that overruns its section ends the list without an error, as in CANN.
template <typename Visit>
void for_each_record(std::string_view section, Visit visit) {
    while (section.size() > kRecordHeaderSize) {
        const size_t size = read_at<uint16_t>(section, 2);
        if (size > section.size() - kRecordHeaderSize) return;
        visit(read_at<uint16_t>(section, 0), section.substr(kRecordHeaderSize, size));
        section.remove_prefix(kRecordHeaderSize + size);
    }
}

// CANN counts one for the overflow slot, then the argument records in all but the last four bytes of the
// payload. A record that ends with the payload is thereby left out.
uint32_t count_parameters(std::string_view dfx) {
    constexpr uint16_t kArgumentRecord = 5;
    if (dfx.size() < kRecordHeaderSize) return 0;
    dfx.remove_suffix(kRecordHeaderSize);
    uint32_t count = 1;
    while (dfx.size() > kRecordHeaderSize) {
        const size_t size = kRecordHeaderSize + be16toh(read_at<uint16_t>(dfx, 2)) * sizeof(uint64_t);
        if (size > dfx.size()) break;
        if (be16toh(read_at<uint16_t>(dfx, 0)) == kArgumentRecord) ++count;
        dfx.remove_prefix(size);
    }
    return count;
}

void apply_record(KernelMeta& meta, uint16_t type, std::string_view payload) {
    switch (type) {
        case kKindRecord:
            meta.kind = read_at<CoreKind>(payload, 0);
            break;
        case kCrossCoreSyncRecord:
            meta.cross_core_sync = read_at<uint32_t>(payload, 0) == 1;
            break;
        case kRatioRecord:
            meta.cube_share = read_at<uint16_t>(payload, 0);
            meta.vector_share = read_at<uint16_t>(payload, 2);
            break;
        case kDfxRecord:
            meta.parameter_count = count_parameters(payload);
            break;
        case kEntryRecord:
            meta.found_by_key = read_at<uint8_t>(payload, 0) == 0;
            meta.entry_number = read_at<uint64_t>(payload, 4);
            break;
        case kScheduleRecord:
            meta.schedule_mode = read_at<uint32_t>(payload, 0);
            break;
        default:
            break;
    }
}

}  // namespace

KernelMeta read_kernel_meta(const Elf& elf, const std::string& symbol) {
    KernelMeta meta;
    const auto section = elf.sections.find(".ascend.meta." + symbol);
    if (section == elf.sections.end()) return meta;
    meta.parameter_count = 0;
    for_each_record(section->second,
                    [&](uint16_t type, std::string_view payload) { apply_record(meta, type, payload); });
    return meta;
}

bool takes_sync_address_as_global(const Elf& elf) {
    constexpr uint16_t kWantedFromRuntime = 4;
    constexpr uint32_t kSyncAddress = 2;
    bool wanted = false;
    const auto [first, last] = elf.sections.equal_range(".ascend.meta");
    for (auto section = first; section != last; ++section) {
        for_each_record(section->second, [&](uint16_t type, std::string_view payload) {
            if (type == kWantedFromRuntime && read_at<uint32_t>(payload, 0) == kSyncAddress) wanted = true;
        });
    }
    return wanted;
}

}  // namespace sim
