"""DT_FLOAT16 and its kin serve in #if, and leave a source's own enumerations alone."""

import numpy as np

from support.direct_kernel import build, launch

SOURCE = r"""
#include "graph/types.h"
#include "kernel_operator.h"

enum Kind { DT_UNDEFINED = -1, DT_INT8,
#if 1
    FORMAT_ND
#endif
};
namespace mine { enum class Type : int { DT_BOOL = 7 }; }

__global__ void numbers(int32_t* y) {
    y[0] = DT_UNDEFINED, y[1] = DT_INT8, y[2] = FORMAT_ND, y[3] = int(mine::Type::DT_BOOL);
    y[4] = ge::DT_BF16, y[5] = DT_BF16;
#if DT_FLOAT16 == 1 && DT_INT8 == 2 && FORMAT_FRACTAL_NZ == 29
    y[6] = 1;
#endif
}
"""


def test_own_names_and_conditions_work_in_one_source(tmp_path):
    outcome = launch(build(tmp_path, SOURCE), "numbers", np.zeros(7, "i4"))
    assert np.frombuffer(outcome.buffers[0], "i4").tolist() == [-1, 0, 1, 7, 27, 27, 1]
