#include "twins.h"

#define UNLESS_BUG(event) \
    if (!bug) ORDER(event)

// A line marked P_Q races with the latest line marked P.
TWINS(every_pipe_pair) {
    load(a, x), load(b, x), load(c, x[kRow]);
    DataCopy(a, x[kRow], kRow);  // MTE2
    UNLESS_BUG(MTE2_V);
    Add(b, a, b, kRow);  // MTE2_V
    UNLESS_BUG(MTE2_MTE3);
    DataCopy(y, a, kRow);  // MTE2_MTE3
    UNLESS_BUG(MTE2_S);
    float value = a.GetValue(0);  // MTE2_S
    PipeBarrier<PIPE_ALL>();

    Muls(a, b, 2.0f, kRow);  // V
    UNLESS_BUG(V_MTE3);
    DataCopy(y[kRow], a, kRow);  // V_MTE3
    UNLESS_BUG(V_MTE2);
    DataCopy(b, x, kRow);  // V_MTE2
    UNLESS_BUG(V_S);
    value += a.GetValue(0);  // V_S
    UNLESS_BUG(V_V);
    Add(c, a, c, kRow);  // V_V
    PipeBarrier<PIPE_ALL>();

    a.SetValue(0, value);  // S
    UNLESS_BUG(S_V);
    Add(c, a, c, kRow);  // S_V
    UNLESS_BUG(S_MTE3);
    DataCopy(y[2 * kRow], a, kRow);  // S_MTE3
    PipeBarrier<PIPE_ALL>();
    value = b.GetValue(0);  // S
    UNLESS_BUG(S_MTE2);
    DataCopy(b, x[kRow], kRow);  // S_MTE2
    PipeBarrier<PIPE_ALL>();

    DataCopy(y[3 * kRow], c, kRow);  // MTE3
    UNLESS_BUG(MTE3_V);
    Duplicate(c, 0.0f, 8);  // MTE3_V
    UNLESS_BUG(MTE3_MTE2);
    DataCopy(c[8], x, 8);  // MTE3_MTE2
    UNLESS_BUG(MTE3_S);
    c.SetValue(16, value);  // MTE3_S
}

TWINS(chain_of_flags) {
    DataCopy(a, x, kRow);  // OTHER
    if (bug) SetFlag<HardEvent::V_MTE3>(0);
    ORDER(MTE2_V);
    if (!bug) SetFlag<HardEvent::V_MTE3>(0);
    WaitFlag<HardEvent::V_MTE3>(0);
    DataCopy(y, a, kRow);  // FOUND
}

TWINS(flag_the_wrong_way_round) {
    DataCopy(a, x, kRow);  // OTHER
    bug ? (ORDER(V_MTE2)) : (ORDER(MTE2_V));
    Abs(b, a, kRow);  // FOUND
    store(y, b);
}

TWINS(wait_before_its_set) {
    WaitFlag<HardEvent::MTE2_V>(0);
    if (bug) SetFlag<HardEvent::MTE2_V>(0);
    DataCopy(a, x, kRow);  // OTHER
    Abs(b, a, kRow);       // FOUND
    if (!bug) SetFlag<HardEvent::MTE2_V>(0);
    store(y, b);
}

TWINS(barrier_on_the_wrong_pipe) {
    load(a, x);
    DataCopy(y, a, kRow);  // OTHER
    bug ? PipeBarrier<PIPE_V>() : PipeBarrier<PIPE_MTE3>();
    DataCopy(y[8], a, kRow);  // FOUND
}

TWINS(overlapping_loads) {
    DataCopy(a, x, kRow);  // OTHER
    if (!bug) PipeBarrier<PIPE_MTE2>();
    DataCopy(a[8], x, 8);  // FOUND
    store(y, a);
}

TWINS(round_trip_through_gm) {
    load(a, x);
    DataCopy(workspace, a, kRow);  // OTHER
    UNLESS_BUG(MTE3_MTE2);
    DataCopy(b, workspace, kRow);  // FOUND
    store(y, b);
}

