// All state of the runtime, under one lock. The lock is released for every wait, copy and kernel.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/core/binary.h"
#include "runtime/core/device_memory.h"
#include "runtime/core/error.h"
#include "runtime/core/graph.h"
#include "runtime/core/memory_objects.h"
#include "runtime/core/stream.h"

namespace sim {

// A handle is the address of its object, but is never dereferenced before it has been found here.
template <typename Object>
class Handles {
public:
    explicit Handles(const char* kind) : kind_(kind) {}

    void* add(std::shared_ptr<Object> object) {
        void* handle = object.get();
        objects_.emplace(handle, std::move(object));
        return handle;
    }

    std::shared_ptr<Object> get(const void* handle) const {
        if (handle == nullptr) fail(ACL_ERROR_RT_PARAM_INVALID, "the %s handle is null", kind_);
        const auto found = objects_.find(handle);
        if (found == objects_.end())
            fail(ACL_ERROR_RT_INVALID_HANDLE, "%p is not a live %s handle", handle, kind_);
        return found->second;
    }

    bool contains(const void* handle) const { return objects_.count(handle) != 0; }
    void remove(const void* handle) { objects_.erase(handle); }

    template <typename Predicate>
    std::vector<std::shared_ptr<Object>> select(Predicate matches) const {
        std::vector<std::shared_ptr<Object>> selected;
        for (const auto& entry : objects_) {
            if (matches(*entry.second)) selected.push_back(entry.second);
        }
        return selected;
    }

    template <typename Predicate>
    void remove_if(Predicate matches) {
        for (const auto& object : select(matches)) remove(object.get());
    }

    auto begin() const { return objects_.begin(); }
    auto end() const { return objects_.end(); }

private:
    const char* kind_;
    std::map<const void*, std::shared_ptr<Object>> objects_;
};

struct Context {
    uint64_t id;  // unlike the handle, never used twice
    int32_t device;
    std::shared_ptr<Stream> default_stream;
    std::unique_ptr<DeviceBlock> overflow_status;
};

struct Device {
    static constexpr uint32_t kSyncAreaSize = 4096;

    std::shared_ptr<Context> primary_context;
    int primary_users = 0;
    std::unique_ptr<DeviceBlock> sync_area;
};

// One recording of an event. It has a time once its stream has reached it.
using Mark = std::optional<Clock::time_point>;

struct Event {
    int32_t device = 0;
    uint32_t flags = 0;
    bool is_extended = false;
    std::shared_ptr<Mark> latest;
    std::weak_ptr<Stream> latest_stream;
    bool latest_is_reset = false;
    // The recording still to come, if a stream already waits for it.
    std::shared_ptr<Mark> next;
    bool next_is_reset = false;
    CapturedMark captured;
    // What graphs see of an external event.
    bool is_set = false;
};

struct Notify {
    int32_t device = 0;
    bool is_set = false;
};

struct PinnedBlock {
    std::shared_ptr<void> memory;  // shared with the copies that are under way
    uint64_t size;
};

// What the rtCreateLaunchArgs family builds in the caller's memory: addresses first, then host data.
struct LaunchArgsBuilder {
    uint8_t* block;
    uint32_t size;
    uint32_t data_start;
    size_t max_placeholders;
    uint32_t next_slot;
    uint32_t next_data;
    std::vector<rtPlaceHolderInfo_t> placeholders;
};

template <typename Map, typename Predicate>
void erase_where(Map& map, Predicate matches) {
    for (auto entry = map.begin(); entry != map.end();)
        entry = matches(entry->second) ? map.erase(entry) : std::next(entry);
}

class Runtime {
public:
    // Never destroyed, since calls may come from static destructors. A forked child gets a new one.
    static Runtime& instance();

    class Unlocked {
    public:
        explicit Unlocked(Runtime& runtime) : mutex_(runtime.mutex) { mutex_.unlock(); }
        ~Unlocked() { mutex_.lock(); }

    private:
        std::mutex& mutex_;
    };

