"""The binaries that a process has loaded, and the functions it has found in them."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from msdump._acl.options import CPU_KERNEL_MODE, MAGIC
from msdump._errors import MsdumpError
from msdump._format import Loader, Option
from msdump._kernel.elf import KernelFile, read_kernel_file
from msdump._kernel.names import tiling_key_of, without_mix_suffix
from msdump._mirror.args_handle import Layout

_CHIPS_WITH_FFTS_SLOT = ("Ascend910B1", "Ascend910B2", "Ascend910B3", "Ascend910B4", "Ascend910_93")


@dataclass(frozen=True)
class Image:
    """A binary's bytes, kept out of memory until they are needed."""

    hash: str
    read: Callable[[], bytes]


@dataclass(eq=False)
class Binary:
    loader: Loader
    # None if the recorder could not read it.
    image: Image | None
    name: str | None
    sidecar: bytes
    options: list[Option]
    by_key: dict[int, "Function"] = field(default_factory=dict)
    # It was loaded before an attach, with options that nobody saw.
    is_recovered: bool = False
    _by_magic: dict[int, "Binary"] = field(default_factory=dict, init=False)

    def loaded_with(self, magic: int) -> "Binary":
        """The kernels of one recovered binary may need different magics to reach their cores again."""
        if magic not in self._by_magic:
            self._by_magic[magic] = replace(self, options=[Option(MAGIC, magic)], by_key={}, is_recovered=False)
        return self._by_magic[magic]

    def holds(self, function: "Function") -> bool:
        return function.binary is self or function.binary in self._by_magic.values()

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.image.read() if self.image else b"").hexdigest()

    @cached_property
    def file(self) -> KernelFile:
        try:
            return read_kernel_file(self.image.read() if self.image else b"")
        except MsdumpError:
            # The runtime accepted it, so its launches are still worth having.
            return KernelFile({}, takes_sync_address_as_global=False)

    @cached_property
    def sidecar_asks_for_sync(self) -> bool:
        try:
            sidecar = json.loads(self.sidecar)
        except (ValueError, RecursionError):
            return False  # the runtime ignores a malformed sidecar too
        return isinstance(sidecar, dict) and sidecar.get("intercoreSync") == 1 and sidecar["intercoreSync"] is not True

    @property
    def is_ai_cpu(self) -> bool:
        return any(option.id == CPU_KERNEL_MODE for option in self.options)


@dataclass(eq=False)
class Function:
    name: str
    tiling_key: int | None
    binary: Binary | None
    is_ai_cpu: bool = False

    def layout(self, soc: str | None) -> Layout:
        if self.is_ai_cpu or self.binary is None:
            return Layout(packed=self.is_ai_cpu)
        entry = self.binary.file.entries.get(self.name)
        return Layout(
            ffts_slot=(soc is None or soc.startswith(_CHIPS_WITH_FFTS_SLOT))
            and not self.binary.file.takes_sync_address_as_global
            and (self.binary.sidecar_asks_for_sync or bool(entry and entry.synchronises_cores))
        )


def function_named(binary: Binary | None, name: str) -> Function:
    name = without_mix_suffix(name)
    return Function(name, tiling_key_of(name), binary, is_ai_cpu=bool(binary and binary.is_ai_cpu))


def function_with_key(binary: Binary | None, key: int) -> Function:
    entries = binary.file.entries.values() if binary else ()
    # The runtime files an entry whose name ends in no number under key 0.
    return Function(next((e.name for e in entries if (e.tiling_key or 0) == key), f"unknown_{key}"), key, binary)
