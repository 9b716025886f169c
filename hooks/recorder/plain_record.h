// The quick way to journal the frequent calls: those with only words, out-words and one run of bytes.
// It writes what an event would, straight into the journal.
#pragma once

#include <string.h>

#include "journal.h"

static inline bool is_plain(const struct call* call) {
    unsigned byte_runs = 0;
    for (unsigned index = 0; index < call->param_count; index++) {
        if (call->kinds[index] > KIND_BYTES) return false;
        byte_runs += call->kinds[index] == KIND_BYTES;
    }
    return byte_runs <= 1;
}

// For a call that has succeeded. `bytes_at` is the parameter of KIND_BYTES, or MAX_PARAMS.
static inline void record_plain(const struct call* call, unsigned bytes_at, const uint64_t* args,
                                uint32_t thread) {
    const unsigned count = call->param_count;
    const size_t length = bytes_at < count ? param_value(call, args, call->lengths[bytes_at]) : 0;
    const size_t size = sizeof(struct record_header) + count * sizeof(uint64_t) + round_to_word(length);
    lock_state();
    struct record_header* header = (struct record_header*)journal_reserve(size);
    if (header) {
        *header = (struct record_header){.size = size, .id = call->id, .thread = thread};
        uint64_t* fields = (uint64_t*)(header + 1);
        for (unsigned index = 0; index < count; index++) {
            const uint64_t word = args[index];
            const unsigned kind = call->kinds[index];
            if (kind == KIND_OUT && word) {
                memcpy(&fields[index], (const void*)word, sizeof word);
            } else {
                fields[index] = kind == KIND_U32 ? (uint32_t)word : word;
            }
        }
        if (bytes_at < count) {
            fields[bytes_at] = length;
            if (args[bytes_at]) memcpy(fields + count, (const void*)args[bytes_at], length);
        }
        journal_publish(size);
    }
    unlock_state();
}
