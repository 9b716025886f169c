#include "pinning.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "relay.h"
#include "ring.h"
#include "timers.h"

enum { PINNED = 0x10000000, ALREADY_REGISTERED = 507910 };

// Held across runtime calls. Guards the ring against being given up, and what follows.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_registered;
static atomic_bool needs_relay;

// CANN documents registering as faulty up to this version, though the call may succeed.
static bool is_linux_5_10_or_older(void) {
    struct utsname host;
    if (uname(&host) != 0) return true;
    char* rest = NULL;
    const long major = strtol(host.release, &rest, 10);
    return major < 5 || (major == 5 && strtol(rest + (*rest == '.'), NULL, 10) <= 10);
}

static int32_t register_memory(void* memory, uint64_t size) {
    return services_probe_aside(SERVICE_PIN, (uint64_t)memory, size, PINNED);
}

// Where the driver cannot pin, the runtime only notes the range. It then accepts a page that nobody may
// touch, which a driver could not pin.
static bool only_pretends(void) {
    // The trial could not be undone.
    if (!services_has(SERVICE_UNPIN)) return false;
    const size_t size = getpagesize();
    void* page = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return true;
    const bool accepted = register_memory(page, size) == 0;
    // While the runtime remembers the page, no other memory may get its address.
    if (!accepted || services_probe_aside(SERVICE_UNPIN, (uint64_t)page, 0, 0) == 0) munmap(page, size);
    return accepted;
}

// Registers the memory if that works here. `msdump doctor` calls it too.
EXPORT enum pinning msdump_pin(void* memory, uint64_t size) {
    if (is_linux_5_10_or_older()) return PINNING_OLD_LINUX;
    if (only_pretends()) return PINNING_PRETENDED;
    const int32_t status = register_memory(memory, size);
    return status == 0 || status == ALREADY_REGISTERED ? PINNING_WORKS : PINNING_ABSENT;
}

void pinning_await_copies(void) {
    uint64_t awaited = 0;
    for (uint64_t waited_ms = 0;
         !window_is_closed() && waited_ms < shortened_by_failure(settings.patience_ms); waited_ms++) {
        relay_catch_up();
        lock_state();
        const uint64_t now = ring_is_of_this_attachment() ? ring_count_awaited() : 0;
        unlock_state();
        if (!now) return;
        if (now < awaited) waited_ms = 0;
        awaited = now;
        sleep_a_millisecond();
    }
}

// Registered after the runtime has started, so it runs before the runtime's destructors.
static void finish_at_exit(void) {
    pinning_await_copies();
    timers_collect();
    relay_pause();
    lock_state();
    if (ring) ring->relaying = 0;
    unlock_state();
}

// Needs the mutex.
static void release_if_idle(void) {
    relay_pause();
    lock_state();
    const uint64_t size = ring_size();
    void* memory = ring && !ring->launching && !ring_count_awaited() ? ring_forget() : NULL;
    unlock_state();
    if (memory) relay_close();
    relay_resume(true);
    if (!memory) return;
    // While the runtime remembers the range, no other memory may get its address.
    if (!is_registered || services_probe_aside(SERVICE_UNPIN, (uint64_t)memory, 0, 0) == 0 ||
        services_locate(memory) == LOCATION_ELSEWHERE) {
        munmap(memory, size);
    }
    is_registered = false;
}

void pinning_release(void) {
    if (pthread_mutex_trylock(&mutex) != 0) return;
    release_if_idle();
    pthread_mutex_unlock(&mutex);
}

static int32_t pin(void) {
    static atomic_flag finishes_at_exit = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&finishes_at_exit)) atexit(finish_at_exit);
    if (!needs_relay && is_registered && services_locate(ring) != LOCATION_ELSEWHERE) return 0;
    is_registered = !needs_relay && msdump_pin(ring, ring_size()) == PINNING_WORKS;
    needs_relay = !is_registered;
    return needs_relay ? relay_open() : 0;
}

int32_t pinning_prepare(int file, uint64_t size) {
    pthread_mutex_lock(&mutex);
    if (file >= 0 && ring) release_if_idle();
    lock_state();
    if (file >= 0) ring ? (void)close(file) : ring_map(file, size);
    const bool has_ring = ring_is_of_this_attachment();
    unlock_state();
    // With no word of failures, a dump would take what a failed kernel left for its outputs.
    const bool is_possible =
        services_has(SERVICE_QUEUE_COPY) && (settings.flight_launches || listening == LISTENS);
    const int32_t status = !has_ring ? REFUSAL_NO_MEMORY : is_possible ? pin() : REFUSAL_NO_SERVICE;
    pthread_mutex_unlock(&mutex);
    return status;
}

bool pinning_needs_relay(void) { return needs_relay; }

void pinning_forget_after_fork(void) {
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_registered = needs_relay = false;
}
