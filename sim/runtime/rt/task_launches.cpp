// Fusion and FFTS+ launches, which describe work for hardware schedulers. They are checked, and run nothing.
#include "runtime/core/chip.h"
#include "runtime/core/launch.h"

using namespace sim;

namespace {

rtError_t launch_ffts_plus(const char* call, const rtFftsPlusTaskInfo_t* info, rtStream_t stream) {
    return serve(call, [&](Runtime& runtime) {
        constexpr size_t kContextSize = 128;
        if (is_950()) fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s has no FFTS+", soc_name());
        require_pointers(info);
        require_pointers(info->fftsPlusSqe, info->descBuf);
        require(info->fftsPlusSqe->readyContextNum != 0, "no context is ready");
        require(info->descBufLen == kContextSize * info->fftsPlusSqe->totalContextNum,
                "the descriptors must take 128 bytes for each context");
        runtime.stream_of_current_context(stream);
    });
}

}  // namespace

rtError_t rtFusionLaunch(void* info, rtStream_t stream, rtFusionArgsEx_t* args) {
    return serve(__func__, [&](Runtime& runtime) {
        if (!is_950())
            fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                 "%s has no fusion launch: set MSDUMP_SIM_SOC to an Ascend950 name", soc_name());
        require_pointers(info);
        const auto& [count, tasks] = *static_cast<const rtFunsionTaskInfo_t*>(info);
        const bool is_ccu_alone = count == 1 && tasks[0].type == RT_FUSION_CCU;
        const bool is_pair = count == 2 && static_cast<uint32_t>(tasks[0].type) < RT_FUSION_END &&
                             tasks[0].type != RT_FUSION_AICORE && tasks[1].type == RT_FUSION_AICORE;
        require(is_ccu_alone || is_pair,
                "a fusion is a CCU task, or an AI Core task after one of another kind");
        if (is_pair) {
            require_pointers(args);
            check_args({args->args, args->argsSize, args->isNoNeedH2DCopy != 0, {}});
        }
        runtime.stream_of_current_context(stream);
    });
}

rtError_t rtFftsPlusTaskLaunch(rtFftsPlusTaskInfo_t* info, rtStream_t stream) {
    return launch_ffts_plus(__func__, info, stream);
}

rtError_t rtFftsPlusTaskLaunchWithFlag(rtFftsPlusTaskInfo_t* info, rtStream_t stream, uint32_t /*flag*/) {
    return launch_ffts_plus(__func__, info, stream);
}
