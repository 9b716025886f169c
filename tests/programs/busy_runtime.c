// As a library (-DLIBRARY): runtime calls whose first bytes are where a thread spends its time.
// As a program: threads that call them without pause, and a main thread that lives in malloc.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int aclrtSynchronizeStream(void* stream);
int aclrtDestroyStream(void* stream);

#ifdef LIBRARY

#ifdef __x86_64__
#define SLOW_START "pause; pause; pause; pause; pause; pause; pause; pause; pause; pause"
#else
#define SLOW_START "isb; isb; isb; isb; isb"
#endif

int aclrtSynchronizeStream(void* stream) {
    __asm__ volatile(SLOW_START);
    return (int)(long)stream;
}

__attribute__((noipa)) static void nap(void) { usleep(100); }

// The call returns into the first bytes.
int aclrtDestroyStream(void* stream) {
    nap();
    __asm__ volatile(SLOW_START);
    return 0;
}

#else

static atomic_bool finished;

static void* spin(void* unused) {
    for (long round = 0; !finished; round++) {
        if (aclrtSynchronizeStream((void*)(round % 100)) != round % 100) abort();
    }
    return unused;
}

static void* doze(void* unused) {
    while (!finished) {
        if (aclrtDestroyStream(NULL) != 0) abort();
    }
    return unused;
}

static void* wait_for_input(void* unused) {
    getchar();
    finished = 1;
    return unused;
}

int main(void) {
    void* (*const work[])(void*) = {spin, spin, doze, wait_for_input};
    pthread_t threads[4];
    for (int index = 0; index < 4; index++) pthread_create(&threads[index], NULL, work[index], NULL);
    puts("ready");
    fflush(stdout);
    // Counted both ways, so that a vector register that has been changed shows.
    double as_real = 0;
    for (long as_integer = 0; !finished;) {
        void* volatile block = malloc(5000);
        free(block);
        for (int step = 0; step < 8; step++, as_integer++) as_real += 1;
        if (as_real != (double)as_integer) abort();
    }
    for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
    puts("every result was right");
    return 0;
}

#endif