TWINS(strided_rows_that_meet) {
    load(a, x);
    DataCopy(a, x[kRow], {4, 1, 0, 1});                      // OTHER
    Duplicate(a[bug ? 16 : 8], 0.0f, uint64_t{8}, 3, 1, 2);  // FOUND
    store(y, a);
}

TWINS(padding_cleared_beside_a_load) {
    Duplicate(a, 0.0f, kRow);  // OTHER
    UNLESS_BUG(V_MTE2);
    DataCopyPad(a, x, {1, 20, 0, 0, 0}, {true, 0, 3, 0.0f});  // FOUND
    store(y, a);
}

TWINS(output_cleared_before_atomics) {
    load(a, x);
    InitOutput(y, kRow, 0.0f);  // OTHER
    if (!bug) PipeBarrier<PIPE_MTE3>();
    SetAtomicAdd<float>();
    DataCopy(y, a, kRow);  // FOUND
    SetAtomicNone();
}

TWINS(race_that_reaches_no_output) {
    load(b, x);
    DataCopy(a, x, kRow);  // OTHER
    UNLESS_BUG(MTE2_V);
    Abs(c, a, kRow);  // FOUND
    store(y, b);
}

// The two lines are in a harmless race over what Add reads, and in a harmful one over what it writes.
TWINS(harmless_and_harmful_at_once) {
    load(a, x), load(b, x);
    Abs(a, a[8], 8);  // OTHER
    UNLESS_BUG(V_MTE2);
    DataCopy(a, x[kRow], 16);  // FOUND
    store(y, a);
}

template <typename Queue>
__aicore__ LocalTensor<float> handed_over(Queue& queue, const LocalTensor<float>& tensor) {
    queue.EnQue(tensor);
    return queue.template DeQue<float>();
}

TWINS(input_queue_skipped) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, kRow * sizeof(float));
    LocalTensor<float> tile = queue.AllocTensor<float>();
    DataCopy(tile, x, kRow);  // OTHER
    if (!bug) tile = handed_over(queue, tile);
    Abs(a, tile, kRow);  // FOUND
    queue.FreeTensor(tile);
    store(y, a);
}

TWINS(output_queue_skipped) {
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, kRow * sizeof(float));
    LocalTensor<float> tile = queue.AllocTensor<float>();
    Duplicate(tile, 1.0f, kRow);  // OTHER
    if (!bug) tile = handed_over(queue, tile);
    DataCopy(y, tile, kRow);  // FOUND
    queue.FreeTensor(tile);
}

// VECIN orders the load before the vector unit, and not before a copy out.
TWINS(input_queue_copied_out) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> input;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> bound;
    pipe.InitBuffer(input, 1, kRow * sizeof(float));
    pipe.InitBuffer(bound, 1, kRow * sizeof(float));
    const auto copy = [&](auto& queue) {
        LocalTensor<float> tile = queue.template AllocTensor<float>();
        DataCopy(tile, x, kRow);  // OTHER
        tile = handed_over(queue, tile);
        DataCopy(y, tile, kRow);  // FOUND
        queue.FreeTensor(tile);
    };
    bug ? copy(input) : copy(bound);
}

TWINS(output_queue_loaded) {
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, kRow * sizeof(float));
    LocalTensor<float> tile = queue.AllocTensor<float>();
    DataCopy(tile, x, kRow);  // OTHER
    UNLESS_BUG(MTE2_V);
    tile = handed_over(queue, tile);
    DataCopy(y, tile, kRow);  // FOUND
    queue.FreeTensor(tile);
}

TWINS(bound_queue_computed_on) {
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, kRow * sizeof(float));
    LocalTensor<float> tile = queue.AllocTensor<float>();
    DataCopy(tile, x, kRow);  // OTHER
    if (bug) {
        tile = handed_over(queue, tile);
    } else {
        queue.EnQue<TPosition::GM, TPosition::VECIN>(tile);
        tile = queue.DeQue<TPosition::GM, TPosition::VECIN, float>();
    }
    Abs(a, tile, kRow);  // FOUND
    queue.FreeTensor(tile);
    store(y, a);
}

