#include "launch_args.h"

#include "services.h"

enum { MAX_ARRAY_PARAMS = 1 << 14 };

// rtArgsEx_t, without its reserved tail.
struct args_ex {
    uint64_t block;
    uint64_t pairs;
    uint32_t size;
    uint32_t tiling_slot;
    uint32_t tiling_data;
    uint16_t pair_count;
    uint8_t has_tiling;
    uint8_t on_device;
};

struct place {
    uint64_t offset;
    uint64_t size;
};

void launch_args_add_ex(struct event* event, uint64_t address, enum trust trust) {
    const struct args_ex* args = event_view(event, address, sizeof *args, trust);
    const bool on_host = args && !args->on_device;
    event_add_piece(event, piece_of(args, sizeof *args));
    event_add_memory(event, on_host ? args->block : 0, on_host ? args->size : 0, trust);
    event_add_memory(event, on_host ? args->pairs : 0, on_host ? (uint64_t)args->pair_count * PAIR_BYTES : 0,
                     trust);
}

void launch_args_add_array(struct event* event, uint64_t function, uint64_t values, enum trust trust) {
    uint64_t count = 0;
    if (trust != TRUST_NONE && function) {
        // The launch takes a host symbol too, but the queries take only a handle.
        services_probe_aside(SERVICE_FUNCTION_OF_SYMBOL, function, (uint64_t)&function, 0);
        services_probe(SERVICE_PARAM_COUNT, function, (uint64_t)&count, 0, 0);
    }
    struct place* places = count <= MAX_ARRAY_PARAMS ? event_allocate(event, count * sizeof *places) : NULL;
    const uint64_t* pointers = places ? event_view(event, values, count * sizeof *pointers, trust) : NULL;
    uint64_t size = 0;
    for (uint64_t index = 0; pointers && index < count; index++) {
        struct place* place = &places[index];
        services_probe(SERVICE_PARAM_INFO, function, index, (uint64_t)&place->offset, (uint64_t)&place->size);
        if (size < place->offset + place->size) size = place->offset + place->size;
    }
    char* block = event_allocate(event, size);
    for (uint64_t index = 0; block && pointers && index < count; index++) {
        read_memory(block + places[index].offset, pointers[index], places[index].size, trust);
    }
    event_add_piece(event, piece_of(block, size));
    event_add_piece(event, piece_of(places, count * sizeof *places));
}
