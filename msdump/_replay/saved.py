"""The folder that `replay --save` writes for one launch: its tensors, and the result that the report draws."""

import cmath
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import MISSING, asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from msdump._compare.mismatch import Mismatch
from msdump._compare.tensors import tolerance_of
from msdump._errors import MsdumpError
from msdump._format import CHUNK_BYTES, MAX_RANK, Count
from msdump._kernel.dtypes import numpy_dtype
from msdump._replay.excerpts import Excerpt, excerpts_for
from msdump._replay.findings import Finding
from msdump._replay.inside.chart import PipeChart
from msdump._replay.inside.costs import Costs
from msdump._replay.inside.explanation import Explanation
from msdump._replay.inside.parting import Parting
from msdump._replay.result import ReplayOutcome, Verdict
from msdump._sources.found import Match
from msdump._store.argument import StoredArgument
from msdump._store.arrays import batches, stored_dtype
from msdump._store.files import MAX_JSON_BYTES, write_whole
from msdump._store.launch import StoredLaunch

RESULT_FILE = "result.json"
_CHART_FILE = "pipes.json"
# With --reference or --set, the capture does not hold what the replay was compared with.
EXPECTED_FOLDER = "expected"
_AGAIN = "run `msdump replay --save` again"

# JSON has no NaN, infinity or complex numbers, so these fields may hold text.
_NUMBERS = ("expected", "actual", "max_error")
_StoredMismatch = msgspec.defstruct(
    "Mismatch",
    [
        (
            each.name,
            bool | int | float | str if each.name in _NUMBERS else each.type,
            msgspec.NODEFAULT if each.default is MISSING else each.default,
        )
        for each in fields(Mismatch)
    ],
)


@dataclass(frozen=True)
class ComparedTensor:
    """How replay read a tensor that has a mismatch. A report may be made with other signatures."""

    path: tuple[Count, ...]
    address: Count
    nbytes: Count
    shape: tuple[Count, ...] | None
    # Relative, then absolute.
    tolerance: tuple[float, float]

    def __post_init__(self) -> None:
        if len(self.shape or ()) > MAX_RANK:
            raise ValueError(f"a shape has more than {MAX_RANK} dimensions")


@dataclass(frozen=True)
class SavedResult:
    # The id of the run that made the launch. It stays with a capture that is copied or moved.
    run: str
    launch: str
    kernel: str
    verdict: Verdict
    reason: str | None = None
    # Each is a Mismatch, which msgspec cannot check by itself.
    mismatches: list[Any] = field(default_factory=list)
    # One for each mismatch.
    compared: list[ComparedTensor] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    deterministic: bool | None = None
    ran: bool = True
    source: str | None = None
    source_match: Match | None = None
    missing_checks: list[str] = field(default_factory=list)
    why: Explanation | None = None
    parting: Parting | None = None
    costs: Costs | None = None
    excerpts: list[Excerpt] = field(default_factory=list)

    def is_of(self, launch: StoredLaunch) -> bool:
        return (self.run, self.launch) == (launch.process.run, launch.id)


def tensor_file(folder: Path, path: tuple[int, ...]) -> Path:
    return folder / f"arg{'-'.join(map(str, path))}.npy"


def save_replay(result: ReplayOutcome, folder: Path) -> list[Path]:
    """Returns the files of the replayed tensors."""
    launch, paths = result.launch, []
    tensors = {arg.path: arg for arg in launch.tensors}
    unequal = [tensors[(mismatch.arg, *mismatch.member)] for mismatch in result.mismatches]
    with _saving_to(folder):
        for arg in tensors.values():
            if (mapped := result.execution.mapped(arg)) is not None:
                paths.append(tensor_file(folder, arg.path))
                np.save(paths[-1], mapped.view(stored_dtype(arg.dtype)))
        for arg in unequal:
            _save_expected(arg, tensor_file(folder / EXPECTED_FOLDER, arg.path))
        if result.chart:
            write_whole(folder / _CHART_FILE, json.dumps(asdict(result.chart), separators=(",", ":")).encode())
        compared = [
            ComparedTensor(arg.path, arg.record.data_at, arg.nbytes, arg.array_shape, _tolerance(arg, mismatch))
            for arg, mismatch in zip(unequal, result.mismatches, strict=True)
        ]
        outcome = (result.verdict, result.reason, result.mismatches, compared, result.findings, result.deterministic)
        saved = SavedResult(launch.process.run, launch.id, launch.kernel, *outcome)
        _write(folder, replace(saved, excerpts=excerpts_for(result.findings), **result.extras))
    return paths


