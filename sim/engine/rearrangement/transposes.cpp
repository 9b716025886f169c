// TransDataTo5HD, which transposes sixteen data blocks that may lie anywhere, and Transpose of whole
// matrices.
#include "engine/lanes.h"
#include "engine/memory.h"
#include "engine/numbers.h"
#include "engine/rearrangement/families.h"

namespace sim {
namespace {

using msdump_sim::kListedBlocks;

// Decoding leaves each list as sixteen block numbers of 16 bits: the result's in `latched`, and the source's
// in `parameters`.
class ListedBlocks {
public:
    ListedBlocks(const Step& step, uint8_t number)
        : numbers_(number == 0 ? step.latched : step.parameters),
          stride_(step.operand(number).strides.repeat),
          // The device adds the stride once if there is only one repeat.
          first_repeat_(step.active.repeats == 1 ? 1 : 0) {
        const bool is_bytes = bytes_of(step.result.type) == 1;
        const uint8_t high_half = number == 0 ? msdump_sim::kToHighHalf : msdump_sim::kFromHighHalf;
        bytes_ = is_bytes ? kBlockBytes / 2 : kBlockBytes;
        skipped_ = is_bytes && (step.mode & high_half) != 0 ? bytes_ : 0;
    }

    // Bytes use only half of each block.
    uint64_t bytes() const { return bytes_; }

    uint64_t start(uint64_t repeat, size_t place) const {
        return (lane_of<uint16_t>(numbers_, place) + (first_repeat_ + repeat) * stride_) * kBlockBytes +
               skipped_;
    }

    // The address of an element, counted through the blocks of a repeat.
    uint64_t element(uint64_t repeat, uint64_t position, uint64_t size) const {
        return start(repeat, position * size / bytes_) + position * size % bytes_;
    }

private:
    const uint64_t* numbers_;
    uint64_t stride_;
    uint64_t first_repeat_;
    uint64_t bytes_;
    uint64_t skipped_;
};

constexpr uint64_t columns_for(uint64_t size) { return size == sizeof(uint32_t) ? 8 : 16; }

void keep_list(const Core& core, const Step& step, const char* name, const uint64_t* addresses,
               uint64_t* kept) {
    for (size_t place = 0; place < kListedBlocks; ++place) {
        if (addresses[place] >= kChip.unified_bytes)
            fault(core, kFault, step, "entry %zu of the %s list is not an address in UB", place, name);
        if (addresses[place] % kBlockBytes != 0) {
            fault(core, kMisaligned, step,
                  "entry %zu of the %s list is byte %" PRIu64 " of UB, which is not a multiple of 32", place,
                  name, addresses[place]);
        }
        set_lane(kept, place, static_cast<uint16_t>(addresses[place] / kBlockBytes));
    }
}

void decode_blocks(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    step.active = choose_lanes(core, step, kListedBlocks);
    const auto& lists = *reinterpret_cast<const msdump_sim::BlockLists*>(step.parameters[0]);
    step.parameters[0] = 0;
    if (step.active.repeats == 0) return;
    keep_list(core, step, "destination", lists.results, step.latched);
    keep_list(core, step, "source", lists.sources, step.parameters);
}

void measure_blocks(Core& /*core*/, const Step& step, Footprint& footprint) {
    for (const uint8_t number : {1, 0}) {
        const ListedBlocks blocks(step, number);
        // This order lets neighbours join into one range.
        const bool is_along_repeats = step.operand(number).strides.repeat == 1;
        const uint64_t repeats = step.active.repeats;
        for (uint64_t block = 0; block < repeats * kListedBlocks; ++block) {
            const uint64_t start = is_along_repeats
                                       ? blocks.start(block % repeats, block / repeats)
                                       : blocks.start(block / kListedBlocks, block % kListedBlocks);
            footprint.add(Space::kUnified, number == 0 ? Use::kWrite : Use::kRead, number, start,
                          blocks.bytes());
        }
    }
}

template <typename Bits>
void transpose_blocks(Core& core, const Step& step) {
    constexpr uint64_t kColumns = columns_for(sizeof(Bits));
    constexpr uint64_t kBytes = kColumns * sizeof(Bits);
    const ListedBlocks results(step, 0);
    const ListedBlocks sources(step, 1);
    for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
        Bits turned[kColumns * kListedBlocks];
        for (size_t row = 0; row < kListedBlocks; ++row) {
            const uint8_t* const source = core.local_memory + sources.start(repeat, row);
            for (size_t column = 0; column < kColumns; ++column)
                turned[column * kListedBlocks + row] = lane_of<Bits>(source, column);
        }
        for (size_t place = 0; place < kListedBlocks; ++place)
            std::memcpy(core.local_memory + results.start(repeat, place), turned + place * kColumns, kBytes);
    }
}

uint64_t execute_blocks(Core& core, const Step& step) {
    const uint64_t size = bytes_of(step.result.type);
    (size == 1   ? transpose_blocks<uint8_t>
     : size == 2 ? transpose_blocks<uint16_t>
                 : transpose_blocks<uint32_t>)(core, step);
    return 0;
}

void trace_blocks(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    const Type type = step.result.type;
    const uint64_t size = bytes_of(type);
    const uint64_t columns = columns_for(size);
    const ListedBlocks results(step, 0);
    const ListedBlocks sources(step, 1);
    for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
        for (uint64_t position = 0; position < columns * kListedBlocks; ++position) {
            const Element source = unified_element(
                type, sources.start(repeat, position % kListedBlocks) + position / kListedBlocks * size);
            visit(unified_element(type, results.element(repeat, position, size)), &source, 1);
        }
    }
}

