"""Comparisons, moves and reductions against NumPy, in random forms, and the limits of what a call touches."""

import operator
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pytest

from support import vector_calls as calls
from support.direct_kernel import build
from support.vector_calls import BITS, COUNT, COUNTER, FLOATS, FORMS, MASK, Form, entry, in_every_form

MASKED = FORMS[1:]
COMPARISONS = [operator.lt, operator.gt, operator.eq, operator.le, operator.ge, operator.ne]


def masked(call):
    """`call` has `{external}` after its types and `{mask}` for its mask."""
    return (
        f"if (f.kind == {MASK}) {call.format(external='', mask='f.count')};"
        f"else if (f.kind == {BITS}) {call.format(external='', mask='f.mask')};"
        f"else {call.format(external=', false', mask='MASK_PLACEHOLDER')}"
    )


def bits_of(values):
    return np.unpackbits(values.view(np.uint8), bitorder="little").astype(bool)


def compare(form, d, a, b, scalar=None):
    whole = form.count // form.width * form.width if form.kind == COUNT else form.width
    form = replace(form, kind=min(form.kind, MASK), count=whole)
    right = b[form.places(2, b.dtype)] if scalar is None else scalar
    packed = np.packbits(COMPARISONS[form.mask[0] % 6](a[form.places(1, a.dtype)], right), bitorder="little")
    d.view(np.uint8)[: packed.size] = packed


def select(form, d, a, b, scalar=None, reuses=False):
    chosen = bits_of(b)[form.lanes() % form.width if reuses else form.lanes()]
    right = b[form.places(2, b.dtype)] if scalar is None else scalar
    d[form.places(0, d.dtype)] = np.where(chosen, a[form.places(1, a.dtype)], right)


def smaller_through_register(form, d, a, b):
    d[: form.width] = np.where(a < b, a, b)[: form.width]


def copy(form, d, a, b):
    if form.kind == COUNTER:
        # For this one call, the count is that of each repeat.
        per_block = 32 // d.itemsize
        blocks, rest = np.divmod(np.arange(form.count), per_block)
        for repeat in range(form.repeats):
            to, source = ((repeat * form.repeat[n] + blocks * form.block[n]) * per_block + rest for n in (0, 1))
            d[to] = a[source]
        return
    d[form.places(0, d.dtype)] = a[form.places(1, a.dtype)]


