#include "agent/probes/jit_pause.h"

#include "agent/core/process.h"
#include "shared/base/idmap.h"
#include "shared/platform/os_thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

/* Timeouts count sleeps, since the clock goes on while a throttled process stands still. */
enum {
    SLEEP_US = 1000,
    SLEEPS_TO_SETTLE = 50,
    SLEEPS_TO_DRAIN = 400,
    SLEEPS_HELD = 2000,
    ATTEMPTS = 5
};

static ICorProfilerCallbackVtbl inner;

static atomic_bool is_counting;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idmap depths; /* how many nested compilations each thread is in */
static bool is_paused;
static pthread_t pauser;

static void sleep_unlocked(void)
{
    int saved_errno = errno;
    pthread_mutex_unlock(&lock);
    os_thread_sleep_us(SLEEP_US);
    pthread_mutex_lock(&lock);
    errno = saved_errno;
}

static void enter(void)
{
    if (!is_counting)
        return;
    pthread_t self = pthread_self();
    pthread_mutex_lock(&lock);
    uint64_t depth = idmap_get(&depths, self);
    /* The wait has a limit, since this thread may hold a lock that the request needs. */
    for (int sleeps = 0; is_paused && !depth && self != pauser && sleeps < SLEEPS_HELD; sleeps++)
        sleep_unlocked();
    if (is_counting)
        idmap_put(&depths, self, depth + 1);
    pthread_mutex_unlock(&lock);
}

void jit_pause_compilation_finished(void)
{
    if (!is_counting)
        return;
    pthread_mutex_lock(&lock);
    uint64_t depth = idmap_remove(&depths, pthread_self());
    if (depth > 1)
        idmap_put(&depths, pthread_self(), depth - 1);
    pthread_mutex_unlock(&lock);
}

static bool try_to_pause(void)
{
    /* This gives time to compilations that began uncounted, or that wait for a delayed thread. */
    is_paused = false;
    for (int sleeps = 0; sleeps < SLEEPS_TO_SETTLE; sleeps++)
        sleep_unlocked();
    is_paused = true;
    for (int sleeps = 0; depths.count && sleeps < SLEEPS_TO_DRAIN; sleeps++)
        sleep_unlocked();
    return !depths.count;
}

bool jit_pause(void)
{
    if (process_runtime_major() > 8)
        return true;
    pthread_mutex_lock(&lock);
    pauser = pthread_self();
    is_counting = true;
    bool is_still = false;
    for (int attempt = 0; !is_still && attempt < ATTEMPTS; attempt++)
        is_still = try_to_pause();
    pthread_mutex_unlock(&lock);
    return is_still;
}

void jit_resume(void)
{
    pthread_mutex_lock(&lock);
    is_counting = is_paused = false;
    idmap_free(&depths);
    pthread_mutex_unlock(&lock);
}

static HRESULT compiling(ICorProfilerCallback *self, FunctionID function, BOOL may_block)
{
    enter();
    return inner.JITCompilationStarted(self, function, may_block);
}

static HRESULT recompiling(ICorProfilerCallback *self, FunctionID function, ReJITID version,
                           BOOL may_block)
{
    enter();
    return inner.ReJITCompilationStarted(self, function, version, may_block);
}

static HRESULT compiling_dynamic(ICorProfilerCallback *self, FunctionID function, BOOL may_block,
                                 const uint8_t *il, uint32_t il_size)
{
    enter();
    return inner.DynamicMethodJITCompilationStarted(self, function, may_block, il, il_size);
}

void jit_pause_wrap(ICorProfilerCallbackVtbl *vtbl)
{
    inner = *vtbl;
    vtbl->JITCompilationStarted = compiling;
    vtbl->ReJITCompilationStarted = recompiling;
    vtbl->DynamicMethodJITCompilationStarted = compiling_dynamic;
}
