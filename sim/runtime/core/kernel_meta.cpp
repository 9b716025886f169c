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
    kVectorTypeRecord = 12,
    kEntryRecord = 14,
    kTableRecord = 16,
    kParameterRecord = 17,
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
        case kVectorTypeRecord: {
            constexpr uint32_t kSimtOnly = 3;
            constexpr uint32_t kSimdAndSimt = 4;
            const auto vector_type = read_at<uint32_t>(payload, 0);
            meta.is_simt = vector_type == kSimtOnly || vector_type == kSimdAndSimt;
            break;
        }
        case kTableRecord:
            meta.has_table = true;
            meta.table.count = read_at<uint32_t>(payload, 0);
            meta.table.block_size = read_at<uint64_t>(payload, 4);
            break;
        case kParameterRecord:
            meta.table.places[read_at<uint32_t>(payload, 4)] = read_at<ParameterTable::Place>(payload, 8);
            break;
        case kScheduleRecord:
            meta.schedule_mode = read_at<uint32_t>(payload, 0);
            break;
        default:
            break;
    }
}

// The ArgumentLayout of ascendc/entry.h. An .ascend.meta section would change the size of argument handles.
void read_compiled_table(KernelMeta& meta, const Elf& elf, const std::string& symbol) {
    const auto section = elf.sections.find(".msdump.params." + symbol);
    if (section == elf.sections.end()) return;
    meta.has_table = true;
    meta.table.count = read_at<uint32_t>(section->second, 0);
    meta.table.block_size = read_at<uint32_t>(section->second, 4);
    for (size_t index = 0; index < meta.table.count; ++index)
        meta.table.places[index] = read_at<ParameterTable::Place>(section->second, 8 + 8 * index);
}

}  // namespace

ParameterTable::Place ParameterTable::at(size_t index) const {
    const auto found = places.find(index);
    if (index >= count || found == places.end())
        fail(ACL_ERROR_RT_PARAM_INVALID, "the kernel's metadata describes no parameter %zu", index);
    const Place place = found->second;
    require(uint64_t{place.offset} + place.size <= block_size,
            "the kernel's metadata puts a parameter outside the argument block");
    return place;
}

KernelMeta read_kernel_meta(const Elf& elf, const std::string& symbol) {
    KernelMeta meta;
    read_compiled_table(meta, elf, symbol);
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
