#include "conversation.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "call_stack.h"
#include "channel.h"
#include "journal.h"
#include "process.h"
#include "services.h"
#include "snapshots.h"

enum { SILENCE_LIMIT_SECONDS = 60 };

// Once Python has kept us waiting in vain, no launch waits for it again.
static atomic_bool given_up;

void conversation_forget_silence(void) { given_up = false; }

static bool send_request(const struct conversation* talk, enum question question, struct kernel kernel) {
    struct request request = {.question = question, .thread = process_thread_id(), .kernel = kernel};
    lock_state();
    request.journal = journal_id();
    request.position = journal_position();
    const bool left_behind = process_left_behind();
    unlock_state();
    return !left_behind && channel_send(talk->channel, &request, sizeof request);
}

bool conversation_open(struct conversation* talk, enum question question, struct kernel kernel,
                       uint64_t stream) {
    *talk = (struct conversation){.channel = -1, .stream = stream};
    if (given_up || !journal_working) return false;
    talk->channel = channel_open(settings.dumper_name, SILENCE_LIMIT_SECONDS, NULL);
    return talk->channel >= 0 && send_request(talk, question, kernel);
}

bool conversation_resume(struct conversation* talk) {
    return send_request(talk, QUESTION_DUMP, (struct kernel){0, 0});
}

static void map_staging(struct conversation* talk, int file) {
    void* memory = mmap(NULL, settings.staging_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED) talk->staging = memory;
    close(file);
}

static int64_t carry_out(struct conversation* talk, const struct instruction* instruction) {
    if (instruction->order == ORDER_PIN) return snapshots_pin();
    if (instruction->order == ORDER_MARK) return snapshots_mark(talk->stream, instruction->first);
    if (instruction->order == ORDER_SEEK) talk->snapshot_offset = instruction->first;
    if (instruction->order == ORDER_SNAPSHOT) {
        const uint64_t offset = talk->snapshot_offset;
        talk->snapshot_offset += instruction->second;
        return snapshots_queue(talk->stream, offset, instruction->first, instruction->second);
    }
    if (instruction->order == ORDER_SYNC)
        return services_drain_stream(talk->stream, (int32_t)instruction->first);
    if (instruction->order == ORDER_RANGE_START || instruction->order == ORDER_RANGE_SIZE) {
        uint64_t start = 0;
        uint64_t size = 0;
        services_probe(SERVICE_ADDRESS_RANGE, instruction->first, (uint64_t)&start, (uint64_t)&size, 0);
        return (int64_t)(instruction->order == ORDER_RANGE_START ? start : size);
    }
    if (instruction->order == ORDER_CALL_STACK && talk->staging) {
        return (int64_t)call_stack_describe(talk->staging, settings.staging_size);
    }
    if (instruction->order != ORDER_COPY) return 0;
    if (!talk->staging || instruction->second > settings.staging_size) return REFUSAL_NO_STAGING;
    return services_copy_to_host(talk->staging, instruction->first, instruction->second);
}

enum decision conversation_obey(struct conversation* talk) {
    for (;;) {
        struct instruction instruction;
        int staging_file = -1;
        errno = 0;
        if (!channel_receive(talk->channel, &instruction, sizeof instruction,
                             talk->staging ? NULL : &staging_file)) {
            if (errno == EAGAIN && !process_left_behind()) given_up = true;
            return DECISION_UNREACHABLE;
        }
        if (staging_file >= 0 && instruction.order == ORDER_PIN) {
            snapshots_map(staging_file, instruction.first);
        } else if (staging_file >= 0) {
            map_staging(talk, staging_file);
        }
        if (instruction.order == ORDER_PROCEED) return (enum decision)instruction.first;
        const int64_t result = carry_out(talk, &instruction);
        if (!channel_send(talk->channel, &result, sizeof result)) return DECISION_UNREACHABLE;
    }
}

void conversation_close(struct conversation* talk) {
    if (talk->staging) munmap(talk->staging, settings.staging_size);
    if (talk->channel >= 0) close(talk->channel);
}
