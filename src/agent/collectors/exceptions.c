/* Every throw with its type and stack, who caught it, and the time in the blocks on the way. */
#include "agent/collectors/collector.h"
#include "agent/collectors/exception_track.h"
#include "agent/core/callback_guard.h"
#include "agent/core/session_state.h"
#include "shared/base/clock.h"

enum { MESSAGES_PER_SITE = 4, SET_WORDS = 4096 };

static ICorProfilerCallbackVtbl next;
static _Atomic client_set running;
static struct span_budget spans;

/* Sets of hashes, as bits: classes of message that have a sample, and throws caught at the last. */
static _Atomic uint64_t sampled[SET_WORDS];
static _Atomic uint64_t caught_by_outermost[SET_WORDS];

/* These two spare nearly every search callback its work. */
static _Atomic uint64_t outermost_methods[SET_WORDS];
static atomic_uint searches_at_outermost;

static bool set_has(const _Atomic uint64_t *set, uint64_t hash)
{
    return set[hash / 64 % SET_WORDS] >> hash % 64 & 1;
}

static void set_add(_Atomic uint64_t *set, uint64_t hash)
{
    if (!set_has(set, hash))
        set[hash / 64 % SET_WORDS] |= UINT64_C(1) << hash % 64;
}

/* Pages that were never written stay that way. */
static void set_clear(_Atomic uint64_t *set)
{
    for (size_t i = 0; i < SET_WORDS; i++) {
        if (set[i])
            set[i] = 0;
    }
}

static void sample_message(const struct open_exception *thrown, struct text message)
{
    /* Messages of one site mostly differ at their ends or in their length. */
    size_t tail = message.length < 12 ? message.length : 12;
    uint64_t kind =
        hash_bytes(message.length, message.units + message.length - tail, tail * sizeof(WCHAR)) %
        MESSAGES_PER_SITE;
    uint64_t hash = hash_u64(thrown->key.stack + thrown->key.subject * 3 + kind);
    if (set_has(sampled, hash))
        return;
    set_add(sampled, hash);
    struct event_aggregate aggregate = {.key = thrown->key, .time = thrown->thrown_at, .count = 1};
    aggregate.key.kind = AGGREGATE_MESSAGE;
    aggregate.key.other = symbol_of_text(SYMBOL_TEXT, message);
    aggregate_add(&aggregate);
}

/*
 * Before .NET 9, leaving a block by a throw unwinds the frames of that throw before its catch runs.
 */
static bool is_alive(const struct open_exception *exception, const struct own_stack *stack)
{
    return exception->block.kind ? block_lies_at(&exception->block, stack->block_depth)
                                 : own_stack_is_within(stack, exception->site);
}

/* Returns the innermost of those that were dropped, which stays readable until the next throw. */
static const struct open_exception *drop_dead(struct exception_track *track,
                                              const struct own_stack *stack)
{
    const struct open_exception *innermost = track_innermost(track);
    while (track->count && !is_alive(track_innermost(track), stack))
        track->count--;
    return innermost == track_innermost(track) ? NULL : innermost;
}

/* The runtime raises an exception again on the far side of its own frames, as in reflection. */
static bool carries_on(const struct open_exception *dead, const struct open_exception *thrown)
{
    return dead && !dead->block.kind && dead->key.subject == thrown->key.subject &&
           dead->site.slot < thrown->site.slot;
}

static void note_throw(ObjectID exception)
{
    uint64_t now = now_ns();
    struct per_thread *thread = per_thread_get();
    if (!thread)
        return;
    struct exception_track *track = thread_part(thread, PART_EXCEPTIONS);
    struct exception_object object = exception_object_read(exception);
    const struct own_stack *stack = own_stack_capture(thread);
    struct open_exception thrown = {
        .key = {.thread = thread->tid,
                .stack = stack->key,
                .subject = symbol_of_type(object.type),
                .labels = event_labels_within(&spans, stack->labels, now)},
        .site = stack->site,
        .outermost = stack->outermost,
        .outermost_key = hash_u64(stack->outermost_address * 3 + object.type),
        .thrown_at = now,
    };
    const struct open_exception *dead = drop_dead(track, stack);
    if (object.thrown_before && carries_on(dead, &thrown)) {
        thrown.key = dead->key;
        thrown.thrown_at = dead->thrown_at;
    } else {
        struct event_aggregate aggregate = {.key = thrown.key, .time = now, .count = 1};
        aggregate.key.kind = AGGREGATE_THROW;
        aggregate.key.detail = object.thrown_before;
        aggregate_add(&aggregate);
        if (object.message.length)
            sample_message(&thrown, object.message);
    }
    track->message_length = object.message.length;
    if (object.message.length)
        memcpy(track->message, object.message.units, object.message.length * sizeof(WCHAR));
    set_add(outermost_methods, thrown.outermost >> 3);
    track_throw(track, &thrown);
}

static HRESULT exception_thrown(ICorProfilerCallback *self, ObjectID exception)
{
    IN_SESSION_IF(running, note_throw(exception));
    return next.ExceptionThrown(self, exception);
}

#define WITH_TRACK_IF(condition, ...)                                             \
    IN_SESSION_IF(running && (condition), {                                       \
        struct per_thread *thread = per_thread_find();                            \
        if (thread) {                                                             \
            struct exception_track *track = thread_part(thread, PART_EXCEPTIONS); \
            __VA_ARGS__;                                                          \
        }                                                                         \
    })

