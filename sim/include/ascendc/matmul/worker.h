// The calls of a Matmul object whose core does the work itself.
#pragma once

#include "../pipe.h"
#include "batches.h"

namespace msdump_sim::matmul {

// The calls that only describe the next product.
class Setters {
public:
    MSDUMP_CALL explicit Setters(const Declaration& declared) { job_.declared = &declared; }

    MSDUMP_CALL void Init(const TCubeTiling* tiling, AscendC::TPipe* /*pipe*/ = nullptr) {
        set_tiling(job_, tiling);
    }

    MSDUMP_CALL void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    MSDUMP_CALL void SetOrgShape(int m, int n, int ka, int kb, int c_pitch = 0) {
        job_.whole_m = m;
        job_.whole_n = n;
        job_.whole_ka = ka;
        job_.whole_kb = kb;
        job_.c_pitch = c_pitch;
    }

    MSDUMP_CALL void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    MSDUMP_CALL void SetTail(int m = -1, int n = -1, int k = -1) {
        job_.single = {m == -1 ? job_.single.m : m, n == -1 ? job_.single.n : n, k == -1 ? job_.single.k : k};
    }

    MSDUMP_CALL void DisableBias() { job_.has_bias = false; }
    MSDUMP_CALL void ClearBias() { DisableBias(); }

    MSDUMP_CALL void SetQuantScalar(uint64_t scale) {
        job_.scaling = Scaling::kScalar;
        job_.scale = scale;
    }
    MSDUMP_CALL void SetQuantVector(const GlobalTensor<uint64_t>& scales) { set_scales(address_of(scales)); }
    MSDUMP_CALL void SetQuantVector(const LocalTensor<uint64_t>& scales) {
        set_scales(in_l1("SetQuantVector", address_of(scales)));
    }

    MSDUMP_CALL void SetSparseIndex(const GlobalTensor<uint8_t>& index) {
        job_.sparse_index = address_of(index);
    }
    MSDUMP_CALL void SetUserDefInfo(uint64_t tiling) { job_.callback_tiling = tiling; }
    MSDUMP_CALL void SetSelfDefineData(uint64_t data) { job_.callback_data = data; }
    MSDUMP_CALL void SetBatchNum(int32_t a_batches, int32_t b_batches) {
        job_.a_batches = a_batches;
        job_.b_batches = b_batches;
    }

    MSDUMP_CALL void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
    MSDUMP_CALL uint8_t GetSubBlockIdx() const { return sub_block_; }

    // How many results of a batch leave L0C together changes only the speed.
    void SetNBatchOutNum(int32_t /*count*/) {}

    // Only other chips need room in UB.
    void SetLocalWorkspace(const LocalTensor<uint8_t>& /*room*/) {}

protected:
    // The cube core does not know the buffers of a vector core by their numbers.
    MSDUMP_CALL static Address in_l1(const char* call, Address address) {
        if (address.space != Space::kL1 && g_coreType == AscendC::AIC)
            fault(call, "a cube core cannot reach UB: give it a tensor in GM or in L1");
        if (g_coreType == AscendC::AIV) address.buffer = kAddressedBuffer;
        return address;
    }

    MSDUMP_CALL void set_input(bool is_a, const Address& address, bool is_transposed) {
        warn_unless(!is_transposed || (is_a ? job_.declared->a : job_.declared->b).can_transpose,
                    is_a ? "SetTensorA" : "SetTensorB",
                    "the matrix is transposed, so a device needs ISTRANS to be true in its MatmulType");
        (is_a ? job_.a : job_.b) = {address, is_transposed};
        job_.tiles_done = 0;
    }

    MSDUMP_CALL void set_bias(const Address& address) {
        job_.bias = address;
        job_.has_bias = job_.config().enableSetBias;
        job_.tiles_done = 0;
    }

    Job job_;

private:
    MSDUMP_CALL void set_scales(const Address& address) {
        job_.scaling = Scaling::kVector;
        job_.scales = address;
    }

    uint8_t sub_block_ = 0;
};

template <typename A, typename B, typename C, typename Bias>
class Worker : public Setters {
public:
    static constexpr bool kIsClient = false;

    using Setters::Setters;

    MSDUMP_CALL void SetTensorA(const GlobalTensor<A>& a, bool is_transposed = false) {
        set_input(true, address_of(a), is_transposed);
    }
    MSDUMP_CALL void SetTensorA(const LocalTensor<A>& a, bool is_transposed = false) {
        set_input(true, in_l1("SetTensorA", address_of(a)), is_transposed);
    }
    MSDUMP_CALL void SetTensorB(const GlobalTensor<B>& b, bool is_transposed = false) {
        set_input(false, address_of(b), is_transposed);
    }
    MSDUMP_CALL void SetTensorB(const LocalTensor<B>& b, bool is_transposed = false) {
        set_input(false, in_l1("SetTensorB", address_of(b)), is_transposed);
    }
    MSDUMP_CALL void SetBias(const GlobalTensor<Bias>& bias) { set_bias(address_of(bias)); }
    MSDUMP_CALL void SetBias(const LocalTensor<Bias>& bias) { set_bias(in_l1("SetBias", address_of(bias))); }

    MSDUMP_CALL void SetHF32(bool is_on = false, int32_t rounding = 0) {
        AscendC::SetHF32Mode(is_on);
        AscendC::SetHF32TransMode(rounding == 1);
    }

    // A core that does the work itself has nobody to wait for, so `kWaits` changes nothing.
    template <bool kWaits = true>
    MSDUMP_CALL bool Iterate(bool accumulates = false) {
        return iterate(accumulates, {});
    }

    template <bool kWaits = true, typename Sum>
    MSDUMP_CALL bool Iterate(bool accumulates, const LocalTensor<Sum>& sums) {
        return iterate(accumulates, address_of(sums));
    }

