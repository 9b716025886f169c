// This process's records, in one order, in a chain of mapped files that Python reads and deletes.
// What is published survives any crash of the process.
#pragma once

#include <string.h>

#include "recorder.h"

// Cleared when the journal cannot grow; until the next attach, every hook then only passes its call on.
extern atomic_bool journal_working;

// Null bytes make an empty piece.
static inline struct piece piece_of(const void* bytes, size_t size) {
    return (struct piece){bytes, bytes ? size : 0};
}

static inline struct piece piece_of_text(const char* text) {
    return (struct piece){text, text ? strlen(text) : 0};
}

// For a notice, the macros in protocol.h give these arguments.
void journal_append(unsigned id, const uint64_t* fields, unsigned field_count, const struct piece* pieces,
                    unsigned piece_count);

// Tells the user, by errno, why this process cannot be recorded.
void journal_complain(void);

// The rest need the state lock.
bool journal_append_locked(unsigned id, const uint64_t* fields, unsigned field_count,
                           const struct piece* pieces, unsigned piece_count);
uint64_t journal_id(void);
uint64_t journal_position(void);

// Precedes a fork. Python keeps the state at this record for the child, whose first call may come much later.
void journal_note_fork(void);

// A forked child starts a journal of its own at its first record.
void journal_forget_after_fork(void);

// So does a process that is attached to again, and that journal has no parent.
void journal_start_afresh(void);
