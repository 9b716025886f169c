// The quick way to journal the frequent calls: those with only words, out-words and one run of bytes.
// It writes what an event would.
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

// For a call that has succeeded. `bytes_at` is the parameter of KIND_BYTES, or MAX_PARAMS. Returns its bytes.
static inline struct piece plain_fields(const struct call* call, unsigned bytes_at, const uint64_t* args,
                                        uint64_t* fields) {
    const unsigned count = call->param_count;
    for (unsigned index = 0; index < count; index++) {
        const uint64_t word = args[index];
        const unsigned kind = call->kinds[index];
        if (kind == KIND_OUT && word) {
            memcpy(&fields[index], (const void*)word, sizeof word);
        } else {
            fields[index] = kind == KIND_U32 ? (uint32_t)word : word;
        }
    }
    struct piece bytes = {NULL, 0};
    if (bytes_at < count && args[bytes_at]) {
        bytes = (struct piece){(const void*)args[bytes_at], param_value(call, args, call->lengths[bytes_at])};
        fields[bytes_at] = bytes.size;
    }
    return bytes;
}

static inline void record_plain(const struct call* call, unsigned bytes_at, const uint64_t* args,
                                uint32_t thread) {
    uint64_t record[COMMON_FIELDS + MAX_PARAMS];
    record[FIELD_THREAD] = thread;
    record[FIELD_OUTCOME] = 0;
    const struct piece bytes = plain_fields(call, bytes_at, args, record + COMMON_FIELDS);
    journal_append(call->id, record, COMMON_FIELDS + call->param_count, &bytes, bytes.size != 0);
}
