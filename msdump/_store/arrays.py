"""Streams of bytes as typed arrays."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES, NOT_IN_NUMPY, numpy_dtype

Array = NDArray[Any]
Pieces = Iterable[bytes | memoryview]

# Statistics and comparisons widen each element to 8 or 16 bytes, so they take small batches.
BATCH_ITEMS = 1 << 19


def stored_dtype(dtype: str | None) -> "np.dtype[Any]":
    """Returns the dtype to use in .npy files.

    `np.save` would drop the names of these types, and for float8_e5m2 it would write a file that `np.load` refuses.
    """
    return np.dtype([(dtype, f"<u{ITEM_SIZES[dtype]}")]) if dtype and dtype in NOT_IN_NUMPY else numpy_dtype(dtype)


def open_npy(path: Path) -> "np.memmap[Any, Any]":
    """Maps the file, so that a huge shape in its header allocates no memory."""
    # Opening a pipe could wait for ever.
    if not path.is_file():
        raise MsdumpError(f"cannot read {path}, which is not a regular file: check the path")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            array: np.memmap[Any, Any] = np.lib.format.open_memmap(path, "r")
    except PermissionError as error:
        raise MsdumpError(f"cannot read {path}: {error.strerror}") from error
    # NumPy's header parser raises errors of many types.
    except Exception as error:
        raise MsdumpError(f"{path} is not an array of numbers as numpy.save writes it: save it again") from error
    return array


def whole_array(pieces: Pieces, dtype: str | None, shape: Sequence[int] | None) -> Array:
    data = bytearray()
    for piece in pieces:
        data += piece
    item = numpy_dtype(dtype)
    flat = np.frombuffer(data, item, len(data) // item.itemsize)
    if shape is None:
        return flat
    try:
        return flat[: math.prod(shape)].reshape(shape)
    except ValueError as error:
        raise MsdumpError(
            f"the capture is damaged: {flat.size} elements do not fill the shape {list(shape)}"
        ) from error


def batches(pieces: Pieces, dtype: str | None) -> Iterator[Array]:
    """Yields flat arrays of BATCH_ITEMS elements, whatever the sizes of the pieces. The last may be shorter."""
    item = numpy_dtype(dtype)
    size = BATCH_ITEMS * item.itemsize
    pending = bytearray()
    for piece in pieces:
        pending += piece
        while len(pending) >= size:
            yield np.frombuffer(pending[:size], item)
            del pending[:size]
    if len(pending) >= item.itemsize:
        yield np.frombuffer(pending, item, len(pending) // item.itemsize)


def widened(batch: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return batch.astype(np.complex128 if batch.dtype.kind == "c" else np.float64)
