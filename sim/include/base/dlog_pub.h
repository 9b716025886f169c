// CANN's log, on which operators' OP_LOG macros are built. It goes to stderr.
#pragma once

#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_EVENT 16
#define DLOG_TYPE_DEBUG 0
#define MSG_LENGTH 1024

// The module that operators log as. Some projects define it themselves.
#ifndef OP
enum { OP = 63 };
#endif

// Weak, not inline, because operators' own headers declare them again.
extern "C" {

[[gnu::weak]] int32_t CheckLogLevel(int32_t /*module*/, int32_t level) {
    const char* lowest = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
    const int32_t severity = level == DLOG_EVENT ? DLOG_INFO : level;
    return severity >= (lowest != nullptr && *lowest != '\0' ? std::atoi(lowest) : DLOG_ERROR) ? 1 : 0;
}

[[gnu::weak]] void DlogRecord(int32_t /*module*/, int32_t level, const char* format, ...) {
    const char* const names[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    std::fprintf(stderr, "[%s] ", level >= DLOG_DEBUG && level <= DLOG_ERROR ? names[level] : "EVENT");
    va_list values;
    va_start(values, format);
    std::vfprintf(stderr, format, values);
    va_end(values);
    std::fputc('\n', stderr);
}
}
