#include "selection.h"

#include <errno.h>

#include "conversation.h"
#include "map.h"
#include "process.h"
#include "recovery.h"

static struct map rulings;
static _Atomic uint64_t matched;

void selection_rule(struct kernel kernel, enum decision ruling) {
    lock_state();
    uint64_t* entry = process_left_behind() ? NULL : map_insert(&rulings, kernel_hash(kernel));
    if (entry) *entry = ruling;
    unlock_state();
}

static enum decision ruling_on(struct kernel kernel) {
    lock_state();
    const uint64_t* cached = map_find(&rulings, kernel_hash(kernel));
    enum decision ruling = cached ? (enum decision)(*cached) : DECISION_UNREACHABLE;
    unlock_state();
    if (cached) return ruling;

    const int saved_errno = errno;
    struct conversation talk;
    if (conversation_open(&talk, QUESTION_RULE, kernel, 0)) ruling = conversation_obey(&talk);
    conversation_close(&talk);
    selection_rule(kernel, ruling);
    errno = saved_errno;
    return ruling;
}

enum decision selection_decide(struct kernel kernel, int32_t device) {
    if (!settings.dumping) return DECISION_TRACE_MODE;
    if (settings.devices && ((uint32_t)device >= 64 || !(settings.devices >> device & 1))) {
        return DECISION_FILTERED;
    }
    const enum decision ruling = ruling_on(kernel);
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
    recovery_forget();
    matched = 0;
}
