// The door between a kernel that was built from Ascend C and the engine that runs its instructions.
//
// Captures store such kernels and must replay for ever. So an enumerator keeps its number, a struct that the
// kernel fills keeps its layout, and the engine's table only grows at its end.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernel_abi.h"

namespace msdump_sim {

// The spaces from kL1 on belong to the cube core.
enum class Space : uint8_t {
    kNone,
    kGlobal,
    kUnified,
    kRegister,
    kValue,
    kL1,
    kL0A,
    kL0B,
    kL0C,
    kBias,
    kFixpipe
};

constexpr bool is_on_chip(Space space) { return space == Space::kUnified || space >= Space::kL1; }

// On the device each space starts at address 0. Here they share one range of addresses, with UB at its start.
inline constexpr uint64_t kSpacePitch = 1U << 20U;
inline constexpr uint64_t kOnChipBytes = 7 * kSpacePitch;

constexpr uint64_t start_of(Space space) {
    return space < Space::kL1
               ? 0
               : (static_cast<uint64_t>(space) - static_cast<uint64_t>(Space::kValue)) * kSpacePitch;
}

enum class Type : uint8_t {
    // A struct or an array, which is only ever moved.
    kOpaque,
    kBit,
    kInt4,
    kInt8,
    kUint8,
    kInt16,
    kUint16,
    kInt32,
    kUint32,
    kInt64,
    kUint64,
    kHalf,
    kBfloat16,
    kFloat,
    kDouble
};

// The last three belong to the cube core.
enum class Pipe : uint8_t { kScalar, kVector, kMte2, kMte3, kMte1, kCube, kFix, kAll };

// Where the results that stay in the vector unit lie in Space::kRegister.
enum Register : uint8_t {
    kCompareBits = 0,
    kSum = 16,
    kExtreme = 20,
    kExtremeIndex = 24,
    kMergedCounts = 32,
    kKeptCount = 40,
    kDeqWord = 48,
    kControlWord = 56,
    kRegisterBytes = 64
};

// The number of a buffer that the kernel placed itself, without a pipe.
inline constexpr uint16_t kAddressedBuffer = 0xffff;

struct Address {
    // A pointer in GM, an address in the on-chip range, or the bits of a value.
    uint64_t at = 0;
    // Where a GlobalTensor was pointed, or where an on-chip buffer starts.
    uint64_t origin = 0;
    // The size and number of an on-chip buffer. Numbers count from 1.
    uint32_t size = 0;
    uint16_t buffer = 0;
    Space space = Space::kNone;
};

// A buffer in one word. Its start and its size are multiples of 32 bytes, below 4 GiB.
constexpr uint64_t packed_buffer(uint64_t number, uint64_t start, uint64_t size) {
    return number | start / 32 << 10U | size / 32 << 37U;
}

[[gnu::always_inline]] constexpr Address unpacked_buffer(uint64_t word, Space space) {
    const uint64_t start = static_cast<uint32_t>(word >> 10U << 5U);
    return {start, start, static_cast<uint32_t>(word >> 37U << 5U), static_cast<uint16_t>(word % 1024),
            space};
}

// In data blocks, from start to start. The default is a contiguous operand of any width.
struct Strides {
    static constexpr uint32_t kContiguous = ~0U;

    uint32_t block = 1;
    uint32_t repeat = kContiguous;
};

struct Operand {
    Address address{};
    Type type = Type::kOpaque;
    Strides strides{};
};

enum class Operation : uint16_t {
    // Parameters: rows, row length, source gap, result gap, all in data blocks.
    kCopyBlocks,
    // Parameters: bytes.
    kCopyBytes,
    // Parameters: rows, row bytes, source gap, result gap, left and right padding in elements. The second
    // source is the padding's value, if the call gives one.
    kCopyPadded,
    // Parameters: elements.
    kFill,
    // Between UB and a register. Parameters: bytes.
    kCopyRegister,

    kMove = 32,
    kSelect,
    // The mode is a CMPMODE.
    kCompare,
    // The mode is a RoundMode.
    kCast,
    // The sources are the first term and the step.
    kProgression,

    // The second source holds byte offsets. Parameters: what is added to each.
    kGather = 48,
    kFillBlocks,
    // Parameters: the rows and columns of the result, and those of the source.
    kBroadcast,
    // The second source is the pattern. The mode says whether the first parameter counts the elements of a
    // repeat.
    kPack,

