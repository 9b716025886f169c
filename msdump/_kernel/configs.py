"""The two kinds of file under an installed package's `kernel/config/`, in which aclnn looks its binaries up."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import msgspec

from msdump._kernel.tensor_types import DTYPES, FORMATS
from msdump._kernel.variants import FOLDED_LISTS, Interface, Parameter, Variant

_CODES = re.compile(r"([0-9]{1,9}),([0-9]{1,9})")


class _Place(msgspec.Struct, rename="camel", frozen=True):
    json_file_path: str


class _ConfiguredBinary(Interface, kw_only=True, frozen=True):
    place: _Place = msgspec.field(name="binInfo")


def variants_in_operator_config(document: dict[str, Any]) -> list[Variant]:
    """`<op>.json` repeats the `supportInfo` of each of one operator's sidecars."""
    return [
        Variant(
            PurePosixPath(binary.place.json_file_path).stem,
            binary,
            operator=binary.operator,
            unfolds_lists=binary.list_mode != FOLDED_LISTS,
            drops_absent=binary.optional_input_mode != "gen_placeholder",
        )
        for binary in msgspec.convert(document["binList"], list[_ConfiguredBinary])
    ]


class _IndexedParameter(msgspec.Struct, rename="camel", frozen=True):
    name: str | None = None
    param_type: str | None = None
    # `bit` stands for DtypeByte.
    dtype_mode: str | None = None


_Item = _IndexedParameter | tuple[_IndexedParameter, ...] | None


class _IndexedParameters(msgspec.Struct, frozen=True):
    inputs: tuple[_Item, ...] | None = None
    outputs: tuple[_Item, ...] | None = None


class _IndexedBinary(msgspec.Struct, rename="camel"):
    bin_path: str
    simplified_key: str | list[str] | None = None


class _IndexedOperator(msgspec.Struct, rename="camel"):
    binary_list: list[_IndexedBinary] = []
    params: _IndexedParameters = _IndexedParameters()


def is_binary_index(document: dict[str, Any]) -> bool:
    return any(isinstance(value, dict) and "binaryList" in value for value in document.values())


def variants_in_binary_index(document: dict[str, Any]) -> list[Variant]:
    """`binary_info_config.json` lists every binary of a package under its operator's type."""
    return [
        Variant(PurePosixPath(binary.bin_path).stem, _interface(listed.params, binary), operator=operator)
        for operator, listed in msgspec.convert(document, dict[str, _IndexedOperator]).items()
        for binary in listed.binary_list
    ]


def operators_in_binary_index(data: bytes) -> dict[str, str]:
    """Maps each binary's name to its operator. This is much faster than building all variants of a large package."""
    document = msgspec.json.decode(data, type=dict[str, _IndexedOperator])
    return {
        binary.bin_path.rpartition("/")[2].removesuffix(".o"): operator
        for operator, listed in document.items()
        for binary in listed.binary_list
    }


def _interface(params: _IndexedParameters, binary: _IndexedBinary) -> Interface:
    inputs, outputs = (list(_first_of_each(side or ())) for side in (params.inputs, params.outputs))
    listed = inputs + outputs
    keys = [binary.simplified_key] if isinstance(binary.simplified_key, str) else binary.simplified_key or []
    readings = [_types_in_key(key, listed) for key in keys]
    parameters = []
    for position, each in enumerate(listed):
        types = [reading[position] for reading in readings if position in reading]
        dtypes = tuple(dict.fromkeys(dtype for dtype, _ in types if dtype))
        formats = {name for _, name in types}
        parameters.append(
            Parameter(
                name=each.name,
                dtype=next(iter(dtypes), None),
                other_dtypes=dtypes[1:] or None,
                format=formats.pop() if len(formats) == 1 else None,
                kind=each.param_type,
                dtype_match_mode="DtypeByte" if each.dtype_mode == "bit" else None,
            )
        )
    return Interface(inputs=tuple(parameters[: len(inputs)]), outputs=tuple(parameters[len(inputs) :]))


def _first_of_each(items: tuple[_Item, ...]) -> Iterator[_IndexedParameter]:
    for item in items:
        if isinstance(item, tuple):
            yield msgspec.structs.replace(item[0] if item else _IndexedParameter(), param_type="dynamic")
        elif item:
            yield item


def _types_in_key(key: str, parameters: list[_IndexedParameter]) -> dict[int, tuple[str | None, str | None]]:
    """Returns the type and format at each position.

    A key has two codes for each parameter, or for each parameter that is not optional. Other keys give nothing.
    """
    codes = [match for part in key.split("/")[2:] if (match := _CODES.fullmatch(part))]
    positions = list(range(len(parameters)))
    if len(codes) != len(positions):
        positions = [position for position in positions if parameters[position].param_type != "optional"]
    if len(codes) != len(positions) or "/diy," in key:
        return {}
    return {
        position: (DTYPES.get(int(match[1]), (None, 0))[0], FORMATS.get(int(match[2])))
        for position, match in zip(positions, codes, strict=True)
        if parameters[position].dtype_mode != "bit"
    }
