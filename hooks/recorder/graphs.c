#include "graphs.h"

#include <stdlib.h>

#include "allocations.h"
#include "map.h"
#include "progress.h"
#include "stream_errors.h"

enum { LEAST_CHUNK = 2 << 20 };

// Guarded by the state lock.
static struct graph {
    struct graph* next;
    // 0 once the graph has been destroyed.
    uint64_t handle;
    struct owner owner;
    // The operand of a chunk is how much of it is used.
    struct shadows shadows;
    uint64_t room_in_last_chunk;
    uint64_t allocated;
    // The starts of the allocations that its copies read.
    struct map sources;
    uint64_t last_execution;
}* _Atomic graphs;

static struct graph* find(uint64_t handle) {
    struct graph* graph = handle ? graphs : NULL;
    while (graph && graph->handle != handle) graph = graph->next;
    return graph;
}

static struct graph* find_or_add(uint64_t handle, struct owner owner) {
    struct graph* graph = find(handle);
    if (graph) return graph;
    graph = calloc(1, sizeof *graph);
    if (!graph) return NULL;
    *graph = (struct graph){.next = graphs, .handle = handle, .owner = owner};
    return graphs = graph;
}

static uint64_t take_from_last_chunk(struct graph* graph, uint64_t size) {
    if (!graph || size > graph->room_in_last_chunk) return 0;
    struct term* chunk = &graph->shadows.chunks[graph->shadows.chunk_count - 1];
    graph->room_in_last_chunk -= size;
    chunk->operand += size;
    return chunk->pointer + chunk->operand - size;
}

// Chunks grow, since each costs one more task behind every execution.
static int32_t take_shadow(uint64_t handle, uint64_t size, uint64_t* shadow) {
    const struct owner owner = services_current_owner();
    lock_state();
    struct graph* graph = find_or_add(handle, owner);
    *shadow = take_from_last_chunk(graph, size);
    uint64_t chunk_size = graph && graph->allocated / 4 > LEAST_CHUNK ? graph->allocated / 4 : LEAST_CHUNK;
    unlock_state();
    if (*shadow) return 0;
    if (chunk_size < ENTRY_ALIGNMENT + size) chunk_size = ENTRY_ALIGNMENT + size;
    uint64_t chunk = 0;
    const int32_t status = services_probe_aside(SERVICE_ALLOCATE, (uint64_t)&chunk, chunk_size, 0);
    if (status != 0) return status;
    lock_state();
    graph = find(handle);
    if (graph && graph->shadows.chunk_count < MAX_SHADOW_CHUNKS) {
        graph->shadows.chunks[graph->shadows.chunk_count++] = (struct term){chunk, 0, SOURCE_UNCHECKED, true};
        graph->allocated += graph->room_in_last_chunk = chunk_size;
        take_from_last_chunk(graph, ENTRY_ALIGNMENT);
        *shadow = take_from_last_chunk(graph, size);
    }
    unlock_state();
    if (!*shadow) services_probe_aside(SERVICE_FREE, chunk, 0, 0);
    return *shadow ? 0 : REFUSAL_NO_MEMORY;
}

static uint64_t size_of(struct terms terms, bool are_outputs) {
    uint64_t size = 0;
    for (const struct term* term = terms.items; term < terms.items + terms.count; term++)
        size += !are_outputs || term->is_written ? round_to_entry(term->operand) : 0;
    return size;
}

static int32_t record_copy(uint64_t stream, uint64_t to, uint64_t from, uint64_t size) {
    const int32_t earlier = services_last_status();
    return stream_errors_tidy(stream, earlier, services_queue_copy(to, from, size, DEVICE_TO_DEVICE, stream));
}

