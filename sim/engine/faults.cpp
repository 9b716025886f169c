#include "engine/faults.h"

#include <cstdarg>
#include <cstdio>

namespace sim {
namespace {

Watcher* current_watcher;
uint32_t first_cube_core = UINT32_MAX;

[[gnu::format(printf, 5, 0)]] void report(const Core& core, Severity severity, const char* kind,
                                          Culprit culprit, const char* format, va_list values) {
    const bool is_fatal = severity == Severity::kFatal;
    Watcher* const watcher = is_fatal ? current_watcher : core.watcher;
    if (!is_fatal && watcher == nullptr) return;
    char message[400];
    const int prefix = std::snprintf(message, sizeof message, "%s: %.64s%s", BlockName(core.block).text,
                                     culprit.call, *culprit.call != '\0' ? ": " : "");
    std::vsnprintf(message + prefix, sizeof message - prefix, format, values);
    if (watcher != nullptr) watcher->report({kind, severity, culprit.site}, message);
    if (!is_fatal) return;
    std::fflush(stdout);
    core.launch->fail(message);
}

}  // namespace

#define MSDUMP_REPORT(severity)                            \
    va_list values;                                        \
    va_start(values, format);                              \
    report(core, severity, kind, culprit, format, values); \
    va_end(values)

void fault(const Core& core, const char* kind, Culprit culprit, const char* format, ...) {
    MSDUMP_REPORT(Severity::kFatal);
    __builtin_trap();
}

void warn(const Core& core, const char* kind, Culprit culprit, const char* format, ...) {
    MSDUMP_REPORT(Severity::kWarning);
}

void note(const Core& core, const char* kind, Culprit culprit, const char* format, ...) {
    MSDUMP_REPORT(Severity::kNote);
}

#undef MSDUMP_REPORT

void set_first_cube_core(uint32_t block) { first_cube_core = block; }

bool is_mix_cube_core(uint32_t block) { return block >= first_cube_core; }

BlockName::BlockName(uint32_t block) {
    const bool is_cube = is_mix_cube_core(block);
    std::snprintf(text, sizeof text, "%sblock %" PRIu32, is_cube ? "cube " : "",
                  is_cube ? block - first_cube_core : block);
}

void set_watcher(Watcher* watcher) { current_watcher = watcher; }

Watcher* launch_watcher() { return current_watcher; }

}  // namespace sim
