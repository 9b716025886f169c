#include "runtime/core/runtime.h"

#include <pthread.h>

#include "runtime/core/spawn.h"

namespace sim {
namespace {

constexpr uint64_t kOverflowStatusSize = 512;

std::atomic<Runtime*> live_runtime{nullptr};
// Counts on in a forked child, where the forking thread still remembers a context of its parent.
std::atomic<uint64_t> contexts_made{0};
thread_local uint64_t current_context_id = 0;

// The child has none of the threads that the old state counts on, and that state may be half changed.
void abandon_runtime() {
    if (live_runtime.exchange(nullptr) != nullptr) Descriptor::close_all();
}

[[gnu::constructor]] void watch_for_forks() { pthread_atfork(nullptr, nullptr, abandon_runtime); }

std::unique_ptr<DeviceBlock> zeroed_block(DeviceMemory& memory, int32_t device, uint64_t size) {
    auto block = std::make_unique<DeviceBlock>(memory, device, size);
    std::memset(block->bytes(), 0, size);
    return block;
}

}  // namespace

Runtime::Runtime() : environment(device_environment()) {}

Runtime& Runtime::instance() {
    Runtime* existing = live_runtime.load();
    if (existing != nullptr) return *existing;
    std::unique_ptr<Runtime> fresh(new Runtime);
    return live_runtime.compare_exchange_strong(existing, fresh.get()) ? *fresh.release() : *existing;
}

DeviceMemory& Runtime::memory() {
    if (!memory_) memory_ = std::make_unique<DeviceMemory>();
    return *memory_;
}

const PinnedBlock* Runtime::find_pinned(const void* pointer) const {
    const auto after = pinned_blocks.upper_bound(address_of(pointer));
    if (after == pinned_blocks.begin()) return nullptr;
    const auto& [base, block] = *std::prev(after);
    return address_of(pointer) - base < block.size ? &block : nullptr;
}

const HostRange* Runtime::find_registered(const void* pointer) const {
    const auto after = host_ranges.upper_bound(address_of(pointer));
    if (after == host_ranges.begin()) return nullptr;
    const auto& [base, range] = *std::prev(after);
    return address_of(pointer) - base < range.size ? &range : nullptr;
}

void Runtime::reconcile_host_ranges() {
    for (auto& entry : host_ranges) entry.second.reconcile(memory());
}

Device& Runtime::device(int32_t id) {
    if (id < 0 || id >= kDeviceCount) {
        fail(ACL_ERROR_RT_INVALID_DEVICEID, "there is no device %d: the device ids are 0 to %d", id,
             kDeviceCount - 1);
    }
    return devices_[id];
}

std::shared_ptr<Context> Runtime::create_context(int32_t device_id) {
    Device& owner = device(device_id);
    if (!owner.sync_area) owner.sync_area = zeroed_block(memory(), device_id, Device::kSyncAreaSize);
    auto context = std::make_shared<Context>(
        Context{++contexts_made, device_id, nullptr, zeroed_block(memory(), device_id, kOverflowStatusSize)});
    context->default_stream = create_stream(*context, 0);
    contexts.add(context);
    return context;
}

void Runtime::destroy_context(const std::shared_ptr<Context>& context, bool force) {
    // First out of reach, because closing a stream releases the lock.
    contexts.remove(context.get());
    for (const auto& graph : graphs.select([&](const Graph& each) { return each.context_id == context->id; }))
        remove_graph(*graph);
    const std::vector<std::shared_ptr<Stream>> owned = streams_of(*context);
    for (const auto& stream : owned) {
        streams.remove(stream.get());
        stream->capture.reset();
        if (force) stream->abort();
    }
    for (const auto& stream : owned) stream->close();
    const auto on_same_device = [&](const Context& other) { return other.device == context->device; };
    if (contexts.select(on_same_device).empty()) release_device(context->device);
}

void Runtime::release_device(int32_t id) {
    events.remove_if([id](const Event& event) { return event.device == id; });
    notifies.remove_if([id](const Notify& notify) { return notify.device == id; });
    for (const auto& entry : binaries) entry.second->device_copies[id].reset();
    const auto is_here = [id](const auto& object) { return object.device == id; };
    pools.remove_if(is_here);
    erase_where(host_ranges, is_here);
    erase_where(ipc_exports, is_here);
    device(id).sync_area.reset();
    memory().free_program_memory(id);
}

void Runtime::make_current(const Context& context) { current_context_id = context.id; }

Context* Runtime::find_current_context() const {
    for (const auto& entry : contexts) {
        if (entry.second->id == current_context_id) return entry.second.get();
    }
    return nullptr;
}

Context& Runtime::current_context() const {
    Context* context = find_current_context();
    if (context == nullptr) {
        fail(ACL_ERROR_RT_CONTEXT_NULL,
             "this thread has no context: call aclrtSetDevice or aclrtSetCurrentContext");
    }
    return *context;
}

std::shared_ptr<Stream> Runtime::create_stream(const Context& context, uint32_t flags) {
    auto stream = std::make_shared<Stream>(*this, context.id, new_stream_id(), flags);
    streams.add(stream);
    return stream;
}

std::shared_ptr<Stream> Runtime::any_stream(rtStream_t handle) const {
    return handle != nullptr ? streams.get(handle) : current_context().default_stream;
}

std::shared_ptr<Stream> Runtime::stream_of_current_context(rtStream_t handle) const {
    std::shared_ptr<Stream> stream = any_stream(handle);
    if (stream->context_id != current_context().id) {
        fail(ACL_ERROR_RT_STREAM_CONTEXT, "stream %d belongs to another context than this thread's",
             stream->id);
    }
    return stream;
}

std::vector<std::shared_ptr<Stream>> Runtime::streams_of(const Context& context) const {
    return streams.select([&](const Stream& stream) { return stream.context_id == context.id; });
}

void Runtime::remove_graph(const Graph& graph) {
    for (const auto& conditional : graph.conditionals) remove_graph(*conditional);
    const auto is_its = [&](const auto& part) { return part.graph.lock().get() == &graph; };
    task_groups.remove_if(is_its);
    conditions.remove_if(is_its);
    graphs.remove(&graph);
}

rtBinHandle Runtime::publish(const std::shared_ptr<Binary>& binary) {
    for (const auto& entry : binary->functions) functions.add(entry.second);
    return binaries.add(binary);
}

void Runtime::unload(rtBinHandle handle) {
    const std::shared_ptr<Binary> binary = binaries.get(handle);
    for (const auto& entry : binary->functions) functions.remove(entry.second.get());
    for (auto* table : {&stubs, &symbols})
        erase_where(*table, [&](const auto& function) { return function->binary == binary.get(); });
    binaries.remove(handle);
}

const DeviceBlock& Runtime::copy_to_current_device(Binary& binary) {
    const int32_t device = current_context().device;
    std::shared_ptr<DeviceBlock>& block = binary.device_copies[device];
    if (!block) {
        const std::string& bytes = binary.image->bytes;
        block = std::make_shared<DeviceBlock>(memory(), device, std::max<size_t>(bytes.size(), 1));
        memory().copy_from_host(block->address(), bytes.data(), bytes.size());
    }
    return *block;
}

}  // namespace sim
