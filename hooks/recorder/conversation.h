// The launching thread waits for Python and carries out its orders. That thread has the context, so it is
// the one that can synchronise and copy.
#pragma once

#include "snapshots.h"

// Reads the launch, and does so again once Python has told of more allocations.
struct launch_reader {
    uint64_t function;
    struct arguments arguments;
    struct piece sizes;
    struct reading reading;
};

struct conversation {
    int channel;
    uint64_t stream;
    char* staging;
    // Where the next bytes go in the staging memory.
    uint64_t offset;
    // These two are the launch's, and null in a question about a function.
    struct snapshot* snapshot;
    struct launch_reader* reader;
    struct terms terms;
    // Python is to hear when the launch call has returned.
    bool resumes;
};

bool conversation_open(struct conversation* talk, enum question question, struct kernel kernel,
                       uint64_t stream);

// Obeys until told to proceed. Returns Python's decision on the function, or DECISION_UNREACHABLE.
enum decision conversation_obey(struct conversation* talk);

// Tells Python that the launch has been made and journalled.
bool conversation_resume(struct conversation* talk);

void conversation_close(struct conversation* talk);

// A new attach gets its chance, even if the last one stopped answering.
void conversation_forget_silence(void);
