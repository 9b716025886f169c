// The copies that --graphs adds to a graph. They go to a shadow in device memory, which each execution
// overwrites. executions.c brings the shadows to the ring.
//
// A kernel's shadow has two stamps, then its inputs and then its outputs, each part aligned like an entry.
// The graph copies the name of the running execution to the first stamp after the inputs, and to the second
// after the outputs. Python thus never takes what an earlier execution has left.
#pragma once

#include "rules.h"
#include "services.h"

enum { MAX_SHADOW_CHUNKS = 64 };

// Gives the kernel that is about to be recorded a shadow, and records the copies of its inputs. Returns a
// runtime code or a refusal.
int32_t graphs_begin_kernel(uint64_t handle, uint64_t stream, struct terms terms, uint64_t* shadow);

// Follows a launch call that has succeeded.
void graphs_end_kernel(uint64_t handle, uint64_t stream, struct terms terms, uint64_t shadow);

struct shadows {
    uint64_t kernel_count;
    // The first chunk starts with the word that names the running execution.
    struct term chunks[MAX_SHADOW_CHUNKS];
    size_t chunk_count;
};

// Returns whether the graph has shadows, even if they belong to an earlier attach and so have no kernels.
bool graphs_find_shadows(uint64_t handle, struct shadows* shadows);

void graphs_note_execution(uint64_t handle, uint64_t serial);

// The serial number of its latest execution if that has not ended, or 0.
uint64_t graphs_running_execution(uint64_t handle);

// Follows the graph's destruction. Its shadows are freed once its last execution has ended.
void graphs_destroy(uint64_t handle);
void graphs_free_unused(void);
void graphs_tear_down(struct ending ending);

bool graphs_have_shadows(void);

// These need the state lock.
// Whether a graph's copies read the allocation that starts here.
bool graphs_read(uint64_t start);
void graphs_forget_kernels(void);
void graphs_forget_after_fork(void);
