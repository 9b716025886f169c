// Loads of fractals, with or without transposition, and fills.
#include <algorithm>

#include "engine/cube/pieces.h"
#include "engine/numbers.h"

namespace sim::cube {
namespace {

using Kind = Piece::Kind;

constexpr uint64_t kMaxFillField = 32767;

// A square has as many rows as columns.
uint64_t fractals_per_square(Type type) { return bits_of(type) == 32 ? 2 : line_length(type) / kSide; }

// The two fractals of a square of 32-bit elements lie side by side, and those of any other above each other.
void list_square(Type type, uint64_t from, uint64_t to, uint64_t result_pitch, Pieces& pieces) {
    constexpr uint64_t kHalfFractal = kFractalBytes / 2;
    const uint64_t count = fractals_per_square(type);
    for (uint64_t part = 0; part < count; ++part, to += result_pitch) {
        if (bits_of(type) != 32) {
            const uint64_t length = kBlockBytes / count;
            pieces.push_back({Kind::kTransposed, from + part * length, to, line_length(type), length});
            continue;
        }
        for (uint64_t side = 0; side < 2; ++side) {
            pieces.push_back({Kind::kTransposed, from + side * kFractalBytes + part * kHalfFractal,
                              to + side * kHalfFractal, kSide / 2, kBlockBytes});
        }
    }
}

void list_fractals(const Step& step, Pieces& pieces) {
    const auto load = parameters_of<Fractals>(step);
    const Type type = step.result.type;
    const uint64_t unit = kFractalBytes * (load.transposes ? fractals_per_square(type) : 1);
    for (uint64_t repeat = 0; repeat < load.count; ++repeat) {
        const uint64_t distance = repeat * load.source_stride;
        const uint64_t from = step.sources[0].address.at +
                              (load.goes_backwards ? load.first - distance : load.first + distance) * unit;
        const uint64_t to = step.result.address.at + repeat * (load.result_gap + 1) * kFractalBytes;
        if (load.transposes) {
            list_square(type, from, to, (load.inner_gap + 1) * kFractalBytes, pieces);
        } else {
            pieces.push_back({Kind::kCopy, from, to, kSide, kBlockBytes});
        }
    }
}

void list_fills(const Step& step, Pieces& pieces) {
    const auto fill = parameters_of<Bursts>(step);
    const uint64_t lines = step.result.address.space == Space::kL1 ? 1 : kSide;
    for (uint64_t repeat = 0; repeat < fill.count && fill.length != 0; ++repeat) {
        const uint64_t to =
            step.result.address.at + repeat * (fill.length + fill.result_gap) * lines * kBlockBytes;
        pieces.push_back({Kind::kFill, 0, to, fill.length * lines, kBlockBytes});
    }
}

void decode_fill(const Core& core, Step& step) {
    const auto fill = parameters_of<Bursts>(step);
    if (step.result.address.space == Space::kL1) step.pipe = Pipe::kMte2;
    if (fill.count == 0 || fill.length == 0) return;
    require_operand(core, step, step.result, "dst", {Space::kL1, Space::kL0A, Space::kL0B});
    require_at_most(core, step, "repeatTimes", fill.count, kMaxFillField);
    require_at_most(core, step, "blockNum", fill.length, kMaxFillField);
    const Type type = step.sources[1].type;
    if (bits_of(type) != 16 && bits_of(type) != 32)
        fault(core, kFault, step, "the value is %s, and the call takes only 16 or 32 bits", name_of(type));
}

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kMte1;
    if (step.operation == kFill) return decode_fill(core, step);
    if (step.operation == kLoadImage) return decode_image_load(core, step);
    const auto load = parameters_of<Fractals>(step);
    const bool is_from_global = step.sources[0].address.space == Space::kGlobal;
    if (is_from_global) step.pipe = Pipe::kMte2;
    if (load.count == 0) return;
    if (is_from_global) {
        require_operand(core, step, step.result, "dst", {Space::kL1, Space::kL0A, Space::kL0B});
    } else {
        require_operand(core, step, step.result, "dst", {Space::kL0A, Space::kL0B});
        require_operand(core, step, step.sources[0], "src", {Space::kL1});
    }
    if (!load.transposes) return;
    const uint32_t bits = bits_of(step.result.type);
    if (step.operation == kLoadFractals && (is_from_global || bits != 16)) {
        fault(core, kFault, step,
              "ifTranspose works only on 16-bit elements in L1: use LoadDataWithTranspose from L1 for this "
              "%s matrix",
              name_of(step.result.type));
    }
    if (bits > 32 || (bits == 4 && step.result.address.space != Space::kL0B)) {
        fault(core, kFault, step, "an Atlas A2 cannot transpose %s into %s", name_of(step.result.type),
              sim::name_of(step.result.address.space));
    }
}

// Neighbouring spans become one range, of which the checks need far fewer.
class Spans {
public:
    void add(uint64_t start, uint64_t rows, uint64_t length, uint64_t pitch) {
        if (length == pitch) return add(start, rows * length);
        for (uint64_t row = 0; row < rows; ++row) add(start + row * pitch, length);
    }

