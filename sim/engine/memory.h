// Where a core's addresses lie in this process, and how far it may go in each space.
#pragma once

#include "engine/core.h"
#include "engine/faults.h"

namespace sim {

// NaN in every float type, so that it shows if it reaches a result.
inline constexpr uint8_t kPoisonByte = 0xff;

inline uint8_t* memory_at(Core& core, Space space, uint64_t at) {
    if (space == Space::kGlobal) return reinterpret_cast<uint8_t*>(at);
    return (space == Space::kRegister ? core.registers : core.local_memory) + at;
}

inline bool lies_in(Space space, uint64_t at, uint64_t bytes) {
    return Allocation{start_of(space), size_of(space)}.holds(at, bytes);
}

// Empty if nothing holds `address`.
Allocation allocation_at(Core& core, uint64_t address);

// That of the place where the tensor was pointed, so that running on into a neighbouring one is caught.
Allocation allocation_of(Core& core, const Address& address, uint64_t at);

// A kernel may keep tables in its own object, and read them as GM. Empty unless they hold `address`.
Allocation kernel_segment_at(const Core& core, uint64_t address);

// Copies and vector instructions address on-chip memory in whole data blocks.
void require_aligned(const Core& core, Culprit culprit, uint64_t offset, Space space = Space::kUnified);

inline void require_aligned(const Core& core, const Step& step, const Operand& operand) {
    const Address& address = operand.address;
    if (is_on_chip(address.space) && (address.at - address.origin) % kBlockBytes != 0)
        require_aligned(core, step, address.at - address.origin, address.space);
}

// The tensor must have memory, and an on-chip range must lie in its space. It may run into a neighbouring
// buffer, which the device allows.
void examine_memory(const Core& core, Culprit culprit, const Address& address, const Range& range);

inline void require_memory(const Core& core, Culprit culprit, const Address& address, const Range& range) {
    const bool is_usual = range.space == Space::kGlobal ? address.origin != 0
                                                        : address.buffer != 0 && core.watcher == nullptr &&
                                                              lies_in(range.space, range.start, range.bytes);
    if (!is_usual) examine_memory(core, culprit, address, range);
}

void require_writable(Core& core, Culprit culprit, const Address& address, const Range& range);

// Correct kernels read past the end when they round a length up, so that gives poison and no fault.
void read_global(Core& core, const Address& address, uint64_t at, void* destination, uint64_t bytes);

// These never fault. An element that lies outside its space gives poison.
uint64_t bits_at(Core& core, const Element& element);
double value_at(Core& core, const Element& element);

}  // namespace sim
