#include "launch.h"

#include <errno.h>
#include <time.h>

#include "conversation.h"
#include "event.h"
#include "process.h"
#include "selection.h"
#include "services.h"

static void record(const struct call* call, const uint64_t* args, enum decision decision, int32_t status,
                   int32_t device) {
    enum trust trust = status == 0 ? TRUST_PROVEN : TRUST_NONE;
    if (decision == DECISION_ANNOUNCED) trust = TRUST_UNPROVEN;
    struct event event;
    event_from_call(&event, call, args, trust);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    event_add_word(&event, (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec);
    event_add_word(&event, (uint32_t)device);
    event.fields[FIELD_OUTCOME] = (uint64_t)decision << 32 | (uint32_t)status;
    event_commit(&event);
}

static uint64_t launch_and_dump(const struct slot* slot, const uint64_t* args, int32_t device) {
    const struct call* call = &slot->call;
    const uint64_t function = role_value(call, args, ROLE_FUNCTION);
    const int saved_errno = errno;
    record(call, args, DECISION_ANNOUNCED, 0, device);
    struct conversation talk;
    enum decision ruling = DECISION_UNREACHABLE;
    if (conversation_open(&talk, QUESTION_DUMP, function, role_value(call, args, ROLE_STREAM))) {
        ruling = conversation_obey(&talk);
    }

    const uint64_t result = call_original(slot, args);
    record(call, args, DECISION_SELECTED, (int32_t)result, device);

    if (ruling != DECISION_UNREACHABLE && conversation_resume(&talk)) conversation_obey(&talk);
    conversation_close(&talk);
    if (ruling == DECISION_OVER_BUDGET) selection_rule(function, ruling);
    errno = saved_errno;
    return result;
}

uint64_t launch_intercept(const struct slot* slot, const uint64_t* args) {
    const struct call* call = &slot->call;
    process_describe();
    const int32_t device = services_current_device();
    const enum decision decision = selection_decide(role_value(call, args, ROLE_FUNCTION), device);
    const bool selected = decision == DECISION_SELECTED;
    const uint64_t result = selected ? launch_and_dump(slot, args, device) : call_original(slot, args);
    if ((int32_t)result != 0) selection_undo(decision);
    if (!selected) record(call, args, decision, (int32_t)result, device);
    return result;
}
