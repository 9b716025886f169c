"""Between NumPy and torch. torch refuses NumPy's bfloat16 and 8-bit floats, so those cross as integers."""

import importlib
import sys
from typing import Any

import numpy as np

from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES, NOT_IN_NUMPY, numpy_dtype
from msdump._store.arrays import Array


def to_torch(array: Array | None) -> Any:
    """A torch tensor on the CPU with the same shape, type and bits, such as those of `argument.before()`.

    It shares the array's memory where torch allows that. It also takes what `numpy.load` gives for a file of msdump's.
    """
    if array is None:
        raise MsdumpError("there is no tensor to convert, because it was not saved: `launch.gaps` gives the reason")
    if not isinstance(array, np.ndarray):
        raise MsdumpError(f"to_torch takes a NumPy array, as from `argument.before()`, not {type(array).__name__}")
    try:
        torch = importlib.import_module("torch")
    except ImportError as error:
        raise MsdumpError(f"to_torch needs PyTorch ({error}): run `pip install torch`") from error
    # In a .npy file, a type that NumPy lacks is the name of the only field.
    fields = array.dtype.names or ()
    name = fields[0] if len(fields) == 1 and fields[0] in NOT_IN_NUMPY else array.dtype.name
    if name not in ITEM_SIZES or not hasattr(torch, name):
        raise MsdumpError(f"torch {torch.__version__} cannot take the type {name}: convert the array with `astype`")
    array = np.require(array, array.dtype.newbyteorder("=") if not array.dtype.isnative else None, ["C", "W", "A"])
    # NumPy calls a reversed axis of one element contiguous.
    array = array.copy() if min(array.strides, default=0) < 0 else array
    if name in NOT_IN_NUMPY:
        return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, name))
    return torch.from_numpy(array)


def as_array(value: Any) -> Any:
    """A torch tensor becomes a NumPy array. Any other value stays as it is."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return value
    tensor, name = value.detach().cpu(), str(value.dtype).removeprefix("torch.")
    if name not in ITEM_SIZES:
        raise MsdumpError(f"msdump does not know the type {value.dtype}: convert the tensor, or view it as uint8")
    if name in NOT_IN_NUMPY:
        return tensor.view(getattr(torch, f"int{8 * ITEM_SIZES[name]}")).numpy().view(numpy_dtype(name))
    return tensor.resolve_conj().resolve_neg().numpy()
