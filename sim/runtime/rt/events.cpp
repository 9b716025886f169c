#include "runtime/core/runtime.h"

using namespace sim;

namespace {

// An event with one of these can be waited for before it is recorded.
constexpr uint32_t kEarlyWaitFlags = RT_EVENT_DDSYNC_NS | RT_EVENT_EXTERNAL;
constexpr uint32_t kWaitFlags = kEarlyWaitFlags | RT_EVENT_DDSYNC;
// The time of a mark behind the failure that stopped its stream. Those who wait for it go on.
constexpr Clock::time_point kNeverReached = Clock::time_point::max();

void create_event(Runtime& runtime, rtEvent_t* handle, uint32_t flags, bool is_extended) {
    require_pointers(handle);
    if (flags == RT_EVENT_MC2 || (flags == RT_EVENT_IPC && is_extended)) {
        fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "device-only and inter-process events are not simulated");
    }
    const bool is_combination = flags != 0 && (flags & ~(RT_EVENT_DEFAULT | RT_EVENT_DDSYNC_NS)) == 0;
    require(is_combination || (flags == RT_EVENT_EXTERNAL && !is_extended), "the event flags are not valid");
    auto event = std::make_shared<Event>();
    event->device = runtime.current_context().device;
    event->flags = flags;
    event->is_extended = is_extended;
    *handle = runtime.events.add(std::move(event));
}

std::shared_ptr<Event> event_for_streams(const Runtime& runtime, rtEvent_t handle) {
    std::shared_ptr<Event> event = runtime.events.get(handle);
    if ((event->flags & kWaitFlags) == 0)
        fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the event was made without the sync flag");
    return event;
}

std::shared_ptr<Event> event_for_host(const Runtime& runtime, rtEvent_t handle) {
    std::shared_ptr<Event> event = runtime.events.get(handle);
    if (event->flags == RT_EVENT_EXTERNAL)
        fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the host cannot observe an external event");
    if (event->captured.live_graph()) fail(ACL_ERROR_RT_EVENT_CAPTURED, "the event is being captured");
    return event;
}

// Null if there is nothing to wait for.
std::shared_ptr<Mark> mark_to_wait_for(Event& event) {
    if (event.is_extended || (event.latest && !event.latest_is_reset)) return event.latest;
    require((event.flags & kEarlyWaitFlags) != 0, "the event has not been recorded");
    if (!event.next) event.next = std::make_shared<Mark>();
    return event.next;
}

void require_extended(const Event& event) {
    if (!event.is_extended)
        fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "a capture takes only events from aclrtCreateEventExWithFlag");
}

void wait_in_capture(const Runtime& runtime, Stream& waiting, const Event& event) {
    require_extended(event);
    const std::shared_ptr<Graph> graph = event.captured.live_graph();
    if (!graph) {
        if (event.latest) fail(ACL_ERROR_RT_CAPTURE_DEPENDENCY, "the event was recorded outside the capture");
        return;
    }
    check_capturable(runtime, waiting);
    if (waiting.capture && waiting.capture != graph) {
        graph->status = waiting.capture->status = RT_STREAM_CAPTURE_STATUS_INVALIDATED;
        fail(ACL_ERROR_STREAM_CAPTURE_CONFLICT, "the event and the stream belong to different captures");
    }
    graph->extend(waiting);
    waiting.capture = graph;
    uint64_t& joined = graph->branches[event.captured.stream_id].joined_length;
    joined = std::max(joined, event.captured.length);
}

void synchronize_event(Runtime& runtime, rtEvent_t handle, int32_t timeout) {
    ++runtime.synchronize_count;
    const Clock::time_point deadline = deadline_after(timeout);
    const std::shared_ptr<Mark> mark = event_for_host(runtime, handle)->latest;
    if (mark && !runtime.wait(runtime.progress, deadline, [&] { return mark->has_value(); })) {
        fail(ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "the event was still pending when the timeout ran out");
    }
}

Clock::time_point time_of(const Event& event) {
    if (!event.latest) fail(ACL_ERROR_RT_INTERNAL_ERROR, "the event has not been recorded");
    const Mark mark = *event.latest;
    if ((event.flags & RT_EVENT_TIME_LINE) == 0 || !mark || *mark == kNeverReached) {
        fail(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
             "the event has not been reached, or was made without the timeline flag");
    }
    return *mark;
}

}  // namespace

rtError_t rtEventCreate(rtEvent_t* event) {
    return serve(__func__, [&](Runtime& runtime) { create_event(runtime, event, RT_EVENT_DEFAULT, false); });
}

rtError_t rtEventCreateWithFlag(rtEvent_t* event, uint32_t flag) {
    return serve(__func__, [&](Runtime& runtime) { create_event(runtime, event, flag, false); });
}

