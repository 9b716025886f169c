// Decides whether a launch waits to be dumped. Python rules once per function; the rest is counted here.
#pragma once

#include "recorder.h"

enum decision selection_decide(struct kernel kernel, int32_t device);

// Whether a launch that is recorded into a graph gets copies. Only its executions count.
bool selection_wants_in_graph(struct kernel kernel, int32_t device);

// Whether --mark lets an execution through that starts now.
bool selection_is_in_range(void);

// Counts so many launches, and gives the number of those before them. They are selected if any of them is.
enum decision selection_count(uint64_t count, uint64_t* earlier);

// For launches that the runtime refused, which count towards neither `skip` nor `count`.
void selection_undo(enum decision decision, uint64_t count);

void selection_set_ruling(struct kernel kernel, enum decision ruling);

// Function handles are reused once their binary is unloaded, or the device is reset and another is loaded.
void selection_forget_rulings(void);

void selection_forget_after_fork(void);
