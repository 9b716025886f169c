"""`--source` on operators, whose sources count on what the vendor's build supplies."""

import shutil
import struct
import sys

import numpy as np
import pytest

import msdump
from msdump._errors import CannotReplay, MsdumpError

HASH = "0123456789abcdef" * 2
RESERVED_WORKSPACE = 16 << 20

FILES = {
    "older/op_host/shift_tiling.h": """
        #include "register/tilingdata_base.h"
        namespace optiling {
        constexpr int kSides = 2;
        BEGIN_TILING_DATA_DEF(Inner)
        TILING_DATA_FIELD_DEF(int16_t, by);
        END_TILING_DATA_DEF;
        BEGIN_TILING_DATA_DEF(ShiftTiling)
        TILING_DATA_FIELD_DEF(uint8_t, count);
        TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
        TILING_DATA_FIELD_DEF_ARR(int32_t, kSides, sides);
        END_TILING_DATA_DEF;
        BEGIN_TILING_DATA_DEF(OtherTiling)
        TILING_DATA_FIELD_DEF(int64_t, unrelated);
        END_TILING_DATA_DEF;
        REGISTER_TILING_DATA_CLASS(ShiftLeftBy, ShiftTiling)
        REGISTER_TILING_DATA_CLASS(Other, OtherTiling)
        }
        """,
    "older/op_kernel/shift.cpp": """
        #include "kernel_operator.h"
        #include "kernel_tiling/kernel_tiling.h"
        #include "lib/matmul_intf.h"
        #include "adv_api/math/sin.h"
        #include "kernel_utils.h"
        static_assert(likely(sizeof(float16_t) + sizeof(float32_t) == 6));
        template <typename DTYPE_Y>
        __aicore__ inline void shift(GM_ADDR x, GM_ADDR y, const ShiftTiling* tiling, int side) {
            for (int i = 0; i < tiling->count; ++i)
                ((__gm__ DTYPE_Y*)y)[i] = ((__gm__ DTYPE_X*)x)[i] + tiling->inner.by * tiling->sides[side];
        }
        extern "C" __global__ __aicore__ void other(GM_ADDR x) {}
        extern "C" __global__ __aicore__ void shift_left_by(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
            GET_TILING_DATA(data, tiling);
        #if ORIG_DTYPE_X != DT_INT16
        #error x must be int16
        #endif
            if (TILING_KEY_IS(1)) shift<int32_t>(x, y, &data, 0);
            else if (TILING_KEY_IS(024UL)) shift<int32_t>(x, y, &data, 1);
            workspace[0] = 7;
            AscendC::GetUserWorkspace(workspace)[1] = 8;
        }
        """,
    "newer.cpp": """
        #include <math.h>
        #include "ascendc/host_api/tiling/template_argument.h"
        #define WIDE 40
        struct Plain { int32_t base; };
        struct Padded { int32_t skipped, base; };
        ASCENDC_TPL_ARGS_DECL(Sqrt,
            ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_INT64, ASCENDC_TPL_INPUT(0)),
            ASCENDC_TPL_UINT_DECL(mode, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_MIX, 1, 5, 6, WIDE),
            ASCENDC_TPL_BOOL_DECL(flag, 0, 1), );
        ASCENDC_TPL_SEL(
            ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16),
                ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, 6), ASCENDC_TPL_BOOL_SEL(flag, 0)),
            ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_INT64),
                ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, WIDE), ASCENDC_TPL_BOOL_SEL(flag, 1),
                ASCENDC_TPL_TILING_STRUCT_SEL(Padded)));
        template <typename T, uint32_t mode, bool flag>
        __global__ __aicore__ void sqrt(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
            REGISTER_TILING_DEFAULT(Plain);
            GET_TILING_DATA(data, tiling);
            const int32_t values[] = {sizeof(T), mode, flag, data.base, uint64_t(workspace) == 1 << 24, TILING_KEY_VAR};
            __builtin_memcpy(y, values, sizeof values);
        }
        """,
    "typed.cpp": "template <typename T, int N> __global__ void sized(__gm__ T* y) { *(int32_t*)y = sizeof(T) * N; }",
}
# As the device compiler mangles sized<half, 3>: a built-in type, and a pointer into an address space.
DEVICE_NAME = "_Z5sizedIDhLi3EEvPU3AS1T_"
NARROW_KEY, WIDE_KEY = 1 | 1 << 8, 9 | 2 << 8 | 1 << 10
SHIFT_TILING = struct.pack("<B7xh6x2i", 4, 10, 1, -1)
SESSION = """
    kernels:
      ShiftLeftBy:
        args:
          - {name: x, dtype: int16, shape: [4]}
          - {name: y, dtype: int32, shape: [4]}
          - {name: workspace}
          - {role: tiling}
    """
HEADER = "    tiling: {header: older/op_host/shift_tiling.h, struct: ShiftTiling}\n"


