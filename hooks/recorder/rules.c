#include "rules.h"

#include <stdlib.h>

#include "allocations.h"
#include "map.h"
#include "ring.h"
#include "size_records.h"
#include "tensors.h"

enum { FIRST_TERM, TERM_COUNT, VERSION_PLACE, VERSION };
enum { MAX_TERMS = 1 << 18, SIZE_BITS = 56 };

static struct map rules;
static struct terms all_terms;

// All that can change how Python sizes the tensor, but not its size.
static uint64_t traits_of(const struct reading* reading, uint64_t pointer, const struct allocation* home,
                          struct views_at views) {
    size_t twin = 0;
    while (twin < reading->pointer_count && reading->pointers[twin] != pointer) twin++;
    const uint64_t size = home->end - home->start;
    const uint64_t as_pool = size > settings.max_guess ? 2 * size + (pointer == home->start) : 0;
    return hash_word(as_pool, twin << 4 | home->is_mapping << 3 | views.has_any << 2 | views.has_own << 1 |
                                  views.has_strided);
}

static const struct size_record* last_of(struct piece sizes) {
    const struct size_record* record = NULL;
    for (size_t at = 0; at < sizes.size; at += sizeof *record + record->count * sizeof(uint64_t))
        record = (const struct size_record*)((const char*)sizes.bytes + at);
    return record;
}

void rules_read(struct reading* reading, uint64_t function, const struct arguments* arguments,
                struct piece sizes) {
    const struct size_record* record = reading->size_record = last_of(sizes);
    memset(reading->keys, 0, sizeof reading->keys);
    reading->pointer_count = 0;
    if (!arguments->are_whole) return;
    uint64_t layout = hash_word(function, record ? 1 + record->is_exception : 0);
    uint64_t values = record ? hash_words(0, (const uint64_t*)(record + 1), record->count) : 0;
    // Which of the words since the last pointer may point into memory that the hooks have not seen.
    uint64_t doubts = 0;
    uint64_t word = 0;
    for (struct word_cursor at = {0}; next_word(arguments, &at, &word);) {
        const struct allocation* home = word ? allocations_find(word) : NULL;
        if (!home) {
            layout = hash_word(layout, 0);
            doubts = hash_word(doubts, word >> 32 && !(word >> 48));
            if (!is_size_record_index(word)) values = hash_word(values, word);
            continue;
        }
        if (reading->pointer_count == MAX_POINTERS) return;
        const struct views_at views = tensors_at(word);
        layout = hash_word(layout ^ doubts, traits_of(reading, word, home, views));
        doubts = 0;
        values = hash_word(values, views.longest_extent);
        reading->pointers[reading->pointer_count++] = word;
    }
    // Tiling follows the last pointer, and its changing numbers must not need ever new rules.
    if (allocations_may_be_incomplete()) layout = hash_word(layout, doubts);
    reading->keys[REUSE_SAME_LAYOUT] = layout;
    reading->keys[REUSE_SAME_VALUES] = hash_word(layout, values);
}

bool rules_add_term(struct terms* terms, struct term term) {
    // The room is the next power of two.
    if ((terms->count & (terms->count - 1)) == 0) {
        struct term* larger = realloc(terms->items, (terms->count ? 2 * terms->count : 1) * sizeof term);
        if (!larger) return false;
        terms->items = larger;
    }
    terms->items[terms->count++] = term;
    return true;
}

void rules_learn(const struct reading* reading, struct terms terms, enum reuse reuse, uint64_t version_place,
                 uint8_t version) {
    if (reuse >= REUSE_COUNT || !reading->keys[reuse]) return;
    if (all_terms.count >= MAX_TERMS || rules.used >= MAX_TERMS / 4) rules_forget();
    const size_t first = all_terms.count;
    for (size_t index = 0; index < terms.count; index++) {
        struct term term = terms.items[index];
        size_t place = 0;
        while (place < reading->pointer_count && reading->pointers[place] != term.pointer) place++;
        term.pointer = place;
        if (place == reading->pointer_count || !rules_add_term(&all_terms, term)) return;
    }
    uint64_t* rule = map_insert(&rules, reading->keys[reuse]);
    if (rule)
        memcpy(rule, (const uint64_t[]){first, terms.count, version_place % RULE_VERSIONS, version},
               4 * sizeof *rule);
}

