/*
 * The time that the runtime takes to get code ready: compiling, preparing ReadyToRun code, and
 * loading assemblies and types. These nest, so each thread keeps a stack of them.
 *
 * Three things come from events instead of callbacks. No callback gives the tier. JITInlining only
 * asks for permission, before the compiler has decided. ClassLoadStarted comes after the load.
 */
#include "agent/collectors/collector.h"
#include "agent/core/callback_guard.h"
#include "agent/core/session_state.h"
#include "agent/events/own_stack.h"
#include "agent/events/per_thread.h"
#include "agent/naming/instance.h"
#include "shared/base/clock.h"

enum { MAX_NAME_UNITS = 256 };

struct thread_loading {
    uint64_t overhead;         /* the time spent in here, which the steps' clock leaves out */
    struct call_site own_work; /* while this call is under way */
    struct load_steps steps;
};

_Static_assert(sizeof(struct thread_loading) <= THREAD_PART_SIZE, "the steps must fit their part");

static ICorProfilerCallbackVtbl next;
static _Atomic client_set running;
static atomic_bool own_work_to_come;

/*
 * At start-up the runtime's managed event source learns of our session, and builds its manifest by
 * reflection. That work is not the application's, so it is counted apart.
 */
static void look_for_own_work(FunctionID function)
{
    struct per_thread *thread = per_thread_get();
    if (!thread || !method_is(function, "System.Diagnostics.Tracing", "EventSource", "DoCommand"))
        return;
    own_work_to_come = false;
    ((struct thread_loading *)thread_part(thread, PART_LOADING))->own_work =
        own_stack_capture(thread)->site;
}

__attribute__((no_sanitize_address)) static bool is_own_work(void)
{
    struct per_thread *thread = per_thread_find();
    struct call_site *site =
        thread ? &((struct thread_loading *)thread_part(thread, PART_LOADING))->own_work : NULL;
    if (site && site->slot &&
        (site->slot < (uintptr_t)__builtin_frame_address(0) ||
         *(uintptr_t *)site->slot != site->address))
        site->slot = 0;
    return site && site->slot;
}

static void begin(enum aggregate_kind kind, uintptr_t id)
{
    struct per_thread *thread = per_thread_get();
    if (!thread)
        return;
    struct thread_loading *loading = thread_part(thread, PART_LOADING);
    load_steps_begin(&loading->steps, kind, id, now_ns() - loading->overhead);
}

static struct load_step *find(enum aggregate_kind kind, uintptr_t id)
{
    struct per_thread *thread = per_thread_find();
    struct thread_loading *loading = thread ? thread_part(thread, PART_LOADING) : NULL;
    return loading ? load_steps_find(&loading->steps, kind, id) : NULL;
}

static void add(struct aggregate_key key, uint64_t duration)
{
    if (is_own_work()) {
        if (key.kind == AGGREGATE_COMPILE_LOADS || key.kind == AGGREGATE_INLINE)
            return;
        key = (struct aggregate_key){.kind = AGGREGATE_OWN_LOADING};
    }
    key.thread = per_thread_tid();
    aggregate_add(&(struct event_aggregate){key, now_ns(), 1, duration, duration});
}

static void end(struct aggregate_key key, uintptr_t id, uint64_t now)
{
    struct load_step *step = find(key.kind, id);
    if (!step)
        return;
    struct thread_loading *loading = thread_part(per_thread_find(), PART_LOADING);
    key.detail = step->tier;
    struct load_times times = load_steps_end(&loading->steps, step, now - loading->overhead);
    /* Our own work is one sum, to which the loading has added its time already. */
    add(key, times.own - (is_own_work() ? times.loading : 0));
    if (times.loading)
        add((struct aggregate_key){.kind = AGGREGATE_COMPILE_LOADS}, times.loading);
    loading->overhead += now_ns() - now;
}

static uint64_t symbol_of_assembly(AssemblyID assembly)
{
    WCHAR name[MAX_NAME_UNITS] = {0};
    if (assembly && assembly != PROFILER_PARENT_UNKNOWN)
        CLR(GetAssemblyInfo, assembly, MAX_NAME_UNITS, NULL, name, NULL, NULL);
    return symbol_of_text(SYMBOL_TEXT, text_until_nul(name, MAX_NAME_UNITS));
}

