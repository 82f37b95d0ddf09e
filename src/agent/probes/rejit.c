#include "agent/probes/rejit.h"

#include "agent/core/callback_guard.h"
#include "agent/core/own_thread.h"
#include "agent/core/session_state.h"
#include "agent/probes/jit_pause.h"
#include "agent/probes/refusals.h"
#include "agent/probes/rejit.h"
#include "agent/probes/unreached.h"
#include "shared/image/members.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { TIMEOUT_S = 8 };

struct method_list {
    struct buffer modules;
    struct buffer methods;
    bool was_requested;
};

struct client *probing_client;

static atomic_bool probing;
static const struct prober *prober;

/* The runtime is never called with this held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct method_list changed;
static struct idmap changed_keys;

/* Held for reading during a request, so that the last revert comes after all of them. */
static pthread_rwlock_t requests = PTHREAD_RWLOCK_INITIALIZER;

static uint32_t count_of(const struct method_list *list)
{
    return list->modules.failed || list->methods.failed
               ? 0
               : (uint32_t)(list->methods.size / sizeof(mdMethodDef));
}

static void list_add(struct method_list *list, ModuleID module, mdMethodDef method)
{
    buffer_add(&list->modules, &module, sizeof(module));
    buffer_add(&list->methods, &method, sizeof(method));
}

static void list_free(void *argument)
{
    struct method_list *list = argument;
    buffer_free(&list->modules);
    buffer_free(&list->methods);
    free(list);
}

/* False if it is too late, so that the method would never be reverted. */
static bool remember(const struct module *module, mdMethodDef method)
{
    uint64_t key = method_key(module, method);
    pthread_mutex_lock(&lock);
    bool in_time = probing;
    if (in_time && !idmap_get(&changed_keys, key) && idmap_put(&changed_keys, key, true))
        list_add(&changed, module->id, method);
    pthread_mutex_unlock(&lock);
    return in_time;
}

bool rejit_can(const struct module *module, mdMethodDef method, bool wrapped)
{
    const char *failure =
        module->collectible
            ? "its assembly is collectible, and the runtime recompiles none of those"
            : rewriter_try(module, method, wrapped);
    if (failure)
        refusals_add(module, method, failure);
    return !failure;
}

void rejit_want(struct method_list *list, const struct module *module, mdMethodDef method)
{
    if (remember(module, method))
        list_add(list, module->id, method);
}

static void note_failure(ModuleID id, mdMethodDef method, HRESULT status)
{
    char other[80];
    snprintf(other, sizeof(other), "the runtime would not recompile it (0x%08X)", (unsigned)status);
    const struct module *module = modules_find(id);
    if (module)
        refusals_add(module, method,
                     status == CORPROF_E_MODULE_IS_ENC
                         ? "Hot Reload is on for its assembly. Restart it without "
                           "DOTNET_MODIFIABLE_ASSEMBLIES"
                         : other);
}

static void request(const struct method_list *list)
{
    const ModuleID *modules = (const void *)list->modules.data;
    const mdMethodDef *methods = (const void *)list->methods.data;
    pthread_rwlock_rdlock(&requests);
    /* With the second flag the inliners come to GetReJITParameters too, and keep their own probes.
     */
    HRESULT status = !probing || !count_of(list)
                         ? S_OK
                         : CLR(RequestReJITWithInliners,
                               COR_PRF_REJIT_BLOCK_INLINING | COR_PRF_REJIT_INLINING_CALLBACKS,
                               count_of(list), modules, methods);
    pthread_rwlock_unlock(&requests);
    for (uint32_t i = 0; FAILED(status) && i < count_of(list); i++)
        note_failure(modules[i], methods[i], status);
}

/* Only these methods can be in the midst of being inlined: a new module's are not yet known. */
static void request_first(void *argument)
{
    struct method_list *list = argument;
    list->was_requested = jit_pause();
    IN_SESSION_IF(probing && list->was_requested, request(list));
    jit_resume();
}

static void choose(struct module *module, void *list)
{
    prober->choose(module, list);
}

static void list_probed(const struct method_list *list, struct buffer *probed)
{
    const ModuleID *modules = (const void *)list->modules.data;
    const mdMethodDef *methods = (const void *)list->methods.data;
    for (uint32_t i = 0; i < count_of(list); i++) {
        struct probed_method method = {.module = modules_find(modules[i]), .method = methods[i]};
        if (method.module && !refusals_have(method.module, method.method))
            buffer_add(probed, &method, sizeof(method));
    }
}

