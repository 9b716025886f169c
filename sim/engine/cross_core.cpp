#include "engine/cross_core.h"

#include <string>
#include <utility>

#include "engine/faults.h"
#include "engine/pipes.h"
#include "engine/scheduler.h"

namespace sim {
namespace {

using Channel = Meetings::Channel;
using Kind = Meetings::Kind;

// A flag's counter has four bits.
constexpr uint32_t kMaxFlagCount = 15;

uint64_t signal(Core& core, const char* call, const Channel& channel, Pipe pipe, uint32_t signaller) {
    if (channel.kind < Kind::kToVectorCores && !(channel.kind == Kind::kPair && core.cube != nullptr))
        core.scheduler->require_turns(call);
    const uint64_t token = core.scheduler->meetings().next_signal(channel, signaller);
    issue_sync(core, {Sync::Kind::kSignal, pipe, token, here(core, call)});
    return token;
}

void require_own_core(const Core& core, const char* call) {
    if (core.borrower != nullptr)
        fault(core, kFault, call, "a Matmul callback cannot wait for another core on the simulator");
}

// Waits for a round of any of the channels. Gives false if no block can go on.
bool await_any(Core& core, const char* call, std::initializer_list<Channel> channels) {
    require_own_core(core, call);
    Scheduler& scheduler = *core.scheduler;
    const Site site = here(core, call);
    // Blocks then leave a barrier in the order in which they started.
    if (!scheduler.is_mix() && !scheduler.pause(core, call, site, Scheduler::Pause::kReady)) return false;
    do {
        for (const Channel& channel : channels) {
            if (const auto token = scheduler.meetings().pass(channel, core.block)) {
                scheduler.note_progress();
                issue_sync(core, {Sync::Kind::kPass, Pipe::kScalar, *token, site});
                return true;
            }
        }
    } while (scheduler.stall(core, call, site));
    return false;
}

uint32_t vector_core_count(const Core& core) {
    return core.launch->block_count * core.scheduler->vector_cores();
}

Channel own_type(const Core& core, Kind kind, uint64_t id) {
    if (core.is_cube) return {kind, id, vector_core_count(core), core.launch->block_count};
    return {kind, id, 0, vector_core_count(core)};
}

// Without a cube core, two neighbouring blocks are the vector cores of one group.
Channel pair_of(const Core& core, uint64_t id) {
    if (core.scheduler->is_mix()) return {Kind::kPair, id, core.group, core.scheduler->vector_cores()};
    const uint32_t first = core.block / 2 * 2;
    return {Kind::kPair, id, first, std::min(2U, core.launch->block_count - first)};
}

Channel to_vector_cores(const Core& core, uint64_t id) { return {Kind::kToVectorCores, id, core.group, 1}; }

Channel to_cube_core(const Core& core, Kind kind, uint64_t id) {
    return {kind, id, core.group, core.scheduler->vector_cores()};
}

void require_flag(const Core& core, const char* call, uint64_t id) {
    if (id >= kChip.cross_core_flags)
        fault(core, kFlagMisuse, call, "the flag id is %" PRIu64 ", outside 0 to %" PRIu32, id,
              kChip.cross_core_flags - 1);
}

Core& cube_of(const Core& core, const char* call) {
    if (core.cube == nullptr) {
        fault(core, kWrongCore, call,
              "the call needs a cube core and a vector core: give the entry __mix__(1, 2), or define "
              "ASCENDC_CUBE_ONLY for a kernel that has only cube cores");
    }
    return *core.cube;
}

}  // namespace

void sync_all(Core& core, const char* call, uint64_t blocks, bool has_both_types) {
    Channel channel = own_type(core, Kind::kSyncAll, 0);
    if (has_both_types && core.scheduler->is_mix())
        channel = {Kind::kSyncAll, 1, 0, vector_core_count(core) + core.launch->block_count};
    if (blocks != 0) channel.block_count = static_cast<uint32_t>(blocks);
    set_barrier(core, call, Pipe::kAll);
    signal(core, call, channel, Pipe::kScalar, core.block);
    if (await_any(core, call, {channel})) return;
    if (core.scheduler->has_unstarted_blocks()) {
        fault(core, kBarrierMisuse, call,
              "%" PRIu32
              " blocks cannot all wait at once, because no device has that many cores: launch fewer blocks",
              core.launch->block_count);
    }
    fault(core, kBarrierMisuse, call,
          "only %" PRIu32 " of %" PRIu32 " %s reach the barrier, so the device would hang",
          core.scheduler->meetings().arrivals(channel, core.block), channel.block_count,
          core.scheduler->is_mix() ? "cores" : "blocks");
}

void signal_cores(Core& core, const char* call, uint64_t mode, Pipe pipe, uint64_t id) {
    require_flag(core, call, id);
    if (mode > 2)
        fault(core, kFlagMisuse, call, "the mode is %" PRIu64 ", and an Atlas A2 has only 0, 1 and 2", mode);
    if (mode == 2 && !core.scheduler->is_mix())
        fault(core, kWrongCore, call,
              "mode 2 needs a cube core and a vector core: give the entry __mix__(1, 2)");
    if (mode == 1 && core.is_cube)
        fault(core, kWrongCore, call, "mode 1 is for vector cores, but this is a cube core");
    const Channel channel = mode == 0      ? own_type(core, Kind::kAllCores, id)
                            : mode == 1    ? pair_of(core, id)
                            : core.is_cube ? to_vector_cores(core, id)
                                           : to_cube_core(core, Kind::kToCubeCore, id);
    if (pipe == Pipe::kAll) {
        warn(core, kFlagMisuse, call,
             "a cross-core flag cannot name PIPE_ALL: name the pipe whose work must finish before the flag "
             "is set");
        set_barrier(core, call, pipe);
        pipe = Pipe::kScalar;
    }
    signal(core, call, channel, pipe, core.block);
    if (core.watcher == nullptr) return;
    Meetings& meetings = core.scheduler->meetings();
    meetings.setters[channel] = {core.block, call, here(core, call)};
    if (meetings.backlog(channel) == kMaxFlagCount + 1) {
        warn(core, kFlagMisuse, call,
             "flag %" PRIu64 " can be set more than %" PRIu32
             " times before it is waited for, which stops a device: make the waiting core reply with another "
             "flag, and wait for that flag",
             id, kMaxFlagCount);
    }
}

void require_awaited_flags(const Core& last) {
    if (last.watcher == nullptr) return;
    Meetings& meetings = last.scheduler->meetings();
    for (const auto& [channel, setter] : meetings.setters) {
        if (!meetings.has_unawaited_signal(channel)) continue;
        const std::string message =
            std::string(BlockName(setter.block).text) + ": " + setter.call + ": flag " +
            std::to_string(channel.id) +
            " is set more often than it is waited for: a CrossCoreWaitFlag is missing";
        last.watcher->report({kFlagMisuse, Severity::kWarning, setter.site}, message.c_str());
    }
}

void await_cores(Core& core, const char* call, uint64_t id) {
    require_flag(core, call, id);
    const Channel all = own_type(core, Kind::kAllCores, id);
    const bool has_passed =
        core.is_cube ? core.scheduler->is_mix()
                           ? await_any(core, call, {all, to_cube_core(core, Kind::kToCubeCore, id)})
                           : await_any(core, call, {all})
                     : await_any(core, call, {all, pair_of(core, id), to_vector_cores(core, id)});
    if (!has_passed)
        fault(core, kDeadlock, call, "not every core sets flag %" PRIu64 ", so the device would hang", id);
}

void signal_block(Core& core, const char* call, uint64_t block, uint64_t id) {
    set_barrier(core, call, Pipe::kAll);
    signal(core, call, {Kind::kOneBlock, id, static_cast<uint32_t>(block), 1}, Pipe::kScalar, block);
}

void await_block(Core& core, const char* call, uint64_t block, uint64_t id) {
    set_barrier(core, call, Pipe::kAll);
    if (!await_any(core, call, {{Kind::kOneBlock, id, static_cast<uint32_t>(block), 1}}))
        fault(core, kDeadlock, call,
              "IBSet is never called for block %" PRIu64 " and event %" PRIu64 ", so the device would hang",
              block, id);
}

void lend_cube_core(Core& core, const char* call) {
    if (!core.scheduler->is_mix()) cube_of(core, call);
    ++core.loans;
    core.scheduler->note_progress();
    if (!await_any(core, call, {to_cube_core(core, Kind::kDismissal, 0)}))
        fault(core, kDeadlock, call,
              "not every vector core of the block ends its Matmul work, so the device would hang");
}

void dismiss_cube_core(Core& core, const char* call) {
    cube_of(core, call);
    ++core.loans;
    signal(core, call, to_cube_core(core, Kind::kDismissal, 0), Pipe::kMte3, core.block);
}

// On the device the request is a message that MTE3 copies to GM.
void borrow_cube_core(Core& core, const char* call) {
    Core& cube = cube_of(core, call);
    const Site site = here(core, call);
    while (cube.loans <= core.loans) {
        if (!core.scheduler->stall(core, call, site))
            fault(core, kDeadlock, call,
                  "the cube core never reaches REGIST_MATMUL_OBJ, so the device would hang");
    }
    const uint64_t request = signal(core, call, {Kind::kHandOver, 0, core.block, 1}, Pipe::kMte3, core.block);
    cube.borrower = &core;
    core.scheduler->switch_to(cube, core);
    issue_sync(cube, {Sync::Kind::kPass, Pipe::kScalar, request, site});
}

uint64_t return_cube_core(Core& core, const char* call) {
    set_barrier(core, call, Pipe::kAll);
    const uint64_t ticket =
        signal(core, call, {Kind::kHandOver, 0, core.block, 1}, Pipe::kScalar, core.block);
    Core& borrower = *std::exchange(core.borrower, nullptr);
    core.scheduler->switch_to(borrower, borrower);
    return ticket;
}

void await_cube_core(Core& core, const char* call, uint64_t ticket) {
    issue_sync(core, {Sync::Kind::kPass, Pipe::kScalar, ticket, here(core, call)});
}

}  // namespace sim
