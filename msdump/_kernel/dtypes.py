"""Element types, by NumPy's names. NumPy itself is imported only to read data, so that recording starts fast."""

from typing import TYPE_CHECKING, Any

from msdump._errors import MsdumpError

if TYPE_CHECKING:
    import numpy as np

ITEM_SIZES = {
    "bool": 1,
    "int8": 1,
    "int16": 2,
    "int32": 4,
    "int64": 8,
    "uint8": 1,
    "uint16": 2,
    "uint32": 4,
    "uint64": 8,
    "float8_e4m3fn": 1,
    "float8_e5m2": 1,
    "float16": 2,
    "bfloat16": 2,
    "float32": 4,
    "float64": 8,
    "complex64": 8,
    "complex128": 16,
}
NOT_IN_NUMPY = ("bfloat16", "float8_e4m3fn", "float8_e5m2")

# `float` and `int` are C's, as in a kernel's source.
ALIASES = {
    "half": "float16",
    "fp16": "float16",
    "bf16": "bfloat16",
    "bfloat16_t": "bfloat16",
    "float": "float32",
    "fp32": "float32",
    "double": "float64",
    "fp64": "float64",
    "int": "int32",
    "size_t": "uint64",
    **{f"{name}_t": name for name in ITEM_SIZES if "int" in name},
}


def is_integer(dtype: str | None) -> bool:
    return dtype is not None and "int" in dtype


def numpy_dtype(dtype: str | None) -> "np.dtype[Any]":
    import numpy as np

    if dtype is not None and dtype not in ITEM_SIZES:
        raise MsdumpError(f"unknown element type {dtype!r}: a newer msdump may know it")
    if dtype is None or dtype not in NOT_IN_NUMPY:
        return np.dtype(dtype or "uint8")
    # Importing it can take longer than all the rest of a command.
    import ml_dtypes

    scalar: type[np.generic] = getattr(ml_dtypes, dtype)
    return np.dtype(scalar)
