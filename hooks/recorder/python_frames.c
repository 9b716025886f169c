// Taking the GIL could deadlock a caller that holds a lock of its own. None is needed: a thread's frames
// stand still while it runs native code, and they keep their code objects alive.
#include "python_frames.h"

#include <stdlib.h>
#include <string.h>

#include "services.h"

enum { MAX_FRAMES = 128, MAX_NAME_LENGTH = 1024, OLDEST_MINOR = 8 };
// The owner of a frame that only marks an entry from C.
enum { OWNED_BY_C_STACK = 3 };
enum { TEXT_LENGTH = 16, TEXT_STATE = 32, IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6 };

// Offsets in a 64-bit build of CPython, from 3.8 on.
static const struct layout {
    // In the thread's state, and in the record that 3.11 and 3.12 put in between.
    uint8_t top;
    bool has_c_frame;
    uint8_t top_in_c_frame;
    // In a frame. Before 3.11 the position counts units of `position_bytes`; from then on it is an address.
    uint8_t caller, code, position, position_bytes, owner;
    // In a code object.
    uint8_t file, name, instructions;
    // In a string.
    uint8_t ascii_characters, other_characters;
} layouts[] = {
    {24, false, 0, 24, 32, 104, 1, 0, 104, 112, 0, 48, 72},
    {24, false, 0, 24, 32, 104, 1, 0, 104, 112, 0, 48, 72},
    {24, false, 0, 24, 32, 96, 2, 0, 104, 112, 0, 48, 72},
    {56, true, 8, 48, 32, 56, 0, 69, 112, 120, 184, 48, 72},
    {56, true, 0, 8, 0, 56, 0, 70, 112, 120, 192, 40, 56},
    {72, false, 0, 8, 0, 56, 0, 70, 112, 120, 200, 40, 56},
};

static const char* pointer_at(const char* object, size_t offset) {
    return *(const char* const*)(object + offset);
}

// Free threading and reference tracing both make every object larger.
static const struct layout* find_layout(void) {
    const char* version = (const char*)services_call(SERVICE_PYTHON_VERSION, 0, 0);
    if (!version || strncmp(version, "3.", 2) != 0 || strstr(version, "free-threading") ||
        services_has(SERVICE_PYTHON_TRACES_REFERENCES)) {
        return NULL;
    }
    const size_t index = strtoul(version + 2, NULL, 10) - OLDEST_MINOR;
    return index < sizeof layouts / sizeof *layouts ? &layouts[index] : NULL;
}

static const struct layout* this_layout(void) {
    static _Atomic(const struct layout*) layout;
    static atomic_bool is_known;
    if (!is_known) {
        layout = find_layout();
        is_known = true;
    }
    return layout;
}

struct name {
    const char* characters;
    uint16_t bytes;
    uint16_t width;
};

// Only an instance of a subclass of `str` is not compact, and its name stays empty.
static struct name name_of(const struct layout* layout, const char* text) {
    const uint8_t state = text[TEXT_STATE];
    if (!(state & IS_COMPACT)) return (struct name){text, 0, 1};
    const size_t length = *(const size_t*)(text + TEXT_LENGTH);
    const uint16_t width = state >> 2 & 7;
    return (struct name){text + (state & IS_ASCII ? layout->ascii_characters : layout->other_characters),
                         (length < MAX_NAME_LENGTH ? length : MAX_NAME_LENGTH) * width, width};
}

static uint32_t line_of(const struct layout* layout, const char* frame, const char* code) {
    const int64_t offset = layout->position_bytes
                               ? (int64_t)layout->position_bytes * *(const int32_t*)(frame + layout->position)
                               : pointer_at(frame, layout->position) - (code + layout->instructions);
    const int32_t line = (int32_t)services_call(SERVICE_PYTHON_LINE, (uint64_t)code, offset);
    return line > 0 ? line : 0;
}

size_t python_frames_write(char* text, size_t capacity) {
    // An interpreter that is shutting down frees the frames of its other threads.
    if (!(int32_t)services_call(SERVICE_PYTHON_IS_RUNNING, 0, 0)) return 0;
    const char* thread = (const char*)services_call(SERVICE_PYTHON_THREAD, 0, 0);
    const struct layout* layout = thread ? this_layout() : NULL;
    if (!layout) return 0;
    const char* frame = pointer_at(thread, layout->top);
    if (frame && layout->has_c_frame) frame = pointer_at(frame, layout->top_in_c_frame);

    char* end = text;
    for (int depth = 0; frame && depth < MAX_FRAMES; frame = pointer_at(frame, layout->caller)) {
        if (layout->owner && frame[layout->owner] == OWNED_BY_C_STACK) continue;
        const char* code = pointer_at(frame, layout->code);
        const struct name function = name_of(layout, pointer_at(code, layout->name));
        const struct name file = name_of(layout, pointer_at(code, layout->file));
        const struct python_frame header = {line_of(layout, frame, code), function.bytes, function.width,
                                            file.bytes, file.width};
        if (sizeof header + function.bytes + file.bytes > capacity - (end - text)) break;
        end = mempcpy(end, &header, sizeof header);
        end = mempcpy(end, function.characters, function.bytes);
        end = mempcpy(end, file.characters, file.bytes);
        depth++;
    }
    return end - text;
}
