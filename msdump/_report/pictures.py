"""Shrinks a tensor of any size to a histogram and a grid of cells, in bounded memory. A small one keeps its values."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msdump._compare.tensors import bits_differ, measure_errors
from msdump._kernel.dtypes import numpy_dtype
from msdump._report.comparisons import Errors
from msdump._store.argument import Moment, StoredArgument
from msdump._store.arrays import BATCH_ITEMS, Array, batches, whole_array, widened
from msdump._store.digits import MAX_EXACT, exact_text
from msdump._store.statistics import Statistics, statistics_of
from msdump._units import number_text

MAX_CELLS = 4096
# A tensor of at most so many elements shows them all.
MAX_VALUES = 256
# With this many elements or fewer, a chart says nothing that the values do not.
MAX_UNCHARTED = 16
_MAX_PAIRS = 8
_MAX_ROWS = 64
_MAX_COLUMNS = 256
_BINS = 48
_MAX_REMEMBERED = 64
_MAX_WHOLE_BINS = 256
# A cell is one byte: a shade up to TOP_SHADE, or a mark. assets/maps.js reads them.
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
    def of(cls, dtype: str | None, shape: tuple[int, ...] | None, nbytes: int) -> "Grid":
        count = nbytes // numpy_dtype(dtype).itemsize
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

    @property
    def is_one_to_one(self) -> bool:
        return self.cell_height == self.cell_width == 1

    def cells_of(self, positions: NDArray[np.intp]) -> NDArray[np.intp]:
        row, column = np.divmod(positions, self.width)
        cells: NDArray[np.intp] = row // self.cell_height * self.columns + column // self.cell_width
        return cells


class ValuePictures:
    """Draws a large tensor only once, because weights and masks recur in launch after launch."""

    def __init__(self) -> None:
        # The most recently used picture is the last.
        self._known: dict[tuple[object, ...], dict[str, Any]] = {}

    def of(self, arg: StoredArgument, moment: Moment, focus: int | None) -> dict[str, Any]:
        if arg.nbytes < BATCH_ITEMS or (content := arg.content_key(moment)) is None:
            return value_picture(arg, moment, focus)
        key = (content, arg.array_shape, focus)
        self._known[key] = self._known.pop(key) if key in self._known else value_picture(arg, moment, focus)
        if len(self._known) > _MAX_REMEMBERED:
            del self._known[next(iter(self._known))]
        return self._known[key] | {"title": moment}


def value_picture(arg: StoredArgument, moment: Moment, focus: int | None = None) -> dict[str, Any]:
    """`focus` is the position of an element to point out."""
    statistics = statistics_of(arg.pieces(moment) or (), arg.dtype)
    grid = Grid.of(arg.dtype, arg.array_shape, arg.nbytes)
    is_uniform = statistics.min == statistics.max and not statistics.nan_count and not statistics.inf_count
    picture = {"title": moment, "summary": statistics_text(statistics, arg.dtype), "uniform": is_uniform}
    if grid.count <= MAX_VALUES:
        picture["elements"] = _elements(arg, moment, grid) | {"focus": focus}
    if grid.count > MAX_UNCHARTED:
        picture |= _charts(arg, moment, grid, statistics, focus)
    return picture


def _elements(arg: StoredArgument, moment: Moment, grid: Grid) -> dict[str, Any]:
    values = whole_array(arg.pieces(moment) or (), arg.dtype, None)
    marks = np.select([np.isnan(widened(values)), np.isinf(widened(values))], [NAN, INFINITE], BLANK)
    return {"shape": grid.shape, "texts": list(map(exact_text, values)), "marks": marks.tolist()}


def _charts(
    arg: StoredArgument, moment: Moment, grid: Grid, statistics: Statistics, focus: int | None
) -> dict[str, Any]:
    """A cell shows the mean of its elements, unless one of them is NaN or infinite."""
    low, high = statistics.min or 0, statistics.max or 0
    # Values are divided by this first, so that sums and spans of huge ones stay finite. A power of two loses nothing.
    scale = math.ldexp(0.5, math.frexp(max(abs(low), abs(high)))[1])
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
    if grid.is_one_to_one:
        tips = [exact_text(value) for batch in batches(arg.pieces(moment) or (), arg.dtype) for value in batch]
    else:
        tips = [_rounded_text(total / (count or 1) * scale) for total, count in zip(sums, counts, strict=True)]
    is_whole |= low == high
    edges = (
        [low + step for step in range(bins)] if is_whole else np.linspace(low / scale, high / scale, bins + 1) * scale
    )
    return {
        "histogram": {
            "counts": histogram.tolist(),
            "low": low,
            "high": high,
            "whole": is_whole,
            "edges": list(map(_rounded_text, edges)),
        },
        "map": _map(grid, np.where(marks, marks, shades), tips, least * scale, most * scale, focus),
    }


def error_picture(errors: Errors) -> dict[str, Any]:
    """A cell shows its largest error, so that one wrong element among millions is seen."""
    grid = Grid.of(errors.dtype, errors.shape, errors.nbytes)
    largest = np.zeros(grid.size)
    differs, counts = np.zeros(grid.size, bool), np.zeros(grid.size, bool)
    # The first elements that differ: those within the tolerance, and those beyond it.
    pairs: dict[bool, list[tuple[int, str, str]]] = {False: [], True: []}
    start = 0
    for wanted, got in errors.batches():
        positions = np.flatnonzero(bits_differ(wanted, got))
        sizes, beyond = measure_errors(wanted[positions], got[positions], *(errors.tolerance or (0, 0)))
        cells = grid.cells_of(positions + start)
        differs[cells] = True
        counted = beyond if errors.tolerance else np.ones(positions.size, bool)
        counts[cells[counted]] = True
        for is_counted, kept in pairs.items():
            chosen = positions[counted == is_counted][: _MAX_PAIRS - len(kept)].tolist()
            kept += [(start + at, exact_text(wanted[at]), exact_text(got[at])) for at in chosen]
        np.maximum.at(largest, cells, sizes.astype(np.float64))
        start += wanted.size
    marks = np.where(differs, CLOSE, BLANK)
    marks[np.isinf(largest)] = NAN
    shaded = counts & np.isfinite(largest)
    most = float(largest[shaded].max(initial=0))
    marks[shaded] = np.rint(largest[shaded] / (most or 1) * TOP_SHADE)
    tips = [_rounded_text(size) if found else "" for size, found in zip(largest, differs, strict=True)]
    firsts = pairs[True] or pairs[False]
    return {
        "map": _map(grid, marks, tips, 0.0, most, firsts[0][0] if firsts else None),
        "pairs": [(index_text(position, grid.shape), *texts) for position, *texts in firsts],
    }


def index_text(position: int, shape: tuple[int, ...] | None) -> str:
    is_inside = shape and position < math.prod(shape)
    return str(list(map(int, np.unravel_index(position, shape))) if shape and is_inside else [position])


def statistics_text(statistics: Statistics, dtype: str | None = None) -> str:
    figures = {"min": statistics.min, "max": statistics.max, "mean": statistics.mean}
    texts = {name: number_text(value) for name, value in figures.items() if value is not None}
    if statistics.min != statistics.max and texts.get("min") == texts.get("max"):
        exact = np.float64 if dtype is None or numpy_dtype(dtype).itemsize >= 8 else np.float32
        texts |= {name: exact_text(exact(figures[name])) for name in texts}
    parts = [f"{name} {text}" for name, text in texts.items()]
    counts = {"NaN": statistics.nan_count, "infinite": statistics.inf_count}
    return ", ".join(parts + [f"{count:,} {name}" for name, count in counts.items() if count])


def _rounded_text(value: float) -> str:
    is_whole = isinstance(value, int) or (value.is_integer() and abs(value) < MAX_EXACT)
    return str(int(value)) if is_whole else number_text(value)


def _placed(arg: StoredArgument, moment: Moment, grid: Grid) -> Iterator[tuple[NDArray[np.intp], Array]]:
    start = 0
    for batch in batches(arg.pieces(moment) or (), arg.dtype):
        values = np.abs(widened(batch)) if batch.dtype.kind == "c" else widened(batch)
        yield grid.cells_of(np.arange(start, start + batch.size)), values
        start += batch.size


def _fractions(values: Array, low: float, high: float) -> Array:
    return (values - low) / (high - low) if high > low else np.full(values.shape, 0.5)


def _map(grid: Grid, cells: Array, tips: list[str], low: float, high: float, focus: int | None) -> dict[str, Any]:
    """A shade is too coarse to give a value back, so each cell's value goes with it as text."""
    return {
        **vars(grid),
        "cells": cells.tolist(),
        "tips": tips,
        "low": _rounded_text(low),
        "high": _rounded_text(high),
        "focus": None if focus is None else int(grid.cells_of(np.array([focus]))[0]),
    }