static void announce_escape(struct exception_track *track, bool withdrawn)
{
    struct open_exception *exception = track_innermost(track);
    struct event_aggregate aggregate = {.key = exception->key, .time = now_ns(), .count = 1};
    aggregate.key.kind = AGGREGATE_ESCAPE;
    aggregate.key.detail = withdrawn;
    if (!withdrawn)
        aggregate.key.other =
            symbol_of_text(SYMBOL_TEXT, (struct text){track->message, track->message_length});
    aggregate_add(&aggregate);
    session_flush_now();
    exception->escape_announced = !withdrawn;
    exception->thrown_at += now_ns() - aggregate.time;
}

/*
 * Nothing announces the abort that follows an unhandled exception, and since .NET 9 no callback
 * that may wait comes between the search of the last method and it. So an exception that gets that
 * far is reported at once, unless its like was caught there before, and withdrawn if it is caught.
 */
static void note_search(struct exception_track *track, FunctionID function)
{
    struct open_exception *exception = track_innermost(track);
    if (!exception || function != exception->outermost || exception->at_outermost)
        return;
    exception->at_outermost = true;
    searches_at_outermost++;
    if (!set_has(caught_by_outermost, exception->outermost_key) && session_may_flush_now())
        announce_escape(track, false);
}

static HRESULT search_entered(ICorProfilerCallback *self, FunctionID function)
{
    WITH_TRACK_IF(set_has(outermost_methods, function >> 3), note_search(track, function));
    return next.ExceptionSearchFunctionEnter(self, function);
}

static void note_catcher(struct exception_track *track, FunctionID function)
{
    struct open_exception *exception = track_innermost(track);
    if (!exception || !exception->at_outermost)
        return;
    exception->at_outermost = false;
    searches_at_outermost--;
    if (function == exception->outermost && !exception->filtered_there)
        set_add(caught_by_outermost, exception->outermost_key);
    if (exception->escape_announced)
        announce_escape(track, true);
}

static HRESULT catcher_found(ICorProfilerCallback *self, FunctionID function)
{
    WITH_TRACK_IF(searches_at_outermost, note_catcher(track, function));
    return next.ExceptionSearchCatcherFound(self, function);
}

#define DEPTH ((uintptr_t)__builtin_frame_address(0))

#define ENTER_BLOCK(kind) WITH_TRACK_IF(true, track_enter_block(track, kind, function, DEPTH))
#define LEAVE_BLOCK(kind) WITH_TRACK_IF(true, track_leave_block(track, kind, DEPTH))

static HRESULT filter_entered(ICorProfilerCallback *self, FunctionID function)
{
    ENTER_BLOCK(AGGREGATE_FILTER);
    return next.ExceptionSearchFilterEnter(self, function);
}

static HRESULT filter_left(ICorProfilerCallback *self)
{
    LEAVE_BLOCK(AGGREGATE_FILTER);
    return next.ExceptionSearchFilterLeave(self);
}

static HRESULT finally_entered(ICorProfilerCallback *self, FunctionID function)
{
    ENTER_BLOCK(AGGREGATE_FINALLY_BLOCK);
    return next.ExceptionUnwindFinallyEnter(self, function);
}

static HRESULT finally_left(ICorProfilerCallback *self)
{
    LEAVE_BLOCK(AGGREGATE_FINALLY_BLOCK);
    return next.ExceptionUnwindFinallyLeave(self);
}

static HRESULT catcher_entered(ICorProfilerCallback *self, FunctionID function, ObjectID exception)
{
    ENTER_BLOCK(AGGREGATE_CATCH_BLOCK);
    return next.ExceptionCatcherEnter(self, function, exception);
}

static HRESULT catch_left(ICorProfilerCallback *self)
{
    LEAVE_BLOCK(AGGREGATE_CATCH_BLOCK);
    return next.ExceptionCatcherLeave(self);
}

static void add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    next = *vtbl;
    vtbl->ExceptionThrown = exception_thrown;
    vtbl->ExceptionSearchFunctionEnter = search_entered;
    vtbl->ExceptionSearchCatcherFound = catcher_found;
    vtbl->ExceptionSearchFilterEnter = filter_entered;
    vtbl->ExceptionSearchFilterLeave = filter_left;
    vtbl->ExceptionUnwindFinallyEnter = finally_entered;
    vtbl->ExceptionUnwindFinallyLeave = finally_left;
    vtbl->ExceptionCatcherEnter = catcher_entered;
    vtbl->ExceptionCatcherLeave = catch_left;
}

static const char *start(struct client *client, struct span value)
{
    (void)value;
    /* A new client needs samples of the messages too. */
    set_clear(sampled);
    if (!running) {
        per_thread_reset(PART_EXCEPTIONS, offsetof(struct exception_track, message));
        set_clear(caught_by_outermost);
        set_clear(outermost_methods);
        searches_at_outermost = 0;
    }
    running |= client_bit(client);
    return NULL;
}

static void finish(struct client *client)
{
    running &= ~client_bit(client);
}

const struct collector exceptions_collector = {
    .aggregates = KIND_BIT(AGGREGATE_THROW) | KIND_BIT(AGGREGATE_MESSAGE) |
                  KIND_BIT(AGGREGATE_CATCH) | KIND_BIT(AGGREGATE_FILTER) |
                  KIND_BIT(AGGREGATE_FINALLY_BLOCK) | KIND_BIT(AGGREGATE_CATCH_BLOCK) |
                  KIND_BIT(AGGREGATE_ESCAPE),
    .events = {.low = COR_PRF_MONITOR_EXCEPTIONS},
    .add_callbacks = add_callbacks,
    .start = start,
    .finish = finish,
};
