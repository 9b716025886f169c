// The argument of an operator's TilingParse function, which fills the operator's compile info.
#pragma once

#include "../../platform/chip_description.h"
#include "extended_kernel_context.h"

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(ComputeNodeInfo& node, fe::PlatFormInfos* chip, void* compile_info)
        : ExtendedKernelContext(node), chip_(chip), compile_info_(compile_info) {}

    fe::PlatFormInfos* GetPlatformInfo() const { return chip_; }
    // Only the compilers of Python operators put anything here.
    const char* GetCompiledJson() const { return "{}"; }

    template <typename T>
    T* GetCompiledInfo() {
        return static_cast<T*>(compile_info_);
    }

private:
    fe::PlatFormInfos* chip_;
    void* compile_info_;
};

}  // namespace gert
