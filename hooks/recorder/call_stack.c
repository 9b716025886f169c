#include "call_stack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_FRAMES = 64 };

static void write_native_frames(int file) {
    void* frames[MAX_FRAMES];
    const int count = backtrace(frames, MAX_FRAMES);
    Dl_info ours;
    if (!dladdr((void*)write_native_frames, &ours)) return;
    for (int index = 0; index < count; index++) {
        Dl_info place;
        struct link_map* module = NULL;
        // A return address may already belong to the next line.
        const char* call = (const char*)frames[index] - 1;
        if (!dladdr1(call, &place, (void**)&module, RTLD_DL_LINKMAP) || place.dli_fbase == ours.dli_fbase)
            continue;
        dprintf(file, "%zx %s %s\n", (size_t)call - module->l_addr, place.dli_sname ? place.dli_sname : "?",
                module->l_name);
    }
}

// The pair that faulthandler uses from a signal handler, so it needs no GIL.
static void write_python_frames(int file) {
    void* (*this_thread)(void) = (void* (*)(void))dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    void (*dump)(int, void*) = (void (*)(int, void*))dlsym(RTLD_DEFAULT, "_Py_DumpTraceback");
    // A failed look-up must not become the program's next dlerror.
    if (!this_thread || !dump) dlerror();
    void* thread = this_thread && dump ? this_thread() : NULL;
    if (thread) dump(file, thread);
}

size_t call_stack_describe(char* text, size_t capacity) {
    const int file = memfd_create("msdump-stack", MFD_CLOEXEC);
    if (file < 0) return 0;
    write_native_frames(file);
    write_python_frames(file);
    const ssize_t length = pread(file, text, capacity, 0);
    close(file);
    return length > 0 ? length : 0;
}
