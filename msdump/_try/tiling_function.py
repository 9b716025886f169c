"""Calls an operator's tiling function. Each call has a process of its own, since the function may crash or hang."""

import signal
import struct
import subprocess
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from msdump._build.argument_types import TYPES
from msdump._errors import MsdumpError
from msdump._sim_environment import simulated_chip
from msdump._sources.found import chip_family
from msdump._store.arrays import Array
from msdump._try.call import NoLaunch

_MAX_SECONDS = 10.0
_MAX_LOG_LINES = 3
_MAX_LINE_LENGTH = 300
_USE_DEFAULT = -1


class Presence(IntEnum):
    """The values of ops::Option."""

    IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL = range(5)


class Kind(IntEnum):
    """The values of ops::OpAttrDef::Kind."""

    BOOL, INT, FLOAT, STRING, LIST_BOOL, LIST_INT, LIST_FLOAT, LIST_LIST_INT = range(8)


ITEM_KINDS = {
    Kind.LIST_BOOL: Kind.BOOL,
    Kind.LIST_INT: Kind.INT,
    Kind.LIST_FLOAT: Kind.FLOAT,
    Kind.LIST_LIST_INT: Kind.LIST_INT,
}


class Format(NamedTuple):
    number: int
    name: str


class Parameter(msgspec.Struct):
    name: str
    presence: Presence
    types: list[int] = []
    formats: list[Format] = []
    initial_values: list[str] = []
    is_shaped_by_kernel: bool = False


class Attribute(msgspec.Struct):
    name: str
    kind: Kind
    presence: Presence


class Definition(msgspec.Struct):
    inputs: list[Parameter]
    outputs: list[Parameter]
    attributes: list[Attribute]


class Answer(msgspec.Struct):
    is_registered: bool = True
    is_set_up: bool = True
    # A function or a variable that was used, and that no source defines.
    missing: str | None = None
    definition: Definition | None = None
    status: int = 0
    key: int = 0
    blocks: int = 0
    workspace: int = 0
    data: bytes = b""


# The tensors of one input or output, and their format.
Given = tuple[Sequence[Array], Format]


class TilingFunction:
    def __init__(
        self, program: bytes, relink: Callable[[], bytes], operator: str, folder: Path, timeout: float
    ) -> None:
        self._relink: Callable[[], bytes] | None = relink
        self._operator = operator
        self._folder = folder
        self._timeout = min(timeout, _MAX_SECONDS)
        self._program = folder / "tiling"
        folder.mkdir(exist_ok=True)
        self._program.write_bytes(program)
        self._program.chmod(0o700)
        try:
            self.definition = self._ask("describe", "")[0].definition
        except NoLaunch as error:
            raise MsdumpError(f"the host code of {operator} failed while it started: {error}") from error

    def __call__(
        self, inputs: Sequence[Given], outputs: Sequence[Given], attributes: Sequence[tuple[Attribute, Any]]
    ) -> Answer:
        """An attribute whose value is None gets its default."""
        for index, array in enumerate(array for arrays, _ in inputs for array in arrays):
            (self._folder / f"input{index}").write_bytes(array.tobytes())
        answer, log = self._ask("tile", " ".join(map(str, _request(inputs, outputs, attributes))))
        if not answer.is_set_up:
            raise MsdumpError(f"cannot call the tiling function of {self._operator}{log}")
        if answer.status:
            raise NoLaunch("tiling", "refused", f"the tiling function returned the error {answer.status:#x}{log}")
        answer.data = (self._folder / "tiling.bin").read_bytes()
        return answer

    def _ask(self, order: str, request: str) -> tuple[Answer, str]:
        (path := self._folder / "answer.json").unlink(missing_ok=True)
        chip = chip_family(simulated_chip()) or ""
        # A file, since a function that prints in an endless loop would fill our memory.
        with (self._folder / "log").open("w+b") as log:
            try:
                status = subprocess.run(
                    [self._program, order, self._operator, chip],
                    input=request.encode(),
                    stdout=log,
                    stderr=log,
                    cwd=self._folder,
                    timeout=self._timeout if order == "tile" else _MAX_SECONDS,
                ).returncode
            except subprocess.TimeoutExpired as expired:
                reason = f"the tiling function was still running after {expired.timeout:.3g} s"
                raise NoLaunch("tiling", "timeout", reason) from None
            log.seek(0)
            lines = log.read(1 << 16).decode(errors="replace").strip().splitlines()[:_MAX_LOG_LINES]
        said = "".join(f"\n{line[:_MAX_LINE_LENGTH]}" for line in lines)
        if status or not path.exists():
            how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"ended its process with status {status}"
            raise NoLaunch("tiling", "crash", f"the tiling function {how}{said}")
        answer = msgspec.json.decode(path.read_bytes(), type=Answer)
        if answer.missing and (relink := self._relink):
            # The cache cannot know that some other file of the project now defines it.
            self._relink = None
            self._program.write_bytes(relink())
            return self._ask(order, request)
        if not answer.is_registered:
            raise MsdumpError(
                f"the host code registers no tiling function for {self._operator}. Choose another operator with "
                "--operator, name its files with --host-source, or give `tiling` and `blocks` in the case"
            )
        if answer.missing:
            raise MsdumpError(
                f"the tiling function of {self._operator} seems to need {answer.missing}, and msdump found no source "
                "that defines it and compiles. Name its source tree with --checkout, or all files with --host-source"
            )
        return answer, said


def type_number(array: Array) -> int:
    if array.dtype.name not in TYPES:
        raise MsdumpError(f"msdump cannot give {array.dtype} to a tiling function: use another type in the case")
    return TYPES[array.dtype.name][1]


def _request(
    inputs: Sequence[Given], outputs: Sequence[Given], attributes: Sequence[tuple[Attribute, Any]]
) -> Iterator[int]:
    for side in (inputs, outputs):
        yield from (len(side), *(len(arrays) for arrays, _ in side))
    for side in (inputs, outputs):
        yield sum(len(arrays) for arrays, _ in side)
        for arrays, format_ in side:
            for array in arrays:
                yield from (type_number(array), format_.number, array.ndim, *array.shape)
    yield len(attributes)
    for attribute, value in attributes:
        try:
            yield from [_USE_DEFAULT] if value is None else [int(attribute.kind), *_words(attribute.kind, value)]
        except (TypeError, OverflowError) as error:
            wanted = attribute.kind.name.lower().replace("_", " of ")
            raise MsdumpError(f"the attribute {attribute.name} takes the type {wanted}, not {value!r}") from error


def _words(kind: Kind, value: Any) -> list[int]:
    if kind in ITEM_KINDS and isinstance(value, list | tuple | np.ndarray):
        return [len(value), *(word for item in value for word in _words(ITEM_KINDS[kind], item))]
    if kind is Kind.STRING and isinstance(value, str):
        return [len(value.encode()), *value.encode()]
    if kind is Kind.FLOAT and isinstance(value, int | float | np.number):
        return list(struct.unpack("<I", struct.pack("<f", value)))
    if kind is Kind.INT and isinstance(value, int | np.integer) and -(1 << 63) <= int(value) < 1 << 63:
        return [int(value)]
    if kind is Kind.BOOL and isinstance(value, int | np.bool_) and value in (0, 1):
        return [int(value)]
    raise TypeError(value)
