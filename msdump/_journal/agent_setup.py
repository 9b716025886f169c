"""What the agent hands to the recorder at the start: the settings, and what to do at each hooked call."""

import os
from pathlib import Path
from typing import Any

from msdump._acl.calls import CALLS, NAME_CALL_SYMBOL, RUN_EXECUTOR_SYMBOL
from msdump._acl.task_queue import QUEUE_CALLS
from msdump._acl.vocabulary import Call, Meaning
from msdump._config.settings import Settings
from msdump._journal.protocol import (
    CALL_LAYOUT,
    DTYPE_CODES,
    MAX_PARAMS,
    SETTINGS_LAYOUT,
    STAGING_BYTES,
    Action,
    Role,
)
from msdump._journal.services import SERVICE_SYMBOLS
from msdump._kernel.tensor_types import DTYPES, PLAIN_FORMATS

_ACTIONS = {
    Meaning.ALLOCATE: Action.ALLOCATE,
    Meaning.ALLOCATE_POOL: Action.ALLOCATE,
    Meaning.FREE: Action.FREE,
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
    Meaning.CREATE_TENSOR: Action.CREATE_TENSOR,
    Meaning.INIT_TENSOR: Action.INIT_TENSOR,
    Meaning.MOVE_TENSOR: Action.MOVE_TENSOR,
    Meaning.DESTROY_TENSOR: Action.DESTROY_TENSOR,
    Meaning.MAP: Action.MAP,
    Meaning.ASK_FOR_TASK: Action.TELL_LAST_TASK,
    **dict.fromkeys((Meaning.IMPORT, Meaning.REGISTER_HOST, Meaning.HOST_DEVICE_POINTER), Action.IMPORT),
    Meaning.CLOSE_IMPORT: Action.CLOSE_IMPORT,
    Meaning.BLOCK_DESTROY: Action.RELEASE,
    Meaning.UNREGISTER_HOST: Action.CLOSE_IMPORT,
    Meaning.RESERVE_SIZES: Action.RESERVE_SIZES,
    Meaning.ANNOUNCE_SIZES: Action.ANNOUNCE_SIZES,
    Meaning.QUEUE_TASK: Action.QUEUE_TASK,
    Meaning.OPEN_RANGE: Action.OPEN_RANGE,
    Meaning.CLOSE_RANGE: Action.CLOSE_RANGE,
    Meaning.BEGIN_GRAPH: Action.BEGIN_GRAPH,
    Meaning.BEGIN_CONDITIONAL: Action.BEGIN_GRAPH,
    Meaning.END_GRAPH: Action.END_GRAPH,
    Meaning.BEGIN_GROUP: Action.BEGIN_GROUP,
    Meaning.END_GROUP: Action.END_GROUP,
    Meaning.RUN_GRAPH: Action.RUN_GRAPH,
    Meaning.DESTROY_GRAPH: Action.DESTROY_GRAPH,
    Meaning.BEGIN_UPDATE: Action.BEGIN_UPDATE,
    Meaning.END_UPDATE: Action.END_UPDATE,
    Meaning.BIND_STREAM: Action.BIND_STREAM,
    Meaning.UNBIND_STREAM: Action.UNBIND_STREAM,
}

_ACTIONS_BY_NAME = {
    **dict.fromkeys(("aclrtPeekAtLastError", "rtPeekAtLastError"), Action.PEEK_ERROR),
    **dict.fromkeys(("aclrtGetLastError", "rtGetLastError"), Action.TAKE_ERROR),
    "aclGetRecentErrMsg": Action.TAKE_MESSAGE,
    NAME_CALL_SYMBOL: Action.NAME_CALL,
    RUN_EXECUTOR_SYMBOL: Action.RUN_HAND_WRITTEN,
    "NnopbaseGetExecutor": Action.PLAN_GENERATED,
    "NnopbaseReportApiInfo": Action.NAME_GENERATED,
    "NnopbaseRunWithWorkspace": Action.RUN_GENERATED,
    "MsprofGetHashId": Action.NUMBER_NAME,
    "aclrtGetStreamAttribute": Action.TELL_STREAM_ATTRIBUTE,
    "aclrtCacheLastTaskOpInfo": Action.TAKE_OPERATOR_RECORD,
    **dict.fromkeys(("aclrtUnmapMem", "rtUnmapMem", "rtIpcCloseMemory"), Action.UNMAP),
    # A free that waits for the device, or takes its place on a stream, comes after the queued copies anyway.
    **dict.fromkeys(("aclrtFreeWithDevSync", "rtFreeWithDevSync", "aclrtFreeHostWithDevSync"), Action.RELEASE),
    **dict.fromkeys(("aclrtMemPoolFreeAsync", "rtMemPoolFreeAsync"), Action.RELEASE),
}


def _pack_call(number: int, call: Call) -> bytes:
    index = {parameter.name: position for position, parameter in enumerate(call.parameters)}
    return CALL_LAYOUT.struct.pack(
        number,
        _ACTIONS_BY_NAME.get(call.name, _ACTIONS.get(call.meaning, Action.RECORD)),
        len(call.parameters),
        bytes(parameter.kind for parameter in call.parameters),
        bytes(index[parameter.length] if parameter.length else 0 for parameter in call.parameters),
        bytes(index.get(role.name.lower(), MAX_PARAMS) for role in Role),
    )


# A setup has these calls only if it follows torch_npu's task queue.
QUEUE_SYMBOLS = frozenset(symbol for call in QUEUE_CALLS for symbol in call.symbols)


def agent_setup(
    settings: Settings, recorder: Path, dumper_name: str, journal_folder: Path, attachment: int = 0
) -> dict[str, Any]:
    """The argument of the agent's `install`, as JSON values."""
    select = settings.select
    stall_seconds: float = settings.dump.stream_timeout
    if settings.mode == "flight":
        # msdump's own wait must not make a kernel look as if it hangs.
        stall_seconds = min(stall_seconds, settings.flight.hang_seconds / 2)
    packed_settings = SETTINGS_LAYOUT.struct.pack(
        settings.mode != "trace",
        settings.profile,
        settings.graphs,
        select.skip,
        settings.counted.stop - select.skip,
        sum(1 << device for device in set(select.devices)),
        STAGING_BYTES,
        min(settings.flight.launches, 1 << 62) if settings.mode == "flight" else 0,
        settings.dump.max_guess,
        round(settings.dump.stream_timeout * 1000) if settings.mode == "dump" else 0,
        round(stall_seconds * 1000),
        attachment,
        sum(1 << code for code in PLAIN_FORMATS if code < 64),
        bytes(DTYPES[code][1] if code in DTYPES else 0 for code in range(DTYPE_CODES)),
        settings.dump.stacks,
        select.packed_scopes,
        dumper_name.encode(),
        os.fsencode(journal_folder),
    )
    # A later attach changes the settings, but patches nothing more.
    follows_queue = bool(settings.dump.stacks or select.scopes or attachment)
    return {
        "recorder": str(recorder),
        "settings": list(packed_settings),
        "followsQueue": int(follows_queue),
        "calls": {
            symbol: list(_pack_call(number, call))
            for number, call in enumerate(CALLS + QUEUE_CALLS * follows_queue)
            if call.meaning is not Meaning.UNHOOKED
            for symbol in call.symbols
        },
        "services": {symbol: service for service, symbols in SERVICE_SYMBOLS.items() for symbol in symbols},
    }
