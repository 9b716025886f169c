// An instruction as the engine has decoded it, and the ways in which a check can look into it.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/chip.h"
#include "msdump_sim/engine_abi.h"

namespace sim {

using msdump_sim::Access;
using msdump_sim::Address;
using msdump_sim::Control;
using msdump_sim::Instruction;
using msdump_sim::LaneChoice;
using msdump_sim::Operand;
using msdump_sim::Operation;
using msdump_sim::Pipe;
using msdump_sim::Strides;
using msdump_sim::Type;

struct Core;
struct Step;

// The number of a call in the kernel, together with the calls that led to it. 0 stands for none.
using Site = uint32_t;

inline constexpr size_t kPipeCount = static_cast<size_t>(Pipe::kAll);

constexpr size_t index_of(Pipe pipe) { return static_cast<size_t>(pipe); }

inline const char* name_of(Pipe pipe) {
    static constexpr const char* kNames[] = {"S", "V", "MTE2", "MTE3", "MTE1", "M", "FIX", "ALL"};
    return kNames[index_of(pipe)];
}

inline constexpr uint8_t kTypeBits[] = {8, 1, 4, 8, 8, 16, 16, 32, 32, 64, 64, 16, 16, 32, 64};

constexpr uint32_t bits_of(Type type) { return kTypeBits[static_cast<size_t>(type)]; }

constexpr uint64_t bytes_of(Type type) { return (bits_of(type) + 7) / 8; }

constexpr bool is_real(Type type) { return type >= Type::kHalf && type <= Type::kDouble; }

constexpr uint64_t low_bits(uint64_t count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

// The lanes that a vector instruction works on.
struct Lanes {
    uint32_t per_repeat = 0;
    uint64_t repeats = 0;
    // Lanes from this one on, counted across repeats, are off whatever the mask says.
    uint64_t total = 0;
    // Has no bit beyond `per_repeat`.
    uint64_t mask[2] = {};

    bool is_on(uint32_t lane) const { return (mask[lane / 64] >> lane % 64 & 1U) != 0; }

    bool has_full_mask() const {
        return mask[0] == low_bits(per_repeat) && (per_repeat <= 64 || mask[1] == ~0ULL);
    }

    // One past the last lane of `repeat` that is on.
    uint32_t end(uint64_t repeat) const {
        const uint32_t highest =
            mask[1] != 0 ? 128 - __builtin_clzll(mask[1]) : 64 - __builtin_clzll(mask[0]);
        const uint64_t left = total - repeat * per_repeat;
        return left < highest ? static_cast<uint32_t>(left) : highest;
    }

    template <typename Visit>
    void for_each(Visit visit) const {
        for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
            for (uint32_t lane = 0, last = end(repeat); lane < last; ++lane) {
                if (is_on(lane)) visit(repeat, lane);
            }
        }
    }
};

// What every form of copy comes down to, in bytes. A pitch goes from the start of a row to that of the next.
struct Rows {
    uint64_t count = 0;
    uint64_t length = 0;
    uint64_t source_pitch = 0;
    uint64_t result_pitch = 0;
    // A row of the result may have padding on both sides.
    uint64_t left_padding = 0;
    uint64_t result_length = 0;
};

struct AtomicMode {
    // kAdd, kMaximum or kMinimum, while the mode is on.
    std::optional<Operation> operation;
    Type type = Type::kFloat;
    Site set_at = 0;
};

enum class Use : uint8_t { kRead, kWrite, kAtomic };

struct Range {
    Space space;
    Use use;
    // 0 for the result, and the sources from 1.
    uint8_t operand;
    uint64_t start;
    uint64_t bytes;

    uint64_t end() const { return start + bytes; }
};

// The bytes that a step reads and writes.
class Footprint {
public:
    void clear() { ranges_.clear(); }

    // The fields go one by one, because the CPU stalls on copying a struct that was just put together.
    void add(Space space, Use use, uint8_t operand, uint64_t start, uint64_t bytes) {
        if (bytes == 0) return;
        if (!ranges_.empty()) {
            Range& last = ranges_.back();
            if (last.operand == operand && start - last.start <= last.bytes) {
                last.bytes = std::max(last.bytes, start - last.start + bytes);
                return;
            }
        }
        Range& range = ranges_.emplace_back();
        range.space = space;
        range.use = use;
        range.operand = operand;
        range.start = start;
        range.bytes = bytes;
    }

    auto begin() const { return ranges_.begin(); }
    auto end() const { return ranges_.end(); }

private:
    std::vector<Range> ranges_;
};

// One value that a step reads or writes.
struct Element {
    Space space;
    Type type;
    // The address in bits, because some elements are smaller than a byte. In Space::kValue, the value's bits.
    uint64_t at;

    uint64_t end() const { return at + bits_of(type); }
};

// Is told of each result, with the elements that it comes from, before the step runs.
using FlowVisitor = std::function<void(const Element& result, const Element* sources, size_t count)>;

// Instructions that are laid out alike.
struct Family {
    // Reads the core's registers, so it comes when the kernel issues the instruction. The others come when
    // its pipe gets to it.
    void (*decode)(Core& core, Step& step);
    void (*measure)(Core& core, const Step& step, Footprint& footprint);
    uint64_t (*execute)(Core& core, const Step& step);
    void (*trace)(Core& core, const Step& step, const FlowVisitor& visit);
    // One result from the sources that `trace` gave, with no rounding to the result's type. Empty where
    // precision plays no part.
    std::optional<double> (*compute_widely)(const Step& step, const double* sources, size_t count);
};

extern const Family kCopies, kElementwise, kGathers, kPacking, kReductions, kScalars;

// Null for an operation that only a newer msdump knows.
const Family* rearrangement_family(Operation operation);
const Family* cube_family(Operation operation);

inline constexpr size_t kCubeRegisterCount = 16;

struct Step : Instruction {
    const Family* family = nullptr;
    Pipe pipe = Pipe::kScalar;
    // The kernel's own load or store, which the compiler's automatic synchronisation does not see.
    bool is_raw = false;
    Site site = 0;
    Lanes active{};
    Rows rows{};
    AtomicMode atomic{};
    // What a cube instruction has read from the core's registers when it was issued.
    uint64_t latched[4]{};

    const Operand& operand(size_t number) const { return number == 0 ? result : sources[number - 1]; }
};

inline Element value_element(const Operand& operand) {
    return {Space::kValue, operand.type, operand.address.at};
}

}  // namespace sim
