// Reserving on-chip memory, and the life of a queue's buffers: free, held by the kernel, or waiting in the
// queue.
//
// A queue is the number of its first buffer. The functions follow their namesakes in msdump_sim::Control.
#pragma once

#include "engine/core.h"

namespace sim {

uint64_t reserve_buffers(Core& core, const char* call, uint64_t count, uint64_t bytes, Space space);
uint64_t reserve_bytes(Core& core, const char* call, uint64_t bytes, Space space);
uint64_t number_buffers(Core& core, const char* call, uint64_t count, Space space);
void move_buffer(Core& core, const char* call, uint64_t number, uint64_t address, uint64_t bytes,
                 uint64_t pool);
void reset_pool(Core& core, const char* call, uint64_t pool);
void release_buffers(Core& core, const char* call);
uint64_t place_buffer(Core& core, const char* call, uint64_t address, uint64_t bytes, Space space);

uint64_t allocate_buffer(Core& core, const char* call, uint64_t queue);
void enqueue_buffer(Core& core, const char* call, uint64_t queue, uint64_t number, uint64_t depth,
                    Pipe filler);
uint64_t dequeue_buffer(Core& core, const char* call, uint64_t queue, uint64_t number, Pipe user);
void free_buffer(Core& core, const char* call, uint64_t queue, uint64_t number, Pipe user, Pipe filler);
void await_freed_buffers(Core& core, const char* call, uint64_t queue);
uint64_t count_buffers(const Core& core, uint64_t queue, Buffer::State state);

Buffer& buffer_at(Core& core, const char* call, uint64_t number);

// For the end of a block.
void require_freed_buffers(Core& core);

}  // namespace sim
