"""Element-wise calls against NumPy, in random forms, masks and strides."""

import math

import numpy as np
import pytest

from support.direct_kernel import build
from support.vector_calls import COUNT, FLOATS, HARNESS, check, entry, in_every_form

NUMBERS = [*FLOATS, "int16", "int32"]
WORDS = ["int16", "uint16"]
INTEGERS = [*WORDS, "int32", "uint32"]
TWO, ONE = ("d, a, b", "BINARY"), ("d, a", "UNARY")
SCALAR, PLACES = ("d, a, -3", "UNARY"), ("d, a, 5", "UNARY")


def wide(values):
    return values.astype(np.float32)


def precise(function):
    return lambda d, a, b: function(a.astype(np.float64))


# Name: its operands and strides, its types and its model.
INSTRUCTIONS = {
    "Add": (TWO, NUMBERS, lambda d, a, b: a + b),
    "Sub": (TWO, NUMBERS, lambda d, a, b: a - b),
    "Mul": (TWO, NUMBERS, lambda d, a, b: a * b),
    "Div": (TWO, FLOATS, lambda d, a, b: a / b),
    "Max": (TWO, NUMBERS, lambda d, a, b: np.maximum(a, b)),
    "Min": (TWO, NUMBERS, lambda d, a, b: np.minimum(a, b)),
    "AddRelu": (TWO, ["float16", "int16"], lambda d, a, b: np.maximum(a + b, 0)),
    "SubRelu": (TWO, ["float32"], lambda d, a, b: np.maximum(a - b, 0)),
    "And": (TWO, WORDS, lambda d, a, b: a & b),
    "Or": (TWO, WORDS, lambda d, a, b: a | b),
    "MulAddDst": (TWO, FLOATS, lambda d, a, b: d + wide(a) * b),
    "FusedMulAdd": (TWO, FLOATS, lambda d, a, b: wide(d) * a + b),
    "MulAddRelu": (TWO, ["float32"], lambda d, a, b: np.maximum(d * a + b, 0)),
    "Adds": (SCALAR, NUMBERS, lambda d, a, b: a - 3),
    "Muls": (SCALAR, NUMBERS, lambda d, a, b: a * -3),
    "Maxs": (SCALAR, NUMBERS, lambda d, a, b: np.maximum(a, -3)),
    "Mins": (SCALAR, NUMBERS, lambda d, a, b: np.minimum(a, -3)),
    "LeakyRelu": (SCALAR, FLOATS, lambda d, a, b: np.where(a < 0, a * -3, a)),
    "Axpy": (SCALAR, FLOATS, lambda d, a, b: d + wide(a) * -3),
    "ShiftLeft": (PLACES, INTEGERS, lambda d, a, b: a << 5),
    "ShiftRight": (PLACES, INTEGERS, lambda d, a, b: a >> 5),
    "Not": (ONE, WORDS, lambda d, a, b: ~a),
    "Abs": (ONE, FLOATS, lambda d, a, b: abs(a)),
    "Relu": (ONE, [*FLOATS, "int32"], lambda d, a, b: np.maximum(a, 0)),
    "Sqrt": (ONE, FLOATS, lambda d, a, b: np.sqrt(a)),
    "Rsqrt": (ONE, FLOATS, lambda d, a, b: 1 / np.sqrt(wide(a))),
    "Reciprocal": (ONE, FLOATS, lambda d, a, b: 1 / a),
    "Exp": (ONE, FLOATS, precise(np.exp)),
    "Ln": (ONE, FLOATS, precise(np.log)),
    "Duplicate": (("d, 7", "f.block[0], f.repeat[0]"), NUMBERS, lambda d, a, b: 7),
}
# These name the destination's type and the source's, and may add half into float.
MIXED = ["Axpy", "MulAddDst"]
CASES = [(name, dtype, dtype) for name, (_, dtypes, _) in INSTRUCTIONS.items() for dtype in dtypes]
CASES += [(name, "float16", "float32") for name in MIXED]

