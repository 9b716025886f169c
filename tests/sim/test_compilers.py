"""What g++ and clang are given of a source, and that both give the same kernel."""

import os
import shutil
import struct
import subprocess

import pytest

from msdump import _cxx
from msdump._build.compiler import compile_kernel
from msdump._build.core_types import CUBE, MIX, VECTOR, Cores, cores_in_metadata, declared_cores
from msdump._build.entries import find_entries
from msdump._build.neighbours import preprocess_among
from msdump._build.preprocessing import MissingHeader, preprocess
from msdump._build.reachable import select
from msdump._errors import MsdumpError
from msdump._kernel.elf import read_kernel_file
from support.direct_kernel import launch

needs_clang = pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang")

EXTENSION = """
#include <pybind11/pybind11.h>
#include <torch/extension.h>
#include "torch_npu/csrc/core/npu/NPUStream.h"
namespace py = pybind11;
using namespace at;
constexpr int kStep = 3;
__global__ __aicore__ void step(__gm__ int32_t* x) { *x += kStep; }
namespace ops {
static const auto kOptions = torch::TensorOptions();
struct Step : torch::autograd::Function<Step> { static at::Tensor forward(at::Tensor x); };
at::Tensor step(const at::Tensor& x) {
    ::step<<<1, nullptr, c10_npu::getCurrentNPUStream().stream(false)>>>((int32_t*)x.data_ptr());
    return x;
}
}
TORCH_LIBRARY(ops, m) { m.def("step(Tensor x) -> Tensor"); }
PYBIND11_MODULE(ops, m) { m.def("step", &ops::step); }
"""

DECLARATIONS = """
namespace outer { inline namespace inner {
template <typename T, bool kWide = (sizeof(T) > 2)> struct Kept { Kept(); void Run(); T a, b; static T shared; };
template <typename T, bool kWide> Kept<T, kWide>::Kept() : a{1}, b{kept_by_member} {}
template <typename T, bool kWide> void Kept<T, kWide>::Run() { kept_helper<T>(); }
template <typename T> struct Dropped { void Run(); };
template <typename T> void Dropped<T>::Run() { dropped_helper(); }
}}
extern "C" { int dropped_first = 1, dropped_second[2] = {1, 2}; int other = 0, kept_second = 2; }
const auto dropped_lambda = [](int x) { return x; };
typedef struct { int x; } KeptAlias;
enum { kAlways };
bool operator==(KeptAlias, KeptAlias) { return kept_by_operator; }
template <> void kept_helper<int>() { kept_by_specialisation; }
void (*kept_pointer)(int) = nullptr;
std::vector<int> dropped_function(int x = 1) noexcept { return {}; }
int kept_state, kept_declared(int x);
int dropped_declared(const char* name);
int dropped_declared(const char* name) { return kept_state; }
static KeptSetter kept_setter(&kept_state);
ASCENDC_TPL_SEL()
__global__ void k() { outer::Kept<int>().Run(); kept_second; kept_state; }
"""

# Each line of the entry would still compile if what it relies on were dropped, and give another number.
UNNAMED = """
#include <algorithm>
struct Unused {
#pragma pack(1)
};
struct Packed { char a; int b; };
#pragma pack()
int table[1];
struct Filler { Filler() { table[0] = 2; } } filler;
template <int N> void choose(int* x, long) { *x = -1; }
template <int N> std::enable_if_t<N >= 4> choose(int* x, int) { *x = 3; }
template <int N> void pick(int* x, long) { *x = -1; }
template <int N> std::conditional_t<N < 4, void, void> pick(int* x, int) { *x = 4; }
namespace traits { template <typename T> struct Of { static constexpr int kValue = -1; }; }
template <> struct traits::Of<int> { static constexpr int kValue = 5; };
namespace traits { struct Tag {}; template <typename T> int value(Tag, T) { return Of<T>::kValue; } }
struct Swapped { int value; };
void swap(Swapped& left, Swapped&) { left.value = 6; }
template <> constexpr bool std::is_signed_v<Swapped> = true;
__global__ void k(int* x) {
    x[0] = sizeof(Packed) - 4;
    x[1] = table[0];
    choose<4>(x + 2, 0);
    pick<4>(x + 3, 0);
    x[4] = value(traits::Tag(), 0);
    Swapped both[2] = {};
    std::iter_swap(both, both + 1);
    x[5] = both[0].value;
    x[6] = std::is_signed_v<Swapped> ? 7 : -1;
}
"""