static struct aggregate_key key_of_method(enum aggregate_kind kind, FunctionID function)
{
    ModuleID module;
    AssemblyID assembly = 0;
    BOOL dynamic = TRUE;
    CLR(IsFunctionDynamic, function, &dynamic);
    if (!dynamic && SUCCEEDED(CLR(GetFunctionInfo, function, NULL, &module, NULL)))
        CLR(GetModuleInfo, module, NULL, 0, NULL, NULL, &assembly);
    return (struct aggregate_key){
        .kind = kind, .subject = symbol_of_method(function), .other = symbol_of_assembly(assembly)};
}

static void end_method(enum aggregate_kind kind, FunctionID function)
{
    uint64_t now = now_ns();
    if (own_work_to_come)
        look_for_own_work(function);
    end(key_of_method(kind, function), function, now);
}

static void end_assembly(AssemblyID assembly, HRESULT status)
{
    uint64_t now = now_ns();
    uint64_t name = symbol_of_assembly(SUCCEEDED(status) ? assembly : 0);
    end((struct aggregate_key){.kind = AGGREGATE_ASSEMBLY_LOAD, .subject = name}, assembly, now);
}

/* The runtime counts type loads from zero, which as a step's id would stand for any. */
static void begin_type(struct runtime_event event)
{
    struct event_value id;
    runtime_event_read(event, "TypeLoadStartID", &id);
    begin(AGGREGATE_TYPE_LOAD, id.number + 1);
}

static void end_type(struct runtime_event event)
{
    uint64_t now = now_ns();
    struct event_value values[2];
    runtime_event_read(event, "TypeLoadStartID TypeName", values);
    uint64_t name = symbol_of_text(SYMBOL_RUNTIME_NAME, text_of_value(values[1]));
    end((struct aggregate_key){.kind = AGGREGATE_TYPE_LOAD, .subject = name}, values[0].number + 1,
        now);
}

static void note_tier(struct runtime_event event)
{
    struct event_value values[2];
    runtime_event_read(event, "MethodID MethodFlags", values);
    struct load_step *step = find(AGGREGATE_COMPILE, values[0].number);
    if (step)
        step->tier = tier_of_method_flags(values[1].number);
}

static void note_inlining(struct runtime_event event)
{
    struct event_value values[2];
    const struct load_step *step = find(AGGREGATE_COMPILE, 0);
    if (!step || !runtime_event_read(event, "InlineeNamespace InlineeName", values))
        return;
    /* The two names lie side by side, with a NUL between them. */
    struct text inlinee = {values[0].text, values[0].number + 1 + values[1].number};
    add((struct aggregate_key){.kind = AGGREGATE_INLINE,
                               .subject = symbol_of_method(step->id),
                               .other = symbol_of_text(SYMBOL_RUNTIME_NAME, inlinee)},
        0);
}

/* The event comes for a search that finds nothing too, as each one for a dynamic method does. */
static void note_search(struct runtime_event event)
{
    struct event_value values[2];
    runtime_event_read(event, "MethodID EntryPoint", values);
    if (values[0].number && values[1].number)
        add(key_of_method(AGGREGATE_PRECOMPILED, values[0].number), 0);
}

static void take_event(struct runtime_event event)
{
    if (event.id == EVENT_TYPE_LOAD_START)
        begin_type(event);
    else if (event.id == EVENT_TYPE_LOAD_STOP)
        end_type(event);
    else if (event.id == EVENT_METHOD_LOADED)
        note_tier(event);
    else if (event.id == EVENT_INLINING_SUCCEEDED)
        note_inlining(event);
    else if (event.id == EVENT_PRECOMPILED_ENTRY_POINT)
        note_search(event);
}

#define BEGIN(kind, id) IN_SESSION_IF(running, begin(kind, id))
#define END_COMPILING(function) IN_SESSION_IF(running, end_method(AGGREGATE_COMPILE, function))

static HRESULT compiling(ICorProfilerCallback *self, FunctionID function, BOOL may_block)
{
    BEGIN(AGGREGATE_COMPILE, function);
    return next.JITCompilationStarted(self, function, may_block);
}

static HRESULT compiled(ICorProfilerCallback *self, FunctionID function, HRESULT status,
                        BOOL may_block)
{
    END_COMPILING(function);
    return next.JITCompilationFinished(self, function, status, may_block);
}

static HRESULT recompiling(ICorProfilerCallback *self, FunctionID function, ReJITID version,
                           BOOL may_block)
{
    BEGIN(AGGREGATE_COMPILE, function);
    return next.ReJITCompilationStarted(self, function, version, may_block);
}

