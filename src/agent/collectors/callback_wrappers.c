/*
 * One function for each callback, which logs its arguments as recording/callbacks.c lists them and
 * then passes the call on. Arguments are decoded only if the call is to be logged.
 */
#include "agent/collectors/callback_log.h"
#include "agent/core/callback_guard.h"
#include "agent/core/threads.h"
#include "agent/events/event_aggregate.h"
#include "agent/events/exception_object.h"
#include "agent/events/loader_names.h"
#include "agent/events/per_thread.h"
#include "shared/base/clock.h"

#include <stdio.h>

static ICorProfilerCallbackVtbl inner;

static uint64_t symbol_of_string(const WCHAR *units, size_t capacity)
{
    return symbol_of_text(SYMBOL_TEXT, text_until_nul(units, capacity));
}

static uint64_t symbol_of_guid(const GUID *guid)
{
    char text[40] = "";
    WCHAR units[sizeof(text)];
    const uint8_t *rest = guid ? guid->data4 : NULL;
    if (guid)
        snprintf(text, sizeof(text), "%08x-%04x-%04x-%02x%02x-%02x%02x%02x%02x%02x%02x",
                 guid->data1, guid->data2, guid->data3, rest[0], rest[1], rest[2], rest[3], rest[4],
                 rest[5], rest[6], rest[7]);
    for (size_t i = 0; i < sizeof(text); i++)
        units[i] = (uint8_t)text[i];
    return symbol_of_string(units, sizeof(text));
}

static uint64_t symbol_of_provider(EVENTPIPE_PROVIDER provider)
{
    WCHAR name[256] = {0};
    uint32_t length;
    CLR(EventPipeGetProviderInfo, provider, COUNT_OF(name), &length, name);
    return symbol_of_string(name, COUNT_OF(name));
}

static uint64_t symbol_of_object(ObjectID object)
{
    ClassID type = 0;
    if (object)
        CLR(GetClassFromObject, object, &type);
    return symbol_of_type(type);
}

/* Its module is on its way out, so the name cannot wait for the agent's thread. */
static uint64_t symbol_of_dying_type(ClassID type)
{
    uint64_t symbol = symbol_of_type(type);
    symbols_name_pending();
    return symbol;
}

static uint64_t tid_of(ThreadID thread)
{
    uint32_t tid = 0;
    CLR(GetThreadInfo, thread, &tid);
    return tid;
}

static uint64_t size_of(ObjectID object)
{
    size_t size = 0;
    CLR(GetObjectSize2, object, &size);
    return size;
}

/* For arrays of either width. */
static uint64_t sum_of(uint32_t count, const void *numbers, size_t size)
{
    uint64_t sum = 0;
    for (struct cursor c = cursor_over((struct span){numbers, count * size}); cursor_more(&c);)
        sum += cursor_uint(&c, size);
    return sum;
}

static void count_transition(enum aggregate_kind kind, FunctionID function)
{
    struct per_thread *thread = per_thread_get();
    if (thread)
        aggregate_add(&(struct event_aggregate){
            .key = {.kind = kind, .thread = thread->tid, .subject = symbol_of_method(function)},
            .time = now_ns(),
            .count = 1,
        });
}

#define LOG(name, ...)                                                        \
    IN_SESSION_IF(callback_is_wanted[SLOT_OF(name)], {                        \
        struct logged_callback entry;                                         \
        if (callback_log_count(SLOT_OF(name), &entry)) {                      \
            const uint64_t arguments[MAX_CALLBACK_ARGUMENTS] = {__VA_ARGS__}; \
            memcpy(entry.arguments, arguments, sizeof(arguments));            \
            callback_log_add(&entry);                                         \
        }                                                                     \
    })

#define SPREAD(...) __VA_ARGS__

/* `parameters` follow the object, `arguments` pass them on, and the rest is what the log gets. */
#define WRAP(name, parameters, arguments, ...)                               \
    static HRESULT log_##name(ICorProfilerCallback *self, SPREAD parameters) \
    {                                                                        \
        LOG(name, __VA_ARGS__);                                              \
        return inner.name(self, SPREAD arguments);                           \
    }

#define PLAIN(name)                                       \
    static HRESULT log_##name(ICorProfilerCallback *self) \
    {                                                     \
        LOG(name, 0);                                     \
        return inner.name(self);                          \
    }

