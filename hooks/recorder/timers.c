#include "timers.h"

#include <pthread.h>
#include <stdlib.h>

#include "journal.h"
#include "services.h"
#include "stream_errors.h"
#include "thread.h"

// A timed launch is three tasks, so this is more than a stream can have queued.
enum { MAX_PENDING = 1024 };
enum { TIMELINE = 0x8 };

struct timer {
    uint64_t start;
    uint64_t end;
    uint64_t ticket;
    uint64_t queued_ns;
};

// Never freed, so that the list can be walked without a lock. One with no stream is free for another.
struct timeline {
    struct timeline* next;
    _Atomic uint64_t stream;
    pthread_mutex_t mutex;
    uint64_t context;
    int32_t device;
    uint64_t last_start_us;
    // The failures that had been heard when the stream last proved to work, and when this launch began.
    unsigned failures_survived;
    unsigned failures_before_launch;
    bool was_refused;
    // A ring, oldest first, and behind its last entry the timer of the launch being made.
    struct timer pending[MAX_PENDING];
    unsigned first;
    unsigned count;
    uint64_t spare_events[2 * MAX_PENDING];
    unsigned spare_count;
};

static struct timeline* _Atomic timelines;
static _Atomic uint64_t last_ticket;

static struct timer* timer_at(struct timeline* timeline, unsigned index) {
    return &timeline->pending[(timeline->first + index) % MAX_PENDING];
}

// After a fault, any question about the stream may fail. That could add to the thread's
// message, which cannot be undone. A launch of the program's that is accepted ends the doubt.
static bool is_in_doubt(const struct timeline* timeline) {
    return timeline->was_refused || timeline->failures_survived != failures_heard;
}

static int32_t ask_device(const struct timeline* timeline, enum service service, uint64_t first,
                          uint64_t second) {
    const int32_t earlier = services_last_status();
    return stream_errors_tidy(timeline->stream, earlier, services_ask(service, first, second, 0));
}

static void put_back(struct timeline* timeline, uint64_t* event) {
    if (*event) timeline->spare_events[timeline->spare_count++] = *event;
    *event = 0;
}

// An event with only the timeline flag takes none of the device's limited event ids.
static bool record_event(struct timeline* timeline, uint64_t* event) {
    if (timeline->spare_count) {
        *event = timeline->spare_events[--timeline->spare_count];
    } else {
        services_probe(SERVICE_CREATE_EVENT, (uint64_t)event, TIMELINE, 0, 0);
    }
    timeline->was_refused =
        !*event || ask_device(timeline, SERVICE_RECORD_EVENT, *event, timeline->stream) != 0;
    return !timeline->was_refused;
}

// False if the stream has not reached both events.
static bool journal_time(struct timeline* timeline, const struct timer* timer) {
    float milliseconds = 0;
    uint64_t start_us = 0;
    if (services_probe(SERVICE_ELAPSED_TIME, (uint64_t)&milliseconds, timer->start, timer->end, 0) != 0) {
        return false;
    }
    services_probe(SERVICE_EVENT_TIME, timer->start, (uint64_t)&start_us, 0, 0);
    // An event that a failed stream never reached still has the time of its previous use.
    if (!(milliseconds >= 0) || (start_us && start_us <= timeline->last_start_us)) return true;
    timeline->last_start_us = start_us;
    const struct timing_notice notice = {.ticket = timer->ticket,
                                         .device = (uint32_t)timeline->device,
                                         .stream = timeline->stream,
                                         .queued_ns = timer->queued_ns,
                                         .start_us = start_us,
                                         .duration_ns = (uint64_t)(milliseconds * 1e6)};
    journal_append(TIMING_RECORD(notice));
    return true;
}

static void drop_oldest(struct timeline* timeline) {
    put_back(timeline, &timer_at(timeline, 0)->start);
    put_back(timeline, &timer_at(timeline, 0)->end);
    timeline->first++;
    timeline->count--;
}

struct errand {
    struct timeline* timeline;
    uint64_t attachment;
};

// It asks for no event's status, since that would hand the fault's message to this thread.
static void* collect_reached(void* given) {
    const struct errand* errand = given;
    struct timeline* timeline = errand->timeline;
    this_thread.attachment = errand->attachment;
    this_thread.busy = true;
    while (timeline->count && journal_time(timeline, timer_at(timeline, 0))) drop_oldest(timeline);
    return NULL;
}

static void collect(struct timeline* timeline) {
    while (timeline->count && !is_in_doubt(timeline)) {
        int32_t is_reached = 0;
        timeline->was_refused =
            ask_device(timeline, SERVICE_QUERY_EVENT, timer_at(timeline, 0)->end, (uint64_t)&is_reached) != 0;
        if (timeline->was_refused) break;
        if (!is_reached) return;
        journal_time(timeline, timer_at(timeline, 0));
        drop_oldest(timeline);
    }
    if (timeline->count)
        services_run_on_another_thread(collect_reached, &(struct errand){timeline, this_thread.attachment});
}

