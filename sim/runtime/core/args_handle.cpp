#include "runtime/core/args_handle.h"

#include <pthread.h>

#include <new>

#include "runtime/core/once.h"

namespace sim {
namespace {

constexpr uint64_t kArgsMagic = 0x41524753;
constexpr uint64_t kParameterMagic = 0x50415241;
constexpr size_t kSlotSize = 8;
constexpr size_t kRoomForSystemSlots = 64;
constexpr size_t kThreadBufferSize = 65536;

static_assert(sizeof(ArgsHandle) == 96 && sizeof(Parameter) == 48, "callers allocate by these sizes");

// Null unless the handle is a live tag of this kind. As in CANN, a wild pointer can crash this.
void* tag_owner(const Runtime& runtime, const void* handle, uint64_t magic) {
    constexpr uint64_t kLowestMapping = 4096;
    if (address_of(handle) < kLowestMapping || runtime.is_device_address(handle)) return nullptr;
    Tag tag{};
    std::memcpy(&tag, handle, sizeof tag);
    return tag.magic == magic ? tag.owner : nullptr;
}

bool is_other_handle(const Runtime& runtime, const void* handle) {
    return runtime.streams.contains(handle) || runtime.events.contains(handle) ||
           runtime.contexts.contains(handle) || runtime.binaries.contains(handle) ||
           runtime.functions.contains(handle);
}

}  // namespace

// The memory behind the handle that aclrtKernelArgsInit gives a thread.
class ThreadHandle {
public:
    // Not a thread_local object, which the main thread would lose before its static destructors run.
    static ThreadHandle& of_this_thread() {
        const pthread_key_t key = made_once([] { return make_key(); });
        auto* owned = static_cast<ThreadHandle*>(pthread_getspecific(key));
        if (owned == nullptr) {
            owned = new ThreadHandle;
            pthread_setspecific(key, owned);
        }
        return *owned;
    }

    ArgsHandle& reset(const Function& function) {
        return *new (handle_) ArgsHandle(function, buffer_, sizeof buffer_, kMaxParameters);
    }

private:
    // Padding is never written. Zeros there would hide a reader that depends on it.
    ThreadHandle() { std::memset(buffer_, 0xA5, sizeof buffer_); }
    ~ThreadHandle() { explicit_bzero(handle_, sizeof handle_); }

    static pthread_key_t make_key() {
        pthread_key_t key{};
        if (pthread_key_create(&key, [](void* owned) { delete static_cast<ThreadHandle*>(owned); }) != 0) {
            fail(ACL_ERROR_RT_INTERNAL_ERROR, "the process has no thread-specific key left");
        }
        return key;
    }

