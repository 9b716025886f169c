// The tensor sizes that operators leave for CANN's exception dump. The caller fills a record in after it has
// been reserved, so its bytes are taken at the thread's next launch.
#pragma once

#include "arguments.h"

// After AdumpGetDFXInfoAddrForDynamic has returned `record`.
void size_records_reserve(const uint64_t* args, uint64_t record);

// After rtSetExceptionExtInfo has succeeded.
void size_records_announce(const uint64_t* args);

// Those since the thread's last launch, and any recent one whose index is among the arguments. Each is a
// `struct size_record` and its words, and the one that most likely describes the launch comes last. They last
// as long as the event.
struct piece size_records_for(struct event* event, const struct arguments* arguments);

// Follows a launch that the runtime has accepted.
void size_records_use_up(void);

static inline bool is_size_record_index(uint64_t word) { return word >> 32 == 0xA5A5A5A5; }
