"""Makes a call from a case that gives every parameter of the kernel by its name."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from msdump._build.argument_types import TYPES
from msdump._build.entries import Entry
from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES, numpy_dtype
from msdump._kernel.parameters import Parameter
from msdump._store.values import number_bytes
from msdump._try.call import (
    Argument,
    Call,
    Tensor,
    arrays_in,
    check_names,
    has_open_type,
    output_models,
    output_tensors,
)
from msdump._try.case import Case

# RESERVED_WORKSPACE, which the system keeps for itself.
_SYSTEM_WORKSPACE = 16 << 20
_WORKSPACE = re.compile(r"work_?space|^ws$", re.IGNORECASE)


def parameter_names(entry: Entry) -> list[str]:
    return [each.name or f"arg{index}" for index, each in enumerate(entry.parameters)]


def pointed_types(entry: Entry, built: Sequence[Parameter]) -> dict[str, str]:
    """The element types that the kernel's pointers declare, by name. A GM_ADDR declares none."""
    triples = zip(parameter_names(entry), entry.parameters, built, strict=True)
    return {name: each.dtype for name, declared, each in triples if each.dtype and _is_typed_pointer(declared.type)}


def _is_typed_pointer(spelling: str) -> bool:
    return "*" in spelling and not re.search(r"\b(uint8_t|void|char)\b", spelling)


def plain_call(case: Case, entry: Entry, instance: str | None, types: Mapping[str, str]) -> Call:
    """`instance` is the entry as the user names it. The `types` of pointers are known only after a build."""
    names = parameter_names(entry)
    given = {**case.inputs, **case.outputs, **case.expect}
    check_names(given, names, f"a parameter of {entry.name}")
    if case.attributes:
        raise MsdumpError("only an operator's tiling function reads `attributes`, and none runs for this case")
    left = {name: each for name, each in zip(names, entry.parameters, strict=True) if name not in given}
    workspace = next((name for name, each in left.items() if each.is_system_workspace or _WORKSPACE.search(name)), None)
    others = [name for name in left if name != workspace]
    tiling = None
    if case.tiling is not None and others:
        tiling = next((name for name in others if "tiling" in name.lower()), others[-1])
    for field, value, taker in (("tiling", case.tiling, tiling), ("workspace", case.workspace, workspace)):
        if value is not None and taker is None:
            raise MsdumpError(f"the case gives `{field}`, but {entry} has no parameter left for it")
    if missing := [name for name in others if name != tiling]:
        raise MsdumpError(f"the case gives no value for {missing[0]} of {entry}. For a null pointer, give None")

    arguments = []
    for name, parameter in zip(names, entry.parameters, strict=True):
        if name == workspace:
            size = _SYSTEM_WORKSPACE if case.workspace is None else int(case.workspace)
            arguments.append(Argument(name, size, "workspace"))
        elif name == tiling:
            arguments.append(Argument(name, case.tiling, "tiling"))
        else:
            arguments.append(_argument(case, name, parameter.is_pointer, types.get(name)))
    if instance is None or (entry.template and "<" not in instance):
        instance = entry.name + _deduced(entry, arguments)
    return Call(arguments, int(case.blocks or 1), None if case.key is None else int(case.key), instance)


def _argument(case: Case, name: str, is_pointer: bool, declared: str | None) -> Argument:
    value = output_models(case, name)
    if declared and isinstance(value, int | float):
        try:
            value = np.frombuffer(number_bytes(value, declared, ITEM_SIZES[declared]), numpy_dtype(declared))
        except ValueError as error:
            raise MsdumpError(f"cannot pass {name} as {declared}: {error}") from error
    if name in case.expect or name in case.outputs:
        if not is_pointer:
            raise MsdumpError(f"the kernel takes {name} by value, so it cannot be an output")
        tensors = output_tensors(case, name, numpy_dtype(declared) if declared and has_open_type(case, name) else None)
    elif is_pointer and _is_plain_array(value):
        tensors = [Tensor(array) for array in arrays_in(value, name)]
    else:
        return Argument(name, value, dtype=value.dtype.name if isinstance(value, np.number) else None)
    if not tensors:
        return Argument(name, None)
    if declared and isinstance(value, list | tuple):
        raise MsdumpError(f"the kernel takes {name} as one tensor of {declared}, but the case gives a list of arrays")
    # Kernels take complex numbers as pairs of floats, and truth values as bytes.
    if declared and (dtype := tensors[0].before.dtype).name != declared and dtype.kind not in "cb":
        raise MsdumpError(f"the kernel takes {name} as {declared}, but the case gives {dtype}: convert the array")
    return Argument(
        name, tensors if isinstance(value, list | tuple) else tensors[0], dtype=tensors[0].before.dtype.name
    )


def _is_plain_array(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray | np.generic) and not value.dtype.names)


def _deduced(entry: Entry, arguments: Sequence[Argument]) -> str:
    """A template's arguments, if the types of the arrays tell all of them. Otherwise the build asks for them."""
    found = []
    for template in entry.template or ():
        pairs = zip(entry.parameters, arguments, strict=True)
        users = (argument for each, argument in pairs if template.name in re.split(r"\W+", each.type))
        # Inputs come first, since a reference is often computed in a wider type.
        ordered = sorted(users, key=lambda argument: any(tensor.access == "out" for tensor in argument.tensors))
        dtype = next((argument.dtype for argument in ordered if argument.dtype in TYPES), None)
        if dtype is None or template.type not in ("typename", "class"):
            return ""
        found.append(TYPES[dtype][0])
    return f"<{', '.join(found)}>" if found else ""
