"""One captured launch, its arguments, and the context through which they are changed."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, SupportsIndex, overload

import numpy as np

from msdump._errors import MsdumpError
from msdump._store.argument import StoredArgument
from msdump._store.arrays import Array
from msdump._store.changed_launch import ChangedLaunch
from msdump._store.gaps import Gap
from msdump._store.launch import StoredLaunch, Tiling
from msdump._text import on_one_line


class Launch:
    def __init__(self, stored: StoredLaunch) -> None:
        self.id = stored.id
        self.kernel = stored.kernel
        self.kernel_name = stored.kernel_name
        self.operator = stored.operator
        self.api_name = stored.api_name
        self.call_id = stored.call_id
        self.api = stored.api
        self.block_dim = stored.block_dim
        self.tiling_key = stored.tiling_key
        self.attributes = stored.attributes
        self.time_ns = stored.time_ns
        self.host = stored.host
        self.pid = stored.pid
        self.rank = stored.rank
        self.thread = stored.thread
        self.device = stored.device
        self.stream = stored.stream
        self.dumped = stored.dumped
        self.reason = stored.reason
        self.error = stored.error
        self.synchronized = stored.synchronized
        self.graph = stored.graph
        self.execution = stored.execution
        self.stack = stored.stack
        self._stored = stored

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Launch) and self._stored == other._stored

    def __hash__(self) -> int:
        return hash(self._stored)

    def __repr__(self) -> str:
        return f"<Launch {self.id} {self.kernel_name!r}, {'dumped' if self.dumped else 'not dumped'}>"

    @cached_property
    def arg_block(self) -> bytes | None:
        return self._stored.arg_block

    @cached_property
    def args(self) -> "Arguments":
        """A list in the order of the kernel's parameters. It also finds an argument by name: `args["x"]`."""
        return Arguments(map(Argument, self._stored.args))

    @property
    def tiling(self) -> Tiling | None:
        return self._stored.tiling

    @property
    def notes(self) -> list[str]:
        return self._stored.notes

    @property
    def gaps(self) -> list[Gap]:
        """What the capture lacks of this launch. The list is empty if nothing is missing."""
        return self._stored.gaps

    @property
    def duration_ns(self) -> int | None:
        """How long the kernel ran, if `--profile` timed it. On the simulated runtime this is a CPU's time."""
        return self._stored.duration_ns

    def args_context(self) -> "ArgsHandleContext":
        """A new context with this launch's arguments. Raises MsdumpError if they were not recorded."""
        return ArgsHandleContext(self)


class Argument:
    def __init__(self, stored: StoredArgument) -> None:
        self.index = stored.index
        self.name = stored.name
        self.kind = stored.kind
        self.dtype = stored.dtype
        self.shape = stored.shape
        self.nbytes = stored.nbytes
        self.size_source = stored.size_source
        self.type_source = stored.type_source
        self.access = stored.access
        self.role = stored.role
        self.format = stored.format
        self.cut = stored.cut
        self.raw = stored.raw
        self.members: list[Argument] = list(map(Argument, stored.members))
        self._stored = stored

    def __repr__(self) -> str:
        shape = "" if self.shape is None else str(list(self.shape))
        words = (str(self.index), self.name, self.kind, self.dtype and self.dtype + shape)
        return on_one_line(f"<Argument {' '.join(filter(None, words))}, {self.nbytes} bytes>")

    @property
    def fields(self) -> dict[str, Any]:
        """The fields of a struct that is passed by value or behind a pointer. Empty for any other argument."""
        return self._stored.fields

    def before(self) -> Array | None:
        """The contents when the kernel started: flat uint8 if the type is unknown, None if not stored."""
        return self._stored.before()

    def after(self) -> Array | None:
        """The contents when the kernel had finished. Stored for each tensor that may be an output."""
        return self._stored.after()


class NoSuchArgument(MsdumpError, KeyError):
    # KeyError would put the message in quotes.
    __str__ = MsdumpError.__str__


class Arguments(list[Argument]):
    """A list that also finds an argument by its name."""

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> Argument: ...
    @overload
    def __getitem__(self, key: slice) -> list[Argument]: ...
    def __getitem__(self, key: SupportsIndex | str | slice) -> Argument | list[Argument]:
        if not isinstance(key, str):
            return super().__getitem__(key)
        named = {argument.name: argument for argument in self if argument.name}
        if key not in named:
            names = on_one_line(", ".join(named)) or "none"
            raise NoSuchArgument(f"no argument is named {key!r}; the names are: {names}")
        return named[key]

    def __contains__(self, key: object) -> bool:
        return any(argument.name == key for argument in self) if isinstance(key, str) else super().__contains__(key)


class ArgsHandleContext:
    """A launch's arguments, to change and to launch again. The launch and its capture stay as they are.

    A call that raises MsdumpError changes nothing.
    """

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._stored = ChangedLaunch(launch._stored)

    def __repr__(self) -> str:
        return f"<ArgsHandleContext of launch {self._launch.id}{', changed' * self._stored.is_changed}>"

    def __copy__(self) -> "ArgsHandleContext":
        return self.clone()

    def flatten(self) -> Arguments:
        """Every argument as it is now, in block order, each followed by its members at every depth."""
        return Arguments(map(Argument, self._stored.flatten()))

    def find_tiling(self) -> bytes | None:
        """The tiling as it is now, or None if there is none or it lay in memory that was not saved."""
        return self._stored.find_tiling()

    def clone(self) -> "ArgsHandleContext":
        """Returns an independent copy. A later change to one context does not affect the other."""
        twin = ArgsHandleContext(self._launch)
        twin._stored = self._stored.clone()
        return twin

    def update(self, name: str | int, value: object) -> None:
        """Changes an argument, a single element such as "x[3]", or "tiling.FIELD". Sizes and shapes do not change.

        The value is a number, a NumPy array, a torch tensor, the path of a .npy file, or all of the argument's bytes.
        """
        self._stored.update(name, value)

    def expand(self, value: "bytes | np.generic | np.ndarray[Any, Any]", name: str | None = None) -> int:
        """Adds a last parameter, where a kernel that declares it will read it, and returns its index.

        A NumPy scalar and bytes are passed by value. A NumPy array becomes a new tensor, passed as a pointer.
        """
        return self._stored.expand(value, name)

    def save(self, path: str | os.PathLike[str]) -> Launch:
        """Writes a new capture that holds this one launch, with its tensors and its binary, and returns the launch."""
        return Launch(self._stored.save(path))

    def rebuild(
        self,
        function: int,
        addresses: Mapping[str | int | Argument, int],
        *,
        library: str | os.PathLike[str] = "libascendcl.so",
    ) -> int:
        """Builds a finalized `aclrtArgsHandle` for a function of this process. It is valid while the context lives.

        `addresses` says where each tensor that the argument block points to is in this process.
        """
        by_key = {key._stored if isinstance(key, Argument) else key: address for key, address in addresses.items()}
        return self._stored.rebuild(function, by_key, library=library)