uint64_t matrices_bytes(const Step& step) {
    return step.parameters[0] * step.parameters[1] * step.parameters[2] * bytes_of(step.result.type);
}

// `visit` gets the addresses of the result and of the source.
template <typename Visit>
void for_each_transposed(const Step& step, Visit visit) {
    const uint64_t size = bytes_of(step.result.type);
    const uint64_t rows = step.parameters[1];
    const uint64_t columns = step.parameters[2];
    uint64_t result = step.result.address.at;
    for (uint64_t matrix = 0; matrix < step.parameters[0]; ++matrix) {
        for (uint64_t column = 0; column < columns; ++column) {
            for (uint64_t row = 0; row < rows; ++row, result += size)
                visit(result, step.sources[0].address.at + ((matrix * rows + row) * columns + column) * size);
        }
    }
}

void decode_matrices(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    step.active.repeats = (matrices_bytes(step) + kRepeatBytes - 1) / kRepeatBytes;
    for (size_t number = 0; number <= 1; ++number) require_aligned(core, step, step.operand(number));
}

void measure_matrices(Core& /*core*/, const Step& step, Footprint& footprint) {
    footprint.add(Space::kUnified, Use::kRead, 1, step.sources[0].address.at, matrices_bytes(step));
    footprint.add(Space::kUnified, Use::kWrite, 0, step.result.address.at, matrices_bytes(step));
}

uint64_t execute_matrices(Core& core, const Step& step) {
    for_each_transposed(step, [&](uint64_t result, uint64_t source) {
        std::memmove(core.local_memory + result, core.local_memory + source, bytes_of(step.result.type));
    });
    return 0;
}

void trace_matrices(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    for_each_transposed(step, [&](uint64_t result, uint64_t source) {
        const Element element = unified_element(step.result.type, source);
        visit(unified_element(step.result.type, result), &element, 1);
    });
}

}  // namespace

const Family kBlockTransposes{decode_blocks, measure_blocks, execute_blocks, trace_blocks, first_source};
const Family kMatrixTransposes{decode_matrices, measure_matrices, execute_matrices, trace_matrices,
                               first_source};

}  // namespace sim
