// Follows aclnn calls: which launches belong to one, its name, and the record that describes each launch.
#pragma once

#include "thread.h"

static inline bool is_operator_action(enum action action) {
    return action >= ACTION_NAME_CALL && action <= ACTION_TAKE_OPERATOR_RECORD;
}

uint64_t operators_intercept(struct thread_state* thread, const struct hook* hook, const uint64_t* args);

// Precedes a launch, and journals which call it belongs to unless Python knows that already.
void operators_note_launch(struct thread_state* thread);

// Whether aclnn is about to describe the launch that this thread has just made.
bool operators_record_follows(const struct thread_state* thread);
