#include "agent/session/session.h"

#include "agent/collectors/callback_log.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/exception_guard.h"
#include "agent/core/channel.h"
#include "agent/core/main_slot.h"
#include "agent/core/own_thread.h"
#include "agent/core/process.h"
#include "agent/core/sandbox.h"
#include "agent/core/threads.h"
#include "agent/events/events.h"
#include "agent/session/parts.h"
#include "agent/symbols/catch_up.h"
#include "agent/symbols/definitions.h"
#include "agent/symbols/runtime_code.h"
#include "agent/symbols/stacks.h"
#include "agent/unwind/libraries.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * Waking costs more than what is then done. So the agent's thread wakes only to flush, except for a
 * while after a scan has found work that should not wait.
 */
#define SCAN_INTERVAL_NS (34 * NS_PER_MS)
#define ALERT_NS (2 * NS_PER_S)
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)
#define IDLE_PROGRESS_INTERVAL_NS (NS_PER_S / 2)
#define MAX_EXIT_DELAY_NS NS_PER_S
/* On an overloaded machine the last work takes longer, and is waited for while it goes on. */
#define MAX_BUSY_EXIT_DELAY_NS (10 * NS_PER_S)
#define BUSY_NS (10 * NS_PER_MS)
#define MAX_URGENT_DELAY_NS (200 * NS_PER_MS)
#define URGENT_FLUSH_INTERVAL_NS NS_PER_S

#define OUT_OF_RESOURCES "it is out of memory or threads"

enum { URGENT_FLUSHES_IN_A_ROW = 32 };

enum phase { PHASE_IDLE, PHASE_RECORDING, PHASE_EXITING };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t phase_changed;
static _Atomic enum phase phase;
static atomic_bool exiting;
static _Atomic uint64_t exit_deadline;
static _Atomic pid_t agent_tid;
static bool holds_memory;
static bool attached;

static struct {
    uint64_t asked;
    uint64_t done;
    bool stalled; /* the agent's thread is stuck, as when the CLI is stopped */
    _Atomic uint64_t paid_until;
} urgent;

static struct {
    struct unloaded unloaded;
    uint64_t last_progress;
    bool unwind_data_noted;
} flushed;

static void set_phase(enum phase next)
{
    pthread_mutex_lock(&lock);
    phase = next;
    pthread_cond_broadcast(&phase_changed);
    pthread_mutex_unlock(&lock);
}

/* False once the deadline has passed. Call it with the lock held. */
static bool await_change(uint64_t deadline)
{
    struct timespec time = timespec_of_ns(deadline);
    return pthread_cond_timedwait(&phase_changed, &lock, &time) == 0;
}

bool session_is_exiting(void)
{
    return exiting;
}

bool session_is_attached(void)
{
    return attached;
}

static void flush(void)
{
    /* Unloaded code and ended threads are let go only after a drain that began once they were. */
    if (!flushed.unloaded.code && !flushed.unloaded.modules)
        flushed.unloaded = runtime_code_take_unloaded();
    if (collectors_flush()) {
        for (const struct managed_code *code = flushed.unloaded.code; code;
             code = code->next_unloaded)
            definitions_write_unload(code);
        runtime_code_free_unloaded(&flushed.unloaded);
        threads_recycle();
    }
    if (!flushed.unwind_data_noted && runtime_code_without_unwind_data()) {
        flushed.unwind_data_noted = true;
        channel_note("This runtime keeps unwind data in a form that corscope does not know, so "
                     "stacks may skip callers. A newer corscope may know it.");
    }
    if (!chunk_is_empty(&channel_out) ||
        now_ns() - flushed.last_progress >= IDLE_PROGRESS_INTERVAL_NS) {
        flushed.last_progress = now_ns();
        process_write_progress(process_read_clocks());
    }
}

/* While a handler or a callback will not end, what it may be using has to stay. */
static void free_memory(void)
{
    if (!callback_guard_is_empty() || !collectors_release())
        return;
    events_stop();
    runtime_code_free_unloaded(&flushed.unloaded);
    runtime_code_clear();
    libraries_stop();
    threads_stop();
    memset(&flushed, 0, sizeof(flushed));
    holds_memory = false;
}

static void go_quiet(void)
{
    callback_guard.open = false;
    uint32_t low = 0;
    uint32_t high = 0;
    /* The runtime refuses the whole change if it touches a flag that is set for life. */
    if (!main_slot_is_returned() && SUCCEEDED(CLR(GetEventMask2, &low, &high)))
        CLR(SetEventMask2, low & COR_PRF_MONITOR_IMMUTABLE, high & COR_PRF_HIGH_MONITOR_IMMUTABLE);
    channel_close();
    event_pipe_stop();
    callback_log_forget();
    stacks_clear();
    definitions_clear();
    catch_up_clear();
    free_memory();
}

