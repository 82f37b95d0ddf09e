/*
 * The interface that a profiler implements. Each version only appends slots, so one table serves
 * versions 1 to 11. The runtime does not check a slot for NULL, so start from
 * corscope_callback_defaults.
 *
 * Callbacks run concurrently on the application's threads and must never call managed code.
 */
#ifndef CORSCOPE_PROFILER_CALLBACK_H
#define CORSCOPE_PROFILER_CALLBACK_H

#include <corscope/profiler_enums.h>

static const GUID IID_ICorProfilerCallback = {
    0x176FBED1, 0xA55C, 0x4796, {0x98, 0xCA, 0xA9, 0xDA, 0x0E, 0xF8, 0x83, 0xE7}};
static const GUID IID_ICorProfilerCallback2 = {
    0x8A8CC829, 0xCCF2, 0x49FE, {0xBB, 0xAE, 0x0F, 0x02, 0x22, 0x28, 0x07, 0x1A}};
static const GUID IID_ICorProfilerCallback3 = {
    0x4FD2ED52, 0x7731, 0x4B8D, {0x94, 0x69, 0x03, 0xD2, 0xCC, 0x30, 0x86, 0xC5}};
static const GUID IID_ICorProfilerCallback4 = {
    0x7B63B2E3, 0x107D, 0x4D48, {0xB2, 0xF6, 0xF6, 0x1E, 0x22, 0x94, 0x70, 0xD2}};
static const GUID IID_ICorProfilerCallback5 = {
    0x8DFBA405, 0x8C9F, 0x45F8, {0xBF, 0xFA, 0x83, 0xB1, 0x4C, 0xEF, 0x78, 0xB5}};
static const GUID IID_ICorProfilerCallback6 = {
    0xFC13DF4B, 0x4448, 0x4F4F, {0x95, 0x0C, 0xBA, 0x8D, 0x19, 0xD0, 0x0C, 0x36}};
static const GUID IID_ICorProfilerCallback7 = {
    0xF76A2DBA, 0x1D52, 0x4539, {0x86, 0x6C, 0x2A, 0xA5, 0x18, 0xF9, 0xEF, 0xC3}};
static const GUID IID_ICorProfilerCallback8 = {
    0x5BED9B15, 0xC079, 0x4D47, {0xBF, 0xE2, 0x21, 0x5A, 0x14, 0x0C, 0x07, 0xE0}};
static const GUID IID_ICorProfilerCallback9 = {
    0x27583EC3, 0xC8F5, 0x482F, {0x80, 0x52, 0x19, 0x4B, 0x8C, 0xE4, 0x70, 0x5A}};
static const GUID IID_ICorProfilerCallback10 = {
    0xCEC5B60E, 0xC69C, 0x495F, {0x87, 0xF6, 0x84, 0xD2, 0x8E, 0xE1, 0x6F, 0xFB}};
static const GUID IID_ICorProfilerCallback11 = {
    0x42350846, 0xAAED, 0x47F7, {0xB1, 0x28, 0xFD, 0x0C, 0x98, 0x88, 0x1C, 0xDE}};

typedef struct ICorProfilerCallback ICorProfilerCallback;

