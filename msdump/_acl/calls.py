"""One table of the runtime's calls.

The hooks, the journal's decoder, the ctypes binding and the manual's page `calls` are all derived from it.
"""

from msdump._acl.vocabulary import Call, Kind, Meaning, Parameter


def _parameter(text: str) -> Parameter:
    name, _, rest = text.partition(":")
    kind, _, length = rest.rstrip("]").partition("[")
    return Parameter(name, Kind[kind.upper() or "WORD"], length or None)


def _calls(meaning: Meaning, names: str, parameters: str = "") -> list[Call]:
    """Parameters are written `name`, `name:kind` or `name:kind[the parameter that holds its length]`.

    Trailing parameters that msdump does not need are left out, because the recorder passes every register on.
    """
    parsed = tuple(map(_parameter, parameters.split()))
    return [Call(name, meaning, parsed) for name in names.split()]


def _args_calls(meaning: Meaning, suffix: str, parameters: str) -> list[Call]:
    return _calls(meaning, f"aclrtKernelArgs{suffix} rtsKernelArgs{suffix}", parameters)


_TENSOR = "shape rank dtype:u32 strides offset format:u32 storage depth address"
# A dim3 travels in two registers.
_SIMT = "function grid_xy grid_z:u32 block_xy block_z:u32 dynamic_ub stream attributes:options"
_HOST_ARGS = "args:bytes[size] size:u32 pairs:pairs[count] count:u32"

# The C++ names of InitL2Phase2Context and CommonOpExecutorRun.
NAME_CALL_SYMBOL = "_Z19InitL2Phase2ContextPKcP13aclOpExecutor"
RUN_EXECUTOR_SYMBOL = "_Z19CommonOpExecutorRunPvmP13aclOpExecutorS_"

