"""Shrinks a tensor of any size to a histogram and a grid of cells, in bounded memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msdump._kernel.dtypes import numpy_dtype
from msdump._replay.compare import bits_differ, errors_of
from msdump._store.arrays import Array, Pieces, batches, widened
from msdump._store.launch import Argument, Moment
from msdump._store.statistics import Statistics, statistics_of

MAX_CELLS = 4096
_MAX_ROWS = 64
_MAX_COLUMNS = 256
_BINS = 48
_MAX_WHOLE_BINS = 256
# A cell is one byte: a shade up to TOP_SHADE, or a mark. assets/tensors.js reads them.
TOP_SHADE, BLANK, CLOSE, INFINITE, NAN = range(251, 256)


@dataclass(frozen=True)
class Grid:
    """A tensor as a matrix whose columns are its last dimension, cut into cells."""

    count: int
    # None for a tensor of fewer than two dimensions, which is wrapped like text.
    shape: tuple[int, ...] | None
    width: int
    cell_height: int
    cell_width: int
    rows: int
    columns: int

    @classmethod
    def of(cls, arg: Argument, nbytes: int) -> "Grid":
        count = nbytes // numpy_dtype(arg.dtype).itemsize
        shape = arg._array_shape
        if shape and len(shape) > 1 and math.prod(shape) == count > 0:
            width = shape[-1]
        else:
            shape, width = None, max(1, count) if count <= _MAX_ROWS else 1 << (count.bit_length() + 1) // 2
        height = max(1, -(-count // width))
        cell_height = -(-height // _MAX_ROWS)
        rows = -(-height // cell_height)
        cell_width = -(-width // min(_MAX_COLUMNS, MAX_CELLS // rows))
        return cls(count, shape, width, cell_height, cell_width, rows, -(-width // cell_width))

    @property
    def size(self) -> int:
        return self.rows * self.columns

    def cells_of(self, positions: NDArray[np.intp]) -> NDArray[np.intp]:
        row, column = np.divmod(positions, self.width)
        cells: NDArray[np.intp] = row // self.cell_height * self.columns + column // self.cell_width
        return cells


def value_picture(arg: Argument, moment: Moment) -> dict[str, Any]:
    """A cell shows the mean of its elements, unless one of them is NaN or infinite."""
    statistics = statistics_of(arg._pieces(moment) or (), arg.dtype)
    grid = Grid.of(arg, arg.nbytes)
    low, high = statistics.min or 0, statistics.max or 0
    # Values are divided by this first, so that sums and spans of huge ones stay finite.
    scale = float(max(abs(low), abs(high))) or 1.0
    is_whole = isinstance(statistics.min, int) and high - low < _MAX_WHOLE_BINS and scale < 1 << 52
    bins = int(high - low) + 1 if is_whole or low == high else _BINS
    histogram = np.zeros(bins, np.int64)
    sums, counts = np.zeros(grid.size), np.zeros(grid.size)
    marks = np.zeros(grid.size, np.uint8)
    for cells, values in _placed(arg, moment, grid):
        for mark, found in ((INFINITE, np.isinf(values)), (NAN, np.isnan(values))):
            marks[cells[found]] = np.maximum(marks[cells[found]], mark)
        finite = np.isfinite(values)
        cells, values = cells[finite], values[finite]
        sums += np.bincount(cells, values / scale, grid.size)
        counts += np.bincount(cells, minlength=grid.size)
        places = values - low if is_whole else _fractions(values / scale, low / scale, high / scale) * bins
        histogram += np.bincount(np.clip(places, 0, bins - 1).astype(np.intp), minlength=bins)
    means = sums[counts > 0] / counts[counts > 0]
    least, most = (float(means.min()), float(means.max())) if means.size else (0.0, 0.0)
    shades = np.full(grid.size, BLANK, np.uint8)
    shades[counts > 0] = np.rint(_fractions(means, least, most) * TOP_SHADE)
    return {
        "title": moment,
        "summary": statistics_text(statistics),
        "finite": not marks.any(),
        "uniform": low == high and not marks.any(),
        "histogram": {"counts": histogram.tolist(), "low": low, "high": high, "whole": is_whole or low == high},
        "map": _map(grid, np.where(marks, marks, shades), least * scale, most * scale),
    }


def error_map(arg: Argument, nbytes: int, ours: Pieces, theirs: Pieces) -> dict[str, Any]:
    """A cell shows its largest error, so that one wrong element among millions is seen."""
    grid = Grid.of(arg, nbytes)
    largest = np.zeros(grid.size)
    marks = np.full(grid.size, BLANK, np.uint8)
    start = 0
    for wanted, got in zip(batches(ours, arg.dtype), batches(theirs, arg.dtype), strict=True):
        positions = np.flatnonzero(bits_differ(wanted, got))
        errors, beyond = errors_of(wanted[positions], got[positions], arg)
        cells = grid.cells_of(positions + start)
        marks[cells] = CLOSE
        np.maximum.at(largest, cells[beyond], errors[beyond].astype(np.float64))
        start += wanted.size
    marks[np.isinf(largest)] = NAN
    shaded = (largest > 0) & np.isfinite(largest)
    most = float(largest[shaded].max(initial=0))
    marks[shaded] = np.rint(largest[shaded] / most * TOP_SHADE)
    return _map(grid, marks, 0, most)


def statistics_text(statistics: Statistics) -> str:
    figures = {"min": statistics.min, "max": statistics.max, "mean": statistics.mean}
    parts = [f"{name} {number_text(value)}" for name, value in figures.items() if value is not None]
    counts = {"NaN": statistics.nan_count, "infinite": statistics.inf_count}
    return ", ".join(parts + [f"{count:,} {name}" for name, count in counts.items() if count])


def number_text(value: complex) -> str:
    return str(value) if isinstance(value, int) else f"{value:.6g}"


def _placed(arg: Argument, moment: Moment, grid: Grid) -> Iterator[tuple[NDArray[np.intp], Array]]:
    start = 0
    for batch in batches(arg._pieces(moment) or (), arg.dtype):
        values = np.abs(widened(batch)) if batch.dtype.kind == "c" else widened(batch)
        yield grid.cells_of(np.arange(start, start + batch.size)), values
        start += batch.size


def _fractions(values: Array, low: float, high: float) -> Array:
    return (values - low) / (high - low) if high > low else np.full(values.shape, 0.5)


def _map(grid: Grid, cells: Array, low: float, high: float) -> dict[str, Any]:
    return {**vars(grid), "cells": cells.tolist(), "low": low, "high": high}
