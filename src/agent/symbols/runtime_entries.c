#include "agent/symbols/runtime_entries.h"

#include "agent/core/clr.h"
#include "agent/core/runtime_activity.h"
#include "agent/symbols/machine_code.h"
#include "agent/symbols/runtime_tables.h"
#include "agent/unwind/eh_frame.h"
#include "shared/base/idmap.h"

#include <pthread.h>

#define HELPER(name) ("CORINFO_HELP_" #name)
#define STARTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first rule that has the start of a function's name applies. */
static const struct {
    enum runtime_work work;
    const char *const *starts;
} rules[] = {
    {RUNTIME_WORK_OF_A_LIBRARY, STARTS("SystemNative_", "CryptoNative_", "CompressionNative_",
                                       "Brotli", "GlobalizationNative_", "NetSecurityNative_")},
    {RUNTIME_WORK_ALLOCATION, STARTS(HELPER(NEW), HELPER(BOX), "String_FastAllocate", "GC_Allocate",
                                     "RuntimeHelpers_Allocate", "RuntimeHelpers_Box",
                                     "GCInterface_Allocate", "Array_CreateInstance", "Array_Ctor",
                                     "RuntimeTypeHandle_InternalAlloc", "ObjectNative_Allocate")},
    {RUNTIME_WORK_GC, STARTS(HELPER(ASSIGN_), HELPER(CHECKED_ASSIGN_), "Buffer_BulkMove",
                             "Buffer___BulkMove", "GC", "DependentHandle")},
    {RUNTIME_WORK_EXCEPTIONS,
     STARTS(HELPER(THROW), HELPER(RETHROW), HELPER(RNGCHKFAIL), HELPER(OVERFLOW),
            HELPER(ISINSTANCEOF_EXCEPTION), "Exception", "Sfi", "EHEnum", "AppendException",
            "CallCatch", "CallFilter", "CallFinally", "ThrowInvalid", "StackTrace", "StackFrame")},
    {RUNTIME_WORK_WAITING,
     STARTS(HELPER(MON_), HELPER(STOP_FOR_GC), HELPER(POLL_GC), "Monitor", "ObjectHeader",
            "WaitHandle", "Thread_SpinWait", "Thread_Sleep", "Thread_Join", "ThreadNative_SpinWait",
            "ThreadNative_Yield", "ThreadNative_Sleep", "ThreadNative_Join", "ThreadNative_PollGC",
            "ReleaseSemaphore", "ReleaseMutex", "SetEvent", "ResetEvent")},
    {RUNTIME_WORK_INSTRUMENTATION,
     STARTS(HELPER(COUNTPROFILE), HELPER(CLASSPROFILE), HELPER(DELEGATEPROFILE),
            HELPER(VTABLEPROFILE), HELPER(VALUEPROFILE))},
    {RUNTIME_WORK_JIT,
     STARTS(HELPER(PATCHPOINT), HELPER(PARTIAL_COMPILATION), "MultiCoreJIT",
            "ReflectionInvocation_CompileMethod", "ReflectionInvocation_PrepareMethod")},
    /* These belong to classes that otherwise load types, but they do their work at every call. */
    {RUNTIME_WORK_OTHER,
     STARTS("RuntimeHelpers", "RuntimeMethodHandle_InvokeMethod", "RuntimeFieldHandle_GetValue",
            "RuntimeFieldHandle_SetValue", "RuntimeTypeHandle_CreateInstance")},
    {RUNTIME_WORK_TYPE_LOADING,
     STARTS(HELPER(INITCLASS), HELPER(INITINSTCLASS), HELPER(CLASSINIT), HELPER(RUNTIMEHANDLE),
            HELPER(TYPEHANDLE), HELPER(METHODDESC), HELPER(FIELDDESC), HELPER(VIRTUAL_FUNC),
            HELPER(STRCNS), HELPER(GETSHARED_GCSTATIC), HELPER(GETSHARED_NONGCSTATIC),
            HELPER(GETGENERICS_GCSTATIC), HELPER(GETGENERICS_NONGCSTATIC), "Assembly", "Runtime",
            "Module", "Metadata", "MdUtf8String", "Method", "Type", "Signature", "CustomAttribute",
            "Reflection", "Enum", "CastHelpers", "IsInstanceOf", "InitClassHelper",
            "GenericHandleWorker", "ResolveVirtual", "GetThreadStatics", "NativeLibrary",
            "Delegate_Bind", "coreclr_")},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entries {
    const struct library *runtime;
    bool is_final;
    uintptr_t write_barrier;
    struct idmap work_by_start; /* plus one */
} entries;

static struct span code_of(const struct frame_description *function)
{
    struct cursor c = library_cursor(entries.runtime, function->start);
    return cursor_bytes(&c, function->size);
}

static void add_entry(struct span name, uintptr_t start)
{
    size_t i = 0;
    while (i < COUNT_OF(rules) && !span_starts_with_any(name, rules[i].starts))
        i++;
    if (i < COUNT_OF(rules) && !idmap_get(&entries.work_by_start, start))
        idmap_put(&entries.work_by_start, start, rules[i].work + 1U);
    if (span_is(name, HELPER(ASSIGN_REF)))
        entries.write_barrier = start;
}

/* A fast path jumps to its slow path, which then takes its place on the stack. */
static void add_tail_calls(uintptr_t start, uint64_t value, unsigned levels)
{
    struct frame_description function;
    if (!levels || !eh_frame_find(entries.runtime, start, &function))
        return;
    struct span code = code_of(&function);
    size_t offset = 0;
    for (uintptr_t target;
         (target = machine_code_next_branch(code, start, BRANCH_JUMP, &offset));) {
        struct frame_description callee;
        if (target - start >= function.size && library_contains(entries.runtime, target) &&
            !idmap_get(&entries.work_by_start, target) &&
            eh_frame_find(entries.runtime, target, &callee) && callee.start == target &&
            idmap_put(&entries.work_by_start, target, value))
            add_tail_calls(target, value, levels - 1);
    }
}

static void add_tail_calls_of_entry(struct span name, uintptr_t start)
{
    enum { LEVELS = 2 };
    (void)name;
    uint64_t value = idmap_get(&entries.work_by_start, start);
    if (value && value != RUNTIME_WORK_INSTRUMENTATION + 1 &&
        library_contains(entries.runtime, start))
        add_tail_calls(start, value, LEVELS);
}

/* The runtime loads the JIT for its first compilation, so we may have to list the tables twice. */
static void lock_and_load(void)
{
    pthread_mutex_lock(&lock);
    bool has_compiled = runtime_activity_has_compiled();
    if (entries.is_final || (entries.runtime && !has_compiled))
        return;
    const struct library *jit = runtime_tables_find_jit();
    entries.is_final = jit || has_compiled;
    entries.runtime = libraries_find((uintptr_t)clr->vtbl->QueryInterface);
    if (entries.runtime) {
        runtime_tables_each(entries.runtime, jit, add_entry);
        runtime_tables_each(entries.runtime, jit, add_tail_calls_of_entry);
    }
}

/* The runtime binds a few fast paths outside its tables, and they jump to a slow path in them. */
static enum runtime_work work_of_unlisted(const struct frame_description *function)
{
    struct span code = code_of(function);
    if (machine_code_saves_arguments(code))
        return RUNTIME_WORK_TYPE_LOADING;
    size_t offset = 0;
    for (uintptr_t target;
         (target = machine_code_next_branch(code, function->start, BRANCH_JUMP, &offset));) {
        if (idmap_get(&entries.work_by_start, target) == RUNTIME_WORK_ALLOCATION + 1)
            return RUNTIME_WORK_ALLOCATION;
    }
    return RUNTIME_WORK_OTHER;
}

enum runtime_work runtime_entries_work_at(uintptr_t address)
{
    lock_and_load();
    enum runtime_work work = RUNTIME_WORK_OTHER;
    struct frame_description function;
    if (entries.runtime && eh_frame_find(entries.runtime, address, &function)) {
        uint64_t known = idmap_get(&entries.work_by_start, function.start);
        work = known ? (enum runtime_work)(known - 1) : work_of_unlisted(&function);
    }
    pthread_mutex_unlock(&lock);
    return work;
}

bool runtime_entries_is_instrumentation(uintptr_t address)
{
    lock_and_load();
    bool is_known = idmap_get(&entries.work_by_start, address) == RUNTIME_WORK_INSTRUMENTATION + 1;
    pthread_mutex_unlock(&lock);
    return is_known;
}

bool runtime_entries_is_write_barrier(uintptr_t address)
{
    enum { LONGEST_BARRIER = 512 };
    lock_and_load();
    bool is_inside = entries.write_barrier && address - entries.write_barrier < LONGEST_BARRIER;
    pthread_mutex_unlock(&lock);
    return is_inside;
}

void runtime_entries_clear(void)
{
    idmap_free(&entries.work_by_start);
    entries = (struct entries){0};
}
