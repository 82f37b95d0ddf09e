#include "agent/collectors/exception_guard.h"

#include "agent/core/callback_guard.h"
#include "agent/core/threads.h"
#include "agent/events/per_thread.h"
#include "shared/base/clock.h"
#include "shared/platform/os_thread.h"

#define MAX_HOLD_NS (50 * NS_PER_MS)
#define MAX_COLLECTION_NS (2 * NS_PER_S)
#define SEARCH_CPU_NS (300 * NS_PER_US)

enum { MAX_PINS = 32, PAUSE_US = 200, SAME_DEPTH = 1024 };

/* There is more than one when a filter throws. */
struct pins {
    size_t count;
    bool has_nested;
    bool searching; /* the latest callback was of the innermost one's search */
    struct {
        _Atomic ObjectHandleID handle;
        uintptr_t depth;
    } each[MAX_PINS];
};

static ICorProfilerCallbackVtbl inner;
static atomic_bool guarding;
static atomic_bool holding;
static atomic_bool suspending;
static atomic_uint nested_searches; /* while there is none, no search needs taking up again */

static void unpin(_Atomic ObjectHandleID *pin)
{
    ObjectHandleID handle = atomic_exchange(pin, NULL);
    if (handle)
        CLR(DestroyHandle, handle);
}

static void pin(ObjectID exception, uintptr_t depth)
{
    struct per_thread *thread = per_thread_get();
    if (!thread)
        return;
    struct pins *pins = thread_part(thread, PART_PINS);
    /* A search among dynamic methods can end unannounced. It is over if this one is no deeper. */
    while (pins->count == MAX_PINS ||
           (pins->count && pins->each[pins->count - 1].depth < depth + SAME_DEPTH))
        unpin(&pins->each[--pins->count].handle);
    ObjectHandleID handle = NULL;
    CLR(CreateHandle, exception, COR_PRF_HANDLE_TYPE_PINNED, &handle);
    atomic_store_explicit(&pins->each[pins->count].handle, handle, memory_order_relaxed);
    pins->each[pins->count++].depth = depth;
    pins->searching = true;
    if (pins->count > 1 && !pins->has_nested) {
        pins->has_nested = true;
        nested_searches++;
    }
}

static void note_phase(bool searching)
{
    struct per_thread *thread = per_thread_find();
    struct pins *pins = thread ? thread_part(thread, PART_PINS) : NULL;
    if (!pins)
        return;
    if (pins->searching && !searching && pins->count)
        unpin(&pins->each[--pins->count].handle);
    pins->searching = searching;
    if (pins->count == 0 && pins->has_nested) {
        pins->has_nested = false;
        nested_searches--;
    }
}

static HRESULT thrown(ICorProfilerCallback *self, ObjectID exception)
{
    IN_SESSION_IF(guarding, pin(exception, (uintptr_t)__builtin_frame_address(0)));
    return inner.ExceptionThrown(self, exception);
}

/* A search that another exception interrupted goes on after a filter, or at the latest here. */
static HRESULT filter_left(ICorProfilerCallback *self)
{
    IN_SESSION_IF(guarding && nested_searches, note_phase(true));
    return inner.ExceptionSearchFilterLeave(self);
}

static HRESULT catcher_found(ICorProfilerCallback *self, FunctionID function)
{
    IN_SESSION_IF(guarding && nested_searches, note_phase(true));
    return inner.ExceptionSearchCatcherFound(self, function);
}

static HRESULT unwinding(ICorProfilerCallback *self, FunctionID function)
{
    IN_SESSION_IF(guarding, note_phase(false));
    return inner.ExceptionUnwindFunctionEnter(self, function);
}

static HRESULT suspension_started(ICorProfilerCallback *self, COR_PRF_SUSPEND_REASON reason)
{
    /* Each side writes its own flag and then reads the other's, so at least one sees the other. */
    suspending = true;
    if (holding) {
        suspending = false;
        for (uint64_t start = now_ns(); holding && now_ns() - start < 2 * MAX_HOLD_NS;)
            os_thread_sleep_us(PAUSE_US);
        suspending = true;
    }
    return inner.RuntimeSuspendStarted(self, reason);
}

static HRESULT suspension_ending(ICorProfilerCallback *self)
{
    suspending = false;
    return inner.RuntimeResumeStarted(self);
}

void exception_guard_wrap(ICorProfilerCallbackVtbl *vtbl)
{
    inner = *vtbl;
    vtbl->ExceptionThrown = thrown;
    vtbl->ExceptionSearchFilterLeave = filter_left;
    vtbl->ExceptionSearchCatcherFound = catcher_found;
    vtbl->ExceptionUnwindFunctionEnter = unwinding;
    vtbl->RuntimeSuspendStarted = suspension_started;
    vtbl->RuntimeResumeStarted = suspension_ending;
}

/* Waits until each thread has run for longer than a search takes, or has nothing to do. */
static void let_searches_end(void)
{
    struct buffer listing = {0};
    threads_list(&listing);
    const struct thread_listing *listed = (const void *)listing.data;
    uint64_t deadline = now_ns() + MAX_HOLD_NS;
    for (size_t i = 0; i < listing.size / sizeof(*listed); i++) {
        pid_t tid = listed[i].tid;
        for (uint64_t start = os_thread_cpu_ns(tid); now_ns() < deadline &&
                                                     !os_thread_is_asleep_or_gone(tid) &&
                                                     os_thread_cpu_ns(tid) - start < SEARCH_CPU_NS;)
            os_thread_sleep_us(PAUSE_US);
    }
    buffer_free(&listing);
}

static void set_callbacks(bool on)
{
    uint32_t low;
    uint32_t high;
    if (SUCCEEDED(CLR(GetEventMask2, &low, &high)))
        CLR(SetEventMask2,
            on ? low | COR_PRF_MONITOR_EXCEPTIONS : low & ~COR_PRF_MONITOR_EXCEPTIONS, high);
}

/* False if a collection would not end, so that threads may still be stopped inside a search. */
static bool switch_while_holding(bool on)
{
    holding = true;
    for (uint64_t start = now_ns(); suspending && now_ns() - start < MAX_COLLECTION_NS;)
        os_thread_sleep_us(PAUSE_US);
    bool resumed = !suspending;
    set_callbacks(on);
    /* Threads that a collection has only just let go still look asleep. */
    os_thread_sleep_us(PAUSE_US);
    let_searches_end();
    return resumed;
}

void exception_guard_turn_callbacks_on(bool running)
{
    if (guarding)
        return;
    per_thread_reset(PART_PINS, sizeof(struct pins));
    nested_searches = 0;
    guarding = true;
    if (running)
        switch_while_holding(true);
    else
        set_callbacks(true);
    holding = false;
}

void exception_guard_turn_callbacks_off(void)
{
    if (!guarding)
        return;
    bool searches_ended = switch_while_holding(false);
    holding = false;
    guarding = false;
    /* A thread that lost its processor in the middle of pinning has yet to store its handle. */
    callback_guard_wait();
    for (struct per_thread *thread = per_thread_first(); thread && searches_ended;
         thread = thread->next) {
        struct pins *pins = thread_part(thread, PART_PINS);
        for (size_t i = 0; i < MAX_PINS; i++) {
            if (pins->each[i].handle)
                unpin(&pins->each[i].handle);
        }
    }
}
