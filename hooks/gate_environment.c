// torch_npu warns if LD_PRELOAD is set, and then looks for the runtime's functions in the global scope first.
// The gate hides from that library alone. The environment itself stays as it is, so children inherit the
// gate.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "gate_libraries.h"

static bool is_in_torch_npu(const void* address) {
    Dl_info library;
    return dladdr(address, &library) && strcmp(basename(library.dli_fname), "libtorch_npu.so") == 0;
}

__attribute__((visibility("default"))) char* getenv(const char* name) {
    // Allocators call this before dlsym could. The two differ only in programs that ignore LD_PRELOAD.
    char* value = secure_getenv(name);
    const bool hides = value && strcmp(name, "LD_PRELOAD") == 0 &&
                       is_in_torch_npu(__builtin_return_address(0)) &&
                       strcmp(value, libraries_gate_path()) == 0;
    return hides ? NULL : value;
}
