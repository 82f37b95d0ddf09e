#include "agent/symbols/catch_up.h"

#include "agent/core/given_pdbs.h"
#include "agent/core/heap_gate.h"
#include "agent/core/own_thread.h"
#include "agent/core/threads.h"
#include "agent/core/unload_guard.h"
#include "agent/naming/method.h"
#include "agent/symbols/invokers.h"
#include "agent/symbols/runtime_code.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"

#include <stdlib.h>

enum { MAX_ENUMERATIONS = 50, MAX_REMEMBERED_MISSES = 20000, FEW_VERSIONS = 8, PATIENCE_S = 1 };
enum { HEAP_PATIENCE_MS = 500 };

static struct idmap misses; /* addresses that the runtime does not know either: stubs */
static uint64_t finds;

/* Each pass stops and returns false after an unload, since its remaining ids may be invalid. */
static bool pass_over_modules(void)
{
    uint64_t time = now_ns();
    ICorProfilerModuleEnum *modules;
    if (FAILED(CLR(EnumModules, &modules)))
        return true;
    bool safe = true;
    for (ModuleID id; safe && modules->vtbl->Next(modules, 1, &id, NULL) == S_OK;) {
        safe = unload_guard_enter(UNLOAD_MODULE, time);
        if (safe && !modules_find(id))
            runtime_code_module_loaded(id);
        if (safe)
            given_pdbs_read(id);
        unload_guard_leave();
    }
    modules->vtbl->Release(modules);
    return safe;
}

/* A module's code is freed a moment after the module, and the runtime lists it until then. */
static bool module_is_alive(FunctionID function)
{
    ModuleID id;
    const struct module *module =
        SUCCEEDED(CLR(GetFunctionInfo, function, NULL, &id, NULL)) ? modules_find(id) : NULL;
    return module && !module->unloading;
}

static void add_versions(FunctionID function)
{
    ReJITID few[FEW_VERSIONS];
    ReJITID *versions = few;
    uint32_t capacity = FEW_VERSIONS;
    uint32_t count = 0;
    runtime_code_method_compiled(function, 0);
    if (SUCCEEDED(CLR(GetReJITIDs, function, capacity, &count, few)) && count > capacity) {
        versions = calloc(capacity = count, sizeof(*versions));
        if (!versions || FAILED(CLR(GetReJITIDs, function, capacity, &count, versions)))
            count = 0;
    }
    for (uint32_t i = 0; i < count && i < capacity; i++) {
        if (versions[i])
            runtime_code_method_compiled(function, versions[i]);
    }
    if (versions != few)
        free(versions);
}

/* Listing threads takes the lock that a suspension holds. */
static void await_resumption(void *unused)
{
    (void)unused;
    ICorProfilerThreadEnum *threads;
    if (SUCCEEDED(CLR(EnumThreads, &threads)))
        threads->vtbl->Release(threads);
}

/*
 * The runtime frees an unloaded assembly's code later than its module, during a suspension. A
 * listing that overlaps that can crash .NET 10, then or at some later compilation. We avoid
 * EnumJITedFunctions2, which would give the versions too, because it crashes .NET 8 on code whose
 * module is gone.
 */
static ICorProfilerFunctionEnum *list_methods(void)
{
    ICorProfilerFunctionEnum *functions = NULL;
    uint64_t time = now_ns();
    if (own_thread_run_temporary(await_resumption, NULL, NULL, PATIENCE_S))
        heap_gate_confirm();
    if (unload_guard_enter(UNLOAD_CODE, time) && FAILED(CLR(EnumJITedFunctions, &functions)))
        functions = NULL;
    unload_guard_leave();
    return functions;
}

