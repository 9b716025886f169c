// The load that unfolds an image. L1 holds the image as planes, each with one data block of channels for
// every pixel. The unfolded matrix has a row for each place of the filter, and its columns go through the
// planes, the filter's rows, its columns and then the channels.
#include <algorithm>

#include "engine/cube/pieces.h"

namespace sim::cube {
namespace {

using Kind = Piece::Kind;

enum Latched : uint8_t { kMap, kRepeat, kBoundary };

// Neighbouring columns of the matrix that are neighbouring channels of one pixel under the filter.
struct Columns {
    uint64_t count;
    // Of the first channel in the plane's first pixel. 0 if the matrix has no such column.
    uint64_t address;
    uint64_t pixel_bytes;
    int64_t down;
    int64_t across;
};

class Unfolding : ImageWindow {
public:
    explicit Unfolding(const Step& step)
        : ImageWindow(parameters_of<ImageWindow>(step)),
          step_(step),
          bits_(bits_of(step.result.type)),
          line_(line_length(step.result.type)),
          is_for_right_(step.result.address.space == Space::kL0B),
          is_transposed_(transposes || is_for_right_),
          width_(map_field(0, 16)),
          height_(map_field(16, 16)),
          left_(map_field(32, 8)),
          top_(map_field(48, 8)) {
        const int64_t spare = width_ + left_ + map_field(40, 8) - ((filter_width - 1) * dilation_across + 1);
        places_across_ = spare < 0 ? 0 : spare / std::max<int64_t>(stride_across, 1) + 1;
        const uint64_t repeat = step.latched[kRepeat] ^ kOneImageRepeat;
        const uint64_t count = repeat >> 16U & 0xffU;
        ((repeat >> 24U & 1U) != 0 ? k_repeats_ : m_repeats_) = count;
        repeat_stride_ = repeat & 0xffffU;
        m_span_ = parts(m_extent, kSide) * kSide;
        k_span_ = parts(k_extent, line_) * line_;
        // A last plane of so few channels is stored without padding.
        const uint64_t rest = channels % line_;
        const bool is_packed =
            rest * 2 == line_ || (rest * 4 == line_ && bits_ <= 16) || (rest * 8 == line_ && bits_ <= 8);
        packed_channels_ = is_packed ? rest : 0;
        whole_planes_ = parts(channels - packed_channels_, line_);
    }

    bool is_empty() const {
        return width_ == 0 || height_ == 0 || channels == 0 || k_extent == 0 || m_extent == 0 ||
               filter_width == 0 || filter_height == 0 || m_repeats_ * k_repeats_ == 0;
    }

    void require_valid(const Core& core) const {
        if (bits_ > 32 || (is_transposed_ && bits_ < 16)) {
            fault(core, kFault, step_,
                  "an Atlas A2 cannot %s %s with this form: use LoadDataWithTranspose or the 2D form",
                  is_transposed_ ? "transpose" : "load", name_of(step_.result.type));
        }
        if (places_across_ == 0)
            fault(core, kFault, step_,
                  "the filter is wider than the image with its padding, whose l1W is %" PRId64, width_);
        if (k_start % line_ != 0) {
            fault(core, kMisaligned, step_, "kStartPt is %d, which is not a multiple of %" PRIu64 " elements",
                  k_start, line_);
        }
        require_at_most(core, step_, "the number of bytes to write",
                        m_repeats_ * m_extent * k_repeats_ * k_span_ * bits_ / 8,
                        size_of(step_.result.address.space));
    }

    void list(Pieces& pieces) const {
        for (uint64_t k_repeat = 0; k_repeat < k_repeats_; ++k_repeat) {
            for (uint64_t k = 0; k < k_span_;) {
                const Columns columns = columns_at(k_start + k_repeat * repeat_stride_ * line_ + k);
                for (uint64_t m_repeat = 0; m_repeat < m_repeats_; ++m_repeat)
                    list_rows(columns, k_repeat * k_span_ + k, m_repeat, pieces);
                k += columns.count;
            }
        }
    }

private:
    int64_t map_field(unsigned shift, unsigned bits) const {
        return static_cast<int64_t>(step_.latched[kMap] >> shift & low_bits(bits));
    }

    Columns columns_at(uint64_t k) const {
        const uint64_t taps = uint64_t{filter_width} * filter_height;
        const uint64_t plane = std::min(k / line_ / taps, whole_planes_);
        const uint64_t count = plane < whole_planes_ || packed_channels_ == 0 ? line_ : packed_channels_;
        const uint64_t tap = (k - plane * taps * line_) / count;
        const bool exists = plane < whole_planes_ || (packed_channels_ != 0 && tap < taps);
        return {count, exists ? step_.sources[0].address.at + plane * height_ * width_ * kBlockBytes : 0,
                count * bits_ / 8, static_cast<int64_t>(tap / filter_width) * dilation_down - top_,
                static_cast<int64_t>(tap % filter_width) * dilation_across - left_};
    }

