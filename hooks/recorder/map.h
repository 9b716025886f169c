// A hash table from a non-zero word to four words. The caller holds the state lock.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    uint64_t values[4];
};

struct map {
    struct map_entry* entries;
    size_t capacity;
    size_t used;
};

uint64_t* map_find(const struct map* map, uint64_t key);

// Adds zeroed values for a new key. Returns null when out of memory.
uint64_t* map_insert(struct map* map, uint64_t key);

void map_remove(struct map* map, uint64_t key);
void map_clear(struct map* map);
