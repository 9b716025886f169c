"""Sorts, transposes, compound calls, slices and raw built-ins against NumPy."""

import numpy as np
import pytest

from support import vector_calls as calls
from support.direct_kernel import build
from support.vector_calls import COUNT, Form, entry, in_every_form

HELPERS = r"""
template <typename T> T* raw(const LocalTensor<T>& tensor) { return (__ubuf__ T*)tensor.GetPhyAddr(); }
template <typename T> LocalTensor<uint32_t> words(const LocalTensor<T>& tensor) {
    return tensor.template ReinterpretCast<uint32_t>();
}
template <typename T> GlobalTensor<T> global(GM_ADDR memory) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((T*)memory);
    return tensor;
}
#define SIXTEEN(...) for (int i = 0; i < 16; ++i) __VA_ARGS__
#define GLOBAL_ENTRY(name, ...)                                       \
    __global__ void name(GM_ADDR memory, Form*) {                     \
        LocalTensor<float> d(TPosition::VECCALC, 0, 2048);            \
        auto out = global<float>(memory), in = out[2048];             \
        DataCopy(d, out, 2048);                                       \
        __VA_ARGS__;                                                  \
    }
"""
CASES = {}


def case(body, *dtypes, result=None):
    """The model changes `d` as `body` should. Before that, `a` holds small whole numbers with many ties."""

    def add(model):
        for dtype in dtypes:
            CASES[f"{model.__name__}_{dtype}_{len(CASES)}"] = (body, dtype, result or dtype, model)
        return model

    return add


def records(scores, indices):
    order = np.argsort(-scores, kind="stable")
    both = np.zeros((len(scores), 2), np.uint32)
    both[:, 0], both[:, 1] = scores.view(f"u{scores.itemsize}")[order], indices[order]
    return both.ravel().view(scores.dtype)


def put(d, values, start=0):
    d[start : start + values.size] = values.ravel()


@case("Sort32(d, a, words(b), 3)", "float16", "float32")
@case("vbitsort(raw(d), raw(a), raw(words(b)), 3)", "float32")
def sort(d, a, b):
    put(d, np.concatenate([records(a[at : at + 32], b.view(np.uint32)[at : at + 32]) for at in (0, 32, 64)]))


# Eight sorted lists of 32 records, in the second half of b.
LISTS = """constexpr int n = 256 / sizeof(T); auto s = b[16 * n]; Sort32(s, a, words(b), 8);
    MrgSortSrcList<T> lists(s, s[n], s[2 * n], s[3 * n]);"""


@case(LISTS + "uint16_t sizes[] = {32, 32, 32, 32}; MrgSort(d, lists, {sizes, false, 15, 2})", "float16", "float32")
@case(
    LISTS + "T* p[4]; for (int i = 0; i < 4; ++i) p[i] = raw(s[i * n]); vmrgsort4(raw(d), p, 0x20002000200020, 0xf02)",
    "float32",
)
def merge(d, a, b):
    put(d, np.concatenate([records(a[at : at + 128], b.view(np.uint32)[at : at + 128]) for at in (0, 128)]))


