// Makes the descriptors that Frida opens in this process, and keeps for good, land far above the program's.
// A program that closes them all would otherwise reuse their numbers, and Frida would write into its files.
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

enum { HIGHEST_FLOOR = 1024 };

struct descriptor_floor {
    struct rlimit limit;
    bool limit_raised;
    bool plugged[HIGHEST_FLOOR];
};

// Fills the free low numbers with copies of `filler`. Returns false if the limit leaves Frida no room.
bool floor_raise(struct descriptor_floor* floor, int filler);
void floor_lower(const struct descriptor_floor* floor);
