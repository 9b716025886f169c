"""Python's side of hooks/recorder/protocol.h."""

import os
import struct
from enum import IntEnum
from pathlib import Path
from typing import Any

from msdump._acl.calls import CALLS
from msdump._acl.vocabulary import Call, Meaning
from msdump._config.settings import Settings

MAX_PARAMS = 12
MAX_ORDERS = 64
STAGING_BYTES = 64 << 20

SEGMENT_HEADER = struct.Struct("<QQ")
RECORD_HEADER = struct.Struct("<II")
REQUEST = struct.Struct("<7Q")
INSTRUCTION = struct.Struct("<3Q")
RESULT = struct.Struct("<q")
_SETTINGS = struct.Struct("<8Q104s4000s")


class Action(IntEnum):
    RECORD = 0
    RELEASE = 1
    LOAD = 2
    UNLOAD = 3
    OPEN_HANDLE = 4
    GROW_HANDLE = 5
    LAUNCH = 6
    SYNC_STREAM = 7
    SYNC_DEVICE = 8
    DESTROY_STREAM = 9
    LIST_LAUNCH = 10
    STAGE_LAUNCH = 11
    CREATE = 12
    RESERVE_SIZES = 13
    ANNOUNCE_SIZES = 14
    BEGIN_GRAPH = 15
    END_GRAPH = 16
    OPEN_RANGE = 17
    CLOSE_RANGE = 18
    SYNC_EVENT = 19
    TEAR_DOWN = 20
    FINISH_HANDLE = 21
    LOOK_UP = 22
    BEGIN_UPDATE = 23
    END_UPDATE = 24
    BIND_STREAM = 25
    UNBIND_STREAM = 26
    PEEK_ERROR = 27
    TAKE_ERROR = 28
    TAKE_MESSAGE = 29
    ALLOCATE = 30
    FREE = 31
    UNMAP = 32


class Role(IntEnum):
    """A parameter has a role when the call table gives it the role's name."""

    FUNCTION = 0
    STREAM = 1
    HANDLE = 2
    SIZE = 3
    BUFFER = 4
    PAYLOAD_SIZE = 5
    STUB = 6
    BINARY = 7
    KEY = 8
    DEVICE = 9
    CONTEXT = 10
    GRAPH = 11


class Service(IntEnum):
    COPY = 0
    SYNC = 1
    SYNC_WITH_TIMEOUT = 2
    GET_DEVICE = 3
    SOC_NAME = 4
    DEFAULT_STREAM = 5
    CAPTURE_INFO = 6
    PEEK_ERROR = 7
    TAKE_ERROR = 8
    TAKE_MESSAGE = 9
    EXCHANGE_CAPTURE_MODE = 10
    PARAM_COUNT = 11
    PARAM_INFO = 12
    ADDRESS_RANGE = 13
    FUNCTION_OF_SYMBOL = 14
    FUNCTION_NAME = 15
    BINARY_OF_FUNCTION = 16
    BINARY_IMAGE = 17
    SYNC_ADDRESS = 18
    OVERFLOW_ADDRESS = 19
    LISTEN_AS_MODULE = 20
    LISTEN = 21
    LAST_TASK = 22
    STREAM_ID = 23
    QUEUE_COPY = 24
    PIN = 25
    POINTER_ATTRIBUTES = 26
    CREATE_EVENT = 27
    RECORD_EVENT = 28
    QUERY_EVENT = 29
    ELAPSED_TIME = 30
    EVENT_TIME = 31
    DESTROY_EVENT = 32
    CURRENT_CONTEXT = 33
    ONLY_SIMULATED = 34
    RT_STREAM_FLAGS = 35
    ACL_STREAM_FLAGS = 36
    FUNCTION_ATTRIBUTE = 37
    FUNCTION_OF_KEY = 38
    SET_CONTEXT = 39
    UNPIN = 40
    ALLOCATE_PINNED = 41


class Decision(IntEnum):
    TRACE_MODE = 0
    FILTERED = 1
    SKIPPED = 2
    COUNT_REACHED = 3
    OVER_BUDGET = 4
    UNREACHABLE = 5
    SELECTED = 6
    ANNOUNCED = 7
    NOT_DUMPABLE = 8
    IN_GRAPH = 9
    COPIED = 10
    COPY_FAILED = 11
    WINDOW_FULL = 12
    AFTER_FAILURE = 13
    IN_UPDATE = 14
    IN_MODEL = 15
    UNWAITABLE = 16


