// The older ways to load a binary, and the host addresses that stand for its functions.
#include "runtime/core/loader.h"
#include "runtime/core/runtime.h"

using namespace sim;

rtError_t rtDevBinaryRegister(const rtDevBinary_t* binary, void** bin) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(bin);
        const std::shared_ptr<Binary> loaded = load_described(binary);
        loaded->functions_by_key.clear();
        *bin = runtime.publish(loaded);
    });
}

rtError_t rtRegisterAllKernel(const rtDevBinary_t* binary, void** bin) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(bin);
        *bin = runtime.publish(load_described(binary));
    });
}

rtError_t rtDevBinaryUnRegister(void* bin) {
    return serve(__func__, [&](Runtime& runtime) { runtime.unload(bin); });
}

rtError_t rtFunctionRegister(void* bin, const void* stub, const char* stubName, const void* kernelName,
                             uint32_t /*mode*/) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Binary> binary = runtime.binaries.get(bin);
        require_pointers(stub, stubName);
        if (runtime.stubs.count(stub) != 0)
            fail(ACL_ERROR_RT_KERNEL_DUPLICATE, "stub %p is already registered", stub);
        const std::string name = kernelName != nullptr ? static_cast<const char*>(kernelName) : "";
        runtime.stubs.emplace(stub, binary->function_named(name.empty() ? binary->first_function : name,
                                                           ACL_ERROR_RT_INTERNAL_ERROR));
    });
}

rtError_t rtBinaryLoad(const rtDevBinary_t* binary, rtBinHandle* bin) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(bin);
        const std::shared_ptr<Binary> loaded = load_described(binary);
        runtime.copy_to_current_device(*loaded);
        *bin = runtime.publish(loaded);
    });
}

rtError_t rtBinaryGetFunction(rtBinHandle bin, uint64_t tilingKey, rtFuncHandle* func) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Binary> binary = runtime.binaries.get(bin);
        require_pointers(func);
        runtime.copy_to_current_device(*binary);
        *func = binary->function_with_key(tilingKey, ACL_ERROR_RT_PARAM_INVALID).get();
    });
}

rtError_t rtBinaryGetFunctionByName(rtBinHandle bin, const char* name, rtFuncHandle* func) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Binary> binary = runtime.binaries.get(bin);
        require_pointers(name, func);
        runtime.copy_to_current_device(*binary);
        *func = binary->function_named(name, ACL_ERROR_RT_PARAM_INVALID).get();
    });
}

rtError_t rtRegisterFuncSymbol(void* bin, const void* symbol, const char* kernelName, void* /*reserve*/) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Binary> binary = runtime.binaries.get(bin);
        require_pointers(symbol, kernelName);
        // As in CANN, a symbol keeps its first function without complaint.
        runtime.symbols.emplace(symbol, binary->function_named(kernelName, ACL_ERROR_RT_PARAM_INVALID));
    });
}

rtError_t rtGetFuncBySymbol(const void* symbol, rtFuncHandle* func) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(symbol, func);
        const auto found = runtime.symbols.find(symbol);
        if (found == runtime.symbols.end())
            fail(ACL_ERROR_RT_INVALID_DEVICE_FUNCTION, "%p is not a registered symbol", symbol);
        runtime.copy_to_current_device(*found->second->binary);
        *func = found->second.get();
    });
}
