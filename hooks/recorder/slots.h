// Hands out the memory that flight mode's copies land in. Python made it, and so can read it after the
// process is dead. What changes it needs the state lock.
#pragma once

#include "recorder.h"

// Null until Python has sent the memory.
extern struct flight_header* _Atomic flight_memory;

// Takes over the file. Python sends it once per process.
void slots_map(int file, uint64_t size);
uint64_t slots_memory_size(void);

// Returns the slot's name, or 0. Makes room at the cost of finished launches only: any other may yet fail.
// `stream` is any number that tells the streams of all devices apart.
uint64_t slots_take(uint64_t size, uint64_t plan, uint64_t stream);

struct slot_header* slots_header(uint64_t name);

// False once the slot has been given up.
bool slots_holds(uint64_t name);

// For a slot whose marks will never come. Python takes it as having left the window.
void slots_abandon(uint64_t name);

// Whether the stream has yet to make the slot's copies.
bool slots_awaits_copies(uint64_t name);

void slots_forget_after_fork(void);