TWINS(scratch_buffer_as_a_queue) {
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, kRow * sizeof(float));
    DataCopy(buffer.Get<float>(), x, kRow);  // OTHER
    const LocalTensor<float> tile = handed_over(buffer, buffer.Get<float>());
    UNLESS_BUG(MTE2_V);
    Abs(a, tile, kRow);  // FOUND
    store(y, a);
}

// Freeing a VECIN buffer waits for the vector unit, and not for a copy out of it.
TWINS(double_buffer_reused_under_a_copy) {
    TPipe pipe;
    TQue<TPosition::VECIN, 2> queue;
    pipe.InitBuffer(queue, 2, kRow * sizeof(float));
    for (int at = 0; at < 4 * kRow; at += kRow) {
        LocalTensor<float> tile = queue.AllocTensor<float>();
        DataCopy(tile, x[at], kRow);  // FOUND
        tile = handed_over(queue, tile);
        ORDER(V_MTE3);
        DataCopy(y[at], tile, kRow);  // OTHER
        UNLESS_BUG(MTE3_V);
        queue.FreeTensor(tile);
    }
}

TWINS(ping_pong_on_the_wrong_flag) {
    SetFlag<HardEvent::MTE3_MTE2>(0), SetFlag<HardEvent::MTE3_MTE2>(1);
    for (int turn = 0; turn < 4; ++turn) {
        const LocalTensor<float> tile = turn % 2 == 0 || bug ? a : b;
        WaitFlag<HardEvent::MTE3_MTE2>(turn % 2);
        PipeBarrier<PIPE_MTE2>();
        DataCopy(tile, x[turn * kRow], kRow);  // FOUND
        ORDER(MTE2_MTE3);
        DataCopy(y[turn * kRow], tile, kRow);  // OTHER
        SetFlag<HardEvent::MTE3_MTE2>(turn % 2);
    }
    WaitFlag<HardEvent::MTE3_MTE2>(0), WaitFlag<HardEvent::MTE3_MTE2>(1);
}

TWINS(raw_read_of_a_vector_result) {
    Duplicate(a, 3.0f, kRow);                                               // OTHER
    y.SetValue(0, bug ? *(__ubuf__ float*)a.GetPhyAddr() : a.GetValue(0));  // FOUND
}

TWINS(raw_write_before_a_copy) {
    load(a, x);
    if (bug) *(__ubuf__ float*)a.GetPhyAddr() = 5;  // OTHER
    if (!bug) a(0) = 5;
    DataCopy(y, a, kRow);  // FOUND
}

TWINS(later_block_reads) {
    load(a, x);
    if (block == 0) DataCopy(workspace, a, kRow);  // OTHER
    bug ? PipeBarrier<PIPE_ALL>() : SyncAll();
    if (block == 2) DataCopy(b, workspace, kRow), store(y, b);  // FOUND
}

TWINS(earlier_block_reads) {
    load(a, x);
    if (block == 2) DataCopy(y, a, kRow);  // FOUND
    if (!bug) SyncAll();
    if (block == 0) DataCopy(b, y, kRow), store(y[kRow], b);  // OTHER
}

TWINS(second_barrier_missing) {
    for (int round = 0; round < 2; ++round) {
        load(a, x[round * kRow]);
        if (block == 0) DataCopy(workspace, a, kRow);  // OTHER
        SyncAll();
        if (block == 1) DataCopy(b, workspace, kRow), store(y[round * kRow], b);  // FOUND
        if (!bug) SyncAll();
    }
}

TWINS(rows_that_overlap) {
    load(a, x[mine]);
    DataCopy(y[bug ? block * (kRow - 8) : mine], a, kRow);  // FOUND OTHER
}

TWINS(every_block_writes_the_same) {
    load(a, x);
    if (bug || block == 0) DataCopy(y, a, kRow);  // FOUND OTHER
}

// The values agree, but the second block may clear the row before the first has read it.
TWINS(cleared_under_a_reader) {
    Duplicate(a, 5.0f, kRow);
    if (block == 0) load(b, y), store(y[kRow], b);
    ORDER(V_MTE3);
    if (block == 0 || bug) DataCopy(y, a, kRow);  // FOUND OTHER
}

