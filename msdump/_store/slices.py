"""The elements of an argument that text such as `x[0, :8]` names."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msdump._config.values import suggest
from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.addressing import by_name
from msdump._store.argument import Moment, StoredArgument
from msdump._store.arrays import batches
from msdump._store.launch import StoredLaunch

MAX_ELEMENTS = 4096

_SUBSCRIPTED = re.compile(r"([^\[\]]+)(?:\[([^\[\]]*)\])?")
_NUMBER = re.compile(r"[+-]?[0-9]{1,19}")


@dataclass(frozen=True)
class Slice:
    arg: StoredArgument
    # Of what the text names. The lists below hold at most MAX_ELEMENTS of those, in row-major order.
    shape: tuple[int, ...]
    indices: list[tuple[int, ...]]
    # NumPy scalars, or None if that moment was not saved.
    before: list[Any] | None
    after: list[Any] | None

    @property
    def count(self) -> int:
        return math.prod(self.shape)


def read_slice(launch: StoredLaunch, text: str) -> Slice:
    try:
        if not (match := _SUBSCRIPTED.fullmatch(text.strip())):
            raise ValueError("write an argument's name or number, and then a slice, for example 'x[0, :8]'")
        arg = _argument(launch, match[1].strip())
        shape = arg.array_shape
        if shape is None:
            shape = (arg.nbytes // ITEM_SIZES.get(arg.dtype or "", 1),)
        chosen = _subscripts(match[2] or "", shape, arg)
    except ValueError as error:
        raise MsdumpError(f"cannot print {text} of launch {launch.id}: {error}") from error
    ranges = [range(each, each + 1) if isinstance(each, int) else each for each in chosen]
    indices = [_unravelled(number, ranges) for number in range(min(math.prod(map(len, ranges)), MAX_ELEMENTS))]
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    positions = [sum(map(int.__mul__, index, strides)) for index in indices]
    kept = tuple(len(each) for each in chosen if isinstance(each, range))
    return Slice(arg, kept, indices, _elements(arg, "before", positions), _elements(arg, "after", positions))


def _argument(launch: StoredLaunch, name: str) -> StoredArgument:
    arguments = by_name([each for arg in launch.args for each in arg.with_members()])
    if not arguments:
        raise ValueError("it has no recorded arguments")
    if (arg := arguments.get(name)) is None:
        raise ValueError(f"there is no such argument; {suggest(name, list(arguments)[:200])}")
    if arg.kind == "list":
        raise ValueError(f"it is a list of tensors. Name one of them, for example '{arg.index}.0'")
    if arg.pieces("before") is None:
        why = "it is a null pointer" if not any(arg.raw) else "its memory was not saved"
        raise ValueError(why if launch.dumped else f"the launch was not dumped ({launch.reason})")
    if max(arg.array_shape or [arg.nbytes]) >> 63:
        raise ValueError("its shape is too large, so the capture is damaged")
    return arg


def _subscripts(text: str, shape: tuple[int, ...], arg: StoredArgument) -> list[int | range]:
    """Returns one index or range for each dimension."""
    words = [word.strip() for word in text.strip().removesuffix(",").split(",")] if text.strip() else []
    if "..." not in words:
        words.append("...")
    if len(words) - 1 > len(shape):
        if arg.array_shape is None:
            raise ValueError(
                f"the shape of {arg.label} is not known, so it is one row of {shape[0]} elements. "
                f"Use one index, as in '{arg.name or arg.index}[:8]', or give the shape. For that, run "
                f"`msdump config init DIR -o shapes.yaml`, add `shape: [ROWS, COLUMNS]` to {arg.label} there, and "
                "repeat this command with `-c shapes.yaml`"
            )
        raise ValueError(f"{arg.label} has the shape {list(shape)}, which takes at most {len(shape)} indices")
    at = words.index("...")
    words[at : at + 1] = [":"] * (len(shape) - len(words) + 1)
    return list(map(_subscript, words, shape))


def _subscript(word: str, length: int) -> int | range:
    parts = [part.strip() for part in word.split(":")]
    if not word or len(parts) > 3 or not all(map(_NUMBER.fullmatch, filter(None, parts))):
        raise ValueError(f"{word!r} is neither a whole number nor a slice such as 2:8")
    if len(parts) > 1:
        return range(length)[slice(*(int(part) if part else None for part in parts))]
    if not -length <= int(word) < length:
        raise ValueError(f"the index {word} is outside a dimension of length {length}")
    return int(word) % length


def _unravelled(number: int, ranges: list[range]) -> tuple[int, ...]:
    def backwards(rest: int) -> Iterator[int]:
        for each in reversed(ranges):
            rest, position = divmod(rest, len(each))
            yield each[position]

    return tuple(backwards(number))[::-1]


def _elements(arg: StoredArgument, moment: Moment, positions: list[int]) -> list[Any] | None:
    """Reads in batches, since the tensor may be larger than memory."""
    if (pieces := arg.pieces(moment)) is None:
        return None
    found: dict[int, Any] = {}
    start, waiting = 0, sorted(positions, reverse=True)
    for batch in batches(pieces, arg.dtype) if waiting else ():
        while waiting and waiting[-1] < start + batch.size:
            position = waiting.pop()
            found[position] = batch[position - start]
        start += batch.size
        if not waiting:
            break
    if waiting:
        raise MsdumpError(f"launch {arg.launch.id} is damaged: {arg.label} is smaller than its shape")
    return [found[position] for position in positions]
