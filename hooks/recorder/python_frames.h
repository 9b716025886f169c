// The calling thread's Python frames, read from the interpreter's own structures.
#pragma once

#include <stddef.h>

// Writes a `struct python_frame` and its two names for each frame, innermost first, and returns the length.
// It writes nothing for a thread or an interpreter that it cannot read.
size_t python_frames_write(char* text, size_t capacity);
