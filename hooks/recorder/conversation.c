#include "conversation.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "call_stack.h"
#include "channel.h"
#include "journal.h"
#include "pinning.h"
#include "services.h"
#include "slots.h"
#include "stream_errors.h"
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

static int64_t carry_out(struct conversation* talk, const struct instruction* instruction) {
    if (instruction->order == ORDER_PIN) return pinning_prepare();
    if (instruction->order == ORDER_PLAN_EXTENT) {
        const struct extent extent = {instruction->first, instruction->second, instruction->first};
        return plans_add_extent(&talk->plan, extent) ? 0 : REFUSAL_NO_STAGING;
    }
    if (instruction->order == ORDER_PLAN_ALLOCATION && talk->plan.count)
        talk->plan.extents[talk->plan.count - 1].allocation = instruction->first;
    if (instruction->order == ORDER_END_PLAN) {
        talk->plan.digest = instruction->first;
        talk->plan.reuse = (enum reuse)instruction->second;
    }
    if (instruction->order == ORDER_SEEK) talk->offset = instruction->first;
    if (instruction->order == ORDER_SYNC)
        return stream_errors_drain(talk->stream, (int32_t)instruction->first);
    if (instruction->order == ORDER_RANGE_START || instruction->order == ORDER_RANGE_SIZE) {
        uint64_t start = 0;
        uint64_t size = 0;
        services_probe(SERVICE_ADDRESS_RANGE, instruction->first, (uint64_t)&start, (uint64_t)&size, 0);
        return (int64_t)(instruction->order == ORDER_RANGE_START ? start : size);
    }
    if (instruction->order != ORDER_COPY && instruction->order != ORDER_CALL_STACK) return 0;
    char* place = take_staging(talk, instruction->second);
    if (!place) return REFUSAL_NO_STAGING;
    if (instruction->order == ORDER_CALL_STACK)
        return (int64_t)call_stack_describe(place, instruction->second);
    return services_copy_to_host(place, instruction->first, instruction->second);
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
        if (file >= 0 && orders->order == ORDER_PIN) {
            lock_state();
            slots_map(file, orders->first);
            unlock_state();
        } else if (file >= 0) {
            map_staging(talk, file);
        }
        if (orders->order == ORDER_PROCEED) return (enum decision)orders->first;

        int64_t results[MAX_ORDERS];
        size_t done = 0;
        for (bool failed = false; !failed && done < count; done++) {
            results[done] = carry_out(talk, &orders[done]);
            failed = results[done] != 0;
        }
        if (!channel_send(talk->channel, results, done * sizeof *results)) return DECISION_UNREACHABLE;
    }
}

void conversation_close(struct conversation* talk) {
    open_conversations--;
    free(talk->plan.extents);
    if (talk->channel >= 0) close(talk->channel);
}
