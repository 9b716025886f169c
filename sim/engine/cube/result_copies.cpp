// The copy out of L0C, which the calls name Fixpipe.
#include <algorithm>

#include "engine/copies.h"
#include "engine/cube/quantisation.h"
#include "engine/cube/unit_flags.h"

namespace sim::cube {
namespace {

constexpr uint64_t kMaxColumns = 4095;
constexpr uint64_t kMaxRowMajorRows = 8192;

enum Latched : uint8_t { kMatrices, kWord };

// Up to 16 columns of every row.
struct Strip {
    uint64_t column;
    uint64_t width;
    uint64_t from;
    uint64_t to;
    uint64_t result_pitch;
};

struct Geometry : ResultCopy {
    explicit Geometry(const Step& step)
        : ResultCopy(parameters_of<ResultCopy>(step)),
          size(bytes_of(step.result.type)),
          matrices(m == 0 || n == 0 ? 0
                   : is_row_major   ? step.latched[kMatrices] & 0xffffU
                                    : 1),
          source_matrix_pitch((step.latched[kMatrices] >> 16U & 0xffffU) * kSumTileBytes),
          result_matrix_pitch((step.latched[kMatrices] >> 32U & 0xffffU) * size),
          width(splits_channels ? kSide / 2 : kSide),
          columns(is_row_major ? n : parts(n, width) * width),
          from(step.sources[0].address.at),
          to(step.result.address.at) {}

    Strip strip(uint64_t matrix, uint64_t column) const {
        const uint64_t source = from + matrix * source_matrix_pitch +
                                column / kSide * source_stride * kSumRowBytes +
                                column % kSide * sizeof(float);
        if (is_row_major) {
            return {column, std::min(width, columns - column), source,
                    to + matrix * result_matrix_pitch + column * size, result_stride * size};
        }
        // Two strips of bytes share a block of columns, unless the last one is alone.
        const uint64_t joined = size == 1 ? 2 * kSide : width;
        const uint64_t block = column / joined;
        return {column, width, source, to + block * result_stride * kBlockBytes + column % joined * size,
                std::min(joined, columns - block * joined) * size};
    }

    template <typename Visit>
    void for_each_strip(Visit visit) const {
        for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
            for (uint64_t column = 0; column < columns; column += width) visit(strip(matrix, column));
        }
    }

    uint64_t size;
    uint64_t matrices;
    uint64_t source_matrix_pitch;
    uint64_t result_matrix_pitch;
    uint64_t width;
    uint64_t columns;
    uint64_t from;
    uint64_t to;
};

void choose_words(const Core& core, Step& step, QuantMode_t mode) {
    Operand& words = step.sources[1];
    if (!has_word_for_each_column(mode)) {
        words = {};
    } else if (words.address.space != Space::kNone) {
        require_operand(core, step, words, "the tensor of quantisation parameters", {Space::kL1});
    } else {
        const uint64_t start = start_of(Space::kFixpipe);
        words = {{start + core.cube_registers[kQuantisationTable], start, UINT32_MAX,
                  msdump_sim::kAddressedBuffer, Space::kFixpipe},
                 Type::kUint64};
    }
}

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kFix;
    step.latched[kMatrices] = core.cube_registers[kResultMatrices];
    step.latched[kWord] = core.cube_registers[kQuantisationWord];
    const Geometry shape(step);
    if (shape.matrices == 0) {
        if (shape.m != 0 && shape.n != 0)
            warn(core, kFault, step,
                 "nothing is copied, because ndNum is 0: set it in the parameters or with "
                 "SetFixpipeNz2ndFlag");
        if (step.mode != kClearsUnitFlags) step.mode = kNoUnitFlag;
        return;
    }
    require_unit_flag(core, step);
    require_operand(core, step, step.sources[0], "src", {Space::kL0C});
    require_operand(core, step, step.result, "dst", {Space::kGlobal, Space::kL1});
    require_at_most(core, step, "nSize", shape.n, kMaxColumns);
    if (shape.is_row_major) require_at_most(core, step, "mSize", shape.m, kMaxRowMajorRows);
    // The footprint of a larger copy could fill this process's memory before the bounds are checked.
    require_at_most(core, step, "the number of bytes to read",
                    shape.matrices * shape.m * shape.n * sizeof(float), 16 * size_of(Space::kL0C));
    require_conversion(core, step, shape.quantisation);
    if (shape.splits_channels && (shape.is_row_major || step.result.type != Type::kFloat))
        fault(core, kFault, step, "the channel split needs a float result in the NZ layout");
    choose_words(core, step, shape.quantisation);
    if (step.result.address.space == Space::kGlobal) step.atomic = core.atomic;
}

