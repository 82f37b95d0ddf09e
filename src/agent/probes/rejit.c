#include "agent/probes/rejit.h"

#include "agent/core/callback_guard.h"
#include "agent/core/own_thread.h"
#include "agent/core/session_state.h"
#include "agent/probes/jit_pause.h"
#include "agent/probes/rejit_body.h"
#include "agent/probes/revertible.h"
#include "agent/probes/unreached.h"
#include "agent/probes/writable_metadata.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define TOO_SLOW "No probe is in: the runtime did not take the request in time. Try again."

enum { TIMEOUT_S = 8 };

/* The requests for one prober's start or stop, which a temporary thread makes. */
struct change {
    const struct prober *prober; /* the one that starts */
    struct method_list list;
    bool has_succeeded;
};

/* Is above one only if the agent's thread gave up waiting for a change. */
static atomic_uint unfinished_changes;

/* A request holds this for reading and a revert for writing, so that neither undoes the other. */
static pthread_rwlock_t requests = PTHREAD_RWLOCK_INITIALIZER;

/* The thread that is removing probes. The errors of its requests concern no remaining prober. */
static _Atomic pthread_t remover;

static struct change *change_new(void)
{
    struct change *change = calloc(1, sizeof(*change));
    unfinished_changes += change != NULL;
    return change;
}

static void change_free(void *argument)
{
    struct change *change = argument;
    method_list_free(&change->list);
    free(change);
    if (--unfinished_changes == 0)
        rejit_table_free_if_unused();
}

bool rejit_can_probe(const struct module *module, mdMethodDef method, bool wrapped,
                     struct refusals *refusals)
{
    const char *failure =
        module->collectible
            ? "its assembly is collectible, and the runtime recompiles none of those"
            : rewriter_try(module, method, wrapped);
    if (failure)
        refusals_add(refusals, module, method, failure);
    return !failure;
}

void rejit_want(struct method_list *list, const struct module *module, mdMethodDef method)
{
    method_list_add(list, module->id, method);
}

static void refuse(const struct prober *prober, const struct module *module, mdMethodDef method,
                   HRESULT status)
{
    char other[80];
    snprintf(other, sizeof(other), "the runtime would not recompile it (0x%08X)", (unsigned)status);
    if (module)
        refusals_add(prober->refusals, module, method,
                     status == CORPROF_E_MODULE_IS_ENC
                         ? "Hot Reload is on for its assembly. Restart it without "
                           "DOTNET_MODIFIABLE_ASSEMBLIES"
                         : other);
}

static void request(const struct prober *prober, const struct method_list *list)
{
    uint32_t count = method_list_count(list);
    if (!count)
        return;
    pthread_rwlock_rdlock(&requests);
    /* The second flag brings inliners to GetReJITParameters too, so they keep their own probes. */
    HRESULT status =
        rejit_table_add_methods(prober, list)
            ? CLR(RequestReJITWithInliners,
                  COR_PRF_REJIT_BLOCK_INLINING | COR_PRF_REJIT_INLINING_CALLBACKS, count,
                  (const void *)list->modules.data, (const void *)list->methods.data)
            : E_FAIL;
    pthread_rwlock_unlock(&requests);
    for (uint32_t i = 0; FAILED(status) && i < count; i++)
        refuse(prober, modules_find(method_list_module(list, i)), method_list_method(list, i),
               status);
}

static bool is_registered(const struct prober *prober)
{
    struct probers probers = rejit_table_probers();
    bool found = false;
    for (size_t i = 0; i < probers.count; i++)
        found |= probers.each[i] == prober;
    return found;
}

/* The JIT may be inlining these methods right now. It cannot be doing so for a new module's. */
static void request_at_start(void *argument)
{
    struct change *change = argument;
    change->has_succeeded = jit_pause();
    IN_SESSION_IF(change->has_succeeded && is_registered(change->prober),
                  request(change->prober, &change->list));
    jit_resume();
}

static void select_in(struct module *module, void *argument)
{
    struct change *change = argument;
    change->prober->select(change->prober->context, module, &change->list);
}

static void list_probed(const struct change *change, struct buffer *probed)
{
    for (uint32_t i = 0; i < method_list_count(&change->list); i++) {
        struct probed_method method = {.module = modules_find(method_list_module(&change->list, i)),
                                       .method = method_list_method(&change->list, i)};
        if (method.module && !refusals_have(change->prober->refusals, method.module, method.method))
            buffer_add(probed, &method, sizeof(method));
    }
}

const char *rejit_start(const struct prober *prober, struct buffer *probed)
{
    /* An overdue revert was planned without this prober's methods, and could take probes away. */
    if (unfinished_changes)
        return TOO_SLOW;
    struct change *change = change_new();
    if (!change || !rejit_table_add_prober(prober)) {
        if (change)
            change_free(change);
        return "No probe is in: " OUT_OF_MEMORY ".";
    }
    change->prober = prober;
    modules_each(select_in, change);
    /* At launch the list is empty. That matters, as the runtime cannot accept a new thread yet. */
    bool is_empty = !method_list_count(&change->list);
    if (!is_empty && !own_thread_run_temporary(request_at_start, change_free, change, TIMEOUT_S))
        return TOO_SLOW;
    bool is_in = is_empty || change->has_succeeded;
    if (is_in)
        list_probed(change, probed);
    change_free(change);
    return is_in ? NULL : "No probe is in: .NET 8 could crash while it is compiling. Try again.";
}

