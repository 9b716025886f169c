// A task group takes only kernels, so a selected kernel's copies cannot lie inside it. Under --graphs, the
// program's group is therefore made of parts, each a real group, and a selected kernel is a part of its own.
// The program gets the first part's handle, and its updates go through the parts in turn. That must go on for
// as long as the graph lives, also when recording has stopped.
#pragma once

#include "services.h"

// In place of the calls that begin and end a group or an update, and that end a capture.
uint64_t task_groups_pass_on(const struct hook* hook, const uint64_t* args);

// Around every launch call. `stands_alone` ends the part behind it.
void task_groups_before_launch(uint64_t stream);
void task_groups_after_launch(uint64_t stream, bool was_accepted, bool stands_alone);

// Lets the stream take other tasks than kernels, if it is filling a group. Returns whether it now can.
bool task_groups_end_part(uint64_t stream);

// The graph of a group that the program has made under --graphs, or 0.
uint64_t task_groups_graph_of(uint64_t group);

// The handles of a group are used again once its graph has gone.
void task_groups_forget_graph(uint64_t graph);
void task_groups_tear_down(struct ending ending);

bool task_groups_exist(void);

// Needs the state lock.
void task_groups_forget_after_fork(void);
