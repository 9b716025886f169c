"""Makes a call from a case as the operator framework does, with the operator's definition and tiling function."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from msdump._build.argument_types import TYPES
from msdump._build.entries import Entry
from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES, numpy_dtype
from msdump._replay.changes import MAX_BLOCKS
from msdump._try.call import (
    MAX_TENSOR_BYTES,
    Argument,
    Call,
    NoLaunch,
    Tensor,
    arrays_in,
    check_names,
    has_open_type,
    output_models,
    output_tensors,
)
from msdump._try.case import Case
from msdump._try.plain_call import parameter_names
from msdump._try.tiling_function import (
    ITEM_KINDS,
    Attribute,
    Definition,
    Format,
    Kind,
    Parameter,
    Presence,
    TilingFunction,
    type_number,
)

_Item = TypeVar("_Item")

_TYPE_NAMES = {number: name for name, (_, number) in TYPES.items() if name in ITEM_SIZES}
_PLAIN = Format(2, "ND")
# Where a kernel writes the shape of an output: the rank and eight sizes.
_SHAPE_WORDS = 9


def operator_call(case: Case, definition: Definition, tiling: TilingFunction) -> Call:
    input_names, output_names = ([each.name for each in side] for side in (definition.inputs, definition.outputs))
    check_names(case.inputs, list(dict.fromkeys(input_names + output_names)), "an input of the operator")
    check_names({**case.expect, **case.outputs}, output_names, "an output of the operator")
    check_names(case.attributes, [each.name for each in definition.attributes], "an attribute of the operator")
    for attribute in definition.attributes:
        if attribute.presence is Presence.REQUIRED and case.attributes.get(attribute.name) is None:
            raise MsdumpError(f"the operator requires the attribute {attribute.name}: give it in `attributes`")

    column = _column(case, definition)
    written = {each.name: _outputs(case, each, column) for each in definition.outputs}
    inputs = [
        _argument(each, each.name, written.get(each.name) or _inputs(case, each.name), column, "inputs")
        for each in definition.inputs
    ]
    # An output that is named like an input is that input, changed in place.
    outputs = [
        _argument(each, each.name + "_ref" * (each.name in input_names), written[each.name], column, "expect")
        for each in definition.outputs
    ]

    def given(parameters: Sequence[Parameter], arguments: Sequence[Argument]) -> list[tuple[list[Any], Format]]:
        pairs = zip(parameters, arguments, strict=True)
        return [([t.before for t in argument.tensors], _at(each.formats, column) or _PLAIN) for each, argument in pairs]

    attributes = [(each, case.attributes.get(each.name)) for each in definition.attributes]
    answer = tiling(given(definition.inputs, inputs), given(definition.outputs, outputs), attributes)
    if answer.blocks == 0 and not any(tensor.before.size for tensors in written.values() for tensor in tensors):
        raise NoLaunch("tiling", "refused", "the outputs are empty, and the tiling function asks for no blocks")
    if not 1 <= answer.blocks <= MAX_BLOCKS:
        raise NoLaunch("tiling", "bad-tiling", f"the tiling function asks for {answer.blocks} blocks")
    if answer.workspace >> 63:
        raise NoLaunch("tiling", "bad-tiling", f"the tiling function asks for {answer.workspace} bytes of workspace")
    if answer.workspace > MAX_TENSOR_BYTES:
        raise MsdumpError(
            f"the tiling function asks for {answer.workspace} bytes of workspace, and the limit is {MAX_TENSOR_BYTES}: "
            "give smaller ranges"
        )
    if shaped := sum(each.is_shaped_by_kernel for each in definition.outputs):
        shapes = np.zeros(_SHAPE_WORDS * shaped, np.uint64)
        outputs.append(Argument("output_shapes", Tensor(shapes, "inout", shapes, np.ones(shapes.shape, bool))))
    last = [Argument("workspace", answer.workspace, "workspace"), Argument("tiling", answer.data, "tiling")]
    return Call([*inputs, *outputs, *last], answer.blocks, answer.key)


def assumed_definition(case: Case, entry: Entry) -> Definition:
    """For host code with no OP_ADD. The kernel's parameters give the tensors, and the case gives the attributes."""
    sides: dict[bool, list[Parameter]] = {False: [], True: []}
    for name in parameter_names(entry)[:-2]:
        is_output = name in case.expect or name in case.outputs
        is_list = isinstance(output_models(case, name), list | tuple)
        sides[is_output or bool(sides[True])].append(
            Parameter(name, Presence.DYNAMIC if is_list else Presence.OPTIONAL)
        )
    attributes = [Attribute(name, _kind_of(value), Presence.REQUIRED) for name, value in case.attributes.items()]
    return Definition(sides[False], sides[True], attributes)


