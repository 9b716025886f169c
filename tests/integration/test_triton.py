"""A Triton launch gets its types from the IR that lies beside the same binary in Triton's cache."""

import struct

import pytest

from msdump._build.compiler import compile_kernel
from msdump._kernel.triton import triton_slots

IR = """
module {
  tt.func public @mix(%x_ptr: !tt.ptr<KIND> {tt.divisibility = 16 : i32} loc("a (%b: f64).py":3:0), %n: i32 loc(#loc1),
      %arg2: !tt.ptr<f32, 1>, %scale: f32) attributes {noinline = false} {
    %0 = scf.for (%inner: !tt.ptr<i8>)
  }
}
"""
KERNEL = "mix(char*, char*, char*, uint16_t*, int32_t, float* z, float scale) { *z = scale * scale; }"
PROGRAM = """
    device = Device()
    image = bytearray(open("mix.o", "rb").read())
    rt = lambda name, *values: ok(call(name, *values, library="libruntime.so") & 0xFFFFFFFF)
    binary, name = array("Q", [0]), bytearray(b"mix\\0")
    rt("rtDevBinaryRegister", bytearray(words(0x41415246, address_of(image), len(image))), binary)
    rt("rtFunctionRegister", binary[0], name, name, name, 0)
    x, z = upload(bytes(8)), floats([0])
    for scale in (2, 1e30):
        block = bytearray(struct.pack("<4Qi4xQf3i", 0, 0, 0, x, 0, z, scale, 1, 1, 1))
        rt("rtKernelLaunch", name, 1, block, len(block), 0, device.stream)
    ok(device.sync())
"""


def cache(folder, name, binary, kind):
    (folder / name).mkdir(parents=True)
    (folder / name / "mix.npubin").write_bytes(binary)
    (folder / name / "mix.ttir").write_text(IR.replace("KIND", kind))


def test_pointers_are_typed_and_nan_is_found(work):
    compile_kernel(work.kernel_source("mix.cpp", KERNEL), work.folder / "mix.o")
    image = (work.folder / "mix.o").read_bytes()
    for name, binary, kind in (("A", image[::-1], "f16"), ("B", image, "bf16"), ("C", image + b"!", "i8")):
        cache(work.folder / "cache", name, binary, kind)
    launches = work.capture(PROGRAM, "--nan", env={"TRITON_CACHE_DIR": str(work.folder / "cache")}).launches
    assert [launch.dumped for launch in launches] == [False, True]
    assert [(arg.kind, arg.name, arg.dtype) for arg in launches[1].args[3:6]] == [
        ("pointer", "x_ptr", "bfloat16"),
        ("value", None, None),
        ("pointer", None, "float32"),
    ]


@pytest.mark.parametrize("prints", [False, True])
@pytest.mark.parametrize("leading", [0, 2, 3, 5])
def test_the_launchers_own_words_are_counted_from_the_block(tmp_path, leading, prints):
    cache(tmp_path, "A", b"binary", "f16")
    block = bytes(8 * leading) + struct.pack("<Qi4xQf3i", 1 << 44, 7, 1 << 44, 2, 4, 1, 1)
    slots = triton_slots([tmp_path], "mix", lambda: b"binary", block + struct.pack("<Q", 0x7F00_1234_5678) * prints, 4)
    wanted = [None] * leading + ["float16", None, "float32"] if leading <= 3 else None
    assert (slots and [slot.dtype for slot in slots]) == wanted


def test_a_binary_that_serves_several_types_gets_only_those_that_they_share(tmp_path):
    for name, kind in (("A", "f16"), ("B", "bf16")):
        cache(tmp_path, name, b"binary", kind)
    block = struct.pack("<Qi4xQf3i", 1 << 44, 7, 1 << 44, 2, 4, 1, 1)
    slots = triton_slots([tmp_path], "mix", lambda: b"binary", block, 4)
    assert [(slot.name, slot.dtype) for slot in slots] == [("x_ptr", None), (None, None), (None, "float32")]