@case(
    LISTS
    + """uint16_t sizes[] = {20, 7, 31, 9}, c[4]; MrgSort(d, lists, {sizes, true, 7, 1});
    GetMrgSortResult(c[0], c[1], c[2], c[3]); for (int i = 0; i < 4; ++i) d.SetValue(500 + i, c[i])""",
    "float32",
)
def merge_until_a_list_ends(d, a, b):
    sizes = [20, 7, 31]
    places = np.concatenate(
        [32 * n + np.argsort(-a[32 * n : 32 * n + 32], kind="stable")[: sizes[n]] for n in range(3)]
    )
    places = places[np.argsort(-a[places], kind="stable")]
    taken = places[: min(np.flatnonzero(places // 32 == n)[-1] for n in range(3)) + 1]
    put(d, records(a[taken], b.view(np.uint32)[taken]))
    put(d, np.bincount(taken // 32, minlength=4), 500)


@case("Transpose(d, a)", "float16")
@case("Transpose(a, a); DataCopy(d, a, 256)", "int16")
@case("Transpose(d, a, bytes_b, {0, 0, 16, 16, TransposeType::TRANSPOSE_ND2ND_B16})", "uint16")
@case("vtranspose(raw(d), raw(a))", "uint16")
def square(d, a, b):
    put(d, a[:256].reshape(16, 16).T)


@case("Transpose(d, a, bytes_b, {2, 3, 4, 8, TransposeType::TRANSPOSE_NCHW2NHWC})", "int8", "float32")
def channels_last(d, a, b):
    put(d, a[:192].reshape(2, 3, 32).transpose(0, 2, 1))


@case("Transpose(d, a, bytes_b, {2, 3, 4, 8, TransposeType::TRANSPOSE_NHWC2NCHW})", "float16")
def channels_first(d, a, b):
    put(d, a[:192].reshape(2, 32, 3).transpose(0, 2, 1))


ROWS = "constexpr int n = 32 / sizeof(T); const TransDataTo5HDParams p(false, false, 3, 16, 1);"


@case(
    ROWS + "LocalTensor<T> x[16], y[16]; SIXTEEN(x[i] = d[i * n], y[i] = a[3 * i * n]); TransDataTo5HD(x, y, p)",
    "float16",
    "float32",
)
@case(
    ROWS
    + """uint64_t x[16], y[16]; SIXTEEN(x[i] = d.GetPhyAddr(i * n), y[i] = a.GetPhyAddr(3 * i * n));
    TransDataTo5HD<T>(x, y, p)""",
    "int32",
)
@case(
    ROWS + "T *x[16], *y[16]; SIXTEEN(x[i] = raw(d[i * n]), y[i] = raw(a[3 * i * n])); TransDataTo5HDImpl(x, y, p)",
    "float32",
)
@case(
    ROWS
    + """auto x = bytes_b.ReinterpretCast<uint64_t>(), y = x[16];
    SIXTEEN(x.SetValue(i, d.GetPhyAddr(i * n)), y.SetValue(i, a.GetPhyAddr(3 * i * n))); TransDataTo5HD<T>(x, y, p)""",
    "int16",
)
def sixteen_rows(d, a, b):
    put(d, a[: 16 * 96 // a.itemsize].reshape(16, -1).T)


@case(
    """LocalTensor<T> x[16], y[16]; SIXTEEN(x[i] = d[i * 32], y[i] = a[i * 32]);
    TransDataTo5HD(x, y, {true, false, 1, 2, 1})""",
    "int8",
)
def one_repeat_of_bytes_starts_a_stride_further(d, a, b):
    d[64:576].reshape(16, 32)[:, 16:] = a[32:544].reshape(16, 32)[:, :16].T


OFFSETS = "SIXTEEN(words(b).SetValue(i, i * 7 % 16 * 32));"


@case(OFFSETS + "Gatherb(d, a[32], words(b), 2, {2, 17})", "uint16", "uint32")
@case(OFFSETS + "vgatherb(raw(d), raw(words(b)), (uint32_t)a.GetPhyAddr(32), 17, 2, 2)", "uint32")
def gather_blocks(d, a, b):
    n, width = np.arange(16), 32 // a.itemsize
    d.reshape(-1, width)[n // 8 * 17 + n % 8 * 2] = a[32:].reshape(-1, width)[n * 7 % 16]


@case(
    """for (int i = 0; i < 32; ++i) words(b).SetValue(i, (31 - i) * 32);
    BilinearInterpolation(d, a, words(b), a[512], 100, 2, true, 1, 256, 2, bytes_b[1024])""",
    "float16",
)
def bilinear(d, a, b):
    products = (a[:512].reshape(32, 16)[::-1] * a[512:544, None]).reshape(2, 2, 128)
    d[:512].reshape(2, 256)[:, :100] = (products[:, 0] + products[:, 1] + 0)[:, :100]


@case("SetDeqScale(2.5f, -3, true); CastDequant<R, T, false, true>(d, a, 200)", "int16", result="int8")
def dequantise_into_high_halves(d, a, b):
    n = np.arange(200)
    d[n // 16 * 32 + 16 + n % 16] = np.clip(np.rint(a[n] * 2.5 - 3), -128, 127)


@case(
    """VdeqInfo info; SIXTEEN(info.vdeqScale[i] = i, info.vdeqOffset[i] = 9 * i);
    SetDeqScale(bytes_b.ReinterpretCast<uint64_t>(), info);
    CastDeq<R, T, true, true, false>(d, a, 128, 1, {2, 1, 8, 8})""",
    "int16",
    result="uint8",
)
def dequantise_each_lane(d, a, b):
    n = np.arange(128)
    d[n // 16 * 64 + n % 16] = np.clip((a[n] + 9) * (n % 16), 0, 255)


@case("Subs(d, a, 2, 70); Divs(d, d, 4, 70); Subs(d, 1, d, 70); Divs(d[72], 3, d, 70)", "float32")
def scalar_on_either_side(d, a, b):
    d[:70] = 1 - (a[:70] - 2) / 4
    d[72:142] = 3 / d[:70]


@case(
    """using L = const LocalTensor<T>&; void (*unary)(L, L, const int32_t&) = Abs;
    void (*binary)(L, L, L, const int32_t&) = Mul; void (*scalar)(L, L, const T&, const int32_t&) = Adds;
    void (*masked)(L, L, L, uint64_t, uint8_t, const BinaryRepeatParams&) = Sub;
    unary(d, a, 50); binary(d, d, a, 50); scalar(d, d, 2, 50); masked(d, d, b, 50, 1, {})""",
    "float32",
)
def calls_through_pointers(d, a, b):
    d[:50] = (abs(a) * a + 2 - b)[:50]


@case("ReduceMax(d[256], a, d, 200)", "float32")
def scratch_holds_each_repeat(d, a, b):
    rows = a[:192].reshape(3, 64)
    d[:6:2], d.view(np.uint32)[1:6:2] = rows.max(1), rows.argmax(1)
    d[0] = d[256] = a[:200].max()
    d.view(np.uint32)[1] = a[:200].argmax()


@case(
    """set_ctrl(sbitset1(get_ctrl(), 56)); set_vector_mask(0, 150);
    vector_dup(raw(d), 2, 1, 1, 1, 8, 0); vmla(raw(d), raw(a), raw(a), 1, 1, 1, 1, 8, 8, 8);
    vadds(raw(d), raw(d), 7, 1, 1, 1, 8, 8); vsqrt(raw(d), raw(d), 1, 1, 1, 8, 8);
    vsub(raw(d), raw(d), raw(a), 1, 1, 1, 1, 8, 8, 8); vconv_f322f32f(raw(d), raw(d), 1, 1, 1, 8, 8);
    set_mask_norm()""",
    "float32",
)
def raw_arithmetic(d, a, b):
    d[:150] = np.floor(np.sqrt(a * a + 9) - a)[:150]


@case(
    """set_vector_mask(0, 0xffff); vcmax(raw(d), raw(a), 2, 1, 1, 8, ONLY_VALUE); vcgadd(raw(d[8]), raw(a), 1, 1, 1, 8);
    vcadd(raw(d), raw(a), 3, 1, 1, 8, 1); int64_t sum = get_acc_val() & GetAccVal();
    d.SetValue(16, *(float*)&sum)""",
    "float32",
)
def raw_reductions(d, a, b):
    rows = a[:192].reshape(3, 64)[:, :16]
    d[:2], d[8:10], d[16] = rows[:2].max(1), rows[0].reshape(2, 8).sum(1), rows.sum()


@case(
    """set_vector_mask(-1, -1); vcmp_lt(raw(a), raw(a[64]), 1, 1, 1, 1, 8, 8, 8);
    vsel(raw(d), raw(a), raw(a[64]), 1, 1, 1, 1, 8, 8, 8); vcmpvs_gt(raw(bytes_b), raw(a), 0, 2, 1, 1, 8, 8);
    set_mask_count(); set_vector_mask(0, 100); vreducev2(raw(d[128]), raw(a), raw(b), 1, 1, 0, 8, 0);
    d.SetValue(64, get_rsvd_cnt()); set_mask_norm(); set_vector_mask(0, 1); words(b).SetValue(0, 8);
    vgather(raw(d[72]), raw(words(b)), (uint32_t)a.GetPhyAddr(3), 8, 1); vbrcb(raw(d[256]), raw(a), 1, 8, 1)""",
    "float32",
)
def raw_selection(d, a, b):
    kept = a[:100][a[:100] > 0]
    d[:64], d[64], d[72], d[256:320] = np.minimum(a[:64], a[64:128]), len(kept), a[5], a[:8].repeat(8)
    put(d, kept, 128)


GLOBAL_CASES = {
    "slices": """const SliceInfo from[] = {{16, 70, 7, 3, 87}, {1, 3, 1, 1, 4}, {0, 1, 0, 1, 2}},
        packed[] = {{0, 47, 0, 3, 48}, {0, 1, 0, 1, 2}, {0, 1, 0, 1, 2}};
        DataCopy(d, in, packed, from, 3); DataCopy(out, d, from, packed, 3)""",
    "raw_copies": """set_mov_pad_val(0); copy_gm_to_ubuf_align_b32(raw(d), in.GetPhyAddr(), 0, 1, 20, 1, 2, 0, 0);
        DataCopy(d[8], d, {1, 1, 0, 0}, DataCopyEnhancedParams()); set_atomic_f32(); set_atomic_max();
        copy_ubuf_to_gm(*(GM_ADDR*)get_para_base(), raw(d), 0, 2, 1, 0, 1); set_atomic_none();
        DataCopyPadUB2GMImpl(out.GetPhyAddr(100), raw(d), DataCopyExtParams(1, 12, 0, 0, 0))""",
}
# The operation, the types of its sources and result, and the result before it is cast.
COMPOUND = {
    "add_half": ("AddReluCast", "float16", "int8", lambda a, b: np.maximum(a + b, 0)),
    "add_float": ("AddReluCast", "float32", "float16", lambda a, b: np.maximum(a + b, 0)),
    "subtract_whole": ("SubReluCast", "int16", "int8", lambda a, b: np.maximum(a - b, 0)),
    "multiply": ("MulCast", "float16", "uint8", lambda a, b: a * b),
    "add_scaled": ("AddDeqRelu", "int32", "float16", lambda a, b: np.maximum(a + b, 0) / 4),
}
TWO, ONE = "2, 1, 2, 1, 9, 16, 7", "2, 1, 2, 9, 16"
WITH_TWO, WITH_ONE = "50, 2, {1, 2, 1, 9, 16, 7}", "50, 2, {1, 2, 9, 16}"
AS_WORDS = "auto x = d.ReinterpretCast<int16_t>(), y = a.ReinterpretCast<int16_t>();"
# Each built-in, and the call that must give the same bytes.
BUILT_INS = [
    *(
        (f"{raw}(raw(d), raw(a), raw(b), {TWO})", f"{call}(d, a, b, {WITH_TWO})")
        for raw, call in [("vdiv", "Div"), ("vmin", "Min"), ("vsubrelu", "SubRelu"), ("vmadd", "FusedMulAdd")]
    ),
    *(
        (f"{raw}(raw(d), raw(a), 3, {ONE})", f"{call}(d, a, 3, {WITH_ONE})")
        for raw, call in [("vlrelu", "LeakyRelu"), ("vaxpy", "Axpy")]
    ),
    (f"vcopy(raw(d), raw(a), {ONE})", f"Copy(d, a, {WITH_ONE})"),
    (
        f"{AS_WORDS} vshr(raw(x), raw(y), 7, {ONE}, true)",
        f"{AS_WORDS} ShiftRight(x, y, 7, {WITH_ONE}, true)",
    ),
    (
        f"vconv_f162s4c(raw(d), raw(a.ReinterpretCast<half>()), {ONE})",
        f"Cast(d.ReinterpretCast<int4b_t>(), a.ReinterpretCast<half>(), RoundMode::CAST_CEIL, {WITH_ONE})",
    ),
    (f"vcmpv_ge(raw(bytes_d), raw(a), raw(b), {TWO})", f"Compare(bytes_d, a, b, CMPMODE::GE, {WITH_TWO})"),
    (
        f"set_cmpmask(raw(a)); vsel(raw(d), raw(a), raw(b), {TWO}, 1)",
        f"Select(d, bytes_b, a, a.GetValue(0), SELMODE::VSEL_TENSOR_SCALAR_MODE, {WITH_TWO})",
    ),
    (
        f"words(b).SetValue(0, a.GetPhyAddr()); set_cmpmask(raw(b)); vsel(raw(d), raw(a), raw(b[8]), {TWO}, 2)",
        f"Select(d, bytes_a, a, b[8], SELMODE::VSEL_TENSOR_TENSOR_MODE, {WITH_TWO})",
    ),
    (
        "vcmin(raw(d), raw(a), 2, 1, 2, 16, INDEX_VALUE); d.SetValue(9, get_max_min_cnt() >> 32)",
        """WholeReduceMin(d, a, 50, 2, 1, 2, 16, ReduceOrder::ORDER_INDEX_VALUE);
        float value, index; GetReduceMaxMinCount(value, index); d.SetValue(9, *(uint32_t*)&index)""",
    ),
    ("BlockReduceMaxIntrinsicsImpl(raw(d), raw(a), 2, 1, 2, 16)", "BlockReduceMax(d, a, 2, 50, 1, 2, 16)"),
    ("DuplicateIntrinsicsImpl(raw(d), 5, 2, 2, 17)", "Duplicate(d, 5, 50, 2, 2, 17)"),
    ("copy_ubuf_to_ubuf((void*)32, raw(a), 0, 3, 2, 1, 4)", "DataCopy(d[8], a, {3, 2, 1, 4})"),
]
FAULTS = {
    "Sort32(d[4], a, words(b), 1)": "not a multiple of 32 bytes",
    "uint16_t n[] = {4096, 1, 0, 0}; MrgSort(d, {a, a, a, a}, {n, false, 3, 1})": "above the limit of 4095",
    "uint16_t n[] = {1, 1, 0, 0}; MrgSort(d, {a, a[1], a, a}, {n, false, 3, 1})": "list 2 does not start at",
    "uint16_t n[] = {1, 1, 0, 0}; MrgSort(d, {a, b, a, a}, {n, false, 3, 2})": (
        "with more than one repeat, validBit must be 15"
    ),
    "uint64_t x[16]; SIXTEEN(x[i] = d.GetPhyAddr(i)); TransDataTo5HD<T>(x, x, {})": "entry 1 of the destination",
    "uint64_t x[16]; SIXTEEN(x[i] = ~0ULL << 60); TransDataTo5HD<T>(x, x, {})": "is not an address in UB",
    "Transpose(d, a)": "must have 16-bit elements",
    "words(b).SetValue(0, 1 << 30); Gatherb(d, a, words(b), 1, {})": "Gatherb: reads 32 bytes",
    "Scatter(d, a, words(b), 0, 8)": "does not have this instruction",
    "Brcb(bytes_d, bytes_a, 1, {})": "only 16-bit and 32-bit types",
    "CastDeq(bytes_d, bytes_a.ReinterpretCast<int16_t>(), 8)": "call SetDeqScale(tensor, VdeqInfo) first",
    "set_ctrl(sbitset1(get_ctrl(), 62))": "bit 62 of the control register is not simulated",
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    entries = [entry(name, body, dtype, result) for name, (body, dtype, result, _) in CASES.items()]
    entries += [f"GLOBAL_ENTRY({name}, {body})\n" for name, body in GLOBAL_CASES.items()]
    entries += [
        entry(name, "SetDeqScale(half(0.25));" + in_every_form(call, "d, a, b", "BINARY", "R, T"), dtype, result)
        for name, (call, dtype, result, _) in COMPOUND.items()
    ]
    for name, bodies in zip(["built_ins", "their_calls"], zip(*BUILT_INS, strict=True), strict=True):
        cases = "".join(f"if (f.count == {index}) {{ {body}; }}" for index, body in enumerate(bodies))
        entries.append(entry(name, f"SetVectorMask<T>(50); {cases}", "float32"))
    entries += [entry(f"fault_{index}", body, "float32") for index, body in enumerate(FAULTS)]
    return build(tmp_path_factory.mktemp("rearrangement"), calls.HARNESS + HELPERS + "".join(entries))


def run(kernel, name, dtype="float32", result="float32", largest=40):
    """The fault, what the kernel made of `d`, and the three operands as they were."""
    random = np.random.default_rng(1)
    operands = [
        random.integers(-largest, largest + 1, (1, calls.BUFFER_BYTES // np.dtype(kind).itemsize)).astype(kind)
        for kind in (result, dtype, dtype)
    ]
    fault, after = calls.run(kernel, name, [Form(COUNT, 0, [0, 0], 0, [0] * 3, [0] * 3, 64)], *operands)
    return fault, after[0], *(operand[0] for operand in operands)


@pytest.mark.parametrize("name", CASES)
def test_call_equals_numpy(kernel, name):
    _, dtype, result, model = CASES[name]
    fault, actual, d, a, b = run(kernel, name, dtype, result)
    assert fault is None
    with np.errstate(divide="ignore"):
        model(d, a, b)
    np.testing.assert_array_equal(actual.view(np.uint8), d.view(np.uint8))


@pytest.mark.parametrize("name", COMPOUND)
def test_compound_call_equals_numpy_in_every_form(kernel, name):
    _, dtype, result, formula = COMPOUND[name]

    def prepare(random, a, b):
        a[:], b[:] = random.normal(0, 20 if a.dtype.kind == "f" else 90, (2, *a.shape))

    def model(form, d, a, b):
        values = formula(a[form.places(1, dtype)].astype(np.float32), b[form.places(2, dtype)].astype(np.float32))
        if d.dtype.kind != "f":
            values = np.clip(np.rint(values), np.iinfo(result).min, np.iinfo(result).max)
        d[form.places(0, result)] = values

    calls.check(kernel, name, model, dtype, result, prepare=prepare)


def test_built_ins_equal_their_calls(kernel):
    forms = [Form(COUNT, index, [0, 0], 0, [0] * 3, [0] * 3, 64) for index in range(len(BUILT_INS))]
    d, a, b = np.random.default_rng(2).normal(0, 3, (3, len(forms), 2048)).astype(np.float32)
    raw_fault, raw = calls.run(kernel, "built_ins", forms, d, a, b)
    fault, expected = calls.run(kernel, "their_calls", forms, d, a, b)
    assert (raw_fault, fault) == (None, None)
    for index, (built_in, _) in enumerate(BUILT_INS):
        assert raw[index].tobytes() == expected[index].tobytes() != d[index].tobytes(), built_in


def test_slices_go_in_and_out(kernel):
    fault, actual, d, a, _ = run(kernel, "slices")
    sliced = np.ix_([0, 1], [1, 3], np.r_[16:40, 47:71])
    d[:696].reshape(2, 4, 87)[sliced] = a[:696].reshape(2, 4, 87)[sliced]
    assert fault is None
    np.testing.assert_array_equal(actual, d)


def test_raw_copies_pad_and_combine(kernel):
    fault, actual, d, a, _ = run(kernel, "raw_copies")
    row = np.r_[0, a[:5], 0, 0]
    d[:8], d[16:24], d[100:103] = np.maximum(d[:8], row), np.maximum(d[16:24], row), row[:3]
    assert fault is None
    np.testing.assert_array_equal(actual, d)


@pytest.mark.parametrize(("index", "message"), list(enumerate(FAULTS.values())))
def test_misuse_is_a_fault(kernel, index, message):
    assert message in run(kernel, f"fault_{index}", largest=0)[0]
