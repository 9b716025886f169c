// What the gate knows of the libraries in its process.
#pragma once

#include <stdbool.h>

// Whether a runtime is in the global scope.
bool libraries_link_runtime(void);

// Whether the library at this address defines or imports a function of a runtime. Null stands for every
// library. Unlike dlsym, this is safe while the library is being initialised, and leaves dlerror alone.
bool libraries_have_runtime(const void* address);

// As LD_PRELOAD spells it.
const char* libraries_gate_path(void);