FUNCTIONS = {
    **{
        name: getattr(np, name.lower())
        for name in ["Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh", "Log", "Log2", "Log10"]
    },
    **{name: getattr(np, name.lower()) for name in ["Floor", "Ceil", "Trunc", "Round"]},
    **{f"A{name}": getattr(np, f"arc{name}") for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    "Erf": np.vectorize(math.erf, otypes=[float]),
    "Erfc": np.vectorize(math.erfc, otypes=[float]),
    "Frac": lambda x: x - np.trunc(x),
    "Sign": lambda x: np.nan_to_num(np.sign(x)),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Silu": lambda x: x / (1 + np.exp(-x)),
}
# Name: a call on the first `f.count` elements, its type and its model.
LIBRARY = {
    **{name: (f"{name}(d, a, f.count)", "float32", precise(model)) for name, model in FUNCTIONS.items()},
    "scratch": ("Sin<T, false>(d, a, bytes_b, f.count)", "float16", precise(np.sin)),
    "whole": ("a.SetSize(f.count); Cos(d, a)", "float16", precise(np.cos)),
    "Power": ("Power(d, a, b, f.count)", "float32", lambda d, a, b: a.astype(float) ** b),
    "cube": ("Power(d, a, 3, bytes_b, f.count)", "int32", lambda d, a, b: a**3),
    "of_two": ("Power(d, T(2), a, f.count)", "float16", precise(np.exp2)),
    "Fmod": ("Fmod(d, a, b, f.count)", "float32", lambda d, a, b: np.fmod(a, b)),
    "Xor": ("Xor(d, a, b, f.count)", "int16", lambda d, a, b: a ^ b),
    "ClampMin": ("ClampMin(d, a, 1, f.count)", "float16", lambda d, a, b: np.maximum(a, 1)),
    "ClampMax": ("ClampMax(d, a, bytes_b, 1, f.count)", "float32", lambda d, a, b: np.minimum(a, 1)),
    "Arange": ("ArithProgression<T>(d, 4, -3, f.count)", "int32", lambda d, a, b: 4 - 3 * np.arange(d.size)),
    "index": ("CreateVecIndex(d, T(-9), f.count)", "float16", lambda d, a, b: np.arange(d.size) - 9),
    "named": ("Adds<T, T, true>(d, a, 2, f.count)", "int16", lambda d, a, b: a + 2),
    "operators": (
        "d.SetSize(f.count); d = a + b; d = d * a; d = d - b; d = d / a",
        "float32",
        lambda d, a, b: ((a + b) * a - b) / a,
    ),
    "logic": ("d.SetSize(f.count); d = a & b; d = d | b", "uint16", lambda d, a, b: b),
    "rounded_shift": (
        "SetMaskCount(); ShiftRight(d, a, 5, f.count, 1, {}, true)",
        "int16",
        lambda d, a, b: (a >> 5) + (a >> 4 & 1),
    ),
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    source = HARNESS
    for name, dtype, result in CASES:
        body = in_every_form(name, *INSTRUCTIONS[name][0], types="R, T" if name in MIXED else "T")
        source += entry(f"{name}_{dtype}_{result}", body, dtype, result)
    source += "".join(entry(f"library_{name}", body, dtype) for name, (body, dtype, _) in LIBRARY.items())
    source += entry("wide_and", "And(d, a, b, f.count)", "int32")
    return build(tmp_path_factory.mktemp("forms"), source)


def lane_by_lane(operation):
    def model(form, d, a, b):
        places = [form.places(index, operand.dtype) for index, operand in enumerate((d, a, b))]
        d[places[0]] = operation(d[places[0]], a[places[1]], b[places[2]])

    return model


@pytest.mark.parametrize(("name", "dtype", "result"), CASES)
def test_instruction_equals_numpy_in_every_form(kernel, name, dtype, result):
    model = lane_by_lane(INSTRUCTIONS[name][2])
    check(kernel, f"{name}_{dtype}_{result}", model, dtype, result, ulps=int(name in ("Exp", "Ln")))


@pytest.mark.parametrize("name", LIBRARY)
def test_library_call_equals_numpy(kernel, name):
    _, dtype, operation = LIBRARY[name]
    ulps = 4 if dtype in FLOATS else 0
    check(kernel, f"library_{name}", lane_by_lane(operation), dtype, kinds=[COUNT], ulps=ulps)


def test_32_bit_logic_counts_16_bit_lanes(kernel):
    def model(form, d, a, b):
        d.view(np.uint16)[: form.count] = (a & b).view(np.uint16)[: form.count]

    check(kernel, "wide_and", model, "int32", kinds=[COUNT])