#define OUTSIDE_SESSIONS(name, parameters, arguments) \
    static HRESULT log_##name parameters              \
    {                                                 \
        callback_log_remember(SLOT_OF(name));         \
        return inner.name arguments;                  \
    }

#define TRANSITION(name, kind)                                                                \
    static HRESULT log_##name(ICorProfilerCallback *self, FunctionID id,                      \
                              COR_PRF_TRANSITION_REASON reason)                               \
    {                                                                                         \
        IN_SESSION_IF(callback_is_wanted[SLOT_OF(name)] && reason == COR_PRF_TRANSITION_CALL, \
                      count_transition(kind, id));                                            \
        LOG(name, symbol_of_method(id), reason);                                              \
        return inner.name(self, id, reason);                                                  \
    }

#define WITH_ID(name, logged) WRAP(name, (uintptr_t id), (id), logged)
#define WITH_STATUS(name, logged) \
    WRAP(name, (uintptr_t id, HRESULT status), (id, status), logged, (uint32_t)status)
#define WITH_METHOD(name) WITH_ID(name, symbol_of_method(id))
#define WITH_COOKIE(name) \
    WRAP(name, (const GUID *cookie, BOOL async), (cookie, async), symbol_of_guid(cookie), !!async)
#define COMPILED(name)                                                                   \
    WRAP(name, (FunctionID id, HRESULT status, BOOL may_block), (id, status, may_block), \
         symbol_of_method(id), (uint32_t)status)
#define LOADED(kind, stage) loader_symbol(LOADED_##kind, id, STAGE_##stage)
#define LOADED_UNLESS_FAILED(kind) (FAILED(status) ? LOADED(kind, GONE) : LOADED(kind, THERE))

/* clang-format off */
OUTSIDE_SESSIONS(LoadAsNotificationOnly, (ICorProfilerCallback *self, BOOL *answer), (self, answer))
OUTSIDE_SESSIONS(Initialize, (ICorProfilerCallback *self, IUnknown *info), (self, info))
OUTSIDE_SESSIONS(InitializeForAttach,
                 (ICorProfilerCallback *self, IUnknown *info, const void *data, uint32_t size),
                 (self, info, data, size))
OUTSIDE_SESSIONS(ProfilerAttachComplete, (ICorProfilerCallback *self), (self))
OUTSIDE_SESSIONS(ProfilerDetachSucceeded, (ICorProfilerCallback *self), (self))
PLAIN(Shutdown)

WITH_ID(AppDomainCreationStarted, LOADED(DOMAIN, COMING))
WITH_STATUS(AppDomainCreationFinished, LOADED_UNLESS_FAILED(DOMAIN))
WITH_ID(AppDomainShutdownStarted, LOADED(DOMAIN, THERE))
WITH_STATUS(AppDomainShutdownFinished, LOADED(DOMAIN, GONE))

WITH_ID(AssemblyLoadStarted, LOADED(ASSEMBLY, COMING))
WITH_STATUS(AssemblyLoadFinished, LOADED_UNLESS_FAILED(ASSEMBLY))
WITH_ID(AssemblyUnloadStarted, LOADED(ASSEMBLY, THERE))
WITH_STATUS(AssemblyUnloadFinished, LOADED(ASSEMBLY, GONE))
WRAP(GetAssemblyReferences, (const WCHAR *path, ICorProfilerAssemblyReferenceProvider *provider),
     (path, provider), symbol_of_string(path, MAX_SYMBOL_UNITS))

WITH_ID(ModuleLoadStarted, LOADED(MODULE, COMING))
WITH_STATUS(ModuleLoadFinished, LOADED_UNLESS_FAILED(MODULE))
WITH_ID(ModuleUnloadStarted, LOADED(MODULE, THERE))
WITH_STATUS(ModuleUnloadFinished, LOADED(MODULE, GONE))
WRAP(ModuleAttachedToAssembly, (ModuleID id, AssemblyID assembly), (id, assembly),
     LOADED(MODULE, THERE), loader_symbol(LOADED_ASSEMBLY, assembly, STAGE_THERE))
WITH_ID(ModuleInMemorySymbolsUpdated, LOADED(MODULE, THERE))

