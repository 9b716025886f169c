// Blocking messages to msdump over a Unix socket. No descriptor is kept between conversations, so a
// program may fork or close all its descriptors at any other time.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Connects to an abstract socket that this user or root listens on. Returns -1 on failure.
int channel_open(const char* name, int timeout_seconds, int* listener_pid);

bool channel_send(int channel, const void* message, size_t size);

bool channel_receive(int channel, void* message, size_t size, int* passed);

// Returns the message's size, or 0. Both store a descriptor that came with it in `*passed`, unless that is
// null.
size_t channel_receive_up_to(int channel, void* message, size_t capacity, int* passed);
