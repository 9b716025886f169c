"""Arguments for the kernels of tests/kernels/matmul_forms.cpp, and the results that NumPy expects of them."""

import struct
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np

# The fields of TCubeTiling, in its order.
TILING_FIELDS = (
    *("usedCoreNum", "M", "N", "Ka", "Kb", "singleCoreM", "singleCoreN", "singleCoreK", "baseM", "baseN", "baseK"),
    *("depthA1", "depthB1", "stepM", "stepN", "isBias", "transLength", "iterateOrder"),
    *("shareMode", "shareL1Size", "shareL0CSize", "shareUbSize", "batchM", "batchN", "singleBatchM", "singleBatchN"),
    *("stepKa", "stepKb", "depthAL1CacheUB", "depthBL1CacheUB", "dbL0A", "dbL0B", "dbL0C"),
    *(f"{matrix}LayoutInfo{axis}" for matrix in "AB" for axis in "BSNGD"),
    *(f"CLayoutInfo{axis}" for axis in ("B", "S1", "N", "G", "S2")),
    *("BatchNum", "mxTypePara"),
)
# Of A and B, of the bias, and of C.
_TYPES = {
    "of_float": (np.float32, np.float32, np.float32),
    "of_bfloat16": (ml_dtypes.bfloat16, np.float16, ml_dtypes.bfloat16),
    "dequantised": (np.int8, np.int32, np.float16),
    **dict.fromkeys(("of_int8", "of_int4", "sparse"), (np.int8, np.int32, np.int32)),
}
_WORKSPACE = bytes(640 << 10)


@dataclass
class Case:
    """The elements are small integers, so every sum is exact in any order."""

    kernel: str
    shape: tuple[int, int, int]
    base: tuple[int, int, int] = (32, 48, 32)
    transposed: str = ""
    has_bias: bool = False
    tiling: dict[str, int] = field(default_factory=dict)
    atomic: int = 0
    batches: tuple[int, int] = (0, 0)
    scale: int = 0
    bug: int = 0

    def __post_init__(self):
        m, n, k = self.shape
        inputs, bias, self.result_type = _TYPES.get(self.kernel, (np.float16, np.float32, np.float32))
        self.random = np.random.default_rng(m * n * k)
        self.a, self.b, self.bias = (
            self.random.integers(-4, 5, shape).astype(dtype)
            for shape, dtype in [
                ((self.batches[0] or 1, m, k), inputs),
                ((self.batches[1] or 1, k, n), inputs),
                ((max(*self.batches, 1), 1, n), bias),
            ]
        )
        self.extra = _WORKSPACE

    def product(self):
        count = len(self.bias)
        a, b = (np.repeat(each.astype(np.float64), count // len(each), axis=0) for each in (self.a, self.b))
        return a @ b + self.has_bias * self.bias.astype(np.float64)

    def arguments(self, stored=lambda matrices: matrices):
        """C starts as ones. `stored` gives A and B another layout."""
        m, n, k = self.shape
        a, b = (
            stored(each.swapaxes(1, 2) if name in self.transposed else each)
            for name, each in (("a", self.a), ("b", self.b))
        )
        tiling = dict.fromkeys(TILING_FIELDS, 1) | {"isBias": self.has_bias, "iterateOrder": 0}
        tiling |= zip(TILING_FIELDS[1:11], (m, n, k, k, m, n, k, *self.base), strict=True)
        numbers = (*(tiling | self.tiling).values(), *(name in self.transposed for name in "ab"), self.has_bias)
        options = struct.pack("57iQ", *numbers, self.atomic, *self.batches, self.bug, self.scale)
        c = np.ones((len(self.bias), m, n), self.result_type)
        return [a.tobytes(), b.tobytes(), self.bias.tobytes(), c.tobytes(), bytes(self.extra), options]
