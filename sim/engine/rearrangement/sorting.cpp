// Sort32 and MrgSort. Both give records from the highest score down, and keep equal scores in their order.
#include <numeric>

#include "engine/lanes.h"
#include "engine/memory.h"
#include "engine/numbers.h"
#include "engine/rearrangement/families.h"

namespace sim {
namespace {

using msdump_sim::kMergedLists;
using msdump_sim::kRecordBytes;

constexpr uint32_t kSortedAtOnce = 32;
constexpr uint64_t kIndexOffset = 4;
constexpr uint64_t kMaxListLength = 4095;

// A NaN ranks beyond the infinity of its sign.
int32_t rank_at(const Core& core, Type type, uint64_t address) {
    const uint8_t* const score = core.local_memory + address;
    const uint32_t bits =
        type == Type::kHalf ? uint32_t{lane_of<uint16_t>(score, 0)} << 16U : lane_of<uint32_t>(score, 0);
    const auto magnitude = static_cast<int32_t>(bits & INT32_MAX);
    return bits > INT32_MAX ? -magnitude : magnitude;
}

// The first of `sources` is left for what moves. The others are the scores that decided the record's place.
void trace_record(const FlowVisitor& visit, Type type, uint64_t record, uint64_t score, uint64_t index,
                  Element* sources, size_t count) {
    sources[0] = unified_element(type, score);
    visit(unified_element(type, record), sources, count);
    if (type == Type::kHalf) visit(unified_element(Type::kUint16, record + bytes_of(type)), sources, 0);
    sources[0] = unified_element(Type::kUint32, index);
    visit(unified_element(Type::kUint32, record + kIndexOffset), sources, count);
}

// One repeat of a sort.
struct Sorted {
    Sorted(const Core& core, const Step& step, uint64_t repeat)
        : size(bytes_of(step.result.type)),
          records(step.result.address.at + repeat * kSortedAtOnce * kRecordBytes),
          scores(step.sources[0].address.at + repeat * kSortedAtOnce * size),
          indices(step.sources[1].address.at + repeat * kSortedAtOnce * sizeof(uint32_t)) {
        int32_t ranks[kSortedAtOnce];
        for (uint32_t lane = 0; lane < kSortedAtOnce; ++lane)
            ranks[lane] = rank_at(core, step.result.type, scores + lane * size);
        std::iota(order.begin(), order.end(), 0);
        std::sort(order.begin(), order.end(), [&](uint32_t left, uint32_t right) {
            return ranks[left] != ranks[right] ? ranks[left] > ranks[right] : left < right;
        });
    }

    uint64_t score(size_t place) const { return scores + order[place] * size; }
    uint64_t index(size_t place) const { return indices + order[place] * sizeof(uint32_t); }

    uint64_t size, records, scores, indices;
    std::array<uint32_t, kSortedAtOnce> order{};
};

void decode_sort(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    step.active = choose_lanes(core, step, kSortedAtOnce);
    if (step.active.repeats == 0) return;
    for (size_t number = 0; number <= 2; ++number) require_aligned(core, step, step.operand(number));
}

void measure_sort(Core& /*core*/, const Step& step, Footprint& footprint) {
    for (uint8_t number = 1; number <= 2; ++number) {
        const Operand& source = step.operand(number);
        footprint.add(Space::kUnified, Use::kRead, number, source.address.at,
                      step.active.total * bytes_of(source.type));
    }
    footprint.add(Space::kUnified, Use::kWrite, 0, step.result.address.at, step.active.total * kRecordBytes);
}

uint64_t execute_sort(Core& core, const Step& step) {
    for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
        const Sorted sorted(core, step, repeat);
        uint8_t records[kSortedAtOnce][kRecordBytes] = {};
        for (size_t place = 0; place < kSortedAtOnce; ++place) {
            std::memcpy(records[place], core.local_memory + sorted.score(place), sorted.size);
            std::memcpy(records[place] + kIndexOffset, core.local_memory + sorted.index(place),
                        sizeof(uint32_t));
        }
        std::memcpy(core.local_memory + sorted.records, records, sizeof records);
    }
    return 0;
}

void trace_sort(Core& core, const Step& step, const FlowVisitor& visit) {
    for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
        const Sorted sorted(core, step, repeat);
        Element sources[1 + kSortedAtOnce];
        for (size_t lane = 0; lane < kSortedAtOnce; ++lane)
            sources[1 + lane] = unified_element(step.result.type, sorted.scores + lane * sorted.size);
        for (size_t place = 0; place < kSortedAtOnce; ++place) {
            trace_record(visit, step.result.type, sorted.records + place * kRecordBytes, sorted.score(place),
                         sorted.index(place), sources, std::size(sources));
        }
    }
}

bool stops_early(const Step& step) { return step.mode != 0; }

uint64_t length_of(const Step& step, size_t list) {
    return (step.parameters[5] >> list & 1U) != 0 ? lane_of<uint16_t>(&step.parameters[4], list) : 0;
}

