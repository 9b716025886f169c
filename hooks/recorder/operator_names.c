#include "operator_names.h"

#include <stdlib.h>
#include <string.h>

#include "map.h"

enum { MAX_ENTRIES = 1 << 16 };

// The state lock guards all three.
static struct map by_own_number;
static struct map by_profilers_number;
static struct map by_executor;

static bool is_of_a_name(char letter) {
    const char lower = (char)(letter | 0x20);
    return letter == '_' || (letter >= '0' && letter <= '9') || (lower >= 'a' && lower <= 'z');
}

// 0 for a text that is no name, such as a list of attributes. Those have no end of variety.
static uint64_t own_number(const char* text, size_t length) {
    if (!text || length == 0 || length > MAX_OPERATOR_NAME) return 0;
    uint64_t number = 0xCBF29CE484222325ULL;
    for (size_t index = 0; index < length; index++) {
        if (!is_of_a_name(text[index])) return 0;
        number = (number ^ (uint8_t)text[index]) * 0x100000001B3ULL;
    }
    return hash_word(number, length) | 1;
}

static uint64_t* place_in(struct map* map, uint64_t key) {
    uint64_t* place = map_find(map, key);
    return place || map->used >= MAX_ENTRIES ? place : map_insert(map, key);
}

static const char* keep(struct map* map, uint64_t number, const char* text, size_t length) {
    lock_state();
    uint64_t* place = place_in(map, number);
    if (place && !*place) *place = (uint64_t)strndup(text, length);
    const char* name = place ? (const char*)*place : NULL;
    unlock_state();
    return name;
}

const char* names_keep(const char* text, size_t length) {
    const uint64_t number = own_number(text, length);
    return number ? keep(&by_own_number, number, text, length) : NULL;
}

uint64_t names_note_number(const char* text, size_t length, uint64_t number) {
    const uint64_t own = own_number(text, length);
    if (own) keep(number ? &by_profilers_number : &by_own_number, number ? number : own, text, length);
    return number ? number : own;
}

const char* names_of_number(uint64_t number) {
    if (!number) return NULL;
    lock_state();
    const uint64_t* place = map_find(&by_own_number, number);
    if (!place) place = map_find(&by_profilers_number, number);
    const char* name = place ? (const char*)*place : NULL;
    unlock_state();
    return name;
}

void names_set_for_executor(uint64_t executor, struct operator_names names) {
    if (!executor) return;
    lock_state();
    uint64_t* place = place_in(&by_executor, executor);
    if (place) {
        place[0] = (uint64_t)names.call;
        place[1] = (uint64_t)names.type;
    }
    unlock_state();
}

struct operator_names names_of_executor(uint64_t executor) {
    struct operator_names names = {NULL, NULL};
    lock_state();
    const uint64_t* place = executor ? map_find(&by_executor, executor) : NULL;
    if (place) names = (struct operator_names){(const char*)place[0], (const char*)place[1]};
    unlock_state();
    return names;
}
