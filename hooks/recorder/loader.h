// Keeps forks apart from the code that Frida runs whenever a library is loaded or unloaded.
// That code takes locks, and a child that found one of them taken would hang in its own dlopen.
#pragma once

// Comes before the state lock, which the agent needs while it hooks a library.
void loader_lock(void);
void loader_unlock(void);
void loader_forget_after_fork(void);
