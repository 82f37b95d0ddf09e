#include "agent/session.h"

#include "agent/channel.h"
#include "agent/collectors/collector.h"
#include "agent/definitions.h"
#include "agent/process.h"
#include "agent/runtime_code.h"
#include "agent/settings.h"
#include "agent/stacks.h"
#include "agent/threads.h"
#include "agent/unwind/libraries.h"
#include "base/clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* A thread that the runtime does not announce goes unsampled for up to one scan interval. */
#define SCAN_INTERVAL_NS (34 * NS_PER_MS)
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)
#define IDLE_PROGRESS_INTERVAL_NS NS_PER_S
#define MAX_EXIT_DELAY_NS NS_PER_S

enum { THREAD_STACK_SIZE = 1 << 20 };

enum phase { PHASE_IDLE, PHASE_RECORDING, PHASE_EXITING };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t phase_changed;
static _Atomic enum phase phase;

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
        process_write_end(phase == PHASE_EXITING ? END_PROCESS_EXIT : END_RECORDING_STOPPED);
    channel_send();
}

static bool callbacks_have_ended(void)
{
    enum { ATTEMPTS = 500, PAUSE_US = 1000 };
    for (int attempt = 0; callbacks_running && attempt < ATTEMPTS; attempt++)
        usleep(PAUSE_US);
    return !callbacks_running;
}

/* If a handler or a callback will not end, what it may be using is leaked. */
static void go_quiet(void)
{
    callbacks_wanted = false;
    CLR(SetEventMask2, 0, 0);
    channel_close();
    stacks_clear();
    definitions_clear();
    if (!collectors_release() || !callbacks_have_ended())
        return;
    runtime_code_free_unloaded(&flushed.unloaded);
    runtime_code_clear();
    libraries_stop();
    threads_stop();
}

static bool sleep_while_recording(void)
{
    pthread_mutex_lock(&lock);
    bool recording = wait_in_phase(PHASE_RECORDING, SCAN_INTERVAL_NS);
    pthread_mutex_unlock(&lock);
    return recording;
}

static void *run(void *argument)
{
    (void)argument;
    pthread_setname_np(pthread_self(), "corscope");
    clr->vtbl->InitializeCurrentThread(clr);
    channel_send();
    for (uint64_t last_flush = now_ns(); sleep_while_recording();) {
        threads_scan();
        libraries_refresh();
        if (now_ns() - last_flush < FLUSH_INTERVAL_NS)
            continue;
        if (!channel_is_wanted())
            break;
        last_flush = now_ns();
        flush(false);
    }
    collectors_stop();
    flush(true);
    /* Other threads go on compiling and being signalled during an exit, so nothing is freed. */
    if (phase != PHASE_EXITING)
        go_quiet();
    set_phase(PHASE_IDLE);
    return NULL;
}

static bool start_thread(void)
{
    /* The application's signals must not land on our thread. Those that sample it may. */
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGURG);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    bool started = pthread_create(&thread, &attributes, run, NULL) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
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

bool session_start(const char *settings)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    if (!channel_open(settings_find(settings, "socket")))
        return false;
    record_write(&channel_out, RECORD_TOKEN, settings_find(settings, "token"));
    process_write_identity();

    const uint32_t events =
        COR_PRF_MONITOR_MODULE_LOADS | COR_PRF_MONITOR_JIT_COMPILATION | COR_PRF_MONITOR_THREADS;
    if (code_map_start() && libraries_start(true) && threads_start() &&
        SUCCEEDED(CLR(SetEventMask2, events, COR_PRF_HIGH_MONITOR_DYNAMIC_FUNCTION_UNLOADS))) {
        callbacks_wanted = true;
        phase = PHASE_RECORDING;
        threads_scan();
        collectors_start(settings);
        if (start_thread())
            return true;
        collectors_stop();
        phase = PHASE_IDLE;
    }
    channel_note("The agent could not start: the process is out of memory or threads.");
    channel_send();
    go_quiet();
    return false;
}

void session_finish(void)
{
    /* Checked before locking, because in a forked child the lock may be held for ever. */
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
