/*
 * A table of default callbacks that do not change the runtime's behaviour. A profiler overrides the
 * slots that it needs.
 */
#ifndef CORSCOPE_CALLBACK_DEFAULTS_H
#define CORSCOPE_CALLBACK_DEFAULTS_H

#include <corscope/profiler_callback.h>

/* Expands X(name, (parameters)) for each callback in slot order, without IUnknown's three. */
/* clang-format off */
#define CORSCOPE_CALLBACKS(X)                                                                      \
    X(Initialize, (ICorProfilerCallback *self, IUnknown *info))                                    \
    X(Shutdown, (ICorProfilerCallback *self))                                                      \
    X(AppDomainCreationStarted, (ICorProfilerCallback *self, AppDomainID domain))                  \
    X(AppDomainCreationFinished, (ICorProfilerCallback *self, AppDomainID domain, HRESULT status)) \
    X(AppDomainShutdownStarted, (ICorProfilerCallback *self, AppDomainID domain))                  \
    X(AppDomainShutdownFinished, (ICorProfilerCallback *self, AppDomainID domain, HRESULT status)) \
    X(AssemblyLoadStarted, (ICorProfilerCallback *self, AssemblyID assembly))                      \
    X(AssemblyLoadFinished, (ICorProfilerCallback *self, AssemblyID assembly, HRESULT status))     \
    X(AssemblyUnloadStarted, (ICorProfilerCallback *self, AssemblyID assembly))                    \
    X(AssemblyUnloadFinished, (ICorProfilerCallback *self, AssemblyID assembly, HRESULT status))   \
    X(ModuleLoadStarted, (ICorProfilerCallback *self, ModuleID module))                            \
    X(ModuleLoadFinished, (ICorProfilerCallback *self, ModuleID module, HRESULT status))           \
    X(ModuleUnloadStarted, (ICorProfilerCallback *self, ModuleID module))                          \
    X(ModuleUnloadFinished, (ICorProfilerCallback *self, ModuleID module, HRESULT status))         \
    X(ModuleAttachedToAssembly,                                                                    \
      (ICorProfilerCallback *self, ModuleID module, AssemblyID assembly))                          \
    X(ClassLoadStarted, (ICorProfilerCallback *self, ClassID type))                                \
    X(ClassLoadFinished, (ICorProfilerCallback *self, ClassID type, HRESULT status))               \
    X(ClassUnloadStarted, (ICorProfilerCallback *self, ClassID type))                              \
    X(ClassUnloadFinished, (ICorProfilerCallback *self, ClassID type, HRESULT status))             \
    X(FunctionUnloadStarted, (ICorProfilerCallback *self, FunctionID function))                    \
    X(JITCompilationStarted, (ICorProfilerCallback *self, FunctionID function, BOOL may_block))    \
    X(JITCompilationFinished,                                                                      \
      (ICorProfilerCallback *self, FunctionID function, HRESULT status, BOOL may_block))           \
    X(JITCachedFunctionSearchStarted,                                                              \
      (ICorProfilerCallback *self, FunctionID function, BOOL *use_cached))                         \
    X(JITCachedFunctionSearchFinished,                                                             \
      (ICorProfilerCallback *self, FunctionID function, COR_PRF_JIT_CACHE outcome))                \
    X(JITFunctionPitched, (ICorProfilerCallback *self, FunctionID function))                       \
    X(JITInlining,                                                                                 \
      (ICorProfilerCallback *self, FunctionID caller, FunctionID callee, BOOL *allow))             \
    X(ThreadCreated, (ICorProfilerCallback *self, ThreadID thread))                                \
    X(ThreadDestroyed, (ICorProfilerCallback *self, ThreadID thread))                              \
    X(ThreadAssignedToOSThread, (ICorProfilerCallback *self, ThreadID thread, uint32_t tid))       \
    X(RemotingClientInvocationStarted, (ICorProfilerCallback *self))                               \
    X(RemotingClientSendingMessage, (ICorProfilerCallback *self, const GUID *cookie, BOOL async))  \
    X(RemotingClientReceivingReply, (ICorProfilerCallback *self, const GUID *cookie, BOOL async))  \
    X(RemotingClientInvocationFinished, (ICorProfilerCallback *self))                              \
    X(RemotingServerReceivingMessage,                                                              \
      (ICorProfilerCallback *self, const GUID *cookie, BOOL async))                                \
    X(RemotingServerInvocationStarted, (ICorProfilerCallback *self))                               \
    X(RemotingServerInvocationReturned, (ICorProfilerCallback *self))                              \
    X(RemotingServerSendingReply, (ICorProfilerCallback *self, const GUID *cookie, BOOL async))    \
    X(UnmanagedToManagedTransition,                                                                \
      (ICorProfilerCallback *self, FunctionID function, COR_PRF_TRANSITION_REASON reason))         \
    X(ManagedToUnmanagedTransition,                                                                \
      (ICorProfilerCallback *self, FunctionID function, COR_PRF_TRANSITION_REASON reason))         \
    X(RuntimeSuspendStarted, (ICorProfilerCallback *self, COR_PRF_SUSPEND_REASON reason))          \
    X(RuntimeSuspendFinished, (ICorProfilerCallback *self))                                        \
    X(RuntimeSuspendAborted, (ICorProfilerCallback *self))                                         \
    X(RuntimeResumeStarted, (ICorProfilerCallback *self))                                          \
    X(RuntimeResumeFinished, (ICorProfilerCallback *self))                                         \
    X(RuntimeThreadSuspended, (ICorProfilerCallback *self, ThreadID thread))                       \
    X(RuntimeThreadResumed, (ICorProfilerCallback *self, ThreadID thread))                         \
    X(MovedReferences,                                                                             \
      (ICorProfilerCallback *self, uint32_t count, const ObjectID *old_starts,                     \
       const ObjectID *new_starts, const uint32_t *sizes))                                         \
    X(ObjectAllocated, (ICorProfilerCallback *self, ObjectID object, ClassID type))                \
    X(ObjectsAllocatedByClass,                                                                     \
      (ICorProfilerCallback *self, uint32_t count, const ClassID *types,                           \
       const uint32_t *allocations))                                                               \
    X(ObjectReferences,                                                                            \
      (ICorProfilerCallback *self, ObjectID object, ClassID type, uint32_t count,                  \
       const ObjectID *targets))                                                                   \
    X(RootReferences, (ICorProfilerCallback *self, uint32_t count, const ObjectID *objects))       \
    X(ExceptionThrown, (ICorProfilerCallback *self, ObjectID exception))                           \
    X(ExceptionSearchFunctionEnter, (ICorProfilerCallback *self, FunctionID function))             \
    X(ExceptionSearchFunctionLeave, (ICorProfilerCallback *self))                                  \
    X(ExceptionSearchFilterEnter, (ICorProfilerCallback *self, FunctionID function))               \
    X(ExceptionSearchFilterLeave, (ICorProfilerCallback *self))                                    \
    X(ExceptionSearchCatcherFound, (ICorProfilerCallback *self, FunctionID function))              \
    X(ExceptionOSHandlerEnter, (ICorProfilerCallback *self, uintptr_t reserved))                   \
    X(ExceptionOSHandlerLeave, (ICorProfilerCallback *self, uintptr_t reserved))                   \
    X(ExceptionUnwindFunctionEnter, (ICorProfilerCallback *self, FunctionID function))             \
    X(ExceptionUnwindFunctionLeave, (ICorProfilerCallback *self))                                  \
    X(ExceptionUnwindFinallyEnter, (ICorProfilerCallback *self, FunctionID function))              \
    X(ExceptionUnwindFinallyLeave, (ICorProfilerCallback *self))                                   \
    X(ExceptionCatcherEnter,                                                                       \
      (ICorProfilerCallback *self, FunctionID function, ObjectID exception))                       \
    X(ExceptionCatcherLeave, (ICorProfilerCallback *self))                                         \
    X(COMClassicVTableCreated,                                                                     \
      (ICorProfilerCallback *self, ClassID type, const GUID *iid, const void *table,               \
       uint32_t slot_count))                                                                       \
    X(COMClassicVTableDestroyed,                                                                   \
      (ICorProfilerCallback *self, ClassID type, const GUID *iid, const void *table))              \
    X(ExceptionCLRCatcherFound, (ICorProfilerCallback *self))                                      \
    X(ExceptionCLRCatcherExecute, (ICorProfilerCallback *self))                                    \
    X(ThreadNameChanged,                                                                           \
      (ICorProfilerCallback *self, ThreadID thread, uint32_t length, const WCHAR *name))           \
    X(GarbageCollectionStarted,                                                                    \
      (ICorProfilerCallback *self, int32_t generation_count, const BOOL *collected,                \
       COR_PRF_GC_REASON reason))                                                                  \
    X(SurvivingReferences,                                                                         \
      (ICorProfilerCallback *self, uint32_t count, const ObjectID *starts, const uint32_t *sizes)) \
    X(GarbageCollectionFinished, (ICorProfilerCallback *self))                                     \
    X(FinalizeableObjectQueued, (ICorProfilerCallback *self, uint32_t flags, ObjectID object))     \
    X(RootReferences2,                                                                             \
      (ICorProfilerCallback *self, uint32_t count, const ObjectID *objects,                        \
       const COR_PRF_GC_ROOT_KIND *kinds, const COR_PRF_GC_ROOT_FLAGS *flags,                      \
       const uintptr_t *holders))                                                                  \
    X(HandleCreated, (ICorProfilerCallback *self, GCHandleID handle, ObjectID object))             \
    X(HandleDestroyed, (ICorProfilerCallback *self, GCHandleID handle))                            \
    X(InitializeForAttach,                                                                         \
      (ICorProfilerCallback *self, IUnknown *info, const void *data, uint32_t size))               \
    X(ProfilerAttachComplete, (ICorProfilerCallback *self))                                        \
    X(ProfilerDetachSucceeded, (ICorProfilerCallback *self))                                       \
    X(ReJITCompilationStarted,                                                                     \
      (ICorProfilerCallback *self, FunctionID function, ReJITID rejit, BOOL may_block))            \
    X(GetReJITParameters,                                                                          \
      (ICorProfilerCallback *self, ModuleID module, mdMethodDef method,                            \
       ICorProfilerFunctionControl *control))                                                      \
    X(ReJITCompilationFinished,                                                                    \
      (ICorProfilerCallback *self, FunctionID function, ReJITID rejit, HRESULT status,             \
       BOOL may_block))                                                                            \
    X(ReJITError,                                                                                  \
      (ICorProfilerCallback *self, ModuleID module, mdMethodDef method, FunctionID function,       \
       HRESULT status))                                                                            \
    X(MovedReferences2,                                                                            \
      (ICorProfilerCallback *self, uint32_t count, const ObjectID *old_starts,                     \
       const ObjectID *new_starts, const size_t *sizes))                                           \
    X(SurvivingReferences2,                                                                        \
      (ICorProfilerCallback *self, uint32_t count, const ObjectID *starts, const size_t *sizes))   \
    X(ConditionalWeakTableElementReferences,                                                       \
      (ICorProfilerCallback *self, uint32_t count, const ObjectID *keys, const ObjectID *values,   \
       const GCHandleID *handles))                                                                 \
    X(GetAssemblyReferences,                                                                       \
      (ICorProfilerCallback *self, const WCHAR *path,                                              \
       ICorProfilerAssemblyReferenceProvider *provider))                                           \
    X(ModuleInMemorySymbolsUpdated, (ICorProfilerCallback *self, ModuleID module))                 \
    X(DynamicMethodJITCompilationStarted,                                                          \
      (ICorProfilerCallback *self, FunctionID function, BOOL may_block, const uint8_t *il,         \
       uint32_t il_size))                                                                          \
    X(DynamicMethodJITCompilationFinished,                                                         \
      (ICorProfilerCallback *self, FunctionID function, HRESULT status, BOOL may_block))           \
    X(DynamicMethodUnloaded, (ICorProfilerCallback *self, FunctionID function))                    \
    X(EventPipeEventDelivered,                                                                     \
      (ICorProfilerCallback *self, EVENTPIPE_PROVIDER provider, uint32_t event_id,                 \
       uint32_t version, uint32_t metadata_size, const uint8_t *metadata, uint32_t payload_size,   \
       const uint8_t *payload, const GUID *activity, const GUID *related_activity,                 \
       ThreadID thread, uint32_t frame_count, const uintptr_t *frames))                            \
    X(EventPipeProviderCreated, (ICorProfilerCallback *self, EVENTPIPE_PROVIDER provider))         \
    X(LoadAsNotificationOnly, (ICorProfilerCallback *self, BOOL *notification_only))