class Notice(IntEnum):
    FORK = 0xEE
    FAILURE = 0xEF
    START = 0xF0
    HOOK = 0xF1
    FACTS = 0xF2
    DFX_SIZES = 0xF3
    EXCEPTION_SIZES = 0xF4
    RECOVERED_BINARY = 0xF5
    RECOVERED_FUNCTION = 0xF6
    TIMING = 0xF7
    BUILT = 0xF8


class Segment(IntEnum):
    OPEN = 0
    FULL = 1
    ABANDONED = 2
    DISMISSED = 3


class Question(IntEnum):
    RULE = 0
    DUMP = 1


class Order(IntEnum):
    PROCEED = 0
    KEEP_WAITING = 1
    SYNC = 2
    COPY = 3
    RANGE_START = 4
    RANGE_SIZE = 5
    CALL_STACK = 6
    PIN = 7
    PLAN_EXTENT = 8
    END_PLAN = 9
    SEEK = 10
    PLAN_ALLOCATION = 11


class Reuse(IntEnum):
    NEVER = 0
    SAME_POINTERS = 1
    SAME_BYTES = 2


class Fate(IntEnum):
    USUAL = 0
    UNWANTED = 1
    UNMARKABLE = 2


class Pinning(IntEnum):
    WORKS = 0
    OLD_LINUX = 1
    ABSENT = 2
    PRETENDED = 3


class Refusal(IntEnum):
    NO_SERVICE = -1
    GRAPH_CAPTURE = -2
    NO_STAGING = -3


# The names in a row take the same parameters, and the recorder uses whichever is loaded first.
SERVICE_SYMBOLS = {
    Service.COPY: ("aclrtMemcpy", "rtMemcpy"),
    Service.SYNC: ("aclrtSynchronizeStream", "rtStreamSynchronize"),
    Service.SYNC_WITH_TIMEOUT: ("aclrtSynchronizeStreamWithTimeout", "rtStreamSynchronizeWithTimeout"),
    Service.GET_DEVICE: ("aclrtGetDevice", "rtGetDevice"),
    Service.SOC_NAME: ("aclrtGetSocName", "aclrtGetSocNameImpl"),
    Service.DEFAULT_STREAM: ("aclrtCtxGetCurrentDefaultStream", "rtsCtxGetCurrentDefaultStream"),
    Service.CAPTURE_INFO: ("aclmdlRICaptureGetInfo", "rtStreamGetCaptureInfo"),
    Service.PEEK_ERROR: ("aclrtPeekAtLastError", "rtPeekAtLastError"),
    Service.TAKE_ERROR: ("aclrtGetLastError", "rtGetLastError"),
    Service.TAKE_MESSAGE: ("aclGetRecentErrMsg",),
    Service.EXCHANGE_CAPTURE_MODE: ("aclmdlRICaptureThreadExchangeMode", "rtThreadExchangeCaptureMode"),
    Service.PARAM_COUNT: ("aclrtFunctionGetParamCount", "rtFunctionGetParamCount"),
    Service.PARAM_INFO: ("aclrtFunctionGetParamInfo", "rtFunctionGetParamInfo"),
    Service.ADDRESS_RANGE: ("aclrtMemGetAddressRange", "rtMemGetAddressRange"),
    Service.FUNCTION_OF_SYMBOL: ("aclrtGetFuncBySymbol", "rtGetFuncBySymbol"),
    Service.FUNCTION_NAME: ("aclrtGetFunctionName", "rtsFuncGetName"),
    Service.BINARY_OF_FUNCTION: ("aclrtFunctionGetBinary", "rtFunctionGetBinary"),
    Service.BINARY_IMAGE: ("rtGetBinBuffer",),
    Service.SYNC_ADDRESS: ("aclrtGetHardwareSyncAddr", "rtsGetHardwareSyncAddr"),
    Service.OVERFLOW_ADDRESS: ("aclrtCtxGetFloatOverflowAddr", "rtCtxGetOverflowAddr"),
    Service.LISTEN_AS_MODULE: ("rtRegTaskFailCallbackByModule",),
    Service.LISTEN: ("aclrtExceptionInfoCallbackRegister",),
    Service.LAST_TASK: ("aclrtGetThreadLastTaskId", "rtsGetThreadLastTaskId"),
    Service.STREAM_ID: ("aclrtStreamGetId", "rtsStreamGetId", "rtGetStreamId"),
    Service.QUEUE_COPY: ("aclrtMemcpyAsync", "rtMemcpyAsync"),
    Service.PIN: ("aclrtHostRegisterV2", "rtHostRegisterV2"),
    Service.UNPIN: ("aclrtHostUnregister", "rtsHostUnregister"),
    # The rt call has a third parameter, for which 0 will do.
    Service.ALLOCATE_PINNED: ("aclrtMallocHost", "rtMallocHost"),
    Service.POINTER_ATTRIBUTES: ("aclrtPointerGetAttributes", "rtsPointerGetAttributes"),
    Service.CREATE_EVENT: ("aclrtCreateEventExWithFlag", "rtEventCreateExWithFlag"),
    Service.RECORD_EVENT: ("aclrtRecordEvent", "rtEventRecord"),
    Service.QUERY_EVENT: ("aclrtQueryEventStatus", "rtEventQueryStatus"),
    Service.ELAPSED_TIME: ("aclrtEventElapsedTime", "rtEventElapsedTime"),
    # The rt call takes its parameters in the other order.
    Service.EVENT_TIME: ("aclrtEventGetTimestamp",),
    Service.DESTROY_EVENT: ("aclrtDestroyEvent", "rtEventDestroy"),
    Service.CURRENT_CONTEXT: ("aclrtGetCurrentContext", "rtCtxGetCurrent"),
    Service.ONLY_SIMULATED: ("rtSimGetSynchronizeCount",),
    Service.RT_STREAM_FLAGS: ("rtStreamGetFlags",),
    Service.ACL_STREAM_FLAGS: ("aclrtStreamGetFlags",),
    Service.FUNCTION_ATTRIBUTE: ("aclrtGetFunctionAttribute", "rtFunctionGetAttribute"),
    Service.FUNCTION_OF_KEY: ("aclrtBinaryGetFunctionByEntry", "rtsFuncGetByEntry"),
    Service.SET_CONTEXT: ("aclrtSetCurrentContext", "rtCtxSetCurrent"),
}

