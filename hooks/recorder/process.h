// The recorder's life in one process: set-up, forks, and the facts that describe the process.
#pragma once

#include "recorder.h"

struct thread_state {
    // Set inside a hook, so that only the outermost runtime call is seen and our own calls are not.
    bool busy;
    uint32_t id;
};

extern _Thread_local struct thread_state this_thread;

uint32_t process_thread_id(void);

// Journals the chip, rank and command line, once. Called when the runtime is known to be up.
void process_describe(void);
