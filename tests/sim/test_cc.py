"""Building kernels: which entries are found, how they get their arguments, and what is refused."""

import io
import struct
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from msdump._build import trust
from msdump._build.compiler import Options, compile_kernel, compile_kernels
from msdump._errors import MsdumpError
from support.direct_kernel import launch

ENTRIES = r"""
#include "kernel_operator.h"

#define MADE_BY_MACRO(number) extern "C" __global__ __aicore__ void made_##number(int* x) { *x = number; }
extern "C" __global__ __aicore__ void declared_elsewhere(int* x);
extern "C" void helper(int* x) { *x = -1; }
// __global__ void in_a_comment(int* x) {}

extern "C" __global__ __aicore__ void plain(int* x) { *x = 0; }
__global__ __aicore__ void mangled(int* x) { *x = 1; }
MADE_BY_MACRO(2)
namespace outer::inner {
extern "C" __global__ void nested(int* x) { *x = 3; }
__global__ void out_of_line(int* x);
}
__global__ void outer::inner::out_of_line(int* x) { *x = 4; }
namespace { __global__ void anonymous(int* x) { *x = 5; } }
extern "C" __global__ void cos(int* x) { *x = 6; }
extern "C" __global__ void abs(int* x) { *x = 7; }
int overloaded(float) { return 8; }
__global__ void overloaded(int* x) { *x = overloaded(0.f); }

struct Tiling { Tiling(int); uint8_t mode; int64_t total; };
__global__ void mixed(int64_t* out, int8_t a, uint16_t b, half c, double d, bool e, Tiling f, int8_t g) {
    const int64_t values[] = {a, b, int64_t(c), int64_t(d), e, f.mode, f.total, g};
    __builtin_memcpy(out, values, sizeof values);
}
"""
NUMBERED = ["plain", "mangled", "made_2", "nested", "out_of_line", "anonymous", "cos", "abs", "overloaded"]
MIXED_VALUES = (-1, 2, 3, 4, True, 6, 2**40, -8)
MIXED_SCALARS = struct.pack("<b3xH2xe6xd?7xB7xqb", *MIXED_VALUES)

TRIVIAL = "__global__ void trivial() {}\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("entries")
    (folder / "entries.cpp").write_text(ENTRIES)
    return folder / "entries.o", compile_kernel(folder / "entries.cpp", folder / "entries.o")


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "kernel.cpp"
    path.write_text(TRIVIAL)
    return path


def test_every_entry_is_found_and_nothing_else_is_exported(built):
    kernel, names = built
    assert sorted(names) == sorted([*NUMBERED, "mixed"])
    symbols = ELFFile(io.BytesIO(kernel.read_bytes())).get_section_by_name(".dynsym").iter_symbols()
    exported = {symbol.name for symbol in symbols if symbol.name and symbol["st_shndx"] != "SHN_UNDEF"}
    assert exported == {f"msdump_entry_{name}" for name in names}


@pytest.mark.parametrize(("number", "name"), list(enumerate(NUMBERED)))
def test_each_name_runs_its_own_function(built, number, name):
    assert launch(built[0], name, b"\xff" * 4).buffers == [struct.pack("i", number)]


def test_object_needs_only_the_c_library_and_has_debug_information(built):
    elf = ELFFile(io.BytesIO(built[0].read_bytes()))
    needed = [tag.needed for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")]
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]
    assert elf.get_section_by_name(".debug_line") is not None


@pytest.mark.parametrize("trailing", [b"", b"\xee" * 23])
def test_parameters_are_aligned_to_at_least_four_bytes(built, trailing):
    outcome = launch(built[0], "mixed", bytes(64), scalars=MIXED_SCALARS + trailing)
    assert struct.unpack("8q", outcome.buffers[0]) == MIXED_VALUES


def test_short_argument_block_fails_with_both_sizes(built):
    outcome = launch(built[0], "mixed", bytes(64), scalars=MIXED_SCALARS[:-1])
    assert outcome.fault == "the kernel takes 57 bytes of arguments, but the launch gave 56"


