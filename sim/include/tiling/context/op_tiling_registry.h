// Finds an operator's host functions, in the program itself or in a tiling library that it loads.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <vector>

#include "../../register/op_impl_registry.h"

namespace msdump_sim {

// The newest comes first.
inline std::vector<const OperatorRegistry*>& operator_registries() {
    static std::vector<const OperatorRegistry*> registries{msdump_operators()};
    return registries;
}

// Null if no tiling function is registered for the type.
inline const RegisteredOperator* find_operator(const std::string& type) {
    for (const OperatorRegistry* registry : operator_registries()) {
        const auto found = registry->find(type);
        if (found != registry->end() && found->second.tiling != nullptr) return &found->second;
    }
    return nullptr;
}

}  // namespace msdump_sim

namespace context_ascendc {

using TilingFunc = msdump_sim::HostFunction<gert::TilingContext>;

// Each call says why on stderr if it fails.
class OpTilingRegistry {
public:
    bool LoadTilingLibrary(const char* path) const {
        // Functions for other chips are often left undefined, and are never called.
        void* library = path != nullptr ? dlopen(path, RTLD_LAZY) : nullptr;
        if (library == nullptr) {
            std::fprintf(stderr, "msdump: cannot load the tiling library: %s\n",
                         path != nullptr ? dlerror() : "its path is null");
            return false;
        }
        const auto operators =
            reinterpret_cast<decltype(&msdump_operators)>(dlsym(library, "msdump_operators"));
        if (operators == nullptr) {
            std::fprintf(
                stderr,
                "msdump: %s registers no operator; build it with the headers in msdump's sim/include\n",
                path);
            return false;
        }
        auto& registries = msdump_sim::operator_registries();
        registries.insert(registries.begin(), operators());
        return true;
    }

    TilingFunc GetTilingFunc(const char* type) const {
        const std::string name = type != nullptr ? type : "";
        if (const auto* found = msdump_sim::find_operator(name)) return found->tiling;
        std::fprintf(
            stderr,
            "msdump: the operator '%s' has no tiling function; link or load the code that registers it\n",
            name.c_str());
        return nullptr;
    }
};

}  // namespace context_ascendc
