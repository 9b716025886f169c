"""The terms in which calls.py describes the runtime's calls."""

from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import cached_property


class Kind(IntEnum):
    """How the recorder stores a parameter in the journal."""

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
    ARGS_EX = 10  # rtArgsEx_t
    TASK_CONFIG = 11  # rtTaskCfgInfo_t
    ARGS_ARRAY = 12  # one pointer per parameter
    HOST_OR_DEVICE = 13  # bytes that may be in device memory
    NAMES = 14  # rtKernelLaunchNames_t


class Meaning(Enum):
    """What a call does. The value is its heading in the docs."""

    ALLOCATE = "Allocate memory"
    ALLOCATE_POOL = "Allocate memory that a framework divides into tensors"
    MAP = "Map physical memory"
    IMPORT = "Import another process's memory"
    CLOSE_IMPORT = "Close imported memory by key"
    REGISTER_HOST = "Register host memory"
    HOST_DEVICE_POINTER = "Get the device address of host memory"
    UNREGISTER_HOST = "Unregister host memory"
    FREE = "Free or unmap memory"
    SYNC_ADDRESS = "Get the hardware sync address"
    OVERFLOW_ADDRESS = "Get the overflow address"
    CREATE_TENSOR = "Describe a tensor"
    INIT_TENSOR = "Describe a tensor again"
    MOVE_TENSOR = "Give a tensor another address"
    DESTROY_TENSOR = "Destroy a tensor's description"
    NAME_OPERATOR = "Name an aclnn call or its operator"
    RUN_OPERATOR = "Make the launches of an aclnn call"
    DESCRIBE_LAUNCH = "Ask whether to write operator records, and write one"
    RESERVE_SIZES = "Reserve a size record"
    ANNOUNCE_SIZES = "Give the next launch's sizes"
    LOAD_FILE = "Load a binary from a file"
    LOAD_DATA = "Load a binary from memory"
    LOAD_BINARY = "Load or register a binary through a descriptor"
    UNLOAD = "Unload a binary"
    FUNCTION_BY_NAME = "Find or register a function by name"
    FUNCTION_BY_KEY = "Find a function by tiling key"
    FUNCTION_BY_SYMBOL = "Find a function by host symbol"
    CPU_FUNCTION = "Register an AI CPU function"
    ARGS_INIT = "Start an argument handle"
    ARGS_APPEND = "Append a value"
    ARGS_APPEND_PLACEHOLDER = "Append a placeholder"
    ARGS_RESERVE_PAYLOAD = "Reserve a placeholder's payload"
    ARGS_UPDATE = "Update a value"
    ARGS_FINALIZE = "Finalize a handle"
    ARGS_QUERY = "Ask for a handle's memory needs"
    BLOCK_CREATE = "Start a launch-arguments block"
    BLOCK_APPEND_ADDRESS = "Append an address to the launch-arguments block"
    BLOCK_APPEND_PAYLOAD = "Append host data to the launch-arguments block"
    BLOCK_RESET = "Reset the launch-arguments block"
    BLOCK_DESTROY = "Destroy the launch-arguments block"
    STAGE_CONFIGURE = "Configure a staged launch"
    STAGE_ARGUMENT = "Stage an argument"
    LAUNCH_HANDLE = "Launch with an argument handle"
    LAUNCH_DEVICE_ARGS = "Launch with arguments in device memory"
    LAUNCH_HOST_ARGS = "Launch with arguments in host memory"
    LAUNCH_EITHER_ARGS = "Launch with arguments in host memory, or on a model's stream in device memory"
    LAUNCH_ARGS_EX = "Launch with `rtArgsEx_t`"
    LAUNCH_ARRAY = "Launch with an array of arguments"
    LAUNCH_BLOCK = "Launch with a launch-arguments block"
    LAUNCH_STAGED = "Launch what was staged"
    LAUNCH_AI_CPU = "Launch on the AI CPU: listed, not dumped"
    LAUNCH_FUSION = "Launch fused work: listed, not dumped"
    LAUNCH_FFTS = "Launch FFTS+ tasks: listed, not dumped"
    BEGIN_GRAPH = "Begin capturing a graph"
    BEGIN_CONDITIONAL = "Begin capturing a conditional part of a graph"
    END_GRAPH = "End capturing a graph"
    BEGIN_GROUP = "Begin a task group of a graph"
    END_GROUP = "End the task group"
    BEGIN_UPDATE = "Begin replacing the tasks of a graph's task group"
    END_UPDATE = "End replacing the tasks of the task group"
    BIND_STREAM = "Bind a stream to a model"
    UNBIND_STREAM = "Unbind a stream from a model"
    END_MODEL = "End building a model"
    RUN_GRAPH = "Run a graph"
    QUEUE_TASK = "Give torch_npu's queue a task: hooked only for `--stacks`, `--scope` and `attach`"
    DESTROY_GRAPH = "Destroy a graph"
    OPEN_RANGE = "Start a marked range"
    CLOSE_RANGE = "End a marked range"
    SYNC_STREAM = "Wait for a stream"
    SYNC_DEVICE = "Wait for a device"
    SYNC_EVENT = "Wait for an event"
    ASK_FOR_ERROR = "Read the thread's last error or its message"
    ASK_FOR_TASK = "Read the number of the thread's last task"
    DESTROY_STREAM = "Destroy a stream"
    TEAR_DOWN = "Release a context, a device or the runtime"
    UNHOOKED = "Called by msdump, not hooked"

    @cached_property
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
    # The symbols of a C++ function.
    mangled: tuple[str, ...] = ()

    @property
    def layer(self) -> str:
        return "rt" if self.name.startswith("rt") else "acl"

    @property
    def symbols(self) -> tuple[str, ...]:
        """An acl export usually jumps to a function whose name ends in Impl, but some runtimes lack that function."""
        has_twin = self.name.startswith(("aclrt", "aclmdl", "aclFinalize", "aclGetRecentErrMsg"))
        return (self.name, f"{self.name}Impl") if has_twin else self.mangled or (self.name,)
