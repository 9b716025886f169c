"""A build leaves out the calls that few kernels use, and no kernel can tell."""

import pytest

from msdump._build.preprocessing import preprocess
from msdump._build.rare_calls import without_rare_calls
from support import direct_kernel


@pytest.fixture(scope="module")
def prelude(tmp_path_factory):
    (source := tmp_path_factory.mktemp("prelude") / "empty.cpp").write_text("int unused;")
    return preprocess(source, [], []).prelude


def structs_in(prelude):
    return [name for name in ("DataCopyParams", "MmadParams", "SoftmaxConfig") if f"struct {name} " in prelude]


def test_a_plain_vector_kernel_gets_only_the_basic_calls(prelude):
    assert structs_in(prelude) == ["DataCopyParams", "MmadParams", "SoftmaxConfig"]
    assert structs_in(without_rare_calls(prelude, "Add(sum, x, y, 8); DataCopy(out, sum, 8);")) == ["DataCopyParams"]


@pytest.mark.parametrize("call", ["Mmad", "Tanh", "Gather"])
def test_an_uncommon_call_does_not_bring_the_rare_ones(prelude, call):
    assert structs_in(without_rare_calls(prelude, f"{call}(z, x);")) == ["DataCopyParams", "MmadParams"]


def test_matmul_needs_no_rare_call_for_its_tiling(prelude):
    assert "TCubeTiling" in without_rare_calls(prelude, "Mmad(z, x);")


# Exp has basic forms too, which a call could otherwise reach in place of a high-level one.
@pytest.mark.parametrize("call", ["SoftMax", "vadd", "Exp"])
def test_a_rare_call_brings_everything(prelude, call):
    assert without_rare_calls(prelude, f"{call}(z, x);") == prelude


def test_kernel_that_needs_only_one_of_their_types_is_built(tmp_path):
    text = "__global__ void k(int* x) { AscendC::SoftMaxShapeInfo shape{3, 4, 5, 6}; *x = shape.srcK; }"
    kernel = direct_kernel.build(tmp_path, text)
    assert direct_kernel.launch(kernel, "k", bytes(4)).buffers == [bytes([4, 0, 0, 0])]
