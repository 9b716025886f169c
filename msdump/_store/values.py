"""The bytes that a user's value stands for. Each function raises ValueError with the cause and the fix."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES, is_integer, numpy_dtype
from msdump._store.argument import StoredArgument
from msdump._store.arrays import Array, open_npy
from msdump._tiling.layout import Bits

# A number, its text, an array, bytes, or the path of a .npy file.
Value = Any

_TRUTH = {"true": 1, "false": 0}


def whole_number(value: Value, least: int, most: int) -> int:
    text = str(value).strip().lower()
    try:
        number = _TRUTH[text] if text in _TRUTH else int(text, 16 if "0x" in text else 10)
    except ValueError:
        raise ValueError(f"{value!r} is not a whole number; for another type, give a dtype in a signature") from None
    if not least <= number <= most:
        raise ValueError(f"{number} is out of range: write a number from {least} to {most}")
    return number


def _integer_range(dtype: str | None, bits: int) -> tuple[int, int]:
    if dtype == "bool":
        return 0, 1
    signed, unsigned = dtype is None or dtype.startswith("int"), dtype is None or dtype.startswith("uint")
    return -(1 << bits - 1) * signed, (1 << bits - (not unsigned)) - 1


def number_bytes(value: Value, dtype: str | None, size: int) -> bytes:
    if dtype in (None, "bool") or is_integer(dtype):
        return (whole_number(value, *_integer_range(dtype, 8 * size)) % (1 << 8 * size)).to_bytes(size, "little")
    try:
        number = complex(value) if "complex" in str(dtype) else float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{value!r} is not a number") from None
    return _converted(np.array(number), dtype).tobytes()


def with_bits(data: bytes, bits: Bits, dtype: str, value: Value) -> bytes:
    size = -(-(bits.start + bits.width) // 8)
    mask = ((1 << bits.width) - 1) << bits.start
    number = whole_number(value, *_integer_range(dtype, bits.width)) << bits.start
    return (int.from_bytes(data[:size], "little") & ~mask | number & mask).to_bytes(size, "little")


def tensor_bytes(value: Value, arg: StoredArgument) -> bytes:
    """An array gives each element; one number fills them all. Bytes are taken as they are."""
    if isinstance(value, bytes | bytearray):
        if len(value) != arg.nbytes:
            raise ValueError(f"the value has {len(value)} bytes, and the argument has {arg.nbytes}")
        return bytes(value)
    if isinstance(value, os.PathLike) or (isinstance(value, str) and value.lower().endswith(".npy")):
        value = _load(value)
    if np.ndim(value):
        return _array_bytes(np.asarray(value), arg)
    if arg.dtype:
        return number_bytes(value, arg.dtype, ITEM_SIZES[arg.dtype]) * (arg.nbytes // ITEM_SIZES[arg.dtype])
    if arg.kind != "pointer" and arg.nbytes <= 8:
        return number_bytes(value, None, arg.nbytes)
    raise ValueError("its type is unknown: give a .npy file, or a dtype in a signature")


def _load(path: "str | os.PathLike[str]") -> Array:
    try:
        return np.atleast_1d(open_npy(Path(os.path.expanduser(path))))  # noqa: PTH111
    except MsdumpError as error:
        raise ValueError(str(error)) from error


def _array_bytes(array: Array, arg: StoredArgument) -> bytes:
    # NumPy saves bfloat16 and fp8 as raw bytes.
    is_raw = array.dtype.type is np.void and array.itemsize == ITEM_SIZES.get(arg.dtype or "", array.itemsize)
    if array.dtype.kind in "OSUMm" or (array.dtype.type is np.void and not is_raw):
        raise ValueError(f"the array holds {array.dtype}, not numbers")
    if arg.dtype and not is_raw:
        array = _converted(array, arg.dtype)
    elif not is_raw:
        array = array.astype(array.dtype.newbyteorder("<"))
    if array.ndim > 1 and arg.array_shape and len(arg.array_shape) > 1 and array.shape != arg.array_shape:
        raise ValueError(f"the array's shape is {list(array.shape)}, and the tensor's is {list(arg.array_shape)}")
    if array.nbytes != arg.nbytes and (array.nbytes > arg.nbytes or arg.size_source != "allocation"):
        raise ValueError(f"the array has {array.nbytes} bytes as {array.dtype}, and the tensor has {arg.nbytes}")
    return array.tobytes()


def _converted(array: Array, dtype: str | None) -> Array:
    """Floats may round. A value that would overflow or lose its fraction is refused."""
    if array.dtype.kind == "c" and "complex" not in str(dtype):
        raise ValueError(f"complex numbers do not fit in {dtype}")
    with np.errstate(all="ignore"):
        converted = array.astype(numpy_dtype(dtype))
        is_exact_type = dtype == "bool" or is_integer(dtype)
        lost = converted != array if is_exact_type else np.isfinite(array) & ~np.isfinite(converted)
    if np.any(lost):
        raise ValueError(f"{array[lost].flat[0]} does not fit in {dtype}")
    return converted
