#include "agent/collectors/callback_log.h"

#include "agent/collectors/collector.h"
#include "agent/core/channel.h"
#include "agent/core/threads.h"
#include "agent/events/event_aggregate.h"
#include "agent/events/symbols.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"
#include "shared/platform/os_thread.h"

/* For each callback, so that a storm of one never hides another. */
enum { FIRST_ALLOWANCE = 50000, ALLOWANCE_PER_S = 1000 };

/* A notification-only profiler may not ask for remoting, and CoreCLR has none. */
static const struct event_mask family_events[FAMILY_COUNT] = {
    [FAMILY_APPDOMAIN] = {.low = COR_PRF_MONITOR_APPDOMAIN_LOADS},
    [FAMILY_ASSEMBLY] = {.low = COR_PRF_MONITOR_ASSEMBLY_LOADS},
    [FAMILY_MODULE] = {.high = COR_PRF_HIGH_IN_MEMORY_SYMBOLS_UPDATED},
    [FAMILY_CLASS] = {.low = COR_PRF_MONITOR_CLASS_LOADS},
    [FAMILY_JIT] = {.low = COR_PRF_MONITOR_CACHE_SEARCHES},
    [FAMILY_SUSPEND] = {.low = COR_PRF_MONITOR_SUSPENDS},
    [FAMILY_GC] = {.high = COR_PRF_HIGH_BASIC_GC},
    [FAMILY_EXCEPTION] = {.low = COR_PRF_MONITOR_EXCEPTIONS},
    [FAMILY_TRANSITION] = {.low = COR_PRF_MONITOR_CODE_TRANSITIONS},
    [FAMILY_OBJECT] = {.low = COR_PRF_MONITOR_OBJECT_ALLOCATED | COR_PRF_ENABLE_OBJECT_ALLOCATED},
    [FAMILY_HEAP_WALK] = {.low = COR_PRF_MONITOR_GC},
    [FAMILY_COM] = {.low = COR_PRF_MONITOR_CCW},
    [FAMILY_EVENTPIPE] = {.high = COR_PRF_HIGH_MONITOR_EVENT_PIPE},
};

static struct logged_callback remembered[CALLBACK_SLOTS];

static struct client_log {
    uint64_t families;
    struct record_batch batch;
} logs[MAX_CLIENTS];

static client_set running;
static client_set logging; /* the same, but until their release */
static uint64_t last_top_up;

static client_set clients_of_slot(client_set among, size_t slot)
{
    client_set set = 0;
    FOR_EACH_CLIENT (client, among)
        set |= (client_set)(logs[client->index].families >> callback_types[slot].family & 1)
               << client->index;
    return set;
}

static client_set clients_for(const struct aggregate_key *key)
{
    return clients_of_slot(logging, key->kind == AGGREGATE_CALLBACK
                                        ? key->detail
                                        : SLOT_OF(ManagedToUnmanagedTransition));
}

static uint64_t encode_argument(enum argument_type type, uint64_t value)
{
    return type == ARGUMENT_NAME     ? symbol_id(value)
           : type == ARGUMENT_THREAD ? threads_define_tid((pid_t)value)
                                     : value;
}

static void encode_for(struct client_log *log, const struct logged_callback *entry)
{
    const struct callback_parameter *parameters = callback_types[entry->slot].parameters;
    struct recorded_callback callback = {
        .time = entry->time, .slot = entry->slot, .thread = threads_define_tid(entry->thread)};
    for (size_t i = 0; i < MAX_CALLBACK_ARGUMENTS; i++)
        callback.arguments[i] = encode_argument(parameters[i].type, entry->arguments[i]);
    record_batch_add(&log->batch, &callback);
}

static void encode(const void *content)
{
    const struct logged_callback *entry = content;
    FOR_EACH_CLIENT (client, clients_of_slot(logging & channel_clients(), entry->slot))
        encode_for(&logs[client->index], entry);
}

void callback_log_remember(size_t slot)
{
    remembered[slot] = (struct logged_callback){now_ns(), os_thread_id(), (uint32_t)slot, {0}};
}

void callback_log_forget(void)
{
    memset(remembered, 0, sizeof(remembered));
}

void callback_log_write_remembered(struct client *client)
{
    struct client_log *log = &logs[client->index];
    if (!(log->families & FAMILY_BIT(PROFILER)))
        return;
    for (const struct logged_callback *entry = remembered; entry < remembered + CALLBACK_SLOTS;
         entry++) {
        if (!entry->time)
            continue;
        encode_for(log, entry);
        aggregate_encode_at(
            client_bit(client),
            &(struct event_aggregate){
                .key = {.kind = AGGREGATE_CALLBACK, .thread = entry->thread, .detail = entry->slot},
                .time = entry->time,
                .count = 1,
            },
            0);
    }
    callback_log_forget();
    aggregates_flush();
    client_write_batch(client, &log->batch);
}

static struct event_mask events_for(const struct client *client, struct span value)
{
    uint64_t families = settings_number(value);
    struct event_mask mask = {0};
    for (int family = 0; family < FAMILY_COUNT; family++) {
        if (families >> family & 1)
            event_mask_add(&mask, family_events[family]);
    }
    if ((families & FAMILY_BIT(OBJECT)) && client->is_attached)
        mask.high |= COR_PRF_HIGH_MONITOR_LARGEOBJECT_ALLOCATED;
    return mask;
}

static void list_wanted_slots(void)
{
    for (size_t slot = 0; slot < CALLBACK_SLOTS; slot++)
        callback_is_wanted[slot] = clients_of_slot(running, slot);
}

static const char *start(struct client *client, struct span value)
{
    logs[client->index] = (struct client_log){settings_number(value), {.kind = RECORD_CALLBACKS}};
    last_top_up = now_ns();
    callback_log_reader = encode;
    callback_log_write_remembered(client);
    for (size_t slot = 0; slot < CALLBACK_SLOTS; slot++) {
        if (clients_of_slot(client_bit(client), slot))
            callback_allowances[slot] = FIRST_ALLOWANCE;
    }
    running |= client_bit(client);
    logging |= client_bit(client);
    list_wanted_slots();
    return NULL;
}

static void finish(struct client *client)
{
    running &= ~client_bit(client);
    list_wanted_slots();
}

static void flush(struct client *client)
{
    uint64_t seconds = (now_ns() - last_top_up) / NS_PER_S;
    last_top_up += seconds * NS_PER_S;
    for (size_t slot = 0; seconds && slot < CALLBACK_SLOTS; slot++) {
        if (callback_allowances[slot] < FIRST_ALLOWANCE)
            callback_allowances[slot] += (int64_t)seconds * ALLOWANCE_PER_S;
    }
    client_write_batch(client, &logs[client->index].batch);
}

static void release(struct client *client)
{
    logging &= ~client_bit(client);
    record_batch_free(&logs[client->index].batch);
    logs[client->index] = (struct client_log){0};
}

const struct collector callbacks_collector = {
    .aggregates =
        KIND_BIT(AGGREGATE_CALLBACK) | KIND_BIT(AGGREGATE_CALL_OUT) | KIND_BIT(AGGREGATE_CALL_IN),
    .filter = clients_for,
    .events_for = events_for,
    .add_callbacks = callback_log_wrap,
    .start = start,
    .flush = flush,
    .finish = finish,
    .release = release,
};
