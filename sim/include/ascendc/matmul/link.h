// What ties the Matmul objects of a vector core to the cube core of its block.
#pragma once

#include "../copy_pad.h"
#include "worker.h"

namespace msdump_sim::matmul {

// The cube core's completions that a vector core has not yet waited for. The device counts up to 15.
class Tickets {
public:
    MSDUMP_CALL void add(uint64_t ticket) {
        if (added_ - taken_ == kRoom) ++taken_;
        tickets_[added_++ % kRoom] = ticket;
    }

    MSDUMP_CALL uint64_t take(const char* call) {
        if (taken_ == added_) {
            engine->report("deadlock", call,
                           "no call has asked the cube core to report its end, so the device would hang: set "
                           "waitIterateAll or waitIterateBatch in the asynchronous call",
                           true);
        }
        return tickets_[taken_++ % kRoom];
    }

private:
    static constexpr uint32_t kRoom = 16;

    uint64_t tickets_[kRoom]{};
    uint32_t added_ = 0, taken_ = 0;
};

// The cube core cannot reach UB, so such matrices travel through this core's part of the system workspace.
// Inputs fill that part from its start, and a result lies at its end.
class Link {
public:
    Link() = default;
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    MSDUMP_CALL ~Link() {
        if (is_open_) control("REGIST_MATMUL_OBJ", Control::kDismissCubeCore);
    }

    // Waits until the cube core has reached its own registration.
    MSDUMP_CALL void open(const void* workspace) {
        workspace_ = reinterpret_cast<uint64_t>(workspace);
        is_open_ = true;
        catch_up("REGIST_MATMUL_OBJ");
    }

    // `owner` is the bit of the object, whose inputs stay until it calls `release`.
    MSDUMP_CALL Address send(const char* call, uint32_t owner, const Address& from, int64_t given_bytes) {
        const int64_t bytes = given_bytes / kRowBytes * kRowBytes;
        if (owners_ == 0 && used_ > kPartBytes / 4) {
            catch_up(call);
            used_ = 0;
        }
        const Address to = moved(part(call, bytes), used_);
        used_ += bytes;
        owners_ |= owner;
        order(Pipe::kVector, Pipe::kMte3);
        AscendC::DataCopy(in_gm<int8_t>(to), on_chip<int8_t>(from), bytes);
        return to;
    }

    MSDUMP_CALL void release(uint32_t owner) { owners_ &= ~owner; }

    MSDUMP_CALL Address room_for_result(const char* call, int64_t bytes) {
        // The cube core must not overwrite the last result while this core still reads it.
        order(Pipe::kMte2, Pipe::kMte3);
        if (owners_ == 0) used_ = least(used_, kPartBytes - padded(bytes, kRowBytes));
        return moved(part(call, bytes), kPartBytes - padded(bytes, kRowBytes));
    }

private:
    // The 16 MiB of the system workspace hold this many parts.
    static constexpr int64_t kPartBytes = 320 * 1024, kParts = 50;

    MSDUMP_CALL static void catch_up(const char* call) {
        control(call, Control::kBorrowCubeCore);
        control(call, Control::kAwaitCubeCore, control(call, Control::kReturnCubeCore));
    }

    MSDUMP_CALL Address part(const char* call, int64_t wanted_bytes) const {
        if (workspace_ == 0) {
            fault(call,
                  "a matrix in UB needs the system workspace: mark the entry's workspace with "
                  "__kfc_workspace__, or call SetSysWorkspace");
        }
        if (used_ + wanted_bytes > kPartBytes)
            fault(call,
                  "more than %" PRId64 " bytes on their way between UB and the cube core are not simulated",
                  kPartBytes);
        return {workspace_ + AscendC::GetBlockIdx() % kParts * kPartBytes, workspace_, 0, 0, Space::kGlobal};
    }

    uint64_t workspace_ = 0;
    bool is_open_ = false;
    int64_t used_ = 0;
    uint32_t owners_ = 0;
};

// Copies rows from GM to UB, and fills each with zeros to a whole data block.
MSDUMP_CALL void fetch_rows(const Address& to, int64_t to_pitch, const Address& from, int64_t from_pitch,
                            int64_t rows, int64_t row_bytes) {
    const int64_t filled = padded(row_bytes, kRowBytes);
    const AscendC::DataCopyExtParams shape(rows, row_bytes, from_pitch - row_bytes,
                                           (to_pitch - filled) / kRowBytes, 0);
    AscendC::DataCopyPad(on_chip<int8_t>(to), in_gm<int8_t>(from), shape,
                         AscendC::DataCopyPadExtParams<int8_t>(true, 0, filled - row_bytes, 0));
}

MSDUMP_CALL void fetch_bytes(const Address& to, const Address& from, int64_t bytes) {
    AscendC::DataCopy(on_chip<int8_t>(to), in_gm<int8_t>(from), bytes / kRowBytes * kRowBytes);
}

// The results of one round of IterateNBatch keep their layout in UB.
MSDUMP_CALL void fetch_round(const Job& job, const Address& to, const Address& from) {
    const Form& c = job.declared->c;
    const int64_t stride = c.bytes(result_stride(job)), row_bytes = c.bytes(job.tiling.singleCoreN);
    if (c.format != CubeFormat::ND_ALIGN && !interleaves(c))
        return fetch_bytes(to, from, results_per_round(job) * stride);
    const int64_t pitch =
        interleaves(c) ? c.bytes(interleaved_pitch(c, c_axes(job))) : padded(row_bytes, kRowBytes);
    for (int64_t index = 0; index < results_per_round(job); ++index) {
        fetch_rows(moved(to, index * stride), pitch, moved(from, index * stride),
                   interleaves(c) ? pitch : row_bytes, job.tiling.singleCoreM, row_bytes);
    }
}

}  // namespace msdump_sim::matmul
