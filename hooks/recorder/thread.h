// What the recorder knows of the calling thread.
#pragma once

#include "recorder.h"

struct thread_state {
    // Set inside a hook, so that only the outermost runtime call is seen and our own calls are not.
    bool busy;
    uint32_t id;
    // The attachment under which the thread entered its hook.
    uint64_t attachment;
    struct build* build;
    // The aclnn call that the thread is in, and whether Python knows that, or knows that it is in none.
    struct operator_call* operator_call;
    bool is_call_journalled;
    // The same for all calls of the same names, and 0 outside a call.
    uint64_t call_key;
    // A blocking dump waits for its launch's operator record before it saves the outputs.
    bool has_unfinished_dump;
};

extern _Thread_local struct thread_state this_thread;
extern _Atomic uint64_t current_attachment;

// Each look-up is a call into the loader, which the compiler would repeat at every use. Static TLS would
// spare it, but there is little of that, and programs fail to load libraries once it is used up.
static inline struct thread_state* current_thread(void) {
    struct thread_state* thread = &this_thread;
    __asm__("" : "+r"(thread));
    return thread;
}

// True in a thread that has been inside its hook since before this attach. It must leave no trace.
static inline bool thread_is_left_behind(void) { return this_thread.attachment != current_attachment; }

uint32_t thread_id(void);
