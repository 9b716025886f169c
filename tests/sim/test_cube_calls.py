"""The basic calls of the cube core give what NumPy gives. Small whole numbers make each sum exact in any order."""

import struct

import numpy as np
import pytest

from support import direct_kernel
from support.cube_steps import BFLOAT16, BIAS, FIXPIPE, FLOAT, GM, HALF, INT4, INT8, L0A, L0B, L0C, L1, Steps, parts


@pytest.fixture(scope="module")
def kernel(cube_steps_kernel):
    return cube_steps_kernel


def numbers(dtype, *shape):
    return np.random.default_rng(sum(shape) + shape[0]).integers(-7, 8, shape).astype(dtype)


def product(a, b):
    return a.astype(np.int64) @ b.astype(np.int64)


def launch(kernel, steps, y):
    return direct_kernel.launch(kernel, "steps", bytes(steps.x) or bytes(32), y, steps.listed(), scalars=bytes(8))


def require(kernel, steps, expected, before=None):
    outcome = launch(kernel, steps, np.zeros_like(expected) if before is None else before)
    assert outcome.fault is None
    np.testing.assert_array_equal(np.frombuffer(outcome.buffers[1], expected.dtype).reshape(expected.shape), expected)


def require_sums(kernel, steps, expected, dtype=FLOAT):
    steps.fixpipe(dtype, *expected.shape)
    require(kernel, steps, expected.astype(dtype))


def multiplied(dtype, m, k, n):
    a, b, steps = numbers(dtype, m, k), numbers(dtype, k, n), Steps()
    steps.multiply(a, b)
    return steps, product(a, b)


@pytest.mark.parametrize(
    ("dtype", "ways"),
    [
        *((dtype, ("fractals", "fractals")) for dtype in (HALF, BFLOAT16, FLOAT, INT8, INT4)),
        *((dtype, ("squares", "squares")) for dtype in (HALF, FLOAT, INT8)),
        *((dtype, ("image", "transposed image")) for dtype in (HALF, FLOAT)),
        *((dtype, ("transposed image", "fractals")) for dtype in (BFLOAT16, FLOAT)),
        (HALF, ("transposed fractals", "transposed fractals")),
        (INT4, ("image", "squares")),
    ],
    ids=str,
)
def test_ragged_product_through_each_load(kernel, dtype, ways):
    a, b, steps = numbers(dtype, 37, 134), numbers(dtype, 134, 70), Steps()
    steps.multiply(a, b, ways)
    require_sums(kernel, steps, product(a, b), np.int32 if dtype in (INT8, INT4) else FLOAT)


def test_long_sums_of_bytes_are_exact(kernel):
    a, b, steps = np.full((2, 2001), -127, INT8), np.full((2001, 3), 127, INT8), Steps()
    steps.multiply(a, b)
    require_sums(kernel, steps, product(a, b), np.int32)


def test_one_row_is_read_as_a_plain_vector(kernel):
    a, b, steps = numbers(HALF, 1, 256), numbers(HALF, 256, 40), Steps()
    steps.add("load", 0, 1, places=(L0A, steps.in_gm(a)))
    steps.load(L0B, b.T, "fractals")
    steps.mmad(HALF, 1, 256, 40)
    require_sums(kernel, steps, product(a, b))


@pytest.mark.parametrize("dtype", [FLOAT, HALF], ids=str)
def test_sums_start_from_the_bias_and_go_on_in_l0c(kernel, dtype):
    a, b, bias, steps = numbers(HALF, 20, 33), numbers(HALF, 33, 50), numbers(dtype, 64), Steps()
    places = (BIAS.at(128), steps.in_l1(bias))
    steps.add("copy", 1, 4, places=places) if dtype == FLOAT else steps.add("widen_bias", 2, places=places)
    steps.multiply(a, b, bias=BIAS.at(128))
    steps.mmad(HALF, 20, 33, 50, accumulates=True)
    require_sums(kernel, steps, 2 * product(a, b) + bias[:50])


@pytest.mark.parametrize(("ties_to_zero", "units"), [(0, [0, 0, 1, 2]), (1, [0, 0, 1, 1])])
def test_hf32_keeps_eleven_bits_of_a_fraction(kernel, ties_to_zero, units):
    steps = Steps()
    steps.add("set_registers", 1, ties_to_zero, 0, 1)
    steps.multiply((1 + np.array([[0.25], [0.5], [0.75], [1.5]]) / 2048).astype(FLOAT), np.ones((1, 1), FLOAT))
    require_sums(kernel, steps, 1 + np.array(units)[:, None] / 2048)


