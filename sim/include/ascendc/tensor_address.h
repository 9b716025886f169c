// Where a tensor points. Kernels read and assign these members, so they have the vendor's names.
#pragma once

#include "positions.h"

namespace AscendC {

// Here it holds the buffer's number, start and size, as packed_buffer gives them.
using TBufHandle = uint8_t*;

struct TBuffAddr {
    uint32_t dataLen = 0;
    // From the start of the position's memory.
    uint32_t bufferAddr = 0;
    // Null, or any number, if the kernel chose the address itself.
    TBufHandle bufferHandle = nullptr;
    uint8_t logicPos = static_cast<uint8_t>(TPosition::MAX);
};

}  // namespace AscendC

namespace msdump_sim {

// The size of a GlobalTensor that was given none.
inline constexpr uint64_t kNoSize = ~0ULL;

// The fields go one by one, because the CPU stalls on copying a struct that was just put together.
MSDUMP_INLINE Address moved(const Address& address, uint64_t bytes = 0) {
    return {address.at + bytes, address.origin, address.size, address.buffer, address.space};
}

MSDUMP_CALL Address placed_buffer(const char* call, uint32_t address, uint64_t bytes,
                                  Space space = Space::kUnified) {
    const uint64_t start = control(call, Control::kPlaceBuffer, address, bytes, space);
    const uint64_t size = (bytes + kDataBlockBytes - 1) / kDataBlockBytes * kDataBlockBytes;
    return {start, start, static_cast<uint32_t>(size), kAddressedBuffer, space};
}

// Four bits for each position. A table in memory would be a load that the instrumentation reports.
template <typename Entry>
constexpr uint64_t by_position(Entry entry) {
    uint64_t table = 0;
    for (unsigned position = 0; position < static_cast<unsigned>(TPosition::MAX); ++position)
        table |= static_cast<uint64_t>(entry(space_of(static_cast<TPosition>(position)))) << 4 * position;
    return table;
}

inline constexpr uint64_t kSpaceByPosition = by_position([](Space space) { return space; });
inline constexpr uint64_t kStartByPosition =
    by_position([](Space space) { return start_of(space) / kSpacePitch; });

// Tells a packed buffer from a handle that the kernel made up.
inline constexpr uint64_t kOurHandle = 1ULL << 63U;

// What packed_buffer keeps of kAddressedBuffer.
inline constexpr uint16_t kPackedAddressedBuffer = kAddressedBuffer % 1024;

MSDUMP_INLINE Address address_without_buffer(uint32_t address, uint8_t position) {
    if (position >= static_cast<uint8_t>(TPosition::MAX)) return {0, 0, 0, 0, Space::kUnified};
    // A kernel that never sets the position of a zeroed TBuffAddr means UB.
    const Space given = space_of(static_cast<TPosition>(position));
    const Space space = given == Space::kGlobal ? Space::kUnified : given;
    // GetPhyAddr gives a pointer of this process, of which the field keeps the low half.
    const uint32_t from_pointer = address - reinterpret_cast<uint64_t>(unified_buffer) - start_of(space);
    if (address >= kSpacePitch && from_pointer < kSpacePitch) address = from_pointer;
    return {start_of(space) + static_cast<int32_t>(address), start_of(space), UINT32_MAX, kAddressedBuffer,
            space};
}

MSDUMP_INLINE AscendC::TBuffAddr whole_buffer(uint64_t packed, Space space, TPosition position) {
    const Address buffer = unpacked_buffer(packed, space);
    return {buffer.size, static_cast<uint32_t>(buffer.at - start_of(space)),
            reinterpret_cast<AscendC::TBufHandle>(packed | kOurHandle), static_cast<uint8_t>(position)};
}

MSDUMP_INLINE uint64_t number_of(AscendC::TBufHandle buffer) {
    return reinterpret_cast<uint64_t>(buffer) % 1024;
}

class LocalAddress {
public:
    // Every operand of every call needs this, so one copy of it saves much compile time.
    [[gnu::noinline, gnu::no_sanitize_thread]] friend Address address_of(const LocalAddress& tensor) {
        const AscendC::TBuffAddr& given = tensor.address_;
        const auto handle = reinterpret_cast<uint64_t>(given.bufferHandle);
        if (handle < kOurHandle) return address_without_buffer(given.bufferAddr, given.logicPos);
        const unsigned shift = given.logicPos % 16U * 4;
        const Address buffer = unpacked_buffer(handle - kOurHandle, Space::kNone);
        return {(kStartByPosition >> shift & 15U) * kSpacePitch + static_cast<int32_t>(given.bufferAddr),
                buffer.origin, buffer.size,
                buffer.buffer == kPackedAddressedBuffer ? kAddressedBuffer : buffer.buffer,
                static_cast<Space>(kSpaceByPosition >> shift & 15U)};
    }

