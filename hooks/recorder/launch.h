// The hook on every launch call.
#pragma once

#include "thread.h"

uint64_t launch_intercept(struct thread_state* thread, const struct hook* hook, const uint64_t* args);

// rtLaunch takes its stream from the thread's last rtConfigureCall.
void launch_stage(uint64_t stream);

// The thread's last task may be a copy or an event of ours that followed the launch.
uint32_t launch_answer_last_task(uint32_t from_runtime);

// Makes a launch call that may be part of a task group or of an update, and records nothing.
uint64_t launch_pass_on(const struct hook* hook, const uint64_t* args, bool has_shadow);