def _tolerance(arg: StoredArgument, mismatch: Mismatch) -> tuple[float, float]:
    relative, absolute = tolerance_of(arg)
    return relative, absolute + (mismatch.summation_tolerance or 0)


def save_not_run(launch: StoredLaunch, reason: str, folder: Path) -> None:
    with _saving_to(folder):
        _write(folder, SavedResult(launch.process.run, launch.id, launch.kernel, "unchecked", reason, ran=False))


def move_saved(origin: Path, folder: Path) -> None:
    """Takes over what `save_replay` wrote in another folder. The result comes last, as it does there."""
    with _saving_to(folder):
        for path in sorted(filter(Path.is_file, origin.rglob("*")), key=lambda path: path.name == RESULT_FILE):
            (target := folder / path.relative_to(origin)).parent.mkdir(mode=0o700, exist_ok=True)
            shutil.move(path, target)


def read_result(folder: Path) -> SavedResult | None:
    """None for a folder from a version that saved only tensors."""
    if not (path := folder / RESULT_FILE).is_file():
        return None
    with _reading(path):
        result = msgspec.convert(json.loads(path.read_bytes()), SavedResult)
        result.mismatches[:] = [_mismatch(each) for each, _ in zip(result.mismatches, result.compared, strict=True)]
    return result


def read_chart(folder: Path) -> PipeChart | None:
    """None for a replay without --costs or --trace."""
    if not (path := folder / _CHART_FILE).is_file():
        return None
    with _reading(path):
        return msgspec.convert(json.loads(path.read_bytes()), PipeChart)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_JSON_BYTES >> 20} MiB")
        yield
    except OSError as error:
        raise MsdumpError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise MsdumpError(f"{path} is not the result of a replay ({error}): {_AGAIN}") from error


def read_tensor(path: Path, dtype: str | None, nbytes: int) -> Iterator[bytes]:
    """Skips the header, since NumPy cannot read back every 8-bit float type that it writes."""
    if not path.is_file():
        raise MsdumpError(f"{path} is missing: {_AGAIN}")
    try:
        with path.open("rb") as file:
            major, _ = np.lib.format.read_magic(file)
            file.seek(int.from_bytes(file.read(2 if major == 1 else 4), "little"), os.SEEK_CUR)
            size = path.stat().st_size - file.tell()
            if size != nbytes - nbytes % numpy_dtype(dtype).itemsize:
                raise MsdumpError(f"{path} holds {size} bytes, but its tensor has {nbytes}: {_AGAIN} on this capture")
            while piece := file.read(CHUNK_BYTES):
                yield piece
    except OSError as error:
        raise MsdumpError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise MsdumpError(f"{path} is not a .npy file: {_AGAIN}") from error


@contextmanager
def _saving_to(folder: Path) -> Iterator[None]:
    """Removes an earlier result first, so that it never lies beside newer tensors."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in (RESULT_FILE, _CHART_FILE):
            (folder / name).unlink(missing_ok=True)
        yield
    except OSError as error:
        raise MsdumpError(f"cannot save to {folder}: {error.strerror}") from error


def _save_expected(arg: StoredArgument, path: Path) -> None:
    item = stored_dtype(arg.dtype)
    shape = (arg.nbytes // item.itemsize,) if arg.array_shape is None else arg.array_shape
    header = {"descr": np.lib.format.dtype_to_descr(item), "fortran_order": False, "shape": shape}
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(batch.tobytes() for batch in batches(arg.pieces("after") or (), arg.dtype))


def _write(folder: Path, result: SavedResult) -> None:
    facts = asdict(result)
    for mismatch in facts["mismatches"]:
        for name in _NUMBERS:
            if isinstance(mismatch[name], complex) or not cmath.isfinite(mismatch[name]):
                mismatch[name] = str(mismatch[name])
    write_whole(folder / RESULT_FILE, json.dumps(facts, indent=2).encode())


def _mismatch(stored: object) -> Mismatch:
    facts = msgspec.structs.asdict(msgspec.convert(stored, _StoredMismatch))
    for name in _NUMBERS:
        if isinstance(text := facts[name], str):
            facts[name] = complex(text) if "j" in text else float(text)
    return Mismatch(**facts)
