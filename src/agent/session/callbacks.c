/* The callbacks that the agent needs whatever it collects. Collectors add their own in front. */
#include "agent/session/callbacks.h"

#include "agent/async/async_support.h"
#include "agent/async/deferred.h"
#include "agent/async/type_facts.h"
#include "agent/collectors/collectors.h"
#include "agent/collectors/exception_guard.h"
#include "agent/core/callback_guard.h"
#include "agent/core/collectible_loads.h"
#include "agent/core/given_pdbs.h"
#include "agent/core/heap_gate.h"
#include "agent/core/main_slot.h"
#include "agent/core/process.h"
#include "agent/core/runtime_activity.h"
#include "agent/core/sandbox.h"
#include "agent/core/session_state.h"
#include "agent/core/threads.h"
#include "agent/core/unload_guard.h"
#include "agent/events/dump_guard.h"
#include "agent/events/event_aggregate.h"
#include "agent/events/events.h"
#include "agent/events/request_ends.h"
#include "agent/probes/jit_pause.h"
#include "agent/probes/rejit.h"
#include "agent/requests/hosting_events.h"
#include "agent/sampling/monitors.h"
#include "agent/session/agent_thread.h"
#include "agent/session/control.h"
#include "agent/symbols/runtime_code.h"
#include "shared/base/clock.h"
#include "shared/format/agent_protocol.h"
#include <pthread.h>
#include <stdlib.h>

/* .NET 6 is the first that loads a profiler beside the main one. It has version 12 of the API. */
enum { OLDEST_RUNTIME = 6, MIN_INFO_VERSION = 12 };

static ICorProfilerCallbackVtbl vtbl;
static ICorProfilerCallback roles[ROLE_COUNT] = {{&vtbl}, {&vtbl}, {&vtbl}};

/* The runtime may initialize us twice, since `record` within `record` lists the library twice. */
static bool take_runtime(IUnknown *unknown)
{
    if (!clr)
        sandbox_examine();
    return !clr && sandbox_allows_agent() &&
           (clr_version = corscope_query_info(unknown, &clr)) >= MIN_INFO_VERSION &&
           process_runtime_major() >= OLDEST_RUNTIME;
}

static HRESULT initialize(ICorProfilerCallback *self, IUnknown *unknown)
{
    const char *settings = getenv(AGENT_SETTINGS_VARIABLE);
    bool started = settings && take_runtime(unknown) &&
                   agent_thread_start_at_launch(settings, (enum agent_role)(self - roles));
    return started ? S_OK : CORPROF_E_PROFILER_CANCEL_ACTIVATION;
}

static HRESULT initialize_for_attach(ICorProfilerCallback *self, IUnknown *unknown,
                                     const void *data, uint32_t size)
{
    if (!take_runtime(unknown))
        return sandbox_allows_agent() ? CORPROF_E_PROFILER_CANCEL_ACTIVATION : E_ACCESSDENIED;
    agent_was_attached = true;
    HRESULT status = self == &roles[ROLE_HEAP_WALKER] ? main_slot_take() : S_OK;
    if (SUCCEEDED(status) && !control_listen((struct span){data, size}))
        status = CORPROF_E_PROFILER_CANCEL_ACTIVATION;
    return status;
}

/* Only from now on may we call the runtime from another thread. */
static HRESULT attach_complete(ICorProfilerCallback *self)
{
    (void)self;
    return agent_thread_start_after_attach() ? S_OK : E_OUTOFMEMORY;
}

static HRESULT shut_down(ICorProfilerCallback *self)
{
    (void)self;
    session_finish();
    return S_OK;
}

static HRESULT load_as_notification_only(ICorProfilerCallback *self, BOOL *answer)
{
    *answer = self == &roles[ROLE_NOTIFIED];
    return S_OK;
}

static HRESULT detached(ICorProfilerCallback *self)
{
    (void)self;
    main_slot_detached();
    return S_OK;
}

