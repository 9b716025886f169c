#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "runtime/core/device_process.h"
#include "runtime/core/error.h"
#include "runtime/core/failures.h"

namespace sim {

class Runtime;
struct Graph;
struct TaskGroup;

using Clock = std::chrono::steady_clock;
constexpr Clock::time_point kNoDeadline = Clock::time_point::max();

// From a timeout of the API: milliseconds, or -1 for none.
Clock::time_point deadline_after(int32_t timeout);

// A queue of tasks that one thread runs in order.
class Stream : public std::enable_shared_from_this<Stream> {
public:
    struct Task {
        // Called with the runtime's lock held. What it throws becomes the error of the stream.
        // A captured task runs on another stream than the one it was given to.
        std::function<void(Stream&)> run;
        // Others may be waiting for it, so it runs even on a stream that has stopped.
        bool is_signal = false;
        bool runs_on_ai_core = false;
        // A task of a graph keeps it in every execution.
        TaskName name = {};
    };

    Stream(Runtime& runtime, uint64_t context_id, int32_t id, uint32_t flags)
        : context_id(context_id), id(id), flags(flags), runtime_(runtime) {}

    // Blocks while the queue is full. Returns a ticket for `wait_for`. A capture, an update or a
    // model takes the task instead.
    uint64_t submit(Task task);
    bool wait_for(uint64_t ticket, Clock::time_point deadline);
    // Waits for what has been submitted, unless this is a kind of stream that the host cannot wait for.
    void drain(Clock::time_point deadline);
    // The latest status since the last call, with the messages of all failures. A stream that has stopped
    // keeps its status for good, but hands its message out only once.
    std::optional<Error> take_error();
    // The stream goes on, even if it stops on failure.
    void note_overflow(rtError_t status) { overflow_ = status; }
    void stop_on_failure(bool stop);
    bool stops_on_failure() const { return stops_on_failure_; }
    // The failure that it has stopped on, if any.
    std::optional<Error> stopped_by() const { return stops_on_failure_ ? error_ : std::nullopt; }
    // Ends the running kernel and drops the tasks behind it.
    void abort();
    // Waits for the queue to empty, and ends the thread and the device process.
    void close();

    void refuse_if_capturing() const;
    bool is_idle() const { return finished_ == submitted_; }
    TaskName running_task() const { return running_; }
    // For a task of this stream that runs a graph. A failure ends the graph, and then that task.
    void run_graph(const std::vector<Task>& tasks);
    bool is_aborted() const { return aborted_; }
    DeviceProcess& device_process() { return device_process_; }

    const uint64_t context_id;
    const int32_t id;
    const uint32_t flags;
    bool detects_overflow = false;
    // A capture that begins here takes this over.
    bool wants_operator_records = false;
    uint32_t tag = 0;
    uint32_t priority = 0;
    std::shared_ptr<Graph> capture;
    // The group that it is filling during a capture, and the one whose tasks it is replacing outside one.
    std::shared_ptr<TaskGroup> open_group;
    std::shared_ptr<TaskGroup> updated_group;
    std::weak_ptr<Graph> model;

private:
    void start_thread();
    void work();
    void run_next();
    bool is_stopped() const { return aborted_ || (stops_on_failure_ && error_); }

    Runtime& runtime_;
    DeviceProcess device_process_;
    std::deque<Task> tasks_;
    std::condition_variable has_work_;
    uint64_t submitted_ = 0;
    uint64_t finished_ = 0;
    TaskName running_;
    std::optional<Error> error_;
    // Later than `error_`, if it is set.
    rtError_t overflow_ = RT_ERROR_NONE;
    bool has_told_message_ = false;
    bool stops_on_failure_ = false;
    bool has_thread_ = false;
    bool aborted_ = false;
    bool closed_ = false;
};

}  // namespace sim
