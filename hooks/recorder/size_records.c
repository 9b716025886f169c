#include "size_records.h"

// An operator may prepare several launches before it makes the first.
enum { MAX_RESERVED = 8, MAX_EXCEPTION_WORDS = 1000, EXCEPTION_HEADER_WORDS = 2 };

static _Thread_local struct pending {
    struct reservation {
        const uint64_t* words;
        struct size_record header;
    } reserved[MAX_RESERVED];
    uint64_t reserved_count;
    uint64_t used_count;
    uint64_t announced;
} pending;
// Spares the look-up of thread-local memory in programs that never make a record.
static atomic_bool ever_used;

void size_records_reserve(const uint64_t* args, uint64_t record) {
    if (!record) return;
    if (!ever_used) ever_used = true;
    pending.reserved[pending.reserved_count++ % MAX_RESERVED] =
        (struct reservation){(const uint64_t*)record, {.index = *(const uint64_t*)args[1], .count = args[0]}};
}

void size_records_announce(const uint64_t* args) {
    ever_used = true;
    if (!read_memory(&pending.announced, args[0], sizeof pending.announced, TRUST_UNPROVEN))
        pending.announced = 0;
}

static size_t size_of(struct size_record header) { return sizeof header + header.count * sizeof(uint64_t); }

// The runtime's ring is never freed. It repeats the index just before the record, until another lap
// overwrites it.
static char* add_reserved(char* place, const struct reservation* record) {
    if (record->words[-1] != record->header.index) return place;
    place = mempcpy(place, &record->header, sizeof record->header);
    return mempcpy(place, record->words, record->header.count * sizeof(uint64_t));
}

static const struct reservation* named_by(const struct pending* mine, const struct arguments* arguments) {
    uint64_t word = 0;
    for (struct word_cursor at = {0}; next_word(arguments, &at, &word);) {
        for (unsigned index = 0; is_size_record_index(word) && index < MAX_RESERVED; index++) {
            if (mine->reserved[index].header.index == word) return &mine->reserved[index];
        }
    }
    return NULL;
}

struct piece size_records_for(struct event* event, const struct arguments* arguments) {
    if (!atomic_load_explicit(&ever_used, memory_order_relaxed)) return (struct piece){NULL, 0};
    const struct pending* mine = &pending;
    const uint64_t end = mine->reserved_count;
    const uint64_t first = end - mine->used_count > MAX_RESERVED ? end - MAX_RESERVED : mine->used_count;
    const struct reservation* named = named_by(mine, arguments);
    uint64_t header[EXCEPTION_HEADER_WORDS] = {0};
    const bool has_exception = read_memory(header, mine->announced, sizeof header, TRUST_UNPROVEN) &&
                               (uint32_t)header[1] <= MAX_EXCEPTION_WORDS;
    const struct size_record exception = {.index = header[1] >> 32, .count = header[1], .is_exception = true};

    size_t size = (named ? size_of(named->header) : 0) + (has_exception ? size_of(exception) : 0);
    for (uint64_t number = first; number < end; number++)
        size += size_of(mine->reserved[number % MAX_RESERVED].header);
    char* const start = event_allocate(event, size);
    if (!start) return (struct piece){NULL, 0};
    char* place = start;
    for (uint64_t number = first; number < end; number++) {
        const struct reservation* record = &mine->reserved[number % MAX_RESERVED];
        if (record != named) place = add_reserved(place, record);
    }
    if (named) place = add_reserved(place, named);
    if (has_exception && read_memory(place + sizeof exception, mine->announced + sizeof header,
                                     size_of(exception) - sizeof exception, TRUST_UNPROVEN)) {
        memcpy(place, &exception, sizeof exception);
        place += size_of(exception);
    }
    return (struct piece){start, place - start};
}

void size_records_use_up(void) {
    if (!atomic_load_explicit(&ever_used, memory_order_relaxed)) return;
    pending.used_count = pending.reserved_count;
    pending.announced = 0;
}
