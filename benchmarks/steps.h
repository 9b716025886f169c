// What operator_loop.c and mapping_loop.c share.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline void require(int holds) {
    if (!holds) exit(2);
}

static inline long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

// A number below `limit` that seems random. operators.py has the same one.
static inline uint64_t scattered(uint64_t seed, uint64_t limit) {
    return (seed * 0x9E3779B97F4A7C15 >> 32) % limit;
}
