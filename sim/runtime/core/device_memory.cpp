#include "runtime/core/device_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "runtime/core/error.h"

namespace sim {
namespace {

constexpr uint64_t kAllocationAlignment = 512;
constexpr uint64_t kSmallestSpace = uint64_t{64} << 20U;
constexpr uint64_t kRuntimeShareOfSpace = 16;

#ifdef __SANITIZE_THREAD__
// ThreadSanitizer leaves a program only these low addresses to choose from.
constexpr uint64_t kLargestSpace = uint64_t{32} << 30U;
constexpr uint64_t kLowestBase = 0x10'0000'0000;
constexpr uint64_t kBaseSpread = 0x20'0000'0000;
#else
constexpr uint64_t kLargestSpace = uint64_t{256} << 30U;
// Neither the loader nor AddressSanitizer uses these addresses, so they are free in device processes too.
constexpr uint64_t kLowestBase = 0x1300'0000'0000;
constexpr uint64_t kBaseSpread = 0x1000'0000'0000;
#endif

// Zeros would hide a read of memory that nothing wrote. Only the start is filled, to keep the rest sparse.
constexpr uint8_t kUsualFreshByte = 0xCD;
constexpr uint64_t kMaxFilledSize = uint64_t{4} << 20U;

uint8_t fresh_byte() {
    const char* chosen = std::getenv("MSDUMP_SIM_FRESH_BYTE");
    if (chosen == nullptr || *chosen == '\0') return kUsualFreshByte;
    char* end = nullptr;
    const unsigned long value = std::strtoul(chosen, &end, 0);
    require(*end == '\0' && value <= UINT8_MAX, "MSDUMP_SIM_FRESH_BYTE must be a number from 0 to 255");
    return static_cast<uint8_t>(value);
}

uint64_t page_size() { return static_cast<uint64_t>(getpagesize()); }

// Replay chooses one of two places, so that its runs can be compared. Both lie above all random ones, so
// that an address left over from a capture is never valid.
uint64_t chosen_base() {
    const char* choice = std::getenv("MSDUMP_SIM_ADDRESSES");
    if (choice == nullptr) return 0;
    const uint64_t first = kLowestBase + kBaseSpread + 2 * kLargestSpace;
    // The second differs from the first in every byte above a page.
    return *choice == '1' ? first + round_up(kBaseSpread / 7, kPageMultiple) : first;
}

void* reserve_addresses(uint64_t size) {
    for (int attempt = 0; attempt < 16; ++attempt) {
        uint64_t random = 0;
        if (getrandom(&random, sizeof random, 0) != sizeof random) continue;
        const uint64_t chosen = attempt == 0 ? chosen_base() : 0;
        void* wanted =
            pointer_to(chosen != 0 ? chosen : kLowestBase + round_up(random % kBaseSpread, kPageMultiple));
        void* reserved = mmap(wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (reserved == wanted) return reserved;
        if (reserved != MAP_FAILED) munmap(reserved, size);
    }
    return nullptr;
}

// Going through the file keeps untouched pages sparse, and makes a bad host pointer an error, not a crash.
template <typename Transfer>
void transfer_all(uint64_t size, Transfer transfer) {
    for (uint64_t done = 0; done < size;) {
        const ssize_t moved = transfer(done);
        if (moved > 0) {
            done += static_cast<uint64_t>(moved);
        } else if (moved == 0 || errno != EINTR) {
            require(errno != EFAULT, "the host side of the copy is not accessible memory");
            fail(ACL_ERROR_RT_INTERNAL_ERROR, "cannot copy device memory: %s", std::strerror(errno));
        }
    }
}

}  // namespace

DeviceMemory::DeviceMemory() : file_(memfd_create("msdump-sim-memory", MFD_CLOEXEC), "create device memory") {
    uint64_t size = kLargestSpace;
    while (size >= kSmallestSpace && !try_to_map(size)) size /= 2;
    if (mapping_ == nullptr) {
        fail_aloud(ACL_ERROR_RT_MEMORY_ALLOCATION,
                   "cannot map device memory: check `ulimit -v` and `ulimit -f`");
    }
    // Device processes wait for this lock, which only the end of this process releases.
    struct flock lifetime{};
    lifetime.l_type = F_WRLCK;
    if (fcntl(file(), F_SETLK, &lifetime) != 0) {
        fail(ACL_ERROR_RT_INTERNAL_ERROR, "cannot lock device memory: %s", std::strerror(errno));
    }
    const uint64_t runtime_size = size_ / kRuntimeShareOfSpace;
    header().base = base_;
    header().size = size_;
    header().region_starts[kRuntimeRegion] = base_;
    header().region_starts[kProgramRegion] = base_ + runtime_size;
    heaps_[kRuntimeRegion].give_back({base_, runtime_size});
    heaps_[kProgramRegion].give_back({base_ + runtime_size, size_ - runtime_size});
}

bool DeviceMemory::try_to_map(uint64_t size) {
    const uint64_t file_size = kHeaderSize + size;
    // Passing this limit would raise a signal rather than fail.
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file_size > limit.rlim_cur) return false;
    if (ftruncate(file(), static_cast<off_t>(file_size)) != 0) return false;
    void* reserved = reserve_addresses(size);
    if (reserved == nullptr) return false;
    void* mapping = mmap(nullptr, file_size, PROT_READ | PROT_WRITE, MAP_SHARED, file(), 0);
    if (mapping == MAP_FAILED) {
        munmap(reserved, size);
        return false;
    }
    madvise(mapping, file_size, MADV_DONTFORK);
    madvise(mapping, file_size, MADV_DONTDUMP);
    madvise(reserved, size, MADV_DONTDUMP);
    mapping_ = static_cast<uint8_t*>(mapping);
    base_ = address_of(reserved);
    size_ = size;
    return true;
}

uint64_t DeviceMemory::allocate(Region region, int32_t device, uint64_t size, Origin origin) {
    AllocationTable& table = header().tables[region];
    const uint64_t available = region == kProgramRegion ? kBytesPerDevice - bytes_in_use_[device] : size_;
    // Managed memory needs pages of its own, which the host can be shown.
    const bool is_managed = origin == Origin::kManaged;
    const uint64_t alignment = is_managed ? page_size() : kAllocationAlignment;
    const uint64_t held_size = round_up(size, alignment) + (is_managed ? alignment : 0);
    const uint8_t filler = fresh_byte();
    std::optional<uint64_t> start;
    if (size <= available && !table.is_full()) start = heaps_[region].take(held_size);
    if (!start)
        fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "device %d has no room for %lu more bytes", device, size);
    const uint64_t base = round_up(*start, alignment);
    allocations_.emplace(base, Allocation{base, size, device, region, origin, {*start, held_size}});
    table.insert({base, size});
    if (region == kProgramRegion) bytes_in_use_[device] += size;
    std::memset(window(base), filler, std::min(size, kMaxFilledSize));
    if (is_managed) show_to_host({base, size}, true);
    return base;
}

