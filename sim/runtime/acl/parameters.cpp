#include "runtime/acl/checks.h"

aclError aclrtGetFuncBySymbolImpl(const void* symbol, aclrtFuncHandle* func) {
    EXPECT(symbol != nullptr && func != nullptr);
    return RELAY(rtGetFuncBySymbol(symbol, func));
}

aclError aclrtFunctionGetBinaryImpl(aclrtFuncHandle func, aclrtBinHandle* bin) {
    EXPECT(func != nullptr && bin != nullptr);
    return RELAY(rtFunctionGetBinary(func, bin));
}

aclError aclrtFunctionGetParamCountImpl(const void* func, size_t* count) {
    EXPECT(func != nullptr && count != nullptr);
    return RELAY(rtFunctionGetParamCount(func, count));
}

aclError aclrtFunctionGetParamInfoImpl(const void* func, size_t index, size_t* offset, size_t* size) {
    EXPECT(func != nullptr);
    EXPECT(offset != nullptr || size != nullptr);
    return RELAY(rtFunctionGetParamInfo(func, index, offset, size));
}

aclError aclrtLaunchKernelWithArgsArrayImpl(void* func, uint32_t blocks, aclrtStream stream,
                                            aclrtLaunchKernelCfg* cfg, void** values) {
    EXPECT(func != nullptr);
    EXPECT(blocks > 0);
    return RELAY(rtLaunchKernelWithArgsArray(func, blocks, stream, cfg, values));
}

aclError aclrtLaunchSIMTKernelWithArgsArrayImpl(void* func, dim3 grid, dim3 block, size_t dynUbufSize,
                                                aclrtStream stream, aclrtLaunchKernelCfg* cfg,
                                                void** values) {
    EXPECT(func != nullptr);
    return RELAY(rtLaunchSIMTKernelWithArgsArray(func, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z},
                                                 dynUbufSize, stream, cfg, values));
}

aclError aclrtLaunchSIMTKernelWithHostArgsImpl(void* func, dim3 grid, dim3 block, size_t dynUbufSize,
                                               aclrtStream stream, aclrtLaunchKernelCfg* cfg, void* hostArgs,
                                               size_t size, aclrtPlaceHolderInfo* placeholders,
                                               size_t placeholderCount) {
    EXPECT(func != nullptr && hostArgs != nullptr);
    EXPECT(size > 0);
    return RELAY(rtLaunchSIMTKernelWithHostArgs(
        func, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, dynUbufSize, stream, cfg, hostArgs,
        static_cast<uint32_t>(size), placeholders, static_cast<uint32_t>(placeholderCount)));
}