static HRESULT module_loaded(ICorProfilerCallback *self, ModuleID module, HRESULT status)
{
    (void)self;
    if (SUCCEEDED(status))
        IN_SESSION(runtime_code_module_loaded(module); rejit_module_loaded(module);
                   async_support_check());
    return S_OK;
}

static void forget_module(ModuleID module)
{
    if (events_ready)
        symbols_name_pending();
    unload_guard_announce(UNLOAD_MODULE);
    runtime_code_module_unloading(module);
    fact_cache_clear();
    /* A listing that began after the first announcement may still have included the module. */
    unload_guard_announce(UNLOAD_MODULE);
}

static HRESULT module_unloading(ICorProfilerCallback *self, ModuleID module)
{
    (void)self;
    IN_SESSION(forget_module(module));
    return S_OK;
}

static HRESULT module_unloaded(ICorProfilerCallback *self, ModuleID module, HRESULT status)
{
    (void)self, (void)status;
    IN_SESSION(runtime_code_module_unloaded(module); symbols_module_unloaded());
    return S_OK;
}

static HRESULT symbols_updated(ICorProfilerCallback *self, ModuleID module)
{
    (void)self;
    IN_SESSION(given_pdbs_read(module));
    return S_OK;
}

static HRESULT compiling(ICorProfilerCallback *self, FunctionID function, BOOL may_block)
{
    (void)self, (void)function, (void)may_block;
    runtime_activity_set_compiling(true);
    return S_OK;
}

static HRESULT recompiling(ICorProfilerCallback *self, FunctionID function, ReJITID version,
                           BOOL may_block)
{
    (void)version;
    return compiling(self, function, may_block);
}

static HRESULT compiling_dynamic(ICorProfilerCallback *self, FunctionID function, BOOL may_block,
                                 const uint8_t *il, uint32_t il_size)
{
    (void)il, (void)il_size;
    return compiling(self, function, may_block);
}

/* The runtime also calls this when another profiler has rewritten a method. */
static HRESULT method_recompiled(ICorProfilerCallback *self, FunctionID function, ReJITID version,
                                 HRESULT status, BOOL may_block)
{
    (void)self, (void)may_block;
    runtime_activity_set_compiling(false);
    jit_pause_compilation_finished();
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
    runtime_activity_set_compiling(false);
    jit_pause_compilation_finished();
    if (SUCCEEDED(status))
        IN_SESSION(runtime_code_dynamic_method_compiled(function));
    return S_OK;
}

static HRESULT dynamic_method_unloading(ICorProfilerCallback *self, FunctionID function)
{
    (void)self;
    IN_SESSION(unload_guard_announce(UNLOAD_DYNAMIC_METHOD);
               runtime_code_dynamic_method_unloading(function);
               symbols_dynamic_method_unloading(function));
    return S_OK;
}

static void note_lifetime(enum aggregate_kind kind, pid_t tid)
{
    if (tid)
        aggregate_add(&(struct event_aggregate){
            .key = {.kind = kind, .thread = tid}, .time = now_ns(), .count = 1});
}

static HRESULT thread_started(ICorProfilerCallback *self, ThreadID thread, uint32_t tid)
{
    (void)self;
    monitors_thread_started(thread, (pid_t)tid);
    IN_SESSION(threads_managed_started(thread, (pid_t)tid));
    IN_SESSION_IF(events_ready, note_lifetime(AGGREGATE_THREAD_START, (pid_t)tid));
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
    IN_SESSION_IF(events_ready, note_lifetime(AGGREGATE_THREAD_END, threads_managed_tid(thread)));
    IN_SESSION(unload_guard_announce(UNLOAD_THREAD); threads_managed_ended(thread));
    return S_OK;
}

