#include "engine/cross_core.h"

#include "engine/faults.h"
#include "engine/pipes.h"
#include "engine/scheduler.h"

namespace sim {
namespace {

using Channel = Meetings::Channel;
using Kind = Meetings::Kind;

void signal(Core& core, const char* call, const Channel& channel, Pipe pipe, uint32_t signaller) {
    core.scheduler->require_turns(call);
    issue_sync(core, {Sync::Kind::kSignal, pipe, core.scheduler->meetings().next_signal(channel, signaller),
                      here(core, call)});
}

// Waits for a round of any of the channels. Gives false if no block can go on.
bool await_any(Core& core, const char* call, std::initializer_list<Channel> channels) {
    const Site site = here(core, call);
    // Blocks then leave a barrier in the order in which they started.
    for (auto state = Scheduler::Pause::kReady; core.scheduler->pause(core, call, site, state);
         state = Scheduler::Pause::kStalled) {
        for (const Channel& channel : channels) {
            if (const auto token = core.scheduler->meetings().pass(channel, core.block)) {
                core.scheduler->note_progress();
                issue_sync(core, {Sync::Kind::kPass, Pipe::kScalar, *token, site});
                return true;
            }
        }
    }
    return false;
}

Channel all_cores(const Core& core, uint64_t id) {
    return {Kind::kAllCores, id, 0, core.launch->block_count};
}

// Two neighbouring blocks are the vector cores of one group.
Channel pair_of(const Core& core, uint64_t id) {
    const uint32_t first = core.block / 2 * 2;
    return {Kind::kPair, id, first, std::min(2U, core.launch->block_count - first)};
}

void require_flag(const Core& core, const char* call, uint64_t id) {
    if (id >= kChip.cross_core_flags)
        fault(core, kFlagMisuse, call, "the flag id is %" PRIu64 ", outside 0 to %" PRIu32, id,
              kChip.cross_core_flags - 1);
}

}  // namespace

void sync_all(Core& core, const char* call, uint64_t blocks) {
    const Channel channel{Kind::kSyncAll, 0, 0,
                          blocks != 0 ? static_cast<uint32_t>(blocks) : core.launch->block_count};
    set_barrier(core, call, Pipe::kAll);
    signal(core, call, channel, Pipe::kScalar, core.block);
    if (await_any(core, call, {channel})) return;
    if (core.scheduler->has_unstarted_blocks()) {
        fault(core, kBarrierMisuse, call,
              "%" PRIu32 " blocks cannot all wait at once, because no device has that many cores",
              core.launch->block_count);
    }
    fault(core, kBarrierMisuse, call,
          "only %" PRIu32 " of %" PRIu32 " blocks reach the barrier, so the device would hang",
          core.scheduler->meetings().arrivals(channel, core.block), channel.block_count);
}

void signal_cores(Core& core, const char* call, uint64_t mode, Pipe pipe, uint64_t id) {
    require_flag(core, call, id);
    if (mode > 1)
        fault(core, kFault, call, "mode %" PRIu64 " needs a cube core, which is not simulated", mode);
    signal(core, call, mode == 0 ? all_cores(core, id) : pair_of(core, id), pipe, core.block);
}

void await_cores(Core& core, const char* call, uint64_t id) {
    require_flag(core, call, id);
    if (!await_any(core, call, {all_cores(core, id), pair_of(core, id)}))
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
              "no IBSet for block %" PRIu64 " and event %" PRIu64 " comes, so the device would hang", block,
              id);
}

}  // namespace sim