static bool is_recording(void)
{
    return phase == PHASE_RECORDING;
}

/* Sets *asked if a thread is waiting for a flush. */
static bool sleep_while_recording(uint64_t until, uint64_t *asked)
{
    pthread_mutex_lock(&lock);
    while (is_recording() && urgent.asked == urgent.done && await_change(until))
        continue;
    *asked = urgent.asked == urgent.done ? 0 : urgent.asked;
    pthread_mutex_unlock(&lock);
    return is_recording();
}

static void flush_urgently(uint64_t asked)
{
    flush();
    channel_send();
    pthread_mutex_lock(&lock);
    urgent.done = asked;
    urgent.stalled = false;
    pthread_cond_broadcast(&phase_changed);
    pthread_mutex_unlock(&lock);
}

bool session_may_flush_now(void)
{
    uint64_t now = now_ns();
    if (urgent.paid_until > now + URGENT_FLUSHES_IN_A_ROW * URGENT_FLUSH_INTERVAL_NS)
        return false;
    urgent.paid_until =
        (urgent.paid_until > now ? urgent.paid_until : now) + URGENT_FLUSH_INTERVAL_NS;
    return true;
}

void session_flush_now(void)
{
    uint64_t deadline = now_ns() + MAX_URGENT_DELAY_NS;
    pthread_mutex_lock(&lock);
    uint64_t asked = ++urgent.asked;
    pthread_cond_broadcast(&phase_changed);
    while (is_recording() && !urgent.stalled && urgent.done < asked)
        urgent.stalled = !await_change(deadline);
    pthread_mutex_unlock(&lock);
}

static void end_recording(void)
{
    collectors_stop();
    flush();
    process_write_progress(process_read_clocks());
    channel_send();
    if (!exiting)
        exception_guard_turn_callbacks_off();
    if (!exiting && main_slot_is_borrowed()) {
        event_pipe_stop();
        if (!main_slot_return())
            channel_note("Background GC is still off: the runtime has not let the agent go.");
        callback_log_write_remembered();
    }
    process_write_end(exiting ? END_PROCESS_EXIT : END_RECORDING_STOPPED);
    channel_send();
    /* Other threads go on compiling and being signalled during an exit, so nothing is freed. */
    if (!exiting)
        go_quiet();
    set_phase(PHASE_IDLE);
}

/* True if it found threads that were going unsampled, or events that could have been lost. */
static bool scan(void)
{
    bool pressing = events_are_pressing();
    events_drain(false);
    libraries_refresh();
    return threads_scan() || pressing;
}

static void record_until_ended(void (*meanwhile)(void))
{
    agent_tid = (pid_t)syscall(SYS_gettid);
    channel_send();
    uint64_t next_scan = now_ns() + SCAN_INTERVAL_NS;
    uint64_t next_flush = now_ns() + FLUSH_INTERVAL_NS;
    uint64_t alert_until = now_ns() + ALERT_NS;
    for (uint64_t next_poll, asked; (next_poll = collectors_poll()) != COLLECTOR_DONE;) {
        if (!sleep_while_recording(next_poll < next_scan ? next_poll : next_scan, &asked))
            break;
        if (asked)
            flush_urgently(asked);
        /* Doing a little early what is nearly due saves a wake-up. */
        uint64_t now = now_ns();
        uint64_t soon = now + SCAN_INTERVAL_NS / 2;
        if (soon < next_scan)
            continue;
        if (scan())
            alert_until = now + ALERT_NS;
        if (!channel_is_wanted())
            break;
        if (soon >= next_flush) {
            next_flush = now + FLUSH_INTERVAL_NS;
            parts_before_flush();
            flush();
            channel_send();
            parts_after_flush();
            if (meanwhile)
                meanwhile();
        }
        next_scan = now < alert_until ? now + SCAN_INTERVAL_NS : next_flush;
    }
    end_recording();
}

/* A forked child has no timers and no agent thread, and must not write to our socket. */
static void leave_forked_child_alone(void)
{
    phase = PHASE_IDLE;
    callback_guard.open = false;
    channel_disown();
}

static void prepare_once(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&phase_changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_atfork(NULL, NULL, leave_forked_child_alone);
    /* The runtime sends no Shutdown when native code calls exit(). */
    (void)atexit(session_finish);
}

static bool begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    if (holds_memory)
        free_memory();
    /* The phase is set first, so that an exit either waits for us or is seen here. */
    set_phase(PHASE_RECORDING);
    if (exiting || holds_memory)
        set_phase(PHASE_IDLE);
    return phase != PHASE_IDLE;
}

