// The copy into L1 that cuts row-major matrices into blocks of columns, each one data block wide.
#include "engine/cube/cube.h"

namespace sim::cube {
namespace {

constexpr uint64_t kMaxMatrices = 4095;
constexpr uint64_t kMaxRows = 16384;

// In bytes.
struct Geometry : NdMatrices {
    explicit Geometry(const Step& step)
        : NdMatrices(parameters_of<NdMatrices>(step)),
          size(bytes_of(step.result.type)),
          length(columns * size),
          blocks(parts(length, kBlockBytes)),
          from(step.sources[0].address.at),
          to(step.result.address.at) {
        if (columns == 0 || rows == 0) count = 0;
    }

    uint64_t source(uint64_t matrix, uint64_t row) const {
        return from + (matrix * source_matrix_stride + row * source_row_stride) * size;
    }

    uint64_t result(uint64_t matrix, uint64_t row, uint64_t block) const {
        return to + matrix * result_matrix_stride * size +
               (row * result_row_stride + block * result_block_stride) * kBlockBytes;
    }

    uint64_t size;
    uint64_t length;
    uint64_t blocks;
    uint64_t from;
    uint64_t to;
};

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kMte2;
    const Geometry shape(step);
    if (shape.count == 0) return;
    require_operand(core, step, step.result, "dst", {Space::kL1});
    require_operand(core, step, step.sources[0], "src", {Space::kGlobal});
    require_at_most(core, step, "ndNum", shape.count, kMaxMatrices);
    require_at_most(core, step, "nValue", shape.rows, kMaxRows);
    // The footprint of a larger copy could fill this process's memory before the bounds are checked.
    require_at_most(core, step, "the number of bytes to write",
                    shape.count * shape.blocks * shape.rows * kBlockBytes, 16 * size_of(Space::kL1));
}

void measure(Core& /*core*/, const Step& step, Footprint& footprint) {
    const Geometry shape(step);
    for (uint64_t matrix = 0; matrix < shape.count; ++matrix) {
        for (uint64_t row = 0; row < shape.rows; ++row)
            footprint.add(step.sources[0].address.space, Use::kRead, 1, shape.source(matrix, row),
                          shape.length);
    }
    const uint64_t run = shape.result_row_stride == 1 ? shape.rows : 1;
    for (uint64_t matrix = 0; matrix < shape.count; ++matrix) {
        for (uint64_t block = 0; block < shape.blocks; ++block) {
            for (uint64_t row = 0; row < shape.rows; row += run)
                footprint.add(Space::kL1, Use::kWrite, 0, shape.result(matrix, row, block),
                              run * kBlockBytes);
        }
    }
}

uint64_t execute(Core& core, const Step& step) {
    // Rows lie far apart, so the CPU does not fetch the next ones by itself.
    constexpr uint64_t kRowsAhead = 8;
    const Geometry shape(step);
    const Address& source = step.sources[0].address;
    const Allocation bounds = allocation_of(core, source, source.at);
    const uint64_t pitch = shape.result_block_stride * kBlockBytes;
    const uint64_t ahead = kRowsAhead * shape.source_row_stride * shape.size;
    for (uint64_t matrix = 0; matrix < shape.count; ++matrix) {
        for (uint64_t row = 0; row < shape.rows; ++row) {
            const uint64_t from = shape.source(matrix, row);
            uint8_t* line = core.local_memory + shape.result(matrix, row, 0);
            const uint64_t plain =
                bounds.holds(from, shape.length) ? shape.length / kBlockBytes * kBlockBytes : 0;
            for (uint64_t at = 0; at < plain; at += kBlockBytes, line += pitch) {
                __builtin_prefetch(reinterpret_cast<const void*>(from + at + ahead));
                std::memcpy(line, reinterpret_cast<const void*>(from + at), kBlockBytes);
            }
            for (uint64_t at = plain; at < shape.length; at += kBlockBytes, line += pitch) {
                std::memset(line, 0, kBlockBytes);
                read_global(core, source, from + at, line, std::min(kBlockBytes, shape.length - at));
            }
        }
    }
    return 0;
}

void trace(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    const Geometry shape(step);
    const Type type = step.result.type;
    for (uint64_t matrix = 0; matrix < shape.count; ++matrix) {
        for (uint64_t row = 0; row < shape.rows; ++row) {
            for (uint64_t at = 0; at < shape.blocks * kBlockBytes; at += shape.size) {
                const Element source{step.sources[0].address.space, type,
                                     (shape.source(matrix, row) + at) * 8};
                const uint64_t to = shape.result(matrix, row, at / kBlockBytes) + at % kBlockBytes;
                visit({Space::kL1, type, to * 8}, &source, at < shape.length ? 1 : 0);
            }
        }
    }
}

}  // namespace

const Family kNdToNzCopies{decode, measure, execute, trace, same_value};

}  // namespace sim::cube
