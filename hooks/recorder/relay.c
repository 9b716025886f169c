#include "relay.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "services.h"
#include "slots.h"

static struct relay {
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    char* _Atomic twin;
    unsigned pauses;
    // The names of the slots whose last mark has not been moved, oldest first.
    uint64_t* names;
    size_t count;
    size_t capacity;
} relay = {.mutex = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};

// Held across runtime calls, unlike the relay's own mutex, which the failure callback takes.
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static bool has_thread;

static struct slot_header* twin_of(const struct slot_header* slot) {
    return (struct slot_header*)(relay.twin + ((const char*)slot - (const char*)flight_memory));
}

// Returns whether there is more to come. Python trusts the bytes once it sees a mark, so those go first.
static bool move(uint64_t name) {
    struct slot_header* slot = slots_header(name);
    const struct slot_header* twin = twin_of(slot);
    const uint64_t unmarked = flight_memory->unmarked;
    const uint64_t finished = twin->finished;
    const uint64_t landed = twin->landed;
    if (!slots_holds(name)) return false;
    if (landed != unmarked && slot->landed == unmarked) {
        memcpy(slot + 1, twin + 1, slot->size - sizeof *slot);
        slot->landed = landed;
    }
    if (finished != unmarked) slot->finished = finished;
    return finished == unmarked;
}

// Needs the mutex.
static void move_all(void) {
    if (relay.pauses || !relay.count) return;
    size_t left = 0;
    for (size_t index = 0; index < relay.count; index++) {
        if (move(relay.names[index])) relay.names[left++] = relay.names[index];
    }
    flight_memory->relaying = relay.count = left;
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

// Registered after the runtime has started, so it runs before the runtime's destructors free the twin.
static void stop_at_exit(void) {
    relay_pause();
    if (flight_memory) flight_memory->relaying = 0;
}

void relay_resume(bool runtime_lives) {
    char* twin = relay.twin;
    const bool is_lost = twin && !(runtime_lives && services_locate(twin) == LOCATION_PINNED);
    pthread_mutex_lock(&relay.mutex);
    if (is_lost && relay.twin == twin) {
        lock_state();
        for (size_t index = 0; index < relay.count; index++) slots_abandon(relay.names[index]);
        unlock_state();
        flight_memory->relaying = relay.count = 0;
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
        if (has_thread) {
            pthread_detach(thread);
            atexit(stop_at_exit);
        }
    }
    int32_t status = has_thread ? 0 : REFUSAL_NO_STAGING;
    if (status == 0 && !relay.twin) {
        char* twin = NULL;
        status = services_probe_aside(SERVICE_ALLOCATE_PINNED, (uint64_t)&twin, slots_memory_size(), 0);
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

struct slot_header* relay_admit(uint64_t name) {
    struct slot_header* twin = NULL;
    pthread_mutex_lock(&relay.mutex);
    if (relay.twin && !relay.pauses && make_room()) {
        twin = twin_of(slots_header(name));
        twin->landed = twin->finished = flight_memory->unmarked;
        relay.names[relay.count++] = name;
        flight_memory->relaying = relay.count;
        pthread_cond_signal(&relay.has_work);
    }
    pthread_mutex_unlock(&relay.mutex);
    return twin;
}

void relay_forget_after_fork(void) {
    relay = (struct relay){.mutex = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};
    opening = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    has_thread = false;
}
