// The signals of a thread while it waits at the gate.
#pragma once

#include <signal.h>

// Frida's threads inherit this mask, and so never take a signal that the program has blocked to wait for it.
// Returns the mask to put back.
sigset_t signals_block(void);

// Frida borrows the waiting thread for calls that end in a fault, which the supervisor takes. If the
// supervisor is killed meanwhile, this returns instead of crashing. Only for a process with one thread.
void signals_survive_injection(void (*wait)(int), int channel);
