#include "gate_notices.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "channel.h"
#include "gate_libraries.h"

enum { DELIVERY_TIMEOUT_SECONDS = 10 };

static char supervisor_name[100];
static long tolerated_seccomp_level;
static char notices_path[PATH_MAX];

static struct notice kept;
static atomic_bool watching;
static bool hooked_as_root;

const char* notices_configure(const char* setting) {
    const size_t name_length = strcspn(setting, ":");
    if (!setting[name_length] || name_length >= sizeof supervisor_name) return NULL;
    char* path = NULL;
    tolerated_seccomp_level = strtol(setting + name_length + 1, &path, 10);
    if (*path != ':') return NULL;
    strncpy(notices_path, path + 1, sizeof notices_path - 1);
    return memcpy(supervisor_name, setting, name_length);
}

static long number_after(const char* text, const char* label) {
    const char* found = strstr(text, label);
    return found ? strtol(found + strlen(label), NULL, 10) : 0;
}

// Such a filter may kill the process for any call, so this makes only calls that the loader makes too.
static bool has_own_seccomp_filter(void) {
    char status[8192];
    const int file = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const ssize_t size = read(file, status, sizeof status - 1);
    close(file);
    status[size > 0 ? size : 0] = '\0';
    return number_after(status, "\nSeccomp:") + number_after(status, "\nSeccomp_filters:") >
           tolerated_seccomp_level;
}

static bool can_open(const char* path, int flags) {
    const int file = open(path, flags | O_CLOEXEC);
    if (file >= 0) close(file);
    return file >= 0 || (errno != EACCES && errno != ENOENT);
}

static struct notice out_of_reach(void) {
    struct notice notice = {.cause = FILES_OUT_OF_REACH};
    snprintf(notice.detail, sizeof notice.detail, "%u", geteuid());
    return notice;
}

struct notice notices_find_obstacle(void) {
    if (has_own_seccomp_filter()) return (struct notice){.cause = SECCOMP};
    // The journal lies beside the first file, and the recorder beside the second.
    if (!can_open(notices_path, O_WRONLY) || !can_open(libraries_gate_path(), O_RDONLY))
        return out_of_reach();
    return (struct notice){.cause = HOOKED};
}

void notices_keep(const struct notice* outcome) {
    kept = *outcome;
    hooked_as_root = kept.cause == HOOKED && geteuid() == 0;
    watching = kept.cause != HOOKED || hooked_as_root;
}

static bool append_to_file(const struct notice* notice) {
    const int file = open(notices_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return false;
    // Passing the file size limit would kill the program with SIGXFSZ.
    struct rlimit limit;
    const bool fits = getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
                      (rlim_t)lseek(file, 0, SEEK_END) + sizeof *notice <= limit.rlim_cur;
    const bool written = fits && write(file, notice, sizeof *notice) == sizeof *notice;
    close(file);
    return written;
}

static void deliver(struct notice notice) {
    notice.pid = getpid();
    strncpy(notice.program, program_invocation_short_name, sizeof notice.program - 1);
    if (append_to_file(&notice) || has_own_seccomp_filter()) return;
    const int channel = channel_open(supervisor_name, DELIVERY_TIMEOUT_SECONDS, NULL);
    if (channel < 0) return;
    // The supervisor closes the connection once it has stored the notice.
    if (channel_send(channel, &notice, sizeof notice)) channel_receive(channel, &notice, sizeof notice, NULL);
    close(channel);
}

// A hooked process that has left root may be unable to start its journal.
static bool has_lost_its_journal(void) { return geteuid() != 0 && !can_open(notices_path, O_WRONLY); }

void notices_watch(const void* library) {
    if (!watching) return;
    const int saved_errno = errno;
    if (libraries_have_runtime(library) && atomic_exchange(&watching, false)) {
        if (!hooked_as_root) {
            deliver(kept);
        } else if (has_lost_its_journal()) {
            deliver(out_of_reach());
        }
    }
    errno = saved_errno;
}
