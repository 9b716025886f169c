// Adds to its share of x many times over, so that the launch is large. `habit` picks what else it does,
// mostly late in a late block, when a dry run has long begun.
#include "kernel_operator.h"

using namespace AscendC;

void drain() { PipeBarrier<PIPE_ALL>(); }

enum Habit {
    kNone,
    kReadsConstant,
    kOwnAtomics,
    kPaddedCopies,
    kWarnings,
    kStaleLocal,
    kSharedAtomics,
    kReadsEarlierBlock,
    kReadsLaterBlock,
    kWritesSameBytes,
    kRawWrite,
    kRawReadOfOutput,
    kBranchesOnData,
    kBarrier,
    kStatic,
    kPrints,
    kMovesWorkspace,
    kShortRows,
    kFault,
    kCrash,
    kEndless
};

constexpr uint32_t kShare = 4096;
constexpr uint32_t kPasses = 200;

extern "C" __global__ __aicore__ void large(GM_ADDR x, GM_ADDR y, int64_t habit) {
    const int64_t block = GetBlockIdx();
    GlobalTensor<float> input, output;
    input.SetGlobalBuffer((__gm__ float*)x);
    output.SetGlobalBuffer((__gm__ float*)y);
    const GlobalTensor<float> source = input[block * kShare], target = output[block * kShare];
    TPipe pipe;
    TBuf<> buffer, spare;
    pipe.InitBuffer(buffer, kShare * sizeof(float));
    pipe.InitBuffer(spare, kShare * sizeof(float));
    const LocalTensor<float> tile = buffer.Get<float>();

    for (uint32_t pass = 0; pass < kPasses; ++pass) {
        DataCopy(tile, source, kShare);
        drain();
        Adds(tile, tile, 0.1F * pass, kShare);
        drain();
        DataCopy(target, tile, kShare);
        drain();
    }

    static float calls;
    float extra = 0;
    if (habit == kStatic) extra = ++calls;
    if (habit == kBarrier) SyncAll();
    if (habit == kPrints) printf("block %d\n", static_cast<int>(block));
    if (habit == kReadsConstant) extra = input.GetValue(5) + ((__gm__ float*)x)[6];
    if (block < 2) return;

    if (habit == kOwnAtomics || habit == kSharedAtomics) {
        SetAtomicAdd<float>();
        DataCopy(habit == kOwnAtomics ? target : output, tile, kShare);
        SetAtomicNone();
        return;
    }
    if (habit == kPaddedCopies) DataCopyPad(tile, source, {3, 20, 4, 1, 0}, {true, 1, 2, 7.0F});
    if (habit == kWarnings || habit == kFault) {
        DataCopy(tile, source[8], kShare);
        drain();
        Add(tile, tile, tile[104], 100);
        drain();
        DataCopy(tile, source, 9);
    }
    if (habit == kStaleLocal && block == 2) Add(tile, tile, spare.Get<float>(), 8);
    if (habit == kReadsEarlierBlock || habit == kBarrier)
        DataCopy(tile, output[(block - 1) * kShare], kShare);
    if (habit == kReadsLaterBlock && block == 2) DataCopy(tile, target[kShare], kShare);
    if (habit == kWritesSameBytes) DataCopy(output[8], tile, 8);
    if (habit == kRawWrite) ((__gm__ float*)y)[0] = block;
    if (habit == kRawReadOfOutput) extra = ((__gm__ float*)y)[kShare];
    if (habit == kBranchesOnData && tile.GetValue(0) > 0) DataCopy(output, tile, 8);
    if (habit == kMovesWorkspace) SetSysWorkspace(x);
    if (habit == kShortRows) {
        for (uint32_t pass = 0; pass < 128; ++pass) DataCopy(tile, source, {256, 1, 1, 0});
    }
    if (habit == kFault && block == 3) DataCopy(target[1U << 20U], tile, kShare);
    if (habit == kCrash) *reinterpret_cast<volatile int*>(8) = 0;
    while (habit == kEndless) asm volatile("");
    drain();
    Adds(tile, tile, extra, kShare);
    drain();
    DataCopy(target, tile, kShare);
}
