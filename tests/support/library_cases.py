"""Runs many high-level calls in one launch, one for each block, on tensors that are no larger than they need be."""

from dataclasses import dataclass, field

import numpy as np

from support.vector_calls import C_TYPES

SLICE_BYTES = 32768
_TYPES = C_TYPES | {"bool": "bool", "uint64": "uint64_t"}

_HARNESS = r"""
#include "kernel_operator.h"
#include "tiling/tiling_api.h"
using namespace AscendC;

[[gnu::noinline]] TensorShape shape(std::initializer_list<int64_t> sizes) { return TensorShape(sizes); }

struct Memory {
    template <typename T>
    [[gnu::noinline]] LocalTensor<T> take(uint32_t count) {
        const LocalTensor<uint8_t> bytes(TPosition::VECCALC, used, AlignUp(count * sizeof(T), 32));
        DataCopy(bytes, global[used], bytes.GetSize());
        PipeBarrier<PIPE_ALL>();
        used += bytes.GetSize();
        return LocalTensor<T>(TPosition::VECCALC, used - bytes.GetSize(), count);
    }

    // Nothing has written it, so a call that reads it too early is found.
    [[gnu::noinline]] LocalTensor<uint8_t> scratch(uint32_t bytes) { return {TPosition::VECCALC, SLICE, bytes}; }

    GlobalTensor<uint8_t> global;
    uint32_t used = 0;
};

CASES

extern "C" __global__ __aicore__ void calls(GM_ADDR slices, int64_t first) {
    TPipe pipe;
    TBuf<> tensors;
    pipe.InitBuffer(tensors, SLICE);
    Memory memory;
    memory.global.SetGlobalBuffer(slices + GetBlockIdx() * SLICE);
    switch (first + GetBlockIdx()) { SWITCH }
    PipeBarrier<PIPE_ALL>();
    DataCopy(memory.global, LocalTensor<uint8_t>(TPosition::VECCALC, 0, memory.used), memory.used);
}
"""


@dataclass
class Case:
    """`body` sees `tensors` by name. Those that are not in `expected` must stay as they are."""

    name: str
    body: str
    tensors: dict[str, np.ndarray]
    # A masked element may hold anything.
    expected: dict[str, np.ndarray] = field(default_factory=dict)
    exact: bool = False

    def memory(self):
        parts = [tensor.tobytes() + bytes(-tensor.nbytes % 32) for tensor in self.tensors.values()]
        assert sum(map(len, parts)) <= SLICE_BYTES, self.name
        return b"".join(parts).ljust(SLICE_BYTES, b"\0")

    def check(self, memory):
        start = 0
        for name, before in self.tensors.items():
            actual = np.frombuffer(memory, before.dtype, before.size, start)
            start += before.nbytes + -before.nbytes % 32
            wanted = self.expected.get(name, before)
            matters = ~np.ma.getmaskarray(wanted).ravel()
            actual, wanted = actual[matters], np.ma.getdata(wanted).ravel()[matters]
            if self.exact or name not in self.expected or before.dtype.kind in "iu":
                np.testing.assert_array_equal(actual, wanted.astype(before.dtype), err_msg=name)
            else:
                error = {"float32": 1e-5, "float16": 1e-3, "bfloat16": 8e-3}[before.dtype.name]
                np.testing.assert_allclose(actual.astype(float), wanted.astype(float), error, 1e-5, err_msg=name)


def source_of(cases):
    functions = []
    for case in cases:
        tensors = "".join(
            f"auto {name} = memory.take<{_TYPES[tensor.dtype.name]}>({tensor.size}); "
            for name, tensor in case.tensors.items()
        )
        body = " ".join(case.body.split())
        functions.append(f"void run_{case.name}(Memory& memory) {{ uint32_t most, least; {tensors}{body}; }}")
    switch = "".join(f"case {number}: run_{case.name}(memory); break; " for number, case in enumerate(cases))
    return _HARNESS.replace("SLICE", str(SLICE_BYTES)).replace("SWITCH", switch).replace("CASES", "\n".join(functions))