static void close_timeline(struct timeline* timeline) {
    collect(timeline);
    while (timeline->count) drop_oldest(timeline);
    // The runtime frees them with the device.
    if (is_in_doubt(timeline)) timeline->spare_count = 0;
    while (timeline->spare_count) {
        services_probe(SERVICE_DESTROY_EVENT, timeline->spare_events[--timeline->spare_count], 0, 0, 0);
    }
    timeline->last_start_us = 0;
    timeline->was_refused = false;
    timeline->stream = 0;
}

static struct timeline* find_timeline(uint64_t stream) {
    struct timeline* timeline = timelines;
    while (timeline && timeline->stream != stream) timeline = timeline->next;
    return timeline;
}

static struct timeline* add_timeline(void) {
    struct timeline* timeline = calloc(1, sizeof *timeline);
    if (!timeline) return NULL;
    pthread_mutex_init(&timeline->mutex, NULL);
    timeline->next = timelines;
    return timelines = timeline;
}

static struct timeline* claim_timeline(uint64_t stream) {
    lock_state();
    struct timeline* timeline = find_timeline(stream);
    if (!timeline) timeline = find_timeline(0);
    if (!timeline) timeline = add_timeline();
    if (timeline) timeline->stream = stream;
    unlock_state();
    return timeline;
}

struct timeline* timers_start(uint64_t stream, int32_t device) {
    stream = services_resolve_stream(stream);
    struct timeline* timeline = stream ? claim_timeline(stream) : NULL;
    if (!timeline) return NULL;
    pthread_mutex_lock(&timeline->mutex);
    collect(timeline);
    if (timeline->stream == stream && timeline->count < MAX_PENDING) {
        struct timer* timer = timer_at(timeline, timeline->count);
        timer->queued_ns = unix_time_ns();
        timeline->failures_before_launch = failures_heard;
        if (is_in_doubt(timeline) || record_event(timeline, &timer->start)) {
            timeline->device = device;
            services_probe(SERVICE_CURRENT_CONTEXT, (uint64_t)&timeline->context, 0, 0, 0);
            return timeline;
        }
        put_back(timeline, &timer->start);
        // The stream may belong to another context, or be no stream at all.
        timeline->was_refused = timeline->count != 0;
        if (!timeline->count) close_timeline(timeline);
    }
    pthread_mutex_unlock(&timeline->mutex);
    return NULL;
}

uint64_t timers_stop(struct timeline* timeline) {
    struct timer* timer = timer_at(timeline, timeline->count);
    if (!timer->start) {
        timeline->failures_survived = timeline->failures_before_launch;
        timeline->was_refused = false;
        return 0;
    }
    if (!record_event(timeline, &timer->end)) return 0;
    timeline->count++;
    return timer->ticket = ++last_ticket;
}

void timers_release(struct timeline* timeline) {
    if (timeline->count < MAX_PENDING) {
        put_back(timeline, &timer_at(timeline, timeline->count)->start);
        put_back(timeline, &timer_at(timeline, timeline->count)->end);
    }
    pthread_mutex_unlock(&timeline->mutex);
}

void timers_collect(void) {
    uint64_t context = 0;
    if (timelines) services_probe(SERVICE_CURRENT_CONTEXT, (uint64_t)&context, 0, 0, 0);
    for (struct timeline* timeline = timelines; timeline; timeline = timeline->next) {
        // Its holder may be waiting for room in the stream, and collects at its next launch.
        if (pthread_mutex_trylock(&timeline->mutex) != 0) continue;
        // Asking about another context's event could bring its fault message to the wrong thread.
        if (timeline->context == context) collect(timeline);
        pthread_mutex_unlock(&timeline->mutex);
    }
}

void timers_close_stream(uint64_t stream) {
    struct timeline* timeline = stream ? find_timeline(stream) : NULL;
    if (!timeline) return;
    pthread_mutex_lock(&timeline->mutex);
    if (timeline->stream == stream) close_timeline(timeline);
    pthread_mutex_unlock(&timeline->mutex);
}

void timers_tear_down(const struct call* call, const uint64_t* args) {
    for (struct timeline* timeline = timelines; timeline; timeline = timeline->next) {
        pthread_mutex_lock(&timeline->mutex);
        const bool survives =
            (has_role(call, ROLE_DEVICE) &&
             (uint32_t)timeline->device != role_value(call, args, ROLE_DEVICE)) ||
            (has_role(call, ROLE_CONTEXT) && timeline->context != role_value(call, args, ROLE_CONTEXT));
        if (timeline->stream && !survives) close_timeline(timeline);
        pthread_mutex_unlock(&timeline->mutex);
    }
}

void timers_forget(void) { timelines = NULL; }