    template <bool kWaits = true>
    MSDUMP_CALL void GetTensorC(const GlobalTensor<C>& c, uint8_t atomic = 0, bool is_sequential = false) {
        write({address_of(c), atomic, is_sequential});
    }

    template <bool kWaits = true>
    MSDUMP_CALL void GetTensorC(const LocalTensor<C>& c, uint8_t /*atomic*/ = 0, bool is_sequential = false) {
        if (job_.declared->c.space != Space::kL0C)
            write({in_l1("GetTensorC", address_of(c)), kPlain, is_sequential});
    }

    // As on the device, only a mix kernel's IterateAll can write sequentially.
    template <bool kWaits = true>
    MSDUMP_CALL void IterateAll(const GlobalTensor<C>& c, uint8_t atomic = 0, bool /*is_sequential*/ = false,
                                bool /*is_awaited*/ = false, bool /*is_fake*/ = false) {
        iterate_all({address_of(c), atomic});
    }

    template <bool kWaits = true>
    MSDUMP_CALL void IterateAll(const LocalTensor<C>& c, uint8_t /*atomic*/ = 0) {
        if (job_.declared->c.space != Space::kL0C) return iterate_all({in_l1("IterateAll", address_of(c))});
        for (Address sums = address_of(c); iterate(false, sums);) sums.at += bytes_of_sums(job_.tile);
    }

    MSDUMP_CALL void IterateBatch(const GlobalTensor<C>& c, bool accumulates, uint8_t atomic,
                                  bool is_sequential, uint32_t a_stride = 0, uint32_t b_stride = 0,
                                  uint32_t /*reserved*/ = 0) {
        iterate_batch({address_of(c), atomic, is_sequential}, accumulates, a_stride, b_stride);
    }

    // Every call leaves its buffers free, so there is nothing to end and nothing to keep.
    void End() {}
    template <typename Element>
    void SetWorkspace(const GlobalTensor<Element>& /*room*/) {}
    template <typename Element>
    void SetWorkspace(const Element* /*room*/, int /*bytes*/) {}

protected:
    using Sum = SumOf<A>;
    static constexpr bool kHasTypesOfA2 =
        std::is_same_v<A, B> && is_one_of<A, half, bfloat16_t, float, int8_t, int4b_t> && can_give<C, Sum>;

    // `sums` is the kernel's own place in L0C, if it has one.
    MSDUMP_CALL bool iterate(bool accumulates, const Address& sums) {
        require_ready(job_, "Iterate");
        if (job_.tiles_done >= tile_count(job_)) return false;
        if (job_.tiles_done == 0) claim_l1_of_tiling(job_);
        job_.tile = tile_at(job_, job_.tiles_done++);
        job_.has_bias = job_.has_bias && !accumulates;
        if (sums.space != Space::kNone) {
            job_.sums = sums;
        } else if (!accumulates || job_.sums.space == Space::kNone) {
            job_.sums = scratch(Space::kL0C, first_free_byte(job_, Space::kL0C), bytes_of_sums(job_.tile));
        }
        if constexpr (kHasTypesOfA2) {
            if (!is_outside_triangle(job_)) multiply<A, Bias>(job_, accumulates);
            return true;
        } else {
            fault("Iterate", "an Atlas A2 has no product with these types of A, B and C");
        }
    }

    MSDUMP_CALL void write(const Output& output) {
        if (job_.sums.space == Space::kNone)
            fault("GetTensorC", "there is no result yet: an Iterate is missing");
        if (output.is_sequential && job_.config().scheduleType == ScheduleType::OUTER_PRODUCT)
            fault("GetTensorC", "a sequential write with ScheduleType::OUTER_PRODUCT is not simulated");
        if constexpr (kHasTypesOfA2) {
            if (!is_outside_triangle(job_)) write_tile<C, Sum>(job_, output);
        }
    }

    MSDUMP_CALL void iterate_all(Output output, bool accumulates = false) {
        if (!iterate(accumulates, {}))
            fault("IterateAll",
                  "the product is already finished: call SetTensorA or SetTensorB to start the next product");
        do {
            write(output);
            if (output.is_sequential) output.address.at += tile_bytes();
        } while (iterate(accumulates, {}));
    }

    MSDUMP_CALL void iterate_batch(const Output& output, bool accumulates, int64_t a_stride,
                                   int64_t b_stride) {
        require_ready(job_, "IterateBatch");
        if (job_.a_batches < 1 || job_.b_batches < 1 ||
            product_count(job_) % least(job_.a_batches, job_.b_batches) != 0) {
            fault("IterateBatch",
                  "A has %d matrices and B has %d: one count must be a multiple of the other, and above 0",
                  job_.a_batches, job_.b_batches);
        }
        const Job first = job_;
        const int64_t terms = products_per_result(first);
        const int64_t bias_stride = first.config().isBiasBatch ? first.tiling.singleCoreN * sizeof(Bias) : 0;
        for (int64_t product = 0; product < product_count(first); ++product) {
            job_.a = input_for(first, first.a, true, product, a_stride);
            job_.b = input_for(first, first.b, false, product, b_stride);
            job_.bias = moved(first.bias, product / terms * bias_stride);
            job_.has_bias = first.has_bias && product % terms == 0;
            job_.tiles_done = 0;
            while (iterate(accumulates, {})) write(output_for(first, output, product));
        }
        const Address sums = job_.sums;
        job_ = first;
        job_.sums = sums;
    }

    MSDUMP_CALL int64_t tile_bytes() const {
        return job_.declared->c.bytes(static_cast<int64_t>(job_.tiling.baseM) * job_.tiling.baseN);
    }
};

}  // namespace msdump_sim::matmul
