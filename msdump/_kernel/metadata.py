"""The text files that describe a kernel: its sidecar (the .json file beside its .o), its operator's configs, and
op-info.
"""

import codecs
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from msdump._errors import MsdumpError
from msdump._kernel.configs import is_binary_index, variants_in_binary_index, variants_in_operator_config
from msdump._kernel.msopgen import operators_in_definition
from msdump._kernel.op_info import Operator, operators_in_ini, operators_in_json
from msdump._kernel.variants import FOLDED_LISTS, Interface, Variant

MAX_METADATA_BYTES = 64 << 20

_SIDECAR_KEYS = {"kernelName", "binFileName", "magic", "supportInfo"}
# An .ini file starts with a bracket too.
_JSON_START = re.compile(rb"\s*(\[\s*)?\{")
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
    magic: str | None = None
    compile_info: Any = None
    dynamic_param_mode: str | None = None
    optional_input_mode: str | None = None

    @property
    def is_tbe(self) -> bool:
        """Ascend C leaves `compileInfo` empty, and always has a workspace."""
        return bool(self.compile_info)

    @property
    def workspace_count(self) -> int:
        return (len(self.workspace.size) if self.workspace else 0) if self.is_tbe else 1

    @property
    def operator(self) -> str | None:
        return self.support_info.operator if self.support_info else None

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
        if not interface or not (interface.inputs or interface.outputs):
            return None
        return Variant(
            self.kernel_name,
            interface,
            operator=self.operator,
            unfolds_lists=self.is_tbe and FOLDED_LISTS not in (self.dynamic_param_mode, interface.list_mode),
            drops_absent=self.is_tbe
            and "gen_placeholder" not in (self.optional_input_mode, interface.optional_input_mode),
        )


class _Build(Interface, kw_only=True, frozen=True):
    bin_filename: str = ""


class _ParameterFile(msgspec.Struct):
    """A `_param.json` has one build, and a source tree's `<op>_binary.json` has all of an operator's."""

    op_list: list[_Build]
    op_type: str | None = None
    optional_input_mode: str | None = None

    def variants(self) -> list[Variant]:
        drops = self.optional_input_mode == "no_placeholder"
        return [Variant(each.bin_filename, each, operator=self.op_type, drops_absent=drops) for each in self.op_list]


@dataclass(frozen=True)
class Metadata:
    """One file's contents, so at most one of the first three is set."""

    sidecar: Sidecar | None = None
    variants: list[Variant] = field(default_factory=list)
    operators: dict[str, Operator] = field(default_factory=dict)
    kind: str = field(default="op-info", compare=False)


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
    """Recognises the kind of file by its content. The result is empty for an unknown kind, and damage raises."""
    if len(data) > MAX_METADATA_BYTES:
        raise MsdumpError(f"it is not an ELF file, and is larger than the limit of {MAX_METADATA_BYTES >> 20} MiB")
    data = data.removeprefix(codecs.BOM_UTF8)
    if not _JSON_START.match(data):
        return Metadata(operators=operators_in_ini(data.decode(errors="replace")))
    try:
        document = msgspec.json.decode(data)
        if isinstance(document, list) or "op" in document:
            return Metadata(operators=operators_in_definition(document), kind="msopgen definition")
        if "op_list" in document:
            return Metadata(variants=msgspec.convert(document, _ParameterFile).variants(), kind="parameter file")
        if "binList" in document:
            return Metadata(variants=variants_in_operator_config(document), kind="operator config")
        if _SIDECAR_KEYS & document.keys():
            return Metadata(sidecar=msgspec.convert(document, Sidecar), kind="sidecar")
        if is_binary_index(document):
            return Metadata(variants=variants_in_binary_index(document), kind="binary index")
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise MsdumpError(f"it is damaged: {error}") from error
    return Metadata(operators=operators_in_json(document))