typedef struct ICorProfilerCallbackVtbl {
    HRESULT (*QueryInterface)(ICorProfilerCallback *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(ICorProfilerCallback *self);
    uint32_t (*Release)(ICorProfilerCallback *self);

    /* ICorProfilerCallback */
    /* Failure unloads the profiler; CORPROF_E_PROFILER_CANCEL_ACTIVATION does so quietly. */
    HRESULT (*Initialize)(ICorProfilerCallback *self, IUnknown *info);
    /* Other callbacks can still arrive afterwards. */
    HRESULT (*Shutdown)(ICorProfilerCallback *self);
    HRESULT (*AppDomainCreationStarted)(ICorProfilerCallback *self, AppDomainID domain);
    HRESULT(*AppDomainCreationFinished)
    (ICorProfilerCallback *self, AppDomainID domain, HRESULT status);
    HRESULT (*AppDomainShutdownStarted)(ICorProfilerCallback *self, AppDomainID domain);
    HRESULT(*AppDomainShutdownFinished)
    (ICorProfilerCallback *self, AppDomainID domain, HRESULT status);
    HRESULT (*AssemblyLoadStarted)(ICorProfilerCallback *self, AssemblyID assembly);
    HRESULT(*AssemblyLoadFinished)
    (ICorProfilerCallback *self, AssemblyID assembly, HRESULT status);
    HRESULT (*AssemblyUnloadStarted)(ICorProfilerCallback *self, AssemblyID assembly);
    HRESULT(*AssemblyUnloadFinished)
    (ICorProfilerCallback *self, AssemblyID assembly, HRESULT status);
    HRESULT (*ModuleLoadStarted)(ICorProfilerCallback *self, ModuleID module);
    HRESULT (*ModuleLoadFinished)(ICorProfilerCallback *self, ModuleID module, HRESULT status);
    HRESULT (*ModuleUnloadStarted)(ICorProfilerCallback *self, ModuleID module);
    HRESULT (*ModuleUnloadFinished)(ICorProfilerCallback *self, ModuleID module, HRESULT status);
    HRESULT(*ModuleAttachedToAssembly)
    (ICorProfilerCallback *self, ModuleID module, AssemblyID assembly);
    HRESULT (*ClassLoadStarted)(ICorProfilerCallback *self, ClassID type);
    HRESULT (*ClassLoadFinished)(ICorProfilerCallback *self, ClassID type, HRESULT status);
    HRESULT (*ClassUnloadStarted)(ICorProfilerCallback *self, ClassID type);
    HRESULT (*ClassUnloadFinished)(ICorProfilerCallback *self, ClassID type, HRESULT status);
    HRESULT (*FunctionUnloadStarted)(ICorProfilerCallback *self, FunctionID function);
    HRESULT(*JITCompilationStarted)
    (ICorProfilerCallback *self, FunctionID function, BOOL may_block);
    HRESULT(*JITCompilationFinished)
    (ICorProfilerCallback *self, FunctionID function, HRESULT status, BOOL may_block);
    HRESULT(*JITCachedFunctionSearchStarted)
    (ICorProfilerCallback *self, FunctionID function, BOOL *use_cached);
    HRESULT(*JITCachedFunctionSearchFinished)
    (ICorProfilerCallback *self, FunctionID function, COR_PRF_JIT_CACHE outcome);
    HRESULT (*JITFunctionPitched)(ICorProfilerCallback *self, FunctionID function);
    /* Always write the output, here and in JITCachedFunctionSearchStarted. */
    HRESULT(*JITInlining)
    (ICorProfilerCallback *self, FunctionID caller, FunctionID callee, BOOL *allow);
    HRESULT (*ThreadCreated)(ICorProfilerCallback *self, ThreadID thread);
    HRESULT (*ThreadDestroyed)(ICorProfilerCallback *self, ThreadID thread);
    HRESULT (*ThreadAssignedToOSThread)(ICorProfilerCallback *self, ThreadID thread, uint32_t tid);
    HRESULT (*RemotingClientInvocationStarted)(ICorProfilerCallback *self);
    HRESULT(*RemotingClientSendingMessage)
    (ICorProfilerCallback *self, const GUID *cookie, BOOL async);
    HRESULT(*RemotingClientReceivingReply)
    (ICorProfilerCallback *self, const GUID *cookie, BOOL async);
    HRESULT (*RemotingClientInvocationFinished)(ICorProfilerCallback *self);
    HRESULT(*RemotingServerReceivingMessage)
    (ICorProfilerCallback *self, const GUID *cookie, BOOL async);
    HRESULT (*RemotingServerInvocationStarted)(ICorProfilerCallback *self);
    HRESULT (*RemotingServerInvocationReturned)(ICorProfilerCallback *self);
    HRESULT(*RemotingServerSendingReply)
    (ICorProfilerCallback *self, const GUID *cookie, BOOL async);
    HRESULT(*UnmanagedToManagedTransition)
    (ICorProfilerCallback *self, FunctionID function, COR_PRF_TRANSITION_REASON reason);
    HRESULT(*ManagedToUnmanagedTransition)
    (ICorProfilerCallback *self, FunctionID function, COR_PRF_TRANSITION_REASON reason);
    HRESULT (*RuntimeSuspendStarted)(ICorProfilerCallback *self, COR_PRF_SUSPEND_REASON reason);
    HRESULT (*RuntimeSuspendFinished)(ICorProfilerCallback *self);
    HRESULT (*RuntimeSuspendAborted)(ICorProfilerCallback *self);
    HRESULT (*RuntimeResumeStarted)(ICorProfilerCallback *self);
    HRESULT (*RuntimeResumeFinished)(ICorProfilerCallback *self);
    HRESULT (*RuntimeThreadSuspended)(ICorProfilerCallback *self, ThreadID thread);
    HRESULT (*RuntimeThreadResumed)(ICorProfilerCallback *self, ThreadID thread);
    HRESULT(*MovedReferences)
    (ICorProfilerCallback *self, uint32_t count, const ObjectID *old_starts,
     const ObjectID *new_starts, const uint32_t *sizes);
    HRESULT (*ObjectAllocated)(ICorProfilerCallback *self, ObjectID object, ClassID type);
    HRESULT(*ObjectsAllocatedByClass)
    (ICorProfilerCallback *self, uint32_t count, const ClassID *types, const uint32_t *allocations);
    /* Failure ends the heap walk. */
    HRESULT(*ObjectReferences)
    (ICorProfilerCallback *self, ObjectID object, ClassID type, uint32_t count,
     const ObjectID *targets);
    HRESULT (*RootReferences)(ICorProfilerCallback *self, uint32_t count, const ObjectID *objects);
    HRESULT (*ExceptionThrown)(ICorProfilerCallback *self, ObjectID exception);
    HRESULT (*ExceptionSearchFunctionEnter)(ICorProfilerCallback *self, FunctionID function);
    HRESULT (*ExceptionSearchFunctionLeave)(ICorProfilerCallback *self);
    HRESULT (*ExceptionSearchFilterEnter)(ICorProfilerCallback *self, FunctionID function);
    HRESULT (*ExceptionSearchFilterLeave)(ICorProfilerCallback *self);
    HRESULT (*ExceptionSearchCatcherFound)(ICorProfilerCallback *self, FunctionID function);
    HRESULT (*ExceptionOSHandlerEnter)(ICorProfilerCallback *self, uintptr_t reserved);
    HRESULT (*ExceptionOSHandlerLeave)(ICorProfilerCallback *self, uintptr_t reserved);
    HRESULT (*ExceptionUnwindFunctionEnter)(ICorProfilerCallback *self, FunctionID function);
    HRESULT (*ExceptionUnwindFunctionLeave)(ICorProfilerCallback *self);
    HRESULT (*ExceptionUnwindFinallyEnter)(ICorProfilerCallback *self, FunctionID function);
    HRESULT (*ExceptionUnwindFinallyLeave)(ICorProfilerCallback *self);
    HRESULT(*ExceptionCatcherEnter)
    (ICorProfilerCallback *self, FunctionID function, ObjectID exception);
    HRESULT (*ExceptionCatcherLeave)(ICorProfilerCallback *self);
    HRESULT(*COMClassicVTableCreated)
    (ICorProfilerCallback *self, ClassID type, const GUID *iid, const void *table,
     uint32_t slot_count);
    HRESULT(*COMClassicVTableDestroyed)
    (ICorProfilerCallback *self, ClassID type, const GUID *iid, const void *table);
    HRESULT (*ExceptionCLRCatcherFound)(ICorProfilerCallback *self);
    HRESULT (*ExceptionCLRCatcherExecute)(ICorProfilerCallback *self);

    /* ICorProfilerCallback2 */
    /* The name may be NULL, and need not be terminated. */
    HRESULT(*ThreadNameChanged)
    (ICorProfilerCallback *self, ThreadID thread, uint32_t length, const WCHAR *name);
    HRESULT(*GarbageCollectionStarted)
    (ICorProfilerCallback *self, int32_t generation_count, const BOOL *collected,
     COR_PRF_GC_REASON reason);
    HRESULT(*SurvivingReferences)
    (ICorProfilerCallback *self, uint32_t count, const ObjectID *starts, const uint32_t *sizes);
    HRESULT (*GarbageCollectionFinished)(ICorProfilerCallback *self);
    HRESULT(*FinalizeableObjectQueued)
    (ICorProfilerCallback *self, uint32_t flags, ObjectID object);
    /* Failure suppresses the duplicate call to RootReferences. */
    HRESULT(*RootReferences2)
    (ICorProfilerCallback *self, uint32_t count, const ObjectID *objects,
     const COR_PRF_GC_ROOT_KIND *kinds, const COR_PRF_GC_ROOT_FLAGS *flags,
     const uintptr_t *holders);
    HRESULT (*HandleCreated)(ICorProfilerCallback *self, GCHandleID handle, ObjectID object);
    HRESULT (*HandleDestroyed)(ICorProfilerCallback *self, GCHandleID handle);

    /* ICorProfilerCallback3 */
    HRESULT(*InitializeForAttach)
    (ICorProfilerCallback *self, IUnknown *info, const void *data, uint32_t size);
    HRESULT (*ProfilerAttachComplete)(ICorProfilerCallback *self);
    HRESULT (*ProfilerDetachSucceeded)(ICorProfilerCallback *self);

    /* ICorProfilerCallback4 */
    HRESULT(*ReJITCompilationStarted)
    (ICorProfilerCallback *self, FunctionID function, ReJITID rejit, BOOL may_block);
    HRESULT(*GetReJITParameters)
    (ICorProfilerCallback *self, ModuleID module, mdMethodDef method,
     ICorProfilerFunctionControl *control);
    HRESULT(*ReJITCompilationFinished)
    (ICorProfilerCallback *self, FunctionID function, ReJITID rejit, HRESULT status,
     BOOL may_block);
    HRESULT(*ReJITError)
    (ICorProfilerCallback *self, ModuleID module, mdMethodDef method, FunctionID function,
     HRESULT status);
    /* Failure of either suppresses the duplicate call to its version with 32-bit sizes. */
    HRESULT(*MovedReferences2)
    (ICorProfilerCallback *self, uint32_t count, const ObjectID *old_starts,
     const ObjectID *new_starts, const size_t *sizes);
    HRESULT(*SurvivingReferences2)
    (ICorProfilerCallback *self, uint32_t count, const ObjectID *starts, const size_t *sizes);

    /* ICorProfilerCallback5 */
    HRESULT(*ConditionalWeakTableElementReferences)
    (ICorProfilerCallback *self, uint32_t count, const ObjectID *keys, const ObjectID *values,
     const GCHandleID *handles);

    /* ICorProfilerCallback6 */
    HRESULT(*GetAssemblyReferences)
    (ICorProfilerCallback *self, const WCHAR *path,
     ICorProfilerAssemblyReferenceProvider *provider);

    /* ICorProfilerCallback7 */
    HRESULT (*ModuleInMemorySymbolsUpdated)(ICorProfilerCallback *self, ModuleID module);

    /* ICorProfilerCallback8 */
    HRESULT(*DynamicMethodJITCompilationStarted)
    (ICorProfilerCallback *self, FunctionID function, BOOL may_block, const uint8_t *il,
     uint32_t il_size);
    HRESULT(*DynamicMethodJITCompilationFinished)
    (ICorProfilerCallback *self, FunctionID function, HRESULT status, BOOL may_block);

    /* ICorProfilerCallback9 */
    HRESULT (*DynamicMethodUnloaded)(ICorProfilerCallback *self, FunctionID function);

    /* ICorProfilerCallback10 */
    HRESULT(*EventPipeEventDelivered)
    (ICorProfilerCallback *self, EVENTPIPE_PROVIDER provider, uint32_t event_id, uint32_t version,
     uint32_t metadata_size, const uint8_t *metadata, uint32_t payload_size, const uint8_t *payload,
     const GUID *activity, const GUID *related_activity, ThreadID thread, uint32_t frame_count,
     const uintptr_t *frames);
    HRESULT (*EventPipeProviderCreated)(ICorProfilerCallback *self, EVENTPIPE_PROVIDER provider);

    /* ICorProfilerCallback11 */
    /* The runtime calls this before Initialize or InitializeForAttach. Always write the output. */
    HRESULT (*LoadAsNotificationOnly)(ICorProfilerCallback *self, BOOL *notification_only);
} ICorProfilerCallbackVtbl;

struct ICorProfilerCallback {
    const ICorProfilerCallbackVtbl *vtbl;
};

/* Whether the id is that of an interface which an ICorProfilerCallback object implements. */
static inline bool corscope_is_callback_iid(const GUID *iid)
{
    static const GUID *const known[] = {
        &IID_IUnknown,
        &IID_ICorProfilerCallback,
        &IID_ICorProfilerCallback2,
        &IID_ICorProfilerCallback3,
        &IID_ICorProfilerCallback4,
        &IID_ICorProfilerCallback5,
        &IID_ICorProfilerCallback6,
        &IID_ICorProfilerCallback7,
        &IID_ICorProfilerCallback8,
        &IID_ICorProfilerCallback9,
        &IID_ICorProfilerCallback10,
        &IID_ICorProfilerCallback11,
    };

    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++) {
        if (corscope_guid_equal(iid, known[i])) {
            return true;
        }
    }
    return false;
}

#endif