    alignas(ArgsHandle) uint8_t handle_[sizeof(ArgsHandle) + kMaxParameters * sizeof(Parameter)];
    uint8_t buffer_[kThreadBufferSize];
};

Parameter& Parameter::from_handle(const Runtime& runtime, rtParaHandle handle) {
    require(handle != nullptr, "the parameter handle is null");
    void* owner = tag_owner(runtime, handle, kParameterMagic);
    if (owner == nullptr) fail(ACL_ERROR_RT_INVALID_HANDLE, "%p is not a live parameter handle", handle);
    return *static_cast<Parameter*>(owner);
}

ArgsHandle::ArgsHandle(const Function& function, void* buffer, size_t capacity, uint32_t max_parameters)
    : buffer_(static_cast<uint8_t*>(buffer)),
      capacity_(capacity),
      size_(function.has_sync_slot ? kSlotSize : 0),
      // CANN keeps the limit in one byte.
      max_parameters_(static_cast<uint8_t>(max_parameters)),
      is_packed_(function.is_aicpu()),
      has_sync_slot_(function.has_sync_slot),
      needs_overflow_slot_(!function.is_aicpu()),
      tag_{kArgsMagic, this} {
    for (uint32_t index = 0; index < max_parameters; ++index) new (parameters() + index) Parameter{};
}

rtArgsHandle ArgsHandle::reset_for_thread(const Function& function) {
    return &ThreadHandle::of_this_thread().reset(function).tag_;
}

void ArgsHandle::build_in(void* memory, const Function& function, void* buffer, size_t capacity) {
    new (memory) ArgsHandle(function, buffer, capacity, function.meta.parameter_count);
}

ArgsHandle& ArgsHandle::from_handle(const Runtime& runtime, rtArgsHandle handle) {
    require(handle != nullptr, "the args handle is null");
    if (void* owner = tag_owner(runtime, handle, kArgsMagic)) return *static_cast<ArgsHandle*>(owner);
    // A handle in the caller's memory goes by its start, not by its tag.
    const void* tag = pointer_to(address_of(handle) + offsetof(ArgsHandle, tag_));
    if (is_other_handle(runtime, handle) || tag_owner(runtime, tag, kArgsMagic) != handle) {
        fail(ACL_ERROR_RT_INVALID_HANDLE, "%p is not a live args handle", handle);
    }
    return *static_cast<ArgsHandle*>(handle);
}

size_t ArgsHandle::handle_size(const Function& function) {
    return sizeof(ArgsHandle) + function.meta.parameter_count * sizeof(Parameter);
}

size_t ArgsHandle::buffer_size(const Function& function, size_t user_size) {
    if (function.is_aicpu()) return user_size;
    return user_size + kRoomForSystemSlots + function.meta.parameter_count * kSlotSize;
}

rtParaHandle ArgsHandle::append(const void* value, size_t size) {
    Parameter& parameter = add_parameter(false, size);
    std::memmove(buffer_ + parameter.offset, value, size);
    return &parameter.tag;
}

rtParaHandle ArgsHandle::append_placeholder() { return &add_parameter(true, kSlotSize).tag; }

void* ArgsHandle::reserve_data(Runtime& runtime, Parameter& placeholder, size_t size) {
    require(placeholder.is_placeholder, "the parameter is not a placeholder");
    if (is_final_) fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the args handle is already finalized");
    // The slot stays even if the data then does not fit, and later parameters come after it.
    add_overflow_slot(runtime);
    placeholder.data_offset = offset_for(size);
    size_ = placeholder.data_offset + size;
    has_data_ = true;
    return buffer_ + placeholder.data_offset;
}

void ArgsHandle::update(const Parameter& parameter, const void* value, size_t size) {
    require(!parameter.is_placeholder, "a placeholder cannot be updated");
    if (size != parameter.size)
        fail(ACL_ERROR_RT_PARAM_INVALID, "the parameter has %zu bytes, not %zu", parameter.size, size);
    // Nothing ties a parameter to its handle, so it may come from a larger one.
    require(parameter.offset + size <= capacity_,
            "the parameter lies outside the buffer of this args handle");
    std::memmove(buffer_ + parameter.offset, value, size);
    is_updating_ = true;
}

void ArgsHandle::finalize(Runtime& runtime) {
    add_overflow_slot(runtime);
    const Context& context = runtime.current_context();
    if (has_sync_slot_) {
        const uint64_t address = runtime.device(context.device).sync_area->address();
        std::memcpy(buffer_, &address, sizeof address);
    }
    is_final_ = true;
    is_updating_ = false;
}

LaunchArgs ArgsHandle::for_launch() {
    require(is_final_ && !is_updating_, "the args handle needs aclrtKernelArgsFinalize before a launch");
    LaunchArgs args{buffer_, size_, false, {}};
    for (uint32_t index = 0; index < parameter_count_; ++index) {
        const Parameter& parameter = parameters()[index];
        if (!parameter.is_placeholder) continue;
        args.placeholders.push_back(
            {static_cast<uint32_t>(parameter.offset), static_cast<uint32_t>(parameter.data_offset)});
    }
    return args;
}

Parameter& ArgsHandle::add_parameter(bool is_placeholder, size_t size) {
    if (is_final_ || has_data_) {
        fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "no parameter can follow %s",
             is_final_ ? "aclrtKernelArgsFinalize" : "aclrtKernelArgsGetPlaceHolderBuffer");
    }
    if (parameter_count_ == max_parameters_)
        fail(ACL_ERROR_RT_PARAM_INVALID, "the args handle holds at most %u parameters", max_parameters_);
    const size_t offset = offset_for(size);
    Parameter& parameter = parameters()[parameter_count_++];
    parameter = {is_placeholder, offset, size, 0, {kParameterMagic, &parameter}};
    size_ = offset + size;
    return parameter;
}

size_t ArgsHandle::offset_for(size_t size) const {
    const size_t offset = is_packed_ ? size_ : round_up(size_, kSlotSize);
    if (offset > capacity_ || size > capacity_ - offset) {
        fail(ACL_ERROR_RT_PARAM_INVALID, "%zu bytes at offset %zu do not fit into the %zu of the args handle",
             size, offset, capacity_);
    }
    return offset;
}

void ArgsHandle::add_overflow_slot(const Runtime& runtime) {
    if (!needs_overflow_slot_) return;
    const size_t offset = offset_for(kSlotSize);
    const uint64_t address = runtime.current_context().overflow_status->address();
    std::memcpy(buffer_ + offset, &address, sizeof address);
    size_ = offset + kSlotSize;
    needs_overflow_slot_ = false;
}

}  // namespace sim