    // The mode of these three is a ReduceType. Parameters: a ReduceOrder, and for the first the lanes of a
    // group and the stride of the results.
    kReduceGroups = 64,
    kReduceInTurn,
    kReduceAsTree,

    kAdd = 96,
    kSubtract,
    kMultiply,
    kDivide,
    kMaximum,
    kMinimum,
    kAddRectify,
    kSubtractRectify,
    kLeakyRectify,
    kAbsolute,
    kRectify,
    kExponential,
    kLogarithm,
    kSquareRoot,
    kReciprocalRoot,
    kReciprocal,
    // These three take the result's old value first.
    kAddProduct,
    kScaleAndAdd,
    kScaleAddRectify,
    kAnd,
    kOr,
    kXor,
    kNot,
    kShiftLeft,
    kShiftRight,
    kShiftRightRounded,
    kSin,
    kCos,
    kTan,
    kAsin,
    kAcos,
    kAtan,
    kSinh,
    kCosh,
    kTanh,
    kAsinh,
    kAcosh,
    kAtanh,
    kErf,
    kErfc,
    kLog2,
    kLog10,
    kFloor,
    kCeil,
    kTrunc,
    kRound,
    kFraction,
    kSign,
    kSigmoid,
    kSilu,
    kPower,
    kRemainder,

    // rearrangement_abi.h and cube_abi.h number their instructions from these.
    kFirstRearrangement = 256,
    kFirstCube = 512,

    // The engine makes these two itself, from `access` and `touch`.
    kLoad = 1024,
    kStore
};

// How a vector call chooses its lanes.
struct LaneChoice {
    enum class Form : uint8_t {
        // `count` elements. The call leaves the default mask behind.
        kCount,
        // `count` repeats, under a mask that stays in the register: `bits` or, if that is null, `length`.
        kMask,
        // `count` repeats, under the mask that the register holds.
        kRegister,
        // `count` whole repeats, with no regard to the register.
        kWholeRepeats
    };

