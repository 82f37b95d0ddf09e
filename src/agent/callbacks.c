/* The runtime's callbacks, each passed on to the part of the agent that it concerns. */
#include "agent/callbacks.h"

#include "agent/collectors/heap_summary.h"
#include "agent/control.h"
#include "agent/own_thread.h"
#include "agent/runtime_code.h"
#include "agent/session.h"
#include "agent/threads.h"
#include "agent/unload_guard.h"
#include "recording/agent_protocol.h"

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

/* The library may be asked twice: under `record` within `record`, it is listed twice. */
static bool take_runtime(IUnknown *unknown)
{
    return !clr && corscope_query_info(unknown, &clr) >= MIN_INFO_VERSION;
}

static HRESULT initialize(ICorProfilerCallback *self, IUnknown *unknown)
{
    (void)self;
    const char *settings = getenv(AGENT_SETTINGS_VARIABLE);
    bool started = settings && take_runtime(unknown) && session_launch(settings);
    return started ? S_OK : CORPROF_E_PROFILER_CANCEL_ACTIVATION;
}

static HRESULT initialize_for_attach(ICorProfilerCallback *self, IUnknown *unknown,
                                     const void *data, uint32_t size)
{
    (void)self;
    bool listening = take_runtime(unknown) && control_listen((struct span){data, size});
    return listening ? S_OK : CORPROF_E_PROFILER_CANCEL_ACTIVATION;
}

/* Only now may the runtime be called from another thread. */
static HRESULT attach_complete(ICorProfilerCallback *self)
{
    (void)self;
    return own_thread_start(control_serve) ? S_OK : E_OUTOFMEMORY;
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

static void forget_module(ModuleID module)
{
    unload_guard_announce(UNLOAD_MODULE);
    runtime_code_module_unloading(module);
    /* A listing begun since the first announcement may still have found the module alive. */
    unload_guard_announce(UNLOAD_MODULE);
}

static HRESULT module_unloading(ICorProfilerCallback *self, ModuleID module)
{
    (void)self;
    IN_SESSION(forget_module(module));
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
    IN_SESSION(unload_guard_announce(UNLOAD_DYNAMIC_METHOD);
               runtime_code_dynamic_method_unloading(function));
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
    IN_SESSION(unload_guard_announce(UNLOAD_THREAD); threads_managed_ended(thread));
    return S_OK;
}

static ICorProfilerCallbackVtbl vtbl;

static void fill_vtbl(void)
{
    corscope_callback_defaults(&vtbl);
    vtbl.Initialize = initialize;
    vtbl.InitializeForAttach = initialize_for_attach;
    vtbl.ProfilerAttachComplete = attach_complete;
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
    heap_summary_add_callbacks(&vtbl);
}

ICorProfilerCallback *callbacks_object(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static ICorProfilerCallback object = {&vtbl};
    pthread_once(&once, fill_vtbl);
    return &object;
}
