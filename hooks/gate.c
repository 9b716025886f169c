// Preloaded into every process of the program. It holds a process still while the supervisor injects the
// hooks: at start if the runtime is linked, otherwise at the first dlopen. A process that does neither can
// never reach the runtime, and costs nothing.
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "channel.h"
#include "gate_descriptors.h"
#include "gate_libraries.h"
#include "gate_notices.h"
#include "gate_signals.h"

#define EXPORT __attribute__((visibility("default")))

enum { INJECTION_TIMEOUT_SECONDS = 60, POLL_MICROSECONDS = 1000, POLLS_FOR_LEAVING = 3000 };

static const char* supervisor_name;
// 0 before the gate is met, then the pid of the process that waits at it, then PASSED.
static _Atomic int state;
enum { PASSED = -1 };
static struct notice outcome;

static bool has_one_thread(void) {
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

static void ask_for_injection(int channel) {
    const char request = 0;
    struct notice answer;
    if (channel_send(channel, &request, 1) && channel_receive(channel, &answer, sizeof answer, NULL))
        outcome = answer;
}

// An agent that has lost its supervisor takes its hooks out again, which would crash a running program.
static void let_agent_leave(void) {
    for (int polls = 0; polls < POLLS_FOR_LEAVING && !has_one_thread(); polls++) usleep(POLL_MICROSECONDS);
}

static void wait_for_injection(void) {
    outcome = notices_find_obstacle();
    if (outcome.cause != HOOKED) return;
    outcome.cause = NO_SUPERVISOR;
    int supervisor = 0;
    const int channel = channel_open(supervisor_name, INJECTION_TIMEOUT_SECONDS, &supervisor);
    if (channel < 0) return;
    const sigset_t mask = signals_block();
    // Under Yama only ancestors may use ptrace, and the supervisor is not one.
    prctl(PR_SET_PTRACER, supervisor, 0, 0, 0);
    struct descriptor_floor floor;
    if (!has_one_thread()) {
        // Another thread would be hit by the floor, and by the handler.
        ask_for_injection(channel);
    } else if (floor_raise(&floor, channel)) {
        signals_survive_injection(ask_for_injection, channel);
        if (outcome.cause == NO_SUPERVISOR || outcome.cause == INJECTION_FAILED) let_agent_leave();
        floor_lower(&floor);
    } else {
        outcome.cause = FEW_DESCRIPTORS;
    }
    prctl(PR_SET_PTRACER, 0, 0, 0, 0);
    close(channel);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

// Returns false if another thread of this process is waiting at the gate.
static bool pass_gate(void) {
    int seen = atomic_load(&state);
    if (seen == PASSED) return true;
    // Any other pid is a parent that forked while it was waiting.
    if (seen == getpid() || !atomic_compare_exchange_strong(&state, &seen, getpid())) return false;
    const int saved_errno = errno;
    if (supervisor_name) {
        wait_for_injection();
        notices_keep(&outcome);
        notices_watch(NULL);
    }
    errno = saved_errno;
    atomic_store(&state, PASSED);
    return true;
}

__attribute__((constructor)) static void start(void) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (!environ || atomic_flag_test_and_set(&started)) return;
    // Copied now, because the program may clear its environment before it opens the runtime.
    const char* setting = getenv("MSDUMP_SUPERVISOR");
    if (setting) supervisor_name = notices_configure(setting);
    if (libraries_link_runtime()) pass_gate();
}

// For a runtime whose libraries have no _init.
__attribute__((destructor)) static void end(void) { notices_watch(NULL); }

// A preloaded library's constructor runs after those of the program's libraries, which may already have
// registered kernels. Each library's _init calls this profiling hook first, so it comes early enough.
// It also tells of each library that dlopen loads, since the gate's dlopen never gets control back.
EXPORT void __gmon_start__(void) {
    start();
    notices_watch(__builtin_return_address(0));
}

// Frida's threads open libraries during the injection, and must not wait for it to end.
static bool belongs_to_injection(void* caller) {
    Dl_info module;
    return !dladdr(caller, &module) || strstr(module.dli_fname, "frida") ||
           strncmp(module.dli_fname, "/proc/self/fd/", strlen("/proc/self/fd/")) == 0;
}

typedef void* (*Dlopen)(const char*, int);

__attribute__((noinline)) static Dlopen prepare_dlopen(const char* path, int flags, void* caller) {
    start();
    if (path && !(flags & RTLD_NOLOAD)) {
        while (!pass_gate() && !belongs_to_injection(caller)) usleep(POLL_MICROSECONDS);
    }
    static _Atomic(Dlopen) next;
    if (!next) next = (Dlopen)dlsym(RTLD_NEXT, "dlopen");
    return next;
}

// The loader takes $ORIGIN and RUNPATH from the return address, so this has to be a tail call.
EXPORT void* dlopen(const char* path, int flags) {
    return prepare_dlopen(path, flags, __builtin_return_address(0))(path, flags);
}