# g++ refuses a specialisation inside a class.
ONLY_FOR_CLANG = """
struct Kernel {
    template <int kKey> [[gnu::noinline]] static int Get() { return TILING_KEY_VAR; }
    template <> [[gnu::noinline]] int Get<1>() { return 10 * TILING_KEY_VAR + (g_coreType == AscendC::AIC); }
};
__global__ __mix__(1, 1) void k(__gm__ int32_t* x) {
    if (TILING_KEY_IS(3) || TILING_KEY_IS(4)) x[16 * (g_coreType == AscendC::AIC)] = Kernel::Get<1>();
}
"""


@pytest.fixture
def source(tmp_path):
    return tmp_path / "kernel.cpp"


@pytest.fixture
def compiler_runs(tmp_path, monkeypatch):
    """The command lines of all compilers since the last look, except those that only preprocess."""
    log, folder = tmp_path / "log", tmp_path / "bin"
    folder.mkdir()
    for name in filter(shutil.which, ("g++", "clang++")):
        (folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >> "{log}"\nexec {shutil.which(name)} "$@"\n')
        (folder / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.delenv("CXX", raising=False)

    def take():
        lines = log.read_text().splitlines()
        log.unlink()
        return [line for line in lines if not line.endswith((" -E", " --version"))]

    return take


def test_kernel_beside_torch_code_needs_none_of_its_headers(source):
    source.write_text(EXTENSION)
    compile_kernel(source, source.with_suffix(".o"))
    assert launch(source.with_suffix(".o"), "step", struct.pack("i", 4)).buffers == [struct.pack("i", 7)]


def test_declarations_are_kept_if_a_name_leads_to_them(source):
    source.write_text(DECLARATIONS)
    unit = preprocess(source, [], [])
    words = select(unit, ["k"]).words
    assert {word for word in unit.words if word.lower().startswith("kept")} | {"kAlways"} <= words
    assert not [word for word in words if word.lower().startswith("dropped")]


def test_declarations_that_act_without_being_named_are_kept(source):
    source.write_text(UNNAMED)
    compile_kernel(source, source.with_suffix(".o"))
    assert struct.unpack("7i", launch(source.with_suffix(".o"), "k", bytes(28)).buffers[0]) == (1, 2, 3, 4, 5, 6, 7)


def test_overload_of_a_c_function_keeps_the_library_s_headers(source):
    source.write_text("int fabs(int x); __global__ void k(float* x) { *x = fabs(*x); } int main() {}")
    assert not select(preprocess(source, [], []), ["k"]).needs_no_headers


def test_whole_source_is_compiled_if_the_part_fails(source):
    source.write_text("""
        extern "C" int target() { return 3; }
        int other() __attribute__((alias("target")));
        __global__ void k(int* x) { *x = other(); }
        """)
    compile_kernel(source, source.with_suffix(".o"))
    assert launch(source.with_suffix(".o"), "k", bytes(4)).buffers == [struct.pack("i", 3)]


def test_program_may_use_device_functions_and_its_faults_name_the_core(work):
    (work.folder / "main.asc").write_text("""
        #include "acl/acl.h"
        struct Blocks { __aicore__ Blocks() { count = 1; } int count; } blocks;
        __global__ __cube__ void on_cube(int* x) { *x = 1; }
        __global__ __mix__(1, 2) void on_both(int* x) { *x = 1; }
        __global__ __vector__ void on_vector(int* x) { *x = 1; }
        int main(int, char** words) {
            aclrtStream stream;
            aclInit(nullptr), aclrtSetDevice(0), aclrtCreateStream(&stream);
            auto kernel = *words[1] == 'c' ? on_cube : *words[1] == 'm' ? on_both : on_vector;
            kernel<<<blocks.count, nullptr, stream>>>(nullptr);
            std::printf("%d", aclrtSynchronizeStream(stream));
        }
        """)
    work.msdump("sim", "cc", "main.asc", "-o", "main")
    runs = [subprocess.run([work.folder / "main", kind], capture_output=True, text=True) for kind in "cmv"]
    assert [run.stdout for run in runs] == ["507015", "507015", "507035"]


def test_object_tells_the_cores_that_its_kernels_use(source):
    source.write_text("""
        using namespace AscendC;
        __global__ __cube__ void on_cube() {}
        __global__ __mix__(1, 1) void on_both() {}
        __global__ void inferred(GM_ADDR x) { LocalTensor<half> tile(TPosition::A1, 0, 256); }
        __global__ __vector__ void plain() {}
        """)
    compile_kernel(source, source.with_suffix(".o"))
    entries = read_kernel_file(source.with_suffix(".o").read_bytes()).entries
    assert {name: (entry.core_type, entry.core_ratio) for name, entry in entries.items()} == {
        "on_cube": ("cube", None),
        "on_both": ("mix", (1, 1)),
        "inferred": ("cube", None),
        "plain": (None, None),
    }


def test_cache_that_cannot_take_empty_headers_is_passed_over(source, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    source.write_text('#include "adv_api/absent.h"\nint found;')
    preprocess(source, [], [])
    [folder] = (tmp_path / "cache" / "msdump" / "empty-headers").iterdir()
    shutil.rmtree(folder)
    folder.symlink_to(tmp_path / "nowhere")
    assert "found" in preprocess(source, [], []).words


@needs_clang
def test_clang_takes_over_and_each_key_and_core_keeps_its_own_code(source, compiler_runs):
    source.write_text(ONLY_FOR_CLANG)
    output = source.with_suffix(".o")
    assert compile_kernel(source, output) == ["k_3", "k_4"]
    results = [struct.unpack("i60xi", launch(output, f"k_{key}", bytes(68)).buffers[0]) for key in (3, 4)]
    assert results == [(30, 31), (40, 41)]
    assert {line.split()[0] for line in compiler_runs()} == {"g++", "clang++"}
    compile_kernel(source, output)
    assert compiler_runs() == []


def test_clang_with_no_library_does_not_hide_the_error(source, tmp_path, monkeypatch):
    broken = tmp_path / "clang++"
    broken.write_text("#!/bin/sh\necho clang version 15.0.0; echo \"x:1: error: 'cstdint' file not found\" >&2; exit 1")
    broken.chmod(0o700)
    monkeypatch.setattr(_cxx, "CLANG", str(broken))
    monkeypatch.delenv("CXX", raising=False)
    source.write_text("__global__ void k() { misspelt; }")
    with pytest.raises(MsdumpError, match="misspelt"):
        compile_kernel(source, source.with_suffix(".o"))


def test_headers_are_precompiled_at_their_fourth_use_and_a_damaged_copy_is_dropped(
    source, compiler_runs, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def build(number):
        source.write_text(f"__global__ void k(int* x) {{ *x = {number}; }}")
        compile_kernel(source, source.with_suffix(".o"))
        assert launch(source.with_suffix(".o"), "k", bytes(4)).buffers == [struct.pack("i", number)]
        return sum("c++-header" in line for line in compiler_runs())

    assert [build(number) for number in range(5)] == [0, 0, 0, 1, 0]
    [precompiled] = (tmp_path / "cache" / "msdump" / "preludes").glob("*.o")
    os.truncate(precompiled, precompiled.stat().st_size // 2)
    build(5)
    assert not precompiled.exists()


def test_core_type_comes_from_the_key_s_selection_then_from_the_binary(source):
    source.write_text("""
        #include "ascendc/host_api/tiling/template_argument.h"
        ASCENDC_TPL_ARGS_DECL(K, ASCENDC_TPL_UINT_DECL(MODE, 2, ASCENDC_TPL_UI_LIST, 5, 6, 7));
        #define MODE_IS(mode) ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, mode)
        ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIC_ONLY), MODE_IS(5)),
                        ASCENDC_TPL_ARGS_SEL(MODE_IS(6), ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIC_1_1)),
                        ASCENDC_TPL_ARGS_SEL(MODE_IS(7)));
        template <int MODE> __global__ void k() {}
        """)
    unit = preprocess(source, [], [])
    [entry] = find_entries(unit)
    built_for = cores_in_metadata("mix", (1, 2))
    assert [declared_cores(unit, entry, key, built_for) for key in range(3)] == [CUBE, Cores(1, 1), MIX]
    assert declared_cores(unit, entry, 2, cores_in_metadata("mix", None)) == VECTOR


def test_header_of_exactly_one_neighbour_is_found_by_its_plain_name(source, tmp_path):
    source.write_text('#include "shared.h"\n')
    neighbours = {name: tmp_path / name for name in "ab"}
    for folder in neighbours.values():
        folder.mkdir()
    (tmp_path / "a" / "shared.h").write_text("int found;")
    assert "found" in preprocess_among(neighbours, source, [], []).words
    (tmp_path / "b" / "shared.h").write_text("int other;")
    with pytest.raises(MissingHeader):
        preprocess_among(neighbours, source, [], [])