    void move_to(Footprint& footprint, Space space, Use use, uint8_t operand) {
        if (!std::is_sorted(spans_.begin(), spans_.end())) std::sort(spans_.begin(), spans_.end());
        for (const auto& [start, bytes] : spans_) footprint.add(space, use, operand, start, bytes);
        spans_.clear();
    }

private:
    void add(uint64_t start, uint64_t bytes) {
        if (!spans_.empty() && spans_.back().first + spans_.back().second == start) {
            spans_.back().second += bytes;
        } else {
            spans_.emplace_back(start, bytes);
        }
    }

    std::vector<std::pair<uint64_t, uint64_t>> spans_;
};

void measure(Core& /*core*/, const Step& step, Footprint& footprint) {
    thread_local Spans kept;
    Spans& spans = kept;
    const Pieces& pieces = pieces_of(step);
    const uint32_t bits = bits_of(step.result.type);
    for (const Piece& piece : pieces) {
        if (piece.kind != Kind::kFill) spans.add(piece.from, piece.rows, piece.length, piece.source_pitch);
    }
    spans.move_to(footprint, step.sources[0].address.space, Use::kRead, 1);
    for (const Piece& piece : pieces) {
        if (piece.kind == Kind::kTransposed) {
            spans.add(piece.to, piece.length * 8 / bits, piece.rows * bits / 8, kBlockBytes);
        } else {
            spans.add(piece.to, piece.rows, piece.length, kBlockBytes);
        }
    }
    spans.move_to(footprint, step.result.address.space, Use::kWrite, 0);
}

template <typename Word>
void transpose_words(const Piece& piece, const uint8_t* from, uint8_t* to) {
    for (uint64_t column = 0; column < piece.length / sizeof(Word); ++column, to += kBlockBytes) {
        for (uint64_t row = 0; row < piece.rows; ++row)
            set_lane(to, row, lane_of<Word>(from + row * piece.source_pitch, column));
    }
}

void transpose_nibbles(const Piece& piece, const uint8_t* from, uint8_t* to) {
    for (uint64_t column = 0; column < piece.length * 2; ++column, to += kBlockBytes) {
        const auto nibble = [&](uint64_t row) {
            return nibble_of(from + row * piece.source_pitch, column) & 0xf;
        };
        for (uint64_t row = 0; row < piece.rows; row += 2) to[row / 2] = nibble(row) | nibble(row + 1) << 4;
    }
}

void transpose(const Piece& piece, uint32_t bits, const uint8_t* from, uint8_t* to) {
    if (bits == 4) return transpose_nibbles(piece, from, to);
    if (bits == 8) return transpose_words<uint8_t>(piece, from, to);
    if (bits == 32) return transpose_words<uint32_t>(piece, from, to);
    const bool is_whole =
        piece.rows == kSide && piece.length == kBlockBytes && piece.source_pitch == kBlockBytes;
    is_whole ? transpose_fractal(from, to) : transpose_words<uint16_t>(piece, from, to);
}

void fill(const Piece& piece, const Operand& value, uint8_t* to) {
    uint8_t line[kBlockBytes];
    const uint64_t size = bytes_of(value.type);
    for (uint64_t at = 0; at < kBlockBytes; at += size) std::memcpy(line + at, &value.address.at, size);
    for (uint64_t row = 0; row < piece.rows; ++row) std::memcpy(to + row * kBlockBytes, line, piece.length);
}

uint64_t execute(Core& core, const Step& step) {
    const Address& source = step.sources[0].address;
    for (const Piece& piece : pieces_of(step)) {
        uint8_t* const to = core.local_memory + piece.to;
        if (piece.kind == Kind::kFill) {
            fill(piece, step.sources[1], to);
        } else if (source.space == Space::kGlobal) {
            read_global(core, source, piece.from, to, kFractalBytes);
        } else if (piece.kind == Kind::kTransposed) {
            transpose(piece, bits_of(step.result.type), core.local_memory + piece.from, to);
        } else if (piece.length == kBlockBytes && piece.source_pitch == kBlockBytes) {
            std::memcpy(to, core.local_memory + piece.from, piece.rows * kBlockBytes);
        } else {
            for (uint64_t row = 0; row < piece.rows; ++row)
                std::memcpy(to + row * kBlockBytes, core.local_memory + piece.from + row * piece.source_pitch,
                            piece.length);
        }
    }
    return 0;
}

void trace(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    for (const Piece& piece : pieces_of(step)) {
        const Type type = piece.kind == Kind::kFill ? step.sources[1].type : step.result.type;
        const uint32_t bits = bits_of(type);
        for (uint64_t row = 0; row < piece.rows; ++row) {
            for (uint64_t column = 0; column < piece.length * 8 / bits; ++column) {
                const Element source =
                    piece.kind == Kind::kFill
                        ? value_element(step.sources[1])
                        : Element{step.sources[0].address.space, type,
                                  (piece.from + row * piece.source_pitch) * 8 + column * bits};
                const uint64_t offset = piece.kind == Kind::kTransposed
                                            ? column * kBlockBytes * 8 + row * bits
                                            : row * kBlockBytes * 8 + column * bits;
                visit({step.result.address.space, type, piece.to * 8 + offset}, &source, 1);
            }
        }
    }
}

}  // namespace

const Pieces& pieces_of(const Step& step) {
    thread_local Pieces kept;
    Pieces& pieces = kept;
    pieces.clear();
    (step.operation == kFill        ? list_fills
     : step.operation == kLoadImage ? list_image_pieces
                                    : list_fractals)(step, pieces);
    return pieces;
}

const Family kLoads{decode, measure, execute, trace, same_value};

}  // namespace sim::cube
