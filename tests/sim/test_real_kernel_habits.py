"""Things that production kernels do and tutorials do not."""

import numpy as np

from support.direct_kernel import build, launch

SHARED_TILING_HEADER = """
#include "register/op_impl_registry.h"
#include "register/tilingdata_base.h"
struct FillTiling { int32_t value = 0; };
__global__ void fill(int32_t* y, FillTiling tiling) { *y = tiling.value; }
"""


def test_tiling_header_shared_with_the_host_may_include_the_operator_framework(tmp_path):
    value = np.int32(7).tobytes()
    outcome = launch(build(tmp_path, SHARED_TILING_HEADER), "fill", bytes(4), scalars=value)
    assert outcome.buffers == [value]


def test_template_call_without_its_namespace(work):
    body = "AscendC::LocalTensor<float> t(AscendC::TPosition::VECCALC, 0, 8); Duplicate<float>(t, 1, 8);"
    work.msdump("sim", "cc", work.kernel_source("k.cpp", f"fill(float*) {{ {body} }}"), "-o", "k.o")
    assert "fill" in work.msdump("kernel", "k.o")