_ACTIONS = {
    Meaning.ALLOCATE: Action.ALLOCATE,
    Meaning.ALLOCATE_POOL: Action.ALLOCATE,
    Meaning.FREE: Action.FREE,
    Meaning.FUNCTION_BY_NAME: Action.LOOK_UP,
    Meaning.FUNCTION_BY_KEY: Action.LOOK_UP,
    Meaning.FUNCTION_BY_SYMBOL: Action.LOOK_UP,
    Meaning.SYNC_ADDRESS: Action.LOOK_UP,
    Meaning.OVERFLOW_ADDRESS: Action.LOOK_UP,
    Meaning.LOAD_DATA: Action.LOAD,
    Meaning.LOAD_BINARY: Action.LOAD,
    Meaning.UNLOAD: Action.UNLOAD,
    Meaning.ARGS_INIT: Action.OPEN_HANDLE,
    Meaning.ARGS_APPEND: Action.GROW_HANDLE,
    Meaning.ARGS_APPEND_PLACEHOLDER: Action.GROW_HANDLE,
    Meaning.ARGS_RESERVE_PAYLOAD: Action.GROW_HANDLE,
    Meaning.ARGS_FINALIZE: Action.FINISH_HANDLE,
    Meaning.SYNC_STREAM: Action.SYNC_STREAM,
    Meaning.SYNC_DEVICE: Action.SYNC_DEVICE,
    Meaning.DESTROY_STREAM: Action.DESTROY_STREAM,
    Meaning.SYNC_EVENT: Action.SYNC_EVENT,
    Meaning.TEAR_DOWN: Action.TEAR_DOWN,
    **{meaning: Action.LAUNCH for meaning in Meaning if meaning.is_launch},
    Meaning.LAUNCH_AI_CPU: Action.LIST_LAUNCH,
    Meaning.LAUNCH_FUSION: Action.LIST_LAUNCH,
    Meaning.LAUNCH_FFTS: Action.LIST_LAUNCH,
    Meaning.BLOCK_CREATE: Action.OPEN_HANDLE,
    Meaning.STAGE_CONFIGURE: Action.STAGE_LAUNCH,
    Meaning.CREATE_TENSOR: Action.CREATE,
    Meaning.DESTROY_TENSOR: Action.RELEASE,
    Meaning.BLOCK_DESTROY: Action.RELEASE,
    Meaning.UNREGISTER_HOST: Action.RELEASE,
    Meaning.RESERVE_SIZES: Action.RESERVE_SIZES,
    Meaning.ANNOUNCE_SIZES: Action.ANNOUNCE_SIZES,
    Meaning.OPEN_RANGE: Action.OPEN_RANGE,
    Meaning.CLOSE_RANGE: Action.CLOSE_RANGE,
    Meaning.BEGIN_GRAPH: Action.BEGIN_GRAPH,
    Meaning.BEGIN_CONDITIONAL: Action.BEGIN_GRAPH,
    Meaning.END_GRAPH: Action.END_GRAPH,
    Meaning.BEGIN_UPDATE: Action.BEGIN_UPDATE,
    Meaning.END_UPDATE: Action.END_UPDATE,
    Meaning.BIND_STREAM: Action.BIND_STREAM,
    Meaning.UNBIND_STREAM: Action.UNBIND_STREAM,
}

