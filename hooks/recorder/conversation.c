#include "conversation.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "allocations.h"
#include "channel.h"
#include "graphs.h"
#include "journal.h"
#include "pinning.h"
#include "ring.h"
#include "stream_errors.h"
#include "task_groups.h"
#include "thread.h"

enum { SILENCE_LIMIT_SECONDS = 60, AWAKE_NS = 500000 };

// Once Python has kept us waiting in vain, no launch waits for it again.
static atomic_bool given_up;

// Mapping it for each launch would cost more than the copies. Guarded by the state lock.
static struct {
    char* memory;
    uint64_t size;
    uint64_t attachment;
} staging;
static atomic_int open_conversations;

void conversation_forget_silence(void) { given_up = false; }

static char* current_staging(void) {
    return staging.attachment == this_thread.attachment ? staging.memory : NULL;
}

static bool send_request(struct conversation* talk, enum question question, struct kernel kernel) {
    struct request request = {.question = question, .thread = thread_id(), .kernel = kernel};
    lock_state();
    request.journal = journal_id();
    request.position = journal_position();
    talk->staging = current_staging();
    const bool left_behind = thread_is_left_behind();
    unlock_state();
    request.has_staging = talk->staging != NULL;
    return !left_behind && channel_send(talk->channel, &request, sizeof request);
}

bool conversation_open(struct conversation* talk, enum question question, struct kernel kernel,
                       uint64_t stream) {
    *talk = (struct conversation){.channel = -1, .stream = stream};
    open_conversations++;
    if (given_up || !journal_working) return false;
    errno = 0;
    talk->channel = channel_open(settings.dumper_name, SILENCE_LIMIT_SECONDS, NULL);
    if (talk->channel < 0 && errno == EAGAIN && !thread_is_left_behind()) given_up = true;
    return talk->channel >= 0 && send_request(talk, question, kernel);
}

bool conversation_resume(struct conversation* talk) {
    return send_request(talk, QUESTION_DUMP, (struct kernel){0, 0});
}

