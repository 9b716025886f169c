#include "selection.h"

#include <errno.h>

#include "conversation.h"
#include "map.h"
#include "process.h"

static struct map rulings;
static _Atomic uint64_t matched;

void selection_rule(uint64_t function, enum decision ruling) {
    lock_state();
    uint64_t* entry = process_left_behind() ? NULL : map_insert(&rulings, function);
    if (entry) *entry = ruling;
    unlock_state();
}

static enum decision ruling_on(uint64_t function) {
    lock_state();
    const uint64_t* cached = map_find(&rulings, function);
    enum decision ruling = cached ? (enum decision)(*cached) : DECISION_UNREACHABLE;
    unlock_state();
    if (cached) return ruling;

    const int saved_errno = errno;
    struct conversation talk;
    if (conversation_open(&talk, QUESTION_RULE, function, 0)) ruling = conversation_obey(&talk);
    conversation_close(&talk);
    selection_rule(function, ruling);
    errno = saved_errno;
    return ruling;
}

enum decision selection_decide(uint64_t function, int32_t device) {
    if (!settings.dumping) return DECISION_TRACE_MODE;
    if (settings.devices && ((uint32_t)device >= 64 || !(settings.devices >> device & 1))) {
        return DECISION_FILTERED;
    }
    const enum decision ruling = ruling_on(function);
    if (ruling != DECISION_SELECTED) return ruling;
    if (process_left_behind()) return DECISION_UNREACHABLE;
    const uint64_t earlier = matched++;
    if (earlier < settings.skip) return DECISION_SKIPPED;
    return earlier - settings.skip < settings.count ? DECISION_SELECTED : DECISION_COUNT_REACHED;
}

void selection_undo(enum decision decision) {
    if (process_left_behind()) return;
    if (decision == DECISION_SKIPPED || decision == DECISION_SELECTED || decision == DECISION_COUNT_REACHED) {
        matched--;
    }
}

void selection_forget_rulings(void) {
    lock_state();
    map_clear(&rulings);
    unlock_state();
}

void selection_forget_after_fork(void) {
    map_clear(&rulings);
    matched = 0;
}
