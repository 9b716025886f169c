// The recorder's life in one process: set-up, attaches, forks, and the facts that describe the process.
#pragma once

#include "journal.h"
#include "mailbox.h"

struct thread_state {
    // Set inside a hook, so that only the outermost runtime call is seen and our own calls are not.
    bool busy;
    uint32_t id;
    // The attachment under which the thread entered its hook.
    uint64_t attachment;
    struct build* build;
};

extern _Thread_local struct thread_state this_thread;
extern _Atomic uint64_t current_attachment;
// Shared with Python, which sets it when it wants no more calls.
extern const volatile uint8_t* _Atomic stop_flag;

// Each look-up is a call into the loader, which the compiler would repeat at every use. Static TLS would
// spare it, but there is little of that, and programs fail to load libraries once it is used up.
static inline struct thread_state* current_thread(void) {
    struct thread_state* thread = &this_thread;
    __asm__("" : "+r"(thread));
    return thread;
}

void process_take_offer(void);

// Whether a call that starts now is to be recorded. One that has started is recorded to its end.
static inline bool process_admits(struct thread_state* thread) {
    if (mailbox.offered != current_attachment) process_take_offer();
    thread->attachment = current_attachment;
    return journal_working && !*stop_flag;
}

// True in a thread that has been inside its hook since before this attach. It must leave no trace.
static inline bool process_left_behind(void) { return this_thread.attachment != current_attachment; }

uint32_t process_thread_id(void);

// Journals the chip, rank and command line, once. Called when the runtime is known to be up.
void process_describe(void);
