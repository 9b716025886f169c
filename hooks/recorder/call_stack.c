#include "call_stack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "journal.h"
#include "map.h"
#include "python_frames.h"

enum { MAX_FRAMES = 64, MAX_TEXT_BYTES = 32 << 10 };

static struct map journalled;

void call_stack_forget(void) { map_clear(&journalled); }

static bool is_journalled(uint64_t name) {
    lock_state();
    const bool is_found = map_find(&journalled, name) != NULL;
    unlock_state();
    return is_found;
}

static void journal_stack(uint64_t name, const void* text, size_t size) {
    const struct stack_notice notice = {.name = name, .account = {text, size}};
    lock_state();
    if (journalled.used >= MAX_REMEMBERED_STACKS) map_clear(&journalled);
    if (journal_append_locked(STACK_RECORD(notice))) map_insert(&journalled, name);
    unlock_state();
}

// One "OFFSET SYMBOL MODULE" line for each frame. The paths are whole, since the process may have ended or
// changed its folder by the time they are read.
static size_t write_native_frames(char* text, void* const* frames, int count) {
    size_t size = 0;
    Dl_info ours;
    if (!dladdr((void*)write_native_frames, &ours)) return 0;
    for (int index = 0; index < count; index++) {
        Dl_info place;
        struct link_map* module = NULL;
        // A return address may already belong to the next line.
        const char* call = (const char*)frames[index] - 1;
        if (!dladdr1(call, &place, (void**)&module, RTLD_DL_LINKMAP) || place.dli_fbase == ours.dli_fbase)
            continue;
        // The loader gives the program itself no name.
        char* path = realpath(module->l_name[0] ? module->l_name : "/proc/thread-self/exe", NULL);
        const size_t length =
            snprintf(text + size, MAX_TEXT_BYTES - size, "%zx %s %s\n", (size_t)call - module->l_addr,
                     place.dli_sname ? place.dli_sname : "?", path ? path : module->l_name);
        free(path);
        if (length >= MAX_TEXT_BYTES - size) break;
        size += length;
    }
    return size;
}

uint64_t call_stack_native(void) {
    void* frames[MAX_FRAMES];
    const int count = backtrace(frames, MAX_FRAMES);
    uint64_t name = 0;
    for (int index = 0; index < count; index++) name = hash_word(name, (uint64_t)frames[index]);
    name |= 1;
    if (is_journalled(name)) return name;
    char* text = malloc(MAX_TEXT_BYTES);
    if (!text) return 0;
    journal_stack(name, text, write_native_frames(text, frames, count));
    free(text);
    return name;
}

uint64_t call_stack_python(void) {
    uint64_t* words = malloc(MAX_TEXT_BYTES + sizeof *words);
    const size_t size = words ? python_frames_write((char*)words, MAX_TEXT_BYTES) : 0;
    uint64_t name = 0;
    if (size) {
        memset((char*)words + size, 0, sizeof *words);
        name = hash_words(size, words, round_to_word(size) / sizeof *words) | 1;
        if (!is_journalled(name)) journal_stack(name, words, size);
    }
    free(words);
    return name;
}
