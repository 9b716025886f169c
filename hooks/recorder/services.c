#include "services.h"

#include <signal.h>

#include "thread.h"

enum { NOT_CAPTURING = 0, RELAXED_CAPTURE = 2 };

typedef uint64_t (*Service)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
static _Atomic(Service) services[SERVICE_COUNT];

atomic_int open_graph_captures;

EXPORT void msdump_provide(int service, Service address) {
    if (!services[service]) services[service] = address;
}

EXPORT void msdump_withdraw(uint64_t module, size_t size) {
    for (int service = 0; service < SERVICE_COUNT; service++) {
        if ((uint64_t)services[service] - module < size) services[service] = NULL;
    }
}

bool services_has(enum service service) { return services[service] != NULL; }

uint64_t services_call(enum service service, uint64_t first, uint64_t second) {
    const Service function = services[service];
    return function ? function(first, second, 0, 0, 0, 0) : 0;
}

int32_t services_ask(enum service service, uint64_t first, uint64_t second, uint64_t third) {
    const Service function = services[service];
    return function ? (int32_t)function(first, second, third, 0, 0, 0) : REFUSAL_NO_SERVICE;
}

int32_t services_last_status(void) { return services_ask(SERVICE_PEEK_ERROR, THREAD_LEVEL, 0, 0); }

void services_clear_last_status(void) { services_ask(SERVICE_TAKE_ERROR, THREAD_LEVEL, 0, 0); }

const char* services_take_message(void) { return (const char*)services_call(SERVICE_TAKE_MESSAGE, 0, 0); }

static bool has_last_error(void) { return services_last_status() > 0; }

static void clear_last_error(void) {
    services_clear_last_status();
    services_take_message();
}

int32_t services_probe(enum service service, uint64_t first, uint64_t second, uint64_t third,
                       uint64_t fourth) {
    const Service function = services[service];
    if (!function) return REFUSAL_NO_SERVICE;
    const bool had_error = has_last_error();
    const int32_t status = (int32_t)function(first, second, third, fourth, 0, 0);
    if (status != 0 && !had_error) clear_last_error();
    return status;
}

bool services_start_thread(pthread_t* thread, void* (*job)(void*), void* given) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const bool started = pthread_create(thread, NULL, job, given) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

void services_run_on_another_thread(void* (*job)(void*), void* given) {
    pthread_t thread = 0;
    if (services_start_thread(&thread, job, given)) pthread_join(thread, NULL);
}

bool services_adopt_context(uint64_t context) {
    this_thread.busy = true;
    return context && services_ask(SERVICE_SET_CONTEXT, context, 0, 0) == 0;
}

struct errand {
    enum service service;
    uint64_t args[3];
    uint64_t context;
    bool is_done;
    int32_t status;
};

static void* run_errand(void* given) {
    struct errand* errand = given;
    if (!services_adopt_context(errand->context)) return NULL;
    errand->status = services_probe(errand->service, errand->args[0], errand->args[1], errand->args[2], 0);
    errand->is_done = true;
    return NULL;
}

int32_t services_probe_aside(enum service service, uint64_t first, uint64_t second, uint64_t third) {
    if (has_last_error()) {
        struct errand errand = {service, {first, second, third}, services_current_context(), false, 0};
        if (errand.context) services_run_on_another_thread(run_errand, &errand);
        if (errand.is_done) return errand.status;
    }
    return services_probe(service, first, second, third, 0);
}

int32_t services_current_device(void) {
    int32_t device = NO_DEVICE;
    return services_ask(SERVICE_GET_DEVICE, (uint64_t)&device, 0, 0) == 0 ? device : NO_DEVICE;
}

const char* services_soc_name(void) { return (const char*)services_call(SERVICE_SOC_NAME, 0, 0); }

uint64_t services_resolve_stream(uint64_t stream) {
    if (!stream && services_current_device() != NO_DEVICE)
        services_ask(SERVICE_DEFAULT_STREAM, (uint64_t)&stream, 0, 0);
    return stream;
}

uint64_t services_graph_of(uint64_t stream) {
    uint32_t status = NOT_CAPTURING;
    uint64_t model = 0;
    // The default stream cannot be captured, and asking about it is an error.
    if (stream) services_probe(SERVICE_CAPTURE_INFO, stream, (uint64_t)&status, (uint64_t)&model, 0);
    if (status == NOT_CAPTURING) return 0;
    return model ? model : stream;
}

