// A dry run holds up the launch, and without checks it needs little of an instruction: that it does not
// fault, and which bytes of GM it copies. For the two commonest forms that takes no decoding.
#pragma once

#include "engine/lanes.h"
#include "engine/memory.h"
#include "engine/scheduler.h"

namespace sim {

inline bool lies_plainly_in_ub(const Operand& operand, uint64_t bytes) {
    const Address& address = operand.address;
    return address.space == Space::kUnified && address.buffer != 0 &&
           (address.at - address.origin) % kBlockBytes == 0 &&
           Allocation{0, kChip.unified_bytes}.holds(address.at, bytes);
}

inline bool pass_dry_copy(Core& core, const Instruction& copy) {
    const bool is_read = copy.sources[0].address.space == Space::kGlobal;
    const Address& global = (is_read ? copy.sources[0] : copy.result).address;
    const uint64_t bytes = copy.parameters[0];
    if (global.space != Space::kGlobal || bytes == 0 || bytes % kBlockBytes != 0 ||
        !lies_plainly_in_ub(is_read ? copy.result : copy.sources[0], bytes) ||
        !allocation_at(core, global.origin).holds(global.at, bytes))
        return false;
    core.idleness.note_address(copy.result.address.at);
    core.idleness.note_address(copy.sources[0].address.at);
    if (is_read) core.scheduler->note_global_read(core, copy.call);
    core.launch->accelerator->note_copy(core.group, is_read ? MSDUMP_ACCESS_READ : MSDUMP_ACCESS_WRITE,
                                        global.at, bytes);
    return true;
}

inline bool pass_dry_arithmetic(Core& core, const Instruction& instruction) {
    const int64_t count = instruction.lanes.count;
    const auto is_plain = [&](const Operand& operand) {
        const Space space = operand.address.space;
        return space == Space::kNone || space == Space::kValue ||
               lies_plainly_in_ub(operand, count * bytes_of(operand.type));
    };
    if (instruction.lanes.form != LaneChoice::Form::kCount || count < 0 || count > INT32_MAX ||
        !is_plain(instruction.result) ||
        !std::all_of(std::begin(instruction.sources), std::end(instruction.sources), is_plain))
        return false;
    core.vector.counter_mode = false;
    set_mask(core, ~0ULL, ~0ULL);
    return true;
}

// Gives false, and does nothing, if the instruction needs the full path.
inline bool pass_dry_step(Core& core, const Instruction& instruction) {
    if (!core.is_dry_run || core.is_cube || core.watcher != nullptr || core.held_count != 0) return false;
    if (instruction.operation == Operation::kCopyBytes) return pass_dry_copy(core, instruction);
    return instruction.operation >= Operation::kAdd && instruction.operation <= Operation::kRemainder &&
           pass_dry_arithmetic(core, instruction);
}

}  // namespace sim
