// Forks while another thread is having a runtime hooked, and loads a library in the child.
// Usage: fork_while_loading RUNTIME OTHER_LIBRARY
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Only a net under a hang.
enum { CHILD_SECONDS = 30 };

void* __libc_malloc(size_t size);

static _Thread_local int is_loading;
static atomic_int is_being_hooked;

static int main_thread_sleeps(void) {
    char status[512] = {0};
    const int file = open("/proc/self/stat", O_RDONLY);
    const int length = read(file, status, sizeof status - 1);
    close(file);
    return length > 0 && strstr(status, ") S ");
}

// The recorder allocates when Frida tells it of a hook. The thread stays there until the main one has forked
// and waits for its child, or waits to fork.
void* malloc(size_t size) {
    Dl_info caller;
    if (is_loading && dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "recorder")) {
        is_loading = 0;
        is_being_hooked = 1;
        while (!main_thread_sleeps()) sched_yield();
    }
    return __libc_malloc(size);
}

static void* load(void* path) {
    is_loading = 1;
    dlopen(path, RTLD_NOW);
    pause();
    return NULL;
}

int main(int count, char** words) {
    // The first dlopen brings the hooks in.
    if (count != 3 || !dlopen("libm.so.6", RTLD_NOW)) return 1;
    pthread_t thread;
    pthread_create(&thread, NULL, load, words[1]);
    while (!is_being_hooked) sched_yield();
    if (fork() == 0) {
        alarm(CHILD_SECONDS);
        _exit(dlopen(words[2], RTLD_NOW) == NULL);
    }
    int status = 0;
    wait(&status);
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