# Every layer is hooked and the outermost call wins, so sizes are seen before the acl layer pads them.
CALLS: tuple[Call, ...] = (
    *_calls(Meaning.ALLOCATE, "aclrtMalloc aclrtMallocCached", "address:out size policy:u32"),
    *_calls(
        Meaning.ALLOCATE,
        "aclrtMallocWithCfg aclrtMallocForTaskScheduler rtsMalloc rtMemAlloc rtMalloc rtMallocCached "
        "aclrtMemPoolMallocAsync rtMemPoolMallocAsync aclrtMemAllocManaged rtMemAllocManaged "
        "aclrtMallocHost aclrtMallocHostWithCfg rtMallocHost rtsMallocHost",
        "address:out size",
    ),
    *_calls(Meaning.ALLOCATE_POOL, "aclrtMallocAlign32", "address:out size"),
    *_calls(Meaning.MAP, "aclrtMapMem rtMapMem aclrtMemMapNoAccess rtMemMapNoAccess", "address size"),
    *_calls(Meaning.IMPORT, "aclrtIpcMemImportByKey rtsIpcMemImportByKey rtIpcOpenMemory", "address:out name:text"),
    *_calls(Meaning.CLOSE_IMPORT, "aclrtIpcMemClose rtsIpcMemClose", "name:text"),
    *_calls(Meaning.REGISTER_HOST, "aclrtHostRegister rtsHostRegister", "host size type:u32 address:out"),
    *_calls(Meaning.REGISTER_HOST, "aclrtHostRegisterV2 rtHostRegisterV2", "host size"),
    *_calls(Meaning.HOST_DEVICE_POINTER, "aclrtHostGetDevicePointer rtHostGetDevicePointer", "host address:out"),
    *_calls(Meaning.UNREGISTER_HOST, "aclrtHostUnregister rtsHostUnregister", "host"),
    *_calls(
        Meaning.FREE,
        "aclrtFree aclrtFreeWithDevSync rtFree rtsFree rtFreeWithDevSync aclrtUnmapMem rtUnmapMem "
        "aclrtMemPoolFreeAsync rtMemPoolFreeAsync rtMemFreeManaged rtIpcCloseMemory "
        "aclrtFreeHost aclrtFreeHostWithDevSync rtFreeHost rtsFreeHost",
        "address",
    ),
    *_calls(Meaning.SYNC_ADDRESS, "aclrtGetHardwareSyncAddr rtsGetHardwareSyncAddr rtGetC2cCtrlAddr", "address:out"),
    *_calls(
        Meaning.OVERFLOW_ADDRESS,
        "aclrtCtxGetFloatOverflowAddr rtsCtxGetFloatOverflowAddr rtCtxGetOverflowAddr",
        "address:out",
    ),
    *_calls(Meaning.CREATE_TENSOR, "aclCreateTensor", _TENSOR),
    *_calls(Meaning.INIT_TENSOR, "aclInitTensor", f"tensor {_TENSOR}"),
    *_calls(Meaning.MOVE_TENSOR, "aclSetRawTensorAddr", "tensor address"),
    *_calls(
        Meaning.MOVE_TENSOR,
        "aclSetTensorAddr aclSetInputTensorAddr aclSetOutputTensorAddr",
        "executor index tensor address",
    ),
    *_calls(Meaning.DESTROY_TENSOR, "aclDestroyTensor", "tensor"),
    *_calls(Meaning.RESERVE_SIZES, "AdumpGetDFXInfoAddrForDynamic", "words:u32 index"),
    *_calls(Meaning.ANNOUNCE_SIZES, "rtSetExceptionExtInfo", "info"),
    *_calls(
        Meaning.LOAD_FILE,
        "aclrtBinaryLoadFromFile rtsBinaryLoadFromFile",
        "path:file options:options binary:out",
    ),
    *_calls(
        Meaning.LOAD_DATA,
        "aclrtBinaryLoadFromData rtsBinaryLoadFromData",
        "image:bytes[size] size options:options binary:out",
    ),
    *_calls(
        Meaning.LOAD_BINARY,
        "aclrtBinaryLoad rtBinaryLoad rtDevBinaryRegister rtRegisterAllKernel",
        "image:binary binary:out",
    ),
    *_calls(Meaning.LOAD_BINARY, "rtBinaryLoadWithoutTilingKey", "image:bytes[size] size binary:out"),
    *_calls(Meaning.UNLOAD, "aclrtBinaryUnLoad rtBinaryUnLoad rtsBinaryUnload rtDevBinaryUnRegister", "binary"),
    *_calls(
        Meaning.FUNCTION_BY_NAME,
        "aclrtBinaryGetFunction rtsFuncGetByName rtBinaryGetFunctionByName",
        "binary name:text function:out",
    ),
    *_calls(Meaning.FUNCTION_BY_NAME, "rtFunctionRegister", "binary function stub_name name:text"),
    *_calls(Meaning.FUNCTION_BY_NAME, "rtRegisterFuncSymbol", "binary function name:text"),
    *_calls(
        Meaning.FUNCTION_BY_KEY,
        "aclrtBinaryGetFunctionByEntry rtsFuncGetByEntry rtBinaryGetFunction",
        "binary key function:out",
    ),
    *_calls(Meaning.FUNCTION_BY_SYMBOL, "aclrtGetFuncBySymbol rtGetFuncBySymbol", "symbol function:out"),
    *_calls(
        Meaning.CPU_FUNCTION,
        "aclrtRegisterCpuFunc rtsRegisterCpuFunc",
        "binary name:text operator:text function:out",
    ),
    *_args_calls(Meaning.ARGS_INIT, "Init", "function handle:out"),
    *_args_calls(Meaning.ARGS_INIT, "InitByUserMem", "function handle buffer size"),
    *_args_calls(Meaning.ARGS_APPEND, "Append", "handle value:bytes[size] size param:out"),
    *_args_calls(Meaning.ARGS_APPEND_PLACEHOLDER, "AppendPlaceHolder", "handle param:out"),
    *_args_calls(Meaning.ARGS_RESERVE_PAYLOAD, "GetPlaceHolderBuffer", "handle param size buffer:out"),
    *_args_calls(Meaning.ARGS_UPDATE, "ParaUpdate", "handle param value:bytes[size] size"),
    *_args_calls(Meaning.ARGS_FINALIZE, "Finalize", "handle"),
    *_args_calls(Meaning.ARGS_QUERY, "GetMemSize", "function user_size size:out"),
    *_args_calls(Meaning.ARGS_QUERY, "GetHandleMemSize", "function size:out"),
    *_calls(
        Meaning.LAUNCH_HANDLE,
        "aclrtLaunchKernelWithConfig rtsLaunchKernelWithConfig",
        "function blocks:u32 stream attributes:options handle:live_handle reserved",
    ),
    *_calls(Meaning.LAUNCH_DEVICE_ARGS, "aclrtLaunchKernel", "function blocks:u32 device_args size:u32 stream"),
    *_calls(
        Meaning.LAUNCH_DEVICE_ARGS,
        "aclrtLaunchKernelV2",
        "function blocks:u32 device_args size:u32 attributes:options stream",
    ),
    *_calls(
        Meaning.LAUNCH_DEVICE_ARGS,
        "rtsLaunchKernelWithDevArgs",
        "function blocks:u32 stream attributes:options device_args size:u32 reserved",
    ),
    *_calls(
        Meaning.LAUNCH_HOST_ARGS,
        "aclrtLaunchKernelWithHostArgs rtsLaunchKernelWithHostArgs",
        f"function blocks:u32 stream attributes:options {_HOST_ARGS}",
    ),
    *_calls(
        Meaning.LAUNCH_HOST_ARGS,
        "aclrtLaunchSIMTKernelWithHostArgs rtLaunchSIMTKernelWithHostArgs",
        f"{_SIMT} {_HOST_ARGS}",
    ),
    *_calls(
        Meaning.LAUNCH_ARRAY,
        "aclrtLaunchKernelWithArgsArray rtLaunchKernelWithArgsArray",
        "function blocks:u32 stream attributes:options args:args_array",
    ),
    *_calls(
        Meaning.LAUNCH_ARRAY,
        "aclrtLaunchSIMTKernelWithArgsArray rtLaunchSIMTKernelWithArgsArray",
        f"{_SIMT} args:args_array",
    ),
    *_calls(
        Meaning.LAUNCH_EITHER_ARGS,
        "rtKernelLaunch",
        "stub blocks:u32 args:host_or_device[size] size:u32 unused stream",
    ),
    *_calls(
        Meaning.LAUNCH_ARGS_EX,
        "rtLaunchKernelByFuncHandleV3",
        "function blocks:u32 ex:args_ex stream task_config:task_config",
    ),
    *_calls(Meaning.LAUNCH_ARGS_EX, "rtKernelLaunchWithFlag", "stub blocks:u32 ex:args_ex unused stream flags:u32"),
    *_calls(
        Meaning.LAUNCH_ARGS_EX,
        "rtKernelLaunchWithFlagV2 rtVectorCoreKernelLaunch",
        "stub blocks:u32 ex:args_ex unused stream flags:u32 task_config:task_config",
    ),
    *_calls(Meaning.LAUNCH_ARGS_EX, "rtKernelLaunchWithHandle", "binary key blocks:u32 ex:args_ex unused stream"),
    *_calls(
        Meaning.LAUNCH_ARGS_EX,
        "rtKernelLaunchWithHandleV2 rtVectorCoreKernelLaunchWithHandle",
        "binary key blocks:u32 ex:args_ex unused stream task_config:task_config",
    ),
    *_calls(Meaning.BLOCK_CREATE, "rtCreateLaunchArgs", "size payload_size count buffer handle:out"),
    *_calls(Meaning.BLOCK_APPEND_ADDRESS, "rtAppendLaunchAddrInfo", "handle"),
    *_calls(Meaning.BLOCK_APPEND_PAYLOAD, "rtAppendLaunchHostInfo", "handle size"),
    *_calls(Meaning.BLOCK_RESET, "rtResetLaunchArgs", "handle"),
    *_calls(Meaning.BLOCK_DESTROY, "rtDestroyLaunchArgs", "handle"),
    *_calls(Meaning.LAUNCH_BLOCK, "rtLaunchKernelByFuncHandle", "function blocks:u32 handle:live_handle stream"),
    *_calls(
        Meaning.LAUNCH_BLOCK,
        "rtLaunchKernelByFuncHandleV2",
        "function blocks:u32 handle:live_handle stream task_config:task_config",
    ),
    *_calls(Meaning.STAGE_CONFIGURE, "rtConfigureCall", "blocks:u32 unused stream"),
    *_calls(Meaning.STAGE_ARGUMENT, "rtSetupArgument", "value:bytes[size] size:u32 offset:u32"),
    *_calls(Meaning.LAUNCH_STAGED, "rtLaunch", "stub"),
    *_calls(Meaning.LAUNCH_AI_CPU, "rtsLaunchCpuKernel", "function blocks:u32 stream"),
    *_calls(Meaning.LAUNCH_AI_CPU, "rtCpuKernelLaunchWithFlag", "library name:text blocks:u32 args unused stream"),
    *_calls(Meaning.LAUNCH_AI_CPU, "rtAicpuKernelLaunchWithFlag", "name:names blocks:u32 args unused stream"),
    *_calls(Meaning.LAUNCH_AI_CPU, "rtAicpuKernelLaunchExWithArgs", "type:u32 name:text blocks:u32 args unused stream"),
    *_calls(Meaning.LAUNCH_AI_CPU, "rtKernelLaunchFwk", "name:text args size:u32 flags:u32 stream"),
    *_calls(Meaning.LAUNCH_AI_CPU, "rtKernelLaunchEx", "args size:u32 flags:u32 stream"),
    *_calls(Meaning.LAUNCH_FUSION, "rtFusionLaunch", "info stream"),
    *_calls(Meaning.LAUNCH_FFTS, "rtFftsPlusTaskLaunch rtFftsPlusTaskLaunchWithFlag", "info stream"),
    *_calls(Meaning.OPEN_RANGE, "mstxRangeStartA", "message:text"),
    *_calls(Meaning.OPEN_RANGE, "mstxDomainRangeStartA", "domain message:text"),
    *_calls(Meaning.CLOSE_RANGE, "mstxRangeEnd", "range"),
    *_calls(Meaning.CLOSE_RANGE, "mstxDomainRangeEnd", "domain range"),
    *_calls(Meaning.BEGIN_GRAPH, "aclmdlRICaptureBegin rtStreamBeginCapture", "stream"),
    *_calls(Meaning.END_GRAPH, "aclmdlRICaptureEnd rtStreamEndCapture", "stream graph:out"),
    *_calls(Meaning.BEGIN_CONDITIONAL, "aclmdlRICaptureToModelRIBegin rtStreamBeginCaptureToModel", "stream graph"),
    *_calls(Meaning.BEGIN_GROUP, "aclmdlRICaptureTaskGrpBegin rtsStreamBeginTaskGrp", "stream"),
    *_calls(Meaning.END_GROUP, "aclmdlRICaptureTaskGrpEnd rtsStreamEndTaskGrp", "stream group:out"),
    *_calls(Meaning.BEGIN_UPDATE, "aclmdlRICaptureTaskUpdateBegin rtsStreamBeginTaskUpdate", "stream group"),
    *_calls(Meaning.END_UPDATE, "aclmdlRICaptureTaskUpdateEnd rtsStreamEndTaskUpdate", "stream"),
    *_calls(Meaning.BIND_STREAM, "aclmdlRIBindStream rtsModelBindStream rtModelBindStream", "graph stream"),
    *_calls(Meaning.UNBIND_STREAM, "aclmdlRIUnbindStream rtsModelUnbindStream rtModelUnbindStream", "graph stream"),
    *_calls(Meaning.END_MODEL, "aclmdlRIBuildEnd rtsModelLoadComplete rtModelLoadComplete", "graph"),
    *_calls(Meaning.RUN_GRAPH, "aclmdlRIExecuteAsync rtModelExecute rtsModelExecuteAsync", "graph stream"),
    # These wait for the graph.
    *_calls(Meaning.RUN_GRAPH, "aclmdlRIExecute rtModelExecuteSync rtsModelExecute", "graph"),
    *_calls(Meaning.DESTROY_GRAPH, "aclmdlRIDestroy rtModelDestroy rtsModelDestroy", "graph"),
    *_calls(Meaning.SYNC_STREAM, "aclrtSynchronizeStream rtStreamSynchronize", "stream"),
    *_calls(
        Meaning.SYNC_STREAM,
        "aclrtSynchronizeStreamWithTimeout rtStreamSynchronizeWithTimeout",
        "stream ms:u32",
    ),
    *_calls(Meaning.SYNC_DEVICE, "aclrtSynchronizeDevice rtDeviceSynchronize"),
    *_calls(Meaning.SYNC_DEVICE, "aclrtSynchronizeDeviceWithTimeout rtDeviceSynchronizeWithTimeout", "ms:u32"),
    *_calls(Meaning.DESTROY_STREAM, "aclrtDestroyStream aclrtDestroyStreamForce", "stream"),
    *_calls(Meaning.DESTROY_STREAM, "rtStreamDestroy rtStreamDestroyForce", "stream"),
    *_calls(Meaning.SYNC_EVENT, "aclrtSynchronizeEvent rtEventSynchronize"),
    *_calls(Meaning.SYNC_EVENT, "aclrtSynchronizeEventWithTimeout rtEventSynchronizeWithTimeout"),
    *_calls(Meaning.TEAR_DOWN, "aclrtDestroyContext rtCtxDestroy rtCtxDestroyEx", "context"),
    *_calls(
        Meaning.TEAR_DOWN,
        "aclrtResetDevice aclrtResetDeviceForce rtDeviceReset rtDeviceResetEx rtDeviceResetForce "
        "rtDeviceResetWithoutTsd",
        "device:u32",
    ),
    *_calls(Meaning.TEAR_DOWN, "aclFinalize"),
    *_calls(
        Meaning.ASK_FOR_ERROR, "aclrtPeekAtLastError rtPeekAtLastError aclrtGetLastError rtGetLastError", "level:u32"
    ),
    *_calls(Meaning.ASK_FOR_ERROR, "aclGetRecentErrMsg"),
    *_calls(Meaning.ASK_FOR_TASK, "aclrtGetThreadLastTaskId rtsGetThreadLastTaskId", "task"),
    *_calls(Meaning.NAME_OPERATOR, f"{NAME_CALL_SYMBOL} NnopbaseGetExecutor NnopbaseReportApiInfo MsprofGetHashId"),
    *_calls(Meaning.RUN_OPERATOR, RUN_EXECUTOR_SYMBOL, "workspace size executor stream"),
    *_calls(Meaning.RUN_OPERATOR, "NnopbaseRunWithWorkspace", "executor stream"),
    *_calls(Meaning.DESCRIBE_LAUNCH, "aclrtGetStreamAttribute", "stream attribute:u32 value:out"),
    *_calls(Meaning.DESCRIBE_LAUNCH, "aclrtCacheLastTaskOpInfo", "record:bytes[size] size"),
    *_calls(Meaning.UNHOOKED, "aclInit", "config:text"),
    *_calls(Meaning.UNHOOKED, "aclrtSetDevice", "device:u32"),
    *_calls(Meaning.UNHOOKED, "aclrtCreateEvent", "event:out"),
    *_calls(Meaning.UNHOOKED, "aclrtRecordEvent", "event stream"),
    *_calls(Meaning.UNHOOKED, "aclrtEventElapsedTime", "milliseconds:out start end"),
    *_calls(Meaning.UNHOOKED, "aclrtDestroyEvent", "event"),
    *_calls(Meaning.UNHOOKED, "aclrtCreateStream", "stream:out"),
    *_calls(Meaning.UNHOOKED, "aclrtMemcpy", "to capacity source size kind:u32"),
    *_calls(Meaning.UNHOOKED, "aclrtMemset", "to capacity value:u32 size"),
)

BY_NAME = {call.name: call for call in CALLS}
