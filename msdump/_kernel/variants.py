"""A variant is one build of an operator, for one combination of dtypes and formats."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

import msgspec

from msdump._kernel.dtypes import ALIASES

# CANN's spellings that are not NumPy's.
_DTYPES = {**ALIASES, "double": "float64", "float8_e4m3": "float8_e4m3fn"}
FOLDED_LISTS = "folded_with_desc"
_KEY_OPERATOR = re.compile(r"(\w+)/d=")


class Parameter(msgspec.Struct, kw_only=True, omit_defaults=True, frozen=True):
    """An input or output as CANN writes it. The order of the fields matters, since their text is hashed."""

    name: str | None = None
    index: int | str | None = None
    dtype: str | None = None
    other_dtypes: tuple[str, ...] | None = msgspec.field(default=None, name="dtypeForBinQuery")
    format: str | None = None
    other_formats: tuple[str, ...] | None = msgspec.field(default=None, name="formatForBinQuery")
    # required, optional, or dynamic for a list of tensors.
    kind: str | None = msgspec.field(default=None, name="paramType")
    shape: tuple[int, ...] | None = None
    format_match_mode: str | None = None
    # With DtypeByte, the binary serves every type that is as wide as `dtype`.
    dtype_match_mode: str | None = None


class Interface(msgspec.Struct, kw_only=True, omit_defaults=True, frozen=True):
    """A list parameter is wrapped in an array, and a static-shape build has null for an absent one."""

    inputs: tuple[Parameter | tuple[Parameter | None, ...] | None, ...] = ()
    outputs: tuple[Parameter | tuple[Parameter | None, ...] | None, ...] = ()
    attrs: tuple[Any, ...] | None = None
    mode: str | None = msgspec.field(default=None, name="opMode")
    # Each starts with the operator's type, as in `Add/d=0,p=0/1,2/1,2/1,2`.
    keys: str | tuple[str, ...] | None = msgspec.field(default=None, name="simplifiedKey")
    list_mode: str | None = msgspec.field(default=None, name="dynamicParamMode")
    optional_input_mode: str | None = msgspec.field(default=None, name="optionalInputMode")
    # "true", "false" or "ignore"
    deterministic: Any = None

    @property
    def operator(self) -> str | None:
        match = _KEY_OPERATOR.match(self.keys if isinstance(self.keys, str) else next(iter(self.keys or ()), ""))
        return match[1] if match else None


@dataclass(frozen=True)
class Variant:
    # `<Op>_<md5>`, or any text that a built-in operator chose.
    name: str
    interface: Interface
    # What a toolkit that writes no `format_match_mode` calls it.
    older_name: str | None = None
    # Only op-info tells of these two.
    communication_contexts: int = 0
    computes_shapes: bool = False
    operator: str | None = None
    # TBE passes a list as one slot for each tensor, and an absent tensor may have no slot.
    unfolds_lists: bool = False
    drops_absent: bool = False


def numpy_name(dtype: str) -> str:
    return _DTYPES.get(dtype, dtype)


def parameter_file(operator: str, interface: Interface, name: str) -> str:
    """The text of a `_param.json`."""
    build = {"bin_filename": name, "inputs": interface.inputs, "outputs": interface.outputs}
    if interface.attrs:
        build["attrs"] = interface.attrs
    return json.dumps(msgspec.to_builtins({"op_type": operator, "op_list": [build]}), indent=2)


def derived_name(operator: str, interface: Interface) -> str:
    """The md5 is that of the variant's `_param.json` before the name is filled in."""
    text = parameter_file(operator, interface, "")
    return f"{operator}_{hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()}"


def with_match_mode(interface: Interface, mode: str | None) -> Interface:
    def marked(item: Any) -> Any:
        if isinstance(item, tuple):
            return tuple(map(marked, item))
        return item and msgspec.structs.replace(item, format_match_mode=mode)

    return msgspec.structs.replace(interface, inputs=marked(interface.inputs), outputs=marked(interface.outputs))
