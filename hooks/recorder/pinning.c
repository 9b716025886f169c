#include "pinning.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "relay.h"
#include "services.h"
#include "slots.h"

enum { PINNED = 0x10000000, ALREADY_REGISTERED = 507910 };

static atomic_bool is_registered;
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

int32_t pinning_prepare(void) {
    if (!flight_memory) return REFUSAL_NO_STAGING;
    if (needs_relay) return relay_open();
    if (is_registered && services_locate(flight_memory) != LOCATION_ELSEWHERE) return 0;
    if (msdump_pin(flight_memory, slots_memory_size()) == PINNING_WORKS) {
        is_registered = true;
        return 0;
    }
    needs_relay = true;
    return relay_open();
}

bool pinning_needs_relay(void) { return needs_relay; }

void pinning_forget_after_fork(void) { is_registered = needs_relay = false; }
