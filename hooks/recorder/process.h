// The recorder's life in one process: set-up, attaches, forks, and the facts that describe the process.
#pragma once

#include "journal.h"
#include "thread.h"

// Shared with Python, which sets it when it wants no more calls.
extern const volatile uint8_t* _Atomic stop_flag;

// How a later `msdump attach` hands new settings to a recorder that is already in place. It writes them into
// this process's memory, so nothing is injected, patched or stopped again.
extern struct mailbox mailbox;

// aclnn is asked for records only once the call that takes them is hooked. CANN has it from 8.5.
extern atomic_bool sees_operator_records;

void process_take_offer(void);

// Whether a call that starts now is to be recorded. One that has started is recorded to its end.
static inline bool process_admits(struct thread_state* thread) {
    if (mailbox.offered != current_attachment) process_take_offer();
    thread->attachment = current_attachment;
    return journal_working && !*stop_flag;
}

// Journals the chip, rank and command line, once. Called when the runtime is known to be up.
void process_describe(void);
