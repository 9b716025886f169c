"""The random inputs of the cases, and the layouts of their tensors."""

import numpy as np

HALF, FLOAT = np.float16, np.float32
NAMES = {HALF: "half", FLOAT: "float"}
_random = np.random.default_rng(15)


def normal(dtype, *shape):
    return _random.normal(0.5, 2, shape).astype(dtype)


def wholes(dtype, low, high, *shape):
    return _random.integers(low, high, shape).astype(dtype)


def wide(*tensors):
    return [tensor.astype(float) for tensor in tensors]


def padded(values, columns):
    """The padding may hold anything."""
    result = np.ma.masked_all((*values.shape[:-1], columns), values.dtype)
    result[..., : values.shape[-1]] = values
    return result


def spread(column, width):
    return np.repeat(column, width, -1)


def fractals(matrices):
    *outer, rows, columns = matrices.shape
    return matrices.reshape(*outer, rows, columns // 16, 16).swapaxes(-2, -3).copy()
