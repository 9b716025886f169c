#include "thread_errors.h"

#include <stdlib.h>
#include <string.h>

#include "services.h"

enum { MAX_MESSAGE_BYTES = 1 << 20 };

static _Thread_local struct {
    int32_t status;
    // Older than whatever message the runtime has for the thread.
    char* message;
    // The last answer, which the program may read until it asks again.
    char* answered;
} owed;

void thread_errors_join(char** text, const char* more) {
    const size_t size = *text ? strlen(*text) : 0;
    if (!more || size > MAX_MESSAGE_BYTES) return;
    const size_t added = strlen(more) + 1;
    char* larger = realloc(*text, size + added);
    if (!larger) return;
    memcpy(larger + size, more, added);
    *text = larger;
}

void thread_errors_set_last(int32_t status) {
    services_clear_last_status();
    owed.status = status;
}

void thread_errors_add_message(const char* message) {
    if (!message) return;
    thread_errors_join(&owed.message, services_take_message());
    thread_errors_join(&owed.message, message);
}

int32_t thread_errors_answer_last(int32_t from_runtime, bool clears) {
    const int32_t status = from_runtime ? from_runtime : owed.status;
    if (clears) owed.status = 0;
    return status;
}

const char* thread_errors_answer_message(const char* from_runtime) {
    if (!owed.message) return from_runtime;
    thread_errors_join(&owed.message, from_runtime);
    free(owed.answered);
    owed.answered = owed.message;
    owed.message = NULL;
    return owed.answered;
}
