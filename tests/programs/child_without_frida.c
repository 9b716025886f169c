// As a library (-DLIBRARY): runtime calls that have no room for a long patch.
// As a program: a forked child that uses them, and signals, after it has made Frida's code impossible to run.
// Another thread may hold one of Frida's locks at a fork, so a child that needs that code can hang.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int aclrtLaunchKernel(void* function, long blocks, const void* block, size_t size, void* stream);
int aclrtSynchronizeStream(long rounds);

#ifdef LIBRARY

// The first is short. The second has a loop that starts right after the shortest patch.
#ifdef __x86_64__
#define SHORT "lea -1(%rsi), %rax; xchg %ax, %ax; ret"
#define EARLY_LOOP "mov $0, %eax; 1: add $2, %eax; dec %rdi; jnz 1b; .nops 16; ret"
#else
#define SHORT "sub x0, x1, 1; ret"
#define EARLY_LOOP "mov x1, 0; 1: add x1, x1, 2; subs x0, x0, 1; b.ne 1b; mov x0, x1; ret"
#endif
#define DEFINE(name, code)                                                                       \
    __asm__(".text; .globl " name "; .type " name ", %function; " name ": " code "; .size " name \
            ", "                                                                                 \
            ".-" name)

DEFINE("aclrtLaunchKernel", SHORT);
DEFINE("aclrtSynchronizeStream", EARLY_LOOP);

#else

static void require(int condition, const char* what) {
    if (condition) return;
    fprintf(stderr, "wrong: %s\n", what);
    _exit(1);
}

static void shut_out_frida(void) {
    FILE* maps = fopen("/proc/self/maps", "r");
    int found = 0;
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        char *start, *end;
        if (!strstr(line, "frida-agent") || sscanf(line, "%p-%p", &start, &end) != 2) continue;
        found += mprotect(start, end - start, PROT_NONE) == 0;
    }
    fclose(maps);
    require(found, "the search for Frida");
}

static void* call_runtime(void* unused) {
    const long block = 0;
    require(aclrtLaunchKernel(NULL, 1, &block, sizeof block, NULL) == 0, "the short call");
    require(aclrtSynchronizeStream(21) == 42, "the call with a loop");
    return unused;
}

static volatile sig_atomic_t signals_heard;

static void hear(int number) { signals_heard += number == SIGABRT; }

static void use_signals(void) {
    struct sigaction action;
    require(signal(SIGABRT, hear) == SIG_DFL, "the first handler");
    require(sigaction(SIGABRT, NULL, &action) == 0 && action.sa_handler == hear, "the second handler");
    raise(SIGABRT);
    require(signals_heard == 1, "the number of signals");
}

int main(int count, char** words) {
    if (fork() == 0) {
        shut_out_frida();
        if (count > 1 && strcmp(words[1], "signals") == 0) {
            use_signals();
        } else {
            pthread_t thread;
            call_runtime(NULL);
            require(pthread_create(&thread, NULL, call_runtime, NULL) == 0, "the thread");
            pthread_join(thread, NULL);
        }
        _exit(0);
    }
    int status = 0;
    wait(&status);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

#endif
