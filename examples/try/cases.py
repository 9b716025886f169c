"""Cases for RowScale: msdump try op_kernel/row_scale.cpp --cases cases.py:cases"""

import numpy as np

from msdump.testing import Case, sizes


@sizes(rows=range(200), columns=range(1, 2000))
def cases(rows, columns, rng):
    x = rng.random((rows, columns), np.float32)
    yield Case({"x": x}, expect={"y": 2 * x}, attributes={"factor": 2.0})
