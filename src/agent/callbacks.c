/* The runtime's callbacks, each passed on to the part of the agent that it concerns. */
#include "agent/callbacks.h"

#include "agent/runtime_code.h"
#include "agent/session.h"
#include "agent/threads.h"
#include "recording/launch_protocol.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* Version 9 added the calls that tell a method's tiers apart. Every .NET since Core 2.2 has it. */
enum { MIN_INFO_VERSION = 9 };

ICorProfilerInfo *clr;

/* A callback can come between a P/Invoke and the reading of its errno. */
#define IN_SESSION(call)         \
    do {                         \
        int saved_errno = errno; \
        if (session_enter()) {   \
            call;                \
            session_leave();     \
        }                        \
        errno = saved_errno;     \
    } while (0)

static HRESULT initialize(ICorProfilerCallback *self, IUnknown *unknown)
{
    (void)self;
    /* The agent may be listed twice, if `record` runs under `record`. */
    const char *settings = getenv(AGENT_SETTINGS_VARIABLE);
    if (clr || !settings || corscope_query_info(unknown, &clr) < MIN_INFO_VERSION ||
        !session_start(settings))
        return CORPROF_E_PROFILER_CANCEL_ACTIVATION;
    return S_OK;
}

static HRESULT initialize_for_attach(ICorProfilerCallback *self, IUnknown *unknown,
                                     const void *data, uint32_t size)
{
    (void)self, (void)unknown, (void)data, (void)size;
    return CORPROF_E_PROFILER_NOT_ATTACHABLE;
}

static HRESULT shut_down(ICorProfilerCallback *self)
{
    (void)self;
    session_finish();
    return S_OK;
}

static HRESULT load_as_notification_only(ICorProfilerCallback *self, BOOL *answer)
{
    (void)self;
    *answer = TRUE;
    return S_OK;
}

static HRESULT module_loaded(ICorProfilerCallback *self, ModuleID module, HRESULT status)
{
    (void)self;
    if (SUCCEEDED(status))
        IN_SESSION(runtime_code_module_loaded(module));
    return S_OK;
}

static HRESULT module_unloading(ICorProfilerCallback *self, ModuleID module)
{
    (void)self;
    IN_SESSION(runtime_code_module_unloading(module));
    return S_OK;
}

/* Raised for another profiler's rewrites too. */
static HRESULT method_recompiled(ICorProfilerCallback *self, FunctionID function, ReJITID version,
                                 HRESULT status, BOOL may_block)
{
    (void)self, (void)may_block;
    if (SUCCEEDED(status))
        IN_SESSION(runtime_code_method_compiled(function, version));
    return S_OK;
}

static HRESULT method_compiled(ICorProfilerCallback *self, FunctionID function, HRESULT status,
                               BOOL may_block)
{
    return method_recompiled(self, function, 0, status, may_block);
}

static HRESULT dynamic_method_compiled(ICorProfilerCallback *self, FunctionID function,
                                       HRESULT status, BOOL may_block)
{
    (void)self, (void)may_block;
    if (SUCCEEDED(status))
        IN_SESSION(runtime_code_dynamic_method_compiled(function));
    return S_OK;
}

static HRESULT dynamic_method_unloading(ICorProfilerCallback *self, FunctionID function)
{
    (void)self;
    IN_SESSION(runtime_code_dynamic_method_unloading(function));
    return S_OK;
}

static HRESULT thread_started(ICorProfilerCallback *self, ThreadID thread, uint32_t tid)
{
    (void)self;
    IN_SESSION(threads_managed_started(thread, (pid_t)tid));
    return S_OK;
}

static HRESULT thread_named(ICorProfilerCallback *self, ThreadID thread, uint32_t length,
                            const WCHAR *name)
{
    (void)self;
    IN_SESSION(threads_managed_named(thread, name, name ? length : 0));
    return S_OK;
}

static HRESULT thread_ended(ICorProfilerCallback *self, ThreadID thread)
{
    (void)self;
    IN_SESSION(threads_managed_ended(thread));
    return S_OK;
}

static ICorProfilerCallbackVtbl vtbl;

static void fill_vtbl(void)
{
    corscope_callback_defaults(&vtbl);
    vtbl.Initialize = initialize;
    vtbl.InitializeForAttach = initialize_for_attach;
    vtbl.Shutdown = shut_down;
    vtbl.LoadAsNotificationOnly = load_as_notification_only;
    vtbl.ModuleLoadFinished = module_loaded;
    vtbl.ModuleUnloadStarted = module_unloading;
    vtbl.JITCompilationFinished = method_compiled;
    vtbl.ReJITCompilationFinished = method_recompiled;
    vtbl.DynamicMethodJITCompilationFinished = dynamic_method_compiled;
    vtbl.DynamicMethodUnloaded = dynamic_method_unloading;
    vtbl.ThreadAssignedToOSThread = thread_started;
    vtbl.ThreadNameChanged = thread_named;
    vtbl.ThreadDestroyed = thread_ended;
}

ICorProfilerCallback *callbacks_object(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static ICorProfilerCallback object = {&vtbl};
    pthread_once(&once, fill_vtbl);
    return &object;
}
