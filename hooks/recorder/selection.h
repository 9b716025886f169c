// Decides whether a launch waits to be dumped. Python rules once per function; the rest is counted here.
#pragma once

#include "recorder.h"

enum decision selection_decide(struct kernel kernel, int32_t device);

// For a launch that the runtime refused, which counts towards neither `skip` nor `count`.
void selection_undo(enum decision decision);

void selection_rule(struct kernel kernel, enum decision ruling);

// Function handles are reused once their binary is unloaded, or the device is reset and another is loaded.
void selection_forget_rulings(void);

void selection_forget_after_fork(void);
