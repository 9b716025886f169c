// The calls of a Matmul object in a mix kernel, where a vector core has the cube core do the work.
//
// The work runs at once, but the vector core is ordered after it only where the vendor's call waits. So the
// checks find a missing WaitIterateAll as a race.
#pragma once

#include "link.h"

namespace msdump_sim::matmul {

template <typename A, typename B, typename C, typename Bias>
class Client : public Worker<A, B, C, Bias> {
    using Base = Worker<A, B, C, Bias>;
    using Base::job_;

public:
    static constexpr bool kIsClient = true;

    using Base::Base;

    MSDUMP_CALL void join(Link& link, uint32_t number) {
        link_ = &link;
        number_ = number;
    }

    MSDUMP_CALL bool has_two_masters() const { return job_.config().enableMixDualMaster; }

    MSDUMP_CALL void SetTensorA(const GlobalTensor<A>& a, bool is_transposed = false) {
        this->set_input(true, address_of(a), is_transposed);
    }
    MSDUMP_CALL void SetTensorA(const LocalTensor<A>& a, bool is_transposed = false) {
        this->set_input(true, sent("SetTensorA", a), is_transposed);
    }
    MSDUMP_CALL void SetTensorB(const GlobalTensor<B>& b, bool is_transposed = false) {
        this->set_input(false, address_of(b), is_transposed);
    }
    MSDUMP_CALL void SetTensorB(const LocalTensor<B>& b, bool is_transposed = false) {
        this->set_input(false, sent("SetTensorB", b), is_transposed);
    }
    MSDUMP_CALL void SetBias(const GlobalTensor<Bias>& bias) { set_bias_once(address_of(bias)); }
    MSDUMP_CALL void SetBias(const LocalTensor<Bias>& bias) { set_bias_once(sent("SetBias", bias)); }

    MSDUMP_CALL void SetHF32(bool is_on = false, int32_t rounding = 0) {
        if (has_two_masters()) return Base::SetHF32(is_on, rounding);
        if (!borrow("SetHF32")) return;
        Base::SetHF32(is_on, rounding);
        give_back("SetHF32");
    }

    template <typename Element>
    MSDUMP_CALL void SetWorkspace(const GlobalTensor<Element>& room) {
        workspace_ = address_of(room);
        fetched_ = 0;
    }
    template <typename Element>
    MSDUMP_CALL void SetWorkspace(const Element* room, int /*bytes*/) {
        SetWorkspace(in_gm<Element>(address_in(Space::kGlobal, room)));
    }

    MSDUMP_CALL void End() {
        if (link_ != nullptr) link_->release(1U << number_);
    }

    template <bool kWaits = true>
    MSDUMP_CALL bool Iterate(bool accumulates = false) {
        if (kIsCube) return false;
        if (job_.tiles_done != 0 && is_buffered_) return ++tiles_offered_ < job_.tiles_done;
        is_buffered_ = !kWaits;
        start("Iterate");
        if (kWaits) {
            const bool has_tile = this->iterate(accumulates, {});
            give_back("Iterate");
            if (!has_tile) End();
            return has_tile;
        }
        this->iterate_all({workspace("Iterate"), kPlain, true}, accumulates);
        finish_buffered("Iterate");
        return true;
    }

    template <bool kWaits = true>
    MSDUMP_CALL void GetTensorC(const GlobalTensor<C>& c, uint8_t atomic = 0, bool is_sequential = false) {
        if (is_buffered_)
            fault("GetTensorC", "after Iterate<false> the tiles are in the workspace: fetch them to UB");
        get_tile({address_of(c), atomic, is_sequential}, kWaits);
    }

