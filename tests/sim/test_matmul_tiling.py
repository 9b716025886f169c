"""The host's tiling classes, against the constraints that the vendor documents for a TCubeTiling."""

import itertools
import subprocess
from types import SimpleNamespace

import pytest

from msdump._tiling.compiler import STAND_INS
from support.matmul_cases import TILING_FIELDS

PROGRAM = r"""
#include "tiling/tiling_api.h"
using namespace matmul_tiling;

int main() {
    int m, n, k, type, cores, splits_k, base_m, base_n, single_m, l1_bytes;
    while (std::cin >> m >> n >> k >> type >> cores >> splits_k >> base_m >> base_n >> single_m >> l1_bytes) {
        MultiCoreMatmulTiling maker(*platform_ascendc::PlatformAscendCManager::GetInstance());
        maker.SetDim(cores);
        maker.SetAType(TPosition::GM, CubeFormat::ND, DataType{type});
        maker.SetBType(TPosition::GM, CubeFormat::ND, DataType{type});
        maker.EnableBias(true);
        maker.SetShape(m, n, k);
        maker.EnableMultiCoreSplitK(splits_k);
        maker.SetSingleShape(single_m);
        maker.SetBufferSpace(l1_bytes);
        optiling::TCubeTiling tiling;
        int32_t fields[sizeof tiling / 4];
        if (maker.SetFixSplit(base_m, base_n) == 0 && maker.GetTiling(tiling) == 0) {
            tiling.SaveToBuffer(fields, sizeof fields);
            for (int32_t field : fields) std::cout << field << ' ';
        }
        std::cout << '\n';
    }
}
"""
# By the number of the DataType.
BITS = {0: 32, 1: 16, 2: 8, 29: 4}


@pytest.fixture(scope="module")
def tilings(shared_work):
    source = shared_work.write("tile.cpp", PROGRAM)
    program = shared_work.compile("tile", source, f"-I{STAND_INS}", compiler="g++")

    def tilings(*requests):
        lines = "".join(" ".join(map(str, each)) + "\n" for each in requests)
        output = subprocess.run([program], input=lines, capture_output=True, text=True, check=True).stdout
        rows = (list(map(int, line.split())) for line in output.splitlines())
        return [SimpleNamespace(**dict(zip(TILING_FIELDS, row, strict=True))) if row else None for row in rows]

    return tilings


def request(m, n, k, dtype=1, cores=24, splits_k=0, base=(-1, -1), single_m=-1, l1_bytes=-1):
    return m, n, k, dtype, cores, splits_k, *base, single_m, l1_bytes


def parts(count, step):
    return -(-count // step)


def test_tilings_cover_the_product_and_fit_the_chip(tilings):
    sizes = [1, 17, 256, 1000, 30720]
    requests = [request(*each) for each in itertools.product(sizes, sizes, sizes, BITS, [1, 24], [0, 1])]
    for (m, n, k, dtype, cores, splits_k, *_), t in zip(requests, tilings(*requests), strict=True):
        size = BITS[dtype] / 8
        assert (m, n, k, k) == (t.M, t.N, t.Ka, t.Kb)
        assert parts(m, t.singleCoreM) * parts(n, t.singleCoreN) * parts(k, t.singleCoreK) == t.usedCoreNum <= cores
        assert splits_k or t.singleCoreK == k
        assert t.baseM % 16 == t.baseN % 16 == t.baseK % max(16, 32 / size) == 0
        assert max(t.baseM * t.dbL0A, t.baseN * t.dbL0B) * t.baseK * size <= 64 << 10
        assert t.baseM * t.baseN * 4 * t.dbL0C <= 128 << 10
        assert t.baseN * 4 <= 1 << 10
        assert {t.depthA1 / t.stepM / t.stepKa, t.depthB1 / t.stepN / t.stepKb} <= {1, 2}
        assert (t.depthA1 * t.baseM + t.depthB1 * t.baseN) * t.baseK * size + t.baseN * 4 <= t.shareL1Size <= 512 << 10


def test_even_parts_are_preferred(tilings):
    (t,) = tilings(request(640, 1024, 512, cores=48))
    assert 640 % t.singleCoreM == 1024 % t.singleCoreN == t.singleCoreM % t.baseM == t.singleCoreN % t.baseN == 0
    assert t.usedCoreNum > 24


def test_what_the_caller_fixes_is_kept(tilings):
    (t,) = tilings(request(1000, 700, 500, base=(48, 32), single_m=200, l1_bytes=20000))
    assert (t.baseM, t.baseN, t.singleCoreM) == (48, 32, 200)
    assert t.shareL1Size <= 20000


def test_impossible_wishes_give_no_tiling(tilings):
    requests = [
        request(0, 16, 16),
        request(512, 512, 512, base=(256, 256)),
        request(512, 512, 512, base=(24, 16)),
        request(512, 512, 512, l1_bytes=512),
    ]
    assert tilings(*requests) == [None] * 4
