// Two threads launch and check their results, while others fork, free memory and unload binaries.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "doubling.h"

enum { LAUNCHERS = 2, LAUNCHES = 40, ELEMENTS = 512, FORKS = 6, RELOADS = 20 };
// Where the serial numbers of each kind of thread start.
enum { PER_LAUNCHER = 1000, IN_CHILD = 10000, RELOADED = 20000 };

static atomic_int launchers_at_work = LAUNCHERS;
static pthread_barrier_t start;

static void* keep_launching(void* number) {
    const struct launcher launcher = open_device();
    pthread_barrier_wait(&start);
    for (int index = 0; index < LAUNCHES; index++) {
        double_and_check(&launcher, ELEMENTS, (intptr_t)number * PER_LAUNCHER + index);
    }
    launchers_at_work--;
    return NULL;
}

// Freed addresses come straight back as other threads' tensors, with other sizes.
static void* keep_freeing(void* unused) {
    OK(aclrtSetDevice(0));
    pthread_barrier_wait(&start);
    for (size_t round = 0; launchers_at_work && round < 5000; round++) {
        void* memory;
        OK(aclrtMalloc(&memory, 4 + round % 8 * 512, ACL_MEM_MALLOC_HUGE_FIRST));
        OK(aclrtFree(memory));
        sched_yield();
    }
    return unused;
}

static void* keep_unloading(void* unused) {
    struct launcher launcher = open_device();
    pthread_barrier_wait(&start);
    for (int index = 0; index < RELOADS; index++) {
        double_and_check(&launcher, ELEMENTS, RELOADED + index);
        OK(aclrtBinaryUnLoad(launcher.binary));
        load_kernel(&launcher);
    }
    return unused;
}

// A sanitizer's own locks may be held at the fork, so there the child can do nothing but end.
static void live_as_child(int index) {
    if (!getenv("IDLE_CHILDREN")) {
        const struct launcher launcher = open_device();
        double_and_check(&launcher, ELEMENTS, IN_CHILD + index);
    }
    _exit(0);
}

static void* keep_forking(void* unused) {
    pthread_barrier_wait(&start);
    for (int index = 0; index < FORKS; index++) {
        const pid_t child = fork();
        if (child == 0) live_as_child(index);
        int status = 0;
        OK(waitpid(child, &status, 0) != child || status);
    }
    return unused;
}

int main(void) {
    void* (*const jobs[])(void*) = {keep_launching, keep_launching, keep_freeing, keep_unloading,
                                    keep_forking};
    enum { THREADS = sizeof jobs / sizeof *jobs };
    pthread_t threads[THREADS];
    OK(aclInit(NULL));
    pthread_barrier_init(&start, NULL, THREADS);
    for (intptr_t index = 0; index < THREADS; index++) {
        OK(pthread_create(&threads[index], NULL, jobs[index], (void*)index));
    }
    for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
    puts("finished");
    return FINISHED;
}
