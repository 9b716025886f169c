#include "map.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static size_t home_of(uint64_t key) { return (key * 0x9E3779B97F4A7C15ULL) >> 32; }

static struct map_entry* probe(const struct map* map, uint64_t key) {
    for (size_t index = home_of(key);; index++) {
        struct map_entry* entry = &map->entries[index & (map->capacity - 1)];
        if (entry->key == key || entry->key == 0) return entry;
    }
}

static bool grow(struct map* map) {
    struct map larger = {.capacity = map->capacity ? map->capacity * 2 : 64, .used = map->used};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries) return false;
    for (size_t index = 0; index < map->capacity; index++) {
        if (map->entries[index].key) *probe(&larger, map->entries[index].key) = map->entries[index];
    }
    free(map->entries);
    *map = larger;
    return true;
}

uint64_t* map_find(const struct map* map, uint64_t key) {
    if (!map->used || !key) return NULL;
    struct map_entry* entry = probe(map, key);
    return entry->key ? entry->values : NULL;
}

uint64_t* map_insert(struct map* map, uint64_t key) {
    if (!key || (map->used * 2 >= map->capacity && !grow(map))) return NULL;
    struct map_entry* entry = probe(map, key);
    if (!entry->key) {
        entry->key = key;
        map->used++;
    }
    return entry->values;
}

// Later entries move up into the hole, so that a probe still reaches them.
void map_remove(struct map* map, uint64_t key) {
    if (!map_find(map, key)) return;
    const size_t mask = map->capacity - 1;
    size_t hole = probe(map, key) - map->entries;
    for (size_t index = (hole + 1) & mask; map->entries[index].key; index = (index + 1) & mask) {
        if (((index - home_of(map->entries[index].key)) & mask) < ((index - hole) & mask)) continue;
        map->entries[hole] = map->entries[index];
        hole = index;
    }
    map->entries[hole] = (struct map_entry){0};
    map->used--;
}

void map_clear(struct map* map) {
    if (map->used) memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->used = 0;
}
