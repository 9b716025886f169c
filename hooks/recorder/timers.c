#include "timers.h"

#include <pthread.h>
#include <stdlib.h>

#include "event.h"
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
struct lane {
    struct lane* next;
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

static struct lane* _Atomic lanes;
static _Atomic uint64_t last_ticket;

static struct timer* timer_at(struct lane* lane, unsigned index) {
    return &lane->pending[(lane->first + index) % MAX_PENDING];
}

// After a fault, any question about the stream may fail. That could add to the thread's
// message, which cannot be undone. A launch of the program's that is accepted ends the doubt.
static bool is_in_doubt(const struct lane* lane) {
    return lane->was_refused || lane->failures_survived != failures_heard;
}

static int32_t ask_device(const struct lane* lane, enum service service, uint64_t first, uint64_t second) {
    const int32_t earlier = services_last_status();
    return stream_errors_tidy(lane->stream, earlier, services_ask_device(service, first, second));
}

static void put_back(struct lane* lane, uint64_t* event) {
    if (*event) lane->spare_events[lane->spare_count++] = *event;
    *event = 0;
}

// An event with only the timeline flag takes none of the device's limited event ids.
static bool record_event(struct lane* lane, uint64_t* event) {
    if (lane->spare_count) {
        *event = lane->spare_events[--lane->spare_count];
    } else {
        services_probe(SERVICE_CREATE_EVENT, (uint64_t)event, TIMELINE, 0, 0);
    }
    lane->was_refused = !*event || ask_device(lane, SERVICE_RECORD_EVENT, *event, lane->stream) != 0;
    return !lane->was_refused;
}

// False if the stream has not reached both events.
static bool journal_time(struct lane* lane, const struct timer* timer) {
    float milliseconds = 0;
    uint64_t start_us = 0;
    if (services_probe(SERVICE_ELAPSED_TIME, (uint64_t)&milliseconds, timer->start, timer->end, 0) != 0) {
        return false;
    }
    services_probe(SERVICE_EVENT_TIME, timer->start, (uint64_t)&start_us, 0, 0);
    // An event that a failed stream never reached still has the time of its previous use.
    if (!(milliseconds >= 0) || (start_us && start_us <= lane->last_start_us)) return true;
    lane->last_start_us = start_us;
    struct event event;
    event_begin(&event, NOTICE_TIMING);
    event_add_word(&event, timer->ticket);
    event_add_word(&event, (uint32_t)lane->device);
    event_add_word(&event, lane->stream);
    event_add_word(&event, timer->queued_ns);
    event_add_word(&event, start_us);
    event_add_word(&event, (uint64_t)(milliseconds * 1e6));
    event_commit(&event);
    return true;
}

static void drop_oldest(struct lane* lane) {
    put_back(lane, &timer_at(lane, 0)->start);
    put_back(lane, &timer_at(lane, 0)->end);
    lane->first++;
    lane->count--;
}

struct errand {
    struct lane* lane;
    uint64_t attachment;
};

// It asks for no event's status, since that would hand the fault's message to this thread.
static void* collect_reached(void* given) {
    const struct errand* errand = given;
    struct lane* lane = errand->lane;
    this_thread.attachment = errand->attachment;
    this_thread.busy = true;
    while (lane->count && journal_time(lane, timer_at(lane, 0))) drop_oldest(lane);
    return NULL;
}

static void collect(struct lane* lane) {
    while (lane->count && !is_in_doubt(lane)) {
        int32_t is_reached = 0;
        lane->was_refused =
            ask_device(lane, SERVICE_QUERY_EVENT, timer_at(lane, 0)->end, (uint64_t)&is_reached) != 0;
        if (lane->was_refused) break;
        if (!is_reached) return;
        journal_time(lane, timer_at(lane, 0));
        drop_oldest(lane);
    }
    if (lane->count)
        services_run_on_another_thread(collect_reached, &(struct errand){lane, this_thread.attachment});
}

static void close_lane(struct lane* lane) {
    collect(lane);
    while (lane->count) drop_oldest(lane);
    // The runtime frees them with the device.
    if (is_in_doubt(lane)) lane->spare_count = 0;
    while (lane->spare_count) {
        services_probe(SERVICE_DESTROY_EVENT, lane->spare_events[--lane->spare_count], 0, 0, 0);
    }
    lane->last_start_us = 0;
    lane->was_refused = false;
    lane->stream = 0;
}

static struct lane* find_lane(uint64_t stream) {
    struct lane* lane = lanes;
    while (lane && lane->stream != stream) lane = lane->next;
    return lane;
}

static struct lane* add_lane(void) {
    struct lane* lane = calloc(1, sizeof *lane);
    if (!lane) return NULL;
    pthread_mutex_init(&lane->mutex, NULL);
    lane->next = lanes;
    return lanes = lane;
}

static struct lane* claim_lane(uint64_t stream) {
    lock_state();
    struct lane* lane = find_lane(stream);
    if (!lane) lane = find_lane(0);
    if (!lane) lane = add_lane();
    if (lane) lane->stream = stream;
    unlock_state();
    return lane;
}

struct lane* timers_start(uint64_t stream, int32_t device) {
    stream = services_resolve_stream(stream);
    struct lane* lane = stream ? claim_lane(stream) : NULL;
    if (!lane) return NULL;
    pthread_mutex_lock(&lane->mutex);
    collect(lane);
    if (lane->stream == stream && lane->count < MAX_PENDING) {
        struct timer* timer = timer_at(lane, lane->count);
        timer->queued_ns = unix_time_ns();
        lane->failures_before_launch = failures_heard;
        if (is_in_doubt(lane) || record_event(lane, &timer->start)) {
            lane->device = device;
            services_probe(SERVICE_CURRENT_CONTEXT, (uint64_t)&lane->context, 0, 0, 0);
            return lane;
        }
        put_back(lane, &timer->start);
        // The stream may belong to another context, or be no stream at all.
        lane->was_refused = lane->count != 0;
        if (!lane->count) close_lane(lane);
    }
    pthread_mutex_unlock(&lane->mutex);
    return NULL;
}

uint64_t timers_stop(struct lane* lane) {
    struct timer* timer = timer_at(lane, lane->count);
    if (!timer->start) {
        lane->failures_survived = lane->failures_before_launch;
        lane->was_refused = false;
        return 0;
    }
    if (!record_event(lane, &timer->end)) return 0;
    lane->count++;
    return timer->ticket = ++last_ticket;
}

void timers_release(struct lane* lane) {
    if (lane->count < MAX_PENDING) {
        put_back(lane, &timer_at(lane, lane->count)->start);
        put_back(lane, &timer_at(lane, lane->count)->end);
    }
    pthread_mutex_unlock(&lane->mutex);
}

void timers_collect(void) {
    uint64_t context = 0;
    if (lanes) services_probe(SERVICE_CURRENT_CONTEXT, (uint64_t)&context, 0, 0, 0);
    for (struct lane* lane = lanes; lane; lane = lane->next) {
        // Its holder may be waiting for room in the stream, and collects at its next launch.
        if (pthread_mutex_trylock(&lane->mutex) != 0) continue;
        // Asking about another context's event could bring its fault message to the wrong thread.
        if (lane->context == context) collect(lane);
        pthread_mutex_unlock(&lane->mutex);
    }
}

void timers_close_stream(uint64_t stream) {
    struct lane* lane = stream ? find_lane(stream) : NULL;
    if (!lane) return;
    pthread_mutex_lock(&lane->mutex);
    if (lane->stream == stream) close_lane(lane);
    pthread_mutex_unlock(&lane->mutex);
}

void timers_tear_down(const struct call* call, const uint64_t* args) {
    for (struct lane* lane = lanes; lane; lane = lane->next) {
        pthread_mutex_lock(&lane->mutex);
        const bool survives =
            (has_role(call, ROLE_DEVICE) && (uint32_t)lane->device != role_value(call, args, ROLE_DEVICE)) ||
            (has_role(call, ROLE_CONTEXT) && lane->context != role_value(call, args, ROLE_CONTEXT));
        if (lane->stream && !survives) close_lane(lane);
        pthread_mutex_unlock(&lane->mutex);
    }
}

void timers_forget(void) { lanes = NULL; }