    Form form = Form::kCount;
    int64_t count = 0;
    uint64_t length = 0;
    const uint64_t* bits = nullptr;
};

enum InstructionFlags : uint8_t {
    // The device runs the call as several instructions, with a barrier before and after them.
    kIsLibraryCall = 1,
    // A cast to a 16-bit float gives no infinity or NaN.
    kSaturates = 2,
    // In counter mode the mask counts the elements of each repeat, and the repeat count still applies.
    kCountsPerRepeat = 4
};

struct Instruction {
    const char* call = nullptr;
    Operation operation{};
    LaneChoice lanes{};
    Operand result{};
    Operand sources[3]{};
    uint8_t mode = 0;
    uint8_t flags = 0;
    uint64_t parameters[6]{};
};

// What the scalar unit does with an element.
enum class Access : uint8_t {
    kLoad,
    kStore,
    // The kernel gets a reference, and will read or write through it.
    kReference,
    // The kernel gets a raw pointer into the buffer.
    kExpose,
    // A GlobalTensor is pointed at the address. Nothing is touched.
    kBind,
    // A load for printing, which takes part in no check.
    kPeek,
    // A load of a register that the next vector instruction uses as an operand.
    kOperand
};

// What has no operands in memory. The comments name the arguments, and after a colon the result.
enum class Control : uint16_t {
    // A vector core of a mix kernel counts the vector cores, and any other core the blocks.
    kBlockIndex,
    kBlockCount,
    // pointer, whether to replace one that is set
    kSetSystemWorkspace,
    kSystemWorkspace,
    // pointer to the TPipe
    kSetPipe,
    kPipe,
    kResetState,
    // high word, low word
    kSetMask,
    // lanes
    kSetMaskLength,
    // whether the mask is a count
    kSetMaskMode,
    // the bits of a float
    kSetDeqScale,
    // the value, repeated to fill the word
    kSetPadValue,
    // kAdd, kMaximum or kMinimum; Type
    kSetAtomic,
    // Type
    kSetAtomicType,
    kClearAtomic,
    // count, bytes, Space or 0 for UB: the first buffer, packed
    kReserve,
    kReleaseBuffers,
    // address in the space or pointer, bytes, Space or 0 for UB: the address in the on-chip range
    kPlaceBuffer,
    // offset in a buffer
    kRequireAligned,
    // A queue is the number of its first buffer.
    // queue: a buffer, packed
    kAllocate,
    // queue, buffer, depth, the pipe that has filled the buffer
    kEnqueue,
    // queue, buffer or 0 for the oldest, the pipe that will use the buffer: the buffer, packed
    kDequeue,
    // queue, buffer, the pipe that used the buffer, the pipe that will fill it
    kFree,
    // queue
    kAwaitFreed,
    kCountQueued,
    kCountFree,
    // source pipe, destination pipe, id
    kSetFlag,
    kWaitFlag,
    // source pipe, destination pipe. It is a set and a wait on a flag of the library's own.
    kOrder,
    // pipe
    kBarrier,
    // source pipe, destination pipe, whether to reserve it: an id
    kTakeEventId,
    // source pipe, destination pipe, id
    kReleaseEventId,
    // how many cores take part or 0 for all, whether the cores of both types do
    kSyncAll,
    // mode, pipe, id
    kSignalCores,
    // id
    kAwaitCores,
    // block, id
    kSignalBlock,
    kAwaitBlock,
    // pointer, or 0 for the whole cache
    kCleanCache,
    // the value before, the value after, the bits that it has now
    kNoteNarrowed,
    // the left operand, the right one, the sign of the operation, their bits
    kNoteOverflow,
    // Gives the byte that a block's stack starts with.
    kStackByte,
    // A block of a mix kernel is a group: one cube core, and one or two vector cores.
    kGroupIndex,
    kIndexInGroup,
    // Counts the group's cores of the caller's type.
    kCoresInGroup,
    // number, value. cube_abi.h names the registers.
    kSetCubeRegister,
    // number: the value
    kCubeRegister,
    // The cube core lends itself to the vector cores of its group, until each has dismissed it.
    kLendCubeCore,
    kDismissCubeCore,
    // What a vector core issues between these two runs on the cube core, after the vector core's earlier
    // copies
    // to GM. The second gives a ticket.
    kBorrowCubeCore,
    kReturnCubeCore,
    // ticket. Until then nothing orders the vector core after that work.
    kAwaitCubeCore,
    // bytes, Space: their address in the space. They belong to no buffer.
    kReserveBytes,
    kIsMaskCount,
    // count, Space: the number of a queue whose buffers have no bytes yet
    kNumberBuffers,
    // buffer, address in its space, bytes, the pool that it comes from or 0: the buffer, packed
    kMoveBuffer,
    // pool. The numbers of its buffers become free.
    kResetPool,
    // buffer, tag
    kSetTag,
    // buffer: the tag
    kTag,
    kCycles,
    // Gives a pointer to the launch's argument block.
    kArgumentBlock
};

struct Kernel {
    uint32_t struct_size;
    // No dry run can see whether one block leaves something for the next in such a variable.
    bool has_thread_locals;
    // Runs one block to its end.
    void (*run_block)(const void* closure);
    const void* closure;
    // Called on the thread that is about to start or resume a block.
    void (*enter_block)(uint32_t block, uint8_t* local_memory);
    // Older objects end here, and run on vector cores.
    bool is_for_cube_core;
    // For a mix kernel: how many vector cores go with each cube core, and what they run.
    uint32_t vector_cores;
    const Kernel* vector_side;
};

// Raw accesses within these addresses go to `touch`.
struct Window {
    uint64_t start;
    uint64_t size;
};

inline constexpr size_t kWindowCount = 3;

}  // namespace msdump_sim

struct MsdumpEngine {
    uint32_t struct_size;
    const msdump_sim::Window* windows;
    void (*run)(const MsdumpKernelLaunch* launch, const msdump_sim::Kernel* kernel);
    // Gives the number of elements that kPack kept.
    uint64_t (*issue)(const msdump_sim::Instruction* instruction);
    // Gives where the element lies in this process.
    void* (*access)(const char* call, msdump_sim::Access how, const msdump_sim::Operand* element,
                    uint64_t bytes, void* value);
    // Comes just before the kernel's own load or store.
    void (*touch)(uint64_t address, uint64_t bytes, bool is_store);
    uint64_t (*control)(const char* call, msdump_sim::Control control, const uint64_t* arguments);
    // Does not return if the finding is fatal.
    void (*report)(const char* kind, const char* call, const char* message, bool is_fatal);
};

// In libmsdump_hooks.a, which receives what the compiler's instrumentation reports.
extern "C" void msdump_connect_hooks(const MsdumpEngine* engine);