def _kind_of(value: Any) -> Kind:
    if isinstance(value, list | tuple):
        item = _kind_of(value[0]) if value else Kind.INT
        return next((kind for kind, each in ITEM_KINDS.items() if each is item), Kind.LIST_INT)
    kinds = ((bool | np.bool_, Kind.BOOL), (float | np.floating, Kind.FLOAT), (str, Kind.STRING))
    return next((kind for types, kind in kinds if isinstance(value, types)), Kind.INT)


def _inputs(case: Case, name: str) -> list[Tensor]:
    return [Tensor(array) for array in arrays_in(case.inputs.get(name), name)]


def _outputs(case: Case, parameter: Parameter, column: int) -> list[Tensor]:
    listed = _TYPE_NAMES.get(_at(parameter.types, column))
    dtype = numpy_dtype(listed) if listed and has_open_type(case, parameter.name) else None
    initial = _at(parameter.initial_values, column)
    fill = None if initial is None else int(initial) if initial.isdecimal() else float(initial)
    return output_tensors(case, parameter.name, dtype, fill)


def _argument(parameter: Parameter, name: str, tensors: list[Tensor], column: int, field: str) -> Argument:
    is_list = parameter.presence is Presence.DYNAMIC
    if not tensors and parameter.presence is Presence.REQUIRED:
        raise MsdumpError(f"the operator requires {parameter.name}: give it in `{field}` of the case")
    if len(tensors) > 1 and not is_list:
        raise MsdumpError(f"the case gives {len(tensors)} arrays for {parameter.name}, but the operator takes one")
    dtype = tensors[0].before.dtype.name if tensors else _TYPE_NAMES.get(_at(parameter.types, column))
    value = (tensors if is_list else tensors[0]) if tensors else None
    return Argument(name, value, dtype=dtype, format=(_at(parameter.formats, column) or _PLAIN).name)


def _at(items: Sequence[_Item], column: int) -> _Item | Any:
    return items[column % len(items)] if items else None


def _column(case: Case, definition: Definition) -> int:
    """A definition lists types side by side, and each column is one combination that the operator is built for."""
    parameters = [*definition.inputs, *definition.outputs]
    firsts = [
        (each, arrays[0]) for each in parameters if (arrays := arrays_in(output_models(case, each.name), each.name))
    ]
    count = max((len(each.types) for each in parameters), default=0) or 1

    def has(parameter: Parameter, array: Any, column: int) -> bool:
        # A shorter list comes from DataTypeList, whose types go with all others.
        listed = [parameter.types[column]] if len(parameter.types) == count else parameter.types
        return not listed or type_number(array) in listed

    stated = [(each, array) for each, array in firsts if not has_open_type(case, each.name)]
    columns = [column for column in range(count) if all(has(each, array, column) for each, array in stated)]
    if not columns:
        types = ", ".join(f"{each.name}: {array.dtype}" for each, array in stated)
        raise NoLaunch(
            "definition", "refused", f"the operator's definition does not list these types together: {types}"
        )

    def misfit(column: int) -> tuple[int, int]:
        other_formats = sum((_at(each.formats, column) or _PLAIN) != _PLAIN for each, _ in firsts)
        open_types = [each for each, array in firsts if array.dtype.name in TYPES and not has(each, array, column)]
        return other_formats, len(open_types)

    return min(columns, key=misfit)
