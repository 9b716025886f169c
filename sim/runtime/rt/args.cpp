#include "runtime/core/args_handle.h"

using namespace sim;

rtError_t rtsKernelArgsInit(rtFuncHandle func, rtArgsHandle* args) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto function = runtime.functions.get(func);
        require_pointers(args);
        *args = ArgsHandle::reset_for_thread(*function);
    });
}

rtError_t rtsKernelArgsInitByUserMem(rtFuncHandle func, rtArgsHandle args, void* hostMem, size_t size) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto function = runtime.functions.get(func);
        require_pointers(args, hostMem);
        require(size != 0, "the size is 0");
        ArgsHandle::build_in(args, *function, hostMem, size);
    });
}

rtError_t rtsKernelArgsGetMemSize(rtFuncHandle func, size_t userSize, size_t* size) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto function = runtime.functions.get(func);
        require_pointers(size);
        *size = ArgsHandle::buffer_size(*function, userSize);
    });
}

rtError_t rtsKernelArgsGetHandleMemSize(rtFuncHandle func, size_t* size) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto function = runtime.functions.get(func);
        require_pointers(size);
        *size = ArgsHandle::handle_size(*function);
    });
}

rtError_t rtsKernelArgsAppend(rtArgsHandle args, void* value, size_t size, rtParaHandle* param) {
    return serve(__func__, [&](Runtime& runtime) {
        ArgsHandle& handle = ArgsHandle::from_handle(runtime, args);
        require_pointers(value, param);
        require(size != 0, "the size is 0");
        *param = handle.append(value, size);
    });
}

rtError_t rtsKernelArgsAppendPlaceHolder(rtArgsHandle args, rtParaHandle* param) {
    return serve(__func__, [&](Runtime& runtime) {
        ArgsHandle& handle = ArgsHandle::from_handle(runtime, args);
        require_pointers(param);
        *param = handle.append_placeholder();
    });
}

rtError_t rtsKernelArgsGetPlaceHolderBuffer(rtArgsHandle args, rtParaHandle param, size_t size,
                                            void** buffer) {
    return serve(__func__, [&](Runtime& runtime) {
        ArgsHandle& handle = ArgsHandle::from_handle(runtime, args);
        Parameter& placeholder = Parameter::from_handle(runtime, param);
        require_pointers(buffer);
        require(size != 0, "the size is 0");
        *buffer = handle.reserve_data(runtime, placeholder, size);
    });
}

rtError_t rtsKernelArgsParaUpdate(rtArgsHandle args, rtParaHandle param, void* value, size_t size) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(args, param, value);
        ArgsHandle::from_handle(runtime, args).update(Parameter::from_handle(runtime, param), value, size);
    });
}

rtError_t rtsKernelArgsFinalize(rtArgsHandle args) {
    return serve(__func__,
                 [&](Runtime& runtime) { ArgsHandle::from_handle(runtime, args).finalize(runtime); });
}