// Both blocks write the same values here, but the first has them from a race, and its write may land last.
TWINS(race_behind_equal_writes) {
    DataCopy(a, x, kRow);
    if (!bug || block == 1) ORDER(MTE2_MTE3);
    if (bug || block == 1) DataCopy(y, a, kRow);
}

TWINS(sum_cleared_without_a_barrier) {
    load(a, x[mine]);
    if (block == 0) InitGlobalMemory(y, kRow, 0.0f);  // OTHER
    if (!bug) SyncAll();
    SetAtomicAdd<float>();
    DataCopy(y, a, kRow);  // FOUND
    SetAtomicNone();
}

TWINS(sum_read_too_early) {
    load(a, x[mine]);
    SetAtomicAdd<float>();
    DataCopy(y, a, kRow);  // OTHER
    SetAtomicNone();
    bug ? PipeBarrier<PIPE_ALL>() : SyncAll();
    if (block == 2) DataCopy(b, y, kRow), store(y[kRow], b);  // FOUND
}

TWINS(atomics_of_two_kinds) {
    load(a, x[mine]);
    SetAtomicAdd<float>();
    if (bug && block == 2) SetAtomicMax<float>();
    DataCopy(y, a, kRow);  // FOUND OTHER
    SetAtomicNone();
}

TWINS(soft_barrier_too_early) {
    GlobalTensor<int32_t> counters = workspace[kRow].ReinterpretCast<int32_t>();
    load(a, x);
    if (bug) SyncAll(counters, c.ReinterpretCast<int32_t>(), 3);
    if (block == 0) DataCopy(workspace, a, kRow);  // OTHER
    if (!bug) SyncAll(counters, c.ReinterpretCast<int32_t>(), 3);
    if (block == 2) DataCopy(b, workspace, kRow), store(y, b);  // FOUND
}

TWINS(cross_core_flag_on_the_wrong_pipe) {
    load(a, x);
    if (block == 0) DataCopy(workspace, a, kRow);  // OTHER
    bug ? CrossCoreSetFlag<0, PIPE_V>(3) : CrossCoreSetFlag<0, PIPE_MTE3>(3);
    CrossCoreWaitFlag(3);
    if (block == 2) DataCopy(b, workspace, kRow), store(y, b);  // FOUND
}

TWINS(cross_core_flag_of_another_pair) {
    load(a, x);
    if (block == 0) DataCopy(workspace, a, kRow);  // OTHER
    CrossCoreSetFlag<1, PIPE_MTE3>(3);
    CrossCoreWaitFlag(3);
    if (block == 1 + bug) DataCopy(b, workspace, kRow), store(y, b);  // FOUND
}

TWINS(block_signal_too_early) {
    GlobalTensor<int32_t> counters = workspace[kRow].ReinterpretCast<int32_t>();
    load(a, x);
    if (block == 0 && bug) IBSet(counters, c.ReinterpretCast<int32_t>(), 0, 0);
    if (block == 0) DataCopy(workspace, a, kRow);  // OTHER
    if (block == 0 && !bug) IBSet(counters, c.ReinterpretCast<int32_t>(), 0, 0);
    if (block != 1) return;
    IBWait(counters, c.ReinterpretCast<int32_t>(), 0, 0);
    DataCopy(b, workspace, kRow), store(y, b);  // FOUND
}

TWINS(store_left_in_the_cache) {
    if (block == 0) workspace.SetValue(0, 5.0f);  // OTHER
    if (block == 0 && !bug) CLEAN(workspace);
    SyncAll();
    if (block == 1) y.SetValue(0, workspace.GetValue(0));  // FOUND
}

TWINS(store_read_by_a_copy) {
    y.SetValue(0, 5.0f);  // OTHER
    if (!bug) CLEAN(y);
    DataCopy(a, y, kRow), store(y[kRow], a);  // FOUND
}

TWINS(stores_into_one_line) {
    y.SetValue(bug ? block : 16 * block, 5.0f);  // FOUND OTHER
    CLEAN(y[bug ? block : 16 * block]);
}

