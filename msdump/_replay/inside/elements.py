"""An element of one of a launch's tensors, as users write it: `z[3, 7]`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from msdump._compare.mismatch import Mismatch
from msdump._config.values import suggest
from msdump._errors import CannotReplay, MsdumpError
from msdump._kernel.dtypes import numpy_dtype
from msdump._replay.execution import Execution
from msdump._replay.inside.vocabulary import L1, SPACE_PITCH, SPACES
from msdump._store.addressing import by_name, number_of
from msdump._store.argument import StoredArgument
from msdump._store.launch import StoredLaunch

_INDEX = r"\s*-?[0-9]{1,18}\s*"
_ELEMENT = re.compile(rf"\s*(.*\S)\s*\[({_INDEX}(?:,{_INDEX})*),?\s*\]\s*")


@dataclass(frozen=True)
class Element:
    arg: StoredArgument
    # Counted through the whole tensor.
    position: int

    @property
    def offset(self) -> int:
        return self.position * numpy_dtype(self.arg.dtype).itemsize

    def __str__(self) -> str:
        shape = self.arg.array_shape or ()
        is_inside = len(shape) > 1 and 0 <= self.position < math.prod(shape)
        index = np.unravel_index(self.position, shape) if is_inside else (self.position,)
        return f"{self.arg.name or number_of(self.arg)}[{', '.join(map(str, index))}]"


def split_element(text: str) -> tuple[str, list[int]]:
    if not (match := _ELEMENT.fullmatch(text)):
        raise MsdumpError(f"{text!r} is not an element: write ARG[INDEX], for example 'z[1792]' or 'z[3, 7]'")
    return match[1], [int(number) for number in match[2].split(",")]


def named_element(launch: StoredLaunch, text: str) -> Element:
    """A single index is a position in the flattened tensor."""
    name, index = split_element(text)
    tensors = by_name(launch.tensors)
    if name not in tensors and name in by_name(launch.args):
        raise CannotReplay(f"{name} is not a saved tensor of launch {launch.id}: ask about an element of an output")
    if (arg := tensors.get(name)) is None:
        raise CannotReplay(f"launch {launch.id} has no tensor {name}; {suggest(name, list(tensors) or ['none'])}")
    flat = (arg.nbytes // numpy_dtype(arg.dtype).itemsize,)
    shape = flat if len(index) == 1 else arg.array_shape or flat
    if len(index) != len(shape) or not all(-size <= at < size for at, size in zip(index, shape, strict=True)):
        unit = "" if arg.dtype else " bytes of an unknown type"
        whole = list(arg.array_shape or flat)
        raise CannotReplay(f"{text.strip()} is outside {arg.label}, which has the shape {whole}{unit}")
    return Element(arg, int(np.ravel_multi_index(index, shape, mode="wrap")))


def first_mismatch(launch: StoredLaunch, mismatch: Mismatch) -> Element:
    arg = next(arg for arg in launch.tensors if arg.path == (mismatch.arg, *mismatch.member))
    index = mismatch.first_index
    position = np.ravel_multi_index(index, arg.array_shape or ()) if len(index) > 1 else sum(index)
    return Element(arg, int(position))


def where_is(space: str, bit: int, dtype: str, run: Execution, tensors: Sequence[StoredArgument]) -> str:
    if space == "UB" or space in SPACES[L1:]:
        return f"{space} {dtype} at {bit // 8 % SPACE_PITCH}" + f", bit {bit % 8}" * (dtype in ("bit", "int4"))
    if space != "GM":
        return "a register" if space == "register" else "a scalar"
    arg, offset = nearest_tensor(bit // 8, run, tensors)
    position, rest = divmod(offset, numpy_dtype(arg.dtype).itemsize)
    where = str(Element(arg, position)) if arg.dtype and not rest else f"the {dtype} at byte {offset} of {arg.label}"
    return where + " (outside the tensor)" * (not 0 <= offset < arg.nbytes)


def nearest_tensor(address: int, run: Execution, tensors: Sequence[StoredArgument]) -> tuple[StoredArgument, int]:
    """Also returns the offset of the address in that tensor."""
    places = ((arg, address - run.address_of(arg)) for arg in tensors)
    return min(places, key=lambda place: max(-place[1], place[1] - place[0].nbytes + 1, 0))
