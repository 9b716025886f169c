// Journals the runtime's reports of failed tasks.
#pragma once

#include "recorder.h"

// Adds our callback beside the program's, once per process.
void failures_listen(void);
