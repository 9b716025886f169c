#include "gate_signals.h"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static struct sigaction programs_action;
// Unlike a jump buffer, it also holds the floating-point modes.
static ucontext_t before_waiting;
static volatile sig_atomic_t waiting_thread;

sigset_t signals_block(void) {
    // A fault that is blocked would cost the program its handler.
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (size_t index = 0; index < sizeof faults / sizeof *faults; index++)
        sigdelset(&blocked, faults[index]);
    sigprocmask(SIG_SETMASK, &blocked, &previous);
    return previous;
}

static void on_fault(int number) {
    if (waiting_thread == syscall(SYS_gettid)) {
        waiting_thread = 0;
        setcontext(&before_waiting);
    }
    sigaction(number, &programs_action, NULL);
    raise(number);
}

void signals_survive_injection(void (*wait)(int), int channel) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, &programs_action);
    waiting_thread = (sig_atomic_t)syscall(SYS_gettid);
    getcontext(&before_waiting);
    if (waiting_thread) wait(channel);
    waiting_thread = 0;
    sigaction(SIGSEGV, &programs_action, NULL);
}
