"""Writes the lists of calls that tests/kernels/cube_steps.cpp makes, and loads whole matrices as kernels do."""

from typing import NamedTuple

import ml_dtypes
import numpy as np

HALF, BFLOAT16, FLOAT, INT8, INT4 = map(np.dtype, ("float16", ml_dtypes.bfloat16, "float32", "int8", ml_dtypes.int4))
TYPES = (HALF, BFLOAT16, FLOAT, INT8, INT4, np.dtype("uint8"), np.dtype("int32"))
MODES = ("NoQuant", "F322F16", "F322BF16", "DEQF16", "VDEQF16", "QF322B8_PRE", "VQF322B8_PRE", "REQ8", "VREQ8")
_CALLS = (
    *("end", "nd_to_nz", "copy", "load", "load_squares", "load_image", "fill", "mmad", "set_registers"),
    *("load_sparse", "widen_bias", "fixpipe"),
)
FRACTAL = 512


class Place(NamedTuple):
    position: int
    size: int
    address: int = 0

    def at(self, offset):
        return self._replace(address=self.address + offset)


GM, L1, L0A, L0B = Place(0, 0), Place(1, 512 << 10), Place(2, 64 << 10), Place(4, 64 << 10)
BIAS, L0C, FIXPIPE = Place(6, 1 << 10), Place(7, 128 << 10), Place(14, 2 << 10)


def parts(count, each=16):
    return -(-count // each)


def line_of(dtype):
    """The elements in 32 bytes."""
    return 64 if dtype == INT4 else 32 // dtype.itemsize


def _stored(array):
    if array.dtype != INT4:
        return array.tobytes()
    nibbles = array.astype(np.int8).reshape(-1, 2) & 15
    return (nibbles[:, 0] | nibbles[:, 1] << 4).tobytes()


class Steps:
    def __init__(self):
        self.x, self._words, self._l1_used = bytearray(), [], 0

    def add(self, call, *numbers, dtype=HALF, places=()):
        """The places are the result and then the sources."""
        fields = [field for place in (*places, GM, GM, GM, GM)[:4] for field in place]
        self._words += [_CALLS.index(call), TYPES.index(dtype), *fields, *(*numbers, *[0] * 18)[:18]]

    def listed(self):
        return np.array([*self._words, 0], np.int64)

    def in_gm(self, array):
        place = GM.at(len(self.x))
        self.x += _stored(array)
        self.x += bytes(-len(self.x) % 32)
        return place

    def _reserve_l1(self, size):
        self._l1_used += size
        return L1.at(self._l1_used - size)

    def in_l1(self, array):
        blocks = parts(len(_stored(array)), 32)
        place = self._reserve_l1(blocks * 32)
        self.add("copy", 1, blocks, places=(place, self.in_gm(array)))
        return place

    def as_nz(self, matrix, height):
        """Each block of columns gets room for `height` rows."""
        rows, columns = matrix.shape
        place = self._reserve_l1(parts(columns, line_of(matrix.dtype)) * height * 32)
        columns //= 2 if matrix.dtype == INT4 else 1
        self.add(
            "nd_to_nz", 1, rows, columns, 0, columns, height, 1, dtype=matrix.dtype, places=(place, self.in_gm(matrix))
        )
        return place

    def load_image(self, to, source, dtype, size, channels, extents, **options):
        """`size` is the height and width. `extents`, `start` and `window` name K or the width first."""
        given = {"padding": (0,) * 4, "start": (0, 0), "stride": 1, "window": (1, 1), "dilation": 1} | options
        value = int.from_bytes(np.array(given.get("value", 0), dtype).tobytes(), "little")
        numbers = (*given["padding"], *size, channels, *extents, *given["start"], given["stride"], *given["window"])
        self.add(
            "load_image",
            *numbers,
            given["dilation"],
            given.get("transposes", 0),
            value,
            dtype=dtype,
            places=(to, source),
        )

    def load(self, to, matrix, way):
        """K is the second axis of `matrix`. A way that transposes finds it stored the other way round."""
        (outer, k), dtype, line = matrix.shape, matrix.dtype, line_of(matrix.dtype)
        if way in ("image", "transposed image"):
            stored = matrix if way == "image" else matrix.T
            rows, channels = len(stored), parts(stored.shape[1], line) * line
            source = self.as_nz(stored, rows)
            return self.load_image(to, source, dtype, (1, rows), channels, (channels, rows), transposes=way != "image")
        if way == "fractals":
            outer_blocks, depth = parts(outer), parts(k, line)
            source = self.as_nz(matrix, 16 * outer_blocks)
            outer_step, depth_step = (depth, 1) if to == L0A else (1, outer_blocks)
            for block in range(outer_blocks):
                places = (to.at(block * outer_step * FRACTAL), source)
                self.add("load", block, depth, outer_blocks, depth_step - 1, dtype=dtype, places=places)
            return None
        return self._load_transposed(to, matrix, way)

    def _load_transposed(self, to, matrix, way):
        (outer, k), dtype, line = matrix.shape, matrix.dtype, line_of(matrix.dtype)
        side = max(16, line)
        across, down = parts(outer, side), parts(k, side)
        outer_each, depth_each = side // 16, side // line
        outer_step, depth_step = (down * depth_each, 1) if to == L0A else (1, across * outer_each)
        inner_gap = (depth_step if dtype == FLOAT else outer_step) - 1
        for row in range(down):
            # One strip of squares at a time, which puts the two fractals of a square of floats side by side.
            source = self.as_nz(matrix.T[row * side : (row + 1) * side], side)
            places = (to.at(row * depth_each * depth_step * FRACTAL), source)
            call, last = ("load_squares", inner_gap) if way == "squares" else ("load", 1)
            self.add(call, 0, across, 1, outer_each * outer_step - 1, last, dtype=dtype, places=places)

    def mmad(self, dtype, m, k, n, to=L0C, bias=GM, accumulates=False, aligns_k=False, is_sparse=False):
        self.add(
            "mmad", m, k, n, accumulates or bias != GM, aligns_k, is_sparse, dtype=dtype, places=(to, L0A, L0B, bias)
        )

    def multiply(self, a, b, ways=("fractals", "fractals"), **options):
        self.load(L0A, a, ways[0])
        self.load(L0B, b.T, ways[1])
        n = b.shape[1]
        if ways[1] == "squares":
            side = max(16, line_of(b.dtype))
            n = parts(n, side) * side
        self.mmad(a.dtype, *a.shape, n, aligns_k=ways[0] in ("squares", "transposed image"), **options)

    def fixpipe(self, dtype, m, n, mode="NoQuant", to=GM, words=GM, **options):
        given = {
            "stride": n,
            "rectifies": 0,
            "word": 0,
            "matrices": (1, 0, 0),
            "splits": 0,
            "nz": 0,
            "adds": 0,
        } | options
        is_whole = mode.endswith(("DEQF16", "REQ8")) or dtype == np.int32
        numbers = (m, n, parts(m) * 16, given["stride"], given["rectifies"], MODES.index(mode), given["word"])
        numbers += (*given["matrices"], given["splits"], given["nz"], given["adds"], is_whole)
        self.add("fixpipe", *numbers, dtype=np.dtype(dtype), places=(to, L0C, words))
