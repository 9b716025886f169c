// Launches that name their kernel by a registered stub, or by a binary and a tiling key.
#include "runtime/core/launch.h"

using namespace sim;

namespace {

// What rtConfigureCall and rtSetupArgument leave for rtLaunch.
struct StagedCall {
    uint32_t blocks;
    rtStream_t stream;
    uint32_t size;
    uint8_t args[2624];
};
thread_local StagedCall staged_call;

// These calls load the binary onto the device by themselves.
void load_and_launch(Runtime& runtime, Function& function, uint32_t blocks, const rtArgsEx_t* args,
                     rtStream_t stream, const rtTaskCfgInfo_t* config) {
    require_pointers(args);
    check_task_config(config);
    runtime.copy_to_current_device(*function.binary);
    launch(runtime, &function, blocks, stream, LaunchArgs::from(*args), nullptr);
}

rtError_t launch_stub(const char* call, const void* stub, uint32_t blocks, const rtArgsEx_t* args,
                      rtStream_t stream, const rtTaskCfgInfo_t* config) {
    return serve(call, [&](Runtime& runtime) {
        require_pointers(stub);
        check_block_count(blocks);
        const auto found = runtime.stubs.find(stub);
        if (found == runtime.stubs.end())
            fail(ACL_ERROR_RT_INTERNAL_ERROR, "stub %p was not given to rtFunctionRegister", stub);
        load_and_launch(runtime, *found->second, blocks, args, stream, config);
    });
}

rtError_t launch_key(const char* call, void* bin, uint64_t key, uint32_t blocks, const rtArgsEx_t* args,
                     rtStream_t stream, const rtTaskCfgInfo_t* config) {
    return serve(call, [&](Runtime& runtime) {
        const auto function = runtime.binaries.get(bin)->function_with_key(key, ACL_ERROR_RT_INTERNAL_ERROR);
        load_and_launch(runtime, *function, blocks, args, stream, config);
    });
}

}  // namespace

rtError_t rtKernelLaunch(const void* stub, uint32_t blocks, void* args, uint32_t size, rtSmDesc_t* /*smDesc*/,
                         rtStream_t stream) {
    rtArgsEx_t described{};
    described.args = args;
    described.argsSize = size;
    return launch_stub(__func__, stub, blocks, &described, stream, nullptr);
}

rtError_t rtKernelLaunchWithFlag(const void* stub, uint32_t blocks, rtArgsEx_t* args, rtSmDesc_t* /*smDesc*/,
                                 rtStream_t stream, uint32_t /*flags*/) {
    return launch_stub(__func__, stub, blocks, args, stream, nullptr);
}

rtError_t rtKernelLaunchWithFlagV2(const void* stub, uint32_t blocks, rtArgsEx_t* args,
                                   rtSmDesc_t* /*smDesc*/, rtStream_t stream, uint32_t /*flags*/,
                                   const rtTaskCfgInfo_t* cfg) {
    return launch_stub(__func__, stub, blocks, args, stream, cfg);
}

rtError_t rtVectorCoreKernelLaunch(const void* stub, uint32_t blocks, rtArgsEx_t* args,
                                   rtSmDesc_t* /*smDesc*/, rtStream_t stream, uint32_t /*flags*/,
                                   const rtTaskCfgInfo_t* cfg) {
    return launch_stub(__func__, stub, blocks, args, stream, cfg);
}

rtError_t rtKernelLaunchWithHandle(void* bin, uint64_t tilingKey, uint32_t blocks, rtArgsEx_t* args,
                                   rtSmDesc_t* /*smDesc*/, rtStream_t stream, const void* /*kernelInfo*/) {
    return launch_key(__func__, bin, tilingKey, blocks, args, stream, nullptr);
}

rtError_t rtKernelLaunchWithHandleV2(void* bin, uint64_t tilingKey, uint32_t blocks, rtArgsEx_t* args,
                                     rtSmDesc_t* /*smDesc*/, rtStream_t stream, const rtTaskCfgInfo_t* cfg) {
    return launch_key(__func__, bin, tilingKey, blocks, args, stream, cfg);
}

rtError_t rtVectorCoreKernelLaunchWithHandle(void* bin, uint64_t tilingKey, uint32_t blocks, rtArgsEx_t* args,
                                             rtSmDesc_t* /*smDesc*/, rtStream_t stream,
                                             const rtTaskCfgInfo_t* cfg) {
    return launch_key(__func__, bin, tilingKey, blocks, args, stream, cfg);
}

rtError_t rtConfigureCall(uint32_t blocks, rtSmDesc_t* /*smDesc*/, rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        if (stream != nullptr) runtime.streams.get(stream);
        staged_call.blocks = blocks;
        staged_call.stream = stream;
    });
}

rtError_t rtSetupArgument(const void* value, uint32_t size, uint32_t offset) {
    return serve(__func__, [&](Runtime&) {
        constexpr uint32_t kCapacity = sizeof staged_call.args;
        require_pointers(value);
        if (size == 0 || offset >= kCapacity || size > kCapacity - offset)
            fail(ACL_ERROR_RT_PARAM_INVALID, "%u bytes at offset %u do not fit into the %u of a staged call",
                 size, offset, kCapacity);
        std::memcpy(staged_call.args + offset, value, size);
        staged_call.size = std::max(staged_call.size, offset + size);
    });
}

rtError_t rtLaunch(const void* stub) {
    return rtKernelLaunch(stub, std::exchange(staged_call.blocks, 0), staged_call.args,
                          std::exchange(staged_call.size, 0), nullptr, staged_call.stream);
}
