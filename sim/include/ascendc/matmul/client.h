// The calls of a Matmul object in a mix kernel, where a vector core has the cube core do the work.
#pragma once

#include "fetches.h"
#include "requests.h"
#include "worker.h"

namespace msdump_sim::matmul {

template <typename A, typename B, typename C, typename Bias>
class Client : public Worker<A, B, C, Bias> {
    using Base = Worker<A, B, C, Bias>;
    using Base::job_;

public:
    static constexpr bool kIsClient = true;

    using Base::Base;

    MSDUMP_CALL void join(Link& link, uint32_t number) { requests_.join(link, number, *job_.declared); }
    MSDUMP_CALL bool has_two_masters() const { return job_.config().enableMixDualMaster; }

    MSDUMP_CALL void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k, n); }
    MSDUMP_CALL void SetOrgShape(int m, int n, int ka, int kb, int c_pitch = 0) {
        Base::SetOrgShape(m, n, ka, kb, c_pitch);
        requests_.drop_settings();
    }

    MSDUMP_CALL void SetTensorA(const GlobalTensor<A>& a, bool is_transposed = false) {
        set(kSetsA, address_of(a), is_transposed);
    }
    MSDUMP_CALL void SetTensorA(const LocalTensor<A>& a, bool is_transposed = false) {
        set(kSetsA, sent("SetTensorA", a), is_transposed);
    }
    MSDUMP_CALL void SetTensorB(const GlobalTensor<B>& b, bool is_transposed = false) {
        set(kSetsB, address_of(b), is_transposed);
    }
    MSDUMP_CALL void SetTensorB(const LocalTensor<B>& b, bool is_transposed = false) {
        set(kSetsB, sent("SetTensorB", b), is_transposed);
    }
    MSDUMP_CALL void SetBias(const GlobalTensor<Bias>& bias) { set(kSetsBias, address_of(bias)); }
    MSDUMP_CALL void SetBias(const LocalTensor<Bias>& bias) { set(kSetsBias, sent("SetBias", bias)); }

    MSDUMP_CALL void SetHF32(bool is_on = false, int32_t rounding = 0) {
        if (has_two_masters()) return Base::SetHF32(is_on, rounding);
        if (!requests_.borrow("SetHF32", job_)) return;
        Base::SetHF32(is_on, rounding);
        Requests::give_back("SetHF32");
    }

    template <typename Element>
    MSDUMP_CALL void SetWorkspace(const GlobalTensor<Element>& room) {
        requests_.set_workspace(address_of(room));
    }
    template <typename Element>
    MSDUMP_CALL void SetWorkspace(const Element* room, int /*bytes*/) {
        requests_.set_workspace(address_in(Space::kGlobal, room));
    }

    MSDUMP_CALL void End() { requests_.release_inputs(); }

    template <bool kWaits = true>
    MSDUMP_CALL bool Iterate(bool accumulates = false) {
        if (job_.tiles_done != 0 && is_buffered_) return ++tiles_offered_ < job_.tiles_done;
        is_buffered_ = !kWaits;
        if (!requests_.start("Iterate", job_, ITERATE_MODE_NORMAL)) return false;
        if (kWaits) {
            const bool has_tile = this->iterate(accumulates, {});
            Requests::give_back("Iterate");
            if (!has_tile) End();
            return has_tile;
        }
        this->iterate_all({requests_.workspace("Iterate"), kPlain, true}, accumulates);
        requests_.finish_in_workspace("Iterate");
        tiles_offered_ = 0;
        return true;
    }

    template <bool kWaits = true>
    MSDUMP_CALL void GetTensorC(const GlobalTensor<C>& c, uint8_t atomic = 0, bool is_sequential = false) {
        get_tile({address_of(c), atomic, is_sequential}, kWaits);
    }

    template <bool kWaits = true, bool kPads = false>
    MSDUMP_CALL void GetTensorC(const LocalTensor<C>& c, uint8_t atomic = 0, bool is_sequential = false,
                                uint32_t rows = 0, uint32_t columns = 0, uint32_t gap_bytes = 0,
                                uint32_t gap_blocks = 0) {
        if (kIsCube) return;
        const Address to = address_of(c);
        const int64_t row_bytes = columns * sizeof(C), pitch = padded(row_bytes, kRowBytes);
        if (to.space == Space::kL1)
            return get_tile({this->in_l1("GetTensorC", to), kPlain, is_sequential}, true);
        if (is_buffered_ && kPads) {
            fetch_rows(to, pitch + gap_blocks * kDataBlockBytes, address_of(GetTensorC()),
                       row_bytes + gap_bytes, rows, row_bytes);
        } else if (is_buffered_) {
            AsyncGetTensorC(c);
        } else {
            const Address from = get_staged_tile(bytes_in(c), atomic, is_sequential);
            if (kPads) {
                fetch_rows(to, pitch, from, row_bytes, rows, row_bytes);
            } else if (is_sequential) {
                fetch_tile(job_, job_.tile.size, to, from, bytes_in(c));
            } else {
                fetch_bytes(to, from, bytes_in(c));
            }
        }
        WaitGetTensorC();
    }

    template <bool kWaits = true>
    MSDUMP_CALL void GetTensorC(const GlobalTensor<C>& c, const LocalTensor<C>& copy, uint8_t atomic = 0,
                                bool is_sequential = false) {
        GetTensorC<kWaits>(c, atomic, is_sequential);
        fetch_bytes(address_of(copy), address_of(c), bytes_in(copy));
        WaitGetTensorC();
    }

    template <bool kWaits = true>
    MSDUMP_CALL GlobalTensor<C> GetTensorC(uint8_t /*atomic*/ = 0, bool /*is_sequential*/ = false) {
        return next_in_workspace("GetTensorC", this->tile_bytes());
    }

    MSDUMP_CALL void AsyncGetTensorC(const LocalTensor<C>& c) {
        if (kIsCube) return;
        const int64_t index = requests_.next_in_workspace("GetTensorC"), bytes = this->tile_bytes();
        const Address from = moved(requests_.workspace("GetTensorC"), index * bytes);
        const Shape size = index < job_.tiles_done ? tile_at(job_, index).size : job_.tile.size;
        fetch_tile(job_, size, address_of(c), from, least(bytes_in(c), bytes));
    }

    MSDUMP_CALL void WaitGetTensorC() { order(Pipe::kMte2, Pipe::kVector); }

    template <bool kWaits = true>
    MSDUMP_CALL void IterateAll(const GlobalTensor<C>& c, uint8_t atomic = 0, bool is_sequential = false,
                                bool is_awaited = false, bool is_fake = false) {
        if (has_two_masters()) return iterate_all_as_master({address_of(c), atomic}, kWaits, is_awaited);
        request_all({address_of(c), atomic, is_sequential}, kWaits, is_awaited, is_fake);
    }

    template <bool kWaits = true>
    MSDUMP_CALL void IterateAll(const LocalTensor<C>& c, uint8_t atomic = 0) {
        if (kIsCube) return;
        if (address_of(c).space == Space::kL1)
            return request_all({this->in_l1("IterateAll", address_of(c))}, kWaits);
        if (!kWaits) fault("IterateAll", "only the synchronous form can write to UB");
        const Address room = requests_.link("IterateAll").room_for_result("IterateAll", bytes_in(c));
        request_all({room, atomic}, true);
        fetch_matrices(job_, 1, c_pitch_of(job_), address_of(c), room, bytes_in(c));
        WaitGetTensorC();
    }

    MSDUMP_CALL void WaitIterateAll() {
        if (!has_two_masters()) return requests_.wait("WaitIterateAll");
        if (!kIsCube) control("WaitIterateAll", Control::kAwaitCores, requests_.number());
    }

    MSDUMP_CALL void WaitIterateBatch() { requests_.wait("WaitIterateBatch"); }

    template <bool kWaits = true, bool kIsAwaited = false>
    MSDUMP_CALL void IterateBatch(const GlobalTensor<C>& c, uint32_t a_batches, uint32_t b_batches,
                                  bool is_sequential, uint32_t a_stride = 0, uint32_t b_stride = 0,
                                  uint32_t /*reserved*/ = 0, bool accumulates = false, uint8_t atomic = 0) {
        if (!requests_.start("IterateBatch", job_, ITERATE_MODE_BATCH)) return;
        this->SetBatchNum(a_batches, b_batches);
        this->iterate_batch({address_of(c), atomic, is_sequential}, accumulates, a_stride, b_stride);
        requests_.finish("IterateBatch", kWaits, kIsAwaited);
    }

    template <bool kWaits = true>
    MSDUMP_CALL void IterateBatch(const LocalTensor<C>& c, uint32_t a_batches, uint32_t b_batches,
                                  bool is_sequential, uint32_t a_stride = 0, uint32_t b_stride = 0,
                                  uint32_t /*reserved*/ = 0, bool accumulates = false, uint8_t atomic = 0) {
        if (kIsCube) return;
        if (!kWaits || address_of(c).space != Space::kUnified)
            fault("IterateBatch", "a result on the chip must go to UB, with the synchronous form");
        const Address room = requests_.link("IterateBatch").room_for_result("IterateBatch", bytes_in(c));
        IterateBatch(in_gm<C>(room), a_batches, b_batches, is_sequential, a_stride, b_stride, 0, accumulates,
                     atomic);
        fetch_matrices(job_, results_per_round(job_), is_sequential ? job_.single.n : c_pitch_of(job_),
                       address_of(c), room, bytes_in(c));
        WaitGetTensorC();
    }

    template <bool kWaits = true, bool kIsAwaited = false>
    MSDUMP_CALL void IterateNBatch(uint32_t rounds, uint32_t a_batches, uint32_t b_batches,
                                   bool is_sequential, uint32_t a_stride = 0, uint32_t b_stride = 0,
                                   uint32_t /*reserved*/ = 0, bool accumulates = false, uint8_t atomic = 0) {
        if (!job_.config().isNBatch)
            fault("IterateNBatch", "the call does nothing unless the MatmulConfig sets isNBatch");
        if (!requests_.start("IterateNBatch", job_, ITERATE_MODE_N_BATCH)) return;
        this->SetBatchNum(a_batches, b_batches);
        const Job first = job_;
        for (uint32_t round = 0; round < rounds; ++round) {
            move_to_round(job_, first, round);
            const Address results = results_of_round(first, requests_.workspace("IterateNBatch"), round);
            this->iterate_batch({results, atomic, is_sequential}, accumulates, a_stride, b_stride);
        }
        move_to_round(job_, first, 0);
        if (kWaits || kIsAwaited) return requests_.finish("IterateNBatch", kWaits, kIsAwaited);
        requests_.finish_in_workspace("IterateNBatch");
    }

    template <bool kWaits = true>
    MSDUMP_CALL GlobalTensor<C> GetBatchTensorC(uint32_t a_batches, uint32_t b_batches,
                                                bool /*is_sequential*/ = false) {
        const int64_t count = most(a_batches, b_batches) * job_.tiling.singleCoreM * job_.tiling.singleCoreN;
        return next_in_workspace("GetBatchTensorC", count * sizeof(C));
    }

    template <bool kWaits = true>
    MSDUMP_CALL void GetBatchTensorC(const LocalTensor<C>& c, uint32_t /*a_batches*/, uint32_t /*b_batches*/,
                                     bool /*is_sequential*/ = false) {
        if (kIsCube) return;
        const int64_t round = requests_.next_in_workspace("GetBatchTensorC");
        fetch_round(job_, address_of(c),
                    results_of_round(job_, requests_.workspace("GetBatchTensorC"), round));
        WaitGetTensorC();
    }

    template <bool kWaits = true, typename... Arguments>
    MSDUMP_CALL auto GetBatchC(const Arguments&... arguments) {
        return GetBatchTensorC<kWaits>(arguments...);
    }

