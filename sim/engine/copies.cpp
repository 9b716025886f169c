// Instructions that move rows of bytes: between GM and the chip, within UB, and to or from a register.
#include "engine/copies.h"

#include <cstring>

#include "engine/cube/cube.h"
#include "engine/formulas.h"
#include "engine/memory.h"
#include "engine/numbers.h"
#include "engine/scheduler.h"

namespace sim {
namespace {

constexpr uint64_t kMaxRows = 4095;
constexpr uint64_t kMaxPaddedRowBytes = (1U << 21U) - 1;

bool is_global(const Operand& operand) { return operand.address.space == Space::kGlobal; }

Rows rows_with_gaps(uint64_t count, uint64_t length, uint64_t source_gap, uint64_t result_gap) {
    return {count, length, length + source_gap, length + result_gap, 0, length};
}

// The device moves whole data blocks, and drops the rest without a word.
Rows whole_blocks_of(const Core& core, const Step& step) {
    const uint64_t bytes = step.parameters[0];
    const uint64_t unit = burst_bytes(step.result.address.space);
    const uint64_t copied = bytes / unit * unit;
    if (copied != bytes) {
        warn(core, kDroppedTail, step,
             "the length of %" PRIu64 " bytes is rounded down to a multiple of %" PRIu64
             ", so the bytes from offset %" PRIu64 " are not copied: %s",
             bytes, unit, copied, core.is_cube ? "round the count up" : "use DataCopyPad");
    }
    return rows_with_gaps(1, copied, 0, 0);
}

// A gap counts bytes in GM, and data blocks in UB.
Rows padded_rows(const Core& core, Step& step) {
    const auto& [count, length, source_gap, result_gap, left, right] = step.parameters;
    if (length > kMaxPaddedRowBytes)
        fault(core, kFault, step, "blockLen is %" PRIu64 ", above the limit of %" PRIu64, length,
              kMaxPaddedRowBytes);
    if (is_global(step.result))
        return {count, length, whole_blocks(length) + source_gap * kBlockBytes, length + result_gap,
                0,     length};

    const uint64_t size = bytes_of(step.result.type);
    if (std::max(left, right) * size > kBlockBytes && count != 0 && length != 0) {
        fault(core, kFault, step,
              "the paddings are %" PRIu64 " and %" PRIu64 " bytes, but each may be at most 32 bytes",
              left * size, right * size);
    }
    // With no padding asked for, the device repeats the row's first element, whatever isPad says.
    Operand& filler = step.sources[1];
    if (left + right == 0) {
        filler = {};
    } else if (filler.address.space == Space::kNone) {
        filler = {{core.pad_pattern, 0, 0, 0, Space::kValue}, step.result.type};
    }
    const uint64_t padded = whole_blocks(length + (left + right) * size);
    return {count, length, length + source_gap, padded + result_gap * kBlockBytes, left * size, padded};
}

Rows rows_of(const Core& core, Step& step) {
    const uint64_t* given = step.parameters;
    const uint64_t unit = burst_bytes(step.result.address.space);
    switch (step.operation) {
        case Operation::kCopyBlocks:
            return rows_with_gaps(given[0], given[1] * unit, given[2] * kBlockBytes, given[3] * unit);
        case Operation::kCopyBytes:
            return whole_blocks_of(core, step);
        case Operation::kCopyPadded:
            return padded_rows(core, step);
        case Operation::kFill: {
            uint64_t bytes = 0;
            if (__builtin_mul_overflow(given[0], bytes_of(step.result.type), &bytes))
                fault(core, kFault, step, "the count is %" PRId64 ", which is negative or too large",
                      static_cast<int64_t>(given[0]));
            return rows_with_gaps(1, bytes, 0, 0);
        }
        default:
            return rows_with_gaps(1, given[0], 0, 0);
    }
}

Pipe pipe_between(Space source, Space result) {
    if (source == Space::kGlobal) return Pipe::kMte2;
    if (result == Space::kGlobal || result == Space::kL1) return Pipe::kMte3;
    return result == Space::kFixpipe ? Pipe::kFix : result > Space::kL1 ? Pipe::kMte1 : Pipe::kVector;
}

// The cube core's other paths have calls of their own.
void require_cube_path(const Core& core, const Step& step) {
    const Space source = step.sources[0].address.space;
    const Space result = step.result.address.space;
    const bool is_to_table = source == Space::kL1 && (result == Space::kBias || result == Space::kFixpipe);
    if (is_to_table) return cube::require_operand(core, step, step.result, "dst", {result});
    if ((source == Space::kGlobal && result == Space::kL1) ||
        (source == Space::kL1 && result == Space::kGlobal))
        return;
    fault(core, kFault, step, "an Atlas A2 has no plain copy from %s to %s%s", name_of(source),
          name_of(result),
          source == Space::kL0C                            ? ": use Fixpipe"
          : result == Space::kL0A || result == Space::kL0B ? ": use LoadData"
                                                           : "");
}

void decode(Core& core, Step& step) {
    const Operand& source = step.sources[0];
    step.pipe = pipe_between(source.address.space, step.result.address.space);
    if (is_global(step.result) && step.operation != Operation::kFill) step.atomic = core.atomic;
    // DataCopyPad takes any address in GM, but DataCopy only that of a whole element.
    const Operand& global = is_global(source) ? source : step.result;
    if ((step.operation == Operation::kCopyBlocks || step.operation == Operation::kCopyBytes) &&
        is_global(global) && (global.address.at & (bytes_of(global.type) - 1)) != 0) {
        warn(core, kMisaligned, step,
             "a GM operand starts at an address that is not a multiple of its %" PRIu64 "-byte elements",
             bytes_of(global.type));
    }
    step.rows = rows_of(core, step);
    if (step.rows.count > kMaxRows)
        fault(core, kFault, step, "blockCount is %" PRIu64 ", above the limit of %" PRIu64, step.rows.count,
              kMaxRows);
    if (step.rows.length == 0) step.rows.count = 0;
    if (step.rows.count == 0 || step.operation == Operation::kCopyRegister) return;
    if (core.is_cube) require_cube_path(core, step);
    require_aligned(core, step, step.result);
    require_aligned(core, step, source);
}

void measure(Core& /*core*/, const Step& step, Footprint& footprint) {
    const Rows& rows = step.rows;
    const Address& source = step.sources[0].address;
    const Address& result = step.result.address;
    for (uint64_t row = 0; row < rows.count && source.space != Space::kValue; ++row)
        footprint.add(source.space, Use::kRead, 1, source.at + row * rows.source_pitch, rows.length);
    const Use use = step.atomic.operation ? Use::kAtomic : Use::kWrite;
    for (uint64_t row = 0; row < rows.count; ++row)
        footprint.add(result.space, use, 0, result.at + row * rows.result_pitch, rows.result_length);
}

void repeat_element(uint8_t* row, uint64_t from, uint64_t to, const void* element, uint64_t size) {
    for (uint64_t at = from; at < to; ++at) row[at] = static_cast<const uint8_t*>(element)[at & (size - 1)];
}

void copy_row_in(Core& core, const Step& step, uint8_t* target, uint64_t source) {
    const Rows& rows = step.rows;
    const bool may_defer = rows.count == 1 && rows.result_length == rows.length &&
                           core.scheduler->is_parallel() && !core.is_cube && core.cube == nullptr &&
                           allocation_of(core, step.sources[0].address, source).holds(source, rows.length);
    if (!may_defer || !core.deferred.add(step.result.address.at, source, rows.length))
        read_global(core, step.sources[0].address, source, target + rows.left_padding, rows.length);
    core.read_ahead.expect_after(reinterpret_cast<const uint8_t*>(source), rows.length);
    if (rows.result_length == rows.length) return;
    const Address& value = step.sources[1].address;
    const void* filler = value.space == Space::kValue ? static_cast<const void*>(&value.at) : target;
    repeat_element(target, 0, rows.left_padding, filler, bytes_of(step.result.type));
    repeat_element(target, rows.left_padding + rows.length, rows.result_length, filler,
                   bytes_of(step.result.type));
}

uint64_t execute(Core& core, const Step& step) {
    const Rows& rows = step.rows;
    const Address& source = step.sources[0].address;
    for (uint64_t row = 0; row < rows.count; ++row) {
        uint8_t* target =
            memory_at(core, step.result.address.space, step.result.address.at + row * rows.result_pitch);
        const uint64_t from = source.at + row * rows.source_pitch;
        if (source.space == Space::kValue) {
            repeat_element(target, 0, rows.length, &source.at, bytes_of(step.result.type));
        } else if (source.space == Space::kGlobal) {
            copy_row_in(core, step, target, from);
        } else if (step.atomic.operation) {
            combine_row(*step.atomic.operation, step.atomic.type, target, core.local_memory + from,
                        rows.length);
        } else if (is_global(step.result)) {
            map_by_reading(target, rows.length);
            std::memcpy(target, core.local_memory + from, rows.length);
            core.read_ahead.expect_after(target, rows.length);
        } else {
            std::memmove(target, memory_at(core, source.space, from), rows.length);
        }
    }
    return 0;
}

void trace(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    const Rows& rows = step.rows;
    const Address& source = step.sources[0].address;
    Type type = step.atomic.operation ? step.atomic.type : step.result.type;
    if (rows.length % bytes_of(type) != 0) type = Type::kUint8;
    for (uint64_t row = 0; row < rows.count; ++row) {
        const uint64_t from = source.at + row * rows.source_pitch;
        for (uint64_t at = 0; at < rows.result_length; at += bytes_of(type)) {
            const Element result{step.result.address.space, type,
                                 (step.result.address.at + row * rows.result_pitch + at) * 8};
            const bool is_padding = at - rows.left_padding >= rows.length;
            const Operand& filler = step.sources[source.space == Space::kValue ? 0 : 1];
            const bool is_given =
                filler.address.space == Space::kValue && (is_padding || source.space == Space::kValue);
            const Element sources[] = {
                is_given
                    ? value_element(filler)
                    : Element{source.space, type, (from + (is_padding ? 0 : at - rows.left_padding)) * 8},
                result};
            visit(result, sources, step.atomic.operation ? 2 : 1);
        }
    }
}

std::optional<double> compute_widely(const Step& step, const double* sources, size_t /*count*/) {
    if (!step.atomic.operation) return sources[0];
    const double* rows[] = {sources, sources + 1, sources};
    double result = 0;
    compute_reals(*step.atomic.operation, rows, &result, 1);
    return result;
}

}  // namespace

void combine_row(Operation operation, Type type, uint8_t* target, const uint8_t* source, uint64_t bytes) {
    with_type(type, [&](auto zero) {
        using Stored = decltype(zero);
        for (uint64_t index = 0; index < bytes / sizeof(Stored); ++index) {
            auto held = lane_of<Stored>(target, index);
            const auto given = lane_of<Stored>(source, index);
            if (operation != Operation::kAdd) {
                if (operation == Operation::kMaximum ? given > held : given < held) held = given;
            } else if constexpr (std::is_integral_v<Stored>) {
                __builtin_add_overflow(held, given, &held);
            } else {
                held = held + given;
            }
            set_lane(target, index, held);
        }
    });
}

const Family kCopies{decode, measure, execute, trace, compute_widely};

}  // namespace sim
