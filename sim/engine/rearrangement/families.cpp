#include "engine/rearrangement/families.h"

#include "engine/library/grids.h"

namespace sim {

const Family* rearrangement_family(Operation operation) {
    if (is_grid_operation(operation)) return &kGrids;
    static constexpr const Family* kFamilies[] = {
        &kSorts, &kMerges, &kBlockTransposes, &kMatrixTransposes, &kBlockGathers, &kHalfBlockCasts};
    const size_t number =
        static_cast<size_t>(operation) - static_cast<size_t>(Operation::kFirstRearrangement);
    return number < std::size(kFamilies) ? kFamilies[number] : nullptr;
}

std::optional<double> first_source(const Step& /*step*/, const double* sources, size_t count) {
    return count != 0 ? std::optional(sources[0]) : std::nullopt;
}

}  // namespace sim
