#include "call_event.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "handles.h"
#include "launch_args.h"

enum { OPTION_BYTES = 20, TASK_CONFIG_BYTES = 16 };
enum { MAX_TEXT_BYTES = 1 << 16, TEXT_STEP = 256 };

// aclrtLaunchKernelCfg and aclrtBinaryLoadOptions
struct option_list {
    uint64_t items;
    uint64_t count;
};

// rtKernelLaunchNames_t
struct kernel_names {
    const char* library;
    const char* kernel;
    const char* operator_name;
};

// rtDevBinary_t
struct device_binary {
    uint32_t magic;
    uint32_t version;
    uint64_t data;
    uint64_t length;
};

// The runtime accepts some names without reading them. No step crosses into another page.
static void add_programs_text(struct event* event, uint64_t address, enum trust trust) {
    char step[TEXT_STEP];
    for (uint64_t length = 0; trust == TRUST_PROVEN && length < MAX_TEXT_BYTES;) {
        const size_t size = TEXT_STEP - (address + length) % TEXT_STEP;
        if (!read_memory(step, address + length, size, TRUST_UNPROVEN)) break;
        const size_t found = strnlen(step, size);
        length += found;
        if (found < size) {
            event_add_piece(event, piece_of((const void*)address, length));
            return;
        }
    }
    event_add_piece(event, piece_of_text(NULL));
}

// The file may be gone by the time Python reads the journal, so its bytes go in now. The runtime looks for
// the sidecar beside the resolved path.
static void add_kernel_file(struct event* event, const char* path) {
    char* resolved = path ? realpath(path, NULL) : NULL;
    event->owned[event->owned_count++] = resolved;
    event_add_piece(event, piece_of_text(resolved));
    event_add_file(event, resolved);

    char sidecar[PATH_MAX + sizeof ".json"] = "";
    if (resolved) {
        const char* dot = strrchr(resolved, '.');
        const size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - resolved) : strlen(resolved);
        memcpy(mempcpy(sidecar, resolved, stem), ".json", sizeof ".json");
    }
    event_add_file(event, sidecar);
}

static void add_param(struct event* event, const struct call* call, const uint64_t* args, unsigned index,
                      enum trust trust) {
    const uint64_t value = param_value(call, args, index);
    switch (call->kinds[index]) {
        case KIND_OUT:
            event->out_fields[index] = event->field_count;
            event_add_word(event, 0);
            break;
        case KIND_BYTES:
            event_add_memory(event, value, param_value(call, args, call->lengths[index]), trust);
            break;
        case KIND_PAIRS: {
            // The runtime narrows the count to 16 bits.
            const uint64_t count = (uint16_t)args[call->lengths[index]];
            event_add_memory(event, value, count * PAIR_BYTES, trust);
            break;
        }
        case KIND_TEXT:
            add_programs_text(event, value, trust);
            break;
        case KIND_FILE:
            add_kernel_file(event, trust == TRUST_PROVEN ? (const char*)value : NULL);
            break;
        case KIND_OPTIONS: {
            const struct option_list* list = event_view(event, value, sizeof *list, trust);
            event_add_memory(event, list ? list->items : 0, list ? list->count * OPTION_BYTES : 0, trust);
            break;
        }
        case KIND_LIVE_HANDLE: {
            const struct span live = handles_live_span(value);
            event_add_word(event, value);
            event_add_word(event, live.address);
            // An rtCreateLaunchArgs block may be in device memory.
            event_add_memory(event, live.address, live.size,
                             live.may_be_on_device && trust ? TRUST_UNPROVEN : trust);
            break;
        }
        case KIND_BINARY: {
            const struct device_binary* binary = event_view(event, value, sizeof *binary, trust);
            event_add_word(event, binary ? binary->magic : 0);
            event_add_memory(event, binary ? binary->data : 0, binary ? binary->length : 0, trust);
            break;
        }
        case KIND_TASK_CONFIG:
            event_add_memory(event, value, TASK_CONFIG_BYTES, trust);
            break;
        case KIND_NAMES: {
            const struct kernel_names* names = event_view(event, value, sizeof *names, trust);
            add_programs_text(event, names ? (uint64_t)names->kernel : 0, trust);
            break;
        }
        case KIND_HOST_OR_DEVICE:
            event_add_word(event, value);
            event_add_memory(event, value, param_value(call, args, call->lengths[index]),
                             trust == TRUST_NONE ? TRUST_NONE : TRUST_UNPROVEN);
            break;
        case KIND_ARGS_EX:
            launch_args_add_ex(event, value, trust);
            break;
        case KIND_ARGS_ARRAY:
            launch_args_add_array(event, role_value(call, args, ROLE_FUNCTION), value, trust);
            break;
        default:
            event_add_word(event, value);
    }
}

void event_from_call(struct event* event, const struct call* call, const uint64_t* args, enum trust trust) {
    event_begin(event, call->id);
    for (unsigned index = 0; index < call->param_count; index++) {
        if (call->kinds[index] == KIND_WORD) {
            event_add_word(event, args[index]);
        } else {
            add_param(event, call, args, index, trust);
        }
    }
}

void event_set_result(struct event* event, const struct call* call, const uint64_t* args, int32_t status) {
    event->fields[FIELD_OUTCOME] = (uint32_t)status;
    for (unsigned index = 0; status == 0 && index < call->param_count; index++) {
        if (call->kinds[index] == KIND_OUT && args[index]) {
            memcpy(&event->fields[event->out_fields[index]], (const void*)args[index], sizeof(uint64_t));
        }
    }
}