def gather(form, d, a, b):
    offsets = b.view(np.uint32)[form.lanes()] + 8
    d[replace(form, block=[1]).places(0, d.dtype)] = a[offsets // a.itemsize]


def gather_mask(form, d, a, b, from_tensor=False):
    """The COUNT form stands for GatherMask's own counter mode."""
    repeat, index = np.indices((form.repeats, form.count if form.kind == COUNT else form.width))
    if from_tensor:
        kept = bits_of(b)[repeat * form.repeat[2] * 256 + index]
    else:
        kept = np.isin(index % 4, [[0, 2], [1, 3], [0], [1], [2], [3], [0, 1, 2, 3]][form.mask[0] % 7])
    per_block = 32 // a.itemsize
    places = (repeat * form.repeat[1] + index // per_block * form.block[1]) * per_block + index % per_block
    d[: kept.sum()] = a[places[kept]]
    d[-1] = kept.sum()


def brcb(form, d, a, b):
    places = replace(form, kind=MASK, count=form.width).places(0, d.dtype)
    d[places] = np.repeat(a[: 8 * form.repeats], form.width // 8)


def broadcast(form, d, a, b, axis):
    shape = (form.repeats + 1, form.count + 1)
    d[: np.prod(shape)] = np.broadcast_to(a[: shape[0], None] if axis else a[: shape[1]], shape).ravel()


def tree_sum(values):
    while values.size > 1:
        values = np.append(values, np.zeros(values.size % 2, values.dtype))
        values = values[::2] + values[1::2]
    return values[0]


def groups(form, a, size):
    """For each group of `size` lanes with one on: its number, those lanes, their values and their sum."""
    lanes, values = form.lanes(), a[form.places(1, a.dtype)]
    for number in np.unique(lanes // size):
        inside = lanes // size == number
        padded = np.zeros(size, a.dtype)
        padded[lanes[inside] % size] = values[inside]
        yield number, lanes[inside] % size, values[inside], tree_sum(padded)


def reduce_groups(form, d, a, b, size, pick=None):
    size = size(form.width)
    for number, _, values, total in groups(form, a, size):
        repeat, position = divmod(number, form.width // size)
        d[repeat * form.block[0] * (form.width // size) + position] = pick(values) if pick else total


def whole_extreme(form, d, a, b, find):
    order, indices = form.mask[0] % 4, d.view(f"u{d.itemsize}")
    for repeat, lanes, values, _ in groups(form, a, form.width):
        position, best = repeat * form.block[0], find(values)
        if order < 2:
            d[2 * position + order], indices[2 * position + 1 - order] = values[best], lanes[best]
        elif order == 2:
            d[position] = values[best]
        else:
            d.view(np.uint32)[position] = lanes[best]


def reduce_sum(form, d, a, b):
    sums = np.array([total for *_, total in groups(replace(form, block=[1, 1]), a, form.width)], a.dtype)
    if sums.size:
        d[0] = reduce(operator.add, sums) if form.kind == COUNT else tree_sum(sums)


def reduce_extreme(form, d, a, b, find):
    values = a[replace(form, block=[1, 1]).places(1, a.dtype)]
    if values.size:
        d[0], d.view(f"u{d.itemsize}")[1] = values[find(values)], form.lanes()[find(values)]


def row_sums(form, d, a, b):
    d[:3] = [tree_sum(a[row * 656 :][: form.count + 1]) for row in range(3)]


MODE = "CMPMODE(f.mask[0] % 6)"
STREAM = "SELMODE::VSEL_TENSOR_TENSOR_MODE"
PACK = "f.kind == 0, f.count, GatherMaskParams(f.block[1], f.repeats, f.repeat[1], f.repeat[2]), n"
STRIDES = "f.block[0], f.block[1], f.repeat[1]"
SHAPES = "uint32_t to[] = {f.repeats + 1, f.count + 1}"
OFFSETS = "b.ReinterpretCast<uint32_t>(), 8"
WHOLE, BLOCK, PAIR = (lambda width: width), (lambda width: width // 8), (lambda width: 2)

# Name: its body, its model and its forms.
CALLS = {
    "compare": (in_every_form("Compare", f"bytes_d, a, b, {MODE}", "BINARY", "T, uint8_t"), compare, FORMS),
    "compare_scalar": (
        in_every_form("CompareScalar", f"bytes_d, a, 2.5, {MODE}", "UNARY", "T, uint8_t"),
        partial(compare, scalar=2.5),
        FORMS,
    ),
    "select": (in_every_form("Select", f"d, bytes_b, a, b, {STREAM}", "BINARY", "T, uint8_t"), select, FORMS),
    "select_reusing": (
        in_every_form("Select", "d, bytes_b, a, b, SELMODE::VSEL_CMPMASK_SPR", "BINARY", "T, uint8_t"),
        partial(select, reuses=True),
        FORMS,
    ),
    "select_scalar": (
        in_every_form("Select", "d, bytes_b, a, 4, SELMODE::VSEL_TENSOR_SCALAR_MODE", "BINARY", "T, uint8_t"),
        partial(select, scalar=4),
        FORMS,
    ),
    "select_by_address": (
        "auto at = a.ReinterpretCast<uint64_t>()[1020]; at.SetValue(0, b.GetPhyAddr()); SetCmpMask(at);"
        f"Select<T, {STREAM}>(d, a, b, f.repeats, BINARY)",
        select,
        FORMS[3:],
    ),
    "register": (
        "Compare(a, b, CMPMODE::LT, 256 / sizeof(T), {}); Select<T, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 1, {})",
        smaller_through_register,
        [COUNT],
    ),
    "copy": (
        masked(
            "Copy<T{external}>(d, a, {mask}, f.repeats, "
            "CopyRepeatParams(f.block[0], f.block[1], f.repeat[0], f.repeat[1]))"
        ),
        copy,
        MASKED,
    ),
    "gather": (in_every_form("Gather", f"d, a, {OFFSETS}", "f.repeat[0]"), gather, FORMS),
    "gather_mask": (
        f"uint64_t n; GatherMask(d, a, f.mask[0] % 7 + 1, {PACK}); d(d.GetSize() - 1) = n",
        gather_mask,
        [COUNT, MASK],
    ),
    "gather_by_bits": (
        f"uint64_t n; GatherMask(d, a, bytes_b, {PACK}); d(d.GetSize() - 1) = n",
        partial(gather_mask, from_tensor=True),
        [COUNT, MASK],
    ),
    "brcb": ("Brcb(d, a, f.repeats, BrcbRepeatParams(f.block[0], f.repeat[0]))", brcb, [MASK]),
    "rows": (
        f"{SHAPES}, from[] = {{1, to[1]}}; BroadCast<T, 2, 0>(d, a, to, from)",
        partial(broadcast, axis=0),
        [MASK],
    ),
    "columns": (
        f"{SHAPES}, from[] = {{to[0], 1}}; Broadcast<T, 2, 1>(d, a, to, from, bytes_b)",
        partial(broadcast, axis=1),
        [MASK],
    ),
    "sum": (in_every_form("ReduceSum", "d, a, b", "f.repeat[1]"), reduce_sum, FORMS),
    "row_sums": ("Sum(d, a, {3, 656, f.count + 1})", row_sums, [COUNT]),
}
for kind, find, pick in [("Max", np.argmax, np.max), ("Min", np.argmin, np.min)]:
    body = in_every_form(f"Reduce{kind}", "d, a, b", "f.repeat[1], true").replace("f.count);", "f.count, true);")
    CALLS[f"Reduce{kind}"] = (body, partial(reduce_extreme, find=find), FORMS)
    body = f"WholeReduce{kind}<T{{external}}>(d, a, {{mask}}, f.repeats, {STRIDES}, ReduceOrder(f.mask[0] % 4))"
    CALLS[f"WholeReduce{kind}"] = (masked(body), partial(whole_extreme, find=find), MASKED)
    body = f"BlockReduce{kind}<T{{external}}>(d, a, f.repeats, {{mask}}, {STRIDES})"
    CALLS[f"BlockReduce{kind}"] = (masked(body), partial(reduce_groups, size=BLOCK, pick=pick), MASKED)
for old, new, size in [("Whole", "Repeat", WHOLE), ("Block", "DataBlock", BLOCK), ("Pair", "PairElem", PAIR)]:
    order = "{mask}, f.repeats" if old == "Whole" else "f.repeats, {mask}"
    body = f"{old}ReduceSum<T{{external}}>(d, a, {order}, {STRIDES})"
    CALLS[f"{old}ReduceSum"] = (masked(body), partial(reduce_groups, size=size), MASKED)
    body = f"Reduce{new}<ReduceType::SUM, T, T{{external}}>(d, a, {{mask}}, f.repeats, {STRIDES})"
    CALLS[f"Reduce{new}"] = (masked(body), partial(reduce_groups, size=size), MASKED)

# A float buffer holds 2048 elements.
# The last 16 floats of UB.
LAST = "LocalTensor<float>(TPosition::VECCALC, 196544, 16)"
FAULTS = {
    f"Duplicate({LAST}[8], 1, 8, 1, 1, 8)": None,
    f"Duplicate({LAST}[8], 1, 9, 1, 1, 8)": "Duplicate: writes 36 bytes at address 196576 of a UB of 196608",
    f"Duplicate({LAST}, 1, 1, 2, 1, 1)": None,
    f"Duplicate({LAST}, 1, 1, 2, 1, 2)": "Duplicate: writes 4 bytes at address 196608",
    f"Duplicate({LAST}[8], 1, 64, 256, 1, 8)": None,
    "Abs(d, a[1], 8, 1, {})": "Abs: a UB operand starts at offset 4",
    "BlockReduceSum(d[4], a, 1, 64, 1, 1, 8)": "not a multiple of 32 bytes",
    "ReduceMax(d[1], a, b, 8, true)": "not a multiple of 8 bytes",
    "Gather(d, a, b.ReinterpretCast<uint32_t>(), 2, 8)": "the byte offset 2 is not a multiple of",
    "Cast(d.ReinterpretCast<half>(), a.ReinterpretCast<int32_t>(), RoundMode::CAST_NONE, 8)": "SetDeqScale",
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    entries = [entry(f"{name}_{dtype}", CALLS[name][0], dtype) for name in CALLS for dtype in FLOATS]
    entries += [entry(f"fault_{index}", body, "float32") for index, body in enumerate(FAULTS)]
    entries += [
        entry("kept_mask", "Duplicate(d, 1, 3, 1, 1, 8); Duplicate<T, false>(d[64], 2, 0, 1, 1, 8)", "float32"),
        entry("reset_mask", "SetMaskCount(); Abs(d, a, 8); Duplicate<T, false>(d, 2, 0, 1, 1, 8)", "float32"),
        entry("in_place", "Duplicate(d, 3, 64); Sub(d, d, d, 64, 1, {1, 1, 0, 8, 8, 8})", "float32"),
    ]
    return build(tmp_path_factory.mktemp("selection"), calls.HARNESS + "".join(entries))


def prepare(name, random, a, b):
    if name == "gather":
        b.view(np.uint32)[:] = random.integers(0, 1000, b.view(np.uint32).shape) * a.itemsize
    if "sum" in name.lower():
        # Otherwise nearly every long sum would be NaN.
        a[~np.isfinite(a)] = 1
    if name.endswith(("Max", "Min")):
        a[1:][~np.isfinite(a[1:])] = 1
        a[::2] = np.round(a[::2])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", CALLS)
def test_call_equals_numpy(kernel, name, dtype):
    _, model, kinds = CALLS[name]
    calls.check(kernel, f"{name}_{dtype}", model, dtype, kinds=kinds, prepare=partial(prepare, name))


def run_on_zeros(kernel, name):
    zeros = np.zeros((1, 2048), np.float32)
    fault, after = calls.run(kernel, name, [Form(COUNT, 0, [0, 0], 0, [0] * 3, [0] * 3, 64)], zeros, zeros, zeros)
    return fault, after[0]


@pytest.mark.parametrize(("index", "message"), list(enumerate(FAULTS.values())), ids=list(FAULTS))
def test_only_active_lanes_are_checked(kernel, index, message):
    fault, _ = run_on_zeros(kernel, f"fault_{index}")
    assert fault is None if message is None else message in fault


@pytest.mark.parametrize(
    ("name", "written"), [("kept_mask", [0, 1, 2, 64, 65, 66]), ("reset_mask", range(64)), ("in_place", [])]
)
def test_state_between_and_within_calls(kernel, name, written):
    fault, after = run_on_zeros(kernel, name)
    assert fault is None
    assert list(np.flatnonzero(after)) == list(written)