static void map_staging(struct conversation* talk, int file) {
    lock_state();
    if (!current_staging() && !thread_is_left_behind()) {
        // A thread that an earlier attach left behind may still be copying into that one's memory.
        if (staging.memory && open_conversations == 1) munmap(staging.memory, staging.size);
        staging.size = settings.staging_size;
        staging.attachment = this_thread.attachment;
        void* memory = mmap(NULL, staging.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        staging.memory = memory == MAP_FAILED ? NULL : memory;
        if (staging.memory) madvise(memory, staging.size, MADV_DONTDUMP);
    }
    talk->staging = current_staging();
    unlock_state();
    close(file);
}

// Null unless that many bytes fit.
static char* take_staging(struct conversation* talk, uint64_t size) {
    const uint64_t offset = talk->offset;
    if (!talk->staging || offset > settings.staging_size || size > settings.staging_size - offset)
        return NULL;
    talk->offset += size;
    return talk->staging + offset;
}

static int64_t outcome_of(const struct snapshot* snapshot) {
    if (snapshot->decision == DECISION_COPY_FAILED) return (int64_t)snapshot->detail;
    return snapshot->decision == DECISION_COPIED ? 0 : REFUSAL_RING_FULL;
}

static int64_t copy_by_terms(struct conversation* talk, const struct instruction* given) {
    struct launch_reader* launch = talk->reader;
    lock_state();
    rules_read(&launch->reading, launch->function, &launch->arguments, launch->sizes);
    if (ring_is_of_this_attachment())
        rules_learn(&launch->reading, talk->terms, (enum reuse)given->first, given->second, given->third);
    unlock_state();
    snapshots_begin(talk->snapshot, &launch->reading, &talk->terms);
    return outcome_of(talk->snapshot);
}

static int64_t record_copies(struct conversation* talk) {
    struct snapshot* snapshot = talk->snapshot;
    // An attach may have missed the start of a task group, and a copy inside that would fail the capture.
    if (snapshot->decision == DECISION_IN_GRAPH && open_graph_captures <= 0) return REFUSAL_UNSEEN_CAPTURE;
    if (!task_groups_end_part(talk->stream)) return REFUSAL_GRAPH_CAPTURE;
    snapshot->terms = talk->terms;
    return graphs_begin_kernel(snapshot->graph, talk->stream, talk->terms, &snapshot->detail);
}

// An entry with no launch, whose marks tell when the stream has done its earlier work.
static int64_t mark_stream(struct conversation* talk) {
    struct snapshot snapshot = {talk->stream, DECISION_SELECTED, .detail = 0};
    snapshots_begin(&snapshot, &talk->reader->reading, &(struct terms){0});
    snapshots_end(&snapshot, true);
    snapshots_publish(&snapshot);
    return snapshot.decision == DECISION_COPIED ? (int64_t)snapshot.detail : 0;
}

static int64_t fill_staging(struct conversation* talk, const struct instruction* given) {
    char* place = take_staging(talk, given->second);
    if (!place) return REFUSAL_NO_MEMORY;
    return services_copy((uint64_t)place, given->first, given->second, DEVICE_TO_HOST);
}

static int64_t carry_out(struct conversation* talk, const struct instruction* given, int file) {
    switch (given->order) {
        case ORDER_PIN:
            return pinning_prepare(file, given->first);
        case ORDER_ALLOCATION:
            allocations_add((struct allocation){given->first, given->second, .is_hearsay = true});
            return 0;
        case ORDER_TERM: {
            const struct term term = {given->first, given->second, given->third >> 1, given->third & 1};
            return rules_add_term(&talk->terms, term) ? 0 : REFUSAL_NO_MEMORY;
        }
        case ORDER_QUEUE_COPIES:
            return copy_by_terms(talk, given);
        case ORDER_RECORD_COPIES:
            return record_copies(talk);
        case ORDER_MARK_STREAM:
            return mark_stream(talk);
        case ORDER_SYNC:
            return stream_errors_drain(talk->stream, (int32_t)given->first);
        case ORDER_RANGE_START:
        case ORDER_RANGE_SIZE: {
            uint64_t start = 0;
            uint64_t size = 0;
            services_probe(SERVICE_ADDRESS_RANGE, given->first, (uint64_t)&start, (uint64_t)&size, 0);
            return (int64_t)(given->order == ORDER_RANGE_START ? start : size);
        }
        case ORDER_SEEK:
            talk->offset = given->first;
            return 0;
        case ORDER_COPY:
            return fill_staging(talk, given);
        default:
            return 0;
    }
}

// For a small launch, going to sleep and being woken takes longer than Python does.
static void stay_awake_for_orders(int channel) {
    const uint64_t start = unix_time_ns();
    struct pollfd orders = {.fd = channel, .events = POLLIN};
    while (poll(&orders, 1, 0) == 0 && unix_time_ns() - start < AWAKE_NS) sched_yield();
}

enum decision conversation_obey(struct conversation* talk) {
    for (;;) {
        struct instruction orders[MAX_ORDERS];
        int file = -1;
        stay_awake_for_orders(talk->channel);
        errno = 0;
        const size_t count =
            channel_receive_up_to(talk->channel, orders, sizeof orders, &file) / sizeof *orders;
        if (count == 0) {
            if (errno == EAGAIN && !thread_is_left_behind()) given_up = true;
            return DECISION_UNREACHABLE;
        }
        if (file >= 0 && orders->order != ORDER_PIN) map_staging(talk, file);
        if (orders->order == ORDER_PROCEED) {
            talk->resumes = orders->second;
            return (enum decision)orders->first;
        }

        int64_t results[MAX_ORDERS];
        size_t done = 0;
        for (bool failed = false; !failed && done < count; done++) {
            results[done] = carry_out(talk, &orders[done], done == 0 ? file : -1);
            failed = results[done] != 0;
        }
        if (!channel_send(talk->channel, results, done * sizeof *results)) return DECISION_UNREACHABLE;
    }
}

void conversation_close(struct conversation* talk) {
    open_conversations--;
    free(talk->terms.items);
    if (talk->channel >= 0) close(talk->channel);
}