    // False if the deadline came first.
    template <typename Predicate>
    bool wait(std::condition_variable& change, Clock::time_point deadline, Predicate is_done) {
        std::unique_lock<std::mutex> lock(mutex, std::adopt_lock);
        // Before glibc 2.30 a deadline is moved to another clock, where the latest one overflows.
        if (deadline == kNoDeadline) change.wait(lock, is_done);
        const bool done = deadline == kNoDeadline || change.wait_until(lock, deadline, is_done);
        lock.release();
        return done;
    }

    DeviceMemory& memory();
    bool is_device_address(const void* pointer) const {
        return memory_ && memory_->is_device_address(address_of(pointer));
    }
    const Allocation* find_allocation(const void* pointer) const {
        return memory_ ? memory_->find(address_of(pointer)) : nullptr;
    }
    const PinnedBlock* find_pinned(const void* pointer) const;
    const HostRange* find_registered(const void* pointer) const;
    void reconcile_host_ranges();

    Device& device(int32_t id);
    std::shared_ptr<Context> create_context(int32_t device_id);
    void destroy_context(const std::shared_ptr<Context>& context, bool force);
    void make_current(const Context& context);
    // Null if the calling thread has none.
    Context* find_current_context() const;
    Context& current_context() const;

    int32_t new_stream_id() { return streams_made_++; }
    std::shared_ptr<Stream> create_stream(const Context& context, uint32_t flags);
    // Null stands for the default stream of the current context.
    std::shared_ptr<Stream> any_stream(rtStream_t handle) const;
    std::shared_ptr<Stream> stream_of_current_context(rtStream_t handle) const;
    std::vector<std::shared_ptr<Stream>> streams_of(const Context& context) const;

    // Its conditional graphs, task groups and conditions end with it.
    void remove_graph(const Graph& graph);

    rtBinHandle publish(const std::shared_ptr<Binary>& binary);
    void unload(rtBinHandle handle);
    const DeviceBlock& copy_to_current_device(Binary& binary);

    std::mutex mutex;
    // Signalled whenever a stream finishes a task or is aborted.
    std::condition_variable progress;
    const std::vector<std::string> environment;
    enum class Phase { kFresh, kInitialized, kFinalized } phase = Phase::kFresh;
    Handles<Context> contexts{"context"};
    Handles<Stream> streams{"stream"};
    Handles<Event> events{"event"};
    Handles<Notify> notifies{"notify"};
    Handles<Graph> graphs{"model"};
    Handles<TaskGroup> task_groups{"task group"};
    Handles<Condition> conditions{"condition"};
    Handles<Binary> binaries{"binary"};
    Handles<Function> functions{"function"};
    Handles<LaunchArgsBuilder> launch_args{"launch args"};
    // By the host addresses that rtFunctionRegister and rtRegisterFuncSymbol were given.
    std::map<const void*, std::shared_ptr<Function>> stubs;
    std::map<const void*, std::shared_ptr<Function>> symbols;
    std::map<uint64_t, PinnedBlock> pinned_blocks;
    std::map<uint64_t, HostRange> host_ranges;
    std::map<uint64_t, Reservation> reservations;
    Handles<PhysicalMemory> physical_handles{"physical memory"};
    std::map<uint64_t, std::shared_ptr<PhysicalMemory>> mappings;
    Handles<Pool> pools{"memory pool"};
    std::map<std::string, IpcExport> ipc_exports;
    std::map<std::string, aclrtExceptionInfoCallback> failure_callbacks;
    uint64_t synchronize_count = 0;

private:
    Runtime();
    void release_device(int32_t id);

    std::unique_ptr<DeviceMemory> memory_;
    Device devices_[kDeviceCount];
    int32_t streams_made_ = 0;
};

// The frame of every rt function: runs `body` under the lock and turns its failure into a status.
template <typename Body>
rtError_t serve(const char* call, const Body& body) {
    try {
        Runtime& runtime = Runtime::instance();
        const std::lock_guard<std::mutex> lock(runtime.mutex);
        body(runtime);
        return RT_ERROR_NONE;
    } catch (const std::exception&) {
        return report_current_error(call);
    }
}

}  // namespace sim