private:
    template <typename Element>
    MSDUMP_INLINE static int64_t bytes_in(const LocalTensor<Element>& tensor) {
        return static_cast<int64_t>(tensor.GetSize()) * bits_in<Element> / 8;
    }

    template <typename Element>
    MSDUMP_CALL Address sent(const char* call, const LocalTensor<Element>& tensor) {
        if (kIsCube) return address_of(tensor);
        if (address_of(tensor).space == Space::kL1) return this->in_l1(call, address_of(tensor));
        return requests_.link(call).send(call, requests_.number(), address_of(tensor), bytes_in(tensor));
    }

    MSDUMP_CALL void set(Setting setting, const Address& address, bool is_transposed = false) {
        requests_.note(setting);
        if (setting == kSetsBias) return this->set_bias(address);
        this->set_input(setting == kSetsA, address, is_transposed);
    }

    MSDUMP_CALL GlobalTensor<C> next_in_workspace(const char* call, int64_t bytes) {
        if (kIsCube) return {};
        return {moved(requests_.workspace(call), requests_.next_in_workspace(call) * bytes),
                static_cast<uint64_t>(bytes)};
    }

    MSDUMP_CALL void request_all(const Output& output, bool waits, bool is_awaited = false,
                                 bool is_fake = false) {
        if (kIsCube) return;
        const bool is_skipped = is_fake && (job_.declared->shares_a || job_.declared->shares_b);
        const bool is_own = requests_.claim_product("IterateAll");
        is_buffered_ = false;
        requests_.start("IterateAll", job_, ITERATE_MODE_ALL | ITERATE_MODE_NORMAL);
        if (is_own && !is_skipped) this->iterate_all(output);
        requests_.finish("IterateAll", waits, is_awaited || is_skipped);
    }

    // Both types of core run the kernel's text, and meet through the flags that the vendor's library uses.
    MSDUMP_CALL void iterate_all_as_master(const Output& output, bool waits, bool is_awaited) {
        constexpr uint32_t kStartFlag = 9;
        if (!kIsCube) {
            control("IterateAll", Control::kSignalCores, 2, Pipe::kMte3, kStartFlag);
            if (waits) WaitIterateAll();
            return;
        }
        control("IterateAll", Control::kAwaitCores, kStartFlag);
        this->iterate_all(output);
        if (waits || is_awaited)
            control("IterateAll", Control::kSignalCores, 2, Pipe::kFix, requests_.number());
    }

    MSDUMP_CALL void get_tile(const Output& output, bool waits) {
        if (!requests_.borrow("GetTensorC", job_)) return;
        if (is_buffered_)
            fault("GetTensorC", "after Iterate<false> the tiles are in the workspace: fetch them to UB");
        warn_unless(job_.config().enableGetTensorC, "GetTensorC",
                    "enableGetTensorC is false, so a device does not execute this call");
        this->write(output);
        const uint64_t ticket = Requests::give_back("GetTensorC");
        if (waits) control("GetTensorC", Control::kAwaitCubeCore, ticket);
    }

    MSDUMP_CALL Address get_staged_tile(int64_t room_bytes, uint8_t atomic, bool is_sequential) {
        const Output output{requests_.link("GetTensorC").room_for_result("GetTensorC", room_bytes), atomic,
                            is_sequential};
        const int64_t end = job_.declared->c.bytes(place_of(job_, output).end);
        if (end > room_bytes) {
            fault("GetTensorC", "the tile ends at byte %" PRId64 " of a tensor of %" PRId64 " bytes%s", end,
                  room_bytes, is_sequential ? "" : ": set enSequentialWrite to get one tile at a time");
        }
        get_tile(output, true);
        return output.address;
    }

    Requests requests_;
    // The last Iterate was asynchronous, and so has computed all the tiles.
    bool is_buffered_ = false;
    int64_t tiles_offered_ = 0;
};

}  // namespace msdump_sim::matmul
