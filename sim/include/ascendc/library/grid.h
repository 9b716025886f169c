// What high-level calls are written with: two-dimensional views of UB, and the instructions on them.
#pragma once

#include "../../msdump_sim/library_abi.h"
#include "../call_forms.h"

namespace msdump_sim::library {

using msdump_sim::Fold;
using msdump_sim::Formula;

// A view, one value for every place, or nothing. It has no size: each instruction names that.
struct Grid {
    MSDUMP_CALL Grid() {}
    MSDUMP_CALL Grid(float value) : operand(value_operand(value)) {}
    MSDUMP_CALL explicit Grid(const Operand& whole, uint32_t row_stride = 0, uint32_t column_stride = 1)
        : operand{whole.address, whole.type, {column_stride, row_stride}} {}

    MSDUMP_CALL bool is_given() const { return operand.address.space != Space::kNone; }
    MSDUMP_CALL uint32_t row_stride() const { return operand.strides.repeat; }

    // The part from this place on, which must start a byte. With panels, that part is right only as far as
    // the panel goes, unless `column` starts one.
    MSDUMP_CALL Grid from(uint64_t row, uint64_t column = 0) const {
        constexpr uint8_t kBits[] = {8, 1, 4, 8, 8, 16, 16, 32, 32, 64, 64, 16, 16, 32, 64};
        Grid part = *this;
        if (operand.address.space == Space::kValue || !is_given()) return part;
        uint64_t index = row * row_stride();
        if (panels.width != 0) {
            index += column / panels.width * panels.pitch;
            column %= panels.width;
        }
        index += column * operand.strides.block;
        part.operand.address.at += index * kBits[static_cast<size_t>(operand.type)] / 8;
        return part;
    }

    MSDUMP_CALL Grid strided(uint32_t row_stride, uint32_t column_stride, Panels cut = {}) const {
        Grid view(operand, row_stride, column_stride);
        view.panels = cut;
        return view;
    }

    MSDUMP_CALL Grid transposed() const { return strided(operand.strides.block, row_stride()); }

    // The first element of each row, in every column.
    MSDUMP_CALL Grid first_column() const { return strided(row_stride(), 0); }

    Operand operand{};
    Panels panels{};
};

// The side of a fractal in the NZ layout.
inline constexpr uint32_t kFractalSide = 16;

// `rows` rows in the NZ layout, where each 16 columns hold all their rows.
MSDUMP_CALL Grid in_fractals(const Grid& grid, uint32_t rows) {
    return grid.strided(kFractalSide, 1, {kFractalSide, rows * kFractalSide});
}

template <typename Element>
inline constexpr uint32_t per_block = kDataBlockBytes / sizeof(Element);

constexpr uint32_t rounded_up(uint32_t count, uint32_t multiple) {
    return (count + multiple - 1) / multiple * multiple;
}

constexpr uint32_t least(uint32_t left, uint32_t right) { return left < right ? left : right; }

// One element for each row. Such a tensor may start anywhere.
template <typename Element>
MSDUMP_CALL Grid per_row(const AscendC::LocalTensor<Element>& tensor) {
    return Grid(operand(tensor), 1, 0);
}

struct Extent {
    uint32_t rows;
    uint32_t columns;
};

// A formula with its sources. One that is left out is 1.
struct Term {
    Formula formula;
    Grid x;
    Grid y = {};
    Grid z = {};
    float constant = 0;
};

// Issues instructions in the name of one high-level call. Each is ordered against the vector unit's other
// work, and leaves the default mask behind.
class Call {
public:
    MSDUMP_CALL explicit Call(const char* its_name) : name(its_name) {}

    // With no `pitch`, every row is the same one.
    template <typename Element>
    MSDUMP_CALL Grid matrix(const AscendC::LocalTensor<Element>& tensor, uint32_t pitch = 0) const {
        return aligned(operand(tensor), pitch);
    }

    MSDUMP_CALL void move(Extent extent, const Grid& dst, const Grid& src) const {
        run(GridOperation::kMove, extent, dst, {Formula::kFirst, src});
    }

    MSDUMP_CALL void convert(Extent extent, const Grid& dst, const Grid& src) const {
        if (dst.is_given()) map(extent, dst, {Formula::kFirst, src});
    }

    MSDUMP_CALL void map(Extent extent, const Grid& dst, const Term& term) const {
        run(GridOperation::kMap, extent, dst, term);
    }

    MSDUMP_CALL void fold(Fold how, Extent extent, const Grid& dst, const Term& term) const {
        run(GridOperation::kFold, extent, dst, term, how);
    }

    // Each row's sum, times `factor`.
    MSDUMP_CALL void sum(Extent extent, const Grid& dst, const Term& term, float factor = 1) const {
        fold(Fold::kSum, extent, dst, term);
        if (factor != 1) map({extent.rows, 1}, dst, {Formula::kProduct, dst, factor});
    }

    MSDUMP_CALL void scan(Extent extent, const Grid& dst, const Grid& src) const {
        run(GridOperation::kScan, extent, dst, {Formula::kFirst, src});
    }

    MSDUMP_CALL void rank(Fold leader, Extent extent, uint16_t kept, const Grid& dst, const Grid& keys,
                          const Grid& carried) const {
        run(GridOperation::kRank, extent, dst, {Formula::kFirst, keys, carried}, leader, kept);
    }

    // For calls that the device cannot do in place, although a grid instruction could.
    MSDUMP_CALL void require_apart(const Grid& dst, const Grid& src, uint64_t bytes) const {
        const uint64_t to = dst.operand.address.at, from = src.operand.address.at;
        if (to < from + bytes && from < to + bytes)
            engine->report("overlap", name,
                           "the result overlaps its source, and this call does not allow any overlap", false);
    }

    const char* const name;

private:
    [[gnu::noinline]] MSDUMP_CALL Grid aligned(const Operand& whole, uint32_t pitch) const {
        const uint64_t offset = whole.address.at - whole.address.origin;
        if (offset % kDataBlockBytes != 0) control(name, Control::kRequireAligned, offset);
        return Grid(whole, pitch);
    }

    [[gnu::noinline]] MSDUMP_CALL void run(GridOperation operation, Extent extent, const Grid& dst,
                                           const Term& term, Fold how = {}, uint16_t kept = 0) const {
        const GridParameters parameters{extent.rows,
                                        extent.columns,
                                        term.constant,
                                        kept,
                                        how,
                                        0,
                                        {dst.panels, term.x.panels, term.y.panels, term.z.panels}};
        Instruction instruction{name,
                                static_cast<Operation>(operation),
                                counted(int64_t{extent.rows} * extent.columns),
                                dst.operand,
                                {term.x.operand, term.y.operand, term.z.operand},
                                static_cast<uint8_t>(term.formula),
                                kIsLibraryCall};
        __builtin_memcpy(instruction.parameters, &parameters, sizeof parameters);
        issue(instruction);
    }
};

}  // namespace msdump_sim::library
