"""The runtime's state in one process, rebuilt from its calls."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from msdump._acl.calls import Call, Meaning
from msdump._acl.codes import PARAM_INVALID
from msdump._acl.options import decode_attributes, decode_load_options
from msdump._format import Allocation, ArgBlock, Loader, Option
from msdump._kernel.allocations import Allocations
from msdump._mirror.args_handle import MAX_BYTES, ArgsHandleContext
from msdump._mirror.binaries import Binary, Function, Image, function_named, function_with_key
from msdump._mirror.raw_block import raw_block

Fields = dict[str, Any]

_LOADERS: dict[Meaning, Loader] = {
    Meaning.LOAD_FILE: "file",
    Meaning.LOAD_DATA: "data",
    Meaning.LOAD_BINARY: "binary",
}


@dataclass(slots=True)
class SeenLaunch:
    """What every launch call reduces to."""

    api: str
    function: Function
    block_dim: int
    stream: int
    attributes: list[Option]
    block: ArgBlock | None
    # Set instead of `block` when the arguments are in device memory.
    device_args: Allocation | None


def text_of(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


class ProcessMirror:
    def __init__(self, keep_image: Callable[[bytes], Image]) -> None:
        self.soc: str | None = None
        self.allocations = Allocations()
        self._keep_image = keep_image
        self._binaries: dict[int, Binary] = {}
        self._functions: dict[int, Function] = {}
        self._handles: dict[int, ArgsHandleContext] = {}
        # Per thread, how to take back its last release, which is journalled before it can fail.
        self._undo_release: dict[int, Callable[[], None]] = {}

    def inherit(self, parent: "ProcessMirror") -> None:
        self.allocations = Allocations(parent.allocations)
        self._binaries = dict(parent._binaries)
        self._functions = dict(parent._functions)

    def function(self, handle: int) -> Function:
        return self._functions.get(handle) or self._functions.setdefault(handle, Function("unknown", None, None))

    def apply(self, call: Call, status: int, thread: int, fields: Fields) -> None:
        """Takes any call but a launch."""
        meaning = call.meaning
        if status != 0:
            self._apply_failure(meaning, status, thread, fields)
        elif meaning is Meaning.ARGS_INIT:
            layout = self.function(fields["function"]).layout(self.soc)
            context = ArgsHandleContext(layout, fields.get("buffer"), fields.get("size", MAX_BYTES))
            self._handles[fields["handle"]] = context
        elif "handle" in fields:
            if handle := self._handles.get(fields["handle"]):
                self._apply_to_handle(handle, meaning, fields)
        elif meaning is Meaning.ALLOCATE:
            self.allocations.add(Allocation(fields["address"], fields["size"]))
        elif meaning is Meaning.FREE:
            self._free(thread, fields["address"])
        elif meaning in _LOADERS:
            self._load(_LOADERS[meaning], fields)
        elif meaning is Meaning.UNLOAD:
            self._unload(thread, fields["binary"])
        elif meaning is not Meaning.ARGS_QUERY:
            self._find_function(meaning, fields)

    def launch(self, call: Call, fields: Fields) -> SeenLaunch:
        block = device_args = None
        if call.meaning is Meaning.LAUNCH_DEVICE_ARGS:
            device_args = Allocation(fields["device_args"], fields["size"])
        elif call.meaning is Meaning.LAUNCH_HOST_ARGS:
            block = raw_block(fields["args"], list(struct.iter_unpack("<II", fields["pairs"])))
        elif (handle := self._handles.get(fields["handle"])) and handle.launchable:
            handle.refresh(fields["live_address"], fields["live"])
            block = handle.block()
        attributes = decode_attributes(fields.get("attributes", b""))
        function = self.function(fields["function"])
        return SeenLaunch(call.name, function, fields["blocks"], fields["stream"], attributes, block, device_args)

    def _apply_to_handle(self, handle: ArgsHandleContext, meaning: Meaning, fields: Fields) -> None:
        if meaning is Meaning.ARGS_APPEND:
            handle.append(fields["param"], fields["value"])
        elif meaning is Meaning.ARGS_FINALIZE:
            handle.finalize()
        elif meaning is Meaning.ARGS_APPEND_PLACEHOLDER:
            handle.append_placeholder(fields["param"])
        elif meaning is Meaning.ARGS_RESERVE_PAYLOAD:
            owner = self._owner_of(fields["param"], handle)
            handle.reserve_payload(fields["param"], fields["size"], fields["buffer"], owner)
        elif meaning is Meaning.ARGS_UPDATE:
            handle.update(fields["param"], fields["value"], self._owner_of(fields["param"], handle))

    def _owner_of(self, param: int, handle: ArgsHandleContext) -> ArgsHandleContext | None:
        if handle.has_param(param):
            return handle
        return next((other for other in reversed(self._handles.values()) if other.has_param(param)), None)

    def _apply_failure(self, meaning: Meaning, status: int, thread: int, fields: Fields) -> None:
        if meaning in (Meaning.FREE, Meaning.UNLOAD):
            if undo := self._undo_release.pop(thread, None):
                undo()
        elif meaning is Meaning.ARGS_RESERVE_PAYLOAD and status == PARAM_INVALID and fields["handle"] in self._handles:
            handle, param = self._handles[fields["handle"]], fields["param"]
            handle.refuse_payload(param, fields["size"], self._owner_of(param, handle))

    def _free(self, thread: int, address: int) -> None:
        self._undo_release.pop(thread, None)
        if allocation := self.allocations.remove(address):
            self._undo_release[thread] = lambda: self.allocations.add(allocation)

    def _load(self, loader: Loader, fields: Fields) -> None:
        self._binaries[fields["binary"]] = Binary(
            loader,
            self._keep_image(fields["image"]) if fields["image"] else None,
            PurePosixPath(text_of(fields.get("path", b""))).name or None,
            fields.get("sidecar", b""),
            decode_load_options(fields.get("options", b"")),
        )

    def _unload(self, thread: int, handle: int) -> None:
        self._undo_release.pop(thread, None)
        if not (binary := self._binaries.pop(handle, None)):
            return
        functions = {key: function for key, function in self._functions.items() if function.binary is binary}
        for key in functions:
            del self._functions[key]

        def undo() -> None:
            self._binaries[handle] = binary
            self._functions.update(functions)

        self._undo_release[thread] = undo

    def _find_function(self, meaning: Meaning, fields: Fields) -> None:
        binary = self._binaries.get(fields["binary"])
        known = self._functions.get(fields["function"])
        if known and binary and known.binary is binary:
            return
        if meaning is Meaning.FUNCTION_BY_KEY:
            function = function_with_key(binary, fields["key"])
        else:
            function = function_named(binary, text_of(fields["name"]))
            function.is_ai_cpu |= meaning is Meaning.CPU_FUNCTION
        self._functions[fields["function"]] = function
