#include "selection.h"

#include <errno.h>

#include "conversation.h"
#include "deferral.h"
#include "map.h"
#include "recovery.h"
#include "thread.h"

enum { REMEMBERED_PER_THREAD = 64 };

static struct map rulings;
// Changes whenever a ruling does, and so outdates what the threads remember. Never 0.
static _Atomic uint64_t generation = 1;
static _Atomic uint64_t matched;

// Spares a launch that is not selected the lock.
static _Thread_local struct remembered {
    uint64_t kernel;
    uint64_t generation;
    enum decision ruling;
} remembered[REMEMBERED_PER_THREAD];

void selection_rule(struct kernel kernel, enum decision ruling) {
    lock_state();
    uint64_t* entry = thread_is_left_behind() ? NULL : map_insert(&rulings, kernel_hash(kernel));
    if (entry) *entry = ruling;
    generation++;
    unlock_state();
}

static enum decision ruling_on(struct kernel kernel) {
    const uint64_t hash = kernel_hash(kernel);
    struct remembered* mine = &remembered[hash_word(0, hash) % REMEMBERED_PER_THREAD];
    if (mine->kernel == hash && mine->generation == generation) return mine->ruling;

    lock_state();
    const uint64_t* cached = map_find(&rulings, hash);
    enum decision ruling = cached ? (enum decision)(*cached) : DECISION_UNREACHABLE;
    if (cached) *mine = (struct remembered){hash, generation, ruling};
    unlock_state();
    if (cached) return ruling;

    const int saved_errno = errno;
    struct conversation talk;
    if (conversation_open(&talk, QUESTION_RULE, kernel, 0)) ruling = conversation_obey(&talk);
    conversation_close(&talk);
    // The next launch asks again. That is no wait: a dead msdump refuses at once, and a silent one is given
    // up.
    if (ruling != DECISION_UNREACHABLE) selection_rule(kernel, ruling);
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
    if (thread_is_left_behind()) return DECISION_UNREACHABLE;
    const uint64_t earlier = matched++;
    if (earlier < settings.skip) return DECISION_SKIPPED;
    return earlier - settings.skip < settings.count ? DECISION_SELECTED : DECISION_COUNT_REACHED;
}

void selection_undo(enum decision decision) {
    if (thread_is_left_behind()) return;
    if (decision == DECISION_SKIPPED || decision == DECISION_SELECTED || decision == DECISION_COUNT_REACHED) {
        matched--;
    }
}

void selection_forget_rulings(void) {
    lock_state();
    map_clear(&rulings);
    generation++;
    unlock_state();
}

void selection_forget_after_fork(void) {
    map_clear(&rulings);
    generation++;
    recovery_forget();
    deferral_forget_all();
    matched = 0;
}
