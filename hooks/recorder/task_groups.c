#include "task_groups.h"

#include <stdlib.h>

// Later kernels share the last part, and get no copies.
enum { MAX_PARTS = 64 };

// The list is guarded by the state lock. Only one thread at a time fills or updates a group.
static struct group {
    struct group* next;
    uint64_t graph;
    struct owner owner;
    struct part {
        uint64_t handle;
        uint64_t size;
    } parts[MAX_PARTS];
    size_t part_count;
    // The stream that is filling or updating it, or 0.
    uint64_t stream;
    bool is_complete;
    // While it is filled: whether the part behind the last is open.
    bool has_open_part;
    // While it is updated.
    size_t current_part;
    uint64_t replaced;
}* _Atomic groups;

static struct group* busy_with(uint64_t stream) {
    if (!groups || !stream) return NULL;
    lock_state();
    struct group* group = groups;
    while (group && group->stream != stream) group = group->next;
    unlock_state();
    return group;
}

static struct group* named(uint64_t handle) {
    lock_state();
    struct group* group = groups;
    while (group && !(group->is_complete && group->parts[0].handle == handle)) group = group->next;
    unlock_state();
    return group;
}

static void set_stream(struct group* group, uint64_t stream) {
    lock_state();
    group->stream = stream;
    unlock_state();
}

static void begin_part(struct group* group) {
    if (!group->has_open_part)
        group->has_open_part = services_probe(SERVICE_BEGIN_GROUP, group->stream, 0, 0, 0) == 0;
}

static void end_part(struct group* group) {
    if (!group->has_open_part || group->part_count == MAX_PARTS - 1) return;
    group->has_open_part = false;
    services_probe(SERVICE_END_GROUP, group->stream, (uint64_t)&group->parts[group->part_count++].handle, 0,
                   0);
}

static void update_next_part(struct group* group) {
    services_probe(SERVICE_END_UPDATE, group->stream, 0, 0, 0);
    group->replaced = 0;
    services_probe(SERVICE_BEGIN_UPDATE, group->stream, group->parts[++group->current_part].handle, 0, 0);
}

// The call is answered in the runtime's place only if the runtime would accept it.
static uint64_t begin_group(const struct hook* hook, const uint64_t* args, uint64_t stream) {
    struct group* busy = busy_with(stream);
    if (busy && !busy->is_complete) begin_part(busy);
    const uint64_t graph = settings.graphs && !busy ? services_graph_of(stream) : 0;
    struct group* group = graph ? calloc(1, sizeof *group) : NULL;
    if (!group) return call_original(hook, args);
    const struct owner owner = services_current_owner();
    lock_state();
    *group = (struct group){.next = groups, .graph = graph, .owner = owner, .stream = stream};
    groups = group;
    unlock_state();
    return 0;
}

static uint64_t end_group(const struct hook* hook, const uint64_t* args, uint64_t stream) {
    struct group* group = busy_with(stream);
    uint64_t* handle = (uint64_t*)args[1];
    if (!group || group->is_complete) return call_original(hook, args);
    if (!group->part_count || !handle) begin_part(group);
    const uint64_t result = group->has_open_part ? call_original(hook, args) : 0;
    if (!handle) return result;
    if (group->has_open_part) group->parts[group->part_count++].handle = *handle;
    if ((int32_t)result == 0) *handle = group->parts[0].handle;
    lock_state();
    group->is_complete = (int32_t)result == 0;
    group->stream = 0;
    unlock_state();
    return result;
}

static uint64_t begin_update(const struct hook* hook, const uint64_t* args, uint64_t stream) {
    const uint64_t result = call_original(hook, args);
    struct group* group = (int32_t)result == 0 ? named(args[1]) : NULL;
    if (group) {
        group->current_part = group->replaced = 0;
        set_stream(group, stream);
    }
    return result;
}

static uint64_t end_update(const struct hook* hook, const uint64_t* args, uint64_t stream) {
    struct group* group = busy_with(stream);
    if (!group || !group->is_complete) return call_original(hook, args);
    // An update with too few launches must fail.
    if (group->current_part + 1 < group->part_count) update_next_part(group);
    set_stream(group, 0);
    return call_original(hook, args);
}

uint64_t task_groups_pass_on(const struct hook* hook, const uint64_t* args) {
    const uint64_t stream = role_value(&hook->call, args, ROLE_STREAM);
    switch (hook->call.action) {
        case ACTION_BEGIN_GROUP:
            return begin_group(hook, args, stream);
        case ACTION_END_GROUP:
            return end_group(hook, args, stream);
        case ACTION_BEGIN_UPDATE:
            return begin_update(hook, args, stream);
        case ACTION_END_UPDATE:
            return end_update(hook, args, stream);
        default:
            // A capture that ends with an open group must fail.
            if (busy_with(stream)) {
                task_groups_before_launch(stream);
                set_stream(busy_with(stream), 0);
            }
            return call_original(hook, args);
    }
}

void task_groups_before_launch(uint64_t stream) {
    struct group* group = busy_with(stream);
    if (!group) return;
    if (!group->is_complete) {
        begin_part(group);
    } else if (group->replaced == group->parts[group->current_part].size &&
               group->current_part + 1 < group->part_count) {
        update_next_part(group);
    }
}

void task_groups_after_launch(uint64_t stream, bool was_accepted, bool stands_alone) {
    struct group* group = was_accepted ? busy_with(stream) : NULL;
    if (!group) return;
    if (group->is_complete) {
        group->replaced++;
    } else {
        group->parts[group->part_count].size++;
        if (stands_alone) end_part(group);
    }
}

bool task_groups_end_part(uint64_t stream) {
    struct group* group = busy_with(stream);
    if (!group || group->is_complete) return true;
    if (group->parts[group->part_count].size) end_part(group);
    return !group->has_open_part && group->part_count < MAX_PARTS - 1;
}

uint64_t task_groups_graph_of(uint64_t group) {
    const struct group* found = groups ? named(group) : NULL;
    return found ? found->graph : 0;
}

static void forget(uint64_t graph, const struct ending* ending) {
    lock_state();
    struct group* left = NULL;
    for (struct group *group = groups, *next = NULL; group; group = next) {
        next = group->next;
        if (ending ? !has_ended(group->owner, *ending) : group->graph != graph) {
            group->next = left;
            left = group;
        } else {
            free(group);
        }
    }
    groups = left;
    unlock_state();
}

void task_groups_forget_graph(uint64_t graph) { forget(graph, NULL); }

void task_groups_tear_down(struct ending ending) { forget(0, &ending); }

bool task_groups_exist(void) { return groups != NULL; }

void task_groups_forget_after_fork(void) { groups = NULL; }
