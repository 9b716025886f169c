"""The types of a Triton kernel's pointers. Its launch says nothing of them, but Triton's cache keeps its IR."""

import glob
import math
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msdump._kernel.slots import Slot

_WORD = 8
_GRID = struct.Struct("<3i")
# Triton cuts the names of its files to this length.
_MAX_FILE_NAME = 150
_MAX_IR_BYTES = 1 << 20
# The launcher puts up to three of its own before the kernel's: the sync address, a lock and a workspace.
_MAX_LEADING_WORDS = 3
# The IR does not say whether an integer has a sign.
_DTYPES = {
    "i1": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2": "float8_e5m2",
}
_ENTRY = re.compile(r"tt\.func public @[\w$.]+\(")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[()]|%(?P<name>[\w$.]+): *(?P<pointer>!tt\.ptr<)?(?P<type>[!\w]+)')
_UNNAMED = re.compile(r"arg[0-9]+")


class _Parameter(NamedTuple):
    name: str | None
    is_pointer: bool
    type: str


def cache_folder(environment: Mapping[str, str]) -> Path:
    home = environment.get("TRITON_HOME") or environment.get("HOME", "/")
    return Path(environment.get("TRITON_CACHE_DIR") or Path(home, ".triton", "cache"))


def triton_slots(
    folders: Iterable[Path], kernel: str, image: Callable[[], bytes], block: bytes, block_dim: int
) -> list[Slot] | None:
    """Needs one launch's block, because the words that Triton's launcher adds depend on the chip and on its version."""
    readings = [_laid_out(list(_parameters(text)), block, block_dim) for text in _irs_of(folders, kernel, image)]
    return _agreed([slots for slots in readings if slots])


def _irs_of(folders: Iterable[Path], kernel: str, image: Callable[[], bytes]) -> Iterator[str]:
    image = cache(image)
    for folder in folders:
        with suppress(OSError, ValueError):
            for binary in folder.glob(f"*/{glob.escape(kernel[:_MAX_FILE_NAME])}.npubin"):
                with suppress(OSError):
                    if binary.is_file() and binary.stat().st_size == len(image()) and binary.read_bytes() == image():
                        with binary.with_suffix(".ttir").open(errors="replace") as file:
                            yield file.read(_MAX_IR_BYTES)


def _agreed(readings: list[list[Slot]]) -> list[Slot] | None:
    """A kernel that only moves data may compile to the same bytes for several types of one width."""
    if len({tuple(slot.role for slot in slots) for slots in readings}) != 1:
        return None
    return [
        first if all(slot.dtype == first.dtype for slot in others) else Slot(first.role, name=first.name)
        for first, *others in zip(*readings, strict=True)
    ]


def _parameters(text: str) -> Iterator[_Parameter]:
    if not (entry := _ENTRY.search(text)):
        return
    depth = 1
    for token in _TOKEN.finditer(text, entry.end()):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if not depth:
            return
        if name := token["name"]:
            yield _Parameter(None if _UNNAMED.fullmatch(name) else name, bool(token["pointer"]), token["type"])


def _laid_out(parameters: list[_Parameter], block: bytes, block_dim: int) -> list[Slot] | None:
    """A scalar takes 4 bytes unless it has 64 bits, and the grid's three sizes come last."""
    pointers, end = {}, 0
    for name, is_pointer, type_name in parameters:
        if not (is_pointer or type_name in _DTYPES):
            return None
        size = _WORD if is_pointer or type_name.endswith("64") else 4
        end += -end % size
        if is_pointer:
            pointers[end // _WORD] = Slot("tensor", name=name, dtype=_DTYPES.get(type_name))
        end += size
    spare_words = -(-len(block) // _WORD) + (end + _GRID.size) // -_WORD
    readings = []
    # A kernel that prints has one more word, behind the grid.
    for leading in (spare_words, spare_words - 1):
        grid_at = leading * _WORD + end
        if 0 <= leading <= _MAX_LEADING_WORDS and grid_at + _GRID.size <= len(block):
            grid = _GRID.unpack_from(block, grid_at)
            if min(grid) > 0 and math.prod(grid) >= block_dim:
                readings.append((math.prod(grid), leading))
    if not (pointers and readings):
        return None
    # The true grid is the block count, or else larger than the chip. Other numbers seldom come that near.
    leading = min(readings)[1]
    own = [Slot("workspace" if 0 < number == leading - 1 else "other") for number in range(leading)]
    return own + [pointers.get(number, Slot("scalar")) for number in range(max(pointers) + 1)]
