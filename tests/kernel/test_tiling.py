import struct
import subprocess
import sys

import msgspec
import pytest

from msdump._errors import MsdumpError
from msdump._tiling.compiler import STAND_INS
from msdump._tiling.header import read_layout
from msdump._tiling.layout import MAX_DEPTH, Bits, Layout, Member, decode, flatten

PLAIN = """
#include <array>
#include "kernel_tiling/kernel_tiling.h"
namespace ops::detail {
enum class Mode : int16_t { kBack = -2 };
typedef uint16_t Pair[2];
struct Item { int8_t n; float scale; };
struct Base { uint8_t version; uint32_t rows; };
#pragma pack(push, 1)
struct Tight { uint8_t flag; uint64_t count; uint8_t low : 5; uint32_t across : 30; };
#pragma pack(pop)
struct Tiling : Base {
    static constexpr int kNotStored = 1;
    bool enabled;
    alignas(16) Mode mode;
    Item items[3];
    Pair grid[3];
    Tight tight;
    int delta : 4;
    unsigned : 2;
    unsigned wide : 17;
    union { uint32_t word; uint8_t bytes[4]; };
    std::array<double, 2> bounds;
    half epsilon;
    bfloat16_t alpha;
    GM_ADDR table;
};
}
"""

FILL = """
#include <cstdio>
int main() {
    using namespace ops::detail;
    static Tiling t;
    t.version = 1; t.rows = 2; t.enabled = true; t.mode = Mode::kBack; t.items[2] = {-3, 0.5F}; t.grid[2][0] = 4;
    t.tight = {5, 1ULL << 40, 6, 1U << 29}; t.delta = -7; t.wide = 70000; t.word = 0x0100; t.bounds = {1.5, -2};
    t.epsilon = 0.25; t.alpha = -3; t.table = reinterpret_cast<uint8_t*>(0x1000);
    std::fwrite(&t, sizeof t, 1, stdout);
}
"""

MACROS = """
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"
#pragma pack(1)
namespace optiling {
constexpr int kCores = 3;
struct AddCompileInfo { uint32_t cores; platform_ascendc::SocVersion soc; };
ge::graphStatus Tile(gert::TilingContext* context);
BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint16_t, rows);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)
BEGIN_TILING_DATA_DEF(AddTilingData)
TILING_DATA_FIELD_DEF(uint8_t, flag)
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner)
TILING_DATA_FIELD_DEF(uint8_t, after)
TILING_DATA_FIELD_DEF_ARR(uint32_t, kCores, sizes)
TILING_DATA_FIELD_DEF(int8_t, odd)
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube)
TILING_DATA_FIELD_DEF(float, last)
END_TILING_DATA_DEF
REGISTER_TILING_DATA_CLASS(Add, AddTilingData)
}
"""


@pytest.fixture
def layout_in(tmp_path):
    def read(text, name=None, folders=()):
        (tmp_path / "tiling.h").write_text(text)
        return read_layout(tmp_path / "tiling.h", name, folders)

    return read


def test_a_plain_struct_decodes_to_what_a_program_stored_in_it(layout_in, work):
    layout = layout_in(PLAIN)
    source = work.write("fill.cpp", '#include "msdump_tiling/prelude.h"\n#include "tiling.h"' + FILL)
    data = subprocess.check_output([work.compile("fill", source, f"-I{STAND_INS}", compiler="g++")])

    assert (layout.name, layout.size) == ("Tiling", len(data))
    assert msgspec.json.decode(msgspec.json.encode(layout), type=Layout) == layout
    assert decode(layout, data) == {
        "version": 1,
        "rows": 2,
        "enabled": True,
        "mode": -2,
        "items": [{"n": 0, "scale": 0}, {"n": 0, "scale": 0}, {"n": -3, "scale": 0.5}],
        "grid": [[0, 0], [0, 0], [4, 0]],
        "tight": {"flag": 5, "count": 1 << 40, "low": 6, "across": 1 << 29},
        "delta": -7,
        "wide": 70000,
        "word": 0x0100,
        "bytes": [0, 1, 0, 0],
        "bounds": [1.5, -2],
        "epsilon": 0.25,
        "alpha": -3,
        "table": 0x1000,
    }
    fields = {field.path: field for field in flatten(layout)}
    assert (fields["items[2].n"].offset, fields["grid"].count, fields["alpha"].dtype) == (36, 6, "bfloat16")
    assert [path for path, field in fields.items() if field.is_pointer] == ["table"]
    assert decode(layout, data[:30])["items"] == [{"n": 0, "scale": 0}, {"n": 0}]
    assert decode(layout, data[:7]) == {"version": 1}


@pytest.mark.parametrize("name", [None, "Add"])
def test_the_macro_form_puts_structs_at_multiples_of_eight(layout_in, name):
    layout = layout_in(MACROS, name)
    offsets = {field.path: field.offset for field in flatten(layout)}
    expected = {"flag": 0, "inner.rows": 8, "after": 16, "sizes": 20, "odd": 32, "cube.M": 44, "last": 240}
    assert {path: offsets[path] for path in expected} == expected
    assert (layout.name, layout.size) == ("AddTilingData", 248)