WITH_ID(ClassLoadStarted, symbol_of_type(id))
WITH_STATUS(ClassLoadFinished, symbol_of_type(id))
WITH_ID(ClassUnloadStarted, symbol_of_dying_type(id))
WITH_STATUS(ClassUnloadFinished, symbol_of_dying_type(id))

WRAP(JITCompilationStarted, (FunctionID id, BOOL may_block), (id, may_block), symbol_of_method(id))
COMPILED(JITCompilationFinished)
WRAP(JITCachedFunctionSearchStarted, (FunctionID id, BOOL *use), (id, use), symbol_of_method(id))
WRAP(JITCachedFunctionSearchFinished, (FunctionID id, COR_PRF_JIT_CACHE outcome), (id, outcome),
     symbol_of_method(id), outcome)
WITH_METHOD(JITFunctionPitched)
WRAP(JITInlining, (FunctionID caller, FunctionID callee, BOOL *allow), (caller, callee, allow),
     symbol_of_method(caller), symbol_of_method(callee))
WITH_METHOD(FunctionUnloadStarted)
WRAP(ReJITCompilationStarted, (FunctionID id, ReJITID version, BOOL may_block),
     (id, version, may_block), symbol_of_method(id), version)
WRAP(ReJITCompilationFinished, (FunctionID id, ReJITID version, HRESULT status, BOOL may_block),
     (id, version, status, may_block), symbol_of_method(id), version, (uint32_t)status)
WRAP(GetReJITParameters, (ModuleID id, mdMethodDef token, ICorProfilerFunctionControl *control),
     (id, token, control), symbol_of_definition(id, token))
WRAP(ReJITError, (ModuleID id, mdMethodDef token, FunctionID function, HRESULT status),
     (id, token, function, status), symbol_of_definition(id, token), (uint32_t)status)
WRAP(DynamicMethodJITCompilationStarted,
     (FunctionID id, BOOL may_block, const uint8_t *il, uint32_t size), (id, may_block, il, size),
     symbol_of_method(id), size)
COMPILED(DynamicMethodJITCompilationFinished)
WITH_METHOD(DynamicMethodUnloaded)

WITH_ID(ThreadCreated, tid_of(id))
WITH_ID(ThreadDestroyed, (uint64_t)threads_managed_tid(id))
WRAP(ThreadAssignedToOSThread, (ThreadID id, uint32_t tid), (id, tid), tid)
WRAP(ThreadNameChanged, (ThreadID id, uint32_t length, const WCHAR *name), (id, length, name),
     (uint64_t)threads_managed_tid(id), symbol_of_string(name, length))

WRAP(RuntimeSuspendStarted, (COR_PRF_SUSPEND_REASON reason), (reason), reason)
PLAIN(RuntimeSuspendFinished)
PLAIN(RuntimeSuspendAborted)
PLAIN(RuntimeResumeStarted)
PLAIN(RuntimeResumeFinished)
WITH_ID(RuntimeThreadSuspended, tid_of(id))
WITH_ID(RuntimeThreadResumed, tid_of(id))

WRAP(GarbageCollectionStarted, (int32_t count, const BOOL *collected, COR_PRF_GC_REASON reason),
     (count, collected, reason), oldest_generation(count, collected), reason)
PLAIN(GarbageCollectionFinished)

WITH_METHOD(ExceptionSearchFunctionEnter)
PLAIN(ExceptionSearchFunctionLeave)
WITH_METHOD(ExceptionSearchFilterEnter)
PLAIN(ExceptionSearchFilterLeave)
WITH_METHOD(ExceptionSearchCatcherFound)
WITH_ID(ExceptionOSHandlerEnter, 0)
WITH_ID(ExceptionOSHandlerLeave, 0)
WITH_METHOD(ExceptionUnwindFunctionEnter)
PLAIN(ExceptionUnwindFunctionLeave)
WITH_METHOD(ExceptionUnwindFinallyEnter)
PLAIN(ExceptionUnwindFinallyLeave)
WRAP(ExceptionThrown, (ObjectID id), (id), symbol_of_object(id),
     symbol_of_text(SYMBOL_TEXT, exception_object_read(id).message))
WRAP(ExceptionCatcherEnter, (FunctionID id, ObjectID exception), (id, exception),
     symbol_of_method(id), symbol_of_object(exception))