static int32_t record_copies(uint64_t handle, uint64_t stream, struct terms terms, uint64_t shadow,
                             bool are_outputs) {
    lock_state();
    struct graph* graph = find(handle);
    const uint64_t execution_word = graph ? graph->shadows.chunks[0].pointer : 0;
    for (size_t index = 0; graph && index < terms.count; index++) {
        const struct allocation* home = allocations_find(terms.items[index].pointer);
        if (home) map_insert(&graph->sources, home->start);
    }
    if (graph) graph->shadows.kernel_count += are_outputs;
    unlock_state();
    if (!graph) return REFUSAL_NO_MEMORY;
    uint64_t place = shadow + ENTRY_ALIGNMENT + (are_outputs ? size_of(terms, false) : 0);
    for (const struct term* term = terms.items; term < terms.items + terms.count; term++) {
        if ((are_outputs && !term->is_written) || !term->operand) continue;
        const int32_t status = record_copy(stream, place, term->pointer, term->operand);
        if (status != 0) return status;
        place += round_to_entry(term->operand);
    }
    return record_copy(stream, shadow + are_outputs * sizeof(uint64_t), execution_word, sizeof(uint64_t));
}

int32_t graphs_begin_kernel(uint64_t handle, uint64_t stream, struct terms terms, uint64_t* shadow) {
    int32_t status =
        take_shadow(handle, ENTRY_ALIGNMENT + size_of(terms, false) + size_of(terms, true), shadow);
    if (status == 0) status = record_copies(handle, stream, terms, *shadow, false);
    if (status != 0) *shadow = 0;
    return status;
}

void graphs_end_kernel(uint64_t handle, uint64_t stream, struct terms terms, uint64_t shadow) {
    record_copies(handle, stream, terms, shadow, true);
}

bool graphs_find_shadows(uint64_t handle, struct shadows* shadows) {
    shadows->kernel_count = 0;
    if (!graphs) return false;
    lock_state();
    const struct graph* graph = find(handle);
    if (graph) *shadows = graph->shadows;
    unlock_state();
    return graph != NULL;
}

void graphs_note_execution(uint64_t handle, uint64_t serial) {
    lock_state();
    struct graph* graph = find(handle);
    if (graph) graph->last_execution = serial;
    unlock_state();
}

uint64_t graphs_running_execution(uint64_t handle) {
    lock_state();
    const struct graph* graph = find(handle);
    const uint64_t serial = graph && progress_is_running(graph->last_execution) ? graph->last_execution : 0;
    unlock_state();
    return serial;
}

// Takes the first that is chosen out of the list.
static struct graph* take(bool (*is_chosen)(const struct graph*, const void*), const void* given) {
    lock_state();
    struct graph* before = NULL;
    struct graph* graph = graphs;
    for (; graph && !is_chosen(graph, given); graph = graph->next) before = graph;
    if (graph && before) before->next = graph->next;
    if (graph && !before) graphs = graph->next;
    unlock_state();
    return graph;
}

static void discard(struct graph* graph, bool frees_shadows) {
    for (size_t index = 0; frees_shadows && index < graph->shadows.chunk_count; index++)
        services_probe_aside(SERVICE_FREE, graph->shadows.chunks[index].pointer, 0, 0);
    free(graph->sources.entries);
    free(graph);
}

static bool is_unused(const struct graph* graph, const void* device) {
    return !graph->handle && graph->owner.device == *(const int32_t*)device &&
           !progress_is_running(graph->last_execution);
}

static bool is_gone(const struct graph* graph, const void* ending) {
    return has_ended(graph->owner, *(const struct ending*)ending);
}

void graphs_destroy(uint64_t handle) {
    lock_state();
    struct graph* graph = find(handle);
    if (graph) graph->handle = 0;
    unlock_state();
}

void graphs_free_unused(void) {
    if (!graphs) return;
    const int32_t device = services_current_device();
    for (struct graph* graph = take(is_unused, &device); graph; graph = take(is_unused, &device))
        discard(graph, true);
}

// Memory outlasts a context, but not its device.
void graphs_tear_down(struct ending ending) {
    for (struct graph* graph = take(is_gone, &ending); graph; graph = take(is_gone, &ending))
        discard(graph, ending.what == CONTEXT_ENDED);
}

bool graphs_have_shadows(void) { return graphs != NULL; }

bool graphs_read(uint64_t start) {
    const struct graph* graph = graphs;
    while (graph && !map_find(&graph->sources, start)) graph = graph->next;
    return graph != NULL;
}

void graphs_forget_kernels(void) {
    for (struct graph* graph = graphs; graph; graph = graph->next) graph->shadows.kernel_count = 0;
}

void graphs_forget_after_fork(void) { graphs = NULL; }
