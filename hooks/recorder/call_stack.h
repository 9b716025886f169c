// The calling thread's stack. Each distinct one is journalled once, and is known by its name afterwards.
#pragma once

#include <stdint.h>

// Both return the name, or 0 if there are no such frames.
uint64_t call_stack_native(void);
uint64_t call_stack_python(void);

// For a new journal. It needs the state lock.
void call_stack_forget(void);