def test_awkward_paths_and_text_with_defines_and_includes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = Path('-it\'s a "核函数", $x')
    (folder / "more headers").mkdir(parents=True)
    (folder / "beside.h").write_text("#define BESIDE 1\n")
    (folder / "more headers" / "far.h").write_text("#define FAR 20\n")
    lines = ["#include <far.h>", '#include "beside.h"', "__global__ void sum(T* x) { // 加"]
    lines += ["*x = BESIDE + FAR + \\", "N + FLAG; }"]
    (folder / "加 法.asc").write_text("\r\n".join(lines), encoding="utf-8-sig")
    output = folder / "new" / "folders" / "加 法.o"

    names = compile_kernel(
        folder / "加 法.asc",
        output,
        defines=["T=int32_t", "N=(100 * 3)", "FLAG"],
        include_dirs=[folder / "more headers"],
    )

    assert names == ["sum"]
    assert list(output.parent.iterdir()) == [output]
    assert launch(output, "sum", bytes(4)).buffers == [struct.pack("i", 322)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("void helper() {}", "defines no kernel entry"),
        ("template <int> __global__ void k() {}", "a template that is never instantiated.*--entry"),
        ("#if __NPU_ARCH__ == 3510\n__global__ void k() {}\n#endif", "only for the Ascend 950"),
        ("__global__ void k() {\n#if __NPU_ARCH__ == 3510\nf();\n#endif\n}", "k has code only for the Ascend 950"),
        (
            "template <class, class> void f();\n__global__ void k() { f<DTYPE_Y, DTYPE_X>(); }",
            "-DDTYPE_X=half -DDTYPE_Y",
        ),
        ("\n__global__ void k() { misspelt(); }", r"kernel\.cpp:2:.*misspelt"),
        ("void absent();\n__global__ void k() { absent(); }", r"(?s)absent.*must define everything that it uses"),
        ('#include "absent.h"', r"(?s)absent\.h.*with -I"),
        ("__global__ void k() {}\nvoid host() { k<<<1, 0, 0>>(); }", r"kernel\.cpp:2: write a launch as"),
        ("__global__ int x;", r"kernel\.cpp:1: __global__ must be on a function"),
        ("__global__ void k() {", r"kernel\.cpp:1: this \{ is never closed"),
        ("#error no good\n__global__ void k() {}", "no good"),
        ("__global__ void k(GM_ADDR t) { GET_TILING_DATA(d, t); }", r"kernel\.cpp:1: .*--tiling-header"),
        ("__global__ void k() { DTYPE_X x; }", "-DDTYPE_X=half"),
        ("#if ORIG_DTYPE_X == DT_FLOAT\n#endif\n__global__ void k() {}", "-DDTYPE_X=half"),
    ],
)
def test_failed_build_says_why_and_keeps_the_old_output(source, text, message):
    source.write_text(text)
    output = source.with_suffix(".o")
    output.write_bytes(b"old")
    with pytest.raises(MsdumpError, match=message):
        compile_kernel(source, output)
    assert output.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("AscendC::Absent(t, t, t, {}); AscendC::Missing(t);", r"Absent is not simulated \(nor Missing\)"),
        ("AscendC::MicroAPI::RegTensor<T> r;", "MicroAPI exists only on the Ascend 950"),
        ("using namespace AscendC; Absent(t, t);", "Absent is neither declared nor simulated"),
        ("TPipe pipe;", "write AscendC::TPipe"),
        ("AscendC::Add(t, t);", "no simulated form of Add takes these arguments"),
        ("AscendC::Add(t, t, t, 1);", "Add takes only"),
    ],
)
def test_call_outside_the_subset_is_refused_in_one_line(source, statement, message):
    source.write_text(
        f"template <typename T> void use(AscendC::LocalTensor<T> t) {{\n{statement}\n}}\n"
        "__global__ void k() { use<double>({}); }"
    )
    with pytest.raises(MsdumpError, match=rf"^\S*kernel\.cpp:2: .*{message}[^\n]*$"):
        compile_kernel(source, source.with_suffix(".o"))


def test_each_key_keeps_its_own_copy_of_an_inline_function(source):
    source.write_text(
        "[[gnu::noinline]] inline int key() { return TILING_KEY_VAR; }\n"
        "__global__ void k(int* x) { if (TILING_KEY_IS(3) || TILING_KEY_IS(0x10)) *x = key(); }"
    )
    output = source.with_suffix(".o")
    assert compile_kernel(source, output) == ["k_3", "k_16"]
    assert [launch(output, f"k_{key}", bytes(4)).buffers[0][0] for key in (3, 16)] == [3, 16]


