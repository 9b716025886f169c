import pickle

import numpy as np
import pytest

import msdump
from msdump._build.compiler import compile_kernel
from support import direct_kernel
from support.matmul_cases import Case
from support.workspace import KERNELS

SOURCE = KERNELS / "matmul_forms.cpp"
RAGGED = (50, 70, 90)
TRANSPOSITIONS = ["", "a", "b", "ab"]


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    path = tmp_path_factory.mktemp("matmul") / "forms.o"
    compile_kernel(SOURCE, path)
    return path


@pytest.fixture
def check(binary):
    def check(case, expected=None, **options):
        outcome = direct_kernel.launch(binary, case.kernel, *case.arguments(**options))
        assert outcome.fault is None
        expected = (case.product() if expected is None else expected).astype(case.result_type)
        np.testing.assert_array_equal(np.frombuffer(outcome.buffers[3], case.result_type), expected.ravel())

    return check


def in_fractals(matrices, width=16):
    _, rows, columns = matrices.shape
    return matrices.reshape(rows, columns // width, width).swapaxes(0, 1)


def in_nibbles(matrices):
    flat = matrices.ravel()
    return flat[::2] & 15 | flat[1::2] << 4


@pytest.mark.parametrize("transposed", TRANSPOSITIONS)
@pytest.mark.parametrize("kernel", ["of_half", "of_float", "of_bfloat16", "of_int8"])
def test_ragged_product_with_bias(check, kernel, transposed):
    check(Case(kernel, RAGGED, transposed=transposed, has_bias=True))


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 40, 33), (33, 1, 17), (130, 260, 700)])
@pytest.mark.parametrize("kernel", ["of_half", "of_float", "of_int8"])
def test_thin_and_long_products(check, kernel, shape):
    check(Case(kernel, shape, base=(128, 256, 32), transposed="a"))


@pytest.mark.parametrize("transposed", ["", "b"])
def test_int4(check, transposed):
    check(Case("of_int4", (50, 70, 200), base=(32, 64, 64), transposed=transposed), stored=in_nibbles)


@pytest.mark.parametrize("transposed", TRANSPOSITIONS)
def test_nz_inputs_and_result(check, transposed):
    case = Case("in_fractals", (48, 80, 64), transposed=transposed, has_bias=True)
    check(case, in_fractals(case.product()), stored=in_fractals)


