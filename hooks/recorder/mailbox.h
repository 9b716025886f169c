// How a later `msdump attach` hands new settings to a recorder that is already in place. It writes them
// into this process's memory, so nothing is injected, patched or stopped again. msdump/_record/mailbox.py
// holds the other side.
#pragma once

#include "recorder.h"

struct mailbox {
    char marker[24];
    // Tells one build of msdump from another; 0 until the hooks are in place.
    uint64_t build;
    uint64_t hooked_functions;
    // The attachment that `settings` belong to; 0 under `msdump run`, and while they are being written.
    _Atomic uint64_t offered;
    struct settings settings;
};

extern struct mailbox mailbox;
