"""What the user says about a kernel's arguments. These classes are also the `kernels` section of the YAML file."""

import difflib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NewType

from msdump import _reasons as reasons
from msdump._arguments.block import WORD, align
from msdump._errors import MsdumpError
from msdump._format import MAX_RANK, Access, Reason, Role
from msdump._kernel.names import matches
from msdump._tiling.layout import Field, Layout, flatten

MAX_ARGUMENTS = 4096

DType = NewType("DType", str)
# A number, or the name of a scalar or a tiling field.
Dimension = NewType("Dimension", str)


@dataclass(frozen=True)
class ArgSpec:
    name: str | None = None
    kind: Literal["pointer", "value", "placeholder", "list"] | None = None
    dtype: DType | None = None
    shape: tuple[Dimension, ...] | None = None
    access: Access | None = None
    role: Role | None = None
    # The offsets in its bytes that hold device addresses, and no others do.
    pointers: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if self.shape is not None and self.dtype is None:
            raise ValueError("a shape needs a dtype: add one")
        if self.shape is not None and len(self.shape) > MAX_RANK:
            raise ValueError(f"a shape has at most {MAX_RANK} dimensions")


@dataclass(frozen=True)
class TilingSpec:
    header: Path | None = None
    struct: str | None = None
    include: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        # Compiled now, so that a mistake shows before the program starts.
        try:
            _ = self.layout
        except MsdumpError as error:
            raise ValueError(str(error)) from error

    @cached_property
    def layout(self) -> Layout:
        if self.header is None:
            raise MsdumpError("name the file that defines the struct with `header`")
        from msdump._tiling.header import read_layout

        return read_layout(self.header, self.struct, self.include)

    def disagreement(self, tiling: bytes | None) -> Reason | None:
        name, size = self.layout.name, self.layout.size
        if tiling is None:
            return reasons.NO_TILING.given(name)
        # Launchers round up to a word, and may leave room for the ring index.
        padded = align(size, WORD)
        if size <= len(tiling) <= padded or (len(tiling) in (size + WORD, padded + WORD) and not any(tiling[-WORD:])):
            return None
        return reasons.TILING_SIZE.given(len(tiling), name, size)


@dataclass(frozen=True)
class Signature:
    source: Path | None = None
    args: tuple[ArgSpec, ...] = ()
    tiling: TilingSpec | None = None

    @cached_property
    def tiling_fields(self) -> dict[str, Field]:
        return {field.path: field for field in flatten(self.tiling.layout)} if self.tiling else {}

    def __post_init__(self) -> None:
        if len(self.args) > MAX_ARGUMENTS:
            raise ValueError(f"a signature has at most {MAX_ARGUMENTS} arguments")
        names = [spec.name for spec in self.args if spec.name]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"two arguments are named {repeated[0]!r}: rename one")
        names += self.tiling_fields
        known = set(names)
        for spec in self.args:
            for dimension in spec.shape or ():
                is_field = dimension.removeprefix("tiling.") in self.tiling_fields
                if not (dimension.isdecimal() or is_field or dimension in known):
                    lowered = {name.lower(): name for name in names}
                    close = difflib.get_close_matches(dimension[:100].lower(), lowered, n=1, cutoff=0)
                    nearest = [lowered[name] for name in close]
                    hint = f"; the closest match is {nearest[0]!r} (valid: {', '.join(names[:50])})" if nearest else ""
                    raise ValueError(f"the dimension {dimension!r} is neither a number nor an argument's name{hint}")


def find_signature(signatures: Mapping[str, Signature], kernel: str, operator: str | None = None) -> Signature | None:
    """The first glob that matches wins."""
    return next((signature for glob, signature in signatures.items() if matches(kernel, [glob], operator)), None)
