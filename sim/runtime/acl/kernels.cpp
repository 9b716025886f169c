#include <new>

#include "runtime/acl/checks.h"

aclrtBinary aclrtCreateBinaryImpl(const void* data, size_t size) {
    if (data == nullptr) {
        sim::refuse(__func__, "data != nullptr");
        return nullptr;
    }
    return new (std::nothrow) rtDevBinary_t{0, 0, data, size};
}

aclError aclrtDestroyBinaryImpl(aclrtBinary binary) {
    EXPECT(binary != nullptr);
    delete static_cast<rtDevBinary_t*>(binary);
    return ACL_SUCCESS;
}

aclError aclrtBinaryLoadImpl(aclrtBinary binary, aclrtBinHandle* bin) {
    EXPECT(binary != nullptr && bin != nullptr);
    const auto* image = static_cast<const rtDevBinary_t*>(binary);
    return RELAY(rtBinaryLoadWithoutTilingKey(image->data, image->length, bin));
}

aclError aclrtBinaryLoadFromFileImpl(const char* path, aclrtBinaryLoadOptions* options, aclrtBinHandle* bin) {
    EXPECT(path != nullptr && bin != nullptr);
    return RELAY(rtsBinaryLoadFromFile(path, options, bin));
}

aclError aclrtBinaryLoadFromDataImpl(const void* data, size_t size, const aclrtBinaryLoadOptions* options,
                                     aclrtBinHandle* bin) {
    EXPECT(data != nullptr && bin != nullptr);
    return RELAY(rtsBinaryLoadFromData(data, size, options, bin));
}

aclError aclrtBinaryUnLoadImpl(aclrtBinHandle bin) {
    EXPECT(bin != nullptr);
    return RELAY(rtBinaryUnLoad(bin));
}

aclError aclrtBinaryGetFunctionImpl(aclrtBinHandle bin, const char* name, aclrtFuncHandle* func) {
    EXPECT(bin != nullptr && name != nullptr && func != nullptr);
    return RELAY(rtsFuncGetByName(bin, name, func));
}

aclError aclrtBinaryGetFunctionByEntryImpl(aclrtBinHandle bin, uint64_t entry, aclrtFuncHandle* func) {
    EXPECT(bin != nullptr && func != nullptr);
    return RELAY(rtsFuncGetByEntry(bin, entry, func));
}

aclError aclrtRegisterCpuFuncImpl(aclrtBinHandle bin, const char* funcName, const char* kernelName,
                                  aclrtFuncHandle* func) {
    EXPECT(bin != nullptr && funcName != nullptr && kernelName != nullptr && func != nullptr);
    return RELAY(rtsRegisterCpuFunc(bin, funcName, kernelName, func));
}

aclError aclrtGetFunctionNameImpl(aclrtFuncHandle func, uint32_t maxLen, char* name) {
    EXPECT(name != nullptr);
    return RELAY(rtsFuncGetName(func, maxLen, name));
}

aclError aclrtGetFunctionAddrImpl(aclrtFuncHandle func, void** aicAddr, void** aivAddr) {
    EXPECT(func != nullptr && aicAddr != nullptr && aivAddr != nullptr);
    return RELAY(rtsFuncGetAddr(func, aicAddr, aivAddr));
}

aclError aclrtGetFunctionAttributeImpl(aclrtFuncHandle func, aclrtFuncAttribute attr, int64_t* value) {
    EXPECT(func != nullptr && value != nullptr);
    return RELAY(rtFunctionGetAttribute(func, attr, value));
}

aclError aclrtKernelArgsInitImpl(aclrtFuncHandle func, aclrtArgsHandle* args) {
    EXPECT(func != nullptr && args != nullptr);
    return RELAY(rtsKernelArgsInit(func, args));
}

aclError aclrtKernelArgsInitByUserMemImpl(aclrtFuncHandle func, aclrtArgsHandle args, void* hostMem,
                                          size_t size) {
    EXPECT(func != nullptr && args != nullptr && hostMem != nullptr);
    EXPECT(size > 0);
    return RELAY(rtsKernelArgsInitByUserMem(func, args, hostMem, size));
}

