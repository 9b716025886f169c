#include "engine/pipes.h"

#include "engine/cube/layout_check.h"
#include "engine/cube/product_layout.h"
#include "engine/cube/shared_l1.h"
#include "engine/cube/unit_flags.h"
#include "engine/memory.h"
#include "engine/scheduler.h"

namespace sim {
namespace {

// A program that runs this far ahead of a pipe is taken never to set the flag.
constexpr uint64_t kMaxHeld = 1 << 16;

const Family* family_of(Operation operation) {
    if (operation < Operation::kMove) return &kCopies;
    if (operation >= Operation::kFirstCube) return cube_family(operation);
    if (operation >= Operation::kFirstRearrangement) return rearrangement_family(operation);
    if (operation == Operation::kPack) return &kPacking;
    if (operation >= Operation::kGather && operation < Operation::kReduceGroups) return &kGathers;
    if (operation >= Operation::kReduceGroups && operation < Operation::kAdd) return &kReductions;
    return operation <= Operation::kRemainder ? &kElementwise : nullptr;
}

uint64_t flag_number(Pipe source, Pipe destination, uint64_t id) {
    return (index_of(source) * kPipeCount + index_of(destination)) * (kChip.event_ids + 1) + id;
}

void require_flag(const Core& core, const char* call, Pipe source, Pipe destination, int64_t id) {
    if (id < 0 || id >= kChip.event_ids)
        fault(core, kFlagMisuse, call, "the event id is %" PRId64 ", outside 0 to %" PRIu32, id,
              kChip.event_ids - 1);
    if (source >= Pipe::kAll || destination >= Pipe::kAll)
        fault(core, kFlagMisuse, call, "a flag cannot name PIPE_ALL");
}

template <typename Visit>
void for_each_flag(const Core& core, Visit visit) {
    for (size_t source = 0; source < kPipeCount; ++source) {
        for (size_t destination = 0; destination < kPipeCount; ++destination) {
            const Events& events = core.events[source][destination];
            for (uint32_t id = 0; id < kChip.event_ids; ++id) {
                if (events.balance[id] != 0)
                    visit(name_of(static_cast<Pipe>(source)), name_of(static_cast<Pipe>(destination)), id,
                          events.balance[id], events.unpaired_at[id]);
            }
        }
    }
}

// The scalar unit cannot go on until the held pipes do, and only it could set their flags.
[[noreturn]] void hang(const Core& core) {
    for_each_flag(core, [&](const char* source, const char* destination, uint32_t id, int32_t balance,
                            Site site) {
        if (balance < 0) {
            fault(core, kFlagMisuse, {"WaitFlag", site},
                  "%s_%s flag %" PRIu32 " is never set, so the device would hang", source, destination, id);
        }
    });
    Site site = 0;
    for (const auto& held : core.held) {
        if (held.empty()) continue;
        if (const Step* step = std::get_if<Step>(&held.front())) cube::hang_on_unit_flag(core, *step);
        if (site == 0) site = std::get<Sync>(held.front()).site;
    }
    fault(core, kFlagMisuse, {"WaitFlag", site},
          "the pipes wait for each other's flags (a deadlock), so the device would hang");
}

// Gives false for a wait whose flag has not fired.
bool perform(Core& core, const Sync& sync) {
    if (sync.kind == Sync::Kind::kWait) {
        if (core.raised[sync.token] == 0) return false;
        --core.raised[sync.token];
    }
    if (sync.kind == Sync::Kind::kSet) ++core.raised[sync.token];
    if (sync.kind == Sync::Kind::kSignal) core.scheduler->deliver_signal(sync.token);
    if (core.watcher != nullptr) core.watcher->on_sync(core, sync);
    return true;
}

// These orders are the hardware's own, so nothing can hold them up.
void order_by_unit_flags(Core& core, const Step& step, const Footprint& footprint) {
    const std::optional<Pipe> source = cube::pass_unit_flags(core, step, footprint);
    if (!source || core.watcher == nullptr) return;
    const uint64_t flag = flag_number(*source, step.pipe, kChip.event_ids);
    perform(core, {Sync::Kind::kSet, *source, flag, step.site});
    perform(core, {Sync::Kind::kWait, step.pipe, flag, step.site});
}

// Comes before the step, and may pause the block or turn the process into a dry run.
void announce_global_use(Core& core, const Step& step) {
    const Space source = step.sources[0].address.space;
    if (source != Space::kGlobal && step.result.address.space != Space::kGlobal) return;
    uint64_t bytes = 0;
    uint64_t end = 0;
    for (const Range& range : core.footprint) {
        if (range.space != Space::kGlobal) continue;
        bytes += range.bytes;
        end = std::max(end, range.end());
    }
    if (source == Space::kGlobal) {
        core.scheduler->note_global_read(core, step.call);
    } else {
        const uint64_t start = step.result.address.at;
        core.scheduler->note_global_write(core, step.call, start, std::max(start, end) - start);
    }
    core.scheduler->count_copy(bytes);
}

// The many short rows of a matrix count as one read, gaps included. At worst the blocks then run in turn.
void tell_dry_run(const Core& core, const Step& step) {
    const auto note_copy = core.launch->accelerator->note_copy;
    uint64_t matrix_end = 0;
    for (const Range& range : core.footprint) {
        if (range.space != Space::kGlobal) continue;
        if (step.operation == cube::kNdToNz) {
            matrix_end = std::max(matrix_end, range.end());
        } else {
            note_copy(core.group, range.use == Use::kRead ? MSDUMP_ACCESS_READ : MSDUMP_ACCESS_WRITE,
                      range.start, range.bytes);
        }
    }
    const uint64_t start = step.sources[0].address.at;
    if (matrix_end != 0) note_copy(core.group, MSDUMP_ACCESS_READ, start, matrix_end - start);
}

uint64_t run(Core& core, const Step& step) {
    core.read_ahead.advance();
    Footprint& footprint = core.footprint;
    footprint.clear();
    step.family->measure(core, step, footprint);
    for (const Range& range : footprint)
        require_memory(core, step, step.operand(range.operand).address, range);
    for (size_t number = 0; number <= 2; ++number) {
        const Address& address = step.operand(number).address;
        if (address.space == Space::kGlobal || is_on_chip(address.space))
            core.idleness.note_address(address.at);
    }
    announce_global_use(core, step);
    if (core.is_cube) {
        order_by_unit_flags(core, step, footprint);
        if (step.operation == cube::kMmad) core.scheduler->count_work(core, cube::worth_in_bytes(step));
        if (core.watcher != nullptr) cube::check_layout(core, step, footprint);
    }

    if (core.watcher != nullptr) core.watcher->before(core, step, footprint);
    for (const Range& range : footprint) {
        if (range.space == Space::kGlobal && range.use != Use::kRead)
            require_writable(core, step, step.result.address, range);
    }
    if (core.is_dry_run) tell_dry_run(core, step);
    core.deferred.prepare(core.local_memory, footprint, step.family == &kElementwise);
    const uint64_t result = core.is_dry_run ? 0 : step.family->execute(core, step);
    if (core.watcher == nullptr) return result;
    core.watcher->after(core, step, footprint);
    if (cube::needs_no_barrier(step)) perform(core, {Sync::Kind::kBarrier, step.pipe, 0, step.site});
    return result;
}

void release_held(Core& core) {
    for (uint64_t before = 0; core.held_count != 0 && core.held_count != before;) {
        before = core.held_count;
        for (auto& held : core.held) {
            for (; !held.empty(); held.pop_front(), --core.held_count) {
                if (const Step* step = std::get_if<Step>(&held.front())) {
                    if (cube::awaits_unit_flag(core, *step)) break;
                    run(core, *step);
                } else if (!perform(core, std::get<Sync>(held.front()))) {
                    break;
                }
            }
        }
    }
}

template <typename Work>
void hold(Core& core, const Work& work) {
    if (work.pipe == Pipe::kScalar || ++core.held_count > kMaxHeld) hang(core);
    core.held[index_of(work.pipe)].emplace_back(work);
}

bool is_held(const Core& core, Pipe pipe) {
    return core.held_count != 0 && !core.held[index_of(pipe)].empty();
}

// The vendor's library compiles a call away on a core of the other type, which mix kernels rely on. Here
// the engine skips it, not the headers, so that a vector core can run Matmul's code on its cube core.
bool belongs_to(const Core& core, const Instruction& instruction) {
    const Space result = instruction.result.address.space;
    const Space source = instruction.sources[0].address.space;
    if (cube::is_copy_to_l1(instruction) && source == Space::kUnified) return false;
    return core.is_cube ==
           (result >= Space::kL1 || source >= Space::kL1 || instruction.operation >= Operation::kFirstCube);
}

void skip(const Core& core, const Instruction& instruction) {
    if (core.scheduler->is_mix()) return;
    warn(core, kWrongCore, instruction.call,
         "the call does nothing, because the kernel runs only on %s cores: give the entry __mix__(1, 2)",
         core.is_cube ? "cube" : "vector");
}

// Such a repeat goes on past its eight blocks, at the same block stride.
Instruction one_long_repeat(Instruction instruction, int64_t repeat) {
    instruction.flags = 0;
    for (Operand* operand : {&instruction.result, &instruction.sources[0]}) {
        operand->address.at += repeat * operand->strides.repeat * kBlockBytes;
        operand->strides.repeat = operand->strides.block * (kRepeatBytes / kBlockBytes);
    }
    return instruction;
}

// `change` is 1 for a set and -1 for a wait.
Sync counted_flag(Core& core, const char* call, Pipe source, Pipe destination, int64_t id, int32_t change) {
    require_flag(core, call, source, destination, id);
    const Site site = here(core, call);
    Events& events = core.events[index_of(source)][index_of(destination)];
    if (change > 0 && events.balance[id] > 0) {
        warn(core, kFlagMisuse, {call, site}, "%s_%s flag %" PRId64 " is set again before a wait",
             name_of(source), name_of(destination), id);
    }
    if (events.balance[id] * change >= 0) events.unpaired_at[id] = site;
    events.balance[id] += change;
    return {change > 0 ? Sync::Kind::kSet : Sync::Kind::kWait, change > 0 ? source : destination,
            flag_number(source, destination, id), site};
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): the parts of an instruction have no parts.
uint64_t issue_instruction(Core& core, const Instruction& instruction) {
    if (core.cube != nullptr && cube::forward_copy_to_l1(core, instruction)) return 0;
    if (!belongs_to(core, instruction)) {
        skip(core, instruction);
        return 0;
    }
    if ((instruction.flags & msdump_sim::kCountsPerRepeat) != 0 && core.vector.counter_mode) {
        for (int64_t repeat = 0; repeat < instruction.lanes.count; ++repeat)
            issue_instruction(core, one_long_repeat(instruction, repeat));
        return 0;
    }
    Step step{instruction, family_of(instruction.operation)};
    if (step.family == nullptr)
        fault(core, kFault, step,
              "a newer version of msdump built the kernel: build it again with this version");
    step.site = here(core, step.call);
    step.family->decode(core, step);
    const bool is_library_call = (step.flags & msdump_sim::kIsLibraryCall) != 0;
    const Sync barrier{Sync::Kind::kBarrier, step.pipe, 0, step.site};
    if (is_library_call) issue_sync(core, barrier);
    uint64_t result = 0;
    if (!is_held(core, step.pipe) && !(core.is_cube && cube::awaits_unit_flag(core, step))) {
        result = run(core, step);
        if (core.is_cube) release_held(core);
    } else if (step.operation == Operation::kPack) {
        hang(core);
    } else {
        hold(core, step);
    }
    if (is_library_call) issue_sync(core, barrier);
    return result;
}

void issue_any_sync(Core& core, const Sync& sync) {
    if (sync.pipe == Pipe::kAll) {
        if (core.held_count != 0) hang(core);
        perform(core, sync);
    } else if (is_held(core, sync.pipe) || !perform(core, sync)) {
        hold(core, sync);
    } else if (sync.kind == Sync::Kind::kSet) {
        release_held(core);
    }
}

void set_flag(Core& core, const char* call, Pipe source, Pipe destination, int64_t id) {
    if (!has_pipe(core, source) || !has_pipe(core, destination)) return;
    issue_sync(core, counted_flag(core, call, source, destination, id, 1));
}

void wait_flag(Core& core, const char* call, Pipe source, Pipe destination, int64_t id) {
    if (!has_pipe(core, source) || !has_pipe(core, destination)) return;
    issue_sync(core, counted_flag(core, call, source, destination, id, -1));
}

void order_pipes(Core& core, const char* call, Pipe source, Pipe destination) {
    if (!has_pipe(core, source) || !has_pipe(core, destination)) return;
    const uint64_t flag = flag_number(source, destination, kChip.event_ids);
    const Site site = here(core, call);
    issue_sync(core, {Sync::Kind::kSet, source, flag, site});
    issue_sync(core, {Sync::Kind::kWait, destination, flag, site});
}

void set_barrier(Core& core, const char* call, Pipe pipe) {
    if (has_pipe(core, pipe)) issue_sync(core, {Sync::Kind::kBarrier, pipe, 0, here(core, call)});
}

uint64_t take_event_id(Core& core, const char* call, Pipe source, Pipe destination, bool reserves) {
    uint8_t& reserved = core.events[index_of(source)][index_of(destination)].reserved;
    const uint32_t id = __builtin_ctz(~static_cast<uint32_t>(reserved));
    if (id == kChip.event_ids)
        fault(core, kFlagMisuse, call, "all %" PRIu32 " event ids are taken: a ReleaseEventID is missing",
              id);
    if (reserves) reserved |= 1U << id;
    return id;
}

void release_event_id(Core& core, const char* call, Pipe source, Pipe destination, int64_t id) {
    require_flag(core, call, source, destination, id);
    core.events[index_of(source)][index_of(destination)].reserved &= ~(1U << id);
}

void require_paired_flags(const Core& core) {
    if (core.held_count != 0) hang(core);
    if (core.watcher == nullptr) return;
    for_each_flag(
        core, [&](const char* source, const char* destination, uint32_t id, int32_t /*balance*/, Site site) {
            warn(core, kFlagMisuse, {"SetFlag", site}, "%s_%s flag %" PRIu32 " is never waited for", source,
                 destination, id);
        });
}

}  // namespace sim