static HRESULT suspension_started(ICorProfilerCallback *self, COR_PRF_SUSPEND_REASON reason)
{
    (void)self;
    runtime_activity_suspension_started(reason == COR_PRF_SUSPEND_FOR_GC ||
                                        reason == COR_PRF_SUSPEND_FOR_GC_PREP);
    if (reason == COR_PRF_SUSPEND_FOR_APPDOMAIN_SHUTDOWN || reason == COR_PRF_SUSPEND_OTHER)
        unload_guard_announce(UNLOAD_CODE);
    return S_OK;
}

static HRESULT suspension_reached(ICorProfilerCallback *self)
{
    (void)self;
    heap_gate_close();
    dump_guard_suspension_reached();
    return S_OK;
}

/* ResumeFinished would come after the lock is released, and so race with the next suspension. */
static HRESULT suspension_ending(ICorProfilerCallback *self)
{
    (void)self;
    runtime_activity_suspension_ending();
    heap_gate_open();
    IN_SESSION(deferred_serve());
    dump_guard_suspension_ending();
    return S_OK;
}

static HRESULT event_delivered(ICorProfilerCallback *self, EVENTPIPE_PROVIDER provider, uint32_t id,
                               uint32_t version, uint32_t metadata_size, const uint8_t *metadata,
                               uint32_t size, const uint8_t *payload, const GUID *activity,
                               const GUID *related_activity, ThreadID thread, uint32_t depth,
                               const uintptr_t *frames)
{
    (void)self, (void)version, (void)metadata_size, (void)metadata;
    (void)activity, (void)related_activity, (void)thread, (void)depth, (void)frames;
    enum event_source source = event_pipe_source_of(provider);
    IN_SESSION_IF(source == SOURCE_HOSTING, request_ends_take_event(id); hosting_events_take(id));
    IN_SESSION_IF(source == SOURCE_RUNTIME, collectors_take_event((struct runtime_event){
                                                id, cursor_over((struct span){payload, size})}));
    return S_OK;
}

static void fill_vtbl(void)
{
    corscope_callback_defaults(&vtbl);
    vtbl.Initialize = initialize;
    vtbl.InitializeForAttach = initialize_for_attach;
    vtbl.ProfilerAttachComplete = attach_complete;
    vtbl.Shutdown = shut_down;
    vtbl.ProfilerDetachSucceeded = detached;
    vtbl.LoadAsNotificationOnly = load_as_notification_only;
    vtbl.ModuleLoadFinished = module_loaded;
    vtbl.ModuleUnloadStarted = module_unloading;
    vtbl.ModuleUnloadFinished = module_unloaded;
    vtbl.ModuleInMemorySymbolsUpdated = symbols_updated;
    vtbl.JITCompilationStarted = compiling;
    vtbl.ReJITCompilationStarted = recompiling;
    vtbl.DynamicMethodJITCompilationStarted = compiling_dynamic;
    vtbl.JITCompilationFinished = method_compiled;
    vtbl.ReJITCompilationFinished = method_recompiled;
    vtbl.DynamicMethodJITCompilationFinished = dynamic_method_compiled;
    vtbl.DynamicMethodUnloaded = dynamic_method_unloading;
    vtbl.ThreadAssignedToOSThread = thread_started;
    vtbl.ThreadNameChanged = thread_named;
    vtbl.ThreadDestroyed = thread_ended;
    vtbl.RuntimeSuspendStarted = suspension_started;
    vtbl.RuntimeSuspendFinished = suspension_reached;
    vtbl.RuntimeResumeStarted = suspension_ending;
    vtbl.EventPipeEventDelivered = event_delivered;
    rejit_add_callbacks(&vtbl);
    collectors_add_callbacks(&vtbl);
    /* These wrappers block threads or pin objects, so they must run before any other callback. */
    collectible_loads_wrap(&vtbl);
    jit_pause_wrap(&vtbl);
    exception_guard_wrap(&vtbl);
}

ICorProfilerCallback *callbacks_object(enum agent_role role)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_vtbl);
    return &roles[role];
}
