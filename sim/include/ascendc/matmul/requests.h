// The requests that one Matmul object of a vector core makes of the cube core.
//
// The work runs at once, but the vector core is ordered after it only where the vendor's call waits. So the
// checks find a missing WaitIterateAll as a race.
#pragma once

#include "link.h"

namespace msdump_sim::matmul {

// The cube core runs a mix kernel's text only up to the registration, and makes no requests.
inline constexpr bool kIsCube = g_coreType == AscendC::AIC;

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

// What a request carries to the cube core. The next request has no bias unless it is set again.
enum Setting : uint8_t { kSetsA = 1, kSetsB = 2, kSetsBias = 4 };

// A MatmulConfig can leave parts of a request out of the cube core's code. `modes` are those that serve the
// call.
MSDUMP_CALL void warn_of_disabled_parts(const char* call, const Job& job, uint8_t modes) {
    const MatmulConfig& config = job.config();
    const TCubeTiling& tiling = job.tiling;
    const bool keeps_part = job.single.m == tiling.singleCoreM && job.single.n == tiling.singleCoreN &&
                            job.single.k == tiling.singleCoreK;
    const bool keeps_whole = job.whole_m == tiling.M && job.whole_n == tiling.N &&
                             job.whole_ka == tiling.Ka && job.whole_kb == tiling.Kb &&
                             (job.c_pitch == 0 || job.c_pitch == tiling.N);
    warn_unless((config.iterateMode & modes) != 0, call,
                "iterateMode does not include this call, so a device does not execute it");
    warn_unless(config.enableSetTail || keeps_part, call,
                "enableSetTail is false, so a device ignores SetTail and SetSingleShape");
    warn_unless(config.enableSetOrgShape || keeps_whole, call,
                "enableSetOrgShape is false, so a device ignores SetOrgShape");
    warn_unless(config.enableQuantVector || job.scaling == Scaling::kNone, call,
                "enableQuantVector is false, so a device ignores SetQuantScalar and SetQuantVector");
    warn_unless(config.enableSetDefineData || (job.callback_tiling == 0 && job.callback_data == 0), call,
                "enableSetDefineData is false, so a device ignores SetUserDefInfo and SetSelfDefineData");
}

class Requests {
public:
    MSDUMP_CALL void join(Link& link, uint32_t number, const Declaration& declared) {
        link_ = &link;
        number_ = number;
        shares_product_ = declared.shares_a && declared.shares_b;
    }

    MSDUMP_CALL uint32_t number() const { return number_; }

    MSDUMP_CALL Link& link(const char* call) const {
        if (link_ == nullptr) fault(call, "the object was not given to REGIST_MATMUL_OBJ");
        return *link_;
    }

    MSDUMP_CALL void note(Setting setting) {
        pending_ |= setting;
        dropped_ &= ~setting;
    }

    // SetOrgShape is a request of its own on the device, after which the settings so far are gone.
    MSDUMP_CALL void drop_settings() {
        dropped_ |= pending_;
        pending_ = 0;
    }

    MSDUMP_CALL bool borrow(const char* call, Job& job) const {
        if (kIsCube) return false;
        link(call);
        job.lent_l1_bytes = static_cast<int64_t>(control(call, Control::kReserveBytes, 0, Space::kL1));
        control(call, Control::kBorrowCubeCore);
        return true;
    }

    MSDUMP_CALL static uint64_t give_back(const char* call) {
        return control(call, Control::kReturnCubeCore);
    }

    MSDUMP_CALL bool start(const char* call, Job& job, uint8_t modes) {
        if (kIsCube) return false;
        warn_of_disabled_parts(call, job, modes);
        if (dropped_ != 0)
            fault(call,
                  "SetOrgShape must come before SetTensorA, SetTensorB and SetBias, or the device loses "
                  "their settings");
        if (job.tiles_done == 0) job.has_bias = job.has_bias && (pending_ & kSetsBias) != 0;
        pending_ = 0;
        return borrow(call, job);
    }

    // With both inputs shared, the first vector core asks for the block's one product, and both wait for it.
    // Gives whether the product is this core's to ask for.
    MSDUMP_CALL bool claim_product(const char* call) const {
        if (shares_product_) meet_other_vector_core(call, Pipe::kMte3, 2 * number_);
        return !shares_product_ || AscendC::GetSubBlockIdx() == 0;
    }

    MSDUMP_CALL void finish(const char* call, bool waits, bool is_awaited) {
        const uint64_t ticket = give_back(call);
        release_inputs();
        if (waits || is_awaited) tickets_.add(ticket);
        if (waits) wait(call);
    }

    MSDUMP_CALL void wait(const char* call) {
        if (kIsCube) return;
        control(call, Control::kAwaitCubeCore, tickets_.take(call));
        if (shares_product_) meet_other_vector_core(call, Pipe::kScalar, 2 * number_ + 1);
    }

    MSDUMP_CALL void release_inputs() const {
        if (link_ != nullptr) link_->release(number_);
    }

    // An asynchronous Iterate or IterateNBatch leaves its results in the kernel's workspace, one after
    // another.
    MSDUMP_CALL void set_workspace(const Address& workspace) {
        workspace_ = workspace;
        fetched_ = 0;
    }

    MSDUMP_CALL const Address& workspace(const char* call) const {
        if (workspace_.space == Space::kNone)
            fault(call, "the results need a place in GM: SetWorkspace was not called");
        return workspace_;
    }

    MSDUMP_CALL void finish_in_workspace(const char* call) {
        workspace_ticket_ = give_back(call);
        is_workspace_awaited_ = false;
        fetched_ = 0;
        release_inputs();
    }

    // Waits for the next result, and gives its index.
    MSDUMP_CALL int64_t next_in_workspace(const char* call) {
        if (!is_workspace_awaited_) control(call, Control::kAwaitCubeCore, workspace_ticket_);
        is_workspace_awaited_ = true;
        return fetched_++;
    }

private:
    // The vendor's library keeps two cross-core flags for each object, so the kernel does not use them.
    MSDUMP_CALL static void meet_other_vector_core(const char* call, Pipe pipe, uint32_t flag) {
        control(call, Control::kSignalCores, 1, pipe, flag);
        control(call, Control::kAwaitCores, flag);
    }

    Link* link_ = nullptr;
    uint32_t number_ = 0;
    bool shares_product_ = false;
    uint8_t pending_ = 0, dropped_ = 0;
    Tickets tickets_;
    Address workspace_;
    uint64_t workspace_ticket_ = 0;
    bool is_workspace_awaited_ = true;
    int64_t fetched_ = 0;
};

}  // namespace msdump_sim::matmul
