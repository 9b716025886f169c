// The chip that is simulated. MSDUMP_SIM_SOC chooses it, once for the life of the process.
#pragma once

#include <cstdlib>
#include <string>

#include "runtime/core/once.h"

namespace sim {

inline const char* soc_name() {
    const std::string* const name = made_once([] {
        const char* chosen = std::getenv("MSDUMP_SIM_SOC");
        return new std::string(chosen != nullptr && *chosen != '\0' ? chosen : "Ascend910B1");
    });
    return name->c_str();
}

// What the driver does when it is to pin the program's own memory: "absent", "pretends", or else it works.
inline std::string_view pinning() {
    const char* chosen = std::getenv("MSDUMP_SIM_PINNING");
    return chosen != nullptr ? chosen : "";
}

// Any other name behaves like a 910B.
inline bool is_950() { return std::string_view(soc_name()).rfind("Ascend950", 0) == 0; }

}  // namespace sim
