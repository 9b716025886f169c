// The tensor sizes that operators leave for CANN's exception dump. The caller fills a record in after it has
// been reserved, so its bytes are taken at the thread's next launch.
#pragma once

#include "recorder.h"

// After AdumpGetDFXInfoAddrForDynamic has returned `record`.
void size_records_reserve(const uint64_t* args, uint64_t record);

// After rtSetExceptionExtInfo has succeeded.
void size_records_announce(const uint64_t* args);

void size_records_journal(void);
