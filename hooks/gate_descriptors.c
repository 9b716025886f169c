#include "gate_descriptors.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { ROOM_FOR_FRIDA = 48 };

bool floor_raise(struct descriptor_floor* floor, int filler) {
    memset(floor, 0, sizeof *floor);
    if (getrlimit(RLIMIT_NOFILE, &floor->limit) != 0) return true;
    const struct rlimit limit = floor->limit;
    if (limit.rlim_max <= ROOM_FOR_FRIDA) return false;

    rlim_t height = limit.rlim_cur < HIGHEST_FLOOR ? limit.rlim_cur : HIGHEST_FLOOR;
    if (height > limit.rlim_max - ROOM_FOR_FRIDA) height = limit.rlim_max - ROOM_FOR_FRIDA;
    const struct rlimit roomier = {limit.rlim_max, limit.rlim_max};
    floor->limit_raised = height + ROOM_FOR_FRIDA > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &roomier) == 0;
    int copy = 0;
    while ((copy = fcntl(filler, F_DUPFD_CLOEXEC, copy)) >= 0 && (rlim_t)copy < height) {
        floor->plugged[copy] = true;
    }
    if (copy >= 0) close(copy);
    return true;
}

void floor_lower(const struct descriptor_floor* floor) {
    for (int number = 0; number < HIGHEST_FLOOR; number++) {
        if (floor->plugged[number]) close(number);
    }
    if (floor->limit_raised) setrlimit(RLIMIT_NOFILE, &floor->limit);
}