    // Where an element of the loaded matrix goes. The repeats together count as one matrix.
    uint64_t place(uint64_t m, uint64_t k) const {
        const uint64_t m_total = m_repeats_ * m_span_;
        const uint64_t k_total = k_repeats_ * k_span_;
        const uint64_t outer = is_transposed_ ? k : m;
        const uint64_t inner_bits = (is_transposed_ ? m : k) * bits_;
        const uint64_t block = inner_bits / 8 / kBlockBytes;
        const uint64_t fractal =
            is_for_right_
                ? block * parts(k_total, kSide) + outer / kSide
                : outer / kSide * ((is_transposed_ ? m_total : k_total) * bits_ / 8 / kBlockBytes) + block;
        return step_.result.address.at + fractal * kFractalBytes + outer % kSide * kBlockBytes +
               inner_bits / 8 % kBlockBytes;
    }

    uint64_t wrapped(uint64_t address) const {
        const uint64_t boundary = step_.latched[kBoundary];
        const uint64_t start = start_of(Space::kL1);
        return boundary == 0 ? address : start + (address - start) % boundary;
    }

    void list_rows(const Columns& columns, uint64_t k, uint64_t m_repeat, Pieces& pieces) const {
        // A piece stays within one fractal.
        const uint64_t most = is_transposed_ ? line_ : kSide;
        const auto first = static_cast<int64_t>(m_start + m_repeat * repeat_stride_ * kSide);
        int64_t place_down = first / places_across_;
        int64_t place_across = first % places_across_;
        for (uint64_t m = 0; m < m_extent;) {
            const int64_t y = place_down * stride_down + columns.down;
            const int64_t x = place_across * stride_across + columns.across;
            const bool is_inside = columns.address != 0 && y >= 0 && y < height_ && x >= 0 && x < width_;
            uint64_t rows = std::min({most - (m & (most - 1)), m_extent - m,
                                      static_cast<uint64_t>(places_across_ - place_across)});
            if (!is_inside || step_.latched[kBoundary] != 0) rows = 1;
            while (x + static_cast<int64_t>(rows - 1) * stride_across >= width_ && rows > 1) --rows;

            const uint64_t to = place(m_repeat * m_span_ + m, k);
            if (is_inside) {
                pieces.push_back({is_transposed_ ? Kind::kTransposed : Kind::kCopy,
                                  wrapped(columns.address + (y * width_ + x) * columns.pixel_bytes), to, rows,
                                  columns.pixel_bytes, stride_across * columns.pixel_bytes});
            } else if (is_transposed_) {
                pieces.push_back({Kind::kFill, 0, to, columns.count, bits_ / 8});
            } else {
                pieces.push_back({Kind::kFill, 0, to, 1, columns.pixel_bytes});
            }
            m += rows;
            place_across += static_cast<int64_t>(rows);
            if (place_across == places_across_) {
                place_across = 0;
                ++place_down;
            }
        }
    }

    const Step& step_;
    uint64_t bits_;
    uint64_t line_;
    bool is_for_right_;
    bool is_transposed_;
    int64_t width_;
    int64_t height_;
    int64_t left_;
    int64_t top_;
    int64_t places_across_;
    uint64_t m_repeats_ = 1;
    uint64_t k_repeats_ = 1;
    uint64_t repeat_stride_;
    // What one repeat takes up in the result.
    uint64_t m_span_;
    uint64_t k_span_;
    uint64_t whole_planes_;
    uint64_t packed_channels_;
};

}  // namespace

void decode_image_load(Core& core, Step& step) {
    const uint64_t* const registers = core.cube_registers;
    step.latched[kMap] =
        registers[parameters_of<ImageWindow>(step).uses_right_map ? kRightFeatureMap : kLeftFeatureMap];
    step.latched[kRepeat] = registers[kImageRepeat];
    step.latched[kBoundary] = registers[kImageBoundary];
    step.sources[1] = {{registers[kImagePadding], 0, 0, 0, Space::kValue}, step.result.type};
    const Unfolding unfolding(step);
    if (unfolding.is_empty()) return;
    require_operand(core, step, step.result, "dst", {Space::kL0A, Space::kL0B});
    require_operand(core, step, step.sources[0], "src", {Space::kL1});
    unfolding.require_valid(core);
}

void list_image_pieces(const Step& step, Pieces& pieces) {
    if (const Unfolding unfolding(step); !unfolding.is_empty()) unfolding.list(pieces);
}

}  // namespace sim::cube
