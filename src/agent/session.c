#include "agent/session.h"

#include "agent/catch_up.h"
#include "agent/channel.h"
#include "agent/collectors/collector.h"
#include "agent/definitions.h"
#include "agent/own_thread.h"
#include "agent/process.h"
#include "agent/runtime_code.h"
#include "agent/settings.h"
#include "agent/stacks.h"
#include "agent/threads.h"
#include "agent/unwind/libraries.h"
#include "base/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* A thread that the runtime does not announce goes unsampled for up to one scan interval. */
#define SCAN_INTERVAL_NS (34 * NS_PER_MS)
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)
#define IDLE_PROGRESS_INTERVAL_NS (NS_PER_S / 2)
#define MAX_EXIT_DELAY_NS NS_PER_S

enum phase { PHASE_IDLE, PHASE_RECORDING, PHASE_EXITING };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t phase_changed;
static _Atomic enum phase phase;
static atomic_bool exiting;
static bool holds_memory;

static atomic_bool callbacks_wanted;
static atomic_uint callbacks_running;

static struct {
    struct unloaded unloaded;
    uint64_t last_progress;
    bool unwind_data_noted;
} flushed;

bool session_enter(void)
{
    callbacks_running++;
    if (callbacks_wanted)
        return true;
    callbacks_running--;
    return false;
}

void session_leave(void)
{
    callbacks_running--;
}

static void set_phase(enum phase next)
{
    pthread_mutex_lock(&lock);
    phase = next;
    pthread_cond_broadcast(&phase_changed);
    pthread_mutex_unlock(&lock);
}

/* Returns whether the phase is still `current`. Call it with the lock held. */
static bool wait_in_phase(enum phase current, uint64_t duration)
{
    struct timespec deadline = timespec_of_ns(now_ns() + duration);
    while (phase == current && pthread_cond_timedwait(&phase_changed, &lock, &deadline) == 0)
        continue;
    return phase == current;
}

static void flush(bool last)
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
    if (last || !chunk_is_empty(&channel_out) ||
        now_ns() - flushed.last_progress >= IDLE_PROGRESS_INTERVAL_NS) {
        flushed.last_progress = now_ns();
        process_write_progress();
    }
    if (last)
        process_write_end(exiting ? END_PROCESS_EXIT : END_RECORDING_STOPPED);
    channel_send();
}

static bool callbacks_have_ended(void)
{
    enum { ATTEMPTS = 500, PAUSE_US = 1000 };
    for (int attempt = 0; callbacks_running && attempt < ATTEMPTS; attempt++)
        usleep(PAUSE_US);
    return !callbacks_running;
}

/* While a handler or a callback will not end, what it may be using has to stay. */
static void free_memory(void)
{
    if (!collectors_release() || !callbacks_have_ended())
        return;
    runtime_code_free_unloaded(&flushed.unloaded);
    runtime_code_clear();
    libraries_stop();
    threads_stop();
    memset(&flushed, 0, sizeof(flushed));
    holds_memory = false;
}

static void go_quiet(void)
{
    callbacks_wanted = false;
    CLR(SetEventMask2, 0, 0);
    channel_close();
    stacks_clear();
    definitions_clear();
    catch_up_clear();
    free_memory();
}

static bool is_recording(void)
{
    return phase == PHASE_RECORDING;
}

static bool sleep_while_recording(uint64_t until)
{
    uint64_t now = now_ns();
    pthread_mutex_lock(&lock);
    bool recording = wait_in_phase(PHASE_RECORDING, until > now ? until - now : 0);
    pthread_mutex_unlock(&lock);
    return recording;
}

static void record_until_ended(void (*meanwhile)(void))
{
    channel_send();
    uint64_t next_scan = now_ns() + SCAN_INTERVAL_NS;
    uint64_t next_flush = now_ns() + FLUSH_INTERVAL_NS;
    for (uint64_t next_poll; (next_poll = collectors_poll()) != COLLECTOR_DONE;) {
        if (!sleep_while_recording(next_poll < next_scan ? next_poll : next_scan))
            break;
        /* Doing a little early what is nearly due saves a wake-up. */
        uint64_t now = now_ns();
        if (now + SCAN_INTERVAL_NS / 2 < next_scan)
            continue;
        next_scan = now + SCAN_INTERVAL_NS;
        threads_scan();
        libraries_refresh();
        if (now < next_flush)
            continue;
        if (!channel_is_wanted())
            break;
        next_flush = now + FLUSH_INTERVAL_NS;
        flush(false);
        if (meanwhile)
            meanwhile();
    }
    collectors_stop();
    flush(true);
    /* Other threads go on compiling and being signalled during an exit, so nothing is freed. */
    if (!exiting)
        go_quiet();
    set_phase(PHASE_IDLE);
}

/* A forked child has no timers and no agent thread, and must not write to our socket. */
static void leave_forked_child_alone(void)
{
    phase = PHASE_IDLE;
    callbacks_wanted = false;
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

static bool watch_runtime(const char *settings)
{
    struct event_mask mask = collectors_events(settings);
    mask.low |=
        COR_PRF_MONITOR_MODULE_LOADS | COR_PRF_MONITOR_JIT_COMPILATION | COR_PRF_MONITOR_THREADS;
    mask.high |= COR_PRF_HIGH_MONITOR_DYNAMIC_FUNCTION_UNLOADS;
    holds_memory = true;
    callbacks_wanted = code_map_start() && libraries_start(true) && threads_start();
    return callbacks_wanted && SUCCEEDED(CLR(SetEventMask2, mask.low, mask.high));
}

static void start_collectors(const char *settings)
{
    threads_scan();
    process_write_identity();
    collectors_start(settings);
}

static void give_up(void)
{
    collectors_stop();
    chunk_begin(&channel_out);
    record_write(&channel_out, RECORD_REFUSAL, span_of_string("it is out of memory or threads"));
    channel_send();
    go_quiet();
    set_phase(PHASE_IDLE);
}

static void record_launched(void)
{
    record_until_ended(NULL);
}

bool session_launch(const char *settings)
{
    if (!channel_connect(settings_find(settings, "socket")) || !begin())
        return false;
    record_write(&channel_out, RECORD_TOKEN, settings_find(settings, "token"));
    channel_send();
    if (watch_runtime(settings)) {
        start_collectors(settings);
        if (own_thread_start(record_launched))
            return true;
    }
    give_up();
    return false;
}

bool session_run(struct own_socket client, const char *settings, void (*meanwhile)(void))
{
    if (!begin())
        return false;
    channel_adopt(client);
    runtime_code_set_modules_missing(true);
    if (!watch_runtime(settings)) {
        give_up();
        return true;
    }
    catch_up_on_code(is_recording);
    /* A process whose stacks are wanted may be stuck with the runtime's thread lock held. */
    if (is_recording() && !settings_find(settings, snapshot_collector.setting).data)
        catch_up_on_threads();
    start_collectors(settings);
    record_until_ended(meanwhile);
    return true;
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
        wait_in_phase(PHASE_EXITING, MAX_EXIT_DELAY_NS);
    }
    pthread_mutex_unlock(&lock);
}