/* clang-format on */

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a parameter list, not an expression. */
#define CORSCOPE_DEFINE_IGNORE(name, parameters)            \
    static inline HRESULT corscope_ignore_##name parameters \
    {                                                       \
        return S_OK;                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
CORSCOPE_CALLBACKS(CORSCOPE_DEFINE_IGNORE)
#undef CORSCOPE_DEFINE_IGNORE

static inline HRESULT corscope_default_query_interface(ICorProfilerCallback *self, const GUID *iid,
                                                       void **object)
{
    if (object == NULL) {
        return E_POINTER;
    }
    if (!corscope_is_callback_iid(iid)) {
        *object = NULL;
        return E_NOINTERFACE;
    }
    /* Does nothing by default, but keeps the count right for a profiler that overrides it. */
    self->vtbl->AddRef(self);
    *object = self;
    return S_OK;
}

static inline uint32_t corscope_default_reference_count(ICorProfilerCallback *self)
{
    return 1;
}

static inline HRESULT corscope_default_use_cached(ICorProfilerCallback *self, FunctionID function,
                                                  BOOL *use_cached)
{
    *use_cached = TRUE;
    return S_OK;
}

static inline HRESULT corscope_default_inlining(ICorProfilerCallback *self, FunctionID caller,
                                                FunctionID callee, BOOL *allow)
{
    *allow = TRUE;
    return S_OK;
}

static inline HRESULT corscope_default_role(ICorProfilerCallback *self, BOOL *notification_only)
{
    *notification_only = FALSE;
    return S_OK;
}

#pragma GCC diagnostic pop

/* Fills every slot. The defaults do not count references, so give the object static storage. */
static inline void corscope_callback_defaults(ICorProfilerCallbackVtbl *vtbl)
{
    vtbl->QueryInterface = corscope_default_query_interface;
    vtbl->AddRef = corscope_default_reference_count;
    vtbl->Release = corscope_default_reference_count;

#define CORSCOPE_SET_IGNORE(name, parameters) vtbl->name = corscope_ignore_##name;
    CORSCOPE_CALLBACKS(CORSCOPE_SET_IGNORE)
#undef CORSCOPE_SET_IGNORE

    /* The runtime acts on the outputs of these three, so they cannot just return. */
    vtbl->JITCachedFunctionSearchStarted = corscope_default_use_cached;
    vtbl->JITInlining = corscope_default_inlining;
    vtbl->LoadAsNotificationOnly = corscope_default_role;
}

#endif
