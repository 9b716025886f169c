// A core's on-chip memories share one range of addresses, and each address carries its space. So the checks
// keep one history for a core, and can still compare each access with the size of its own memory.
#include "engine/memory.h"

#include <link.h>

#include <cstring>

#include "engine/numbers.h"
#include "engine/scheduler.h"

namespace sim {

Allocation allocation_at(Core& core, uint64_t address) {
    const auto holds = [&](const Allocation& known) { return known.holds(address, 1); };
    if (const Allocation* known = core.allocations.find(holds)) return *known;
    Allocation found;
    if (core.launch->find_allocation(address, &found.base, &found.size) == 0) {
        // Placeholder data, such as tiling, lies in the argument block.
        found = {reinterpret_cast<uint64_t>(core.launch->args), core.launch->args_size};
        if (!holds(found)) return {};
    }
    core.allocations.add(found);
    return found;
}

Allocation allocation_of(Core& core, const Address& address, uint64_t at) {
    const Allocation home = allocation_at(core, address.origin);
    // A tensor may start outside its allocation and be indexed back into it.
    return home.size != 0 ? home : allocation_at(core, at);
}

Allocation kernel_segment_at(const Core& core, uint64_t address) {
    struct Search {
        uint64_t code;
        uint64_t address;
        Allocation found;
    } search{core.scheduler->kernel_code(), address, {}};
    if (is_program_memory(address)) return {};
    dl_iterate_phdr(
        [](dl_phdr_info* object, size_t /*size*/, void* context) {
            auto& [code, wanted, found] = *static_cast<Search*>(context);
            const auto segment_at = [&](uint64_t at) {
                for (const auto* header = object->dlpi_phdr; header != object->dlpi_phdr + object->dlpi_phnum;
                     ++header) {
                    const Allocation segment{object->dlpi_addr + header->p_vaddr, header->p_memsz};
                    if (header->p_type == PT_LOAD && segment.holds(at, 1)) return segment;
                }
                return Allocation{};
            };
            if (segment_at(code).size == 0) return 0;
            found = segment_at(wanted);
            return 1;
        },
        &search);
    return search.found;
}

void require_aligned(const Core& core, Culprit culprit, uint64_t offset, Space space) {
    if (offset % kBlockBytes == 0) return;
    fault(core, kMisaligned, culprit,
          "%s %s operand starts at offset %" PRId64 " of its buffer, which is not a multiple of 32 bytes",
          article_of(space), name_of(space), static_cast<int64_t>(offset));
}

void examine_memory(const Core& core, Culprit culprit, const Address& address, const Range& range) {
    if (range.space == Space::kGlobal && address.origin == 0) {
        fault(core, kFault, culprit,
              "the GlobalTensor has no memory: SetGlobalBuffer was not called, or was given null");
    }
    if (!is_on_chip(range.space)) return;
    if (address.buffer == 0)
        fault(core, kFault, culprit,
              "the LocalTensor has no memory: it does not come from a queue or a TBuf");
    const Buffer* const buffer = address.buffer <= kChip.buffers ? &core.buffers[address.buffer] : nullptr;
    if (buffer != nullptr && buffer->is_freed && core.watcher != nullptr)
        warn(core, kQueueMisuse, culprit, "the tensor is used after FreeTensor");
    if (lies_in(range.space, range.start, range.bytes)) return;

    const char* verb = range.use == Use::kRead ? "reads" : "writes";
    const uint64_t start = start_of(range.space);
    const uint64_t size = size_of(range.space);
    if (buffer != nullptr && buffer->start - start + buffer->size > size) {
        fault(core, kLocalMemoryExhausted, {"InitBuffer", buffer->reserved_at},
              "%s is exhausted: this buffer ends at byte %" PRIu64 " of %" PRIu64
              ", and %s %s the part that does not exist",
              name_of(range.space), buffer->start - start + buffer->size, size, culprit.call, verb);
    }
    const bool is_misplaced =
        buffer == nullptr && address.origin - start + address.size > size && address.size != UINT32_MAX;
    fault(core,
          is_misplaced              ? kLocalMemoryExhausted
          : range.use == Use::kRead ? kOutOfBoundsRead
                                    : kOutOfBoundsWrite,
          culprit, "%s %" PRIu64 " bytes at address %" PRId64 " of %s %s of %" PRIu64 " bytes", verb,
          range.bytes, static_cast<int64_t>(range.start - start), article_of(range.space),
          name_of(range.space), size);
}

void require_writable(Core& core, Culprit culprit, const Address& address, const Range& range) {
    const Allocation bounds = allocation_of(core, address, range.start);
    if (bounds.size == 0) {
        fault(core, kOutOfBoundsWrite, culprit,
              "writes %" PRIu64 " bytes at 0x%" PRIx64 ", which is outside every device allocation",
              range.bytes, range.start);
    }
    if (!bounds.holds(range.start, range.bytes)) {
        fault(core, kOutOfBoundsWrite, culprit,
              "writes %" PRIu64 " bytes at offset %" PRId64 " of a device allocation of %" PRIu64 " bytes",
              range.bytes, static_cast<int64_t>(range.start - bounds.base), bounds.size);
    }
}

void read_global(Core& core, const Address& address, uint64_t at, void* destination, uint64_t bytes) {
    Allocation bounds = allocation_of(core, address, at);
    if (bounds.size == 0) bounds = kernel_segment_at(core, address.origin);
    if (bounds.holds(at, bytes)) {
        std::memcpy(destination, reinterpret_cast<const void*>(at), bytes);
        return;
    }
    for (uint64_t index = 0; index < bytes; ++index) {
        static_cast<uint8_t*>(destination)[index] =
            bounds.holds(at + index, 1) ? *reinterpret_cast<const uint8_t*>(at + index) : kPoisonByte;
    }
}

uint64_t bits_at(Core& core, const Element& element) {
    const uint64_t at = element.at / 8;
    const uint64_t bytes = bytes_of(element.type);
    uint64_t bits = ~0ULL;
    if (element.space == Space::kValue) return element.at & low_bits(bits_of(element.type));
    if (element.space == Space::kGlobal) {
        read_global(core, {at, at}, at, &bits, bytes);
    } else if (lies_in(element.space, at, bytes)) {
        std::memcpy(&bits, memory_at(core, element.space, at), bytes);
    }
    return bits >> element.at % 8 & low_bits(bits_of(element.type));
}

double value_at(Core& core, const Element& element) {
    const uint64_t bits = bits_at(core, element);
    double value = 0;
    unpack(element.type, &bits, &value, 1);
    return value;
}

}  // namespace sim