_ACTIONS_BY_NAME = {
    **dict.fromkeys(("aclrtPeekAtLastError", "rtPeekAtLastError"), Action.PEEK_ERROR),
    **dict.fromkeys(("aclrtGetLastError", "rtGetLastError"), Action.TAKE_ERROR),
    "aclGetRecentErrMsg": Action.TAKE_MESSAGE,
    **dict.fromkeys(("aclrtUnmapMem", "rtUnmapMem", "rtIpcCloseMemory"), Action.UNMAP),
    # A free that waits for the device, or takes its place on a stream, comes after flight mode's copies anyway.
    **dict.fromkeys(("aclrtFreeWithDevSync", "rtFreeWithDevSync", "aclrtFreeHostWithDevSync"), Action.RELEASE),
    **dict.fromkeys(("aclrtMemPoolFreeAsync", "rtMemPoolFreeAsync"), Action.RELEASE),
}


def _pack_call(number: int, call: Call) -> bytes:
    index = {parameter.name: position for position, parameter in enumerate(call.parameters)}
    return struct.pack(
        f"<HBB{MAX_PARAMS}s{MAX_PARAMS}s{len(Role)}s{len(Role) % 2}x",
        number,
        _ACTIONS_BY_NAME.get(call.name, _ACTIONS.get(call.meaning, Action.RECORD)),
        len(call.parameters),
        bytes(parameter.kind for parameter in call.parameters),
        bytes(index[parameter.length] if parameter.length else 0 for parameter in call.parameters),
        bytes(index.get(role.name.lower(), MAX_PARAMS) for role in Role),
    )


def agent_setup(
    settings: Settings, recorder: Path, dumper_name: str, journal_folder: Path, attachment: int = 0
) -> dict[str, Any]:
    """The argument of the agent's `install`, as JSON values."""
    select = settings.select
    packed_settings = _SETTINGS.pack(
        settings.mode != "trace",
        settings.profile,
        select.skip,
        # With a trigger, only Python knows which launches count.
        (1 << 64) - 1 if select.count is None or settings.trigger.narrows else select.count,
        sum(1 << device for device in set(select.devices)),
        STAGING_BYTES,
        min(settings.flight.launches, 1 << 62) if settings.mode == "flight" else 0,
        attachment,
        dumper_name.encode(),
        os.fsencode(journal_folder),
    )
    return {
        "recorder": str(recorder),
        "settings": list(packed_settings),
        "calls": {
            symbol: list(_pack_call(number, call))
            for number, call in enumerate(CALLS)
            if call.meaning is not Meaning.UNHOOKED
            for symbol in call.symbols
        },
        "services": {symbol: service for service, symbols in SERVICE_SYMBOLS.items() for symbol in symbols},
    }
