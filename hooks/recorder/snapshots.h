// Flight mode's copies, queued on a launch's stream, into memory that Python shares and lays out.
// Nothing here waits for the device. The results are runtime codes or refusals.
#pragma once

#include "recorder.h"

// Takes over the file. Python sends it once per process, before any other of these orders.
void snapshots_map(int file, uint64_t size);

// A copy into memory that is not pinned would wait for the stream, and resetting a device can unpin it.
int32_t snapshots_pin(void);

int32_t snapshots_queue(uint64_t stream, uint64_t offset, uint64_t device_address, uint64_t size);

// Overwrites a word when the stream gets there. Python sees that even after the process has been killed.
int32_t snapshots_mark(uint64_t stream, uint64_t offset);
