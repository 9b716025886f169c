#include "gate_libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

// The functions by which a runtime is recognised.
#define RUNTIME_FUNCTIONS(X) \
    X(aclInit) X(aclrtMalloc) X(aclrtKernelArgsInit) X(aclrtLaunchKernel) X(rtMalloc) X(rtKernelLaunch)

#define DECLARE(name) extern void(name)(void) __attribute__((weak));
#define IS_DEFINED(name) || (name)
#define NAME(name) #name,

RUNTIME_FUNCTIONS(DECLARE)

static const char* const function_names[] = {RUNTIME_FUNCTIONS(NAME)};

bool libraries_link_runtime(void) { return false RUNTIME_FUNCTIONS(IS_DEFINED); }

static bool contains(const struct dl_phdr_info* library, uintptr_t address) {
    for (int index = 0; index < library->dlpi_phnum; index++) {
        const ElfW(Phdr)* segment = &library->dlpi_phdr[index];
        if (segment->p_type == PT_LOAD && address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static uintptr_t dynamic_value(const struct dl_phdr_info* library, ElfW(Sxword) tag) {
    for (int index = 0; index < library->dlpi_phnum; index++) {
        if (library->dlpi_phdr[index].p_type != PT_DYNAMIC) continue;
        const ElfW(Dyn)* entry = (const ElfW(Dyn)*)(library->dlpi_addr + library->dlpi_phdr[index].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == tag) return entry->d_un.d_val;
        }
    }
    return 0;
}

static int names_runtime(struct dl_phdr_info* library, size_t info_size, void* address) {
    (void)info_size;
    if (contains(library, (uintptr_t)function_names) || (address && !contains(library, (uintptr_t)address)))
        return 0;
    // The loader has made this an address, except where the table is read-only, as in the vDSO.
    const uintptr_t names = dynamic_value(library, DT_STRTAB);
    if (!names || !contains(library, names)) return 0;
    const size_t size = dynamic_value(library, DT_STRSZ);
    for (size_t index = 0; index < sizeof function_names / sizeof *function_names; index++) {
        const char* name = function_names[index];
        if (memmem((const void*)names, size, name, strlen(name) + 1)) return 1;
    }
    return 0;
}

bool libraries_have_runtime(const void* address) { return dl_iterate_phdr(names_runtime, (void*)address); }

const char* libraries_gate_path(void) {
    Dl_info gate;
    return dladdr((const void*)function_names, &gate) ? gate.dli_fname : "";
}
