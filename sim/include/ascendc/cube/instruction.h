// How the calls of the cube core reach the door.
#pragma once

#include "../../msdump_sim/cube_abi.h"
#include "../narrowing.h"
#include "../tensor.h"

namespace msdump_sim::cube {

template <typename Parameters>
MSDUMP_INLINE Instruction instruction(const char* call, Operation operation, const Parameters& parameters,
                                      const Operand& result, const Operand& first, const Operand& second = {},
                                      const Operand& third = {}) {
    Instruction made{call, operation, {}, result, {first, second, third}};
    static_assert(sizeof parameters <= sizeof made.parameters);
    __builtin_memcpy(made.parameters, &parameters, sizeof parameters);
    return made;
}

MSDUMP_INLINE void set_register(const char* call, CubeRegister number, uint64_t value) {
    control(call, Control::kSetCubeRegister, number, value);
}

}  // namespace msdump_sim::cube
