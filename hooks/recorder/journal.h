// This process's records, in one order, in a chain of mapped files that Python reads and deletes.
// What is published survives any crash of the process. The caller holds the state lock.
#pragma once

#include "recorder.h"

// Cleared for good when the journal cannot grow; every hook then only passes its call on.
extern atomic_bool journal_working;

// Room for a record, or null.
char* journal_reserve(size_t size);
void journal_publish(size_t size);

uint64_t journal_id(void);
uint64_t journal_position(void);

// A forked child starts a journal of its own at its first record.
void journal_forget_after_fork(void);
