#include "relay.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "ring.h"

static struct relay {
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    char* _Atomic twin;
    unsigned pauses;
    // The names of the entries whose last mark has not been moved, oldest first.
    uint64_t* names;
    size_t count;
    size_t capacity;
} relay = {.mutex = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};

// Held across runtime calls, unlike the relay's own mutex, which the failure callback takes.
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static bool has_thread;

static struct ring_entry* twin_of(const struct ring_entry* entry) {
    return (struct ring_entry*)(relay.twin + ((const char*)entry - (const char*)ring));
}

// Returns whether there is more to come. Python trusts the bytes once it sees a mark, so those go first.
static bool move(uint64_t name) {
    struct ring_entry* entry = ring_entry_named(name);
    const struct ring_entry* twin = twin_of(entry);
    const uint64_t unmarked = ring->unmarked;
    const uint64_t finished = twin->finished;
    const uint64_t landed = twin->landed;
    if (!ring_awaits(name)) return false;
    if (landed != unmarked && entry->landed == unmarked) {
        const uint64_t inputs_at = sizeof *entry + entry->extent_count * sizeof(struct extent);
        memcpy((char*)entry + inputs_at, (const char*)twin + inputs_at, entry->outputs_at - inputs_at);
        entry->landed = landed;
    }
    if (finished == unmarked) return true;
    memcpy((char*)entry + entry->outputs_at, (const char*)twin + entry->outputs_at,
           entry->size - entry->outputs_at);
    entry->finished = finished;
    return false;
}

// Needs the mutex.
static void move_all(void) {
    if (relay.pauses || !relay.count) return;
    size_t left = 0;
    for (size_t index = 0; index < relay.count; index++) {
        if (move(relay.names[index])) relay.names[left++] = relay.names[index];
    }
    ring->relaying = relay.count = left;
}

void relay_catch_up(void) {
    if (!relay.twin) return;
    pthread_mutex_lock(&relay.mutex);
    move_all();
    pthread_mutex_unlock(&relay.mutex);
}

// A launch that hangs must reach Python although the program makes no more calls.
static void* keep_moving(void* unused) {
    for (;;) {
        pthread_mutex_lock(&relay.mutex);
        while (!relay.count) pthread_cond_wait(&relay.has_work, &relay.mutex);
        move_all();
        pthread_mutex_unlock(&relay.mutex);
        sleep_a_millisecond();
    }
    return unused;
}

void relay_pause(void) {
    pthread_mutex_lock(&relay.mutex);
    move_all();
    relay.pauses++;
    pthread_mutex_unlock(&relay.mutex);
}

void relay_resume(bool runtime_lives) {
    char* twin = relay.twin;
    const bool is_lost = twin && !(runtime_lives && services_locate(twin) == LOCATION_PINNED);
    pthread_mutex_lock(&relay.mutex);
    if (is_lost && relay.twin == twin) {
        for (size_t index = 0; index < relay.count; index++) {
            if (ring_awaits(relay.names[index])) ring_entry_named(relay.names[index])->is_dropped = true;
        }
        ring->relaying = relay.count = 0;
        relay.twin = NULL;
    }
    relay.pauses--;
    move_all();
    pthread_mutex_unlock(&relay.mutex);
}

int32_t relay_open(void) {
    pthread_mutex_lock(&opening);
    if (!has_thread) {
        pthread_t thread = 0;
        has_thread = services_start_thread(&thread, keep_moving, NULL);
        if (has_thread) pthread_detach(thread);
    }
    int32_t status = has_thread ? 0 : REFUSAL_NO_MEMORY;
    if (status == 0 && !relay.twin) {
        char* twin = NULL;
        status = services_probe_aside(SERVICE_ALLOCATE_PINNED, (uint64_t)&twin, ring_size(), 0);
        if (status == 0) relay.twin = twin;
    }
    pthread_mutex_unlock(&opening);
    return status;
}

static bool make_room(void) {
    if (relay.count < relay.capacity) return true;
    const size_t capacity = 2 * relay.capacity + 64;
    uint64_t* larger = realloc(relay.names, capacity * sizeof *larger);
    if (!larger) return false;
    relay.names = larger;
    relay.capacity = capacity;
    return true;
}

struct ring_entry* relay_admit(uint64_t name) {
    struct ring_entry* twin = NULL;
    pthread_mutex_lock(&relay.mutex);
    if (relay.twin && !relay.pauses && make_room()) {
        twin = twin_of(ring_entry_named(name));
        twin->landed = twin->finished = ring->unmarked;
        relay.names[relay.count++] = name;
        ring->relaying = relay.count;
        pthread_cond_signal(&relay.has_work);
    }
    pthread_mutex_unlock(&relay.mutex);
    return twin;
}

void relay_close(void) {
    pthread_mutex_lock(&relay.mutex);
    char* twin = atomic_exchange(&relay.twin, NULL);
    relay.count = 0;
    pthread_mutex_unlock(&relay.mutex);
    if (twin) services_probe_aside(SERVICE_FREE_PINNED, (uint64_t)twin, 0, 0);
}

void relay_forget_after_fork(void) {
    relay = (struct relay){.mutex = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};
    opening = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    has_thread = false;
}
