// The launches that rely on a kernel's parameter table: argument arrays and SIMT.
#include "runtime/core/chip.h"
#include "runtime/core/launch.h"

using namespace sim;

namespace {

Function& symbol_or_function(Runtime& runtime, const void* func) {
    const auto found = runtime.symbols.find(func);
    if (found == runtime.symbols.end()) return *runtime.functions.get(func);
    runtime.copy_to_current_device(*found->second->binary);
    return *found->second;
}

std::string pack_values(const ParameterTable& table, void* const* values) {
    constexpr uint64_t kLargestBlock = uint64_t{1} << 24U;
    require(table.block_size <= kLargestBlock,
            "the kernel's metadata asks for more than 16 MiB of arguments");
    // CANN leaves padding unwritten. Zeros there would hide a reader that depends on it.
    std::string block(table.block_size, '\xA5');
    for (size_t index = 0; index < table.count; ++index) {
        require(values != nullptr && values[index] != nullptr,
                "the argument array or one of its items is null");
        const ParameterTable::Place place = table.at(index);
        std::memcpy(block.data() + place.offset, values[index], place.size);
    }
    return block;
}

void launch_simt(Runtime& runtime, Function& function, rtDim3 grid, rtDim3 block, rtStream_t stream,
                 LaunchArgs args, const rtKernelLaunchCfg_t* config) {
    // A CPU kernel has no vector type unless its author gave it one.
    require(function.meta.is_simt.value_or(!function.entry.empty()), "the kernel is not a SIMT kernel");
    function.parameter_table();
    for (const uint32_t extent : {grid.x, grid.y, grid.z, block.x, block.y, block.z})
        require(extent != 0, "a grid or block dimension is 0");
    if (!is_950())
        fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s has no SIMT: set MSDUMP_SIM_SOC to an Ascend950 name",
             soc_name());
    const uint32_t prefix[] = {0, 0, block.z, block.y, block.x, grid.z, grid.y, grid.x};
    args.prefix.assign(reinterpret_cast<const char*>(prefix), sizeof prefix);
    launch(runtime, &function, grid.x * grid.y * grid.z, stream, args, config);
}

}  // namespace

rtError_t rtLaunchKernelWithArgsArray(void* func, uint32_t blocks, rtStream_t stream,
                                      rtKernelLaunchCfg_t* cfg, void** values) {
    return serve(__func__, [&](Runtime& runtime) {
        Function& function = symbol_or_function(runtime, func);
        std::string block = pack_values(function.parameter_table(), values);
        launch(runtime, &function, blocks, stream, {block.data(), block.size(), false, {}, true}, cfg);
    });
}

rtError_t rtLaunchSIMTKernelWithArgsArray(void* func, rtDim3 grid, rtDim3 block, size_t /*dynUbufSize*/,
                                          rtStream_t stream, rtKernelLaunchCfg_t* cfg, void** values) {
    return serve(__func__, [&](Runtime& runtime) {
        Function& function = symbol_or_function(runtime, func);
        std::string packed = pack_values(function.parameter_table(), values);
        launch_simt(runtime, function, grid, block, stream, {packed.data(), packed.size(), false, {}, true},
                    cfg);
    });
}

rtError_t rtLaunchSIMTKernelWithHostArgs(void* func, rtDim3 grid, rtDim3 block, size_t /*dynUbufSize*/,
                                         rtStream_t stream, rtKernelLaunchCfg_t* cfg, void* hostArgs,
                                         uint32_t size, rtPlaceHolderInfo_t* placeholders,
                                         uint32_t placeholderCount) {
    return serve(__func__, [&](Runtime& runtime) {
        require(placeholderCount == 0 || placeholders != nullptr, "the placeholder array is null");
        launch_simt(runtime, symbol_or_function(runtime, func), grid, block, stream,
                    {hostArgs, size, false, {placeholders, placeholders + placeholderCount}}, cfg);
    });
}
