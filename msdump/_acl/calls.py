"""One table of the runtime's calls. Hooks, journal decoding, the ctypes binding and docs/calls.md follow it."""

from dataclasses import dataclass
from enum import Enum, IntEnum


class Kind(IntEnum):
    """How the recorder writes a parameter down."""

    WORD = 0
    U32 = 1
    OUT = 2  # the word that the call stores through this pointer
    BYTES = 3
    TEXT = 4
    FILE = 5  # a path: the resolved path, the file and its sidecar
    OPTIONS = 6  # launch attributes or load options
    PAIRS = 7  # placeholder offsets
    LIVE_HANDLE = 8  # an argument handle, with the bytes that can change without a call
    BINARY = 9  # rtDevBinary_t


class Meaning(Enum):
    """What a call does. The value is its heading in the docs."""

    ALLOCATE = "Allocate device memory"
    FREE = "Free device memory"
    LOAD_FILE = "Load a binary from a file"
    LOAD_DATA = "Load a binary from memory"
    LOAD_BINARY = "Load a binary through a descriptor"
    UNLOAD = "Unload a binary"
    FUNCTION_BY_NAME = "Find a function by name"
    FUNCTION_BY_KEY = "Find a function by tiling key"
    CPU_FUNCTION = "Register an AI CPU function"
    ARGS_INIT = "Start an argument handle"
    ARGS_APPEND = "Append a value"
    ARGS_APPEND_PLACEHOLDER = "Append a placeholder"
    ARGS_RESERVE_PAYLOAD = "Reserve a placeholder's payload"
    ARGS_UPDATE = "Update a value"
    ARGS_FINALIZE = "Finalize a handle"
    ARGS_QUERY = "Ask for a handle's memory needs"
    LAUNCH_HANDLE = "Launch with an argument handle"
    LAUNCH_DEVICE_ARGS = "Launch with arguments in device memory"
    LAUNCH_HOST_ARGS = "Launch with arguments in host memory"
    SYNC_STREAM = "Wait for a stream"
    SYNC_DEVICE = "Wait for a device"
    DESTROY_STREAM = "Destroy a stream"
    UNHOOKED = "Called by msdump, not hooked"

    @property
    def is_launch(self) -> bool:
        return self.name.startswith("LAUNCH_")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind = Kind.WORD
    length: str | None = None


@dataclass(frozen=True)
class Call:
    name: str
    meaning: Meaning
    parameters: tuple[Parameter, ...]

    @property
    def layer(self) -> str:
        return "acl" if self.name.startswith("acl") else "rt"

    @property
    def symbols(self) -> tuple[str, ...]:
        """An acl export is usually one jump to its Impl twin, but some runtimes have no such twin."""
        return (self.name, f"{self.name}Impl") if self.layer == "acl" else (self.name,)


def _parameter(text: str) -> Parameter:
    name, _, rest = text.partition(":")
    kind, _, length = rest.rstrip("]").partition("[")
    return Parameter(name, Kind[kind.upper() or "WORD"], length or None)


def _calls(meaning: Meaning, names: str, parameters: str = "") -> list[Call]:
    """Parameters are written `name`, `name:kind` or `name:kind[the parameter that holds its length]`."""
    parsed = tuple(map(_parameter, parameters.split()))
    return [Call(name, meaning, parsed) for name in names.split()]


def _args_calls(meaning: Meaning, suffix: str, parameters: str) -> list[Call]:
    return _calls(meaning, f"aclrtKernelArgs{suffix} rtsKernelArgs{suffix}", parameters)


# Every layer is hooked and the outermost call wins, so sizes are seen before the acl layer pads them.
CALLS: tuple[Call, ...] = (
    *_calls(Meaning.ALLOCATE, "aclrtMalloc aclrtMallocAlign32 aclrtMallocCached", "address:out size policy:u32"),
    *_calls(
        Meaning.ALLOCATE,
        "aclrtMallocWithCfg aclrtMallocForTaskScheduler",
        "address:out size policy:u32 config",
    ),
    *_calls(Meaning.ALLOCATE, "rtMalloc rtMallocCached", "address:out size type:u32 module:u32"),
    *_calls(Meaning.FREE, "aclrtFree aclrtFreeWithDevSync rtFree rtFreeWithDevSync", "address"),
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
    *_calls(Meaning.LOAD_BINARY, "aclrtBinaryLoad", "image:binary binary:out"),
    *_calls(Meaning.LOAD_BINARY, "rtBinaryLoadWithoutTilingKey", "image:bytes[size] size binary:out"),
    *_calls(Meaning.UNLOAD, "aclrtBinaryUnLoad rtBinaryUnLoad", "binary"),
    *_calls(Meaning.FUNCTION_BY_NAME, "aclrtBinaryGetFunction rtsFuncGetByName", "binary name:text function:out"),
    *_calls(Meaning.FUNCTION_BY_KEY, "aclrtBinaryGetFunctionByEntry rtsFuncGetByEntry", "binary key function:out"),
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
        "function blocks:u32 stream attributes:options args:bytes[size] size:u32 pairs:pairs[count] count:u32",
    ),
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
    *_calls(Meaning.UNHOOKED, "aclInit", "config:text"),
    *_calls(Meaning.UNHOOKED, "aclFinalize"),
    *_calls(Meaning.UNHOOKED, "aclrtSetDevice aclrtResetDevice", "device:u32"),
    *_calls(Meaning.UNHOOKED, "aclrtCreateStream", "stream:out"),
    *_calls(Meaning.UNHOOKED, "aclrtMemcpy", "to capacity source size kind:u32"),
    *_calls(Meaning.UNHOOKED, "aclrtMemset", "to capacity value:u32 size"),
    *_calls(Meaning.UNHOOKED, "aclrtGetHardwareSyncAddr aclrtCtxGetFloatOverflowAddr", "address:out"),
)

BY_NAME = {call.name: call for call in CALLS}
