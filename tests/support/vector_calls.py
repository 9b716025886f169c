"""Runs a vector call in many random forms, one per block, and says which lanes each form selects."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

from support.direct_kernel import launch

BUFFER_BYTES = 8192
C_TYPES = {
    "float16": "half",
    "bfloat16": "bfloat16_t",
    "float32": "float",
    **{name: f"{name}_t" for name in ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64"]},
}
FLOATS = ["float16", "float32"]
COUNT, MASK, BITS, EXTERNAL, COUNTER = FORMS = range(5)

HARNESS = r"""
#include "kernel_operator.h"
using namespace AscendC;

struct Form { uint64_t kind, count, mask[2], repeats, block[3], repeat[3]; };
using Bytes = LocalTensor<uint8_t>;

[[gnu::noinline]] void run(GM_ADDR memory, Form* forms, void (*call)(Bytes, Bytes, Bytes, Form&)) {
    GlobalTensor<uint8_t> global;
    global.SetGlobalBuffer(memory + GetBlockIdx() * 3 * 8192);
    TPipe pipe;
    TBuf<> buffers[3];
    for (int i = 0; i < 3; ++i) {
        pipe.InitBuffer(buffers[i], 8192);
        DataCopy(buffers[i].Get<uint8_t>(), global[i * 8192], 8192);
    }
    Form& f = forms[GetBlockIdx()];
    if (f.kind == 3) SetVectorMask<half>(f.mask[1], f.mask[0]);
    if (f.kind == 4) SetMaskCount(), SetVectorMask<half, MaskMode::COUNTER>(f.count);
    call(buffers[0].Get<uint8_t>(), buffers[1].Get<uint8_t>(), buffers[2].Get<uint8_t>(), f);
    DataCopy(global, buffers[0].Get<uint8_t>(), 8192);
}

#define UNARY UnaryRepeatParams(f.block[0], f.block[1], f.repeat[0], f.repeat[1])
#define BINARY BinaryRepeatParams(f.block[0], f.block[1], f.block[2], f.repeat[0], f.repeat[1], f.repeat[2])
#define ENTRY(name, D, S, ...)                                                            \
    __global__ void name(GM_ADDR memory, Form* forms) {                                   \
        run(memory, forms, [](Bytes bytes_d, Bytes bytes_a, Bytes bytes_b, Form& f) {     \
            using R = D;                                                                  \
            using T = S;                                                                  \
            auto d = bytes_d.ReinterpretCast<R>();                                        \
            auto a = bytes_a.ReinterpretCast<T>(), b = bytes_b.ReinterpretCast<T>();      \
            __VA_ARGS__;                                                                  \
        });                                                                               \
    }
"""


def entry(name, body, dtype, result=None):
    return f"ENTRY({name}, {C_TYPES[result or dtype]}, {C_TYPES[dtype]}, {body})\n"


def in_every_form(name, operands, strides, types="T"):
    """A body that makes the call in the form that `f.kind` names."""
    return (
        f"if (f.kind == {COUNT}) {name}({operands}, f.count);"
        f"else if (f.kind == {MASK}) {name}({operands}, f.count, f.repeats, {strides});"
        f"else if (f.kind == {BITS}) {name}({operands}, f.mask, f.repeats, {strides});"
        f"else {name}<{types}, false>({operands}, MASK_PLACEHOLDER, f.repeats, {strides})"
    )


@dataclass
class Form:
    kind: int
    count: int
    mask: list[int]
    repeats: int
    block: list[int]
    repeat: list[int]
    width: int

    def lanes(self):
        """The lanes that are on, numbered across repeats."""
        if self.kind in (COUNT, COUNTER):
            return np.arange(self.count)
        bits = (1 << self.count) - 1 if self.kind == MASK else self.mask[0] | self.mask[1] << 64
        return np.array([n for n in range(self.repeats * self.width) if bits >> n % self.width & 1], int)

    def places(self, operand, dtype):
        """Where those lanes lie in an operand, in elements."""
        if self.kind == COUNT:
            return self.lanes()
        per_block = 32 // np.dtype(dtype).itemsize
        repeat, lane = np.divmod(self.lanes(), self.width)
        blocks = repeat * self.repeat[operand] + lane // per_block * self.block[operand]
        return blocks * per_block + lane % per_block


def random_forms(random, *dtypes, kinds=FORMS):
    width = 256 // max(np.dtype(dtype).itemsize for dtype in dtypes)
    forms = []
    for kind in list(kinds) * 8:
        count = int(random.integers(width + 1 if kind == MASK else 5 * width))
        mask = [int(word) for word in random.integers(0, 2**64, 2, np.uint64)]
        block = [int(random.integers(lowest, 3)) for lowest in (1, 0, 0)]
        repeat = [8 * block[0] + int(random.integers(3)), *map(int, random.integers(0, 20, 2))]
        forms.append(Form(kind, count, mask, int(random.integers(6)), block, repeat, width))
    # Contiguous operands take a shorter path.
    return forms + [Form(kind, width, [2**64 - 1] * 2, 3, [1] * 3, [8] * 3, width) for kind in kinds]


def random_values(random, dtype, forms):
    """A buffer for each form: any integers, or ordinary floats with some zeros, infinities and NaNs."""
    anything = random.integers(0, 256, (len(forms), BUFFER_BYTES), np.uint8).view(dtype)
    if np.dtype(dtype).kind in "iu":
        return anything
    values = random.normal(0, 3, anything.shape)
    special = random.choice([0, np.inf, -np.inf, np.nan, 2.5], anything.shape)
    return np.where(random.random(anything.shape) < 0.05, special, values).astype(dtype)


def run(kernel, name, forms, d, a, b):
    """The outcome, with `d` as the calls left it."""
    memory = np.hstack([operand.view(np.uint8) for operand in (d, a, b)])
    rows = [[f.kind, f.count, *f.mask, f.repeats, *f.block, *f.repeat] for f in forms]
    outcome = launch(kernel, name, memory, np.array(rows, np.uint64), blocks=len(forms))
    after = np.frombuffer(outcome.buffers[0], np.uint8).reshape(memory.shape)
    return outcome.fault, after[:, :BUFFER_BYTES].copy().view(d.dtype)


def check(kernel, name, model, dtype, result=None, kinds=FORMS, ulps=0, prepare=None):
    """`model(form, d, a, b)` changes `d` as the call should."""
    random = np.random.default_rng(list(name.encode()))
    forms = random_forms(random, dtype, result or dtype, kinds=kinds)
    d, a, b = (random_values(random, kind, forms) for kind in (result or dtype, dtype, dtype))
    if prepare:
        prepare(random, a, b)
    fault, actual = run(kernel, name, forms, d, a, b)
    assert fault is None
    for index, form in enumerate(forms):
        with np.errstate(all="ignore"):
            model(form, d[index], a[index], b[index])
        if ulps:
            limits = ml_dtypes.finfo(d.dtype)
            tolerance = {"rtol": ulps * float(limits.eps), "atol": float(limits.smallest_subnormal)}
            np.testing.assert_allclose(actual[index], d[index], **tolerance, err_msg=str(form))
        else:
            np.testing.assert_array_equal(actual[index], d[index], err_msg=str(form))