uint64_t bytes_per_merge(const Step& step) {
    uint64_t records = 0;
    for (size_t list = 0; list < kMergedLists; ++list) records += length_of(step, list);
    return records * kRecordBytes;
}

// What is left of the lists of one repeat.
struct Lists {
    uint64_t next[kMergedLists];
    uint64_t end[kMergedLists];

    bool has_more(size_t list) const { return next[list] != end[list]; }
};

// `visit` gets the address of a result, that of its source, and the lists. Gives how many records each list
// has given, in 16 bits each.
template <typename Visit>
uint64_t merge(const Core& core, const Step& step, Visit visit) {
    uint64_t result = step.result.address.at;
    uint16_t counts[kMergedLists] = {};
    for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
        Lists lists{};
        int64_t ranks[kMergedLists];
        const auto look_at = [&](size_t list) {
            ranks[list] =
                lists.has_more(list) ? rank_at(core, step.result.type, lists.next[list]) : INT64_MIN;
        };
        for (size_t list = 0; list < kMergedLists; ++list) {
            lists.next[list] = step.parameters[list] + repeat * bytes_per_merge(step);
            lists.end[list] = lists.next[list] + length_of(step, list) * kRecordBytes;
            counts[list] = 0;
            look_at(list);
        }
        for (;; result += kRecordBytes) {
            const size_t best = std::max_element(std::begin(ranks), std::end(ranks)) - ranks;
            if (!lists.has_more(best)) break;
            visit(result, lists.next[best], lists);
            lists.next[best] += kRecordBytes;
            ++counts[best];
            if (stops_early(step) && !lists.has_more(best)) break;
            look_at(best);
        }
    }
    return lane_of<uint64_t>(counts, 0);
}

void decode_merge(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    step.active = choose_lanes(core, step, kSortedAtOnce);
    if (step.active.repeats == 0) return;
    if (step.active.repeats > 1 && (stops_early(step) || step.parameters[5] != low_bits(kMergedLists)))
        fault(core, kFault, step,
              "with more than one repeat, validBit must be 15 and ifExhaustedSuspension must be false");
    require_aligned(core, step, step.result);
    for (size_t list = 0; list < kMergedLists; ++list) {
        if (length_of(step, list) > kMaxListLength) {
            fault(core, kFault, step, "list %zu has %" PRIu64 " records, above the limit of %" PRIu64,
                  list + 1, length_of(step, list), kMaxListLength);
        }
        if (length_of(step, list) != 0 && step.parameters[list] % kRecordBytes != 0)
            fault(core, kMisaligned, step, "list %zu does not start at a multiple of 8 bytes", list + 1);
    }
}

void measure_merge(Core& core, const Step& step, Footprint& footprint) {
    for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
        for (size_t list = 0; list < kMergedLists; ++list) {
            footprint.add(Space::kUnified, Use::kRead, 1,
                          step.parameters[list] + repeat * bytes_per_merge(step),
                          length_of(step, list) * kRecordBytes);
        }
    }
    uint64_t bytes = step.active.repeats * bytes_per_merge(step);
    if (stops_early(step)) {
        require_data(core);
        for (const Range& list : footprint) require_memory(core, step, step.sources[0].address, list);
        bytes = 0;
        merge(core, step, [&](uint64_t /*result*/, uint64_t /*source*/, const Lists& /*lists*/) {
            bytes += kRecordBytes;
        });
    }
    footprint.add(Space::kUnified, Use::kWrite, 0, step.result.address.at, bytes);
}

uint64_t execute_merge(Core& core, const Step& step) {
    // Writing at once could change the lists, and with them the size that was measured.
    std::vector<uint64_t> records;
    const uint64_t counts =
        merge(core, step, [&](uint64_t /*result*/, uint64_t source, const Lists& /*lists*/) {
            records.push_back(lane_of<uint64_t>(core.local_memory + source, 0));
        });
    if (!records.empty())
        std::memcpy(core.local_memory + step.result.address.at, records.data(),
                    records.size() * kRecordBytes);
    set_lane(core.registers + msdump_sim::kMergedCounts, 0, counts);
    return 0;
}

void trace_merge(Core& core, const Step& step, const FlowVisitor& visit) {
    merge(core, step, [&](uint64_t result, uint64_t source, const Lists& lists) {
        Element sources[1 + kMergedLists];
        size_t count = 1;
        for (size_t list = 0; list < kMergedLists; ++list) {
            if (lists.has_more(list)) sources[count++] = unified_element(step.result.type, lists.next[list]);
        }
        trace_record(visit, step.result.type, result, source, source + kIndexOffset, sources, count);
    });
}

}  // namespace

const Family kSorts{decode_sort, measure_sort, execute_sort, trace_sort, first_source};
const Family kMerges{decode_merge, measure_merge, execute_merge, trace_merge, first_source};

}  // namespace sim
