// Adds each tensor of a list, and a number, to `total` in place. It also adds one to `calls`.
#include "kernel_operator.h"
#include "sum_lists_data.h"

extern "C" __global__ __aicore__ void sum_lists(GM_ADDR parts, GM_ADDR total, GM_ADDR total_ref,
                                                GM_ADDR calls, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(SumListsData);
    GET_TILING_DATA(data, tiling);
    AscendC::ListTensorDesc list(parts);
    for (uint32_t at = 0; at < data.count; ++at) {
        int32_t own = 0;
        auto* sum = data.uses_workspace ? (__gm__ int32_t*)workspace : &own;
        *sum = ((__gm__ int32_t*)total)[at] + data.extra;
        for (uint32_t part = 0; part < list.GetSize(); ++part) *sum += list.GetDataPtr<DTYPE_PARTS>(part)[at];
        ((__gm__ int32_t*)total_ref)[at] = *sum;
    }
    if (TILING_KEY_IS(0)) ++*(__gm__ int32_t*)calls;
}
