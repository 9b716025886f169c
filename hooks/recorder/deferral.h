// Does a launch on this stream run now? Often it only joins a graph or a model. Nothing of msdump's may then
// be queued on the stream, and nothing can be read from the launch's outputs.
#pragma once

#include "recorder.h"

struct deferral {
    bool applies;
    // The next two hold only if it applies. The graph is 0 if it is not known.
    enum decision why;
    uint64_t graph;
};

struct deferral deferral_of(uint64_t stream);

// Follows a call that begins or ends a capture, a task update or a binding.
void deferral_note(const struct call* call, const uint64_t* args, int32_t status);

// These two come before the handles can be given to other streams.
void deferral_forget_stream(uint64_t stream);
// For a reset, which does not say which streams it destroys. Each is asked about again.
void deferral_doubt_streams(void);

// Needs the state lock.
void deferral_forget_all(void);
