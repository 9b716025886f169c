#include "engine/cube/shared_l1.h"

#include <utility>

#include "engine/cross_core.h"
#include "engine/cube/cube.h"
#include "engine/pipes.h"
#include "engine/scheduler.h"

namespace sim::cube {
namespace {

// Each vector core has room for all of its UB in the upper part of the system workspace.
constexpr uint64_t kSystemWorkspaceBytes = 16 << 20;
constexpr uint64_t kMaxStagingCores = 50;

// Gives the ticket.
uint64_t copy_on_cube_core(Core& core, Instruction copy) {
    copy.result.address.buffer = msdump_sim::kAddressedBuffer;
    borrow_cube_core(core, copy.call);
    issue_instruction(*core.cube, copy);
    order_pipes(*core.cube, copy.call, Pipe::kMte2, Pipe::kMte1);
    return return_cube_core(*core.cube, copy.call);
}

// The rows keep their distances, so that the cube core can use the call's own parameters.
void copy_to_global(Core& core, const Instruction& copy, const Operand& staging) {
    Instruction out = copy;
    out.result = staging;
    if (copy.operation == Operation::kCopyBlocks) out.parameters[3] = copy.parameters[2];
    if (copy.operation == kNdToNz) {
        const auto shape = parameters_of<NdMatrices>(Step{copy});
        if (shape.count == 0 || shape.rows == 0) return;
        const uint64_t last_row =
            (shape.count - 1ULL) * shape.source_matrix_stride + (shape.rows - 1ULL) * shape.source_row_stride;
        out.operation = Operation::kCopyBytes;
        out.parameters[0] = whole_blocks((last_row + shape.columns) * bytes_of(copy.result.type));
    }
    order_pipes(core, copy.call, Pipe::kVector, Pipe::kMte3);
    const AtomicMode atomic = std::exchange(core.atomic, {});
    issue_instruction(core, out);
    core.atomic = atomic;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): the copies that it issues are not forwarded.
bool forward_copy_to_l1(Core& core, const Instruction& instruction) {
    const Operation operation = instruction.operation;
    if (instruction.result.address.space != Space::kL1 ||
        (operation != Operation::kCopyBlocks && operation != Operation::kCopyBytes && operation != kNdToNz))
        return false;
    const Operand& source = instruction.sources[0];
    if (source.address.space == Space::kGlobal) {
        if (core.cube->loans <= core.loans) return false;
        copy_on_cube_core(core, instruction);
        return true;
    }
    const uint64_t workspace = core.scheduler->system_workspace;
    if (workspace == 0 || core.block >= kMaxStagingCores) {
        fault(core, kFault, instruction.call,
              "a copy from UB to L1 goes through the system workspace, which has no room for it: the kernel "
              "needs a "
              "workspace, REGIST_MATMUL_OBJ and at most %" PRIu64 " vector cores",
              kMaxStagingCores);
    }
    const uint64_t place = workspace + kSystemWorkspaceBytes - (core.block + 1) * kChip.unified_bytes;
    Instruction from_global = instruction;
    from_global.sources[0] = {{place, workspace, 0, 0, Space::kGlobal}, source.type};
    copy_to_global(core, instruction, from_global.sources[0]);
    // The next such copy uses the same place.
    await_cube_core(core, instruction.call, copy_on_cube_core(core, from_global));
    return true;
}

}  // namespace sim::cube
