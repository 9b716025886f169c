// Checked access to device memory (GM). Every GlobalTensor reads and writes through here.
#pragma once

#include "core.h"

namespace msdump_sim {

// NaN in every float type, so that it shows if it reaches a result.
inline constexpr uint8_t kPoisonByte = 0xff;

struct Allocation {
    uint64_t base = 0;
    uint64_t size = 0;

    bool holds(uint64_t address, uint64_t bytes) const {
        return address - base <= size && bytes <= size - (address - base);
    }
};

// Empty if nothing holds `address`.
inline Allocation allocation_at(uint64_t address) {
    const MsdumpKernelLaunch& launch = *core().launch;
    Allocation found;
    if (launch.find_allocation(address, &found.base, &found.size) != 0) return found;
    // Placeholder data, such as tiling, lies in the argument block.
    const Allocation arguments{reinterpret_cast<uint64_t>(launch.args), launch.args_size};
    return arguments.holds(address, 1) ? arguments : Allocation{};
}

// An address that remembers its allocation, so that running on into a neighbouring one is still caught.
class GlobalAddress {
public:
    GlobalAddress() = default;
    explicit GlobalAddress(const void* pointer)
        : address_(reinterpret_cast<uint64_t>(pointer)), origin_(address_), home_(allocation_at(address_)) {
        if (pointer != nullptr) announce("SetGlobalBuffer", MSDUMP_ACCESS_BIND, 0);
    }

    uint8_t* unchecked() const { return reinterpret_cast<uint8_t*>(address_); }

    GlobalAddress advanced(uint64_t bytes) const {
        GlobalAddress moved = *this;
        moved.address_ += bytes;
        return moved;
    }

    uint8_t* writable(const char* call, uint64_t bytes, int how = MSDUMP_ACCESS_WRITE) const {
        const Allocation bounds = bounds_for(call);
        announce(call, how, bytes);
        if (bounds.size == 0) {
            fault_as(kOutOfBoundsWrite, call,
                     "writes %" PRIu64 " bytes at 0x%" PRIx64 ", which is in no device allocation", bytes,
                     address_);
        }
        if (!bounds.holds(address_, bytes)) {
            fault_as(kOutOfBoundsWrite, call,
                     "writes %" PRIu64 " bytes at offset %" PRId64 " of a device allocation of %" PRIu64
                     " bytes",
                     bytes, static_cast<int64_t>(address_ - bounds.base), bounds.size);
        }
        return unchecked();
    }

    uint8_t* referenced(const char* call, uint64_t bytes) const {
        return writable(call, bytes, MSDUMP_ACCESS_REFERENCE);
    }

    // Correct kernels read past the end when they round a length up, so that gives poison and no fault.
    void read(const char* call, void* destination, uint64_t bytes) const {
        const Allocation bounds = bounds_for(call);
        announce(call, MSDUMP_ACCESS_READ, bytes);
        if (bounds.holds(address_, bytes)) {
            __builtin_memcpy(destination, reinterpret_cast<const void*>(address_), bytes);
            return;
        }
        for (uint64_t index = 0; index < bytes; ++index) {
            const uint64_t address = address_ + index;
            static_cast<uint8_t*>(destination)[index] =
                bounds.holds(address, 1) ? *reinterpret_cast<const uint8_t*>(address) : kPoisonByte;
        }
    }

    // Stands in for the copy of a row, whose write has been checked already.
    void dry_run(const char* call, int how, uint64_t bytes) const {
        if (how == MSDUMP_ACCESS_READ) {
            bounds_for(call);
            announce(call, how, bytes);
        }
        core().accelerator->note_copy(core().block, how, address_, bytes);
    }

private:
    void announce(const char* call, int how, uint64_t bytes) const {
        if (const MsdumpChecks* checks = core().checks) checks->access(call, how, origin_, address_, bytes);
    }

    Allocation bounds_for(const char* call) const {
        if (origin_ == 0)
            fault(call, "the GlobalTensor has no memory: SetGlobalBuffer was not called, or was given null");
        // A tensor may start outside its allocation and be indexed back into it.
        return home_.size != 0 ? home_ : allocation_at(address_);
    }

    uint64_t address_ = 0;
    uint64_t origin_ = 0;
    Allocation home_;
};

}  // namespace msdump_sim
