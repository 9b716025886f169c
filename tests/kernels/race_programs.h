// Interprets the programs of tests/support/race_programs.py. The numbers here must agree with that file.
#pragma once

#include "kernel_operator.h"

// A finding names the innermost line that is the user's own. The interpreter poses as generated code, so that
// each finding names the line that calls it, and so tells one program of a launch from the others.
#line 1 "<stdin>"

using namespace AscendC;

constexpr int kBufferWords = 16, kBuffers = 8, kGlobalWords = 256, kMaxSteps = 192;

enum Code : int32_t {
    kEnd,
    kCopyIn,
    kCopyOut,
    kAtomicAdd,
    kAtomicMax,
    kMove,
    kAdd,
    kFill,
    kLoad,
    kStore,
    kRawLoad,
    kRawStore,
    kGlobalLoad,
    kGlobalStore,
    kClean,
    kSet,
    kWait,
    kBarrier,
    kAllocate,
    kEnqueue,
    kDequeue,
    kFree,
    kSyncAll,
    kSignal,
    kAwait
};

struct Step {
    Code code;
    int32_t a, b, c, count;
};

class Interpreter {
public:
    __aicore__ Interpreter(__gm__ int32_t* memory, __gm__ int32_t* start) {
        constexpr int kBytes = kBufferWords * sizeof(int32_t);
        global_.SetGlobalBuffer(memory, kGlobalWords);
        pipe_.InitBuffer(in_, 2, kBytes);
        pipe_.InitBuffer(out_, 2, kBytes);
        pipe_.InitBuffer(through_, 1, kBytes);
        pipe_.InitBuffer(scratch_, 3 * kBytes);
        // The programs name the buffers by number, so each is taken once to learn its address.
        for (int n = 0; n < 5; ++n) use_queue({kAllocate, n / 2, n});
        for (int n = 0; n < 5; ++n) use_queue({kFree, n / 2, n});
        for (int n = 0; n < 5; ++n) use_queue({kAllocate, n / 2, n});
        for (int n = 5; n < kBuffers; ++n) buffers_[n] = scratch_.Get<int32_t>()[(n - 5) * kBufferWords];
        GlobalTensor<int32_t> values;
        values.SetGlobalBuffer(start);
        for (int n = 0; n < kBuffers; ++n) DataCopy(buffers_[n], values[n * kBufferWords], kBufferWords);
        for (int n = 0; n < 5; ++n) use_queue({kFree, n / 2, n});
        PipeBarrier<PIPE_ALL>();
    }

    __aicore__ void run(const Step& step) {
        const auto [code, a, b, c, count] = step;
        switch (code) {
            case kCopyIn:
                return DataCopy(local(a), global_[b], count);
            case kCopyOut:
                return DataCopy(global_[a], local(b), count);
            case kAtomicAdd:
            case kAtomicMax:
                code == kAtomicAdd ? SetAtomicAdd<int32_t>() : SetAtomicMax<int32_t>();
                DataCopy(global_[a], local(b), count);
                return SetAtomicNone();
            case kMove:
                return DataCopy(local(a), local(b), count);
            case kAdd:
                return Add(local(a), local(b), local(c), count);
            case kFill:
                return Duplicate(local(a), b, count);
            case kLoad:
                value_ = local(a).GetValue(0);
                return;
            case kStore:
                return local(a).SetValue(0, value_ + b);
            case kRawLoad:
                value_ = *raw(a);
                return;
            case kRawStore:
                *raw(a) = value_ + b;
                return;
            case kGlobalLoad:
                value_ = global_.GetValue(a);
                return;
            case kGlobalStore:
                return global_.SetValue(a, value_ + b);
            case kClean:
                return DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(global_[a]);
            case kSet:
                return set_flag(pipe_t(a), pipe_t(b), c);
            case kWait:
                return wait_flag(pipe_t(a), pipe_t(b), c);
            case kBarrier:
                // The programs know only a vector core's four pipes, and their next number is for all of
                // them.
                return pipe_barrier(a > PIPE_MTE3 ? PIPE_ALL : pipe_t(a));
            case kSyncAll:
                return SyncAll();
            case kSignal:
                if (a == PIPE_MTE2) return CrossCoreSetFlag<0, PIPE_MTE2>(b);
                return CrossCoreSetFlag<0, PIPE_MTE3>(b);
            case kAwait:
                return CrossCoreWaitFlag(b);
            default:
                return use_queue(step);
        }
    }

private:
    __aicore__ LocalTensor<int32_t> local(int word) {
        return buffers_[word / kBufferWords][word % kBufferWords];
    }

    __aicore__ __ubuf__ int32_t* raw(int word) { return (__ubuf__ int32_t*)local(word).GetPhyAddr(); }

    __aicore__ void use_queue(const Step& step) {
        const auto use = [&](auto& queue) {
            LocalTensor<int32_t>& buffer = buffers_[step.b];
            if (step.code == kAllocate) buffer = queue.template AllocTensor<int32_t>();
            if (step.code == kEnqueue) queue.EnQue(buffer);
            if (step.code == kDequeue) buffer = queue.template DeQue<int32_t>();
            if (step.code == kFree) queue.FreeTensor(buffer);
        };
        step.a == 0 ? use(in_) : step.a == 1 ? use(out_) : use(through_);
    }

    TPipe pipe_;
    TQue<TPosition::VECIN, 2> in_;
    TQue<TPosition::VECOUT, 2> out_;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through_;
    TBuf<> scratch_;
    LocalTensor<int32_t> buffers_[kBuffers];
    GlobalTensor<int32_t> global_;
    int32_t value_ = 0;
};

[[gnu::noinline]] __aicore__ void run_program(int number, GM_ADDR table, GM_ADDR start, GM_ADDR memory) {
    Interpreter interpreter((__gm__ int32_t*)memory + number * kGlobalWords, (__gm__ int32_t*)start);
    const __gm__ Step* step = (__gm__ Step*)table + (number * GetBlockNum() + GetBlockIdx()) * kMaxSteps;
    for (; step->code != kEnd; ++step) interpreter.run(*step);
    SyncAll();
}