TWINS(store_beside_a_running_copy) {
    load(a, x);
    DataCopy(y, a, 8);  // OTHER
    UNLESS_BUG(MTE3_S);
    y.SetValue(8, 5.0f);  // FOUND
}

TWINS(store_that_agrees_with_a_copy) {
    load(a, x);
    if (block == 0) y.SetValue(0, 1.0f), CLEAN(y);  // OTHER
    if (!bug) SyncAll();
    if (block == 1) DataCopy(y, a, kRow);  // FOUND
}

TWINS(stale_line_after_a_barrier) {
    load(a, x);
    const float before = block == 1 ? y.GetValue(0) : 0;
    SyncAll();
    if (block == 0) DataCopy(y, a, kRow);  // OTHER
    SyncAll();
    if (!bug) CLEAN(y);
    if (block == 1) y.SetValue(kRow, before + y.GetValue(0));  // FOUND
}

// The first read fetches the whole line while the other block may still be writing its half.
TWINS(line_fetched_beside_a_copy) {
    load(a, x);
    if (block == 0) DataCopy(y, a, 8);  // OTHER
    const float before = block == 1 ? y.GetValue(8) : 0;
    SyncAll();
    if (!bug) CLEAN(y);
    if (block == 1) y.SetValue(kRow, before + y.GetValue(0));  // FOUND
}

// In these the writer raises its flag before its data is out if `bug` is set. The flag is in y's last row.
struct Polling {
    __aicore__ static void send(Twins& t) {
        t.load(t.a, t.x);
        if (!t.bug) t.store(t.workspace, t.a);
        t.store(t.y[3 * kRow], t.a, 8);
        if (t.bug) DataCopy(t.workspace, t.a, kRow);  // sends
    }

    __aicore__ static void receive(Twins& t) {
        DataCopy(t.b, t.workspace, kRow);  // receives
        t.store(t.y, t.b);
    }
};

TWINS(poll_by_get_value) {
    if (block == 1) return Polling::send(*this);
    do CLEAN(y[3 * kRow]);
    while (y.GetValue(3 * kRow) == 0);
    Polling::receive(*this);
}

TWINS(poll_by_raw_pointer) {
    if (block == 0) return Polling::send(*this);
    const volatile __gm__ float* flag = y.GetPhyAddr(3 * kRow);
    do CLEAN(y[3 * kRow]);
    while (*flag == 0);
    Polling::receive(*this);
}

TWINS(poll_by_copy) {
    if (block == 1) return Polling::send(*this);
    do load(c, y[3 * kRow], 8);
    while (c.GetValue(0) == 0);
    Polling::receive(*this);
}

TWINS(poll_by_copy_that_never_waits) {
    if (block == 0) return Polling::send(*this);
    do load(c, y[3 * kRow], 8);
    while (c.GetValue(0) == 0);
    Polling::receive(*this);
}

TWINS(poll_of_an_atomic_counter) {
    load(a, x);
    if (block == 2) DataCopy(workspace, a, kRow);  // OTHER
    if (!bug) PipeBarrier<PIPE_MTE3>();
    SetAtomicAdd<float>();
    DataCopy(y[3 * kRow], a, 8);
    SetAtomicNone();
    do load(c, y[3 * kRow], 8);
    while (c.GetValue(0) < 3);
    if (block == 0) DataCopy(b, workspace, kRow), store(y, b);  // FOUND
}

TWINS(poll_of_a_flag_from_each_block) {
    load(a, x);
    if (block == 2) DataCopy(workspace, a, kRow);  // OTHER
    if (!bug) PipeBarrier<PIPE_ALL>();
    DataCopy(y[3 * kRow + 8 * block], a, 8);
    do load(c, y[3 * kRow], 24);
    while (c.GetValue(0) + c.GetValue(8) + c.GetValue(16) < 3);
    if (block == 0) DataCopy(b, workspace, kRow), store(y, b);  // FOUND
}

