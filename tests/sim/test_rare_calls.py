"""A build leaves out the calls that few kernels use, and no kernel can tell."""

from msdump._build.preprocessing import preprocess
from msdump._build.rare_calls import without_rare_calls
from support import direct_kernel


def test_only_a_text_that_names_none_of_them_gets_the_short_prelude(tmp_path):
    (source := tmp_path / "empty.cpp").write_text("int unused;")
    prelude = preprocess(source, [], []).prelude
    short = without_rare_calls(prelude, "Add(z, x, y, 8); DataCopy(out, z, 8);")
    assert ("SoftmaxConfig" in prelude, "SoftmaxConfig" in short, "DataCopyParams" in short) == (True, False, True)
    # The last has basic forms too, which a call could otherwise reach in place of a high-level one.
    assert [without_rare_calls(prelude, f"{call}(z, x);") for call in ("SoftMax", "vadd", "Exp")] == [None] * 3


def test_kernel_that_needs_only_one_of_their_types_is_built(tmp_path):
    text = "__global__ void k(int* x) { AscendC::SoftMaxShapeInfo shape{3, 4, 5, 6}; *x = shape.srcK; }"
    kernel = direct_kernel.build(tmp_path, text)
    assert direct_kernel.launch(kernel, "k", bytes(4)).buffers == [bytes([4, 0, 0, 0])]
