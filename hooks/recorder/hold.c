// Lets the agent have the program's threads stopped while it patches. The supervisor stops them, since a
// process cannot trace itself.
#include <unistd.h>

#include "channel.h"
#include "thread.h"

enum { HOLD_TIMEOUT_SECONDS = 60 };

// Returns once every other thread stands outside the first bytes of these functions, or -1 on failure.
EXPORT int msdump_hold_threads(const char* supervisor, const uint64_t* functions, size_t count) {
    const int channel = channel_open(supervisor, HOLD_TIMEOUT_SECONDS, NULL);
    if (channel < 0) return -1;
    const uint64_t thread = thread_id();
    char held = 0;
    if (channel_send(channel, &thread, sizeof thread) &&
        channel_send(channel, functions, count * sizeof *functions) &&
        channel_receive(channel, &held, 1, NULL)) {
        return channel;
    }
    close(channel);
    return -1;
}

EXPORT void msdump_release_threads(int hold) {
    // A child that was forked meanwhile has the descriptor too, so closing it would not be noticed.
    const char done = 0;
    channel_send(hold, &done, 1);
    close(hold);
}
