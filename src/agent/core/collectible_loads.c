#include "agent/core/collectible_loads.h"

#include "agent/core/modules.h"
#include "shared/platform/os_thread.h"

#include <errno.h>
#include <stdatomic.h>

enum { NAP_US = 1000 };

static ICorProfilerCallbackVtbl inner;
static atomic_bool is_holding;

/* An unload interrupts our listing of modules, perhaps before it has found a collectible one. */
static atomic_bool has_unloaded;

bool collectible_loads_seen(void)
{
    return has_unloaded || modules_any_collectible();
}

/*
 * We set our flag and then read the loading thread's, and it does the reverse. So at least one of
 * us sees the other.
 */
bool collectible_loads_hold(void)
{
    is_holding = true;
    if (collectible_loads_seen())
        is_holding = false;
    return is_holding;
}

void collectible_loads_release(void)
{
    is_holding = false;
}

/* A thread that waits here is in native code, so it does not delay a garbage collection. */
static HRESULT module_loaded(ICorProfilerCallback *self, ModuleID module, HRESULT status)
{
    HRESULT result = inner.ModuleLoadFinished(self, module, status);
    int saved_errno = errno;
    while (is_holding && modules_any_collectible())
        os_thread_sleep_us(NAP_US);
    errno = saved_errno;
    return result;
}

static HRESULT module_unloading(ICorProfilerCallback *self, ModuleID module)
{
    has_unloaded = true;
    return inner.ModuleUnloadStarted(self, module);
}

void collectible_loads_wrap(ICorProfilerCallbackVtbl *vtbl)
{
    inner = *vtbl;
    vtbl->ModuleLoadFinished = module_loaded;
    vtbl->ModuleUnloadStarted = module_unloading;
}
