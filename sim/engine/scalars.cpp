#include "engine/scalars.h"

#include <cstring>

#include "engine/memory.h"
#include "engine/scheduler.h"

namespace sim {
namespace {

Range range_of(const Address& address, bool is_store, uint64_t bytes) {
    return {address.space, is_store ? Use::kWrite : Use::kRead, static_cast<uint8_t>(is_store ? 0 : 1),
            address.at, bytes};
}

// The step's parameters are its size and its Access. The register that it loads or stores is no operand.
void announce(Core& core, const char* call, Access how, const Operand& element, uint64_t bytes, bool is_raw) {
    const bool is_store = how == Access::kStore;
    if (element.address.space != Space::kRegister) core.idleness.note_address(element.address.at);
    if (element.address.space == Space::kGlobal) {
        is_store ? core.scheduler->note_global_write(core, call, element.address.at, bytes)
                 : core.scheduler->note_global_read(core, call);
    }
    if (core.watcher == nullptr) return;
    Step& step = core.scalar_step;
    step.call = call;
    step.operation = is_store ? Operation::kStore : Operation::kLoad;
    step.result = is_store ? element : Operand{};
    step.sources[0] = is_store ? Operand{} : element;
    step.parameters[0] = bytes;
    step.parameters[1] = static_cast<uint64_t>(how);
    step.family = &kScalars;
    step.is_raw = is_raw;
    step.site = core.watcher->here(call);
    core.footprint.clear();
    const Range range = range_of(element.address, is_store, bytes);
    core.footprint.add(range.space, range.use, range.operand, range.start, range.bytes);
    core.watcher->before(core, step, core.footprint);
    core.has_unsettled_step = true;
}

Type type_of_size(uint64_t bytes) {
    return bytes == 8   ? Type::kUint64
           : bytes == 4 ? Type::kUint32
           : bytes == 2 ? Type::kUint16
                        : Type::kOpaque;
}

Space space_at(uint64_t at) {
    const uint64_t number = at / msdump_sim::kSpacePitch;
    return number - 1 < std::size(kCubeSpaces) ? kCubeSpaces[number - 1] : Space::kUnified;
}

// A raw pointer is held against the nearest buffer that the kernel took a pointer into.
Address buffer_near(Core& core, uint64_t at) {
    const Space space = space_at(at);
    Address nearest{at, start_of(space), UINT32_MAX, msdump_sim::kAddressedBuffer, space};
    if (core.exposed_buffers.added > core.exposed_buffers.items.size()) return nearest;
    uint64_t least = UINT64_MAX;
    core.exposed_buffers.find([&](const Address& buffer) {
        if (buffer.space != space) return false;
        // Pointers run past an end far more often than before a start.
        const uint64_t distance = at < buffer.origin ? kChip.unified_bytes + buffer.origin - at
                                  : at - buffer.origin < buffer.size ? 0
                                                                     : at - buffer.origin - buffer.size + 1;
        if (distance < least) {
            least = distance;
            nearest = {at, buffer.origin, buffer.size, msdump_sim::kAddressedBuffer, space};
        }
        return distance == 0;
    });
    return nearest;
}

void trace(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    if (step.operation != Operation::kStore) return;
    const Address& address = step.result.address;
    for (uint64_t at = 0; at < step.parameters[0]; at += bytes_of(step.result.type))
        visit({address.space, step.result.type, (address.at + at) * 8}, nullptr, 0);
}

std::optional<double> compute_widely(const Step& /*step*/, const double* /*sources*/, size_t /*count*/) {
    return std::nullopt;
}

}  // namespace

void* access_element(Core& core, const char* call, Access how, const Operand& element, uint64_t bytes,
                     void* value) {
    const Address& address = element.address;
    const bool is_global = address.space == Space::kGlobal;
    uint8_t* const memory = memory_at(core, address.space, address.at);
    if (how == Access::kExpose) {
        const auto is_same = [&](const Address& known) {
            return known.origin == address.origin && known.size == address.size;
        };
        if (core.exposed_buffers.find(is_same) == nullptr) core.exposed_buffers.add(address);
        return memory;
    }
    if (is_global && (how == Access::kBind || how == Access::kReference) && address.origin != 0 &&
        core.watcher != nullptr)
        core.watcher->on_mention(core, call, how, address, how == Access::kBind ? 0 : bytes);
    if (how == Access::kBind) return memory;

    // The kernel may assign to a reference, so that is checked as a write.
    const Range range = range_of(address, how == Access::kStore || how == Access::kReference, bytes);
    require_memory(core, call, address, range);
    if (!is_global) require_data(core);
    if (how != Access::kReference && how != Access::kPeek) announce(core, call, how, element, bytes, false);
    if (is_global && range.use == Use::kWrite) require_writable(core, call, address, range);

    if (how == Access::kReference) {
        core.references.add({element, reinterpret_cast<uint64_t>(memory), bytes});
    } else if (how == Access::kStore) {
        std::memcpy(memory, value, bytes);
    } else if (is_global) {
        read_global(core, address, address.at, value, bytes);
    } else {
        std::memcpy(value, memory, bytes);
    }
    settle(core);
    return memory;
}

void touch_raw(Core& core, uint64_t address, uint64_t bytes, bool is_store) {
    if (!is_program_memory(address) && !is_local_memory(address)) {
        if (!is_store && core.watcher != nullptr) core.watcher->on_stack_read(core, address, bytes);
        return;
    }
    if (bytes == 0) return;
    const Access how = is_store ? Access::kStore : Access::kLoad;
    const auto covers = [&](const Reference& known) {
        return Allocation{known.pointer, known.bytes}.holds(address, bytes);
    };
    if (const Reference* reference = core.references.find(covers)) {
        Operand element = reference->element;
        element.address.at += address - reference->pointer;
        if (bytes != reference->bytes) element.type = type_of_size(bytes);
        return announce(core, "operator()", how, element, bytes, false);
    }
    constexpr const char* kCall = "a raw pointer";
    Operand element{{address, address, 0, 0, Space::kGlobal}, type_of_size(bytes)};
    if (is_local_memory(address)) {
        element.address = buffer_near(core, address - reinterpret_cast<uint64_t>(core.local_memory));
        require_memory(core, kCall, element.address, range_of(element.address, is_store, bytes));
        require_data(core);
    }
    announce(core, kCall, how, element, bytes, true);
}

const Family kScalars{nullptr, nullptr, nullptr, trace, compute_widely};

}  // namespace sim