const char *rejit_start(const struct prober *new_prober, struct buffer *probed)
{
    struct method_list *list = calloc(1, sizeof(*list));
    if (!list)
        return "No probe is in: " OUT_OF_MEMORY ".";
    prober = new_prober;
    probing = true;
    modules_each(choose, list);
    /* At launch there is nothing yet, and no thread may be introduced to the runtime. */
    if (count_of(list) && !own_thread_borrow(request_first, list_free, list, TIMEOUT_S))
        return "No probe is in: the runtime did not take the request in time. Try again.";
    bool is_in = !count_of(list) || list->was_requested;
    if (is_in)
        list_probed(list, probed);
    list_free(list);
    return is_in ? NULL : "No probe is in: .NET 8 could crash while it is compiling. Try again.";
}

static void revert(void *argument)
{
    const struct method_list *list = argument;
    pthread_rwlock_wrlock(&requests);
    CLR(RequestRevert, count_of(list), (const void *)list->modules.data,
        (const void *)list->methods.data, NULL);
    pthread_rwlock_unlock(&requests);
}

void rejit_stop(void)
{
    struct method_list *list = calloc(1, sizeof(*list));
    pthread_mutex_lock(&lock);
    probing = false;
    if (list) {
        *list = changed;
        changed = (struct method_list){0};
        idmap_free(&changed_keys);
    }
    pthread_mutex_unlock(&lock);
    if (list && (!count_of(list) || session_is_exiting() ||
                 own_thread_borrow(revert, list_free, list, TIMEOUT_S)))
        list_free(list);
    else
        client_note(probing_client,
                    "The probes do nothing any more, but the runtime has not taken them out yet.");
}

static void probe_module(ModuleID id)
{
    struct module *module = modules_find(id);
    struct method_list *list = module ? calloc(1, sizeof(*list)) : NULL;
    if (!list)
        return;
    prober->choose(module, list);
    request(list);
    list_free(list);
}

void rejit_module_loaded(ModuleID module)
{
    IN_SESSION_IF(probing, probe_module(module));
}

/* The runtime puts IL of its own in the place of some in the core library. */
static bool may_be_given_own_il(const struct module *module, mdMethodDef method)
{
    return !span_is(metadata_assembly_name(&module->metadata), CORE_LIBRARY) &&
           !metadata_method(&module->metadata, method).is_runtime_async;
}

/* An inliner keeps its IL, but is optimised at once, as the code that it replaces was. */
static void give_body(ModuleID id, mdMethodDef method, ICorProfilerFunctionControl *control)
{
    const struct module *module = modules_find(id);
    if (!module || module->collectible || !remember(module, method))
        return;
    struct rewriter rewriter;
    rewriter_open(&rewriter, module, method);
    bool has_probe = prober->plan(&rewriter);
    if (has_probe || may_be_given_own_il(module, method)) {
        rewriter_optimise(&rewriter);
        if (!rewriter_finish(&rewriter) &&
            FAILED(control->vtbl->SetILFunctionBody(control, (uint32_t)rewriter.il.size,
                                                    rewriter.il.data)))
            rewriter_fail(&rewriter, "the runtime would not take its new IL");
        if (!rewriter.failure)
            control->vtbl->SetILInstrumentedCodeMap(
                control, (uint32_t)(rewriter.map.size / sizeof(COR_IL_MAP)),
                (const void *)rewriter.map.data);
        else if (has_probe)
            refusals_add(module, method, rewriter.failure);
    }
    rewriter_close(&rewriter);
}

static HRESULT parameters_wanted(ICorProfilerCallback *self, ModuleID module, mdMethodDef method,
                                 ICorProfilerFunctionControl *control)
{
    (void)self;
    IN_SESSION_IF(probing, give_body(module, method, control));
    return S_OK;
}

static HRESULT failed(ICorProfilerCallback *self, ModuleID module, mdMethodDef method,
                      FunctionID function, HRESULT status)
{
    (void)self, (void)function;
    IN_SESSION_IF(probing, note_failure(module, method, status));
    return S_OK;
}

void rejit_add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    vtbl->GetReJITParameters = parameters_wanted;
    vtbl->ReJITError = failed;
}
