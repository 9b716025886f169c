#include "engine/cube/shared_l1.h"

#include <utility>

#include "engine/cross_core.h"
#include "engine/cube/cube.h"
#include "engine/pipes.h"
#include "engine/scheduler.h"

namespace sim::cube {
namespace {

// Each vector core has a part of the system workspace. The Matmul API uses that from its end.
constexpr uint64_t kPartBytes = 320 * kKibibyte;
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
    if (copy.operation == kPaddedNdToNz) {
        const auto rows = parameters_of<PaddedMatrices>(Step{copy});
        out = {copy.call,
               Operation::kCopyPadded,
               {},
               staging,
               {copy.sources[0]},
               0,
               0,
               {rows.count, rows.length, rows.source_gap, rows.result_gap}};
    } else if (copy.operation == kNdToNz) {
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

bool is_copy_to_l1(const Instruction& instruction) {
    const Operation operation = instruction.operation;
    return instruction.result.address.space == Space::kL1 &&
           (operation == Operation::kCopyBlocks || operation == Operation::kCopyBytes ||
            operation == kNdToNz || operation == kPaddedNdToNz);
}

// NOLINTNEXTLINE(misc-no-recursion): the copies that it issues are not forwarded.
bool forward_copy_to_l1(Core& core, const Instruction& instruction) {
    const Operation operation = instruction.operation;
    if (!is_copy_to_l1(instruction)) return false;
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
    const uint64_t place = workspace + core.block * kPartBytes;
    Instruction from_global = instruction;
    if (operation == kPaddedNdToNz) from_global.operation = kNdToNz;
    from_global.sources[0] = {{place, workspace, 0, 0, Space::kGlobal}, source.type};
    copy_to_global(core, instruction, from_global.sources[0]);
    // The next such copy uses the same place.
    await_cube_core(core, instruction.call, copy_on_cube_core(core, from_global));
    return true;
}

}  // namespace sim::cube