def test_rewritten_text_keeps_its_line_numbers(source):
    gap = "\n" * 20
    source.write_text(
        f"__global__ void k(int);\nvoid host() {{ k<<<1,{gap}0, 0>>>(\n1); }}\n__global__ void k(int) {{ wrong; }}"
    )
    with pytest.raises(MsdumpError, match=r"kernel\.cpp:24: 'wrong'"):
        compile_kernel(source, source.with_suffix(".o"))


def test_long_compiler_output_is_cut(source):
    source.write_text("__global__ void k() {" + "".join(f"unknown{number};\n" for number in range(100)) + "}")
    with pytest.raises(MsdumpError, match=r"(?s)unknown0.*and \d+ more") as error:
        compile_kernel(source, source.with_suffix(".o"))
    assert len(str(error.value).splitlines()) < 10


@pytest.mark.parametrize(
    ("compiler", "message"),
    [
        ("no-such-compiler -O2", "no-such-compiler was not found: install g"),
        ("g++ 'unclosed", "CXX is not a valid command"),
        ("false", "false ended with status 1"),
    ],
)
def test_unusable_compiler(source, monkeypatch, compiler, message):
    monkeypatch.setenv("CXX", compiler)
    with pytest.raises(MsdumpError, match=message):
        compile_kernel(source, source.with_suffix(".o"))


@pytest.mark.parametrize(
    ("source_name", "output_name", "message"),
    [
        ("absent.cpp", "kernel.o", "absent.cpp is not a file"),
        ("kernel.cpp", ".", "is not a regular file"),
        ("kernel.cpp", "kernel.cpp", "would overwrite the source"),
        ("kernel.cpp", "kernel.cpp/kernel.o", "cannot write"),
    ],
)
def test_unusable_path(source, source_name, output_name, message):
    with pytest.raises(MsdumpError, match=message):
        compile_kernel(source.parent / source_name, source.parent / output_name)
    assert source.read_text() == TRIVIAL


@pytest.mark.parametrize("define", ["", "=1", "two words"])
def test_malformed_define(source, define):
    with pytest.raises(MsdumpError, match="write -DNAME or -DNAME=VALUE"):
        compile_kernel(source, source.with_suffix(".o"), defines=[define])


def test_only_the_bytes_that_were_built_are_trusted(built):
    binary = built[0].read_bytes()
    assert trust.is_trusted(binary)
    assert not trust.is_trusted(binary + b"\0")


def test_throwaway_build_is_not_trusted(source):
    compile_kernel(source, source.with_suffix(".o"), trusted=False)
    assert not trust.is_trusted(source.with_suffix(".o").read_bytes())


def test_unwritable_state_folder_does_not_fail_the_build(source, monkeypatch):
    # A file in its place stops root too, which permissions would not.
    monkeypatch.setenv("XDG_STATE_HOME", str(source))
    monkeypatch.setattr(trust, "_spare_folder", lambda: source / "spare")
    assert compile_kernel(source, source.with_suffix(".o")) == ["trivial"]
    assert not trust.is_trusted(source.with_suffix(".o").read_bytes())


def test_trusted_hashes_are_private(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    folder = tmp_path / "msdump" / "built"
    folder.mkdir(parents=True)
    folder.chmod(0o777)
    trust.remember(b"abc")
    assert folder.stat().st_mode & 0o777 == 0o700
    [marker] = folder.iterdir()
    assert marker.name == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def test_plain_entry_may_share_its_name_and_parameters_with_a_template(tmp_path):
    source = tmp_path / "roll.cpp"
    source.write_text(
        "template <int kMode> __global__ void roll(int* x) { *x = kMode; }\n"
        'extern "C" __global__ void roll(int* x) { *x = 9; }\n'
    )
    compile_kernels([source], tmp_path / "roll.o", Options(entries=["plain=roll"]), trusted=False)
    assert launch(tmp_path / "roll.o", "plain", bytes(4)).buffers == [bytes([9, 0, 0, 0])]
