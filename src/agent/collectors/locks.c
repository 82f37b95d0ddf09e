/*
 * Time spent waiting for locks and, since .NET 9, for wait handles. A contended lock waits on a
 * handle and Monitor.Wait contends for its lock, so only the outermost of nested waits counts.
 */
#include "agent/collectors/collector.h"
#include "agent/core/sandbox.h"
#include "agent/events/event_aggregate.h"
#include "agent/events/own_stack.h"
#include "agent/sampling/monitors.h"
#include "shared/base/clock.h"

/* Longer waits are counted as they go, since they may never end or the process may be killed. */
#define INSTALMENT_NS (NS_PER_S / 2)

struct wait {
    /* Zero unless waiting. The thread that swaps this time must count what has elapsed since. */
    _Atomic uint64_t counted_until;
    uint64_t began;
    /*
     * A Lock that times out raises no event. So its wait is counted whenever its thread wakes, and
     * goes on from this time only if the thread then sleeps again or gets the lock.
     */
    uint64_t paused_at;
    struct aggregate_key key;
    struct call_site site; /* an interrupted wait raises no event, but this call is then over */
};

static client_set running;
static bool has_managed_monitors;
static struct span_budget spans;

static void count(const struct aggregate_key *key, uint64_t began, uint64_t from, uint64_t to)
{
    aggregate_add(&(struct event_aggregate){*key, to, from == began, to - from, to - began});
}

static void describe_managed_monitor(uintptr_t lock_id, uint64_t owner, struct aggregate_key *key)
{
    static const WCHAR lock[] = u"System.Threading.Lock";
    ClassID type;
    key->peer = monitors_thread_of(owner);
    if (monitors_class_of(lock_id, &type))
        key->subject = type ? symbol_of_type(type)
                            : symbol_of_text(SYMBOL_TEXT, text_until_nul(lock, COUNT_OF(lock)));
}

static void describe_lock(struct runtime_event event, bool object_is_held,
                          struct aggregate_key *key)
{
    struct event_value values[3];
    runtime_event_read(event, "LockID AssociatedObjectID LockOwnerThreadID", values);
    uintptr_t lock_id = values[0].number;
    ObjectID object = values[1].number;
    uint64_t owner = values[2].number;
    if (has_managed_monitors) {
        describe_managed_monitor(lock_id, owner, key);
        return;
    }
    ClassID type;
    key->peer = owner <= INT32_MAX ? (pid_t)owner : 0;
    if (object && object_is_held && SUCCEEDED(CLR(GetClassFromObject, object, &type)))
        key->subject = symbol_of_type(type);
}

static void begin_wait(enum aggregate_kind kind, struct runtime_event event)
{
    uint64_t now = now_ns();
    struct per_thread *thread = per_thread_get();
    struct wait *wait = thread ? thread_part(thread, PART_WAIT) : NULL;
    if (!wait)
        return;
    const struct own_stack *stack = own_stack_capture(thread);
    bool same_call = wait->key.kind != kind && wait->site.slot == stack->site.slot &&
                     wait->site.address == stack->site.address;
    bool is_another_lock = kind == AGGREGATE_CONTENTION && wait->key.kind == AGGREGATE_CONTENTION;
    uint64_t paused_at = wait->paused_at;
    wait->paused_at = 0;
    if ((wait->counted_until || paused_at) && !is_another_lock &&
        (same_call || own_stack_is_within(stack, wait->site))) {
        if (paused_at)
            wait->counted_until = paused_at;
        return;
    }
    wait->counted_until = 0;
    /* Managed code raises the event, and only then makes the call that waits. */
    wait->site = stack->raised_by_runtime ? stack->site : stack->caller_site;
    wait->key = (struct aggregate_key){.kind = kind,
                                       .thread = thread->tid,
                                       .stack = stack->key,
                                       .labels = event_labels_within(&spans, stack->labels, now)};
    /* Once managed code has passed an address to the runtime, the object is free to move. */
    if (kind == AGGREGATE_CONTENTION)
        describe_lock(event, stack->raised_by_runtime, &wait->key);
    wait->began = now;
    wait->counted_until = now;
}

static void end_wait(enum aggregate_kind kind)
{
    struct per_thread *thread = per_thread_find();
    struct wait *wait = thread ? thread_part(thread, PART_WAIT) : NULL;
    if (!wait || (wait->key.kind != kind && kind == AGGREGATE_CONTENTION))
        return;
    uint64_t now = now_ns();
    uint64_t from = atomic_exchange(&wait->counted_until, 0);
    if (wait->key.kind == kind && !from)
        from = wait->paused_at;
    if (from)
        count(&wait->key, wait->began, from, now);
    wait->paused_at = from && wait->key.kind != kind ? now : 0;
}

static void take_event(struct runtime_event event)
{
    if (event.id == EVENT_CONTENTION_START || event.id == EVENT_WAIT_START)
        begin_wait(event.id == EVENT_WAIT_START ? AGGREGATE_WAIT : AGGREGATE_CONTENTION, event);
    else if (event.id == EVENT_CONTENTION_STOP || event.id == EVENT_WAIT_STOP)
        end_wait(event.id == EVENT_WAIT_STOP ? AGGREGATE_WAIT : AGGREGATE_CONTENTION);
}

/*
 * The kernel reads the other thread's stack. If a sandbox forbids that, the call is taken on trust.
 */
static bool is_under_way(struct call_site site)
{
    uintptr_t word = site.address;
    return site.slot == 0 || !sandbox_read(site.slot, &word, sizeof(word)) || word == site.address;
}

static void count_open_waits(uint64_t at_least)
{
    for (struct per_thread *thread = per_thread_first(); thread; thread = thread->next) {
        struct wait *wait = thread_part(thread, PART_WAIT);
        uint64_t from = wait->counted_until;
        if (!from || !thread->tid)
            continue;
        /* The copies are good if the exchange then shows that it is still the same wait. */
        struct aggregate_key key = wait->key;
        uint64_t began = wait->began;
        uint64_t now = now_ns();
        if (now - from > at_least && is_under_way(wait->site) &&
            atomic_compare_exchange_strong(&wait->counted_until, &from, now))
            count(&key, began, from, now);
    }
}

static const char *start(struct client *client, struct span value)
{
    (void)value;
    if (!running) {
        per_thread_reset(PART_WAIT, sizeof(struct wait));
        has_managed_monitors = monitors_are_managed();
        if (has_managed_monitors)
            monitors_start();
    }
    running |= client_bit(client);
    return NULL;
}

static void checkpoint(struct client *client)
{
    (void)client;
    count_open_waits(0);
}

static void finish(struct client *client)
{
    running &= ~client_bit(client);
    count_open_waits(0);
}

static void flush(struct client *client)
{
    if (client == client_from(running, 0))
        count_open_waits(INSTALMENT_NS);
}

const struct collector locks_collector = {
    .measures_time = true,
    .aggregates = KIND_BIT(AGGREGATE_CONTENTION) | KIND_BIT(AGGREGATE_WAIT),
    .events = {.keywords = KEYWORD_CONTENTION | KEYWORD_WAIT_HANDLE, .verbose = true},
    .start = start,
    .take_event = take_event,
    .flush = flush,
    .checkpoint = checkpoint,
    .finish = finish,
};
