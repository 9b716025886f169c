#include "runtime/core/loader.h"
#include "runtime/core/runtime.h"

using namespace sim;

namespace {

// Vector cores in the low half, cube cores in the high half.
uint32_t core_ratio(const Function& function) {
    if (!function.is_mix) return 0;
    const bool has_both = function.cube_offset && function.vector_offset;
    const uint32_t cube = has_both ? function.meta.cube_share : function.cube_offset.has_value();
    const uint32_t vector = has_both ? function.meta.vector_share : function.vector_offset.has_value();
    return cube << 16U | vector;
}

}  // namespace

rtError_t rtBinaryLoadWithoutTilingKey(const void* data, uint64_t size, rtBinHandle* bin) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(bin);
        const std::shared_ptr<Binary> binary = load_from_data(data, size, nullptr);
        binary->functions_by_key.clear();
        runtime.copy_to_current_device(*binary);
        *bin = runtime.publish(binary);
    });
}

rtError_t rtsBinaryLoadFromFile(const char* path, const rtLoadBinaryConfig_t* options, rtBinHandle* bin) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(path, bin);
        *bin = runtime.publish(load_from_file(path, options));
    });
}

rtError_t rtsBinaryLoadFromData(const void* data, uint64_t size, const rtLoadBinaryConfig_t* options,
                                rtBinHandle* bin) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(bin);
        *bin = runtime.publish(load_from_data(data, size, options));
    });
}

rtError_t rtBinaryUnLoad(rtBinHandle bin) {
    return serve(__func__, [&](Runtime& runtime) { runtime.unload(bin); });
}

rtError_t rtsFuncGetByName(rtBinHandle bin, const char* name, rtFuncHandle* func) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Binary> binary = runtime.binaries.get(bin);
        require_pointers(name, func);
        *func = nullptr;
        // CANN gives this one status for every failure of the look-up.
        require(runtime.find_current_context() != nullptr, "this thread has no context: call aclrtSetDevice");
        runtime.copy_to_current_device(*binary);
        *func = binary->function_named(name, ACL_ERROR_RT_PARAM_INVALID).get();
    });
}

rtError_t rtsFuncGetByEntry(rtBinHandle bin, uint64_t entry, rtFuncHandle* func) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Binary> binary = runtime.binaries.get(bin);
        require_pointers(func);
        *func = nullptr;
        runtime.copy_to_current_device(*binary);
        *func = binary->function_with_key(entry, ACL_ERROR_RT_PARAM_INVALID).get();
    });
}

rtError_t rtsRegisterCpuFunc(rtBinHandle bin, const char* funcName, const char* kernelName,
                             rtFuncHandle* func) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Binary> binary = runtime.binaries.get(bin);
        require_pointers(funcName, kernelName, func);
        *func = nullptr;
        require(binary->is_aicpu, "the binary was not loaded with the CPU kernel mode option");
        runtime.copy_to_current_device(*binary);
        *func = runtime.functions.add(binary->add_cpu_function(kernelName, funcName));
    });
}

rtError_t rtsFuncGetName(rtFuncHandle func, uint32_t maxLen, char* name) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Function> function = runtime.functions.get(func);
        require_pointers(name);
        const size_t size = function->name.size() + 1;
        if (maxLen < size) fail(ACL_ERROR_RT_PARAM_INVALID, "the name needs %zu bytes, not %u", size, maxLen);
        std::memcpy(name, function->name.c_str(), size);
    });
}

rtError_t rtsFuncGetAddr(rtFuncHandle func, void** aicAddr, void** aivAddr) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Function> function = runtime.functions.get(func);
        require_pointers(aicAddr, aivAddr);
        require(!function->is_aicpu(), "an AI CPU kernel has no device address");
        const uint64_t base = runtime.copy_to_current_device(*function->binary).address();
        const auto address_at = [base](std::optional<uint64_t> offset) {
            return offset ? pointer_to(base + *offset) : nullptr;
        };
        *aicAddr = address_at(function->cube_offset);
        *aivAddr = address_at(function->vector_offset);
    });
}

rtError_t rtFunctionGetAttribute(rtFuncHandle func, rtFuncAttribute attr, int64_t* value) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Function> function = runtime.functions.get(func);
        require_pointers(value);
        if (attr == ACL_FUNC_ATTR_KERNEL_TYPE) {
            *value = function->type;
        } else if (attr == ACL_FUNC_ATTR_KERNEL_SCHED_MODE) {
            *value = function->meta.schedule_mode;
        } else {
            require(attr == ACL_FUNC_ATTR_KERNEL_RATIO, "the function attribute is unknown");
            require(!function->is_aicpu(), "an AI CPU kernel has no core ratio");
            // CANN leaves the upper four bytes as they were.
            const uint32_t ratio = core_ratio(*function);
            std::memcpy(value, &ratio, sizeof ratio);
        }
    });
}

rtError_t rtsBinaryUnload(rtBinHandle bin) { return rtBinaryUnLoad(bin); }

rtError_t rtGetBinBuffer(rtBinHandle bin, rtBinBufferType_t type, void** buffer, uint32_t* size) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Binary> binary = runtime.binaries.get(bin);
        require_pointers(buffer, size);
        *size = static_cast<uint32_t>(binary->image->bytes.size());
        if (type == RT_BIN_HOST_ADDR) *buffer = const_cast<char*>(binary->image->bytes.data());
        if (type == RT_BIN_DEVICE_ADDR)
            *buffer = pointer_to(runtime.copy_to_current_device(*binary).address());
    });
}

rtError_t rtFunctionGetBinary(rtFuncHandle func, rtBinHandle* bin) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(bin);
        *bin = runtime.functions.get(func)->binary;
    });
}

rtError_t rtFunctionGetParamCount(const void* func, size_t* count) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(count);
        *count = runtime.functions.get(func)->parameter_table().count;
    });
}

rtError_t rtFunctionGetParamInfo(const void* func, size_t index, size_t* offset, size_t* size) {
    return serve(__func__, [&](Runtime& runtime) {
        require(offset != nullptr || size != nullptr, "both outputs are null");
        const ParameterTable::Place place = runtime.functions.get(func)->parameter_table().at(index);
        if (offset != nullptr) *offset = place.offset;
        if (size != nullptr) *size = place.size;
    });
}
