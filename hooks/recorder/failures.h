// Journals the runtime's reports of failed tasks.
#pragma once

#include "recorder.h"

// Adds our callback beside the program's, once per process.
void failures_listen(void);

// How many. After one, flight mode copies no more: later launches would only push out the evidence.
extern atomic_uint failures_heard;

void failures_forget_after_fork(void);