aclError aclrtKernelArgsGetMemSizeImpl(aclrtFuncHandle func, size_t userSize, size_t* size) {
    EXPECT(func != nullptr && size != nullptr);
    return RELAY(rtsKernelArgsGetMemSize(func, userSize, size));
}

aclError aclrtKernelArgsGetHandleMemSizeImpl(aclrtFuncHandle func, size_t* size) {
    EXPECT(func != nullptr && size != nullptr);
    return RELAY(rtsKernelArgsGetHandleMemSize(func, size));
}

aclError aclrtKernelArgsAppendImpl(aclrtArgsHandle args, void* value, size_t size, aclrtParamHandle* param) {
    EXPECT(args != nullptr && value != nullptr && param != nullptr);
    EXPECT(size > 0);
    return RELAY(rtsKernelArgsAppend(args, value, size, param));
}

aclError aclrtKernelArgsAppendPlaceHolderImpl(aclrtArgsHandle args, aclrtParamHandle* param) {
    EXPECT(args != nullptr && param != nullptr);
    return RELAY(rtsKernelArgsAppendPlaceHolder(args, param));
}

aclError aclrtKernelArgsGetPlaceHolderBufferImpl(aclrtArgsHandle args, aclrtParamHandle param, size_t size,
                                                 void** buffer) {
    EXPECT(args != nullptr && param != nullptr && buffer != nullptr);
    EXPECT(size > 0);
    return RELAY(rtsKernelArgsGetPlaceHolderBuffer(args, param, size, buffer));
}

aclError aclrtKernelArgsParaUpdateImpl(aclrtArgsHandle args, aclrtParamHandle param, void* value,
                                       size_t size) {
    EXPECT(args != nullptr && param != nullptr && value != nullptr);
    EXPECT(size > 0);
    return RELAY(rtsKernelArgsParaUpdate(args, param, value, size));
}

aclError aclrtKernelArgsFinalizeImpl(aclrtArgsHandle args) {
    EXPECT(args != nullptr);
    return RELAY(rtsKernelArgsFinalize(args));
}

aclError aclrtLaunchKernelImpl(aclrtFuncHandle func, uint32_t blocks, const void* deviceArgs, size_t size,
                               aclrtStream stream) {
    EXPECT(func != nullptr && deviceArgs != nullptr);
    rtArgsEx_t args{};
    args.args = const_cast<void*>(deviceArgs);
    args.argsSize = static_cast<uint32_t>(size);
    args.isNoNeedH2DCopy = 1;
    return RELAY(rtLaunchKernelByFuncHandleV3(func, blocks, &args, stream, nullptr));
}

aclError aclrtLaunchKernelV2Impl(aclrtFuncHandle func, uint32_t blocks, const void* deviceArgs, size_t size,
                                 aclrtLaunchKernelCfg* cfg, aclrtStream stream) {
    EXPECT(func != nullptr && deviceArgs != nullptr);
    return RELAY(rtsLaunchKernelWithDevArgs(func, blocks, stream, cfg, deviceArgs,
                                            static_cast<uint32_t>(size), nullptr));
}

aclError aclrtLaunchKernelWithConfigImpl(aclrtFuncHandle func, uint32_t blocks, aclrtStream stream,
                                         aclrtLaunchKernelCfg* cfg, aclrtArgsHandle args, void* reserve) {
    EXPECT(func != nullptr && args != nullptr);
    EXPECT(blocks > 0);
    EXPECT(reserve == nullptr);
    return RELAY(rtsLaunchKernelWithConfig(func, blocks, stream, cfg, args, reserve));
}

aclError aclrtLaunchKernelWithHostArgsImpl(aclrtFuncHandle func, uint32_t blocks, aclrtStream stream,
                                           aclrtLaunchKernelCfg* cfg, void* hostArgs, size_t size,
                                           aclrtPlaceHolderInfo* placeholders, size_t placeholderCount) {
    EXPECT(func != nullptr && hostArgs != nullptr);
    return RELAY(rtsLaunchKernelWithHostArgs(func, blocks, stream, cfg, hostArgs, static_cast<uint32_t>(size),
                                             placeholders, static_cast<uint32_t>(placeholderCount)));
}
