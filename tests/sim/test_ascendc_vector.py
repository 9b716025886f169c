"""Vector instructions against NumPy, in a double-buffered kernel on several blocks."""

import numpy as np
import pytest

from support.direct_kernel import build, launch

BLOCKS, TILES, TILE = 4, 4, 4096
# Lanes from here on must keep their value. It is no multiple of a data block.
COUNT = 4093

SOURCE = r"""
#include "kernel_operator.h"
using namespace AscendC;

template <typename T, typename Compute>
__aicore__ inline void run(GM_ADDR x, GM_ADDR y, GM_ADDR z, Compute compute) {
    GlobalTensor<T> xs, ys, zs;
    xs.SetGlobalBuffer((__gm__ T*)x);
    ys.SetGlobalBuffer((__gm__ T*)y);
    zs.SetGlobalBuffer((__gm__ T*)z);
    TPipe pipe;
    TQue<QuePosition::VECIN, 2> inputs;
    TQueBind<TPosition::VECOUT, TPosition::GM, 1> outputs;
    pipe.InitBuffer(inputs, 2, 2 * TILE * sizeof(T));
    pipe.InitBuffer(outputs, 2, TILE * sizeof(T));
    const auto start = [](int tile) { return (tile * GetBlockNum() + GetBlockIdx()) * TILE; };
    for (int tile = -1; tile < TILES; ++tile) {
        if (tile + 1 < TILES) {
            LocalTensor<T> ahead = inputs.AllocTensor<T>();
            DataCopy(ahead, xs[start(tile + 1)], TILE);
            DataCopy(ahead[TILE], ys[start(tile + 1)], TILE);
            inputs.EnQue(ahead);
        }
        if (tile < 0) continue;
        LocalTensor<T> in = inputs.DeQue<T>(), out = outputs.AllocTensor<T>();
        Duplicate(out, 7, TILE);
        PipeBarrier<PIPE_V>();
        compute(out, in, in[TILE]);
        inputs.FreeTensor(in);
        outputs.EnQue(out);
        out = outputs.DeQue<T>();
        DataCopy(zs[start(tile)], out, TILE);
        outputs.FreeTensor(out);
    }
}

#define ENTRY(name, T, ...)                                                      \
    extern "C" __global__ __aicore__ void name(GM_ADDR x, GM_ADDR y, GM_ADDR z) { \
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);                          \
        using Tensor = const LocalTensor<T>&;                                    \
        run<T>(x, y, z, Compute<T>([](Tensor d, Tensor a, Tensor b) { __VA_ARGS__; })); \
    }
template <typename T>
using Compute = void (*)(const LocalTensor<T>&, const LocalTensor<T>&, const LocalTensor<T>&);
"""

C_TYPES = {"float16": "half", "float32": "float", "int16": "int16_t", "int32": "int32_t"}
FLOATS = ["float16", "float32"]

# Name: its operands, its NumPy model and its types.
INSTRUCTIONS = {
    "Add": ("a, b", np.add, C_TYPES),
    "Sub": ("a, b", np.subtract, C_TYPES),
    "Mul": ("a, b", np.multiply, C_TYPES),
    "Div": ("a, b", np.divide, FLOATS),
    "Max": ("a, b", np.maximum, C_TYPES),
    "Min": ("a, b", np.minimum, C_TYPES),
    "Adds": ("a, 3.1", lambda a, _: a + a.dtype.type(3.1), C_TYPES),
    "Muls": ("a, -3.1", lambda a, _: a * a.dtype.type(-3.1), C_TYPES),
    "Abs": ("a", lambda a, _: np.abs(a), FLOATS),
    "Relu": ("a", lambda a, _: np.maximum(a, 0), [*FLOATS, "int32"]),
    "Duplicate": ("-5", lambda a, _: np.full_like(a, -5), C_TYPES),
}
CASES = [(name, dtype) for name, (_, _, dtypes) in INSTRUCTIONS.items() for dtype in dtypes]


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    entries = "".join(
        f"ENTRY({name}_{dtype}, {C_TYPES[dtype]}, {name}(d, {INSTRUCTIONS[name][0]}, {COUNT}))\n"
        for name, dtype in CASES
    )
    sizes = f"constexpr int TILES = {TILES}, TILE = {TILE};\n"
    return build(tmp_path_factory.mktemp("vector"), sizes + SOURCE + entries)


def operand(random, dtype):
    """Every pattern of a 16-bit type, shuffled, or as many random patterns of a wider one."""
    size = BLOCKS * TILES * TILE
    if np.dtype(dtype).itemsize == 2:
        return random.permutation(size).astype(np.uint16).view(dtype)
    return random.integers(0, 2**32, size, np.uint32).view(dtype)


@pytest.mark.parametrize(("name", "dtype"), CASES)
def test_instruction_equals_numpy(kernel, name, dtype):
    random = np.random.default_rng(3)
    x, y = operand(random, dtype), operand(random, dtype)
    with np.errstate(all="ignore"):
        expected = INSTRUCTIONS[name][1](x, y)
    expected.reshape(-1, TILE)[:, COUNT:] = 7

    outcome = launch(kernel, f"{name}_{dtype}", x, y, np.zeros_like(x), blocks=BLOCKS)

    assert outcome.fault is None
    np.testing.assert_array_equal(np.frombuffer(outcome.buffers[2], dtype), expected)
