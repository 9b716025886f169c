#include "engine/cube/layout_check.h"

#include <algorithm>
#include <string>

#include "engine/cube/pieces.h"
#include "engine/cube/product_layout.h"

namespace sim::cube {
namespace {

// Matrices are numbered from kFirstMatrix, as they are copied in.
enum : uint32_t { kUnwritten, kUnknown, kFirstMatrix };

// Of L1.
struct Line {
    uint32_t matrix;
    uint16_t row;
    uint16_t block;
};

struct Fractal {
    uint32_t matrix;
    // The row of the matrix in the first line or, after a transposition, the byte of each row.
    uint32_t outer;
    // The width of the elements that were transposed, or 0.
    uint32_t transposed_bits;
    // Empty if no load wrote the fractal.
    const char* call;
    Site site;
};

struct Flaw {
    Site site;
    Site load_site;
    std::string message;
};

using SharedFlaw = std::shared_ptr<const Flaw>;

// Of L0C.
struct Tile {
    // Counts the core's Mmads from 1.
    uint32_t product;
    uint16_t row_block;
    uint16_t row_blocks;
    Site site;
    SharedFlaw flaw;
};

uint64_t offset_of(uint64_t address) { return address % msdump_sim::kSpacePitch; }

void report(const Core& core, const Flaw& flaw) {
    const std::string message = BlockName(core.block).text + (": " + flaw.message);
    core.watcher->report({kWrongLayout, Severity::kWarning, flaw.site, flaw.load_site}, message.c_str());
}

std::string part_in(const Fractal& fractal, Type type) {
    return fractal.transposed_bits != 0 ? "column " + std::to_string(fractal.outer * 8 / bits_of(type))
                                        : "row " + std::to_string(fractal.outer);
}

// Gives nothing if the fractal fits the one before it along K.
std::string flaw_of(const Fractal& fractal, const Fractal& before, Type type) {
    if (fractal.call == nullptr) return "no load has written";
    const auto load = [&] { return fractal.call + std::string(" (") + kOtherPlace + ")"; };
    if (fractal.matrix == kUnwritten)
        return "comes through " + load() + " from a part of L1 that nothing wrote";
    if (fractal.transposed_bits != 0 && fractal.transposed_bits != bits_of(type)) {
        return "was transposed by " + load() + " in elements of " + std::to_string(fractal.transposed_bits) +
               " bits, but is read as " + name_of(type);
    }
    if (fractal.matrix == kUnknown || fractal.matrix != before.matrix ||
        (fractal.outer == before.outer && fractal.transposed_bits == before.transposed_bits))
        return "";
    return "got " + part_in(fractal, type) + " onwards of its matrix in GM from " + load() +
           ", but the previous fractal along K has " + part_in(before, type) + " onwards";
}

}  // namespace

class Layouts {
public:
    void check(const Core& core, const Step& step, const Footprint& footprint) {
        if (step.operation == kMmad) return note_product(step);
        if (step.operation == kFixpipe) check_result_copy(core, step, footprint);
        for (const Range& range : footprint) {
            if (range.use != Use::kRead) note_write(step, range);
        }
        if (step.operation == kNdToNz) note_matrices(step);
        if (step.family == &kLoads && step.sources[0].address.space == Space::kL1) note_load(step);
    }

private:
    Fractal& fractal_at(uint64_t address) {
        return fractals_[address >= start_of(Space::kL0B) ? 1 : 0][offset_of(address) / kFractalBytes];
    }

    void note_write(const Step& step, const Range& range) {
        if (range.space == Space::kL1) {
            std::fill(&lines_[offset_of(range.start) / kBlockBytes],
                      &lines_[offset_of(range.end() - 1) / kBlockBytes] + 1, Line{kUnknown, 0, 0});
        } else if (range.space == Space::kL0A || range.space == Space::kL0B) {
            std::fill(&fractal_at(range.start), &fractal_at(range.end() - 1) + 1,
                      Fractal{kUnknown, 0, 0, step.call, step.site});
        }
    }

    void note_matrices(const Step& step) {
        const auto copy = parameters_of<NdMatrices>(step);
        const uint64_t size = bytes_of(step.result.type);
        for (uint64_t matrix = 0; matrix < copy.count; ++matrix, ++next_matrix_) {
            const uint64_t first =
                (offset_of(step.result.address.at) + matrix * copy.result_matrix_stride * size) / kBlockBytes;
            for (uint64_t block = 0; block < parts(copy.columns * size, kBlockBytes); ++block) {
                for (uint16_t row = 0; row < copy.rows; ++row) {
                    lines_[first + block * copy.result_block_stride +
                           uint64_t{row} * copy.result_row_stride] = {next_matrix_, row,
                                                                      static_cast<uint16_t>(block)};
                }
            }
        }
    }

