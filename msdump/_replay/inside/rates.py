"""The rates behind every estimated time. No NPU has checked an estimate that is made from them.

The vendor's figures are for the Atlas A2, in asc-devkit 9.1.0. "The example" is the README of
examples/01_simd_cpp_api/05_best_practices/00_vector_compute/add_high_performance.
"""

import numpy as np

from msdump._replay.inside.vocabulary import CUBE_PIPE, GM, L0B, SCALAR_PIPE
from msdump._store.arrays import Array

CAVEAT = "an estimate that no NPU has checked"

# The example states these three.
CORES = 48
CYCLES_PER_NS = 1.85
_VECTOR_BYTES_PER_CYCLE = 256
# docs/zh/guide/编程指南/高级编程/硬件实现/架构规格/NPU架构版本2201.md gives this, and the vector unit's rate for L0A.
_L0B_BYTES_PER_CYCLE = 128
# The README of matmul_high_performance gives these cores, and one product of two fractals in each cycle.
CUBE_CORES = 24
# 1.8 TB/s for all cores together, as docs/zh/guide/算子实践参考/性能分析/分析性能数据.md assumes.
_SHARED_GM_BYTES_PER_CYCLE = 1800 / CYCLES_PER_NS
# Worked out from the example's times: 86 cycles for 32 repeats against 278 for 128, and 6.1 ns for a scalar access.
_VECTOR_START_CYCLES = 22
_SCALAR_GM_CYCLES = 11
# Our choice. With these two, a lone core copies 8 KiB in 177 ns, where the example takes 159 to 189 ns.
_COPY_START_CYCLES = 200
_COPY_BYTES_PER_CYCLE = 64
# Our choice, with no source.
_SCALAR_UB_CYCLES = 1


def cycles_of(steps: Array) -> Array:
    """How long each instruction keeps its pipe busy."""
    is_scalar = steps["pipe"] == SCALAR_PIPE
    is_global = (steps["from"] == GM) | (steps["to"] == GM)
    is_copy = is_global & ~is_scalar
    size = steps["bytes"].astype(np.float64)
    rate = np.where(is_copy, _copy_rate(steps["block"][is_copy], size[is_copy]), _VECTOR_BYTES_PER_CYCLE)
    rate = np.where(~is_copy & (steps["to"] == L0B), _L0B_BYTES_PER_CYCLE, rate)
    size = np.where(steps["pipe"] == CUBE_PIPE, 0, size)
    # A repeat, a row or a product of fractals takes a cycle, however little it holds.
    busy = np.maximum(np.ceil(size / rate), steps["work"]) + np.where(is_copy, _COPY_START_CYCLES, _VECTOR_START_CYCLES)
    return np.where(is_scalar, np.where(is_global, _SCALAR_GM_CYCLES, _SCALAR_UB_CYCLES), busy).astype(np.int64)


def _copy_rate(blocks: Array, sizes: Array) -> float:
    """A block that copies little uses little of the bandwidth that the blocks share."""
    if not sizes.any():
        return _COPY_BYTES_PER_CYCLE
    sharers = min(CORES, float(sizes.sum() / np.bincount(blocks, sizes).max()))
    return min(_COPY_BYTES_PER_CYCLE, _SHARED_GM_BYTES_PER_CYCLE / sharers)
