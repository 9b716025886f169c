// The names of aclnn calls and of operators. A name is kept for good, so its address can be held anywhere.
#pragma once

#include "recorder.h"

// Null unless the text is a name: letters, digits and underscores, within the limits on length and number.
const char* names_keep(const char* text, size_t length);

// Notes the number that the profiler gave for a text, and returns it. If the profiler gave none for a name,
// it returns a number of the recorder's own.
uint64_t names_note_number(const char* text, size_t length, uint64_t number);
const char* names_of_number(uint64_t number);

struct operator_names {
    const char* call;
    const char* type;
};

// A generated operator names its executor in its first phase, often on another thread than the launching one.
void names_set_for_executor(uint64_t executor, struct operator_names names);
struct operator_names names_of_executor(uint64_t executor);
