"""The JSON from which msopgen makes an operator's project, read as the op-info that the project's build would write."""

import re
from typing import Any

import msgspec

from msdump._errors import MsdumpError
from msdump._kernel.op_info import Operator
from msdump._kernel.variants import numpy_name

_KEYWORD = re.compile(r"[A-Za-z0-9_]+")


class _Tensor(msgspec.Struct):
    name: str
    type: str | list[str]
    format: str | list[str] = "ND"
    param_type: str = "required"


class _Attribute(msgspec.Struct):
    name: str
    type: str


class _Definition(msgspec.Struct):
    op: str
    input_desc: list[_Tensor] = []
    output_desc: list[_Tensor] = []
    attr: list[_Attribute] = []


def operators_in_definition(document: Any) -> dict[str, Operator]:
    items = document if isinstance(document, list) else [document]
    if not any(isinstance(item, dict) and "op" in item for item in items):
        return {}
    return {each.op: Operator(each.op, _settings(each)) for each in msgspec.convert(items, list[_Definition])}


def _settings(definition: _Definition) -> dict[str, str]:
    tensors = {f"input{number}": tensor for number, tensor in enumerate(definition.input_desc)}
    tensors |= {f"output{number}": tensor for number, tensor in enumerate(definition.output_desc)}
    width = max((len(_values(row)) for each in tensors.values() for row in (each.type, each.format)), default=0)

    def column_values(tensor: _Tensor, key: str) -> list[str]:
        """A single value stands for every combination."""
        values = _values(getattr(tensor, key))
        if odd := [value for value in values if not _KEYWORD.fullmatch(value)]:
            raise MsdumpError(
                f"{tensor.name} of {definition.op} has {odd[0]!r} under `{key}`: use letters, digits and underscores"
            )
        if len(values) not in (1, width):
            raise MsdumpError(
                f"{tensor.name} of {definition.op} lists {len(values)} values under `{key}`: give one, or {width}"
            )
        return values * width if len(values) == 1 else values

    settings = {"attr.list": ",".join(attribute.name for attribute in definition.attr)}
    for key, tensor in tensors.items():
        settings[f"{key}.name"] = tensor.name
        settings[f"{key}.paramType"] = tensor.param_type.strip().lower()
        settings[f"{key}.dtype"] = ",".join(map(_dtype, column_values(tensor, "type")))
        settings[f"{key}.format"] = ",".join(column_values(tensor, "format")).upper()
    for attribute in definition.attr:
        settings[f"attr_{attribute.name}.type"] = re.sub(r"\Astring\Z", "str", attribute.type)
    return settings


def _values(row: str | list[str]) -> list[str]:
    return [value.strip() for value in (row.split(",") if isinstance(row, str) else row)]


def _dtype(text: str) -> str:
    """Op-info has NumPy's names, except for `double`."""
    name = numpy_name(text.lower().removeprefix("dt_"))
    return "double" if name == "float64" else name
