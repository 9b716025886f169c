#include "deferral.h"

#include "map.h"
#include "services.h"
#include "thread.h"

enum { REMEMBERED_STREAMS = 16, UPDATE_WAS_INCOMPLETE = 507000 };

// What the table holds for each stream. An entry with no era is as good as absent.
enum { KIND, IS_UPDATING, MODEL, ERA };

static struct map streams;
// Changes when any stream may have been destroyed. Never 0.
static uint64_t era = 1;
// Changes whenever the table or the era does. Never 0.
static _Atomic uint64_t generation = 1;
static atomic_bool any_update_seen;

// Spares a launch the lock and a call into the runtime.
static _Thread_local struct remembered_stream {
    uint64_t stream;
    uint64_t generation;
    struct deferral deferral;
} remembered[REMEMBERED_STREAMS];

struct stream_state {
    enum stream_kind kind;
    bool is_updating;
    uint64_t model;
};

static struct deferral deferral_for(struct stream_state state) {
    if (state.is_updating) return (struct deferral){true, DECISION_IN_UPDATE, 0};
    if (state.model || state.kind == STREAM_PERSISTENT)
        return (struct deferral){true, DECISION_IN_MODEL, state.model};
    return (struct deferral){state.kind == STREAM_UNWAITABLE, DECISION_UNWAITABLE, 0};
}

static void store(uint64_t stream, struct stream_state state) {
    lock_state();
    uint64_t* entry = thread_is_left_behind() ? NULL : map_insert(&streams, stream);
    if (entry) {
        entry[KIND] = state.kind;
        entry[IS_UPDATING] = state.is_updating;
        entry[MODEL] = state.model;
        entry[ERA] = era;
    }
    generation++;
    unlock_state();
}

static struct stream_state state_of(uint64_t stream) {
    struct stream_state state = {0};
    lock_state();
    const uint64_t* entry = map_find(&streams, stream);
    const bool is_new = !entry || !entry[ERA];
    const bool is_current = entry && entry[ERA] == era;
    if (!is_new)
        state = (struct stream_state){(enum stream_kind)entry[KIND], entry[IS_UPDATING], entry[MODEL]};
    unlock_state();
    if (is_current) return state;

    state.kind = services_stream_kind(stream);
    if (state.kind == STREAM_ORDINARY) state.model = 0;
    // An attach may have missed the start of an update, and a reset may have ended one.
    const bool in_doubt = is_new ? settings.attachment && !deferral_for(state).applies : state.is_updating;
    state.is_updating = in_doubt && services_refuses_events(stream);
    store(stream, state);
    return state;
}

struct deferral deferral_of(uint64_t stream) {
    // A stream joins a capture by waiting for an event, so the runtime has to be asked each time.
    const uint64_t graph = open_graph_captures > 0 || settings.attachment ? services_graph_of(stream) : 0;
    if (graph) return (struct deferral){true, DECISION_IN_GRAPH, graph};
    // The default stream is ordinary, but an update can name it by its handle.
    if (!stream && (any_update_seen || settings.attachment)) stream = services_resolve_stream(0);
    if (!stream) return (struct deferral){0};
    struct remembered_stream* mine = &remembered[hash_word(0, stream) % REMEMBERED_STREAMS];
    const uint64_t now = generation;
    if (mine->stream != stream || mine->generation != now) {
        *mine = (struct remembered_stream){stream, now, deferral_for(state_of(stream))};
    }
    return mine->deferral;
}

void deferral_note(const struct call* call, const uint64_t* args, int32_t status) {
    // An update with too few launches fails, but ends all the same.
    if (status != 0 && !(call->action == ACTION_END_UPDATE && status == UPDATE_WAS_INCOMPLETE)) return;
    struct stream_state state = {0};
    switch (call->action) {
        case ACTION_BEGIN_GRAPH:
            open_graph_captures++;
            return;
        case ACTION_END_GRAPH:
            if (open_graph_captures > 0) open_graph_captures--;
            return;
        case ACTION_BEGIN_UPDATE:
            any_update_seen = state.is_updating = true;
            break;
        case ACTION_BIND_STREAM:
            state.model = role_value(call, args, ROLE_GRAPH);
            break;
        case ACTION_END_UPDATE:
        case ACTION_UNBIND_STREAM:
            break;
        default:
            return;
    }
    const uint64_t stream = role_value(call, args, ROLE_STREAM);
    state.kind = services_stream_kind(stream);
    store(stream, state);
}

void deferral_forget_stream(uint64_t stream) {
    lock_state();
    uint64_t* entry = map_find(&streams, stream);
    if (entry) entry[ERA] = 0;
    generation++;
    unlock_state();
}

void deferral_doubt_streams(void) {
    lock_state();
    era++;
    generation++;
    unlock_state();
}

void deferral_forget_all(void) {
    map_clear(&streams);
    generation++;
}
