// The rtCreateLaunchArgs family, which is older than argument handles and unrelated to them.
#include "runtime/core/launch.h"

using namespace sim;

namespace {

void append_slot(LaunchArgsBuilder& builder, const void* address) {
    require(builder.next_slot + sizeof address <= builder.data_start,
            "the launch args have no room for another address");
    std::memcpy(builder.block + builder.next_slot, static_cast<const void*>(&address), sizeof address);
    builder.next_slot += sizeof address;
}

rtError_t launch_built(const char* call, rtFuncHandle func, uint32_t blocks, rtLaunchArgsHandle args,
                       rtStream_t stream, const rtTaskCfgInfo_t* config) {
    return serve(call, [&](Runtime& runtime) {
        const auto builder = runtime.launch_args.get(args);
        check_task_config(config);
        // CANN copies the block only once it has host data. Until then it passes for device memory.
        const bool on_device = builder->placeholders.empty();
        launch(runtime, func, blocks, stream,
               {builder->block, builder->size, on_device, builder->placeholders}, nullptr);
    });
}

}  // namespace

rtError_t rtCreateLaunchArgs(size_t argsSize, size_t hostInfoTotalSize, size_t hostInfoNum, void* argsData,
                             rtLaunchArgsHandle* args) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(argsData, args);
        require(argsSize != 0 && hostInfoTotalSize != 0, "a size is 0");
        require(hostInfoNum != 0 && hostInfoNum <= UINT16_MAX,
                "the number of host inputs must be from 1 to 65535");
        const auto data_start = static_cast<uint16_t>(argsSize);
        *args = runtime.launch_args.add(std::make_shared<LaunchArgsBuilder>(
            LaunchArgsBuilder{static_cast<uint8_t*>(argsData),
                              static_cast<uint32_t>(argsSize + hostInfoTotalSize),
                              data_start,
                              hostInfoNum,
                              0,
                              data_start,
                              {}}));
    });
}

rtError_t rtDestroyLaunchArgs(rtLaunchArgsHandle args) {
    return serve(__func__,
                 [&](Runtime& runtime) { runtime.launch_args.remove(runtime.launch_args.get(args).get()); });
}

rtError_t rtResetLaunchArgs(rtLaunchArgsHandle args) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto builder = runtime.launch_args.get(args);
        builder->next_slot = 0;
        builder->next_data = builder->data_start;
        builder->placeholders.clear();
        std::memset(builder->block, 0, builder->size);
    });
}

rtError_t rtAppendLaunchAddrInfo(rtLaunchArgsHandle args, void* address) {
    return serve(__func__, [&](Runtime& runtime) { append_slot(*runtime.launch_args.get(args), address); });
}

rtError_t rtAppendLaunchHostInfo(rtLaunchArgsHandle args, size_t size, void** hostInfo) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto builder = runtime.launch_args.get(args);
        require_pointers(hostInfo);
        require(builder->placeholders.size() < builder->max_placeholders,
                "the launch args hold no more host inputs");
        require(size != 0 && size <= builder->size - builder->next_data,
                "the host input is empty or does not fit");
        const rtPlaceHolderInfo_t placeholder{builder->next_slot, builder->next_data};
        append_slot(*builder, builder->block + builder->next_data);
        builder->placeholders.push_back(placeholder);
        *hostInfo = builder->block + builder->next_data;
        builder->next_data += static_cast<uint32_t>(size);
    });
}

rtError_t rtLaunchKernelByFuncHandle(rtFuncHandle func, uint32_t blocks, rtLaunchArgsHandle args,
                                     rtStream_t stream) {
    return launch_built(__func__, func, blocks, args, stream, nullptr);
}

rtError_t rtLaunchKernelByFuncHandleV2(rtFuncHandle func, uint32_t blocks, rtLaunchArgsHandle args,
                                       rtStream_t stream, const rtTaskCfgInfo_t* cfg) {
    return launch_built(__func__, func, blocks, args, stream, cfg);
}
