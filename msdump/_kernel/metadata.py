"""The text files that describe a kernel: its sidecar, its `_param.json`, and op-info."""

import codecs
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from msdump._errors import MsdumpError
from msdump._kernel.op_info import Operator, operators_in_ini, operators_in_json
from msdump._kernel.variants import Interface, Variant

MAX_METADATA_BYTES = 64 << 20

_SIDECAR_KEYS = {"kernelName", "binFileName", "magic", "supportInfo"}
_CORE_TYPES = {"MIX": "mix", "MIX_AIC": "mix", "MIX_AIV": "mix", "VectorCore": "vector", "AIV": "vector", "AIC": "cube"}


class _ListedKernel(msgspec.Struct, rename="camel", frozen=True):
    kernel_name: str


class _Workspaces(msgspec.Struct, frozen=True):
    size: tuple[int, ...] = ()


class Sidecar(msgspec.Struct, rename="camel", frozen=True):
    kernel_name: str = ""
    kernel_list: tuple[_ListedKernel, ...] = ()
    sha256: str | None = None
    core_type: str = ""
    core_kind: str = msgspec.field(default="", name="core_type")
    intercore_sync: int | bool | None = None
    # The capacity for tiling data, with its trailer.
    op_para_size: int | None = None
    workspace: _Workspaces | None = None
    support_info: Interface | None = None

    @property
    def cores(self) -> str | None:
        known = _CORE_TYPES.get(self.core_type) or _CORE_TYPES.get(self.core_kind)
        return known or ("unified" if self.core_type == "AiCore" else None)

    @property
    def entry_names(self) -> list[str]:
        return [listed.kernel_name for listed in self.kernel_list] or list(filter(None, [self.kernel_name]))

    @property
    def variant(self) -> Variant | None:
        interface = self.support_info
        return Variant(self.kernel_name, interface) if interface and (interface.inputs or interface.outputs) else None


class _Build(Interface, kw_only=True, frozen=True):
    bin_filename: str = ""


class _ParameterFile(msgspec.Struct):
    op_list: list[_Build]


@dataclass(frozen=True)
class Metadata:
    """One file's contents, so at most one of these is set."""

    sidecar: Sidecar | None = None
    variants: list[Variant] = field(default_factory=list)
    operators: dict[str, Operator] = field(default_factory=dict)


def read_limited(path: Path, limit: int) -> bytes:
    try:
        # Opening a pipe could wait for ever.
        if not path.is_file():
            raise MsdumpError("it is not a regular file" if path.exists() else "there is no such file")
        if path.stat().st_size > limit:
            raise MsdumpError(f"it is larger than the limit of {limit >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise MsdumpError(error.strerror) from error


def parse_metadata(data: bytes) -> Metadata:
    """Tells the kinds apart by content. Empty for a file of another kind, and raises for a damaged one."""
    if len(data) > MAX_METADATA_BYTES:
        raise MsdumpError(f"it is not an ELF file, and is larger than the limit of {MAX_METADATA_BYTES >> 20} MiB")
    data = data.removeprefix(codecs.BOM_UTF8)
    if not data.lstrip().startswith(b"{"):
        return Metadata(operators=operators_in_ini(data.decode(errors="replace")))
    try:
        document: dict[str, Any] = msgspec.json.decode(data)
        if "op_list" in document:
            builds = msgspec.convert(document, _ParameterFile).op_list
            return Metadata(variants=[Variant(build.bin_filename, build) for build in builds])
        if _SIDECAR_KEYS & document.keys():
            return Metadata(sidecar=msgspec.convert(document, Sidecar))
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise MsdumpError(f"it is damaged: {error}") from error
    return Metadata(operators=operators_in_json(document))