void DeviceMemory::free(uint64_t base) {
    const Allocation allocation = allocations_.extract(base).mapped();
    header().tables[allocation.region].erase(base);
    const Extent free_around = heaps_[allocation.region].give_back(allocation.held);
    // The runtime's own pages are kept for the next launch.
    if (allocation.region != kProgramRegion) return;
    bytes_in_use_[allocation.device] -= allocation.size;
    release_pages(allocation.held, free_around);
    if (allocation.origin == Origin::kManaged) show_to_host({base, allocation.size}, false);
}

void DeviceMemory::show_to_host(Extent pages, bool is_visible) const {
    void* start = pointer_to(pages.base);
    void* mapped = is_visible ? mmap(start, pages.size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED,
                                     file(), file_offset(pages.base))
                              : mmap(start, pages.size, PROT_NONE,
                                     MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
        fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "cannot map managed memory: %s", std::strerror(errno));
    madvise(start, pages.size, is_visible ? MADV_DONTFORK : MADV_DONTDUMP);
}

Extent DeviceMemory::reach(const Allocation& allocation) const {
    if (allocation.origin != Origin::kMapping) return {allocation.base, allocation.size};
    return header().tables[kProgramRegion].find(allocation.base);
}

Extent DeviceMemory::reserve(uint64_t size) {
    const uint64_t held_size = round_up(size, kPageMultiple) + kPageMultiple;
    const auto start = size <= size_ ? heaps_[kProgramRegion].take(held_size) : std::nullopt;
    if (!start) fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "there is no room to reserve %lu bytes", size);
    return {*start, held_size};
}

