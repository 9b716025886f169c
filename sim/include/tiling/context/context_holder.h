// Owns a tiling context, and whatever of it the caller did not lend.
#pragma once

#include <cstdio>
#include <memory>
#include <type_traits>
#include <utility>

#include "op_tiling_registry.h"

namespace context_ascendc {

class KernelRunContextHolder {
public:
    // With no chip in `resources`, the context gets `own_chip`. With no compile info, the operator makes it.
    KernelRunContextHolder(gert::ComputeNodeInfo node, fe::PlatFormInfos own_chip,
                           msdump_sim::TilingResources resources)
        : node_(std::move(node)),
          chip_(std::move(own_chip)),
          context_(node_, completed(std::move(resources))) {}
    KernelRunContextHolder(const KernelRunContextHolder&) = delete;
    KernelRunContextHolder& operator=(const KernelRunContextHolder&) = delete;

    template <typename Context>
    Context* GetContext() const {
        static_assert(std::is_base_of_v<Context, gert::TilingContext>,
                      "only a gert::TilingContext is simulated");
        return &context_;
    }

    gert::ComputeNodeInfo* MutableComputeNodeInfo() { return &node_; }

private:
    msdump_sim::TilingResources completed(msdump_sim::TilingResources resources) {
        if (resources.chip == nullptr) resources.chip = &chip_;
        // On demand, because the library may be loaded after the context is built.
        if (!resources.compile_info) resources.compile_info = [this] { return parsed_compile_info(); };
        return resources;
    }

    const void* parsed_compile_info() {
        const msdump_sim::RegisteredOperator* found = msdump_sim::find_operator(node_.type);
        if (compile_info_ || found == nullptr || found->parse == nullptr) return compile_info_.get();
        const std::shared_ptr<void> info = found->new_compile_info();
        gert::TilingParseContext parsing(node_, context_.GetPlatformInfo(), info.get());
        if (found->parse(&parsing) == ge::GRAPH_SUCCESS)
            compile_info_ = info;
        else
            std::fprintf(stderr, "msdump: the TilingParse function of %s failed, so it has no compile info\n",
                         node_.type.c_str());
        return compile_info_.get();
    }

    gert::ComputeNodeInfo node_;
    fe::PlatFormInfos chip_;
    std::shared_ptr<void> compile_info_;
    mutable gert::TilingContext context_;
};

}  // namespace context_ascendc