def test_sparse_weights_choose_two_of_every_four(kernel):
    a, weights, steps = numbers(INT8, 20, 128), numbers(INT8, 32, 64), Steps()
    indices = np.random.default_rng(0).integers(0, 3, weights.shape)
    dense = np.zeros((32, 128), np.int64)
    np.add.at(dense, (np.arange(32)[:, None], np.arange(64) // 2 * 4 + np.arange(64) % 2 + indices), weights)
    weights, indices = (each.reshape(32, 2, 32).swapaxes(0, 1) for each in (weights, indices))
    packed = (indices.reshape(-1, 4) << [0, 2, 4, 6]).sum(1).astype(np.uint8)
    steps.load(L0A, a, "fractals")
    steps.add("load_sparse", 0, 4, places=(L0B, steps.in_l1(weights), steps.in_l1(packed)))
    steps.mmad(INT8, 20, 128, 32, is_sparse=True)
    require_sums(kernel, steps, product(a, dense.T), np.int32)


def unfolded(image, padding, window, stride, dilation, value):
    """`image` has the axes plane, height, width and channel."""
    left, right, top, bottom = padding
    padded = np.pad(image, ((0, 0), (top, bottom), (left, right), (0, 0)), constant_values=value)
    reach = [(size - 1) * dilation + 1 for size in reversed(window)]
    views = np.lib.stride_tricks.sliding_window_view(padded, reach, (1, 2))[
        :, ::stride, ::stride, :, ::dilation, ::dilation
    ]
    return views.transpose(1, 2, 0, 4, 5, 3).reshape(views.shape[1] * views.shape[2], -1)


@pytest.mark.parametrize(
    ("planes", "channels", "stride", "dilation", "start"),
    [(2, 16, 1, 1, (0, 0)), (2, 16, 2, 2, (32, 5)), (1, 4, 1, 1, (0, 0))],
)
def test_image_is_unfolded_for_a_convolution(kernel, planes, channels, stride, dilation, start):
    image, steps = numbers(HALF, planes, 7, 9, channels), Steps()
    shape = {"padding": (1, 2, 2, 1), "window": (3, 2), "stride": stride, "dilation": dilation, "value": 3}
    matrix = unfolded(image, **shape)[start[1] :, start[0] :]
    (m, k), weights = matrix.shape, numbers(HALF, matrix.shape[1], 10)
    steps.load_image(L0A, steps.in_l1(image), HALF, (7, 9), planes * channels, (k, m), start=start, **shape)
    steps.load(L0B, weights.T, "fractals")
    steps.mmad(HALF, m, k, 10)
    require_sums(kernel, steps, product(matrix, weights))


@pytest.mark.parametrize(
    ("registers", "extents", "chosen"),
    [
        ((2, 2, 0, 0), (64, 16), lambda a: np.vstack([a[:16], a[32:48]])),
        ((3, 2, 1, 0), (16, 48), lambda a: np.hstack([a[:, :16], a[:, 48:]])),
        ((0, 1, 0, 2 * 48 * 32), (64, 48), lambda a: np.hstack([a[:, :32], a[:, :32]])),
    ],
    ids=["repeats along M", "repeats along K", "boundary"],
)
def test_registers_steer_the_image_load(kernel, registers, extents, chosen):
    a, steps = numbers(HALF, 48, 64), Steps()
    (m, k), b = chosen(a).shape, numbers(HALF, chosen(a).shape[1], 16)
    steps.add("set_registers", 0, 0, *registers)
    steps.load_image(L0A, steps.as_nz(a, 48), HALF, (1, 48), 64, extents)
    steps.load(L0B, b.T, "fractals")
    steps.mmad(HALF, m, k, 16)
    require_sums(kernel, steps, product(chosen(a), b))


def test_fill_and_backward_load_leave_their_gaps(kernel):
    fractals, steps = numbers(HALF, 3, 256), Steps()
    steps.add("fill", 1, 64, 0, 1, places=(L1,))
    steps.add("fill", 2, 3, 1, 5, places=(L1.at(512),))
    steps.add("load", 2, 2, 2, 2, 0, 1, places=(L1, steps.in_gm(fractals)))
    steps.add("copy", 1, 64, places=(GM, L1))
    filled = np.repeat([5, 5, 5, 1] * 2 + [1] * 24, 16)
    require(kernel, steps, np.concatenate([fractals[2], filled, fractals[0]]).astype(HALF))


def test_several_matrices_become_nz_with_zeros_in_their_last_block(kernel):
    matrices, steps = numbers(HALF, 2, 3, 24), Steps()
    steps.add("fill", 1, 24, 0, 9, places=(L1,))
    steps.add("nd_to_nz", 2, 3, 20, 72, 24, 6, 2, 192, places=(L1, steps.in_gm(matrices)))
    steps.add("copy", 1, 24, places=(GM, L1))
    expected = np.full((2, 2, 3, 2, 16), 9, HALF)
    expected[:, :, :, 0] = np.pad(matrices[..., :20], ((0, 0), (0, 0), (0, 12))).reshape(2, 3, 2, 16).swapaxes(1, 2)
    require(kernel, steps, expected)


def word(scale, offset=0, is_signed=True, shift=0):
    """The low bits of the scale are set, and must not count."""
    bits = int(np.float32(scale).view(np.uint32)) | 0x1FFF
    return bits | (shift and (shift - 1) << 32 | 1 << 36) | (offset & 0x1FF) << 37 | is_signed << 46


@pytest.mark.parametrize(
    ("inputs", "mode", "dtype", "options", "convert"),
    [
        (HALF, "NoQuant", FLOAT, {"rectifies": 1}, lambda c: c.clip(0)),
        (INT8, "NoQuant", np.int32, {"rectifies": 1}, lambda c: c.clip(0)),
        (HALF, "F322F16", HALF, {}, lambda c: c),
        (HALF, "F322BF16", BFLOAT16, {}, lambda c: c.astype(FLOAT)),
        (INT8, "DEQF16", HALF, {"word": word(0.375), "rectifies": 1}, lambda c: c.clip(0) * 0.375),
        (INT8, "DEQF16", HALF, {"word": word(512)}, lambda c: (c * 512).clip(-65504, 65504)),
        (HALF, "QF322B8_PRE", INT8, {"word": word(0.5, -3)}, lambda c: (np.rint(c / 2) - 3).clip(-128, 127)),
        (INT8, "REQ8", np.uint8, {"word": word(3, 100, False, 2)}, lambda c: ((c >> 2) * 3 + 100).clip(0, 255)),
    ],
)
def test_result_is_converted_on_its_way_out(kernel, inputs, mode, dtype, options, convert):
    steps, sums = multiplied(inputs, 19, 90, 41)
    steps.fixpipe(dtype, 19, 41, mode, **options)
    require(kernel, steps, convert(sums).astype(dtype))


@pytest.mark.parametrize(
    ("inputs", "mode", "dtype", "table"),
    [(INT8, "VDEQF16", HALF, L1), (INT8, "VREQ8", INT8, FIXPIPE), (HALF, "VQF322B8_PRE", INT8, L1)],
)
def test_each_column_can_have_its_own_scale(kernel, inputs, mode, dtype, table):
    steps, sums = multiplied(inputs, 19, 90, 41)
    scales = np.arange(1, 49) / 64
    words = steps.in_l1(np.array([word(scale) for scale in scales], np.uint64))
    if table == FIXPIPE:
        steps.add("copy", 1, 3, places=(FIXPIPE.at(256), words))
    steps.fixpipe(dtype, 19, 41, mode, words=words if table == L1 else FIXPIPE.at(256))
    scaled = sums * scales[:41]
    require(kernel, steps, (scaled if dtype == HALF else np.rint(scaled).clip(-128, 127)).astype(dtype))


@pytest.mark.parametrize(
    ("dtype", "mode", "width", "to"),
    [(FLOAT, "NoQuant", 16, GM), (FLOAT, "NoQuant", 8, GM), (HALF, "F322F16", 16, L1), (INT8, "QF322B8_PRE", 32, GM)],
)
def test_nz_result_has_blocks_as_wide_as_its_type_and_options_say(kernel, dtype, mode, width, to):
    steps, sums = multiplied(HALF, 20, 2, 48)
    stride = parts(20 * width * dtype.itemsize, 32)
    steps.fixpipe(dtype, 20, 48, mode, to.at(8192 * (to == L1)), nz=1, stride=stride, splits=width == 8, word=word(1))
    if to == L1:
        steps.add("copy", 1, 3 * stride, places=(GM, L1.at(8192)))
    require(
        kernel, steps, np.concatenate([sums[:, at : at + width].ravel() for at in range(0, 48, width)]).astype(dtype)
    )


def test_two_matrices_are_added_to_parts_of_wider_rows(kernel):
    steps, sums = multiplied(HALF, 5, 20, 18)
    steps.mmad(HALF, 5, 20, 18, to=L0C.at(4096))
    steps.fixpipe(FLOAT, 5, 18, stride=21, matrices=(2, 4, 6 * 21), adds=1)
    before = numbers(FLOAT, 2, 6, 21)
    require(kernel, steps, before + np.pad(sums, ((0, 1), (0, 3))).astype(FLOAT), before)


@pytest.mark.parametrize(
    ("call", "given", "dtype", "places", "message"),
    [
        ("mmad", (16, 16, 16), HALF, (L0C, L0B, L0B), "the left matrix lies in L0B, but the call needs it in L0A"),
        ("mmad", (16, 16, 16), HALF, (L0C.at(512), L0A, L0B), "address 512 of L0C, which is not a multiple of 1024"),
        ("mmad", (16, 4096, 16), HALF, (L0C, L0A, L0B), "k is 4096, above the limit of 4095"),
        ("mmad", (256, 256, 16), HALF, (L0C, L0A, L0B), "reads 131072 bytes at address 0 of an L0A of 65536"),
        ("mmad", (16, 16, 16), np.uint8, (L0C, L0A, L0B), "multiplies uint8_t by uint8_t into int32_t"),
        ("load", (0, 1), HALF, (L0A.at(32), L1), "address 32 of L0A, which is not a multiple of 512"),
        ("load", (0, 1, 0, 0, 1), INT8, (L0B, L1), "use LoadDataWithTranspose"),
        ("load_image", (0, 0, 0, 0, 1, 16, 32, 32, 16, 0, 0, 1, 1, 1, 1), INT8, (L0B, L1), "cannot transpose int8_t"),
        ("fixpipe", (8192, 16, 16, 16, 0, 0, 0, 65535), FLOAT, (GM, L0C), "the number of bytes to read"),
        ("copy", (1, 1), HALF, (L0A, L1), "no plain copy from L1 to L0A: use LoadData"),
        ("copy", (1, 1), HALF, (BIAS.at(32), L1), "not a multiple of 64 bytes"),
        (
            "fixpipe",
            (16, 16, 16, 16, 0, 0, 0, 1),
            HALF,
            (GM, L0C),
            "NoQuant, which does not turn float into half: use F322F16",
        ),
        (
            "fixpipe",
            (16, 16, 16, 16, 0, 0, 0, 1),
            FLOAT,
            (GM, L0C),
            "writes 1024 bytes at offset 0 of a device allocation of 64",
        ),
    ],
)
def test_call_that_the_device_cannot_run_is_a_fault(kernel, call, given, dtype, places, message):
    steps = Steps()
    steps.add(call, *given, dtype=np.dtype(dtype), places=places)
    assert message in launch(kernel, steps, bytes(64)).fault


def test_built_ins_take_plain_addresses(kernel):
    x = numbers(HALF, 32, 32)
    assert direct_kernel.launch(kernel, "builtins", x, bytes(4096)).buffers[1] == product(x, x).astype(FLOAT).tobytes()


@pytest.mark.parametrize("dtype", [HALF, FLOAT], ids=str)
def test_vector_core_copies_between_nd_and_nz(kernel, dtype):
    x = numbers(dtype, 5, 43)
    nz = np.pad(x, ((0, 0), (0, 5))).reshape(5, 3, 16).swapaxes(0, 1)
    sizes = struct.pack("3I", *x.shape, dtype.itemsize)
    outcome = direct_kernel.launch(kernel, "in_ub", x, np.ones_like(nz), np.ones_like(x), scalars=sizes)
    assert (outcome.fault, outcome.buffers[1:]) == (None, [nz.tobytes(), x.tobytes()])