def test_a_cpu_kernel_can_read_a_macro_struct(work):
    source = work.write(
        "kernel.cpp",
        """
        #include "register/tilingdata_base.h"
        BEGIN_TILING_DATA_DEF(Data) TILING_DATA_FIELD_DEF(uint32_t, total); END_TILING_DATA_DEF;
        static_assert(std::is_trivially_copyable_v<Data> && sizeof(Data) == 8);
        extern "C" __global__ __aicore__ void copy(GM_ADDR out, Data tiling) { *out = tiling.total; }
        """,
    )
    work.msdump("sim", "cc", source, "-o", "kernel.o")


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("typedef struct { int a; } Data;", None, {"a": 1}),
        ("template <int N> struct Row { int a[N]; }; using Data = Row<2>;", None, {"a": [1, 2]}),
        ("namespace n { typedef struct { int a; } Data; }", None, {"a": 1}),
        ("namespace n { struct T { int a; }; using Data = T; }", "n::Data", {"a": 1}),
        ("template <int N> struct Row { int a[N]; };", "Row<1>", {"a": [1]}),
        ("namespace a { struct T { int x; }; } namespace b { struct T { int y; }; }", "b::T", {"y": 1}),
        ("struct B { int n; }; struct D : B { int n; };", None, {"base::n": 1, "n": 2}),
        ("typedef uint16_t half; struct T { half h; };", None, {"h": 1}),
    ],
)
def test_ways_to_name_a_struct(layout_in, text, name, values):
    assert decode(layout_in(text, name), struct.pack("<2i", 1, 2)) == values


def test_other_headers_come_from_the_include_folders(layout_in, work):
    text = '#include "limits_of_mine.h"\nstruct T { char a[kMost]; };'
    with pytest.raises(MsdumpError, match=r"limits_of_mine\.h: No such file.*include folders"):
        layout_in(text)
    folder = work.write("far away/limits_of_mine.h", "constexpr int kMost = 5;").parent
    assert layout_in(text, folders=[folder]).size == 5


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("struct AddTiling { int a; }; struct Other { int b; };", "addtilng", "the closest match is 'AddTiling'"),
        ("struct A { int a; }; struct B { int b; };", None, "set `struct` to one of A, B"),
        ("namespace a { struct T { int x; }; } namespace b { struct T { int y; }; }", "T", "one of a::T, b::T"),
        ("", None, "defines no struct"),
        ("struct T {\n  Unknown a;\n  Worse b;\n};", None, r"tiling\.h:2:3: 'Unknown' does not name a type"),
        ("struct T { long double a; };", None, r"T\.a has the type long double"),
        ("struct T { virtual void f() {} int a; }; T t;", None, "virtual"),
        ("struct T { char a[1 << 20]; };", None, "more than 262144 values"),
        ("struct T { int a; };", "T; int b", "not the name of a struct"),
    ],
)
def test_a_header_that_will_not_do_gets_one_line(layout_in, text, name, message):
    with pytest.raises(MsdumpError, match=message) as caught:
        layout_in(text, name)
    assert "\n" not in str(caught.value)


def test_a_missing_header_or_compiler_is_named(layout_in, tmp_path, monkeypatch):
    with pytest.raises(MsdumpError, match=r"absent\.h is not a file"):
        read_layout(tmp_path / "absent.h", None)
    monkeypatch.setenv("CXX", str(tmp_path / "absent++"))
    with pytest.raises(MsdumpError, match="needs a C"):
        layout_in("struct T { int a; };")


def nested(depth, shape=()):
    layout = Layout("T", 0)
    for _ in range(depth):
        layout = Layout("T", 0, (Member("a", 0, layout, shape),))
    return layout


@pytest.mark.parametrize(
    "layout",
    [
        nested(MAX_DEPTH),
        nested(8, (1000,)),
        Layout("T", -1),
        Layout("T", 8, (Member("a", -1, "int8"),)),
        Layout("T", 8, (Member("a", 6, "int32"),)),
        Layout("T", 8, (Member("a", 0, "object"),)),
        Layout("T", 8, (Member("a", 0, "int8", (1 << 60, 0)),)),
        Layout("T", 8, (Member("a", 0, "int8", is_pointer=True),)),
        Layout("T", 8, (Member("a", 0, "int8", bits=Bits(-1, 0)),)),
    ],
)
def test_a_damaged_layout_is_refused(layout):
    with pytest.raises(MsdumpError, match="cannot use the tiling struct"):
        decode(layout, bytes(8))
    with pytest.raises(MsdumpError, match="cannot use the tiling struct"):
        flatten(layout)


def test_what_recording_needs_loads_without_numpy():
    code = "import sys, msdump._kernel.catalog, msdump._tiling.header; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