TWINS(poll_of_a_chain_of_scalar_flags) {
    if (block < 2) {
        do CLEAN(y[mine + kRow]);
        while (y.GetValue(mine + kRow) == 0);
    }
    load(a, x);
    if (block == 2) DataCopy(workspace, a, kRow);  // OTHER
    UNLESS_BUG(MTE3_S);
    y.SetValue(mine, 1.0f), CLEAN(y[mine]);
    if (block == 0) DataCopy(b, workspace, kRow), store(y[3 * kRow], b);  // FOUND
}

// It reads one address as often as a poll does, but would end whatever it found there.
TWINS(counted_loop_that_is_no_poll) {
    load(a, x);
    if (block == 0) DataCopy(workspace, a, kRow);  // OTHER
    if (!bug) SyncAll();
    if (block == 0) return;
    float sum = 0;
    for (int n = 0; n < 2000; ++n) sum += workspace.GetValue(0);  // FOUND
    y.SetValue(0, sum);
}

// The same addresses come round again, so the blocks look idle throughout. It has no faulty twin.
TWINS(poll_in_every_round) {
    load(a, x);
    const auto meet = [&](float arrivals) {
        SetAtomicAdd<float>();
        store(y[3 * kRow], a, 8);
        SetAtomicNone();
        do load(c, y[3 * kRow], 8);
        while (c.GetValue(0) < arrivals);
    };
    for (int round = 0; round < 4; ++round) {
        if (block == 0) DataCopy(workspace, a, kRow);
        meet(6 * round + 3);
        if (block == 2) DataCopy(b, workspace, kRow), store(y[round / 2 * kRow], b);
        meet(6 * round + 6);
    }
}

TWINS(blocks_wait_for_each_other) {
    y.SetValue(mine, bug ? 0.0f : 1.0f), CLEAN(y[mine]);
    if (block == 0) {
        while (CLEAN(y[kRow]), y.GetValue(kRow) == 0) continue;  // FOUND
    } else {
        while (CLEAN(y), y.GetValue(0) == 0) continue;  // OTHER
    }
}

TWINS(blocks_wait_on_different_flags) {
    y.SetValue(mine, 1.0f);
    if (block == 0) {
        CrossCoreSetFlag<0, PIPE_MTE3>(1);
        CrossCoreWaitFlag(1);  // FOUND
    } else {
        CrossCoreSetFlag<0, PIPE_MTE3>(1 + bug);
        CrossCoreWaitFlag(1 + bug);  // OTHER
    }
}

// The count of turns is new each time, so nothing shows that the loop will never end.
TWINS(blocks_count_while_they_wait) {
    y.SetValue(mine, bug ? 0.0f : 1.0f), CLEAN(y[mine]);
    volatile uint64_t turns = 0;
    if (block == 0) {
        while (CLEAN(y[kRow]), y.GetValue(kRow) == 0) turns = turns + 1;  // FOUND
    } else {
        while (CLEAN(y), y.GetValue(0) == 0) turns = turns + 1;  // OTHER
    }
}

TWINS(poll_that_is_content_too_early) {
    load(a, x);
    if (block == 2) DataCopy(workspace, a, kRow);  // OTHER
    if (block != 0) {
        SetAtomicAdd<float>();
        store(y[3 * kRow], a, 8);
        SetAtomicNone();
        return;
    }
    do load(c, y[3 * kRow], 8);
    while (c.GetValue(0) < 2 - bug);
    DataCopy(b, workspace, kRow), store(y, b);  // FOUND
}

TWINS(flag_read_once_beside_a_poll) {
    load(a, x);
    if (block == 2) DataCopy(y[3 * kRow], a, 8);  // FOUND
    if (block == 1) {
        for (load(c, y[3 * kRow], 8); c.GetValue(0) == 0;) load(c, y[3 * kRow], 8);
    }
    if (block == 0 && bug) DataCopy(b, y[3 * kRow], 8), store(y, b, 8);  // OTHER
}

TWINS(every_block_stores_the_same) {
    float* const out = y.GetPhyAddr();
    for (int at = 0; at < (block == 0 || bug ? 4 : 0); ++at) out[at] = 7;  // FOUND OTHER
}

TWINS(one_block_stores_less) {
    float* const out = y.GetPhyAddr();
    for (int at = 0; at < (4 - block) * bug; ++at) out[at] = 7;
}
