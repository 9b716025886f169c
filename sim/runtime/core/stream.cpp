#include "runtime/core/stream.h"

#include <csignal>
#include <thread>

#include "runtime/core/failures.h"
#include "runtime/core/runtime.h"

namespace sim {
namespace {

// A device queue is finite too. Without a bound, a fast producer would fill the RAM with argument blocks.
constexpr size_t kQueueDepth = 2048;
// The messages of later failures are dropped.
constexpr size_t kMaxMessageSize = 4096;

// A thread made in this scope never takes a signal that is meant for the program.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &previous_);
    }
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

private:
    sigset_t previous_{};
};

}  // namespace

Clock::time_point deadline_after(int32_t timeout) {
    require(timeout == -1 || timeout > 0, "a timeout must be -1 or a positive number of milliseconds");
    return timeout == -1 ? kNoDeadline : Clock::now() + std::chrono::milliseconds(timeout);
}

uint64_t Stream::submit(Task task) {
    graph_of_last_task() = updated_group ? updated_group->graph : capture;
    if (updated_group) {
        updated_group->replace_next(std::move(task));
        return finished_;
    }
    if (capture) {
        const auto length = static_cast<uint32_t>(capture->extend(*this));
        std::optional<uint32_t>& inner_id = capture->branches[id].inner_stream_id;
        if (!inner_id) inner_id = runtime_.new_stream_id();
        capture->tasks.push_back(open_group ? open_group->add(std::move(task)) : std::move(task));
        last_task = capture->tasks.back().name = {*inner_id, length};
        return finished_;
    }
    if ((flags & RT_STREAM_PERSISTENT) != 0) {
        if (const std::shared_ptr<Graph> owner = model.lock()) {
            last_task =
                task.name = {static_cast<uint32_t>(id), static_cast<uint32_t>(owner->tasks.size() + 1)};
            owner->tasks.push_back(std::move(task));
        }
        return finished_;
    }
    // Waiting for half of the queue saves a wake-up for each task.
    if (tasks_.size() >= kQueueDepth) wait_for(submitted_ - kQueueDepth / 2, kNoDeadline);
    if (closed_) fail(ACL_ERROR_RT_INVALID_HANDLE, "stream %d has been destroyed", id);
    if (stops_on_failure_ && error_) throw Error(*error_);
    if (!has_thread_) start_thread();
    last_task = task.name = {static_cast<uint32_t>(id), static_cast<uint32_t>(++submitted_)};
    tasks_.push_back(std::move(task));
    has_work_.notify_one();
    return submitted_;
}

void Stream::refuse_if_capturing() const {
    if (capture) fail(ACL_ERROR_RT_STREAM_CAPTURED, "stream %d is being captured", id);
}

bool Stream::wait_for(uint64_t ticket, Clock::time_point deadline) {
    return runtime_.wait(runtime_.progress, deadline, [&] { return finished_ >= ticket; });
}

void Stream::drain(Clock::time_point deadline) {
    if ((flags & (RT_STREAM_PERSISTENT | RT_STREAM_CPU_SCHEDULE | RT_STREAM_CP_PROCESS_USE)) != 0) return;
    if (!wait_for(submitted_, deadline)) {
        fail(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "stream %d was still busy when the timeout ran out", id);
    }
}

std::optional<Error> Stream::take_error() {
    if (overflow_ != RT_ERROR_NONE) {
        error_.reset();
        return Error(std::exchange(overflow_, RT_ERROR_NONE), "a kernel overflowed");
    }
    if (!stops_on_failure_ || !error_) return std::exchange(error_, std::nullopt);
    if (!std::exchange(has_told_message_, true)) return error_;
    return Error(error_->status(), "the stream has stopped on a failure");
}

void Stream::stop_on_failure(bool stop) {
    if (stops_on_failure_ && !stop) {
        fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "a stream that stops on failure cannot be set to continue");
    }
    stops_on_failure_ = stop;
}

void Stream::abort() {
    aborted_ = true;
    device_process_.kill();
    runtime_.progress.notify_all();
}

void Stream::close() {
    closed_ = true;
    has_work_.notify_one();
    wait_for(submitted_, kNoDeadline);
    device_process_.disconnect();
}

void Stream::start_thread() {
    const SignalsBlocked blocked;
    // Detached, so that the process can exit in the middle of a kernel.
    std::thread([self = shared_from_this()] { self->work(); }).detach();
    has_thread_ = true;
}

void Stream::work() {
    pthread_setname_np(pthread_self(), "sim-stream");
    const std::lock_guard<std::mutex> lock(runtime_.mutex);
    for (;;) {
        runtime_.wait(has_work_, kNoDeadline, [&] { return closed_ || !tasks_.empty(); });
        if (tasks_.empty()) return;
        run_next();
        ++finished_;
        runtime_.progress.notify_all();
    }
}

void Stream::run_graph(const std::vector<Task>& tasks) {
    std::exception_ptr failure;
    // By number and as a copy, since a model can gain tasks while one of them has released the lock.
    for (size_t index = 0; index < tasks.size(); ++index) {
        const Task task = tasks[index];  // NOLINT(performance-unnecessary-copy-initialization)
        if ((failure || is_stopped()) && !task.is_signal) continue;
        running_ = task.name;
        try {
            task.run(*this);
        } catch (const std::exception&) {
            failure = std::current_exception();
        }
        runtime_.progress.notify_all();
    }
    if (failure) std::rethrow_exception(failure);
}

void Stream::run_next() {
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    if (is_stopped() && !task.is_signal) return;
    running_ = task.name;
    try {
        task.run(*this);
    } catch (const std::exception&) {
        const Error latest = current_error();
        std::string message = error_ ? error_->what() : "";
        if (message.size() < kMaxMessageSize) message += (error_ ? "\n" : "") + std::string(latest.what());
        error_ = Error(latest.status(), message);
        overflow_ = RT_ERROR_NONE;
    }
}

}  // namespace sim
