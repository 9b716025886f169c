// The bytes that a launch call carries, in which its pointers are sought.
#pragma once

#include <string.h>

#include "event.h"

struct arguments {
    struct piece pieces[MAX_PIECES + 1];
    unsigned count;
    // False if some came with earlier calls, of which only Python keeps track.
    bool are_whole;
};

struct word_cursor {
    unsigned piece;
    size_t offset;
};

static inline bool next_word(const struct arguments* arguments, struct word_cursor* at, uint64_t* word) {
    for (; at->piece < arguments->count; at->piece++, at->offset = 0) {
        const struct piece piece = arguments->pieces[at->piece];
        if (at->offset >= piece.size) continue;
        const char* bytes = (const char*)piece.bytes + at->offset;
        if (piece.size - at->offset >= sizeof *word) {
            memcpy(word, bytes, sizeof *word);
        } else {
            *word = 0;
            memcpy(word, bytes, piece.size - at->offset);
        }
        at->offset += sizeof *word;
        return true;
    }
    return false;
}
