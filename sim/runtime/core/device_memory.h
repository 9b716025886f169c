// The memory of all devices: one sparse file. In the host its device addresses are reserved and unreadable.
#pragma once

#include <map>
#include <string>

#include "device/protocol.h"
#include "runtime/core/descriptor.h"
#include "runtime/core/heap.h"

namespace sim {

constexpr int32_t kDeviceCount = 8;
constexpr uint64_t kBytesPerDevice = uint64_t{64} << 30U;

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
inline void* pointer_to(uint64_t address) { return reinterpret_cast<void*>(address); }

enum class Origin { kMalloc, kManaged, kPool, kMapping, kHostView };

// The parts of a range that have been written, by their offset.
using SparseBytes = std::map<uint64_t, std::string>;

struct Allocation {
    uint64_t base;
    uint64_t size;
    int32_t device;
    Region region;
    Origin origin = Origin::kMalloc;
    // The addresses that it took from the heap. A mapping takes none: its reservation has them.
    Extent held = {};
    uint64_t group = 0;
    bool is_accessible = true;
};

class DeviceMemory {
public:
    DeviceMemory();

    uint64_t allocate(Region region, int32_t device, uint64_t size, Origin origin = Origin::kMalloc);
    void free(uint64_t base);
    void free_program_memory(int32_t device);
    const Allocation* find(uint64_t address) const;
    uint64_t bytes_in_use(int32_t device) const { return bytes_in_use_[device]; }
    // The allocation at an address with the mappings that adjoin it; empty if it cannot be accessed.
    Extent reach(const Allocation& allocation) const;

    // The parts of virtual memory. A reservation is aligned to kPageMultiple within the extent that it gets.
    Extent reserve(uint64_t size);
    void release(Extent reserved) { heaps_[kProgramRegion].give_back(reserved); }
    void charge(int32_t device, uint64_t size);
    void refund(int32_t device, uint64_t size) { bytes_in_use_[device] -= size; }
    void map(Extent range, int32_t device, const SparseBytes& content);
    void set_access(uint64_t base, bool is_accessible);
    SparseBytes unmap(uint64_t base);
    static SparseBytes fresh_content(uint64_t size);

    // The rest needs no lock.
    bool is_device_address(uint64_t address) const { return address - base_ < size_; }
    int file() const { return file_.number(); }
    // The runtime's own way to the bytes at a device address.
    uint8_t* window(uint64_t address) const { return mapping_ + file_offset(address); }
    void copy_to_host(void* to, uint64_t from, uint64_t size) const;
    void copy_from_host(uint64_t to, const void* from, uint64_t size) const;

private:
    bool try_to_map(uint64_t size);
    void show_to_host(Extent pages, bool is_visible) const;
    void release_pages(Extent freed, Extent free_around) const;
    off_t file_offset(uint64_t address) const { return static_cast<off_t>(kHeaderSize + (address - base_)); }
    MemoryHeader& header() const { return *reinterpret_cast<MemoryHeader*>(mapping_); }

    Descriptor file_;
    uint8_t* mapping_ = nullptr;
    uint64_t base_ = 0;
    uint64_t size_ = 0;
    Heap heaps_[kRegionCount];
    std::map<uint64_t, Allocation> allocations_;
    uint64_t bytes_in_use_[kDeviceCount] = {};
};

// Device memory that the runtime holds for itself. Made and dropped under the runtime's lock.
class DeviceBlock {
public:
    DeviceBlock(DeviceMemory& memory, int32_t device, uint64_t size)
        : memory_(memory), address_(memory.allocate(kRuntimeRegion, device, size)) {}
    DeviceBlock(const DeviceBlock&) = delete;
    DeviceBlock& operator=(const DeviceBlock&) = delete;
    ~DeviceBlock() { memory_.free(address_); }

    uint64_t address() const { return address_; }
    uint8_t* bytes() const { return memory_.window(address_); }

private:
    DeviceMemory& memory_;
    uint64_t address_;
};

}  // namespace sim
