#include "agent/core/session_state.h"

#include "agent/core/callback_guard.h"
#include "agent/core/channel.h"
#include "agent/core/threads.h"
#include "shared/base/clock.h"
#include "shared/platform/os_thread.h"

#include <pthread.h>
#include <stdlib.h>

#define MAX_EXIT_DELAY_NS NS_PER_S
/* On an overloaded machine the final flush takes longer, so we wait while it makes progress. */
#define MAX_BUSY_EXIT_DELAY_NS (10 * NS_PER_S)
#define BUSY_NS (10 * NS_PER_MS)
#define MAX_URGENT_DELAY_NS (200 * NS_PER_MS)
#define URGENT_FLUSH_INTERVAL_NS NS_PER_S

enum { URGENT_FLUSHES_IN_A_ROW = 32 };

enum phase { PHASE_IDLE, PHASE_RECORDING, PHASE_EXITING };

bool agent_was_attached;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t phase_changed;
static _Atomic enum phase phase;
static atomic_bool exiting;
static _Atomic uint64_t exit_deadline;
static _Atomic pid_t agent_tid;

static struct {
    uint64_t asked;
    uint64_t done;
    bool stalled; /* the agent's thread is stuck, as when the CLI is stopped */
    _Atomic uint64_t budget_used_until;
} urgent;

static void set_phase(enum phase next)
{
    pthread_mutex_lock(&lock);
    phase = next;
    pthread_cond_broadcast(&phase_changed);
    pthread_mutex_unlock(&lock);
}

/* Returns false once the deadline has passed. Call it with the lock held. */
static bool await_change(uint64_t deadline)
{
    struct timespec time = timespec_of_ns(deadline);
    return pthread_cond_timedwait(&phase_changed, &lock, &time) == 0;
}

bool session_is_exiting(void)
{
    return exiting;
}

bool session_is_recording(void)
{
    return phase == PHASE_RECORDING;
}

uint64_t session_sleep(uint64_t until)
{
    if (!agent_tid)
        agent_tid = os_thread_id();
    pthread_mutex_lock(&lock);
    while (session_is_recording() && urgent.asked == urgent.done && await_change(until))
        continue;
    uint64_t request = urgent.asked == urgent.done ? 0 : urgent.asked;
    pthread_mutex_unlock(&lock);
    return request;
}

void session_flush_is_done(uint64_t request)
{
    pthread_mutex_lock(&lock);
    urgent.done = request;
    urgent.stalled = false;
    pthread_cond_broadcast(&phase_changed);
    pthread_mutex_unlock(&lock);
}

bool session_may_flush_now(void)
{
    uint64_t now = now_ns();
    if (urgent.budget_used_until > now + URGENT_FLUSHES_IN_A_ROW * URGENT_FLUSH_INTERVAL_NS)
        return false;
    urgent.budget_used_until = (urgent.budget_used_until > now ? urgent.budget_used_until : now) +
                               URGENT_FLUSH_INTERVAL_NS;
    return true;
}

void session_flush_now(void)
{
    uint64_t deadline = now_ns() + MAX_URGENT_DELAY_NS;
    pthread_mutex_lock(&lock);
    uint64_t asked = ++urgent.asked;
    pthread_cond_broadcast(&phase_changed);
    while (session_is_recording() && !urgent.stalled && urgent.done < asked)
        urgent.stalled = !await_change(deadline);
    pthread_mutex_unlock(&lock);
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

bool session_begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    /* We set the phase first, so that an exiting thread either waits for us or is noticed here. */
    set_phase(PHASE_RECORDING);
    if (exiting)
        set_phase(PHASE_IDLE);
    return phase != PHASE_IDLE;
}

void session_end(void)
{
    set_phase(PHASE_IDLE);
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
        used = os_thread_cpu_ns(agent_tid);
        for (session_hold_exit(); phase == PHASE_EXITING && now_ns() < exit_deadline;)
            await_change(exit_deadline);
    } while (phase == PHASE_EXITING && os_thread_cpu_ns(agent_tid) >= used + BUSY_NS &&
             now_ns() < latest);
}

void session_finish(void)
{
    /* We check before locking, because in a forked child the lock may be held for ever. */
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
