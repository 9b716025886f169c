// What ties the Matmul objects of a vector core to the cube core of its block.
#pragma once

#include "../block.h"
#include "../copy.h"
#include "job.h"

namespace msdump_sim::matmul {

// The cube core cannot reach UB, so such matrices travel through this core's part of the system workspace.
// Inputs fill that part from its end, and a result lies below them. A DataCopy from UB to L1 uses its start.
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

    // The inputs of an object stay until it calls `release` with its number.
    MSDUMP_CALL Address send(const char* call, uint32_t owner, const Address& from, int64_t given_bytes) {
        const int64_t bytes = given_bytes / kRowBytes * kRowBytes;
        const Address to = room(call, bytes);
        used_ += bytes;
        owners_ |= 1U << owner;
        order(Pipe::kVector, Pipe::kMte3);
        AscendC::DataCopy(in_gm<int8_t>(to), on_chip<int8_t>(from), bytes);
        return to;
    }

    MSDUMP_CALL void release(uint32_t owner) { owners_ &= ~(1U << owner); }

    MSDUMP_CALL Address room_for_result(const char* call, int64_t bytes) {
        const Address place = room(call, padded(bytes, kRowBytes));
        has_result_ = true;
        return place;
    }

private:
    // The 16 MiB of the system workspace hold this many parts.
    static constexpr int64_t kPartBytes = 320 * 1024, kParts = 50;

    MSDUMP_CALL static void catch_up(const char* call) {
        control(call, Control::kBorrowCubeCore);
        control(call, Control::kAwaitCubeCore, control(call, Control::kReturnCubeCore));
    }

    MSDUMP_CALL Address room(const char* call, int64_t bytes) {
        if (workspace_ == 0) {
            fault(call,
                  "a matrix in UB needs the system workspace: mark the entry's workspace with "
                  "__kfc_workspace__, or call SetSysWorkspace");
        }
        // This core may still be reading the last result, and the cube core the old inputs.
        if (has_result_) order(Pipe::kMte2, Pipe::kMte3);
        has_result_ = false;
        if (owners_ == 0 && used_ > kPartBytes / 4) {
            catch_up(call);
            used_ = 0;
        }
        if (used_ + bytes > kPartBytes)
            fault(call,
                  "more than %" PRId64 " bytes on their way between UB and the cube core are not simulated",
                  kPartBytes);
        const int64_t end = (AscendC::GetBlockIdx() % kParts + 1) * kPartBytes;
        return {workspace_ + end - used_ - bytes, workspace_, 0, 0, Space::kGlobal};
    }

    uint64_t workspace_ = 0;
    bool is_open_ = false, has_result_ = false;
    int64_t used_ = 0;
    uint32_t owners_ = 0;
};

}  // namespace msdump_sim::matmul
