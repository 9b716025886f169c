#include "snapshots.h"

#include "pinning.h"
#include "queued_reads.h"
#include "relay.h"
#include "services.h"
#include "slots.h"
#include "stream_errors.h"

bool snapshots_must_wait(void) { return !flight_memory || flight_memory->saving; }

static uint64_t aligned(uint64_t size) { return (size + SLOT_ALIGNMENT - 1) & -(uint64_t)SLOT_ALIGNMENT; }

static int32_t queue_copy(void* pinned, uint64_t device, uint64_t size, uint64_t stream) {
    const int32_t earlier = services_last_status();
    return stream_errors_tidy(stream, earlier, services_queue_copy(pinned, device, size, stream));
}

// Overwrites the word when the stream gets there. Python sees that even after the process has been killed.
static int32_t mark(const struct snapshot* snapshot, _Atomic uint64_t* word) {
    return queue_copy((void*)word, snapshot->mark_source, sizeof *word, snapshot->stream);
}

static int32_t queue_copies(struct snapshot* snapshot, const struct plan* plan) {
    char* place = (char*)(snapshot->target + 1);
    for (const struct extent* extent = plan->extents; extent < plan->extents + plan->count; extent++) {
        const int32_t status = queue_copy(place, extent->address, extent->size, snapshot->stream);
        if (status != 0) return status;
        snapshot->has_queued = true;
        place += aligned(extent->size);
    }
    const int32_t status = mark(snapshot, &snapshot->target->landed);
    snapshot->has_queued |= status == 0;
    return status;
}

struct snapshot snapshots_begin(const struct plan* plan, uint64_t stream, int32_t device) {
    struct snapshot snapshot = {.decision = DECISION_COPY_FAILED, .stream = stream};
    // Any device word will do for the marks, and this one lives as long as the context.
    snapshot.detail = services_probe(SERVICE_OVERFLOW_ADDRESS, (uint64_t)&snapshot.mark_source, 0, 0, 0);
    if (snapshot.detail != 0) return snapshot;

    uint64_t size = sizeof(struct slot_header);
    for (size_t index = 0; index < plan->count; index++) size += aligned(plan->extents[index].size);
    lock_state();
    // Counted first, so that Python, having heard of a failure, waits for the launch that may have caused it.
    flight_memory->launching++;
    const bool may_copy = !failures_heard && queued_reads_make_room(plan->count);
    const uint64_t name = may_copy ? slots_take(size, plan->digest, stream + device) : 0;
    if (name) {
        queued_reads_note(plan, name, stream, device);
    } else {
        flight_memory->launching--;
    }
    unlock_state();
    if (!name)
        return (struct snapshot){.decision = failures_heard ? DECISION_AFTER_FAILURE : DECISION_WINDOW_FULL};

    snapshot.header = slots_header(name);
    snapshot.target = pinning_needs_relay() ? relay_admit(name) : snapshot.header;
    const int32_t status = snapshot.target ? queue_copies(&snapshot, plan) : REFUSAL_NO_STAGING;
    if (status == 0) snapshot.decision = DECISION_COPIED;
    snapshot.detail = status == 0 ? name : (uint64_t)status;
    return snapshot;
}

void snapshots_mark_end(const struct snapshot* snapshot, bool was_launched) {
    struct slot_header* slot = snapshot->header;
    if (!slot) return;
    if (!was_launched || snapshot->decision != DECISION_COPIED) slot->fate = FATE_UNWANTED;
    if (!snapshot->has_queued) {
        slot->finished = ~flight_memory->unmarked;
    } else if (mark(snapshot, &snapshot->target->finished) != 0) {
        slot->fate = FATE_UNMARKABLE;
    }
}

void snapshots_publish(const struct snapshot* snapshot) {
    if (snapshot->header) flight_memory->launching--;
}
