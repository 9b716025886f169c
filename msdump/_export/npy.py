"""A launch's arguments as NumPy files."""

import itertools
import math
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from msdump._errors import MsdumpError
from msdump._export.manifest import file_stems, gap_remarks, json_text, manifest
from msdump._format import CHUNK_BYTES
from msdump._kernel.dtypes import NOT_IN_NUMPY, numpy_dtype
from msdump._store.argument import Moment, StoredArgument
from msdump._store.arrays import Pieces, stored_dtype
from msdump._store.changed_launch import ChangedLaunch
from msdump._store.files import open_private, write_whole
from msdump._store.launch import StoredLaunch
from msdump._vendor.formats import MANIFEST

_MOMENTS: tuple[Moment, ...] = ("before", "after")
_FRACTAL_ROWS = 16

Shape = tuple[int, ...]


def write_npy(launch: StoredLaunch, folder: Path, *, nd: bool) -> list[str]:
    remarks = gap_remarks(launch)
    files: dict[StoredArgument, dict[str, Any]] = {}
    if launch.arg_block is not None:
        context, stems = ChangedLaunch(launch), list(file_stems(launch))
        for arg in context.flatten():
            stem = "-".join([stems[arg.path[0]], *map(str, arg.path[1:])])
            files[arg] = _write_argument(arg, folder, stem, nd, remarks)
        if (tiling := context.find_tiling()) is not None:
            write_whole(folder / "tiling.bin", tiling)
    if launch.tiling and launch.tiling.fields:
        write_whole(folder / "tiling.json", json_text(launch.tiling.fields))
    write_whole(folder / MANIFEST, manifest(launch, files))
    if any(arg.lacks_type for arg in launch.tensors):
        remarks.append(
            "tensors of unknown type are saved as flat uint8 arrays: give the kernel's source with --source, "
            "or their types and shapes in a session file (-c)"
        )
    if nd and not any(map(_is_nz, files)):
        remarks.append(f"{launch.kernel_name} has no tensor known to be FRACTAL_NZ, so --nd changed nothing")
    return remarks


def _write_argument(arg: StoredArgument, folder: Path, stem: str, nd: bool, remarks: list[str]) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    for moment in _MOMENTS:
        if (pieces := arg.pieces(moment)) is None:
            continue
        dtype, shape = _layout(arg)
        if dtype != arg.dtype:
            remarks.append(
                f"{arg.label} is saved as uint8, because its {arg.nbytes} bytes are not a whole number of {arg.dtype} "
                "elements"
            )
        elif dtype in NOT_IN_NUMPY:
            remarks.append(f"NumPy has no {dtype}: read such a file with np.load(FILE).view(ml_dtypes.{dtype})")
        item = stored_dtype(dtype)
        if nd and _is_nz(arg):
            _check_fractals(arg, dtype, shape)
            pieces = _nd_pieces(pieces, item.itemsize, shape, folder)
            shape = (*shape[:-4], shape[-3] * shape[-2], shape[-4] * shape[-1])
            facts |= {"format": "ND", "shape": shape, "converted_from": arg.format}
            remarks.append(
                "tensors that were converted to ND still have the padding of the NZ format in their last rows and "
                "columns"
            )
        facts[moment] = f"{stem}.{moment}.npy"
        _save(folder / facts[moment], item, shape, pieces)
    return facts


def _layout(arg: StoredArgument) -> tuple[str | None, Shape]:
    size = numpy_dtype(arg.dtype).itemsize
    if arg.array_shape is not None:
        if math.prod(arg.array_shape) * size > arg.nbytes:
            raise MsdumpError(f"launch {arg.launch.id} is damaged: {arg.label} is smaller than its shape")
        return arg.dtype, arg.array_shape
    return (None, (arg.nbytes,)) if arg.nbytes % size else (arg.dtype, (arg.nbytes // size,))


def _save(path: Path, item: "np.dtype[Any]", shape: Shape, pieces: Pieces) -> None:
    header = {"descr": np.lib.format.dtype_to_descr(item), "fortran_order": False, "shape": shape}
    # A payload may be padded past its shape.
    left = math.prod(shape) * item.itemsize
    with open_private(path, "x") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for piece in pieces:
            left -= file.write(piece[:left])


def _is_nz(arg: StoredArgument) -> bool:
    return arg.kind == "pointer" and (arg.format or "").startswith("FRACTAL_NZ")


def _check_fractals(arg: StoredArgument, dtype: str | None, shape: Shape) -> None:
    if dtype is None or len(shape) < 4 or shape[-2] != _FRACTAL_ROWS:
        raise MsdumpError(
            f"cannot convert {arg.label} of launch {arg.launch.id} to ND without its type and its stored shape [..., "
            f"N1, M1, {_FRACTAL_ROWS}, N0]: give them in a session file (-c), or leave out --nd"
        )


def _nd_pieces(pieces: Pieces, item_size: int, shape: Shape, folder: Path) -> Iterator[bytes]:
    """Converts [..., N1, M1, M0, N0] to [..., M1 * M0, N1 * N0].

    Each row needs data from all N1 strips, so the strips are first written to a temporary file.
    """
    if not math.prod(shape):
        return
    strips, rows, width = shape[-4], shape[-3] * shape[-2], shape[-1] * item_size
    step = max(1, CHUNK_BYTES // (strips * width))
    with tempfile.TemporaryFile(dir=folder) as file:
        file.writelines(pieces)
        file.flush()
        for matrix, row in itertools.product(range(math.prod(shape[:-4])), range(0, rows, step)):
            band = np.empty((strips, min(step, rows - row), width), np.uint8)
            for strip in range(strips):
                os.preadv(file.fileno(), [band[strip].data], ((matrix * strips + strip) * rows + row) * width)
            yield band.swapaxes(0, 1).tobytes()