rtError_t rtEventCreateExWithFlag(rtEvent_t* event, uint32_t flag) {
    return serve(__func__, [&](Runtime& runtime) { create_event(runtime, event, flag, true); });
}

rtError_t rtEventDestroy(rtEvent_t event) {
    return serve(__func__, [&](Runtime& runtime) { runtime.events.remove(runtime.events.get(event).get()); });
}

rtError_t rtEventRecord(rtEvent_t event, rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Event> recorded = runtime.events.get(event);
        const std::shared_ptr<Stream> queue = runtime.stream_of_current_context(stream);
        if (queue->capture && recorded->flags == RT_EVENT_EXTERNAL) {
            queue->submit({[recorded](Stream&) { recorded->is_set = true; }, true});
            return;
        }
        if (queue->capture) {
            require_extended(*recorded);
            recorded->captured = {queue->capture, queue->id, queue->capture->extend(*queue)};
            return;
        }
        recorded->captured = {};
        const std::shared_ptr<Mark> mark = recorded->next ? recorded->next : std::make_shared<Mark>();
        const auto reach = [mark, recorded](Stream& running) {
            *mark = running.stopped_by() ? kNeverReached : Clock::now();
            recorded->is_set = true;
        };
        queue->submit({reach, true});
        recorded->latest = mark;
        recorded->latest_stream = queue;
        recorded->latest_is_reset = std::exchange(recorded->next_is_reset, false);
        recorded->next.reset();
    });
}

rtError_t rtEventReset(rtEvent_t event, rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Event> reset = event_for_streams(runtime, event);
        if (reset->is_extended) fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "an extended event needs no reset");
        const std::shared_ptr<Stream> queue = runtime.stream_of_current_context(stream);
        if (reset->flags == RT_EVENT_EXTERNAL)
            queue->submit({[reset](Stream&) { reset->is_set = false; }, true});
        if (queue->capture) return;
        // Behind an early wait, the reset undoes the recording that will end that wait.
        (reset->next ? reset->next_is_reset : reset->latest_is_reset) = true;
    });
}

rtError_t rtStreamWaitEvent(rtStream_t stream, rtEvent_t event) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Event> awaited = event_for_streams(runtime, event);
        const std::shared_ptr<Stream> waiting = runtime.stream_of_current_context(stream);
        if (waiting->capture && awaited->flags == RT_EVENT_EXTERNAL) {
            waiting->submit({[&runtime, awaited](Stream& stalled) {
                runtime.wait(runtime.progress, kNoDeadline,
                             [&] { return awaited->is_set || stalled.is_aborted(); });
            }});
            return;
        }
        if (waiting->capture || awaited->captured.live_graph())
            return wait_in_capture(runtime, *waiting, *awaited);
        const std::shared_ptr<Mark> mark = mark_to_wait_for(*awaited);
        if (!mark) return;
        waiting->submit({[&runtime, mark](Stream& stalled) {
            runtime.wait(runtime.progress, kNoDeadline,
                         [&] { return mark->has_value() || stalled.is_aborted(); });
        }});
    });
}

rtError_t rtEventSynchronize(rtEvent_t event) {
    return serve(__func__, [&](Runtime& runtime) { synchronize_event(runtime, event, -1); });
}

rtError_t rtEventSynchronizeWithTimeout(rtEvent_t event, int32_t timeout) {
    return serve(__func__, [&](Runtime& runtime) { synchronize_event(runtime, event, timeout); });
}

rtError_t rtEventQueryStatus(rtEvent_t event, rtEventStatus_t* status) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Event> queried = event_for_host(runtime, event);
        require_pointers(status);
        if (const std::shared_ptr<Stream> stream = queried->latest_stream.lock()) {
            if (const std::optional<Error> error = stream->stopped_by()) throw Error(*error);
        }
        const bool reached = queried->latest ? queried->latest->has_value() : queried->is_extended;
        *status = reached ? RT_EVENT_RECORDED : RT_EVENT_INIT;
    });
}

rtError_t rtEventGetTimeStamp(uint64_t* microseconds, rtEvent_t event) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(microseconds);
        const Clock::duration since_boot = time_of(*event_for_host(runtime, event)).time_since_epoch();
        *microseconds = std::chrono::duration_cast<std::chrono::microseconds>(since_boot).count();
    });
}

rtError_t rtEventElapsedTime(float* ms, rtEvent_t start, rtEvent_t end) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(ms);
        const Clock::time_point started = time_of(*event_for_host(runtime, start));
        *ms = std::chrono::duration<float, std::milli>(time_of(*event_for_host(runtime, end)) - started)
                  .count();
    });
}
