// The runtime keeps a last error and a message for each thread, and has no call that sets them. What a thread
// is owed is therefore held here, and added to the runtime's answers.
#pragma once

#include "recorder.h"

// As if a call of this thread had just failed.
void thread_errors_set_last(int32_t status);
void thread_errors_add_message(const char* message);

// Each turns the runtime's answer into the program's.
int32_t thread_errors_answer_last(int32_t from_runtime, bool clears);
const char* thread_errors_answer_message(const char* from_runtime);

// Grows `*text`, which the caller frees, up to a limit. Either text may be null.
void thread_errors_join(char** text, const char* more);
