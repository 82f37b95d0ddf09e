#include "shared/format/callbacks.h"

#include "shared/format/format.h"

const char *const family_names[FAMILY_COUNT] = {
    "appdomain", "assembly",   "module", "class",     "jit",      "thread", "suspend",  "gc",
    "exception", "transition", "object", "heap-walk", "remoting", "com",    "profiler", "eventpipe",
};

/* clang-format off */
#define ROW(name, family, ...) [SLOT_OF(name)] = {#name, FAMILY_##family, {__VA_ARGS__}}
#define NONE {ARGUMENT_NONE, NULL, NULL}
#define NAME(name) {ARGUMENT_NAME, name, NULL}
#define NUMBER(name) {ARGUMENT_NUMBER, name, NULL}
#define CHOICE(name, choices) {ARGUMENT_CHOICE, name, choices}
#define FLAG(name) CHOICE(name, "no|yes")
#define THREAD_ID {ARGUMENT_THREAD, "thread", NULL}
#define STATUS {ARGUMENT_STATUS, "status", NULL}
#define METHOD NAME("method")
#define TYPE NAME("type")

const struct callback_type callback_types[CALLBACK_SLOTS] = {
    ROW(LoadAsNotificationOnly, PROFILER, NONE),
    ROW(Initialize, PROFILER, NONE),
    ROW(InitializeForAttach, PROFILER, NONE),
    ROW(ProfilerAttachComplete, PROFILER, NONE),
    ROW(ProfilerDetachSucceeded, PROFILER, NONE),
    ROW(Shutdown, PROFILER, NONE),

    ROW(AppDomainCreationStarted, APPDOMAIN, NAME("domain")),
    ROW(AppDomainCreationFinished, APPDOMAIN, NAME("domain"), STATUS),
    ROW(AppDomainShutdownStarted, APPDOMAIN, NAME("domain")),
    ROW(AppDomainShutdownFinished, APPDOMAIN, NAME("domain"), STATUS),

    ROW(AssemblyLoadStarted, ASSEMBLY, NAME("assembly")),
    ROW(AssemblyLoadFinished, ASSEMBLY, NAME("assembly"), STATUS),
    ROW(AssemblyUnloadStarted, ASSEMBLY, NAME("assembly")),
    ROW(AssemblyUnloadFinished, ASSEMBLY, NAME("assembly"), STATUS),
    ROW(GetAssemblyReferences, ASSEMBLY, NAME("path")),

    ROW(ModuleLoadStarted, MODULE, NAME("module")),
    ROW(ModuleLoadFinished, MODULE, NAME("module"), STATUS),
    ROW(ModuleUnloadStarted, MODULE, NAME("module")),
    ROW(ModuleUnloadFinished, MODULE, NAME("module"), STATUS),
    ROW(ModuleAttachedToAssembly, MODULE, NAME("module"), NAME("assembly")),
    ROW(ModuleInMemorySymbolsUpdated, MODULE, NAME("module")),

    ROW(ClassLoadStarted, CLASS, TYPE),
    ROW(ClassLoadFinished, CLASS, TYPE, STATUS),
    ROW(ClassUnloadStarted, CLASS, TYPE),
    ROW(ClassUnloadFinished, CLASS, TYPE, STATUS),

    ROW(JITCompilationStarted, JIT, METHOD),
    ROW(JITCompilationFinished, JIT, METHOD, STATUS),
    ROW(JITCachedFunctionSearchStarted, JIT, METHOD),
    ROW(JITCachedFunctionSearchFinished, JIT, METHOD, CHOICE("outcome", "found|not found")),
    ROW(JITFunctionPitched, JIT, METHOD),
    ROW(JITInlining, JIT, NAME("caller"), NAME("callee")),
    ROW(FunctionUnloadStarted, JIT, METHOD),
    ROW(ReJITCompilationStarted, JIT, METHOD, NUMBER("version")),
    ROW(ReJITCompilationFinished, JIT, METHOD, NUMBER("version"), STATUS),
    ROW(GetReJITParameters, JIT, METHOD),
    ROW(ReJITError, JIT, METHOD, STATUS),
    ROW(DynamicMethodJITCompilationStarted, JIT, METHOD, NUMBER("il_bytes")),
    ROW(DynamicMethodJITCompilationFinished, JIT, METHOD, STATUS),
    ROW(DynamicMethodUnloaded, JIT, METHOD),

    ROW(ThreadCreated, THREAD, THREAD_ID),
    ROW(ThreadDestroyed, THREAD, THREAD_ID),
    ROW(ThreadAssignedToOSThread, THREAD, THREAD_ID),
    ROW(ThreadNameChanged, THREAD, THREAD_ID, NAME("name")),

    ROW(RuntimeSuspendStarted, SUSPEND, CHOICE("reason", SUSPEND_REASONS)),
    ROW(RuntimeSuspendFinished, SUSPEND, NONE),
    ROW(RuntimeSuspendAborted, SUSPEND, NONE),
    ROW(RuntimeResumeStarted, SUSPEND, NONE),
    ROW(RuntimeResumeFinished, SUSPEND, NONE),
    ROW(RuntimeThreadSuspended, SUSPEND, THREAD_ID),
    ROW(RuntimeThreadResumed, SUSPEND, THREAD_ID),

    ROW(GarbageCollectionStarted, GC, NUMBER("generation"), CHOICE("reason", "other|induced")),
    ROW(GarbageCollectionFinished, GC, NONE),

    ROW(ExceptionThrown, EXCEPTION, TYPE, NAME("message")),
    ROW(ExceptionSearchFunctionEnter, EXCEPTION, METHOD),
    ROW(ExceptionSearchFunctionLeave, EXCEPTION, NONE),
    ROW(ExceptionSearchFilterEnter, EXCEPTION, METHOD),
    ROW(ExceptionSearchFilterLeave, EXCEPTION, NONE),
    ROW(ExceptionSearchCatcherFound, EXCEPTION, METHOD),
    ROW(ExceptionOSHandlerEnter, EXCEPTION, NONE),
    ROW(ExceptionOSHandlerLeave, EXCEPTION, NONE),
    ROW(ExceptionUnwindFunctionEnter, EXCEPTION, METHOD),
    ROW(ExceptionUnwindFunctionLeave, EXCEPTION, NONE),
    ROW(ExceptionUnwindFinallyEnter, EXCEPTION, METHOD),
    ROW(ExceptionUnwindFinallyLeave, EXCEPTION, NONE),
    ROW(ExceptionCatcherEnter, EXCEPTION, METHOD, TYPE),
    ROW(ExceptionCatcherLeave, EXCEPTION, NONE),
    ROW(ExceptionCLRCatcherFound, EXCEPTION, NONE),
    ROW(ExceptionCLRCatcherExecute, EXCEPTION, NONE),

    ROW(UnmanagedToManagedTransition, TRANSITION, METHOD, CHOICE("reason", "call|return")),
    ROW(ManagedToUnmanagedTransition, TRANSITION, METHOD, CHOICE("reason", "call|return")),

    ROW(ObjectAllocated, OBJECT, TYPE, NUMBER("bytes")),

    ROW(MovedReferences, HEAP_WALK, NUMBER("ranges"), NUMBER("bytes")),
    ROW(MovedReferences2, HEAP_WALK, NUMBER("ranges"), NUMBER("bytes")),
    ROW(SurvivingReferences, HEAP_WALK, NUMBER("ranges"), NUMBER("bytes")),
    ROW(SurvivingReferences2, HEAP_WALK, NUMBER("ranges"), NUMBER("bytes")),
    ROW(ObjectsAllocatedByClass, HEAP_WALK, NUMBER("types"), NUMBER("objects")),
    ROW(ObjectReferences, HEAP_WALK, TYPE, NUMBER("references")),
    ROW(RootReferences, HEAP_WALK, NUMBER("roots")),
    ROW(RootReferences2, HEAP_WALK, NUMBER("roots")),
    ROW(ConditionalWeakTableElementReferences, HEAP_WALK, NUMBER("entries")),
    ROW(FinalizeableObjectQueued, HEAP_WALK, TYPE, FLAG("critical")),
    ROW(HandleCreated, HEAP_WALK, NUMBER("handle"), TYPE),
    ROW(HandleDestroyed, HEAP_WALK, NUMBER("handle")),

    ROW(RemotingClientInvocationStarted, REMOTING, NONE),
    ROW(RemotingClientSendingMessage, REMOTING, NAME("cookie"), FLAG("async")),
    ROW(RemotingClientReceivingReply, REMOTING, NAME("cookie"), FLAG("async")),
    ROW(RemotingClientInvocationFinished, REMOTING, NONE),
    ROW(RemotingServerReceivingMessage, REMOTING, NAME("cookie"), FLAG("async")),
    ROW(RemotingServerInvocationStarted, REMOTING, NONE),
    ROW(RemotingServerInvocationReturned, REMOTING, NONE),
    ROW(RemotingServerSendingReply, REMOTING, NAME("cookie"), FLAG("async")),

    ROW(COMClassicVTableCreated, COM, TYPE, NAME("interface"), NUMBER("slots")),
    ROW(COMClassicVTableDestroyed, COM, TYPE, NAME("interface")),

    ROW(EventPipeEventDelivered, EVENTPIPE, NAME("provider"), NUMBER("event"), NUMBER("bytes")),
    ROW(EventPipeProviderCreated, EVENTPIPE, NAME("provider")),
};
/* clang-format on */
