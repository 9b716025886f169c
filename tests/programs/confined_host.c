// Confines itself as its arguments say, then launches once through ./lib/libclient.so and exits with 7.
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FINISHED = 7, UNSUPPORTED = 77, OTHER_USER = 54321, SET_MDWE = 65 };

static int filter(unsigned call, unsigned action) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int take(const char* step, char** rest) {
    if (!strcmp(step, "no-sockets")) return filter(SYS_socket, SECCOMP_RET_KILL_PROCESS);
    if (!strcmp(step, "no-ptrace")) return filter(SYS_ptrace, SECCOMP_RET_ERRNO | EPERM);
    if (!strcmp(step, "no-key-rings")) return filter(SYS_keyctl, SECCOMP_RET_ERRNO | EPERM);
    if (!strcmp(step, "no-threads")) return filter(SYS_clone3, SECCOMP_RET_ERRNO | EPERM);
    if (!strcmp(step, "no-new-code")) return prctl(SET_MDWE, 1, 0, 0, 0);
    if (!strcmp(step, "no-dumps")) return prctl(PR_SET_DUMPABLE, 0);
    if (!strcmp(step, "leave-root")) return setuid(OTHER_USER);
    if (!strcmp(step, "meet-gate")) return !dlopen("libm.so.6", RTLD_NOW);
    if (!strcmp(step, "exec")) return execvp(*rest, rest);
    abort();
}

int main(int count, char** steps) {
    for (int index = 1; index < count; index++) {
        if (take(steps[index], &steps[index + 1])) return UNSUPPORTED;
    }
    const int failed = ((int (*)(void))dlsym(dlopen("./lib/libclient.so", RTLD_NOW), "launch_once"))();
    // Without destructors, as a worker of multiprocessing ends.
    fflush(stdout);
    _exit(failed ? 1 : FINISHED);
}
