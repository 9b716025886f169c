#include "runtime/core/launch.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "msdump_sim/kernel_abi.h"
#include "runtime/core/failures.h"

namespace sim {
namespace {

void check_attributes(const rtKernelLaunchCfg_t& config) {
    require(config.attrs != nullptr, "the launch configuration has no attribute array");
    // Of several attributes with one id, only the last counts.
    const aclrtLaunchKernelAttrValue* values[ACL_RT_LAUNCH_KERNEL_ATTR_ENABLE_PROFILING + 1] = {};
    for (size_t index = 0; index < config.numAttrs; ++index) {
        const auto id = static_cast<uint32_t>(config.attrs[index].id);
        if (id == 0 || id >= std::size(values))
            fail(ACL_ERROR_RT_PARAM_INVALID, "there is no launch attribute %u", id);
        values[id] = &config.attrs[index].value;
    }
    require(values[ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT] == nullptr ||
                values[ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US] == nullptr,
            "a launch takes only one of the two timeout attributes");
    for (const auto id : {ACL_RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE, ACL_RT_LAUNCH_KERNEL_ATTR_BLOCK_TASK_PREFETCH,
                          ACL_RT_LAUNCH_KERNEL_ATTR_DATA_DUMP, ACL_RT_LAUNCH_KERNEL_ATTR_ENABLE_PROFILING}) {
        if (values[id] == nullptr || *reinterpret_cast<const uint8_t*>(values[id]) <= 1) continue;
        fail(ACL_ERROR_RT_PARAM_INVALID, "launch attribute %d must be 0 or 1", id);
    }
}

void check_runnable(const Function& function, int32_t device) {
    if (!function.binary->device_copies[device]) {
        fail(ACL_ERROR_RT_INVALID_HANDLE, "%s is not loaded on device %d: look the function up there first",
             function.name.c_str(), device);
    }
    if (!function.entry.empty()) return;
    const char* reason = function.is_aicpu() ? " is an AI CPU kernel whose binary has no " MSDUMP_ENTRY_PREFIX
                                               "* export for it on this host, so it cannot run here."
                                             : " is Ascend device code, which cannot run here.";
    fail_aloud(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
               function.name + reason +
                   " Give its source to `msdump replay --source`, or a Python model of it to `--model`.");
}

std::shared_ptr<DeviceBlock> upload(Runtime& runtime, int32_t device, const LaunchArgs& args) {
    require(!runtime.is_device_address(args.block),
            "host arguments were expected, but these are on the device");
    // Padded like aclrtMalloc: kernels fetch even a small payload as a whole 32-byte block.
    constexpr size_t kFetchSize = 32;
    auto block = std::make_shared<DeviceBlock>(
        runtime.memory(), device, args.prefix.size() + round_up(args.size, kFetchSize) + kFetchSize);
    uint8_t* const copy =
        block->bytes() + args.prefix.copy(reinterpret_cast<char*>(block->bytes()), args.prefix.size());
    std::memcpy(copy, args.block, args.size);
    for (const rtPlaceHolderInfo_t& placeholder : args.placeholders) {
        const uint64_t address = block->address() + args.prefix.size() + placeholder.dataOffset;
        std::memcpy(copy + placeholder.addrOffset, &address, sizeof address);
        // With a prefix, CANN works on a copy of the caller's block.
        if (args.prefix.empty())
            std::memcpy(static_cast<uint8_t*>(args.block) + placeholder.addrOffset, &address, sizeof address);
    }
    return block;
}

rtError_t fault_status(const Function& function) {
    if (function.is_aicpu()) return ACL_ERROR_RT_AICPU_EXCEPTION;
    const bool plain_vector = function.type == ACL_KERNEL_TYPE_VECTOR && !function.is_mix;
    return plain_vector ? ACL_ERROR_RT_VECTOR_CORE_EXCEPTION : ACL_ERROR_RT_AICORE_EXCEPTION;
}

rtError_t overflow_status(const Function& function) {
    if (function.is_aicpu()) return ACL_ERROR_RT_OVER_FLOW;
    return fault_status(function) == ACL_ERROR_RT_VECTOR_CORE_EXCEPTION ? ACL_ERROR_RT_AIVEC_OVER_FLOW
                                                                        : ACL_ERROR_RT_AICORE_OVER_FLOW;
}

// A CPU has no overflow flag to go by, so a kernel raises one: it changes its context's overflow word.
uint64_t overflow_word(const Runtime& runtime, const Stream& stream) {
    uint64_t word = 0;
    for (const auto& entry : runtime.contexts) {
        if (entry.second->id == stream.context_id)
            std::memcpy(&word, entry.second->overflow_status->bytes(), sizeof word);
    }
    return word;
}

}  // namespace

void check_args(const LaunchArgs& args) {
    require(args.may_be_empty || (args.block != nullptr && args.size != 0),
            "a launch needs an argument block");
    for (const rtPlaceHolderInfo_t& placeholder : args.placeholders) {
        if (placeholder.addrOffset + sizeof(uint64_t) <= args.size && placeholder.dataOffset < args.size)
            continue;
        fail(ACL_ERROR_RT_PARAM_INVALID,
             "the placeholder at %u with data at %u is outside the %zu bytes of arguments",
             placeholder.addrOffset, placeholder.dataOffset, args.size);
    }
}

void check_task_config(const rtTaskCfgInfo_t* config) {
    constexpr uint8_t kUnspecifiedMode = 2;
    require(config == nullptr || config->schemMode <= kUnspecifiedMode,
            "the scheduling mode must be 0, 1 or 2");
}

void check_block_count(uint32_t block_count) {
    require(block_count != 0 && block_count <= UINT16_MAX, "the block count must be from 1 to 65535");
}

LaunchArgs LaunchArgs::from(const rtArgsEx_t& args) {
    LaunchArgs converted{args.args, args.argsSize, args.isNoNeedH2DCopy != 0, {}};
    if (converted.on_device) return converted;
    require(args.hostInputInfoNum == 0 || args.hostInputInfoPtr != nullptr, "the placeholder array is null");
    converted.placeholders.assign(args.hostInputInfoPtr, args.hostInputInfoPtr + args.hostInputInfoNum);
    if (args.hasTiling != 0) converted.placeholders.push_back({args.tilingAddrOffset, args.tilingDataOffset});
    return converted;
}

void launch(Runtime& runtime, rtFuncHandle function_handle, uint32_t block_count, rtStream_t stream_handle,
            const LaunchArgs& args, const rtKernelLaunchCfg_t* config) {
    const std::shared_ptr<const Function> function = runtime.functions.get(function_handle);
    check_args(args);
    require(block_count != 0, "a launch needs at least one block");
    if (config != nullptr) check_attributes(*config);
    const std::shared_ptr<Stream> stream = runtime.stream_of_current_context(stream_handle);
    const int32_t device = runtime.current_context().device;
    check_runnable(*function, device);

    const std::shared_ptr<DeviceBlock> block = args.on_device ? nullptr : upload(runtime, device, args);
    // A task for this chip has 16 bits for the block count.
    const KernelCall call{function->binary->image, function->entry,
                          block ? block->address() + args.prefix.size() : address_of(args.block), args.size,
                          static_cast<uint16_t>(block_count)};
    const auto thread = static_cast<uint32_t>(syscall(SYS_gettid));
    const auto run = [&runtime, function, call, device, thread, keep_alive = block,
                      detects_overflow = stream->detects_overflow](Stream& running) {
        const uint64_t word_before = detects_overflow ? overflow_word(runtime, running) : 0;
        const std::optional<std::string> fault =
            function->is_on_wrong_core
                ? "its instructions are for the other kind of core: load it with the right magic"
                : running.device_process().run(runtime, call);
        if (fault) {
            const rtError_t status = fault_status(*function);
            if (!running.is_aborted()) {
                report_failure(runtime,
                               {running.running_task().task_id, running.running_task().stream_id, thread,
                                static_cast<uint32_t>(device), static_cast<uint32_t>(status)});
            }
            throw Error(status, "kernel " + function->name + " failed: " + *fault);
        }
        if (detects_overflow && overflow_word(runtime, running) != word_before)
            running.note_overflow(overflow_status(*function));
    };
    stream->submit({run, false, !function->is_aicpu()});
}

}  // namespace sim
