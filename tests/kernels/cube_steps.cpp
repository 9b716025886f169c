// Makes one call of the cube core for each step of a list. tests/support/cube_steps.py writes the lists.
#include "kernel_operator.h"

using namespace AscendC;

enum Call : int64_t {
    kEnd,
    kNdToNz,
    kCopy,
    kLoad,
    kLoadSquares,
    kLoadImage,
    kFill,
    kMmad,
    kSetRegisters,
    kLoadSparse,
    kWidenBias,
    kFixpipe
};

struct Place {
    template <typename Element>
    __aicore__ LocalTensor<Element> local() const {
        return LocalTensor<uint8_t>(static_cast<TPosition>(position), 0, bytes)[address]
            .ReinterpretCast<Element>();
    }

    template <typename Element>
    __aicore__ GlobalTensor<Element> global(GM_ADDR memory) const {
        GlobalTensor<Element> tensor;
        tensor.SetGlobalBuffer(reinterpret_cast<__gm__ Element*>(memory + address));
        return tensor;
    }

    __aicore__ bool is_global() const { return static_cast<TPosition>(position) == TPosition::GM; }

    int64_t position, bytes, address;
};

struct Step {
    int64_t call, type;
    Place to, from, second, third;
    int64_t numbers[18];
};

template <typename Element>
__aicore__ void load_image(const Step& step) {
    const int64_t* n = step.numbers;
    const uint8_t padding[] = {uint8_t(n[0]), uint8_t(n[1]), uint8_t(n[2]), uint8_t(n[3])};
    Element value;
    __builtin_memcpy(static_cast<void*>(&value), &n[16], sizeof value);
    LoadData(step.to.local<Element>(), step.from.local<Element>(),
             LoadData3DParamsV2<Element>(padding, n[4], n[5], n[6], n[7], n[8], n[9], n[10], n[11], n[11],
                                         n[12], n[13], n[14], n[14], n[15], false, value));
}

template <typename Element, typename Sum>
__aicore__ void multiply(const Step& step) {
    const int64_t* n = step.numbers;
    MmadParams how(n[0], n[2], n[1], 0, false, n[3] == 0);
    how.kDirectionAlign = n[4];
    const auto c = step.to.local<Sum>();
    const auto a = step.from.local<Element>(), b = step.second.local<Element>();
    if constexpr (IsSameType<Element, int8_t>::value) {
        if (n[5]) return MmadWithSparse(c, a, b, how);
    }
    step.third.is_global() ? Mmad(c, a, b, how) : Mmad(c, a, b, step.third.local<Sum>(), how);
}

template <typename Result, typename Sum, typename Tensor>
__aicore__ void copy_result(const Step& step, const Tensor& to) {
    const int64_t* n = step.numbers;
    const FixpipeParamsV220 how(n[1], n[0], n[2], n[3], n[4], QuantMode_t(n[5]), n[6], n[7], n[8], n[9], 0,
                                n[10]);
    const auto sums = step.from.local<Sum>();
    if (static_cast<TPosition>(step.second.position) == TPosition::C2PIPE2GM) {
        SetFixPipeConfig(step.second.local<uint64_t>());
        SetFixpipeNz2ndFlag(1, 0, 0);
        DataCopy(to, sums, DataCopyCO12DstParams(n[1], n[0], n[3], n[2], how.quantPre, n[4], false, true));
    } else if (!step.second.is_global()) {
        Fixpipe(to, sums, step.second.local<uint64_t>(), how);
    } else if (n[11]) {
        Fixpipe<Result, Sum, CFG_NZ>(to, sums, how);
    } else {
        Fixpipe(to, sums, how);
    }
}

template <typename Result, typename Sum>
__aicore__ void copy_result(const Step& step, GM_ADDR y) {
    if (step.numbers[12]) SetAtomicAdd<float>();
    step.to.is_global() ? copy_result<Result, Sum>(step, step.to.global<Result>(y))
                        : copy_result<Result, Sum>(step, step.to.local<Result>());
    SetAtomicNone();
}

template <typename Element, typename Sum>
__aicore__ void run(const Step& step, GM_ADDR x, GM_ADDR y) {
    const int64_t* n = step.numbers;
    switch (step.call) {
        case kNdToNz:
            return DataCopy(step.to.local<Element>(), step.from.global<Element>(x),
                            Nd2NzParams(n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7]));
        case kLoad: {
            const LoadData2DParams how(n[0], n[1], n[2], 0, n[3], n[4], n[5]);
            return step.from.is_global()
                       ? LoadData(step.to.local<Element>(), step.from.global<Element>(x), how)
                       : LoadData(step.to.local<Element>(), step.from.local<Element>(), how);
        }
        case kLoadSquares:
            return LoadDataWithTranspose(step.to.local<Element>(), step.from.local<Element>(),
                                         {n[0], n[1], n[2], n[3], n[4]});
        case kLoadImage:
            return load_image<Element>(step);
        case kMmad:
            return multiply<Element, Sum>(step);
        default:
            return n[13] ? copy_result<Element, int32_t>(step, y) : copy_result<Element, float>(step, y);
    }
}