    void note_load(const Step& step) {
        if (step.operation == kLoadImage) {
            // A convolution sums over several pixels.
            const auto window = parameters_of<ImageWindow>(step);
            if (window.filter_width != 1 || window.filter_height != 1) return;
        }
        for (const Piece& piece : pieces_of(step)) {
            if (piece.kind == Piece::Kind::kFill || piece.to % kFractalBytes != 0) continue;
            const Line& line = lines_[offset_of(piece.from) / kBlockBytes];
            Fractal& fractal = fractal_at(piece.to);
            const bool is_transposed = piece.kind == Piece::Kind::kTransposed;
            fractal.matrix = line.matrix;
            fractal.outer = is_transposed ? line.block * kBlockBytes + piece.from % kBlockBytes : line.row;
            fractal.transposed_bits = is_transposed ? bits_of(step.result.type) : 0;
        }
    }

    // Goes along K through 16 rows of the left matrix, or 16 columns of the right one.
    SharedFlaw first_flaw(const Step& step, const ProductLayout& layout, bool is_left, uint64_t block) {
        if (is_left && layout.is_vector) return nullptr;
        const auto address = [&](uint64_t depth) {
            return is_left ? layout.left_fractal(block, depth) : layout.right_fractal(block, depth);
        };
        for (uint64_t depth = 0; depth < (is_left ? layout.left_depth : layout.right_depth); ++depth) {
            const Fractal& fractal = fractal_at(address(depth));
            const std::string flaw =
                flaw_of(fractal, fractal_at(address(depth != 0 ? depth - 1 : 0)), layout.type);
            if (flaw.empty()) continue;
            return std::make_shared<const Flaw>(
                Flaw{step.site, fractal.site,
                     step.call + std::string(": with m = ") + std::to_string(layout.m) +
                         ", k = " + std::to_string(layout.k) + " and n = " + std::to_string(layout.n) +
                         " it reads the fractal at address " + std::to_string(offset_of(address(depth))) +
                         (is_left ? " of L0A, which " : " of L0B, which ") + flaw +
                         ": check these sizes against the load's strides and transposition"});
        }
        return nullptr;
    }

    void note_product(const Step& step) {
        const ProductLayout layout(step);
        if (layout.is_empty()) return;
        ++products_;
        std::vector<SharedFlaw> row_flaws(layout.row_blocks);
        for (uint64_t row = 0; row < layout.row_blocks; ++row)
            row_flaws[row] = first_flaw(step, layout, true, row);
        const bool accumulates = step.sources[2].address.at == step.result.address.at;
        Tile* tile = &tiles_[offset_of(step.result.address.at) / kSumTileBytes];
        for (uint64_t column = 0; column < layout.column_blocks; ++column) {
            const SharedFlaw column_flaw = first_flaw(step, layout, false, column);
            for (uint64_t row = 0; row < layout.row_blocks; ++row, ++tile) {
                if (!accumulates || tile->flaw == nullptr)
                    tile->flaw = row_flaws[row] != nullptr ? row_flaws[row] : column_flaw;
                tile->product = products_;
                tile->row_block = row;
                tile->row_blocks = layout.row_blocks;
                tile->site = step.site;
            }
        }
    }

    void check_result_copy(const Core& core, const Step& step, const Footprint& footprint) {
        bool is_empty = true;
        for (const Range& range : footprint) {
            if (range.space != Space::kL0C) continue;
            is_empty = false;
            for (uint64_t at = offset_of(range.start) / kSumTileBytes;
                 at <= offset_of(range.end() - 1) / kSumTileBytes; ++at) {
                if (tiles_[at].flaw != nullptr) return report(core, *tiles_[at].flaw);
            }
        }
        // A copy that keeps the layout may treat L0C as one long row of tiles.
        const auto copy = parameters_of<ResultCopy>(step);
        if (is_empty || !copy.is_row_major || copy.n <= kSide) return;
        const uint64_t start = offset_of(step.sources[0].address.at);
        const Tile& first = tiles_[start / kSumTileBytes];
        const Tile& second = tiles_[(start + copy.source_stride * kSumRowBytes) / kSumTileBytes];
        const bool is_same_row = second.row_block == first.row_block && copy.source_stride % kSide == 0;
        if (first.product == 0 || (second.product != 0 && (second.product != first.product || is_same_row)))
            return;
        report(core, {step.site, first.site,
                      step.call + std::string(": srcStride is ") + std::to_string(copy.source_stride) +
                          ", but Mmad (" + kOtherPlace + ") has put its blocks of 16 columns " +
                          std::to_string(first.row_blocks * kSide) + " rows apart" +
                          (copy.source_stride == first.row_blocks * kSide
                               ? ", and has written fewer of these blocks than nSize needs"
                               : "")});
    }

    Line lines_[kChip.l1_bytes / kBlockBytes] = {};
    Fractal fractals_[2][std::max(kChip.l0a_bytes, kChip.l0b_bytes) / kFractalBytes] = {};
    Tile tiles_[kChip.l0c_bytes / kSumTileBytes] = {};
    uint32_t next_matrix_ = kFirstMatrix;
    uint32_t products_ = 0;
};

void check_layout(Core& core, const Step& step, const Footprint& footprint) {
    if (core.layouts == nullptr) core.layouts = std::make_shared<Layouts>();
    core.layouts->check(core, step, footprint);
}

}  // namespace sim::cube
