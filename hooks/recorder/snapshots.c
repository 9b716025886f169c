#include "snapshots.h"

#include "pinning.h"
#include "relay.h"
#include "ring.h"
#include "stream_errors.h"

static int32_t copy(struct snapshot* snapshot, uint64_t to, uint64_t from, uint64_t size,
                    enum direction direction) {
    const int32_t earlier = services_last_status();
    const int32_t status = snapshot->is_immediate
                               ? services_copy(to, from, size, direction)
                               : services_queue_copy(to, from, size, direction, snapshot->stream);
    snapshot->has_queued |= status == 0;
    return snapshot->is_immediate ? status : stream_errors_tidy(snapshot->stream, earlier, status);
}

static int32_t queue_copy(struct snapshot* snapshot, uint64_t offset, uint64_t device, uint64_t size) {
    return copy(snapshot, (uint64_t)snapshot->target + offset, device, size, DEVICE_TO_HOST);
}

static int32_t name_execution(struct snapshot* snapshot) {
    _Atomic uint64_t* name = &snapshot->target->sealed_name;
    *name = snapshot->entry->sealed_name;
    return copy(snapshot, snapshot->execution_word, (uint64_t)name, sizeof *name, HOST_TO_DEVICE);
}

// Overwrites the word when the stream gets there. Python sees that even after the process has been killed.
static int32_t mark(struct snapshot* snapshot, size_t offset) {
    return queue_copy(snapshot, offset, snapshot->mark_source, sizeof(uint64_t));
}

// Stops at the first that is refused.
static int32_t queue_copies(struct snapshot* snapshot, bool are_outputs) {
    const struct extent* first = extents_of(snapshot->entry);
    for (const struct extent* extent = first; extent < first + snapshot->entry->extent_count; extent++) {
        const uint64_t offset = are_outputs ? extent->output_at : extent->input_at;
        const int32_t status = offset ? queue_copy(snapshot, offset, extent->address, extent->size) : 0;
        if (status != 0) return status;
    }
    return 0;
}

// Behind an entry come its extents, their inputs and then their outputs. Returns the size of it all.
static uint64_t lay_out(struct extents extents, bool has_inputs, uint64_t* outputs_at) {
    uint64_t size = round_to_entry(sizeof(struct ring_entry) + extents.count * sizeof(struct extent));
    for (size_t index = 0; has_inputs && index < extents.count; index++) {
        extents.items[index].input_at = size;
        size += round_to_entry(extents.items[index].size);
    }
    *outputs_at = size;
    for (size_t index = 0; index < extents.count; index++) {
        if (!extents.items[index].output_at) continue;
        extents.items[index].output_at = size;
        size += round_to_entry(extents.items[index].size);
    }
    return size;
}

static uint64_t count_tasks(struct extents extents, bool has_inputs) {
    enum { MARKS = 2, TIMER_EVENTS = 2, EXECUTION_COPIES = 2 };
    uint64_t count = MARKS + (has_inputs ? extents.count : EXECUTION_COPIES);
    if (settings.profiling) count += TIMER_EVENTS;
    for (size_t index = 0; index < extents.count; index++) count += extents.items[index].output_at != 0;
    return count;
}

// Needs the state lock, so that no free comes between sizing the extents and listing them as being read.
static uint64_t take_entry(struct extents extents, bool has_inputs, uint64_t stream, struct owner owner) {
    uint64_t outputs_at = 0;
    uint64_t size = lay_out(extents, has_inputs, &outputs_at);
    if (settings.flight_launches && size > ring_size() - sizeof *ring) {
        // It still gets its marks, so that it is noticed if it hangs.
        extents.count = 0;
        size = lay_out(extents, has_inputs, &outputs_at);
    }
    // Counted first, so that Python, having heard of a failure, waits for the launch that may have caused it.
    ring->launching++;
    const uint64_t name =
        window_is_closed() ? 0 : ring_take(size, count_tasks(extents, has_inputs), stream, owner);
    if (!name) {
        ring->launching--;
        return 0;
    }
    struct ring_entry* entry = ring_entry_named(name);
    entry->extent_count = extents.count;
    entry->outputs_at = outputs_at;
    if (extents.count) memcpy(extents_of(entry), extents.items, extents.count * sizeof *extents.items);
    return name;
}

static void give_up(struct snapshot* snapshot, int32_t status) {
    snapshots_end(snapshot, false);
    snapshots_publish(snapshot);
    *snapshot = (struct snapshot){snapshot->stream, DECISION_COPY_FAILED, .detail = (uint64_t)status};
}

void snapshots_begin(struct snapshot* snapshot, const struct reading* reading, const struct terms* terms) {
    if (!ring) return;
    // Any device word will do for the marks, and this one lives as long as the context.
    int32_t status = services_probe(SERVICE_OVERFLOW_ADDRESS, (uint64_t)&snapshot->mark_source, 0, 0, 0);
    if (status != 0) {
        give_up(snapshot, status);
        return;
    }
    // Copies that are made at once are on no stream, so their marks must not speak for the default stream.
    const uint64_t stream = snapshot->is_immediate ? UINT64_MAX : services_resolve_stream(snapshot->stream);
    const struct owner owner = services_current_owner();
    struct extents extents;
    lock_state();
    const bool has_extents =
        ring_is_of_this_attachment() && (terms || !ring->saving) && rules_apply(reading, terms, &extents);
    const uint64_t name = has_extents ? take_entry(extents, !snapshot->execution_word, stream, owner) : 0;
    unlock_state();
    if (!name) {
        if (has_extents)
            snapshot->decision = window_is_closed() ? DECISION_AFTER_FAILURE : DECISION_RING_FULL;
        return;
    }
    snapshot->decision = DECISION_COPIED;
    snapshot->detail = name;
    snapshot->entry = ring_entry_named(name);
    snapshot->target = pinning_needs_relay() && !snapshot->is_immediate ? relay_admit(name) : snapshot->entry;
    status = snapshot->target ? queue_copies(snapshot, false) : REFUSAL_NO_MEMORY;
    if (status == 0 && snapshot->execution_word) status = name_execution(snapshot);
    if (status == 0) status = mark(snapshot, offsetof(struct ring_entry, landed));
    if (status != 0) give_up(snapshot, status);
}

void snapshots_end(struct snapshot* snapshot, bool was_launched) {
    struct ring_entry* entry = snapshot->entry;
    if (!entry) return;
    if (!was_launched) entry->is_unwanted = true;
    if (snapshot->has_queued) {
        const int32_t status = was_launched ? queue_copies(snapshot, true) : 0;
        const int32_t mark_status = mark(snapshot, offsetof(struct ring_entry, finished));
        entry->late_status = status ? status : mark_status;
    } else {
        entry->is_dropped = true;
    }
    ring_close(entry);
}

void snapshots_fetch_outputs(uint64_t name) {
    relay_catch_up();
    lock_state();
    const bool is_awaited = ring_is_of_this_attachment() && ring_awaits(name);
    struct ring_entry* entry = is_awaited ? ring_entry_named(name) : NULL;
    if (entry) ring->launching++;
    unlock_state();
    if (!entry) return;
    struct snapshot snapshot = {.entry = entry, .target = entry, .is_immediate = true};
    if (queue_copies(&snapshot, true) == 0) {
        entry->late_status = 0;
        entry->finished = ~ring->unmarked;
    }
    snapshots_publish(&snapshot);
}

void snapshots_publish(const struct snapshot* snapshot) {
    if (snapshot->entry) ring->launching--;
}
