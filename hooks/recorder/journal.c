#include "journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_SEGMENT_BYTES = 1 << 18, SEGMENT_BYTES = 1 << 22 };

atomic_bool journal_working;

static struct segment_header* segment;
static size_t segment_size;
static size_t segment_used;
static unsigned segment_count;
static uint64_t id;
static uint64_t parent_id;
static uint64_t forked_at;
static uint64_t position;

// Blocks are claimed first: a store into a hole on a full disk would kill the program with SIGBUS. Passing
// the file size limit would kill it with SIGXFSZ.
static int claim_blocks(int file, size_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(file, 0, (off_t)size);
    return error;
}

// A fault on each page would cost more than all the rest of tracing. Older kernels refuse both hints.
static void fault_in(void* memory, size_t size) {
    enum { POPULATE_WRITE = 23 };  // MADV_POPULATE_WRITE, which older headers lack
    madvise(memory, size, MADV_HUGEPAGE);
    madvise(memory, size, POPULATE_WRITE);
}

static struct segment_header* map_segment(size_t size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/recording", settings.journal_folder);
    if (access(path, F_OK) != 0) return NULL;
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
    enum segment_state state = SEGMENT_FULL;
    if (!next) {
        journal_working = false;
        // Python removes the `recording` flag when it wants no more.
        state = errno == ENOENT ? SEGMENT_DISMISSED : SEGMENT_ABANDONED;
        if (state == SEGMENT_ABANDONED) {
            dprintf(STDERR_FILENO, "msdump: process %d goes on unrecorded: cannot write to %s: %m\n",
                    getpid(), settings.journal_folder);
        }
    }
    if (segment) {
        if (next) fault_in(next, size);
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

__attribute__((cold)) static bool start_journal(void) {
    // A pid alone is not enough: exec keeps it, and the system reuses it.
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    id = ((uint64_t)getpid() << 40) ^ (((uint64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000) & 0xFFFFFFFFFF);
    const struct {
        struct record_header header;
        uint64_t pid;
        uint64_t parent;
        uint64_t forked_at;
    } start = {{.size = sizeof start, .id = NOTICE_START}, getpid(), parent_id, forked_at};
    if (!start_segment(sizeof start)) return false;
    memcpy(segment + 1, &start, sizeof start);
    journal_publish(sizeof start);
    return true;
}

char* journal_reserve(size_t size) {
    if (!journal_working || (!segment && !start_journal())) return NULL;
    if (sizeof *segment + segment_used + size > segment_size && !start_segment(size)) return NULL;
    return (char*)(segment + 1) + segment_used;
}

void journal_publish(size_t size) {
    segment_used += size;
    position += size;
    atomic_store_explicit(&segment->used, segment_used, memory_order_release);
}

uint64_t journal_id(void) { return id; }

uint64_t journal_position(void) { return position; }

void journal_forget_after_fork(void) {
    if (!segment) return;
    munmap(segment, segment_size);
    segment = NULL;
    segment_count = 0;
    parent_id = id;
    forked_at = position;
    position = 0;
}
