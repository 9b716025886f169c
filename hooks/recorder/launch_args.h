// Launch arguments that lie behind more than one pointer.
#pragma once

#include "event.h"

enum { PAIR_BYTES = 8 };

// Three fields: the rtArgsEx_t itself, the block if it is in host memory, and its placeholder pairs.
void launch_args_add_ex(struct event* event, uint64_t address, enum trust trust);

// Two fields: the block that the runtime makes of the values, and each parameter's offset and size.
void launch_args_add_array(struct event* event, uint64_t function, uint64_t values, enum trust trust);