PLAIN(ExceptionCatcherLeave)
PLAIN(ExceptionCLRCatcherFound)
PLAIN(ExceptionCLRCatcherExecute)

TRANSITION(UnmanagedToManagedTransition, AGGREGATE_CALL_IN)
TRANSITION(ManagedToUnmanagedTransition, AGGREGATE_CALL_OUT)

WRAP(ObjectAllocated, (ObjectID id, ClassID type), (id, type), symbol_of_type(type), size_of(id))

WRAP(MovedReferences,
     (uint32_t count, const ObjectID *from, const ObjectID *to, const uint32_t *sizes),
     (count, from, to, sizes), count, sum_of(count, sizes, sizeof(*sizes)))
WRAP(MovedReferences2,
     (uint32_t count, const ObjectID *from, const ObjectID *to, const size_t *sizes),
     (count, from, to, sizes), count, sum_of(count, sizes, sizeof(*sizes)))
WRAP(SurvivingReferences, (uint32_t count, const ObjectID *starts, const uint32_t *sizes),
     (count, starts, sizes), count, sum_of(count, sizes, sizeof(*sizes)))
WRAP(SurvivingReferences2, (uint32_t count, const ObjectID *starts, const size_t *sizes),
     (count, starts, sizes), count, sum_of(count, sizes, sizeof(*sizes)))
WRAP(ObjectsAllocatedByClass, (uint32_t count, const ClassID *types, const uint32_t *objects),
     (count, types, objects), count, sum_of(count, objects, sizeof(*objects)))
WRAP(ObjectReferences, (ObjectID id, ClassID type, uint32_t count, const ObjectID *targets),
     (id, type, count, targets), symbol_of_type(type), count)
WRAP(RootReferences, (uint32_t count, const ObjectID *objects), (count, objects), count)
WRAP(RootReferences2,
     (uint32_t count, const ObjectID *objects, const COR_PRF_GC_ROOT_KIND *kinds,
      const COR_PRF_GC_ROOT_FLAGS *flags, const uintptr_t *holders),
     (count, objects, kinds, flags, holders), count)
WRAP(ConditionalWeakTableElementReferences,
     (uint32_t count, const ObjectID *keys, const ObjectID *values, const GCHandleID *handles),
     (count, keys, values, handles), count)
WRAP(FinalizeableObjectQueued, (uint32_t flags, ObjectID id), (flags, id), symbol_of_object(id),
     flags & COR_PRF_FINALIZER_CRITICAL)
WRAP(HandleCreated, (GCHandleID handle, ObjectID id), (handle, id), handle, symbol_of_object(id))
WITH_ID(HandleDestroyed, id)

PLAIN(RemotingClientInvocationStarted)
WITH_COOKIE(RemotingClientSendingMessage)
WITH_COOKIE(RemotingClientReceivingReply)
PLAIN(RemotingClientInvocationFinished)
WITH_COOKIE(RemotingServerReceivingMessage)
PLAIN(RemotingServerInvocationStarted)
PLAIN(RemotingServerInvocationReturned)
WITH_COOKIE(RemotingServerSendingReply)

WRAP(COMClassicVTableCreated, (ClassID type, const GUID *iid, const void *table, uint32_t slots),
     (type, iid, table, slots), symbol_of_type(type), symbol_of_guid(iid), slots)
WRAP(COMClassicVTableDestroyed, (ClassID type, const GUID *iid, const void *table),
     (type, iid, table), symbol_of_type(type), symbol_of_guid(iid))

WRAP(EventPipeEventDelivered,
     (EVENTPIPE_PROVIDER provider, uint32_t id, uint32_t version, uint32_t metadata_size,
      const uint8_t *metadata, uint32_t size, const uint8_t *payload, const GUID *activity,
      const GUID *related, ThreadID thread, uint32_t depth, const uintptr_t *frames),
     (provider, id, version, metadata_size, metadata, size, payload, activity, related, thread,
      depth, frames),
     symbol_of_provider(provider), id, size)
WITH_ID(EventPipeProviderCreated, symbol_of_provider(id))
/* clang-format on */

void callback_log_wrap(ICorProfilerCallbackVtbl *vtbl)
{
    inner = *vtbl;
#define INSTALL(name, parameters) vtbl->name = log_##name;
    CORSCOPE_CALLBACKS(INSTALL)
#undef INSTALL
}
