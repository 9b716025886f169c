// Doubles x into y, with something of each kind to look at in gdb.
#include "kernel_operator.h"
using namespace AscendC;

template <HardEvent kEvent>
void Order() {
    SetFlag<kEvent>(0);
    WaitFlag<kEvent>(0);
}

void Double(const LocalTensor<float>& tile, uint8_t repeats) {
    Muls(tile, tile, 2.0f, 8, repeats, {1, 1, 8, 8});  // doubling
    Order<HardEvent::V_MTE3>();
}

extern "C" __global__ __aicore__ void inspected(GM_ADDR x, GM_ADDR y, int64_t mode) {
    const int32_t start = 8 * GetBlockIdx();
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer((__gm__ float*)x + start, 8);
    to.SetGlobalBuffer((__gm__ float*)y + start);
    LocalTensor<float> tile(TPosition::VECCALC, 0, 8), unset;
    LocalTensor<half> halves(TPosition::VECCALC, 64, 2);
    LocalTensor<bfloat16_t> brains(TPosition::VECCALC, 96, 1);
    LocalTensor<int8_t> bytes(TPosition::VECCALC, 128, 1);
    halves.SetValue(0, 1.5f);
    halves.SetValue(1, -0.25f);
    brains.SetValue(0, 384.0f);
    bytes.SetValue(0, -65);
    DataCopy(tile, from, 8);
    Order<HardEvent::MTE2_V>();
    const uint32_t sizes[] = {2, 3};
    if (mode == 1) DumpTensor(tile, 7, 5, ShapeInfo(2, sizes));  // shaped
    if (mode == 1) DumpTensor(halves, 8, 2);                     // flat
    Double(tile, GetBlockNum() - 1);                             // call
    DataCopy(to, tile[mode == 2], 8);                            // store
}
