// AI CPU launches. Most name a kernel of the device's own libraries, which do not exist here.
#include "runtime/core/launch.h"

using namespace sim;

namespace {

LaunchArgs cpu_args(const rtAicpuArgsEx_t* args) {
    require_pointers(args);
    rtArgsEx_t plain{};
    plain.args = args->args;
    plain.argsSize = args->argsSize;
    plain.hostInputInfoPtr = args->hostInputInfoPtr;
    plain.hostInputInfoNum = args->hostInputInfoNum;
    plain.isNoNeedH2DCopy = args->isNoNeedH2DCopy;
    return LaunchArgs::from(plain);
}

// Runs the entry of this name if a loaded AI CPU binary exports one, and otherwise nothing.
void launch_by_name(Runtime& runtime, const std::string& name, uint32_t blocks, const LaunchArgs& args,
                    rtStream_t stream) {
    check_block_count(blocks);
    check_args(args);
    runtime.stream_of_current_context(stream);
    const auto owners = runtime.binaries.select(
        [&](const Binary& binary) { return binary.exported_entries.count(name) != 0; });
    if (owners.empty()) return;
    runtime.copy_to_current_device(*owners.front());
    launch(runtime, runtime.functions.add(owners.front()->add_cpu_function(name, name)), blocks, stream, args,
           nullptr);
}

}  // namespace

rtError_t rtsLaunchCpuKernel(rtFuncHandle func, uint32_t blocks, rtStream_t stream,
                             const rtKernelLaunchCfg_t* cfg, rtCpuKernelArgs_t* args) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto function = runtime.functions.get(func);
        require(function->is_aicpu(), "the function is not an AI CPU kernel");
        require_pointers(args);
        if (function->entry.empty())
            return launch_by_name(runtime, function->name, blocks, cpu_args(&args->baseArgs), stream);
        launch(runtime, func, blocks, stream, cpu_args(&args->baseArgs), cfg);
    });
}

rtError_t rtCpuKernelLaunchWithFlag(const void* /*soName*/, const void* kernelName, uint32_t blocks,
                                    const rtArgsEx_t* args, rtSmDesc_t* /*smDesc*/, rtStream_t stream,
                                    uint32_t /*flags*/) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(kernelName, args);
        launch_by_name(runtime, static_cast<const char*>(kernelName), blocks, LaunchArgs::from(*args),
                       stream);
    });
}

rtError_t rtAicpuKernelLaunchWithFlag(const rtKernelLaunchNames_t* names, uint32_t blocks,
                                      const rtArgsEx_t* args, rtSmDesc_t* /*smDesc*/, rtStream_t stream,
                                      uint32_t /*flags*/) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(names, args);
        require_pointers(names->kernelName, names->opName);
        launch_by_name(runtime, names->kernelName, blocks, LaunchArgs::from(*args), stream);
    });
}

rtError_t rtAicpuKernelLaunchExWithArgs(uint32_t /*kernelType*/, const char* opName, uint32_t blocks,
                                        const rtAicpuArgsEx_t* args, rtSmDesc_t* /*smDesc*/,
                                        rtStream_t stream, uint32_t /*flags*/) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(opName);
        const LaunchArgs block = cpu_args(args);
        check_args(block);
        std::string name;
        if (!block.on_device && !runtime.is_device_address(block.block) &&
            args->kernelNameAddrOffset < block.size) {
            const char* text = static_cast<const char*>(block.block) + args->kernelNameAddrOffset;
            name.assign(text, strnlen(text, block.size - args->kernelNameAddrOffset));
        }
        launch_by_name(runtime, name, blocks, block, stream);
    });
}

rtError_t rtKernelLaunchFwk(const char* opName, void* args, uint32_t size, uint32_t /*flags*/,
                            rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(opName);
        check_args({args, size, true, {}});
        runtime.stream_of_current_context(stream);
    });
}

rtError_t rtKernelLaunchEx(void* args, uint32_t size, uint32_t flags, rtStream_t stream) {
    return rtKernelLaunchFwk("", args, size, flags, stream);
}
