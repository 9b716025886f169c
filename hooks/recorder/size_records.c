#include "size_records.h"

#include "event.h"

// An operator may prepare several launches before it makes the first.
enum { MAX_RESERVED = 8, MAX_EXCEPTION_WORDS = 1000, EXCEPTION_HEADER_WORDS = 2 };

static _Thread_local struct {
    struct reservation {
        uint64_t address;
        uint64_t words;
        uint64_t index;
    } reserved[MAX_RESERVED];
    unsigned reserved_count;
    uint64_t announced;
} pending;
// Spares the look-up of thread-local memory in programs that never make a record.
static atomic_bool ever_used;

void size_records_reserve(const uint64_t* args, uint64_t record) {
    if (!record) return;
    ever_used = true;
    pending.reserved[pending.reserved_count++ % MAX_RESERVED] =
        (struct reservation){record, (uint32_t)args[0], *(const uint64_t*)args[1]};
}

void size_records_announce(const uint64_t* args) {
    ever_used = true;
    if (!read_memory(&pending.announced, args[0], sizeof pending.announced, TRUST_UNPROVEN))
        pending.announced = 0;
}

static void journal_words(enum notice notice, uint64_t index, uint64_t address, uint64_t count) {
    struct event event;
    event_begin(&event, notice);
    event_add_word(&event, index);
    event_add_memory(&event, address, count * sizeof(uint64_t), TRUST_UNPROVEN);
    event_commit(&event);
}

void size_records_journal(void) {
    if (!atomic_load_explicit(&ever_used, memory_order_relaxed)) return;
    const unsigned count = pending.reserved_count;
    for (unsigned number = count > MAX_RESERVED ? count - MAX_RESERVED : 0; number < count; number++) {
        const struct reservation* record = &pending.reserved[number % MAX_RESERVED];
        // The ring repeats the index just before the record, until another lap overwrites it.
        uint64_t index = 0;
        if (read_memory(&index, record->address - sizeof index, sizeof index, TRUST_UNPROVEN) &&
            index == record->index) {
            journal_words(NOTICE_DFX_SIZES, index, record->address, record->words);
        }
    }
    uint64_t header[EXCEPTION_HEADER_WORDS];
    if (read_memory(header, pending.announced, sizeof header, TRUST_UNPROVEN) &&
        (uint32_t)header[1] <= MAX_EXCEPTION_WORDS) {
        journal_words(NOTICE_EXCEPTION_SIZES, header[1] >> 32, pending.announced + sizeof header,
                      (uint32_t)header[1]);
    }
    pending.reserved_count = 0;
    pending.announced = 0;
}
