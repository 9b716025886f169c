// Reserving and accessing the core's unified buffer (UB). Every LocalTensor reads and writes through here.
#pragma once

#include "core.h"

namespace msdump_sim {

// The number of a buffer that the kernel placed itself, without a pipe.
inline constexpr uint32_t kAddressedBuffer = kMaxBuffers + 1;

// A TBuf, or one buffer of a queue.
struct LocalBuffer {
    // Counts from 1 in the order of reservation; 0 is no buffer.
    uint32_t number = 0;
    uint32_t start = 0;
    uint32_t size = 0;
};

inline void note_local_memory_use() {
    if (const MsdumpChecks* checks = core().checks) checks->use_local_memory();
}

// Reserves `count` equal buffers, one after another, and gives the first.
inline LocalBuffer reserve_buffers(const char* call, uint32_t count, uint32_t bytes) {
    Core& state = core();
    if (count == 0) fault_as(kQueueMisuse, call, "a queue needs at least one buffer");
    if (count > kMaxBuffers - state.buffer_count) {
        fault_as(kLocalMemoryExhausted, call,
                 "a kernel may have %" PRIu32 " buffers, and this makes %" PRIu32, kMaxBuffers,
                 state.buffer_count + count);
    }
    const uint64_t size = whole_data_blocks(bytes);
    const uint64_t left = kUnifiedBufferBytes - state.reserved_bytes;
    if (count * size > left) {
        fault_as(kLocalMemoryExhausted, call,
                 "UB is exhausted: %" PRIu32 " x %" PRIu64 " bytes wanted, %" PRIu64 " of %" PRIu64 " left",
                 count, size, left, kUnifiedBufferBytes);
    }
    const LocalBuffer first{state.buffer_count + 1, static_cast<uint32_t>(state.reserved_bytes),
                            static_cast<uint32_t>(size)};
    note_local_memory_use();
    state.buffer_count += count;
    state.reserved_bytes += count * size;
    return first;
}

inline void release_buffers() {
    Core& state = core();
    for (uint32_t number = 1; number <= state.buffer_count; ++number) {
        if (const Place taken = state.buffers[number].taken_at) {
            warn_at(taken, kQueueMisuse, "AllocTensor", "the tensor is never freed: a FreeTensor is missing");
        }
        state.buffers[number] = {};
    }
    state.buffer_count = 0;
    state.reserved_bytes = 0;
}

inline LocalBuffer addressed_buffer(const char* call, uint32_t address, uint64_t bytes) {
    // GetPhyAddr gives a pointer of this process, of which a 32-bit parameter keeps the low half.
    if (address > kUnifiedBufferBytes) {
        const uint32_t from_pointer =
            address - static_cast<uint32_t>(reinterpret_cast<uint64_t>(core().unified_buffer));
        if (from_pointer < kUnifiedBufferBytes) address = from_pointer;
    }
    if (address + bytes > kUnifiedBufferBytes) {
        fault_as(kLocalMemoryExhausted, call,
                 "UB is exhausted: %" PRIu64 " bytes wanted at address %" PRIu32 " of %" PRIu64, bytes,
                 address, kUnifiedBufferBytes);
    }
    if (address % kDataBlockBytes != 0) {
        fault_as(kMisaligned, call, "the UB address %" PRIu32 " is not a multiple of 32 bytes", address);
    }
    note_local_memory_use();
    return {kAddressedBuffer, address, static_cast<uint32_t>(whole_data_blocks(bytes))};
}

struct LocalAddress {
    LocalBuffer buffer;
    uint64_t offset = 0;

    LocalAddress advanced(uint64_t bytes) const { return {buffer, offset + bytes}; }

    // Copies and vector instructions address UB in whole data blocks.
    const LocalAddress& aligned(const char* call) const {
        if (offset % kDataBlockBytes != 0) {
            fault_as(kMisaligned, call,
                     "a UB operand starts at offset %" PRId64
                     " of its buffer, which is not a multiple of 32 bytes",
                     static_cast<int64_t>(offset));
        }
        return *this;
    }

    [[gnu::noinline]] uint8_t* writable(const char* call, uint64_t bytes) const {
        require_buffer(call);
        if (offset > buffer.size || bytes > buffer.size - offset) {
            fault_as(kOutOfBoundsWrite, call,
                     "writes %" PRIu64 " bytes at offset %" PRId64 " of a UB buffer of %" PRIu32 " bytes",
                     bytes, static_cast<int64_t>(offset), buffer.size);
        }
        return unchecked();
    }

    uint8_t* referenced(const char* call, uint64_t bytes) const { return writable(call, bytes); }

    uint8_t* unchecked() const { return core().unified_buffer + buffer.start + offset; }

    // A read may run into the neighbouring buffer, which the device allows.
    [[gnu::noinline]] const uint8_t* readable(const char* call, uint64_t bytes) const {
        require_buffer(call);
        const uint64_t start = buffer.start + offset;
        if (start > kUnifiedBufferBytes || bytes > kUnifiedBufferBytes - start) {
            fault_as(kOutOfBoundsRead, call,
                     "reads %" PRIu64 " bytes at address %" PRId64 " of a UB of %" PRIu64 " bytes", bytes,
                     static_cast<int64_t>(start), kUnifiedBufferBytes);
        }
        if (offset > buffer.size || bytes > buffer.size - offset) {
            warn(kOutOfBoundsRead, call,
                 "reads %" PRIu64 " bytes at offset %" PRId64 " of a UB buffer of %" PRIu32 " bytes", bytes,
                 static_cast<int64_t>(offset), buffer.size);
        }
        return unchecked();
    }

    void read(const char* call, void* destination, uint64_t bytes) const {
        __builtin_memmove(destination, readable(call, bytes), bytes);
    }

    void require_buffer(const char* call) const {
        if (buffer.number == 0) fault(call, "the LocalTensor has no memory: it came from no queue or TBuf");
        if (core().buffers[buffer.number].is_freed)
            warn(kQueueMisuse, call, "the tensor is used after FreeTensor");
    }
};

}  // namespace msdump_sim
