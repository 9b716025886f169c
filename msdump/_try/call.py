"""A case as the kernel gets it: one argument for each parameter, a block count and a tiling key."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from msdump._errors import MsdumpError
from msdump._format import MAX_RANK
from msdump._kernel.dtypes import ITEM_SIZES, is_integer
from msdump._store.arrays import Array
from msdump._try.case import Case
from msdump._units import format_size

MAX_TENSOR_BYTES = 1 << 30
# NumPy computes in these unless it is told otherwise, so a reference in one of them says little about the output.
WIDE_TYPES = ("float64", "int64", "complex128")
_POISON_BYTE = 0x5A

Stage = Literal["definition", "tiling", "kernel"]


@dataclass(eq=False)
class Tensor:
    """The arguments that hold the same Tensor get the same address."""

    before: Array
    access: Literal["in", "out", "inout"] = "in"
    expected: Array | None = None
    # True for each element that is not compared.
    ignored: Array | None = None


@dataclass(frozen=True)
class Argument:
    name: str
    # A Tensor, a list of them, None for a null pointer, or a number, bytes or named fields.
    value: Any
    role: Literal["tiling", "workspace"] | None = None
    # What the kernel is built for, which an absent tensor has too.
    dtype: str | None = None
    format: str | None = None

    @property
    def tensors(self) -> list[Tensor]:
        items = self.value if isinstance(self.value, list) else [self.value]
        return [item for item in items if isinstance(item, Tensor)]


@dataclass(frozen=True)
class Call:
    arguments: list[Argument]
    blocks: int
    key: int | None = None
    entry: str | None = None
    tensors: list[Tensor] = field(init=False)

    def __post_init__(self) -> None:
        distinct = dict.fromkeys(tensor for argument in self.arguments for tensor in argument.tensors)
        object.__setattr__(self, "tensors", list(distinct))

    @property
    def outputs(self) -> list[Tensor]:
        return [tensor for tensor in self.tensors if tensor.access != "in"]


def compares_nothing(tensors: Iterable[Tensor]) -> bool:
    return all(each.ignored is not None and each.ignored.all() for each in tensors if each.access != "in")


class NoLaunch(Exception):
    """The operator's host code has ended the case, so the kernel does not run."""

    def __init__(self, stage: Stage, code: Literal["refused", "crash", "timeout", "bad-tiling"], reason: str) -> None:
        super().__init__(reason)
        self.stage: Stage = stage
        self.code = code


def as_array(value: object, name: str) -> Array:
    if not isinstance(value, np.ndarray | np.generic):
        raise MsdumpError(f"{name} in the case is a {type(value).__name__}, but it must be a NumPy array")
    array = np.asarray(np.ma.getdata(value))
    if array.dtype.name not in ITEM_SIZES or array.ndim > MAX_RANK:
        raise MsdumpError(f"{name} in the case has {array.ndim} dimensions of {array.dtype}, which no kernel takes")
    if array.nbytes > MAX_TENSOR_BYTES:
        raise MsdumpError(
            f"{name} in the case has {format_size(array.nbytes)}, and the limit is {format_size(MAX_TENSOR_BYTES)}: "
            "give smaller ranges"
        )
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def arrays_in(value: object, name: str) -> list[Array]:
    items = [] if value is None else value if isinstance(value, list | tuple) else [value]
    return [as_array(item, name) for item in items]


def output_models(case: Case, name: str) -> Any:
    """The array, or the list of arrays, that gives an output its shape and type."""
    return next(
        (given[name] for given in (case.inputs, case.outputs, case.expect) if given.get(name) is not None), None
    )


def has_open_type(case: Case, name: str) -> bool:
    """Whether the kernel or the operator may choose the output's type."""
    references = arrays_in(case.expect.get(name), name)
    is_stated = name in case.inputs or name in case.outputs
    return not is_stated and all(each.dtype.name in WIDE_TYPES for each in references)


def output_tensors(
    case: Case, name: str, dtype: "np.dtype[Any] | None" = None, fill: float | None = None
) -> list[Tensor]:
    """`dtype` replaces the type of the reference. `fill` is what the caller of the kernel puts in the output."""
    models, given = arrays_in(output_models(case, name), name), case.expect.get(name)
    references = [None] * len(models) if given is None else given if isinstance(given, list | tuple) else [given]
    if len(references) != len(models):
        raise MsdumpError(f"{name} in the case has {len(models)} tensors, but {len(references)} are expected of it")
    tensors = []
    for model, reference in zip(models, references, strict=True):
        tensor = Tensor(model if dtype is None else np.empty(model.shape, dtype), "inout")
        if reference is not None:
            known = reference.filled(0) if isinstance(reference, np.ma.MaskedArray) else reference
            tensor.expected = _converted(as_array(known, name), tensor.before, name)
            tensor.ignored = np.ma.getmaskarray(reference) if np.ma.is_masked(reference) else None
        if case.inputs.get(name) is None and fill is not None:
            tensor.before = np.full_like(tensor.before, fill)
        elif case.inputs.get(name) is None:
            tensor.before = _poisoned(tensor.before, tensor.expected)
            tensor.access = "out" if tensor.ignored is None else "inout"
        tensors.append(tensor)
    return tensors


def check_names(given: Mapping[str, object], valid: list[str], what: str) -> None:
    for name in given:
        if name not in valid:
            raise MsdumpError(
                f"the case names {name!r}, which is not {what}. The names are: {', '.join(valid) or 'none'}"
            )


def _converted(reference: Array, model: Array, name: str) -> Array:
    if reference.shape != model.shape:
        raise MsdumpError(
            f"{name} has the shape {list(model.shape)}, but its expected array has {list(reference.shape)}"
        )
    if reference.dtype.kind == "c" and model.dtype.kind != "c":
        raise MsdumpError(f"{name} holds {model.dtype}, but its expected array is complex")
    with np.errstate(all="ignore"):
        converted = reference.astype(model.dtype)
    if (is_integer(model.dtype.name) or model.dtype == bool) and (converted != reference).any():
        raise MsdumpError(f"{name} holds {model.dtype}, and some of its expected values do not fit in that type")
    return converted


def _poisoned(model: Array, expected: Array | None) -> Array:
    """Fills an output so that an element that the kernel does not write cannot equal its expected value."""
    if model.dtype == bool:
        return np.ones_like(model) if expected is None else np.asarray(~expected)
    if is_integer(model.dtype.name):
        poison = int.from_bytes(bytes([_POISON_BYTE]) * model.itemsize, "little")
        is_near = expected is not None and expected > poison // 2
        return np.where(np.broadcast_to(is_near, model.shape), 1, poison).astype(model.dtype)
    is_nan = expected is not None and np.isnan(expected)
    return np.where(np.broadcast_to(is_nan, model.shape), _POISON_BYTE, np.nan).astype(model.dtype)
