#include "runtime/core/args_handle.h"
#include "runtime/core/launch.h"

using namespace sim;

rtError_t rtLaunchKernelByFuncHandleV3(rtFuncHandle func, uint32_t blocks, const rtArgsEx_t* args,
                                       rtStream_t stream, const rtTaskCfgInfo_t* cfg) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(args);
        check_task_config(cfg);
        launch(runtime, func, blocks, stream, LaunchArgs::from(*args), nullptr);
    });
}

rtError_t rtsLaunchKernelWithDevArgs(rtFuncHandle func, uint32_t blocks, rtStream_t stream,
                                     rtKernelLaunchCfg_t* cfg, const void* deviceArgs, uint32_t size,
                                     void* reserve) {
    return serve(__func__, [&](Runtime& runtime) {
        require(reserve == nullptr, "the reserved parameter must be null");
        launch(runtime, func, blocks, stream, {const_cast<void*>(deviceArgs), size, true, {}}, cfg);
    });
}

rtError_t rtsLaunchKernelWithConfig(rtFuncHandle func, uint32_t blocks, rtStream_t stream,
                                    rtKernelLaunchCfg_t* cfg, rtArgsHandle args, void* reserve) {
    return serve(__func__, [&](Runtime& runtime) {
        require(reserve == nullptr, "the reserved parameter must be null");
        launch(runtime, func, blocks, stream, ArgsHandle::from_handle(runtime, args).for_launch(), cfg);
    });
}

rtError_t rtsLaunchKernelWithHostArgs(rtFuncHandle func, uint32_t blocks, rtStream_t stream,
                                      rtKernelLaunchCfg_t* cfg, void* hostArgs, uint32_t size,
                                      rtPlaceHolderInfo_t* placeholders, uint32_t placeholderCount) {
    return serve(__func__, [&](Runtime& runtime) {
        rtArgsEx_t args{};
        args.args = hostArgs;
        args.argsSize = size;
        args.hostInputInfoPtr = placeholders;
        args.hostInputInfoNum = static_cast<uint16_t>(placeholderCount);
        launch(runtime, func, blocks, stream, LaunchArgs::from(args), cfg);
    });
}

// Only CANN's exception dump reads the record, and none is written here.
rtError_t rtSetExceptionExtInfo(const rtArgsSizeInfo_t* sizeInfo) {
    return serve(__func__, [&](Runtime&) { require_pointers(sizeInfo); });
}
