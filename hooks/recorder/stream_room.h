// Keeps the recorder's copies from filling a stream.
#pragma once

#include "recorder.h"

// Waits while the stream is full of earlier copies. Returns false if it does not move, since it may be
// waiting for something that this thread has yet to do.
bool stream_room_await(uint64_t stream);
