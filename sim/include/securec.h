// The bounds-checked C functions that operators' host code uses.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

typedef int errno_t;

#ifndef EOK
#define EOK 0
#endif

enum { kMsdumpInvalidArgument = 22, kMsdumpOutOfRange = 34 };

static inline errno_t memmove_s(void* to, size_t room, const void* from, size_t bytes) {
    if (to == NULL || from == NULL) return kMsdumpInvalidArgument;
    if (room == 0 || bytes > room) return kMsdumpOutOfRange;
    memmove(to, from, bytes);
    return EOK;
}

static inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t bytes) {
    return memmove_s(to, room, from, bytes);
}

static inline errno_t memset_s(void* to, size_t room, int value, size_t bytes) {
    if (to == NULL) return kMsdumpInvalidArgument;
    memset(to, value, bytes < room ? bytes : room);
    return room == 0 || bytes > room ? kMsdumpOutOfRange : EOK;
}

static inline errno_t strcpy_s(char* to, size_t room, const char* from) {
    return memmove_s(to, room, from, from != NULL ? strlen(from) + 1 : 0);
}

static inline errno_t strcat_s(char* to, size_t room, const char* from) {
    if (to == NULL) return kMsdumpInvalidArgument;
    const size_t used = strnlen(to, room);
    return strcpy_s(to + used, room - used, from);
}

// The functions that format give -1 if the text was cut.
static inline int vsnprintf_s(char* to, size_t room, size_t most, const char* format, va_list values) {
    const size_t limit = most < room ? most + 1 : room;
    const int length = vsnprintf(to, limit, format, values);
    return length >= 0 && (size_t)length < limit ? length : -1;
}

static inline int snprintf_s(char* to, size_t room, size_t most, const char* format, ...) {
    va_list values;
    va_start(values, format);
    const int length = vsnprintf_s(to, room, most, format, values);
    va_end(values);
    return length;
}

#define sprintf_s(to, room, ...) snprintf_s(to, room, room, __VA_ARGS__)