__aicore__ inline void run(const Step& step, GM_ADDR x, GM_ADDR y) {
    const int64_t* n = step.numbers;
    switch (step.call) {
        case kCopy: {
            const DataCopyParams how(n[0], n[1], n[2], n[3]);
            if (step.from.is_global())
                return DataCopy(step.to.local<uint8_t>(), step.from.global<uint8_t>(x), how);
            return step.to.is_global() ? DataCopy(step.to.global<uint8_t>(y), step.from.local<uint8_t>(), how)
                                       : DataCopy(step.to.local<uint8_t>(), step.from.local<uint8_t>(), how);
        }
        case kFill:
            return Fill(step.to.local<half>(), {n[0], n[1], n[2], half(n[3])});
        case kSetRegisters:
            SetHF32Mode(n[0] != 0);
            SetHF32TransMode(n[1] != 0);
            SetLoadDataRepeat({n[2], n[3], n[4]});
            return SetLoadDataBoundary(n[5]);
        case kLoadSparse:
            return LoadDataWithSparse(step.to.local<int8_t>(), step.from.local<int8_t>(),
                                      step.second.local<uint8_t>(), {n[0], n[1], 0, 0, 0, false, 0});
        case kWidenBias:
            return DataCopy(step.to.local<float>(), step.from.local<half>(), DataCopyParams(1, n[0], 0, 0));
        default:
            break;
    }
    // The order is that of TYPES.
    constexpr void (*kByType[])(const Step&, GM_ADDR, GM_ADDR) = {
        run<half, float>,      run<bfloat16_t, float>, run<float, float>,    run<int8_t, int32_t>,
        run<int4b_t, int32_t>, run<uint8_t, int32_t>,  run<int32_t, int32_t>};
    kByType[step.type](step, x, y);
}

extern "C" __global__ __cube__ void steps(GM_ADDR x, GM_ADDR y, GM_ADDR list, int64_t block_bytes) {
    y += GetBlockIdx() * block_bytes;
    for (const auto* step = reinterpret_cast<const __gm__ Step*>(list); step->call != kEnd; ++step) {
        run(*step, x, y);
        PipeBarrier<PIPE_ALL>();
    }
}

// The product of a 32 by 32 matrix of halves with itself, through raw pointers.
extern "C" __global__ __cube__ void builtins(__gm__ half* x, __gm__ float* y) {
    const auto l1 = reinterpret_cast<__cbuf__ half*>(1024);
    const auto a = reinterpret_cast<__ca__ half*>(0);
    const auto b = reinterpret_cast<__cb__ half*>(512);
    const auto c = reinterpret_cast<__cc__ float*>(0);
    copy_gm_to_cbuf_multi_nd2nz_b16(l1, x, 0, 1, 32, 32, 0, 32, 32, 1, 0);
    pipe_barrier(PIPE_ALL);
    for (int row = 0; row < 2; ++row) load_cbuf_to_ca(a + row * 512, l1, row, 2, 2, 0, 0, false, inc);
    set_fmatrix(32 | 1 << 16);
    img2colv2_cbuf_to_cb(b, l1, 32, 32, 0, 0, 1, 1, 1, 1, 1, 1, false, false, false, false, 32);
    pipe_barrier(PIPE_ALL);
    mad(c, a, b, 32, 32, 32, 3, false, false, true);
    set_nd_para(1);
    copy_matrix_cc_to_gm(y, c, 0, 32, 32, 32, 32, 3, NoQuant, 0, false, true);
}

// y gets the NZ form of a matrix, and z the matrix again.
template <typename Element>
__aicore__ void there_and_back(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t rows, uint32_t columns) {
    const uint32_t count = rows * ((columns + 15) / 16 * 16);
    const LocalTensor<Element> held(TPosition::VECCALC, 0, count);
    const Place start{};
    DataCopy(held, start.global<Element>(x),
             Nd2NzParams(1, rows, columns, 0, columns, rows * sizeof(Element) / 2, 1, 0));
    PipeBarrier<PIPE_ALL>();
    DataCopy(start.global<Element>(y), held, count);
    DataCopy(start.global<Element>(z), held, Nz2NdParamsFull(1, rows, columns, 1, rows, columns, 1));
}

extern "C" __global__ __vector__ void in_ub(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t rows, uint32_t columns,
                                            uint32_t size) {
    (size == sizeof(half) ? there_and_back<half> : there_and_back<float>)(x, y, z, rows, columns);
}
