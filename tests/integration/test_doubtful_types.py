"""A type that comes from a kernel's code never makes a wrong result close, and damaged DWARF never hangs."""

import io
import struct

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import msdump
from msdump._arguments.kernel_parameters import typed_parameters
from msdump._kernel.elf import read_kernel_file
from msdump.testing import Case, assert_cases

ENTRIES = """
    hidden(__gm__ float* x) { ((__gm__ int32_t*)(uint64_t)x)[1] = INDEX; }

    using AscendC::GlobalTensor;
    struct Sorter {
        GlobalTensor<float> pairs, keys;
        __aicore__ void Init(GM_ADDR first, GM_ADDR second) {
            pairs.SetGlobalBuffer((__gm__ float*)first);
            keys.SetGlobalBuffer((__gm__ float*)second);
        }
        __aicore__ void Run() { pairs[8].ReinterpretCast<int32_t>().SetValue(0, keys.GetValue(0)); }
    };
    extern "C" __global__ __aicore__ void recast(GM_ADDR member, GM_ADDR kept, GM_ADDR address, GM_ADDR pointer) {
        Sorter sorter;
        sorter.Init(member, kept);
        sorter.Run();
        GlobalTensor<float> tensor;
        tensor.SetGlobalBuffer((__gm__ float*)address);
        *(__gm__ int32_t*)tensor.GetPhyAddr() = 1;
        __gm__ float* values = (__gm__ float*)pointer;
        __gm__ int32_t* indices = (__gm__ int32_t*)(values + 8);
        *indices = 1;
    }
"""


@pytest.fixture(scope="module")
def image(shared_work):
    shared_work.msdump("sim", "cc", shared_work.kernel_source("k.cpp", ENTRIES), "-DINDEX=-7", "-o", "k.o")
    return (shared_work.folder / "k.o").read_bytes()


def types_in(image):
    return {each.name: each.dtype for each in typed_parameters(image, read_kernel_file(image).entries["recast"])}


def test_memory_that_is_used_as_a_second_type_gets_none(image):
    assert types_in(image) == {"member": None, "kept": "float32", "address": None, "pointer": None}


@pytest.mark.usefixtures("image")
def test_integers_in_a_tensor_of_floats_are_not_close(shared_work):
    script = shared_work.script('d = Device(); d.launch_host("hidden", floats(range(8))); d.sync()')
    shared_work.msdump("run", "--sim", "-o", "c", "--", *script, env={"TOOLBOX": str(shared_work.folder / "k.o")})
    launch, source = msdump.Capture(shared_work.folder / "c").launch(), shared_work.folder / "k.cpp"
    assert launch.args["x"].dtype == "float32"
    for result in (
        msdump.replay(launch, source=source, defines=["INDEX=-8"]),
        msdump.replay(launch, model=writing(5), reference=writing(6)),
    ):
        assert (result.verdict, "look like integers" in result.reason) == ("unchecked", True)


def test_why_shows_what_a_raw_pointer_writes_as_a_float(shared_work):
    source = shared_work.kernel_source("raw.cpp", "raw(__gm__ float* x, __gm__ float* y) { y[0] = 3 * x[0]; }")
    case = Case({"x": np.float32([0.5])}, {"y": np.float32([1])})
    with pytest.raises(AssertionError):
        assert_cases(source, case, output=shared_work.folder / "raw")
    assert [step.value for step in msdump.replay(shared_work.folder / "raw").why.steps] == ["1.5", "1.5", "0.5"]


def writing(index):
    def model(x):
        x.view("i4")[1] = index

    return model


def test_entries_that_lead_in_a_circle_end_the_reading(image):
    elf = ELFFile(io.BytesIO(image))
    start, damaged = elf.get_section_by_name(".debug_info")["sh_offset"], bytearray(image)
    for unit in elf.get_dwarf_info().iter_CUs():
        for die in unit.get_top_DIE().iter_children():
            if sibling := die.attributes.get("DW_AT_sibling"):
                struct.pack_into("<I", damaged, start + sibling.offset, die.offset - unit.cu_offset)
    if damaged == image:
        pytest.skip("this compiler writes no links between siblings")
    assert set(types_in(bytes(damaged)).values()) == {None}


def test_a_section_that_claims_gigabytes_is_not_read(image):
    elf, damaged = ELFFile(io.BytesIO(image)), bytearray(image)
    header = elf["e_shoff"] + elf["e_shentsize"] * elf.get_section_index(".debug_line")
    no_bits = 8
    struct.pack_into("<I", damaged, header + 4, no_bits)
    struct.pack_into("<Q", damaged, header + 32, 1 << 29)
    assert set(types_in(bytes(damaged)).values()) == {None}
