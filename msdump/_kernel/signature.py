"""What the user says about a kernel's arguments. These classes are also the `kernels` section of the YAML file."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NewType

from msdump._format import MAX_RANK, Access, Role
from msdump._kernel.names import matches

DType = NewType("DType", str)
# A number, or the name of a scalar or a tiling field.
Dimension = NewType("Dimension", str)


@dataclass(frozen=True)
class ArgSpec:
    name: str | None = None
    kind: Literal["pointer", "value", "placeholder"] | None = None
    dtype: DType | None = None
    shape: tuple[Dimension, ...] | None = None
    access: Access | None = None
    role: Role | None = None

    def __post_init__(self) -> None:
        if self.shape is not None and self.dtype is None:
            raise ValueError("a shape needs a dtype: add one")
        if self.shape is not None and len(self.shape) > MAX_RANK:
            raise ValueError(f"a shape has at most {MAX_RANK} dimensions")


@dataclass(frozen=True)
class Signature:
    source: Path | None = None
    args: tuple[ArgSpec, ...] = ()

    def __post_init__(self) -> None:
        names = [spec.name for spec in self.args if spec.name]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two arguments are named {repeated[0]!r}: rename one")
        for spec in self.args:
            for dimension in spec.shape or ():
                if not dimension.isdecimal() and dimension not in names:
                    nearest = difflib.get_close_matches(dimension[:100], names, n=1, cutoff=0)
                    hint = f"; the nearest is {nearest[0]!r} (valid: {', '.join(names)})" if nearest else ""
                    raise ValueError(f"the dimension {dimension!r} is neither a number nor an argument's name{hint}")


def find_signature(signatures: Mapping[str, Signature], kernel: str) -> Signature | None:
    """The first glob that matches wins."""
    return next((signature for glob, signature in signatures.items() if matches(kernel, [glob])), None)