/* Returns what stands in the way, or NULL. */
static const char *watch_runtime(const char *settings)
{
    parts_start(settings);
    struct event_mask mask = collectors_events(settings);
    mask.low |=
        COR_PRF_MONITOR_MODULE_LOADS | COR_PRF_MONITOR_JIT_COMPILATION | COR_PRF_MONITOR_THREADS;
    mask.high |=
        COR_PRF_HIGH_MONITOR_DYNAMIC_FUNCTION_UNLOADS | COR_PRF_HIGH_IN_MEMORY_SYMBOLS_UPDATED;
    /* Exceptions come later, through their guard. */
    if (mask.low & COR_PRF_MONITOR_EXCEPTIONS)
        mask.low = (mask.low & ~COR_PRF_MONITOR_EXCEPTIONS) | COR_PRF_MONITOR_SUSPENDS;
    if (attached) {
        mask.low &= COR_PRF_ALLOWABLE_AFTER_ATTACH;
        mask.high &= COR_PRF_HIGH_ALLOWABLE_AFTER_ATTACH;
    }
    holds_memory = true;
    callback_guard.open = code_map_start() && libraries_start(true) && threads_start();
    if (callback_guard.open)
        libraries_mark_lasting((uintptr_t)clr->vtbl->QueryInterface);
    HRESULT status = callback_guard.open ? CLR(SetEventMask2, mask.low, mask.high) : E_OUTOFMEMORY;
    if (status == CORPROF_E_REJIT_NOT_ENABLED)
        return "it allows no probes. Restart it without DOTNET_ProfApi_RejitOnAttach=0";
    return SUCCEEDED(status) ? NULL : OUT_OF_RESOURCES;
}

static void start_collectors(const char *settings)
{
    threads_scan();
    process_write_identity(process_read_clocks());
    collectors_start(settings);
    if (events_ready && (collectors_events(settings).low & COR_PRF_MONITOR_EXCEPTIONS))
        exception_guard_turn_callbacks_on(attached);
}

static void give_up(const char *reason)
{
    collectors_stop();
    exception_guard_turn_callbacks_off();
    chunk_begin(&channel_out);
    record_write(&channel_out, RECORD_REFUSAL, span_of_string(reason));
    channel_send();
    go_quiet();
    set_phase(PHASE_IDLE);
}

static void record_launched(void)
{
    record_until_ended(NULL);
}

static bool open_channel(const char *settings)
{
    if (settings_find(settings, "socket").data)
        return channel_connect(settings_find(settings, "socket"));
    const char *folder = getenv(AGENT_FOLDER_VARIABLE);
    struct retention keep = {settings_number(settings_find(settings, "keep_count")),
                             settings_number(settings_find(settings, "keep_bytes")),
                             settings_number(settings_find(settings, "keep_ms")) * NS_PER_MS};
    return folder && channel_write_to(folder, keep);
}

bool session_launch(const char *settings)
{
    if (!open_channel(settings) || !begin())
        return false;
    record_write(&channel_out, RECORD_TOKEN, settings_find(settings, "token"));
    channel_send();
    const char *failure = watch_runtime(settings);
    if (!failure) {
        start_collectors(settings);
        if (own_thread_start(record_launched))
            return true;
    }
    give_up(failure ? failure : OUT_OF_RESOURCES);
    return false;
}

bool session_run(struct own_socket client, const char *settings, void (*meanwhile)(void))
{
    if (!begin())
        return false;
    attached = true;
    sandbox_examine();
    channel_adopt(client);
    runtime_code_set_modules_missing(true);
    const char *failure = watch_runtime(settings);
    if (failure) {
        give_up(failure);
        return true;
    }
    catch_up_on_code(is_recording);
    /* A process whose stacks are wanted may be stuck with the runtime's thread lock held. */
    if (is_recording() && !settings_find(settings, thread_dump_collector.setting).data)
        catch_up_on_threads();
    start_collectors(settings);
    record_until_ended(meanwhile);
    return true;
}

void session_hold_exit(void)
{
    exit_deadline = now_ns() + MAX_EXIT_DELAY_NS;
}

/* Call it with the lock held. */
static void await_end(void)
{
    uint64_t latest = now_ns() + MAX_BUSY_EXIT_DELAY_NS;
    uint64_t used;
    do {
        used = clock_ns(thread_cpu_clock(agent_tid));
        for (session_hold_exit(); phase == PHASE_EXITING && now_ns() < exit_deadline;)
            await_change(exit_deadline);
    } while (phase == PHASE_EXITING && clock_ns(thread_cpu_clock(agent_tid)) >= used + BUSY_NS &&
             now_ns() < latest);
}

void session_finish(void)
{
    /* Checked before locking, because in a forked child the lock may be held for ever. */
    exiting = true;
    if (phase == PHASE_IDLE)
        return;
    pthread_mutex_lock(&lock);
    if (phase == PHASE_RECORDING) {
        phase = PHASE_EXITING;
        pthread_cond_broadcast(&phase_changed);
        await_end();
    }
    pthread_mutex_unlock(&lock);
}