static bool recall(const struct reading* reading, struct terms* terms) {
    for (int reuse = 0; reuse < REUSE_COUNT; reuse++) {
        const uint64_t* rule = map_find(&rules, reading->keys[reuse]);
        if (!rule || ring->rule_versions[rule[VERSION_PLACE]] != rule[VERSION]) continue;
        *terms =
            (struct terms){rule[TERM_COUNT] ? all_terms.items + rule[FIRST_TERM] : NULL, rule[TERM_COUNT]};
        return true;
    }
    return false;
}

static uint64_t size_by(const struct term* term, uint64_t address, const struct size_record* record,
                        uint64_t longest_guess) {
    switch (term->source) {
        case SOURCE_SIZE_RECORD:
            if (!record || term->operand >= record->count) return 0;
            return ((const uint64_t*)(record + 1))[term->operand] & ((1ULL << SIZE_BITS) - 1);
        case SOURCE_VIEWS:
            return tensors_at(address).longest_extent;
        case SOURCE_POOL:
            return term->operand < longest_guess ? term->operand : longest_guess;
        default:
            return term->operand;
    }
}

static int by_address(const void* left, const void* right) {
    const uint64_t one = ((const struct extent*)left)->address;
    const uint64_t other = ((const struct extent*)right)->address;
    return (one > other) - (one < other);
}

// As Python does, it joins those that overlap, or that touch inside one allocation.
static void merge(struct extents* extents) {
    if (extents->count < 2) return;
    qsort(extents->items, extents->count, sizeof *extents->items, by_address);
    struct extent* last = extents->items;

    for (const struct extent* next = last + 1; next < extents->items + extents->count; next++) {
        const uint64_t end = last->address + last->size;
        if (next->address > end || (next->address == end && next->allocation != last->allocation)) {
            *++last = *next;
            continue;
        }
        if (next->address + next->size > end) last->size = next->address + next->size - last->address;
        last->output_at |= next->output_at;
    }
    extents->count = last + 1 - extents->items;
}

bool rules_apply(const struct reading* reading, const struct terms* given, struct extents* extents) {
    static struct extents room;
    struct terms terms = given ? *given : (struct terms){0};
    if (!given && !recall(reading, &terms)) return false;
    if (terms.count > room.count) {
        struct extent* larger = realloc(room.items, terms.count * sizeof *larger);
        if (!larger) return false;
        room = (struct extents){larger, terms.count};
    }
    uint64_t guesses = 0;
    for (size_t index = 0; index < terms.count; index++)
        guesses += terms.items[index].source == SOURCE_POOL ? 1 + terms.items[index].is_written : 0;
    // A dump waits for room, but flight mode must not lose the culprit to a guess about another launch.
    const uint64_t longest_guess =
        guesses && settings.flight_launches ? ring_room_for_guesses(guesses) : UINT64_MAX;

    *extents = (struct extents){room.items, 0};
    for (size_t index = 0; index < terms.count; index++) {
        const struct term* term = &terms.items[index];
        const uint64_t address = given ? term->pointer : reading->pointers[term->pointer];
        const struct allocation* home = allocations_find(address);
        uint64_t size = size_by(term, address, reading->size_record, longest_guess);
        if (term->source != SOURCE_UNCHECKED) size = home ? allocations_reach(home, address, size) : 0;
        if (size) {
            room.items[extents->count++] = (struct extent){.address = address,
                                                           .size = size,
                                                           .allocation = home ? home->start : address,
                                                           .output_at = term->is_written};
        }
    }
    merge(extents);
    return true;
}

void rules_forget(void) {
    map_clear(&rules);
    all_terms.count = 0;
}
