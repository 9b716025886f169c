#include "loader.h"

#include <link.h>
#include <pthread.h>

#include "recorder.h"

typedef void (*Notifier)(void);

// Recursive, since Frida may open a library while it looks at another.
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Atomic(Notifier) fridas_notifier;

void loader_lock(void) { pthread_mutex_lock(&mutex); }

void loader_unlock(void) { pthread_mutex_unlock(&mutex); }

void loader_forget_after_fork(void) { mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; }

static void notify_between_forks(void) {
    loader_lock();
    fridas_notifier();
    loader_unlock();
}

// The function that the loader calls for debuggers, and that Frida patches.
EXPORT uintptr_t msdump_find_notifier(void) { return _r_debug.r_brk; }

// Returns the function that the patch is to jump to in place of Frida's.
EXPORT Notifier msdump_wrap_notifier(Notifier fridas) {
    fridas_notifier = fridas;
    return notify_between_forks;
}
