#include "journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "thread.h"

enum { FIRST_SEGMENT_BYTES = 1 << 18, SEGMENT_BYTES = 1 << 20 };
enum { POPULATE_WRITE = 23 };  // MADV_POPULATE_WRITE, which older headers lack

atomic_bool journal_working;

static struct segment_header* segment;
static size_t segment_size;
static size_t segment_used;
static unsigned segment_count;
static uint64_t id;
static uint64_t parent_id;
static uint64_t forked_at;
static uint64_t position;
// The positions around the latest record of a fork.
static uint64_t fork_record_start;
static uint64_t fork_record_end;
static uint64_t last_fields[RECORD_IDS][MAX_FIELDS];

// Blocks are claimed first: a store into a hole on a full disk would kill the program with SIGBUS. Passing
// the file size limit would kill it with SIGXFSZ.
static int claim_blocks(int file, size_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(file, 0, (off_t)size);
    return error;
}

// Python locks the folder for as long as it lives. If it is killed, the journal must not fill the disk.
static bool has_reader(void) {
    const int folder = open(settings.journal_folder, O_RDONLY | O_CLOEXEC);
    if (folder < 0) return false;
    const bool locked = flock(folder, LOCK_SH | LOCK_NB) != 0;
    close(folder);
    errno = ENOENT;
    return locked;
}

void journal_complain(void) {
    dprintf(STDERR_FILENO,
            "msdump: process %d keeps running but is no longer recorded: cannot write to %s: %m\n", getpid(),
            settings.journal_folder);
}

static struct segment_header* map_segment(size_t size) {
    if (!has_reader()) return NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%" PRIu64 ".%u", settings.journal_folder, id, segment_count);
    const int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return NULL;
    // The program's umask must not hide the file from Python.
    fchmod(file, 0600);
    int error = claim_blocks(file, size);
    void* memory = error ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (!error) error = errno;
    close(file);
    errno = error;
    return memory == MAP_FAILED ? NULL : memory;
}

__attribute__((cold)) static bool start_segment(size_t record_size) {
    const int saved_errno = errno;
    size_t size = segment ? SEGMENT_BYTES : FIRST_SEGMENT_BYTES;
    if (size < sizeof *segment + record_size) size = sizeof *segment + record_size;
    struct segment_header* next = map_segment(size);
    enum segment state = SEGMENT_FULL;
    if (!next) {
        journal_working = false;
        state = SEGMENT_ABANDONED;
        // msdump removes the folder when it ends.
        if (errno != ENOENT) journal_complain();
    }
    if (segment) {
        // One call is cheaper than a fault on each page. Older kernels refuse it.
        if (next) madvise(next, size, POPULATE_WRITE);
        atomic_store_explicit(&segment->state, state, memory_order_release);
        munmap(segment, segment_size);
    }
    segment = next;
    segment_size = size;
    segment_used = 0;
    segment_count++;
    errno = saved_errno;
    return next != NULL;
}

static inline void write_record(unsigned record_id, const uint64_t* fields, unsigned field_count,
                                const struct piece* pieces, unsigned piece_count) {
    struct record_header* header = (struct record_header*)((char*)(segment + 1) + segment_used);
    uint64_t* word = (uint64_t*)(header + 1);
    uint64_t* last = last_fields[record_id];
    uint32_t changes = 0;
    for (unsigned index = 0; index < field_count; index++) {
        if (fields[index] == last[index]) continue;
        *word++ = last[index] = fields[index];
        changes |= 1U << index;
    }
    char* end = (char*)word;
    for (unsigned index = 0; index < piece_count; index++) {
        if (pieces[index].size) end = mempcpy(end, pieces[index].bytes, pieces[index].size);
    }
    const size_t size = round_to_word(end - (char*)header);
    *header = (struct record_header){size, record_id | changes << 8};
    segment_used += size;
    position += size;
    atomic_store_explicit(&segment->used, segment_used, memory_order_release);
}

__attribute__((cold)) static bool start_journal(void) {
    // A pid alone is not enough: exec keeps it, and the system reuses it.
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    id = ((uint64_t)getpid() << 40) ^ (((uint64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000) & 0xFFFFFFFFFF);
    if (!start_segment(0)) return false;
    fork_record_end = 0;
    memset(last_fields, 0, sizeof last_fields);
    const struct start_notice notice = {.pid = getpid(), .parent = parent_id, .forked_at = forked_at};
    write_record(START_RECORD(notice));
    return true;
}

bool journal_append_locked(unsigned record_id, const uint64_t* fields, unsigned field_count,
                           const struct piece* pieces, unsigned piece_count) {
    size_t most = sizeof(struct record_header) + field_count * sizeof *fields;
    for (unsigned index = 0; index < piece_count; index++) most += pieces[index].size;
    most = round_to_word(most);
    const bool has_room = journal_working && !thread_is_left_behind() && (segment || start_journal()) &&
                          (sizeof *segment + segment_used + most <= segment_size || start_segment(most));
    if (has_room) write_record(record_id, fields, field_count, pieces, piece_count);
    return has_room;
}

void journal_append(unsigned record_id, const uint64_t* fields, unsigned field_count,
                    const struct piece* pieces, unsigned piece_count) {
    lock_state();
    journal_append_locked(record_id, fields, field_count, pieces, piece_count);
    unlock_state();
}

uint64_t journal_id(void) { return id; }

uint64_t journal_position(void) { return position; }

void journal_note_fork(void) {
    // Forks with no call between them share a record.
    if (!segment || !journal_working || position == fork_record_end) return;
    const struct fork_notice notice = {.position = position};
    const size_t most = sizeof(struct record_header) + MAX_FIELDS * sizeof(uint64_t);
    if (sizeof *segment + segment_used + most > segment_size && !start_segment(most)) return;
    fork_record_start = position;
    write_record(FORK_RECORD(notice));
    fork_record_end = position;
}

void journal_forget_after_fork(void) {
    if (!segment) return;
    munmap(segment, segment_size);
    segment = NULL;
    segment_count = 0;
    parent_id = id;
    forked_at = fork_record_start;
    position = 0;
}

void journal_start_afresh(void) {
    if (segment) munmap(segment, segment_size);
    segment = NULL;
    segment_count = 0;
    parent_id = forked_at = position = 0;
}
