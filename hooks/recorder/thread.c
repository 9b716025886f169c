#include "thread.h"

#include <sys/syscall.h>
#include <unistd.h>

_Thread_local struct thread_state this_thread;
_Atomic uint64_t current_attachment;

uint32_t thread_id(void) {
    if (!this_thread.id) this_thread.id = syscall(SYS_gettid);
    return this_thread.id;
}
