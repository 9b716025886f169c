"""A replay sees into matrix kernels, and gives the same bits on threads and vector instructions as without."""

import numpy as np
import pytest

import msdump
from support.cube_steps import BFLOAT16, FLOAT, GM, HALF, Steps

BLOCKS, M, K, N = 3, 100, 90, 120
SCRIPT = """
    device = Device()
    for number, blocks, size in {launches}:
        x, listed = (upload(open(f"{{name}}{{number}}", "rb").read() + bytes(1 << 16)) for name in "xl")
        device.launch("steps", x, malloc(size * blocks), listed, size, blocks=blocks)
    ok(device.sync())
"""
CONFIG = """
kernels:
  steps:
    args:
      - {name: x, dtype: uint8, access: in}
      - {name: y, dtype: float32, access: out}
      - {name: list, dtype: int64, access: in}
      - {name: block_bytes, dtype: int64}
"""


def reals(dtype, *shape):
    return np.random.default_rng(shape[0]).standard_normal(shape).astype(dtype)


def large():
    """Has enough products for threads to pay, with NaN, infinity and numbers too small for a float's product."""
    steps = Steps()
    for number, dtype in enumerate((HALF, BFLOAT16, FLOAT)):
        a, b = reals(dtype, M, K), reals(dtype, K, N)
        a[0, 0], a[1, 1], b[1, 1], a[2], b[:, 2] = -np.nan, np.inf, 0, a[2] * 1e-20, b[:, 2] * 1e-20
        steps.multiply(a, b)
        for _ in range(8):
            steps.mmad(dtype, M, K, N, accumulates=True)
        steps.fixpipe(FLOAT, M, N, to=GM.at(number * M * N * 4))
    return steps


def explained(dtype, ways):
    steps = Steps()
    steps.multiply(reals(dtype, 20, 30), reals(dtype, 30, 20), ways)
    steps.fixpipe(FLOAT, 20, 20)
    return steps


EXPLAINED = [(HALF, ("fractals", "transposed image")), (FLOAT, ("transposed image", "squares"))]


@pytest.fixture(scope="module")
def launches(shared_work, cube_steps_kernel):
    lists = [large(), *(explained(*each) for each in EXPLAINED)]
    for number, steps in enumerate(lists):
        (shared_work.folder / f"x{number}").write_bytes(steps.x)
        steps.listed().tofile(shared_work.folder / f"l{number}")
    sizes = [(0, BLOCKS, 3 * M * N * 4), *((number, 1, 1600) for number in range(1, len(lists)))]
    return shared_work.capture(
        SCRIPT.format(launches=sizes), config=CONFIG, env={"TOOLBOX": str(cube_steps_kernel)}
    ).launches


@pytest.mark.parametrize(("is_plain", "says"), [("0", "msdump: blocks run on 3 threads\n"), ("1", "")])
def test_threads_and_vector_instructions_change_no_bit(monkeypatch, capfd, launches, is_plain, says):
    for name, value in {"THREADS": "3", "EXPLAIN": "1", "PLAIN": is_plain}.items():
        monkeypatch.setenv(f"MSDUMP_SIM_{name}", value)
    result = msdump.replay(launches[0])
    assert (result.verdict, result.findings) == ("identical", [])
    assert set(capfd.readouterr().err.splitlines(keepends=True)) == {says} - {""}


@pytest.mark.parametrize("number", range(len(EXPLAINED)))
def test_explanation_follows_a_sum_back_to_its_factors(launches, number):
    dtype = EXPLAINED[number][0]
    exact = reals(dtype, 20, 30).astype(float) @ reals(dtype, 30, 20).astype(float)
    steps = msdump.replay(launches[number + 1], why=f"y[{18 * 20 + 17}]").why.steps
    assert [step.call for step in steps[:4]] == ["Fixpipe", "Mmad", "LoadData", "DataCopy"]
    assert float(steps[0].shadow) == pytest.approx(exact[18, 17], rel=1e-5)


def test_last_parameter_may_be_the_address_for_synchronising_cores(work):
    source = work.kernel_source(
        "k.cpp", "k(__gm__ float* y, uint64_t sync) { AscendC::SetSyncBaseAddr(sync); *y = 1; }"
    )
    work.msdump("sim", "cc", source, "-o", "k.o")
    script = """
        device = Device()
        device.launch_host("k", floats([0]), fetch("aclrtGetHardwareSyncAddr", OUT))
        ok(device.sync())
    """
    config = "kernels: {k: {args: [{name: y, dtype: float32}, {name: sync, dtype: uint64}]}}"
    [launch] = work.capture(script, config=config, env={"TOOLBOX": str(work.folder / "k.o")}).launches
    assert [arg.name for arg in launch.args] == ["y"]
    assert msdump.replay(launch, source=source).verdict == "identical"
