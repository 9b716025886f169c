// Argument handles. They may live in the caller's memory, so they are plain structures of CANN's sizes, and
// are recognised by a tag instead of being looked up.
#pragma once

#include "runtime/core/launch.h"
#include "runtime/core/runtime.h"

namespace sim {

struct Tag {
    uint64_t magic;
    void* owner;
};

struct Parameter {
    static Parameter& from_handle(const Runtime& runtime, rtParaHandle handle);

    bool is_placeholder;
    size_t offset;
    size_t size;
    size_t data_offset;
    Tag tag;  // its address is the parameter's handle
};

class ArgsHandle {
public:
    // Resets the one handle of the calling thread. The bytes in its buffer stay as they are.
    static rtArgsHandle reset_for_thread(const Function& function);
    static void build_in(void* memory, const Function& function, void* buffer, size_t capacity);
    static ArgsHandle& from_handle(const Runtime& runtime, rtArgsHandle handle);

    static size_t handle_size(const Function& function);
    static size_t buffer_size(const Function& function, size_t user_size);

    rtParaHandle append(const void* value, size_t size);
    rtParaHandle append_placeholder();
    void* reserve_data(Runtime& runtime, Parameter& placeholder, size_t size);
    void update(const Parameter& parameter, const void* value, size_t size);
    void finalize(Runtime& runtime);
    LaunchArgs for_launch();

private:
    friend class ThreadHandle;

    ArgsHandle(const Function& function, void* buffer, size_t capacity, uint32_t max_parameters);

    Parameter* parameters() { return reinterpret_cast<Parameter*>(this + 1); }
    Parameter& add_parameter(bool is_placeholder, size_t size);
    size_t offset_for(size_t size) const;
    void add_overflow_slot(const Runtime& runtime);

    uint8_t* buffer_;
    size_t capacity_;
    size_t size_;
    uint32_t max_parameters_;
    uint32_t parameter_count_ = 0;
    // Copied from the function, which may be unloaded first.
    bool is_packed_;
    bool has_sync_slot_;
    bool needs_overflow_slot_;
    bool has_data_ = false;
    bool is_final_ = false;
    bool is_updating_ = false;
    [[maybe_unused]] uint8_t unused_[42] = {};
    Tag tag_;
};

}  // namespace sim
