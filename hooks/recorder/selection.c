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

// A function may be selected in the aclnn calls of one name, and not in others.
static uint64_t ruling_key(struct kernel kernel, enum question question) {
    return hash_word(kernel_hash(kernel) + this_thread.call_key, question);
}

static void remember(uint64_t hash, enum decision ruling) {
    lock_state();
    uint64_t* entry = thread_is_left_behind() ? NULL : map_insert(&rulings, hash);
    if (entry) *entry = ruling;
    generation++;
    unlock_state();
}

void selection_set_ruling(struct kernel kernel, enum decision ruling) {
    remember(ruling_key(kernel, QUESTION_RULING), ruling);
}

static enum decision ruling_on(struct kernel kernel, enum question question) {
    const uint64_t hash = ruling_key(kernel, question);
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
    if (conversation_open(&talk, question, kernel, 0)) ruling = conversation_obey(&talk);
    conversation_close(&talk);
    // The next launch asks again. That is no wait: a dead msdump refuses at once, and a silent one is given
    // up.
    if (ruling != DECISION_UNREACHABLE && !talk.resumes) remember(hash, ruling);
    errno = saved_errno;
    return ruling;
}

static bool is_selected_device(int32_t device) {
    return !settings.devices || ((uint32_t)device < 64 && settings.devices >> device & 1);
}

enum decision selection_decide(struct kernel kernel, int32_t device) {
    if (!settings.dumping) return DECISION_TRACE_MODE;
    if (!is_selected_device(device)) return DECISION_FILTERED;
    const enum decision ruling = ruling_on(kernel, QUESTION_RULING);
    uint64_t earlier = 0;
    return ruling == DECISION_SELECTED ? selection_count(1, &earlier) : ruling;
}

bool selection_wants_in_graph(struct kernel kernel, int32_t device) {
    return settings.graphs && is_selected_device(device) &&
           ruling_on(kernel, QUESTION_RULING_IN_GRAPH) == DECISION_SELECTED;
}

bool selection_is_in_range(void) {
    return ruling_on((struct kernel){0, 0}, QUESTION_IN_RANGE) == DECISION_SELECTED;
}

enum decision selection_count(uint64_t count, uint64_t* earlier) {
    if (thread_is_left_behind()) return DECISION_UNREACHABLE;
    *earlier = atomic_fetch_add(&matched, count);
    if (*earlier + count <= settings.skip) return DECISION_SKIPPED;
    const uint64_t taken = *earlier > settings.skip ? *earlier - settings.skip : 0;
    return taken < settings.count ? DECISION_SELECTED : DECISION_COUNT_REACHED;
}

void selection_undo(enum decision decision, uint64_t count) {
    if (thread_is_left_behind()) return;
    if (decision == DECISION_SKIPPED || decision == DECISION_SELECTED || decision == DECISION_COUNT_REACHED) {
        matched -= count;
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