void DeviceMemory::charge(int32_t device, uint64_t size) {
    if (size > kBytesPerDevice - bytes_in_use_[device])
        fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "device %d has no room for %lu more bytes", device, size);
    bytes_in_use_[device] += size;
}

SparseBytes DeviceMemory::fresh_content(uint64_t size) {
    return {{0, std::string(std::min(size, kMaxFilledSize), static_cast<char>(fresh_byte()))}};
}

void DeviceMemory::map(Extent range, int32_t device, const SparseBytes& content) {
    // A kernel may have written here while nothing was mapped.
    release_pages(range, range);
    for (const auto& [offset, bytes] : content)
        copy_from_host(range.base + offset, bytes.data(), bytes.size());
    allocations_.emplace(
        range.base,
        Allocation{range.base, range.size, device, kProgramRegion, Origin::kMapping, {}, range.group, false});
}

void DeviceMemory::set_access(uint64_t base, bool is_accessible) {
    Allocation& mapping = allocations_.at(base);
    AllocationTable& table = header().tables[kProgramRegion];
    if (mapping.is_accessible == is_accessible) return;
    if (!is_accessible) {
        table.erase(base);
    } else if (table.is_full()) {
        fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "there are too many allocations");
    } else {
        table.insert({base, mapping.size, mapping.group});
    }
    mapping.is_accessible = is_accessible;
}

SparseBytes DeviceMemory::unmap(uint64_t base) {
    const Extent range{base, allocations_.at(base).size};
    const off_t start = file_offset(base);
    const off_t end = file_offset(base + range.size);
    SparseBytes content;
    for (off_t data = lseek(file(), start, SEEK_DATA); data >= 0 && data < end;) {
        const off_t hole = std::min(lseek(file(), data, SEEK_HOLE), end);
        content[data - start].assign(reinterpret_cast<const char*>(mapping_ + data), hole - data);
        data = lseek(file(), hole, SEEK_DATA);
    }
    set_access(base, false);
    allocations_.erase(base);
    release_pages(range, range);
    return content;
}

void DeviceMemory::release_pages(Extent freed, Extent free_around) const {
    const uint64_t page = page_size();
    const uint64_t start = std::max(freed.base / page * page, round_up(free_around.base, page));
    const uint64_t end = std::min(round_up(freed.base + freed.size, page),
                                  (free_around.base + free_around.size) / page * page);
    if (start >= end) return;
    fallocate(file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, file_offset(start),
              static_cast<off_t>(end - start));
}

void DeviceMemory::free_program_memory(int32_t device) {
    // From the top, where the allocation table has the least to move.
    for (auto next = allocations_.end(); next != allocations_.begin();) {
        const Allocation allocation = std::prev(next)->second;
        if (allocation.device == device && allocation.region == kProgramRegion &&
            allocation.origin != Origin::kMapping) {
            free(allocation.base);
        } else {
            --next;
        }
    }
}

const Allocation* DeviceMemory::find(uint64_t address) const {
    const auto after = allocations_.upper_bound(address);
    if (after == allocations_.begin()) return nullptr;
    const Allocation& allocation = std::prev(after)->second;
    return address - allocation.base < allocation.size ? &allocation : nullptr;
}

void DeviceMemory::copy_to_host(void* to, uint64_t from, uint64_t size) const {
    transfer_all(size, [&](uint64_t done) {
        return pread(file(), static_cast<uint8_t*>(to) + done, size - done, file_offset(from + done));
    });
}

void DeviceMemory::copy_from_host(uint64_t to, const void* from, uint64_t size) const {
    transfer_all(size, [&](uint64_t done) {
        return pwrite(file(), static_cast<const uint8_t*>(from) + done, size - done, file_offset(to + done));
    });
}

}  // namespace sim
