// Which family runs each instruction of the cube core, and the checks of operands that they all make.
#include <algorithm>
#include <string>

#include "engine/cube/cube.h"

namespace sim {

const Family* cube_family(Operation operation) {
    using namespace cube;
    static const Family* const kFamilies[] = {&kNdToNzCopies, &kLoads,       &kLoads,      &kSparseLoads,
                                              &kLoads,        &kLoads,       &kBiasCopies, &kProducts,
                                              &kResultCopies, &kNdToNzCopies};
    const size_t number = static_cast<size_t>(operation) - static_cast<size_t>(Operation::kFirstCube);
    return number < std::size(kFamilies) ? kFamilies[number] : nullptr;
}

namespace cube {
namespace {

uint64_t alignment_in(Space space, const Step& step) {
    switch (space) {
        case Space::kL0A:
        case Space::kL0B:
            return kFractalBytes;
        case Space::kL0C:
            return step.operation == kMmad ? kSumTileBytes : kSumRowBytes;
        case Space::kGlobal:
            return 1;
        default:
            return burst_bytes(space);
    }
}

}  // namespace

const char* name_of(Type type) {
    static constexpr const char* kNames[] = {"a struct", "a bit",    "int4b_t",    "int8_t",   "uint8_t",
                                             "int16_t",  "uint16_t", "int32_t",    "uint32_t", "int64_t",
                                             "uint64_t", "half",     "bfloat16_t", "float",    "double"};
    return kNames[static_cast<size_t>(type)];
}

void require_operand(const Core& core, const Step& step, const Operand& operand, const char* role,
                     std::initializer_list<Space> spaces) {
    const Address& address = operand.address;
    if (is_on_chip(address.space) && address.buffer == 0)
        fault(core, kFault, step, "%s has no memory: it does not come from a queue or a TBuf", role);
    if (std::find(spaces.begin(), spaces.end(), address.space) == spaces.end()) {
        std::string allowed;
        for (const Space space : spaces)
            allowed += (allowed.empty() ? "" : " or ") + std::string(sim::name_of(space));
        fault(core, kFault, step, "%s lies in %s, but the call needs it in %s: change the tensor's TPosition",
              role, sim::name_of(address.space), allowed.c_str());
    }
    const uint64_t alignment = alignment_in(address.space, step);
    if (address.at % alignment != 0) {
        fault(core, kMisaligned, step,
              "%s starts at address %" PRId64 " of %s, which is not a multiple of %" PRIu64 " bytes", role,
              static_cast<int64_t>(address.at - start_of(address.space)), sim::name_of(address.space),
              alignment);
    }
}

void require_at_most(const Core& core, const Step& step, const char* field, uint64_t value, uint64_t limit) {
    if (value > limit)
        fault(core, kFault, step, "%s is %" PRIu64 ", above the limit of %" PRIu64, field, value, limit);
}

std::optional<double> same_value(const Step& /*step*/, const double* sources, size_t count) {
    return count != 0 ? sources[0] : 0;
}

}  // namespace cube
}  // namespace sim