enum stream_kind services_stream_kind(uint64_t stream) {
    // The two layers number the flags differently.
    static const struct {
        enum service service;
        uint32_t persistent;
        uint32_t cpu_schedule_or_device_only;
    } layers[] = {{SERVICE_RT_STREAM_FLAGS, 0x1, 0x808}, {SERVICE_ACL_STREAM_FLAGS, 0x4, 0x30}};
    const unsigned layer = services_has(SERVICE_RT_STREAM_FLAGS) ? 0 : 1;
    uint32_t flags = 0;
    if (services_probe(layers[layer].service, stream, (uint64_t)&flags, 0, 0) != 0) return STREAM_UNKNOWN;
    if (flags & layers[layer].persistent) return STREAM_PERSISTENT;
    return flags & layers[layer].cpu_schedule_or_device_only ? STREAM_UNWAITABLE : STREAM_ORDINARY;
}

bool services_refuses_events(uint64_t stream) {
    enum { TIME_LINE = 0x8, TASK_TYPE_NOT_SUPPORTED = 507009 };
    uint64_t event = 0;
    if (services_probe(SERVICE_CREATE_EVENT, (uint64_t)&event, TIME_LINE, 0, 0) != 0) return false;
    const int32_t status = services_probe_aside(SERVICE_RECORD_EVENT, event, stream, 0);
    services_probe(SERVICE_DESTROY_EVENT, event, 0, 0, 0);
    return status == TASK_TYPE_NOT_SUPPORTED;
}

enum location services_locate(const void* host_memory) {
    enum { ON_HOST = 0 };
    // As aclrtPtrAttributes.
    struct {
        uint32_t device;
        uint32_t location;
        uint32_t rest[5];
    } found = {0};
    if (services_probe(SERVICE_POINTER_ATTRIBUTES, (uint64_t)host_memory, (uint64_t)&found, 0, 0) != 0)
        return LOCATION_UNKNOWN;
    return found.location == ON_HOST ? LOCATION_PINNED : LOCATION_ELSEWHERE;
}

uint64_t services_current_context(void) {
    uint64_t context = 0;
    return services_probe(SERVICE_CURRENT_CONTEXT, (uint64_t)&context, 0, 0, 0) == 0 ? context : 0;
}

struct owner services_current_owner(void) {
    return (struct owner){services_current_context(), services_current_device()};
}

struct ending services_ending_of(const struct call* call, const uint64_t* args) {
    if (has_role(call, ROLE_CONTEXT))
        return (struct ending){.what = CONTEXT_ENDED, .context = role_value(call, args, ROLE_CONTEXT)};
    if (!has_role(call, ROLE_DEVICE)) return (struct ending){.what = RUNTIME_ENDED};
    return (struct ending){DEVICE_RESET, (int32_t)role_value(call, args, ROLE_DEVICE),
                           services_current_context()};
}

int32_t services_synchronize(uint64_t stream, int32_t timeout_ms) {
    const int32_t status = services_ask(SERVICE_SYNC_WITH_TIMEOUT, stream, timeout_ms, 0);
    return status == REFUSAL_NO_SERVICE ? services_ask(SERVICE_SYNC, stream, 0, 0) : status;
}

uint64_t services_last_task(uint64_t stream) {
    uint32_t task_id = 0;
    uint32_t stream_id = 0;
    const bool known = services_ask(SERVICE_LAST_TASK, (uint64_t)&task_id, 0, 0) == 0 &&
                       services_ask(SERVICE_STREAM_ID, stream, (uint64_t)&stream_id, 0) == 0;
    return known ? task_name(stream_id, task_id) : 0;
}

uint64_t services_last_graph_task(void) {
    uint32_t task_id = 0;
    uint32_t stream_id = 0;
    const bool known =
        services_ask(SERVICE_LAST_TASK_AND_STREAM, (uint64_t)&task_id, (uint64_t)&stream_id, 0) == 0;
    return known ? task_name(stream_id, task_id) : 0;
}

int32_t services_queue_copy(uint64_t to, uint64_t from, uint64_t size, enum direction direction,
                            uint64_t stream) {
    const Service copy = services[SERVICE_QUEUE_COPY];
    return copy ? (int32_t)copy(to, size, from, size, direction, stream) : REFUSAL_NO_SERVICE;
}

int32_t services_copy(uint64_t to, uint64_t from, uint64_t size, enum direction direction) {
    const Service copy = services[SERVICE_COPY];
    if (!copy) return REFUSAL_NO_SERVICE;
    const bool had_error = has_last_error();
    // While another stream is being captured, only a relaxed thread may copy. An attach may have missed the
    // start.
    uint32_t mode = RELAXED_CAPTURE;
    const bool relaxed = (open_graph_captures > 0 || settings.attachment) &&
                         services_probe(SERVICE_EXCHANGE_CAPTURE_MODE, (uint64_t)&mode, 0, 0, 0) == 0;
    const int32_t status = (int32_t)copy(to, size, from, size, direction, 0);
    if (relaxed) services_ask(SERVICE_EXCHANGE_CAPTURE_MODE, (uint64_t)&mode, 0, 0);
    if (status != 0 && !had_error) clear_last_error();
    return status;
}
