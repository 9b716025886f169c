// Where the program made a launch from.
#pragma once

#include <stddef.h>

// Writes one "OFFSET SYMBOL MODULE" line per native frame, then the interpreter's own account of the
// thread's Python frames, if there are any. Returns the length.
size_t call_stack_describe(char* text, size_t capacity);