@pytest.mark.parametrize(("atomic", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
def test_atomic_result_is_combined_with_c(check, atomic, combine):
    case = Case("of_half", RAGGED, atomic=atomic)
    check(case, combine(case.product(), 1))


def test_one_scale(check):
    case = Case("dequantised", RAGGED, has_bias=True, scale=int(np.float32(0.25).view(np.uint32)))
    check(case, case.product() / 4)


def test_scale_for_each_column(check):
    case = Case("dequantised", RAGGED, scale=1)
    scales = np.float32(2) ** (np.arange(RAGGED[1], dtype=np.float32) % 5 - 3)
    case.extra = scales.view(np.uint32).astype(np.uint64)
    check(case, case.product() * scales)


def test_sparse_b(check):
    m, n, k = 20, 64, 192
    case = Case("sparse", (m, n, k), base=(32, 48, 64), transposed="b")
    # Of four elements two are kept: the first at its index, and the second one place after its own.
    first = case.random.integers(0, 3, (n, k // 4))
    second = case.random.integers(first, 3)
    is_kept = (np.arange(4) == first[..., None]) | (np.arange(4) == second[..., None] + 1)
    case.b *= is_kept.reshape(n, k).T
    expected = case.product()
    case.b = case.b[0].T[is_kept.reshape(n, k)].reshape(1, n, k // 2).swapaxes(1, 2)
    pairs = (first | second << 2).astype(np.uint8)
    case.extra = in_fractals((pairs[:, ::2] | pairs[:, 1::2] << 4)[None], 8).tobytes()
    check(case, expected)


def test_constant_tiling_overrides_the_given_one(check):
    check(Case("constant", (40, 48, 64), tiling={"baseM": 0, "singleCoreN": 3, "Ka": 5}))


def test_upper_triangle_leaves_the_blocks_below_alone(check):
    case = Case("upper_triangle", (48, 48, 20), base=(16, 16, 16))
    check(case, np.where(np.kron(np.triu(np.ones((3, 3))), np.ones((16, 16))), case.product(), 1))


def test_callback_loads_the_blocks_of_a(check):
    case = Case("with_callback", (48, 20, 64), base=(16, 32, 32))
    check(case, case.product().reshape(3, 16, 20)[::-1])


def test_callback_writes_the_tiles_of_c(check):
    case = Case("rectified", RAGGED, has_bias=True)
    check(case, np.maximum(case.product(), 0))


def test_nd_align_fills_the_rows_of_a_batch_in_ub_with_zeros(binary):
    case = Case("batch_in_ub", (5, 13, 20), batches=(3, 3))
    arguments = case.arguments()
    arguments[3] = np.ones((3, 5, 16), np.float32)
    result = np.frombuffer(direct_kernel.launch(binary, case.kernel, *arguments).buffers[3], np.float32)
    np.testing.assert_array_equal(result, np.pad(case.product(), [(0, 0), (0, 0), (0, 3)]).ravel())


def test_partial_sums_add_the_bias_once(check):
    check(Case("in_two_halves", (30, 40, 100), has_bias=True))


@pytest.mark.parametrize("batches", [(3, 3), (1, 3), (4, 2)])
def test_batches_repeat_the_shorter_input(check, batches):
    check(Case("batched", (20, 50, 35), transposed="b", has_bias=True, batches=batches))


@pytest.mark.parametrize("kept_groups", [3, 1])
def test_heads_of_one_tensor_are_summed_if_c_has_no_such_axis(check, kept_groups):
    m, n, k = 20, 50, 35
    layouts = {"ALayoutInfoG": 3, "BLayoutInfoG": 3, "CLayoutInfoG": kept_groups, "ALayoutInfoD": k, "BLayoutInfoD": k}
    case = Case("by_heads", (m, n, k), transposed="b", batches=(3, 3), tiling=layouts)
    summed = np.concatenate([1 + case.product().sum(axis=0, keepdims=True), np.ones((2, m, n))])
    check(case, case.product() if kept_groups == 3 else summed, stored=lambda matrices: matrices.swapaxes(0, 1))


@pytest.mark.parametrize("kernel", ["tile_by_tile", "tiles_at_once"])
@pytest.mark.parametrize(
    ("tiling", "order"),
    [
        ({}, "00 10 01 11 02 12"),
        ({"iterateOrder": 1}, "00 01 02 10 11 12"),
        ({"stepN": 2}, "00 01 10 11 02 12"),
        ({"iterateOrder": 1, "stepM": 2}, "00 10 01 11 02 12"),
    ],
)
def test_tiles_come_in_the_order_of_the_tiling(check, kernel, tiling, order):
    case = Case(kernel, (32, 96, 40), base=(16, 32, 16), has_bias=True, tiling=tiling)
    tiles = case.product().reshape(2, 16, 3, 32)
    check(case, np.stack([tiles[int(row), :, int(column)] for row, column in order.split()]))


MIX_CASES = [
    *(Case(kernel, (64, 40, 48), tiling={"singleCoreM": 32}) for kernel in ("from_ub", "from_l1")),
    *(
        Case(kernel, (48, 40, 50), has_bias=True)
        for kernel in ("asynchronous", "shared_inputs", "two_masters", "handed_on")
    ),
]


@pytest.mark.parametrize("case", MIX_CASES, ids=lambda case: case.kernel)
def test_mix_forms(check, case):
    check(case)


@pytest.mark.parametrize(
    ("case", "says"),
    [
        (Case("of_half", RAGGED, base=(24, 16, 16)), "baseM and baseN must be multiples of 16"),
        (Case("of_half", RAGGED, tiling={"singleCoreK": 0}), "must be above 0"),
        (Case("of_half", (256, 16, 256), base=(256, 16, 256)), "L0A"),
        (Case("of_half", RAGGED, has_bias=True, tiling={"isBias": 0}), "its isBias is 0"),
        (Case("asynchronous", RAGGED, bug=3), "SetOrgShape must come before"),
        (Case("dequantised", RAGGED), "call SetQuantScalar or SetQuantVector"),
        (Case("batched", RAGGED, batches=(2, 3)), "one count must be a multiple of the other"),
    ],
)
def test_bad_tiling_or_setting_is_a_fault(binary, case, says):
    assert says in direct_kernel.launch(binary, case.kernel, *case.arguments()).fault


RIGHT = [
    *MIX_CASES,
    Case("of_half", (1, 70, 90), has_bias=True),
    Case("of_float", RAGGED, transposed="a", has_bias=True),
    Case("dequantised", RAGGED, transposed="a", has_bias=True, scale=1),
    *(Case(kernel, (32, 96, 40), base=(16, 32, 16)) for kernel in ("tile_by_tile", "tiles_at_once")),
]


@pytest.fixture(scope="module")
def launches(shared_work, binary):
    racing = [Case(kernel, (48, 40, 50), bug=1) for kernel in ("asynchronous", "handed_on")]
    cases = [*RIGHT, *racing, Case("misdeclared", (48, 40, 50), transposed="a")]
    (shared_work.folder / "cases").write_bytes(pickle.dumps([(case.kernel, case.arguments()) for case in cases]))
    script = """
        import pickle
        device = Device()
        for kernel, buffers in pickle.load(open("cases", "rb")):
            device.launch(kernel, *map(upload, buffers))
        ok(device.sync())
    """
    return shared_work.capture(script, env={"TOOLBOX": str(binary)}).launches


def line(mark):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(mark))


@pytest.mark.parametrize("number", range(len(RIGHT)), ids=[case.kernel for case in RIGHT])
def test_right_kernel_has_no_finding(launches, number):
    result = msdump.replay(launches[number], auto_sync=False)
    assert (result.verdict, result.findings) == ("identical", [])


def test_read_before_wait_iterate_all_is_a_race_with_the_product(launches):
    race = next(each for each in msdump.replay(launches[len(RIGHT)]).findings if each.kind == "core-race")
    assert {race.line, race.other_line} == {line("// the read"), line("// the product")}


def test_shared_cube_core_does_not_order_its_two_vector_cores(launches):
    race = next(each for each in msdump.replay(launches[len(RIGHT) + 1]).findings if each.kind == "core-race")
    assert {race.line, race.other_line} == {line("// the neighbour's read"), line("// each core's product")}
    assert "working for its vector core 0" in race.message


def test_wait_for_a_product_that_reports_nothing_is_a_deadlock(binary):
    case = Case("asynchronous", (48, 40, 50), bug=2)
    assert "the device would hang" in direct_kernel.launch(binary, case.kernel, *case.arguments()).fault


def test_what_the_declaration_rules_out_is_a_warning(launches):
    findings = msdump.replay(launches[len(launches) - 1]).findings
    assert [(each.kind, each.severity) for each in findings] == [("fault", "warning")] * 2
    assert {"ISTRANS" in each.message for each in findings} == {True, False}
    assert line("// the product") in {each.line for each in findings}
