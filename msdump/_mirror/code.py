"""Which binary and function each handle, stub and symbol of a process stands for."""

from collections.abc import Callable
from pathlib import PurePosixPath

from msdump._acl.options import AI_CORE_MAGICS, MAGIC, MAGIC_OF_KERNEL_TYPE, decode_load_options
from msdump._acl.vocabulary import Meaning
from msdump._format import Loader, Option
from msdump._mirror.binaries import Binary, Function, Image, function_named, function_with_key
from msdump._mirror.fields import Fields, Undo, text_of

LOADERS: dict[Meaning, Loader] = {Meaning.LOAD_FILE: "file", Meaning.LOAD_DATA: "data", Meaning.LOAD_BINARY: "binary"}


class CodeMirror:
    def __init__(self, keep_image: Callable[[bytes], Image]) -> None:
        self._keep_image = keep_image
        # Changes when a handle may have come to stand for something else.
        self.version = 0
        self.binaries: dict[int, Binary] = {}
        self.functions: dict[int, Function] = {}

    def inherit(self, parent: "CodeMirror") -> None:
        self.binaries = dict(parent.binaries)
        self.functions = dict(parent.functions)

    def function(self, handle: int, key: int = 0) -> Function:
        """`handle` is a function's, or a binary's if the launch names its kernel by `key`."""
        if binary := self.binaries.get(handle):
            if key not in binary.by_key:
                binary.by_key[key] = function_with_key(binary, key)
            return binary.by_key[key]
        return self.functions.get(handle) or self.functions.setdefault(handle, Function("unknown", None, None))

    def load(self, loader: Loader, fields: Fields) -> None:
        magic = [Option(MAGIC, fields["magic"])] if fields.get("magic") in AI_CORE_MAGICS else []
        self.version += fields["binary"] in self.binaries or fields["binary"] in self.functions
        self.functions.pop(fields["binary"], None)
        self.binaries[fields["binary"]] = Binary(
            loader,
            self._keep_image(fields["image"]) if fields["image"] else None,
            PurePosixPath(text_of(fields.get("path", b""))).name or None,
            fields.get("sidecar", b""),
            decode_load_options(fields.get("options", b"")) + magic,
        )

    def unload(self, handle: int) -> Undo | None:
        if not (binary := self.binaries.pop(handle, None)):
            return None
        self.version += 1
        functions = {key: function for key, function in self.functions.items() if binary.holds(function)}
        for key in functions:
            del self.functions[key]

        def undo() -> None:
            self.version += 1
            self.binaries[handle] = binary
            self.functions.update(functions)

        return undo

    def find(self, meaning: Meaning, fields: Fields) -> None:
        if meaning is Meaning.FUNCTION_BY_SYMBOL:
            if fields["symbol"] in self.functions:
                self._bind(fields["function"], self.functions[fields["symbol"]])
            return
        binary = self.binaries.get(fields["binary"])
        known = self.functions.get(fields["function"])
        if known and binary and binary.holds(known):
            return
        if meaning is Meaning.FUNCTION_BY_KEY:
            function = function_with_key(binary, fields["key"])
        else:
            function = function_named(binary, text_of(fields["name"]))
            function.is_ai_cpu |= meaning is Meaning.CPU_FUNCTION
        self._bind(fields["function"], function)

    def recover_binary(self, fields: Fields) -> None:
        if fields["binary"] not in self.binaries:
            self.load("data", fields)
            self.binaries[fields["binary"]].is_recovered = True

    def recover_function(self, fields: Fields) -> None:
        if fields["function"] and fields["name"]:
            self.find(Meaning.FUNCTION_BY_NAME, fields)
        binary = self.binaries.get(fields["binary"])
        if binary and binary.is_recovered and (magic := MAGIC_OF_KERNEL_TYPE.get(fields["kernel_type"])):
            self.function(fields["function"] or fields["binary"], fields["key"]).binary = binary.loaded_with(magic)

    def _bind(self, handle: int, function: Function) -> None:
        # A device reset frees binaries with no call, and their addresses are used again.
        self.version += handle in self.binaries or self.functions.get(handle, function) is not function
        self.binaries.pop(handle, None)
        self.functions[handle] = function
