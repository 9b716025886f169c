"""Tensors, copies and buffers, used correctly."""

import struct

import numpy as np
import pytest

from support.direct_kernel import build, launch

SOURCE = r"""
#include "kernel_operator.h"
using namespace AscendC;

struct Memory {
    Memory(int32_t* x, int32_t* y) {
        in.SetGlobalBuffer(x, 16);
        out.SetGlobalBuffer(y);
        pipe.InitBuffer(first, 1024);
        pipe.InitBuffer(second, 1024);
        a = first.Get<int32_t>();
        b = second.Get<int32_t>();
    }
    GlobalTensor<int32_t> in, out;
    TPipe pipe;
    TBuf<> first, second;
    LocalTensor<int32_t> a, b;
};

__global__ void copy_count(int32_t* x, int32_t* y, uint32_t inward, uint32_t across, uint32_t outward) {
    Memory m(x, y);
    Duplicate(m.a, -2, 256);
    Duplicate(m.b, -3, 256);
    DataCopy(m.a, m.in, inward);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    DataCopy(m.b, m.a, across);
    DataCopy(m.out, m.b, outward);
}

__global__ void copy_rows(int32_t* x, int32_t* y) {
    Memory m(x, y);
    DataCopy(m.a, m.in, {3, 2, 1, 2});
    DataCopyParams params;
    params.blockCount = 3;
    params.blockLen = 2;
    params.srcGap = 2;
    params.dstGap = 3;
    DataCopy(m.out, m.a, params);
}

__global__ void stale(int32_t* x, int32_t* y) {
    Memory m(x, y);
    DataCopy(m.out[block_idx * 256], m.a, 256);
    Duplicate(m.a, 0, 256);
}

__global__ void views(int32_t* x, int32_t* y) {
    Memory m(x, y);
    DataCopy(m.a, m.in, 16);
    m.a[8].ReinterpretCast<uint8_t>().SetValue(5, 1);
    m.a(3) += 100;
    const uint64_t values[] = {
        m.in.GetSize(), m.in[4].GetSize(), m.out.GetSize(), m.a.GetSize(), m.a[8].GetSize(),
        m.a.ReinterpretCast<half>().GetSize(), m.first.Get<int32_t>(5).GetSize(),
        uint64_t(m.in[2][3].GetValue(1)), uint64_t(m.a.GetValue(9)), uint64_t(m.a.GetValue(3)),
        uint64_t(m.first.GetWithOffset<int32_t>(8, 32).GetValue(2)),
    };
    int index = 0;
    for (uint64_t value : values) m.out.SetValue(index++, value);
}

__global__ void read_around(int32_t* x, int32_t* y) {
    Memory m(x, y);
    m.out.SetValue(0, m.in.GetValue(-1));
    m.out.SetValue(1, m.in.GetValue(1 << 30));
    m.in.SetGlobalBuffer(x - 2);
    m.out.SetValue(2, m.in.GetValue(3));
}

__global__ void read_inline_data(int32_t* y, int32_t* inline_data) {
    GlobalTensor<int32_t> data;
    data.SetGlobalBuffer(inline_data);
    y[0] = data.GetValue(0);
}

__global__ void fill_ub(uint32_t* sizes) {
    for (int round = 0; round < 2; ++round) {
        TPipe pipe;
        TQue<TPosition::VECIN, 1> queue;
        TBuf<TPosition::VECCALC> rest;
        pipe.InitBuffer(queue, 2, 33);
        pipe.InitBuffer(rest, 192 * 1024 - 128);
        sizes[0] = queue.AllocTensor<uint8_t>().GetSize();
        sizes[1] = rest.Get<uint8_t>().GetSize();
    }
}

__global__ void greet() {
    const int64_t index = block_idx;
    const int block_idx = GetBlockIdx();
    AscendC::printf("%ld=%d of %ld: ", index, block_idx, GetBlockNum());
    printf("%.1f %.1f %s", half(1.5), bfloat16_t(2), "x");
    AscendC::printf(" 100%%\n");
}
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    return build(tmp_path_factory.mktemp("memory"), SOURCE)


def run(kernel, entry, input_size, output_size, **options):
    """The input counts up from 0, and the output starts as -9."""
    x, y = np.arange(input_size, dtype=np.int32), np.full(output_size, -9, np.int32)
    outcome = launch(kernel, entry, x, y, **options)
    assert outcome.fault is None
    return np.frombuffer(outcome.buffers[1], np.int32).tolist()


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((32, 32, 32), [*range(32)]),
        ((15, 23, 31), [*range(8)] + [-2] * 8 + [-3] * 8 + [-9] * 8),
        ((32, 32, 7), [-9] * 32),
    ],
)
def test_copy_rounds_down_to_data_blocks(kernel, counts, expected):
    assert run(kernel, "copy_count", 32, 32, scalars=struct.pack("3I", *counts)) == expected


def test_copy_strides_are_gaps_in_data_blocks(kernel):
    expected = np.full((3, 40), -9)
    expected[:, :16] = np.arange(72).reshape(3, 24)[:, :16]
    assert run(kernel, "copy_rows", 72, 120) == expected.ravel().tolist()


def test_copy_past_an_allocation_reads_poison(kernel):
    assert run(kernel, "copy_count", 5, 8, scalars=struct.pack("3I", 8, 8, 8)) == [0, 1, 2, 3, 4, -1, -1, -1]


def test_only_elements_outside_an_allocation_read_as_poison(kernel):
    assert run(kernel, "read_around", 16, 3) == [-1, -1, 1]


def test_data_in_the_argument_block_is_readable(kernel):
    outcome = launch(kernel, "read_inline_data", bytes(4), inline=struct.pack("i", 77))
    assert outcome.buffers == [struct.pack("i", 77)]


def test_every_block_starts_with_stale_ub(kernel):
    assert 0 not in np.array(run(kernel, "stale", 16, 512, blocks=2), np.int32).tobytes()


def test_views_share_memory_and_know_their_size(kernel):
    assert run(kernel, "views", 16, 11) == [16, 12, 0, 256, 248, 512, 5, 6, 9 + 256, 103, 10]


def test_buffers_round_up_and_are_released_with_their_pipe(kernel):
    outcome = launch(kernel, "fill_ub", bytes(8), blocks=2)
    assert outcome.fault is None
    assert struct.unpack("2I", outcome.buffers[0]) == (64, 192 * 1024 - 128)


def test_each_block_knows_its_place_and_can_print(kernel):
    assert launch(kernel, "greet", blocks=2).printed == "0=0 of 2: 1.5 2.0 x 100%\n1=1 of 2: 1.5 2.0 x 100%\n"
