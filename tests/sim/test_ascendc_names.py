"""Names that a source gets beside the API: type numbers, leaked names and debugging calls."""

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


def test_leaked_name_is_supplied_unless_the_source_has_its_own(tmp_path):
    source = r"""
    #include "kernel_operator.h"
    using namespace AscendC;
    constexpr int FOUR = 5;
    __global__ void leaks(float* y) { y[0] = PI, y[1] = TWO, y[2] = FOUR, y[3] = __bf16(257.0F); }
    """
    outcome = launch(build(tmp_path, source), "leaks", np.zeros(4, "f4"))
    assert np.frombuffer(outcome.buffers[0], "f4").tolist() == [np.float32(np.pi), 2, 5, 256]


def test_raw_pointers_are_dumped(tmp_path):
    source = r"""
    #include "utils/debug/asc_dump.h"
    __global__ void show(int32_t* x) {
        AscendC::LocalTensor<int32_t> ub(AscendC::TPosition::VECIN, 64, 8);
        ub.SetValue(1, AscendC::AlignUp(x[0], 8));
        asc_dump_gm(x, 1, 2);
        asc_dump_ubuf((__ubuf__ int32_t*)ub.GetPhyAddr(1), 2, 1);
    }
    """
    printed = launch(build(tmp_path, source), "show", np.array([9, 4], "i4")).printed
    assert printed.splitlines()[1::2] == ["[9, 4]", "[16]"]