static bool pass_over_methods(struct idmap *done, bool (*go_on)(void))
{
    uint64_t time = now_ns();
    ICorProfilerFunctionEnum *functions = list_methods();
    if (!functions)
        return false;
    bool safe = true;
    COR_PRF_FUNCTION method;
    while (safe && go_on() && functions->vtbl->Next(functions, 1, &method, NULL) == S_OK) {
        /* A method is listed once for each of its tiers. */
        if (idmap_get(done, method.function_id))
            continue;
        safe =
            unload_guard_enter(UNLOAD_MODULE | (modules_any_collectible() ? UNLOAD_CODE : 0), time);
        /* If we skip a method that is still loaded, we find it when it is first sampled. */
        if (safe && module_is_alive(method.function_id) &&
            !method_may_be_dead(method.function_id)) {
            add_versions(method.function_id);
            idmap_put(done, method.function_id, true);
        }
        unload_guard_leave();
    }
    functions->vtbl->Release(functions);
    return safe;
}

void catch_up_on_code(bool (*go_on)(void))
{
    for (int pass = 0; pass < MAX_ENUMERATIONS && go_on() && !pass_over_modules(); pass++)
        continue;
    runtime_code_set_modules_missing(false);
    struct idmap done = {0};
    for (int pass = 0; pass < MAX_ENUMERATIONS && go_on() && !pass_over_methods(&done, go_on);
         pass++)
        continue;
    idmap_free(&done);
}

static bool pass_over_threads(void)
{
    uint64_t time = now_ns();
    ICorProfilerThreadEnum *threads;
    if (FAILED(CLR(EnumThreads, &threads)))
        return true;
    bool safe = true;
    for (ThreadID id; safe && threads->vtbl->Next(threads, 1, &id, NULL) == S_OK;) {
        uint32_t tid = 0;
        safe = unload_guard_enter(UNLOAD_THREAD, time);
        if (safe && SUCCEEDED(CLR(GetThreadInfo, id, &tid)) && (pid_t)tid > 0)
            threads_managed_started(id, (pid_t)tid);
        unload_guard_leave();
    }
    threads->vtbl->Release(threads);
    return safe;
}

void catch_up_on_threads(void)
{
    /*
     * We try only a few times, since listing takes the runtime's thread lock, and a thread that we
     * miss merely has its name cut short.
     */
    for (int pass = 0; pass < 3 && !pass_over_threads(); pass++)
        continue;
}

/* Returns false if the caller should ask again after the garbage collection. */
static bool ask_runtime(uintptr_t address, bool may_retry)
{
    FunctionID function;
    ReJITID version = 0;
    BOOL dynamic = FALSE;
    if (FAILED(CLR(GetFunctionFromIP3, (const uint8_t *)address, &function, &version)) ||
        FAILED(CLR(IsFunctionDynamic, function, &dynamic)))
        return true;
    if (dynamic)
        return runtime_code_add_dynamic_method(function, may_retry);
    if (module_is_alive(function))
        runtime_code_method_compiled(function, version);
    return true;
}

struct managed_code *catch_up_on_address(uintptr_t address, uint64_t time)
{
    if (!address || idmap_get(&misses, address))
        return NULL;
    struct managed_code *entry = NULL;
    uint64_t deadline = now_ns() + HEAP_PATIENCE_MS * NS_PER_MS;
    /* We wait outside the guard, since a collection that unloads code may wait for the guard. */
    for (bool may_retry = true;; may_retry = invoker_await_heap(deadline)) {
        if (!unload_guard_enter(UNLOAD_MODULE | UNLOAD_DYNAMIC_METHOD, time))
            return NULL;
        bool is_done = code_map_find(address) || ask_runtime(address, may_retry);
        entry = code_map_find(address);
        unload_guard_leave();
        if (is_done)
            break;
    }

    if (entry && entry->code.kind != CODE_READY_TO_RUN) {
        finds++;
        return entry;
    }
    if (misses.count > MAX_REMEMBERED_MISSES)
        idmap_free(&misses);
    idmap_put(&misses, address, true);
    return NULL;
}

uint64_t catch_up_finds(void)
{
    return finds;
}

void catch_up_clear(void)
{
    idmap_free(&misses);
}