@pytest.fixture(scope="module")
def launches(shared_work):
    for name, text in FILES.items():
        shared_work.write(name, text)
    cc = ("sim", "cc", "-o")
    operator = f"--operator=ShiftLeftBy_{HASH}"
    shared_work.msdump(*cc, "older.o", "older/op_kernel/shift.cpp", operator, "-DDTYPE_X=int16_t")
    shared_work.msdump(*cc, "newer.o", "newer.cpp", f"--operator=Sqrt_{HASH}")
    shared_work.msdump(*cc, "typed.o", "typed.cpp", f"--entry={DEVICE_NAME}=sized<half, 3>")
    capture = shared_work.capture(
        f"""
        device = Device()
        device.binary = ok(acl.rt.binary_load_from_file("older.o", []))
        x, workspace = upload(array("h", [1, 2, 3, 4])), upload(bytes({RESERVED_WORKSPACE} + 32))
        for key in (1, 20):
            device.launch_host(f"ShiftLeftBy_{HASH}_{{key}}", x, upload(bytes(16)), workspace, Payload({SHIFT_TILING}))
        device.binary = ok(acl.rt.binary_load_from_file("newer.o", []))
        for key in ({NARROW_KEY}, {WIDE_KEY}):
            device.launch_host(f"Sqrt_{HASH}_{{key}}", upload(bytes(24)), 0, Payload(array("i", [70, 80])))
        device.binary = ok(acl.rt.binary_load_from_file("typed.o", []))
        device.launch_host("{DEVICE_NAME}", upload(bytes(4)))
        device.launch_host("{DEVICE_NAME}", upload(bytes(4)), 5, upload(bytes(64)))
        ok(device.sync())
        """,
        config=SESSION,
    )
    return list(capture.launches)


def numbers(arg):
    return np.frombuffer(arg.after().tobytes(), np.int32).tolist()


def test_older_style_gets_its_struct_key_types_and_workspace(launches):
    assert [numbers(launch.args[1]) for launch in launches[:2]] == [[11, 12, 13, 14], [-9, -8, -7, -6]]
    assert launches[0].args[2].after()[RESERVED_WORKSPACE:][:3].tolist() == [7, 8, 0]


def test_template_arguments_are_packed_into_the_key(launches):
    assert numbers(launches[2].args[0]) == [2, 6, 0, 70, 1, NARROW_KEY]
    assert numbers(launches[3].args[0]) == [8, 40, 1, 80, 1, WIDE_KEY]


@pytest.mark.parametrize(
    ("number", "source"),
    [(1, "older/op_kernel/shift.cpp"), (2, "newer.cpp"), (3, "newer.cpp"), (4, "typed.cpp")],
)
def test_source_replays_with_no_options(shared_work, launches, number, source):
    assert msdump.replay(launches[number], source=shared_work.folder / source).verdict == "identical"


def test_entry_overrules_the_captured_name(shared_work, launches):
    source = shared_work.folder / "typed.cpp"
    assert msdump.replay(launches[4], source=source, entry="sized<int16_t, 3>").verdict == "identical"
    assert msdump.replay(launches[4], source=source, entry="sized<float, 3>").verdict == "different"


def test_tiling_struct_comes_from_the_signature_or_the_capture(shared_work, launches, tmp_path):
    alone = shutil.copy(shared_work.folder / "older/op_kernel/shift.cpp", tmp_path)
    with pytest.raises(MsdumpError, match=r"shift\.cpp:\d+: GET_TILING_DATA needs the operator's tiling struct"):
        msdump.replay(launches[0], source=alone)
    config = shared_work.write("header.yaml", SESSION + HEADER)
    assert "identical" in shared_work.msdump("replay", "capture", "0:0", "--source", alone, "-c", config)
    command = shared_work.folder / "script.py"
    shared_work.msdump("run", "--sim", "-c", config, "-o", "with-layout", "--", sys.executable, command)
    assert "identical" in shared_work.msdump("replay", "with-layout", "0:0", "--source", alone)


@pytest.mark.parametrize(
    ("number", "text", "message"),
    [
        (4, "void k(GM_ADDR y, int more) {}", r"(?s)takes 12 bytes.*gave 8.*k\(uint8_t\* y, int more\).*\(pointer y\)"),
        (5, "void k(GM_ADDR y) {}", r"(?s)takes 8 bytes.*gave 24.*\(pointer y, 8-byte value, pointer\)"),
        (5, "void k(GM_ADDR y, GM_ADDR z, GM_ADDR w) {}", "z is a pointer, but the launch has the number 0x5"),
        (5, "void k(int y, int64_t z, GM_ADDR w) {}", "y is a value of 4 bytes, but the launch has a pointer"),
        (4, "void a() {}\n__global__ void b() {}", "several other entries: a, b. Choose one with --entry"),
        (4, "void k(GM_ADDR y) { TILING_KEY_IS(1); }", "give -DTILING_KEY_VAR=N"),
        (0, "void k(GM_ADDR y) { TILING_KEY_IS(2); }", "has the tiling key 1, .* only has code for 2"),
    ],
)
def test_source_that_does_not_fit(work, launches, number, text, message):
    with pytest.raises(CannotReplay, match=message):
        msdump.replay(launches[number], source=work.write("k.cpp", f"__global__ {text}"))


def test_key_that_the_declaration_cannot_give(shared_work, launches):
    with pytest.raises(CannotReplay, match="cannot produce the tiling key 769"):
        msdump.replay(launches[2], source=shared_work.folder / "newer.cpp", defines=[f"TILING_KEY_VAR={1 | 3 << 8}"])