    template <bool kWaits = true, bool kPads = false>
    MSDUMP_CALL void GetTensorC(const LocalTensor<C>& c, uint8_t atomic = 0, bool is_sequential = false,
                                uint32_t rows = 0, uint32_t columns = 0, uint32_t gap_bytes = 0,
                                uint32_t gap_blocks = 0) {
        if (kIsCube) return;
        if (address_of(c).space == Space::kL1)
            return get_tile({this->in_l1("GetTensorC", address_of(c)), kPlain, is_sequential}, true);
        const Address from = is_buffered_ ? next_buffered("GetTensorC", this->tile_bytes())
                                          : get_staged_tile(bytes_in(c), atomic, is_sequential);
        if (kPads) {
            const int64_t row_bytes = columns * sizeof(C);
            fetch_rows(address_of(c),
                       padded(row_bytes, kRowBytes) + (is_buffered_ ? gap_blocks * kRowBytes : 0), from,
                       row_bytes + (is_buffered_ ? gap_bytes : 0), rows, row_bytes);
        } else {
            fetch_tile(c, from, is_buffered_ || is_sequential);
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
        return {next_buffered("GetTensorC", this->tile_bytes()), static_cast<uint64_t>(this->tile_bytes())};
    }

    MSDUMP_CALL void AsyncGetTensorC(const LocalTensor<C>& c) {
        if (!kIsCube) fetch_tile(c, next_buffered("AsyncGetTensorC", this->tile_bytes()), true);
    }

    MSDUMP_CALL void WaitGetTensorC() { order(Pipe::kMte2, Pipe::kVector); }

    template <bool kWaits = true>
    MSDUMP_CALL void IterateAll(const GlobalTensor<C>& c, uint8_t atomic = 0, bool is_sequential = false,
                                bool is_awaited = false, bool is_fake = false) {
        if (has_two_masters()) return iterate_all_as_master({address_of(c), atomic}, kWaits, is_awaited);
        iterate_all_as_client({address_of(c), atomic, is_sequential}, kWaits, is_awaited, is_fake);
    }

    template <bool kWaits = true>
    MSDUMP_CALL void IterateAll(const LocalTensor<C>& c, uint8_t atomic = 0) {
        if (kIsCube) return;
        if (address_of(c).space == Space::kL1)
            return iterate_all_as_client({this->in_l1("IterateAll", address_of(c))}, kWaits, false, false);
        if (!kWaits) fault("IterateAll", "only the synchronous form can write to UB");
        const Address room = link("IterateAll").room_for_result("IterateAll", bytes_in(c));
        iterate_all_as_client({room, atomic}, true, false, false);
        fetch_matrices(c, room, 1, c_row_length(job_, job_.c_pitch != 0 ? job_.c_pitch : job_.whole_n));
    }

    MSDUMP_CALL void WaitIterateAll() { wait("WaitIterateAll"); }
    MSDUMP_CALL void WaitIterateBatch() { wait("WaitIterateBatch"); }

    template <bool kWaits = true, bool kIsAwaited = false>
    MSDUMP_CALL void IterateBatch(const GlobalTensor<C>& c, uint32_t a_batches, uint32_t b_batches,
                                  bool is_sequential, uint32_t a_stride = 0, uint32_t b_stride = 0,
                                  uint32_t /*reserved*/ = 0, bool accumulates = false, uint8_t atomic = 0) {
        if (!start("IterateBatch")) return;
        this->SetBatchNum(a_batches, b_batches);
        this->iterate_batch({address_of(c), atomic, is_sequential}, accumulates, a_stride, b_stride);
        finish("IterateBatch", kWaits, kIsAwaited);
    }

    template <bool kWaits = true>
    MSDUMP_CALL void IterateBatch(const LocalTensor<C>& c, uint32_t a_batches, uint32_t b_batches,
                                  bool is_sequential, uint32_t a_stride = 0, uint32_t b_stride = 0,
                                  uint32_t /*reserved*/ = 0, bool accumulates = false, uint8_t atomic = 0) {
        if (kIsCube) return;
        if (!kWaits || address_of(c).space != Space::kUnified)
            fault("IterateBatch", "a result on the chip must go to UB, with the synchronous form");
        const Address room = link("IterateBatch").room_for_result("IterateBatch", bytes_in(c));
        IterateBatch(in_gm<C>(room), a_batches, b_batches, is_sequential, a_stride, b_stride, 0, accumulates,
                     atomic);
        fetch_matrices(c, room, results_per_round(job_),
                       is_sequential ? job_.single.n : c_row_length(job_, job_.single.n));
    }

    template <bool kWaits = true, bool kIsAwaited = false>
    MSDUMP_CALL void IterateNBatch(uint32_t rounds, uint32_t a_batches, uint32_t b_batches,
                                   bool is_sequential, uint32_t a_stride = 0, uint32_t b_stride = 0,
                                   uint32_t /*reserved*/ = 0, bool accumulates = false, uint8_t atomic = 0) {
        if (!job_.config().isNBatch)
            fault("IterateNBatch", "the call does nothing unless the MatmulConfig sets isNBatch");
        if (!start("IterateNBatch")) return;
        this->SetBatchNum(a_batches, b_batches);
        const Job first = job_;
        for (uint32_t round = 0; round < rounds; ++round) {
            move_to_round(job_, first, round);
            this->iterate_batch(
                {results_of_round(first, workspace("IterateNBatch"), round), atomic, is_sequential},
                accumulates, a_stride, b_stride);
        }
        move_to_round(job_, first, 0);
        if (kWaits || kIsAwaited) return finish("IterateNBatch", kWaits, kIsAwaited);
        finish_buffered("IterateNBatch");
    }

    template <bool kWaits = true>
    MSDUMP_CALL GlobalTensor<C> GetBatchTensorC(uint32_t a_batches, uint32_t b_batches,
                                                bool /*is_sequential*/ = false) {
        const int64_t bytes =
            most(a_batches, b_batches) * job_.tiling.singleCoreM * job_.tiling.singleCoreN * sizeof(C);
        return {next_buffered("GetBatchTensorC", bytes), static_cast<uint64_t>(bytes)};
    }

    template <bool kWaits = true>
    MSDUMP_CALL void GetBatchTensorC(const LocalTensor<C>& c, uint32_t /*a_batches*/, uint32_t /*b_batches*/,
                                     bool /*is_sequential*/ = false) {
        if (kIsCube) return;
        const int64_t round = fetched_;
        next_buffered("GetBatchTensorC", 0);
        fetch_round(job_, address_of(c), results_of_round(job_, workspace_, round));
        WaitGetTensorC();
    }

    template <bool kWaits = true, typename... Arguments>
    MSDUMP_CALL auto GetBatchC(const Arguments&... arguments) {
        return GetBatchTensorC<kWaits>(arguments...);
    }

private:
    // The cube core runs the kernel's text only up to the registration, and these calls do nothing there.
    static constexpr bool kIsCube = g_coreType == AscendC::AIC;
    // The cross-core flag by which the vendor's library starts a product when both cores are masters.
    static constexpr uint32_t kStartFlag = 9;

    template <typename Element>
    MSDUMP_INLINE static int64_t bytes_in(const LocalTensor<Element>& tensor) {
        return static_cast<int64_t>(tensor.GetSize()) * bits_in<Element> / 8;
    }

    MSDUMP_CALL Link& link(const char* call) const {
        if (link_ == nullptr) fault(call, "the object was not given to REGIST_MATMUL_OBJ");
        return *link_;
    }

    template <typename Element>
    MSDUMP_CALL Address sent(const char* call, const LocalTensor<Element>& tensor) {
        if (kIsCube) return address_of(tensor);
        if (address_of(tensor).space == Space::kL1) return this->in_l1(call, address_of(tensor));
        return link(call).send(call, 1U << number_, address_of(tensor), bytes_in(tensor));
    }

    // On the device the bias is part of one request, so the next product has none unless it is set again.
    MSDUMP_CALL void set_bias_once(const Address& address) {
        this->set_bias(address);
        is_bias_new_ = true;
    }

    MSDUMP_CALL bool borrow(const char* call) {
        if (kIsCube) return false;
        link(call);
        job_.lent_l1_bytes = static_cast<int64_t>(control(call, Control::kReserveBytes, 0, Space::kL1));
        control(call, Control::kBorrowCubeCore);
        return true;
    }

    MSDUMP_CALL uint64_t give_back(const char* call) { return control(call, Control::kReturnCubeCore); }

    MSDUMP_CALL bool start(const char* call) {
        if (job_.tiles_done == 0) {
            job_.has_bias = job_.has_bias && is_bias_new_;
            is_bias_new_ = false;
        }
        return borrow(call);
    }

    MSDUMP_CALL void finish(const char* call, bool waits, bool is_awaited) {
        const uint64_t ticket = give_back(call);
        End();
        if (waits || is_awaited) tickets_.add(ticket);
        if (waits) wait(call);
    }

    MSDUMP_CALL void finish_buffered(const char* call) {
        buffered_ticket_ = give_back(call);
        is_buffer_awaited_ = false;
        fetched_ = tiles_offered_ = 0;
        End();
    }

    MSDUMP_CALL const Address& workspace(const char* call) const {
        if (workspace_.space == Space::kNone)
            fault(call, "the results need a place in GM: SetWorkspace was not called");
        return workspace_;
    }

    MSDUMP_CALL Address next_buffered(const char* call, int64_t bytes) {
        if (kIsCube) return {};
        if (!is_buffer_awaited_) control(call, Control::kAwaitCubeCore, buffered_ticket_);
        is_buffer_awaited_ = true;
        return moved(workspace(call), fetched_++ * bytes);
    }

    // With both inputs shared, the first vector core asks for the block's one product, and both wait for it.
    MSDUMP_CALL bool shares_product() const { return job_.declared->shares_a && job_.declared->shares_b; }

    MSDUMP_CALL void meet_other_vector_core(const char* call, Pipe pipe, uint32_t flag) {
        control(call, Control::kSignalCores, 1, pipe, flag);
        control(call, Control::kAwaitCores, flag);
    }

    MSDUMP_CALL void wait(const char* call) {
        if (kIsCube) return;
        if (has_two_masters()) return void(control(call, Control::kAwaitCores, number_));
        control(call, Control::kAwaitCubeCore, tickets_.take(call));
        if (shares_product()) meet_other_vector_core(call, Pipe::kScalar, 2 * number_ + 1);
    }

    MSDUMP_CALL void iterate_all_as_client(const Output& output, bool waits, bool is_awaited, bool is_fake) {
        if (kIsCube) return;
        if (shares_product()) meet_other_vector_core("IterateAll", Pipe::kMte3, 2 * number_);
        const bool is_skipped = is_fake && (job_.declared->shares_a || job_.declared->shares_b);
        const bool is_own = !shares_product() || AscendC::GetSubBlockIdx() == 0;
        is_buffered_ = false;
        start("IterateAll");
        if (is_own && !is_skipped) this->iterate_all(output);
        finish("IterateAll", waits, is_awaited || is_skipped);
    }

    MSDUMP_CALL void iterate_all_as_master(const Output& output, bool waits, bool is_awaited) {
        if (!kIsCube) {
            control("IterateAll", Control::kSignalCores, 2, Pipe::kMte3, kStartFlag);
            if (waits) wait("IterateAll");
            return;
        }
        control("IterateAll", Control::kAwaitCores, kStartFlag);
        this->iterate_all(output);
        if (waits || is_awaited) control("IterateAll", Control::kSignalCores, 2, Pipe::kFix, number_);
    }

    MSDUMP_CALL void get_tile(const Output& output, bool waits) {
        if (!borrow("GetTensorC")) return;
        this->write(output);
        const uint64_t ticket = give_back("GetTensorC");
        if (waits) control("GetTensorC", Control::kAwaitCubeCore, ticket);
    }

    MSDUMP_CALL Address get_staged_tile(int64_t room_bytes, uint8_t atomic, bool is_sequential) {
        const Output output{link("GetTensorC").room_for_result("GetTensorC", room_bytes), atomic,
                            is_sequential};
        const int64_t end = job_.declared->c.bytes(place_of(job_, output).end);
        if (end > room_bytes) {
            fault("GetTensorC", "the tile ends at byte %" PRId64 " of a tensor of %" PRId64 " bytes%s", end,
                  room_bytes, is_sequential ? "" : ": set enSequentialWrite to get one tile at a time");
        }
        get_tile(output, true);
        return output.address;
    }

    MSDUMP_CALL void fetch_tile(const LocalTensor<C>& c, const Address& from, bool is_sequential) {
        if (is_sequential && job_.declared->c.format == CubeFormat::ND_ALIGN) {
            const Shape size = is_buffered_ ? tile_at(job_, fetched_ - 1).size : job_.tile.size;
            const int64_t row_bytes = size.n * sizeof(C);
            return fetch_rows(address_of(c), padded(row_bytes, kRowBytes), from, row_bytes, size.m,
                              row_bytes);
        }
        fetch_bytes(address_of(c), from, is_buffered_ ? least(bytes_in(c), this->tile_bytes()) : bytes_in(c));
    }

    // `pitch` is that of the rows that the cube core wrote, in elements.
    MSDUMP_CALL void fetch_matrices(const LocalTensor<C>& c, const Address& from, int64_t count,
                                    int64_t pitch) {
        const Form& form = job_.declared->c;
        if (form.format != CubeFormat::ND_ALIGN || interleaves(form)) {
            fetch_bytes(address_of(c), from, bytes_in(c));
        } else {
            const int64_t row_bytes = job_.single.n * sizeof(C), stride = form.bytes(result_stride(job_));
            for (int64_t index = 0; index < count; ++index) {
                fetch_rows(moved(address_of(c), index * stride), padded(row_bytes, kRowBytes),
                           moved(from, index * stride), form.bytes(pitch), job_.single.m, row_bytes);
            }
        }
        WaitGetTensorC();
    }

    Link* link_ = nullptr;
    uint32_t number_ = 0;
    Tickets tickets_;
    bool is_bias_new_ = false;
    // An asynchronous Iterate leaves all its tiles in the kernel's workspace, one after another.
    Address workspace_;
    bool is_buffered_ = false, is_buffer_awaited_ = true;
    uint64_t buffered_ticket_ = 0;
    int64_t fetched_ = 0, tiles_offered_ = 0;
};

}  // namespace msdump_sim::matmul
