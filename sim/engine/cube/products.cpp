// Mmad, as the door and the checks see it.
#include "engine/cube/product_layout.h"
#include "engine/cube/unit_flags.h"

namespace sim::cube {
namespace {

constexpr uint64_t kMaxExtent = 4095;

void require_types(const Core& core, const Step& step) {
    const Type left = step.sources[0].type;
    const bool is_whole = left == Type::kInt8 || left == Type::kInt4;
    const bool is_known = is_whole || left == Type::kHalf || left == Type::kBfloat16 || left == Type::kFloat;
    if (is_known && step.sources[1].type == left &&
        step.result.type == (is_whole ? Type::kInt32 : Type::kFloat))
        return;
    fault(core, kFault, step,
          "the call multiplies %s by %s into %s, but both matrices must be half, bfloat16_t or float with a "
          "float "
          "result, or int8_t or int4b_t with an int32_t result",
          name_of(left), name_of(step.sources[1].type), name_of(step.result.type));
}

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kCube;
    step.latched[kLatchedHf32] = core.cube_registers[kUsesHf32];
    step.latched[kLatchedTies] = core.cube_registers[kHf32TiesToZero];
    require_types(core, step);
    const ProductLayout layout(step);
    if (layout.is_empty()) {
        step.mode = kNoUnitFlag;
        return;
    }
    require_unit_flag(core, step);
    require_at_most(core, step, "m", layout.m, kMaxExtent);
    require_at_most(core, step, "k", layout.k, kMaxExtent);
    require_at_most(core, step, "n", layout.n, kMaxExtent);
    require_operand(core, step, step.result, "dst", {Space::kL0C});
    require_operand(core, step, step.sources[0], "the left matrix", {Space::kL0A});
    require_operand(core, step, step.sources[1], "the right matrix", {Space::kL0B});
    if (step.sources[2].address.space != Space::kNone)
        require_operand(core, step, step.sources[2], "the bias", {Space::kBias, Space::kL0C});
}

void measure(Core& /*core*/, const Step& step, Footprint& footprint) {
    const ProductLayout layout(step);
    if (layout.is_empty()) return;
    const uint64_t left_bytes = layout.left_depth * (layout.is_vector ? kBlockBytes : kFractalBytes);
    for (uint64_t block = 0; block < layout.row_blocks; ++block)
        footprint.add(Space::kL0A, Use::kRead, 1, layout.left_fractal(block, 0), left_bytes);
    footprint.add(Space::kL0B, Use::kRead, 2, layout.right,
                  layout.right_depth * layout.column_blocks * kFractalBytes);
    const auto add_sums = [&](Use use, uint8_t operand) {
        for (uint64_t block = 0; block < layout.column_blocks; ++block) {
            footprint.add(Space::kL0C, use, operand,
                          step.operand(operand).address.at + layout.sums_offset(block),
                          layout.rows * kSumRowBytes);
        }
    };
    const Address& start = step.sources[2].address;
    if (start.space == Space::kBias)
        footprint.add(start.space, Use::kRead, 3, start.at, layout.column_blocks * kSumRowBytes);
    if (start.space == Space::kL0C) add_sums(Use::kRead, 3);
    add_sums(Use::kWrite, 0);
}

uint64_t execute(Core& core, const Step& step) {
    if (!ProductLayout(step).is_empty()) multiply(core, step);
    return 0;
}

// The sources are the pairs of factors, and then what the sum starts from.
void trace(Core& core, const Step& step, const FlowVisitor& visit) {
    const ProductLayout layout(step);
    if (layout.is_empty()) return;
    const uint64_t bits = bits_of(layout.type);
    const auto bit_in = [&](uint64_t fractal, uint64_t outer, uint64_t k) {
        return (fractal + outer % kSide * kBlockBytes) * 8 + k % layout.line * bits;
    };
    const Address& start = step.sources[2].address;
    std::vector<Element> sources;
    for (uint64_t column = 0; column < layout.column_blocks * kSide; ++column) {
        for (uint64_t row = 0; row < layout.rows; ++row) {
            sources.clear();
            for (uint64_t term = 0; term < (layout.is_sparse ? 2 * parts(layout.k, 4) : layout.k); ++term) {
                const uint64_t right =
                    bit_in(layout.right_fractal(column / kSide, term / layout.line), column, term);
                const uint64_t k = layout.is_sparse ? sparse_depth(core, right / 8, term) : term;
                if (k >= layout.k) continue;
                sources.push_back({Space::kL0A, layout.type,
                                   layout.is_vector
                                       ? layout.left * 8 + k * bits
                                       : bit_in(layout.left_fractal(row / kSide, k / layout.line), row, k)});
                sources.push_back({Space::kL0B, layout.type, right});
            }
            const uint64_t offset =
                layout.sums_offset(column / kSide) + row * kSumRowBytes + column % kSide * sizeof(float);
            if (start.space != Space::kNone) {
                sources.push_back(
                    {start.space, step.result.type,
                     (start.at + (start.space == Space::kBias ? column * sizeof(float) : offset)) * 8});
            }
            visit({Space::kL0C, step.result.type, (step.result.address.at + offset) * 8}, sources.data(),
                  sources.size());
        }
    }
}

std::optional<double> compute_widely(const Step& /*step*/, const double* sources, size_t count) {
    double sum = count % 2 != 0 ? sources[count - 1] : 0;
    for (size_t index = 0; index + 1 < count; index += 2) sum += sources[index] * sources[index + 1];
    return sum;
}

}  // namespace

const Family kProducts{decode, measure, execute, trace, compute_widely};

}  // namespace sim::cube
