"""Kernels with cube cores: which cores run, how they wait for each other, and what a replay says of them."""

import shutil

import numpy as np
import pytest

import msdump
from support import direct_kernel
from support.twins import Twins
from support.workspace import KERNELS

BLOCKS = dict.fromkeys(
    ("two_vector_cores", "one_vector_core", "to_the_cube_core", "all_cores_meet", "many_signals", "after_every_pipe"), 2
)
LINES = (KERNELS / "mix_twins.cpp").read_text().splitlines()


def line(mark):
    return next(number for number, text in enumerate(LINES, 1) if text.endswith(f"// {mark}"))


@pytest.fixture(scope="module")
def twins(shared_work):
    return Twins(shared_work, "mix_twins.cpp", {**BLOCKS, "cube_cores_only": 4})


@pytest.mark.parametrize("kernel", [*BLOCKS, "cube_cores_only"])
def test_right_kernel_copies_every_element_with_no_finding(twins, kernel):
    result = twins.fixed(kernel, reference=lambda x: {"y": x})
    assert (result.verdict, result.findings) == ("identical", [])


@pytest.mark.parametrize("kernel", ["two_vector_cores", "all_cores_meet"])
def test_read_that_does_not_wait_for_the_cube_core_is_a_race(twins, kernel):
    race = next(each for each in twins.faulty(kernel).findings if each.kind == "core-race")
    assert {race.line, race.other_line} == {line("the read"), line("the write")}
    assert "cube block " in race.message


@pytest.mark.parametrize(
    ("kernel", "mark"), [("one_vector_core", "the wait"), ("to_the_cube_core", "both must signal")]
)
def test_flag_that_a_core_never_sets_is_a_deadlock_at_the_wait(twins, kernel, mark):
    result = twins.faulty(kernel)
    assert result.verdict == "failed"
    assert [(each.kind, each.line) for each in result.findings] == [("deadlock", line(mark))]


@pytest.mark.parametrize(("kernel", "mark"), [("many_signals", "the tick"), ("after_every_pipe", "every pipe")])
def test_flag_that_a_device_cannot_deliver_is_reported_where_it_is_set(twins, kernel, mark):
    findings = twins.faulty(kernel).findings
    assert {(each.kind, each.severity, each.line) for each in findings} == {("flag-misuse", "warning", line(mark))}


def test_flag_that_nobody_waits_for_is_reported(twins):
    findings = twins.faulty("two_vector_cores").findings
    assert [each.line for each in findings if each.kind == "flag-misuse"] == [line("the signal")]


def test_call_for_the_other_type_of_core_is_reported(twins):
    findings = twins.faulty("cube_cores_only").findings
    assert [(each.kind, each.line) for each in findings] == [
        ("wrong-core", line(f"the {end}")) for end in ("read", "write")
    ]


def test_costs_and_explanation_tell_the_two_types_of_core_apart(twins):
    result = twins.fixed("two_vector_cores", costs=True, why="y[200]")
    costs = result.costs
    assert (costs.blocks, costs.cores, costs.cube_cores, costs.estimated_balance) == (2, 6, 2, 1)
    moved = {path: size for path, size in costs.bytes.items() if size}
    assert moved == dict.fromkeys(("gm_to_ub", "ub_to_gm", "gm_to_cube", "cube_to_gm"), 1024)
    steps = [(step.where, step.block, step.is_cube_block) for step in result.why.steps[:4]]
    assert steps == [
        ("y[200]", 3, False),
        ("UB float32 at 32", 3, False),
        ("workspace[200]", 1, True),
        ("L1 float32 at 288", 1, True),
    ]


COUNTING_CORES = """
#include "kernel_operator.h"
using namespace AscendC;
template <TPosition kPosition>
__aicore__ inline void reserve(TPipe& pipe) {
    TBuf<kPosition> buffer;
    pipe.InitBuffer(buffer, 64);
}
extern "C" __global__ __aicore__ void open(__gm__ int32_t* counts) {
    TPipe pipe;
    if (TILING_KEY_IS(1) || TILING_KEY_IS(3)) reserve<TPosition::VECCALC>(pipe);
    if (TILING_KEY_IS(2) || TILING_KEY_IS(3)) reserve<TPosition::A1>(pipe);
    ++counts[g_coreType == AIV];
}
"""


def test_core_type_that_the_source_leaves_open_follows_from_each_keys_code(tmp_path):
    kernel = direct_kernel.build(tmp_path, COUNTING_CORES)
    outcomes = [direct_kernel.launch(kernel, f"open_{key}", np.zeros(2, np.int32), blocks=3) for key in (1, 2, 3)]
    assert [np.frombuffer(each.buffers[0], np.int32).tolist() for each in outcomes] == [[0, 3], [3, 0], [3, 6]]


def test_block_with_too_many_vector_cores_is_refused(tmp_path):
    with pytest.raises(msdump.MsdumpError, match=r"kernel.cpp:1: .* write __mix__\(1, 1\) or __mix__\(1, 2\)"):
        direct_kernel.build(tmp_path, "__global__ __mix__(1, 3) void wide() {}")


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang")
def test_clang_s_build_gives_the_same_race_at_the_same_lines(twins, monkeypatch):
    monkeypatch.setenv("CXX", "clang++")
    assert twins.fixed("two_vector_cores", source=twins.source).findings == []
    findings = twins.faulty("two_vector_cores", source=twins.source).findings
    race = next(each for each in findings if each.kind == "core-race")
    assert {race.line, race.other_line} == {line("the read"), line("the write")}