    AscendC::TBuffAddr address_;

protected:
    MSDUMP_INLINE void point_at(const Address& address, uint64_t bytes) {
        if (address.buffer == 0) return;
        const bool has_bounds = address.size != UINT32_MAX;
        const uint64_t packed = packed_buffer(address.buffer % 1024, address.origin, address.size + 31ULL);
        address_.dataLen = static_cast<uint32_t>(bytes);
        address_.bufferAddr = static_cast<uint32_t>(address.at - start_of(address.space));
        address_.bufferHandle = reinterpret_cast<AscendC::TBufHandle>(has_bounds ? packed | kOurHandle : 0);
        address_.logicPos = static_cast<uint8_t>(position_in(address.space));
    }

    MSDUMP_INLINE void skip(uint64_t bytes) {
        address_.bufferAddr += static_cast<uint32_t>(bytes);
        address_.dataLen = bytes < address_.dataLen ? address_.dataLen - static_cast<uint32_t>(bytes) : 0;
    }

    MSDUMP_INLINE void copy_address(const LocalAddress& other) {
        address_.dataLen = other.address_.dataLen;
        address_.bufferAddr = other.address_.bufferAddr;
        address_.bufferHandle = other.address_.bufferHandle;
        address_.logicPos = other.address_.logicPos;
    }
};

template <typename Element>
class GlobalAddress {
public:
    MSDUMP_INLINE GlobalAddress() = default;

    MSDUMP_INLINE friend Address address_of(const GlobalAddress& tensor) {
        const auto at = reinterpret_cast<uint64_t>(tensor.address_);
        return {at, tensor.origin(), 0, 0, Space::kGlobal};
    }

    Element* address_ = nullptr;
    Element* oriAddress_ = nullptr;

protected:
    template <typename>
    friend class GlobalAddress;

    MSDUMP_INLINE void point_at(const Address& address, uint64_t bytes) {
        address_ = oriAddress_ = reinterpret_cast<Element*>(address.at);
        origin_ = address.origin;
        bytes_ = bytes;
    }

    MSDUMP_INLINE void skip(uint64_t bytes) {
        const uint64_t left = bytes_ == kNoSize ? kNoSize : bytes < bytes_ ? bytes_ - bytes : 0;
        point_at({reinterpret_cast<uint64_t>(address_) + bytes, origin()}, left);
    }

    template <typename Other>
    MSDUMP_INLINE void copy_address(const GlobalAddress<Other>& other) {
        point_at({reinterpret_cast<uint64_t>(other.address_), other.origin()}, other.bytes_);
    }

    uint64_t bytes_ = 0;

private:
    // The two pointers differ once a kernel has assigned to `address_`.
    MSDUMP_INLINE uint64_t origin() const {
        return address_ == oriAddress_ ? origin_ : reinterpret_cast<uint64_t>(address_);
    }

    uint64_t origin_ = 0;
};

}  // namespace msdump_sim