static HRESULT recompiled(ICorProfilerCallback *self, FunctionID function, ReJITID version,
                          HRESULT status, BOOL may_block)
{
    END_COMPILING(function);
    return next.ReJITCompilationFinished(self, function, version, status, may_block);
}

static HRESULT compiling_dynamic(ICorProfilerCallback *self, FunctionID function, BOOL may_block,
                                 const uint8_t *il, uint32_t il_size)
{
    BEGIN(AGGREGATE_COMPILE, function);
    return next.DynamicMethodJITCompilationStarted(self, function, may_block, il, il_size);
}

static HRESULT compiled_dynamic(ICorProfilerCallback *self, FunctionID function, HRESULT status,
                                BOOL may_block)
{
    END_COMPILING(function);
    return next.DynamicMethodJITCompilationFinished(self, function, status, may_block);
}

static HRESULT searching(ICorProfilerCallback *self, FunctionID function, BOOL *use_cached)
{
    *use_cached = TRUE;
    BEGIN(AGGREGATE_PRECOMPILED, function);
    return next.JITCachedFunctionSearchStarted(self, function, use_cached);
}

static HRESULT searched(ICorProfilerCallback *self, FunctionID function, COR_PRF_JIT_CACHE outcome)
{
    IN_SESSION_IF(running && outcome == COR_PRF_CACHED_FUNCTION_FOUND,
                  end_method(AGGREGATE_PRECOMPILED, function));
    return next.JITCachedFunctionSearchFinished(self, function, outcome);
}

static HRESULT assembly_loading(ICorProfilerCallback *self, AssemblyID assembly)
{
    BEGIN(AGGREGATE_ASSEMBLY_LOAD, assembly);
    return next.AssemblyLoadStarted(self, assembly);
}

static HRESULT assembly_loaded(ICorProfilerCallback *self, AssemblyID assembly, HRESULT status)
{
    IN_SESSION_IF(running, end_assembly(assembly, status));
    return next.AssemblyLoadFinished(self, assembly, status);
}

static void add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    next = *vtbl;
    vtbl->JITCompilationStarted = compiling;
    vtbl->JITCompilationFinished = compiled;
    vtbl->ReJITCompilationStarted = recompiling;
    vtbl->ReJITCompilationFinished = recompiled;
    vtbl->DynamicMethodJITCompilationStarted = compiling_dynamic;
    vtbl->DynamicMethodJITCompilationFinished = compiled_dynamic;
    vtbl->JITCachedFunctionSearchStarted = searching;
    vtbl->JITCachedFunctionSearchFinished = searched;
    vtbl->AssemblyLoadStarted = assembly_loading;
    vtbl->AssemblyLoadFinished = assembly_loaded;
}

static struct event_mask events_for(const struct client *client, struct span value)
{
    (void)client, (void)value;
    struct event_mask mask = {
        .low = COR_PRF_MONITOR_ASSEMBLY_LOADS | COR_PRF_MONITOR_CACHE_SEARCHES,
        .keywords = KEYWORD_JIT | KEYWORD_JIT_TRACING | KEYWORD_TYPE_DIAGNOSTIC,
        .verbose = true,
    };
    /* An attached agent gets no cache searches. The event that stands in for them gives no time. */
    if (agent_was_attached)
        mask.keywords |= KEYWORD_COMPILATION_DIAGNOSTIC;
    return mask;
}

static const char *start(struct client *client, struct span value)
{
    (void)value;
    if (!running) {
        per_thread_reset(PART_LOADING, offsetof(struct thread_loading, steps.open));
        own_work_to_come = !client->is_attached;
    }
    running |= client_bit(client);
    return NULL;
}

static void finish(struct client *client)
{
    running &= ~client_bit(client);
}

const struct collector jit_collector = {
    .measures_time = true,
    .aggregates = KIND_BIT(AGGREGATE_COMPILE) | KIND_BIT(AGGREGATE_COMPILE_LOADS) |
                  KIND_BIT(AGGREGATE_INLINE) | KIND_BIT(AGGREGATE_PRECOMPILED) |
                  KIND_BIT(AGGREGATE_ASSEMBLY_LOAD) | KIND_BIT(AGGREGATE_TYPE_LOAD) |
                  KIND_BIT(AGGREGATE_OWN_LOADING),
    .events_for = events_for,
    .add_callbacks = add_callbacks,
    .take_event = take_event,
    .start = start,
    .finish = finish,
};