static void revert(const struct method_list *list)
{
    struct method_list unwanted = {0};
    pthread_rwlock_wrlock(&requests);
    for (uint32_t i = 0; i < method_list_count(list); i++) {
        if (rejit_table_revert(method_list_module(list, i), method_list_method(list, i)))
            method_list_add(&unwanted, method_list_module(list, i), method_list_method(list, i));
    }
    if (method_list_count(&unwanted))
        CLR(RequestRevert, method_list_count(&unwanted), (const void *)unwanted.modules.data,
            (const void *)unwanted.methods.data, NULL);
    pthread_rwlock_unlock(&requests);
    method_list_free(&unwanted);
}

/*
 * Methods that other probers still need go straight from one new body to the next. A revert in
 * between would let calls through uncounted. Their inliners were recompiled before, and still are.
 */
static bool recompile_outdated(void)
{
    struct method_list list = {0};
    rejit_table_take_outdated(&list);
    bool sound = true;
    if (method_list_count(&list) && rejit_table_has_probers()) {
        sound = jit_pause();
        pthread_rwlock_rdlock(&requests);
        sound = sound &&
                SUCCEEDED(CLR(RequestReJIT, method_list_count(&list),
                              (const void *)list.modules.data, (const void *)list.methods.data));
        pthread_rwlock_unlock(&requests);
        jit_resume();
    }
    method_list_free(&list);
    return sound;
}

/* The revert comes first, so that the recompiled methods can inline the reverted ones again. */
static void request_at_stop(void *argument)
{
    struct change *change = argument;
    remover = pthread_self();
    revert(&change->list);
    change->has_succeeded = recompile_outdated();
    remover = 0;
}

static bool remove_probes(void)
{
    bool is_last = !rejit_table_has_probers();
    /* Only one thread can pause the JIT. A later stop makes up for this one. */
    struct change *change = is_last || !unfinished_changes ? change_new() : NULL;
    if (!change)
        return false;
    revertible_list(&change->list);
    change->has_succeeded = is_last && !method_list_count(&change->list);
    if (!change->has_succeeded &&
        !own_thread_run_temporary(request_at_stop, change_free, change, TIMEOUT_S))
        return false;
    bool has_succeeded = change->has_succeeded;
    change_free(change);
    return has_succeeded;
}

void rejit_stop(const struct prober *prober, struct client *client)
{
    if (rejit_table_remove_prober(prober) && !session_is_exiting() && !remove_probes())
        client_note(client,
                    "The probes do nothing any more, but the runtime has not taken them out yet.");
}

static void probe_module(ModuleID id, bool only_for_pdbs)
{
    const struct module *module = modules_find(id);
    struct probers probers = rejit_table_probers();
    for (size_t i = 0; module && i < probers.count; i++) {
        const struct prober *prober = probers.each[i];
        struct method_list list = {0};
        if (prober->uses_pdbs || !only_for_pdbs)
            prober->select(prober->context, module, &list);
        if (!only_for_pdbs && method_list_count(&list))
            writable_metadata_widen(module);
        request(prober, &list);
        method_list_free(&list);
    }
}

void rejit_module_loaded(ModuleID module)
{
    IN_SESSION_IF(rejit_table_has_probers(), probe_module(module, false));
}

void rejit_pdb_loaded(ModuleID module)
{
    IN_SESSION_IF(rejit_table_has_probers(), probe_module(module, true));
}

static HRESULT parameters_wanted(ICorProfilerCallback *self, ModuleID module, mdMethodDef method,
                                 ICorProfilerFunctionControl *control)
{
    (void)self;
    IN_SESSION_IF(rejit_table_has_probers(), rejit_body_give(module, method, control));
    return S_OK;
}

/* If the method is an inliner, any prober may be missing calls because of it. */
static void report_error(ModuleID id, mdMethodDef method, HRESULT status)
{
    const struct module *module = modules_find(id);
    if (!module || remover == pthread_self())
        return;
    struct probers probers = rejit_table_probers_of(module, method);
    if (!probers.count)
        probers = rejit_table_probers();
    for (size_t i = 0; i < probers.count; i++)
        refuse(probers.each[i], module, method, status);
}

static HRESULT failed(ICorProfilerCallback *self, ModuleID module, mdMethodDef method,
                      FunctionID function, HRESULT status)
{
    (void)self, (void)function;
    IN_SESSION_IF(rejit_table_has_probers(), report_error(module, method, status));
    return S_OK;
}

void rejit_add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    vtbl->GetReJITParameters = parameters_wanted;
    vtbl->ReJITError = failed;
}