void measure(Core& /*core*/, const Step& step, Footprint& footprint) {
    const Geometry shape(step);
    if (shape.matrices == 0) return;
    shape.for_each_strip([&](const Strip& strip) {
        if (strip.column % kSide == 0)
            footprint.add(Space::kL0C, Use::kRead, 1, strip.from, shape.m * kSumRowBytes);
    });
    if (const Address& words = step.sources[1].address; words.space != Space::kNone)
        footprint.add(words.space, Use::kRead, 2, words.at, shape.n * sizeof(uint64_t));
    const Space space = step.result.address.space;
    const Use use = step.atomic.operation ? Use::kAtomic : Use::kWrite;
    shape.for_each_strip([&](const Strip& strip) {
        if (!shape.is_row_major) {
            if (strip.column * shape.size % kBlockBytes == 0)
                footprint.add(space, use, 0, strip.to, shape.m * strip.result_pitch);
            return;
        }
        for (uint64_t row = 0; row < shape.m && strip.column == 0; ++row)
            footprint.add(space, use, 0, strip.to + row * strip.result_pitch, shape.n * shape.size);
    });
}

uint64_t execute(Core& core, const Step& step) {
    const Geometry shape(step);
    const Address& table = step.sources[1].address;
    if (step.result.address.space == Space::kGlobal) {
        for (const Range& range : core.footprint) {
            if (range.operand == 0) map_by_reading(memory_at(core, range.space, range.start), range.bytes);
        }
    }
    Conversion conversion{shape.quantisation,
                          step.sources[0].type,
                          shape.rectifies,
                          (step.flags & msdump_sim::kSaturates) != 0,
                          {}};
    shape.for_each_strip([&](const Strip& strip) {
        for (uint64_t index = 0; index < strip.width; ++index) {
            const uint64_t column = std::min<uint64_t>(strip.column + index, shape.n - 1);
            conversion.words[index] =
                table.space == Space::kNone
                    ? step.latched[kWord]
                    : bits_at(core, {table.space, Type::kUint64, (table.at + column * sizeof(uint64_t)) * 8});
        }
        for (uint64_t row = 0; row < shape.m; ++row) {
            const uint8_t* const sums = core.local_memory + strip.from + row * kSumRowBytes;
            uint8_t* const to =
                memory_at(core, step.result.address.space, strip.to + row * strip.result_pitch);
            uint8_t converted[kSumRowBytes];
            convert(conversion, sums, step.atomic.operation ? converted : to, strip.width);
            if (step.atomic.operation)
                combine_row(*step.atomic.operation, step.atomic.type, to, converted,
                            strip.width * shape.size);
        }
    });
    return 0;
}

// The sources are the sum, its column's word if there is one, and the old value if the copy is atomic.
void trace(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    const Geometry shape(step);
    const Address& table = step.sources[1].address;
    shape.for_each_strip([&](const Strip& strip) {
        for (uint64_t row = 0; row < shape.m; ++row) {
            for (uint64_t index = 0; index < strip.width; ++index) {
                const Element result{step.result.address.space, step.result.type,
                                     (strip.to + row * strip.result_pitch + index * shape.size) * 8};
                Element sources[3] = {{Space::kL0C, step.sources[0].type,
                                       (strip.from + row * kSumRowBytes + index * sizeof(float)) * 8}};
                size_t count = 1;
                const uint64_t column = std::min<uint64_t>(strip.column + index, shape.n - 1);
                if (table.space != Space::kNone)
                    sources[count++] = {table.space, Type::kUint64,
                                        (table.at + column * sizeof(uint64_t)) * 8};
                if (step.atomic.operation) sources[count++] = result;
                visit(result, sources, count);
            }
        }
    });
}

std::optional<double> compute_widely(const Step& step, const double* sources, size_t count) {
    const auto copy = parameters_of<ResultCopy>(step);
    if (copy.quantisation > F322BF16) return std::nullopt;
    const double copied[] = {copy.rectifies && sources[0] < 0 ? 0 : sources[0], sources[count - 1]};
    return kCopies.compute_widely(step, copied, count);
}

}  // namespace

const Family kResultCopies{decode, measure, execute, trace, compute_widely};

}  // namespace sim::cube
