#include "agent/probes/hooks.h"

#include "agent/core/callback_guard.h"
#include "agent/naming/method_il.h"
#include "agent/probes/call_tree.h"
#include "agent/probes/resumers.h"
#include "call_hooks.h"
#include "shared/image/members.h"

#include <pthread.h>

static ICorProfilerCallbackVtbl inner;
static atomic_bool hooking;
static struct traced_methods *traced;
static uint32_t generation; /* a copy, for callbacks that run outside IN_SESSION */

/* Held while a body is replaced, so that no other instantiation is compiled from the old one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idmap rewritten;

/* The caller must be inside IN_SESSION_IF(hooking). */
static uint64_t cookie_of_method(const struct module *module, mdMethodDef method)
{
    uint64_t cookie = traced_methods_cookie(traced, module, method);
    if (!cookie || !metadata_method(&module->metadata, method).is_runtime_async)
        return cookie;
    refusals_add(&traced->refusals, module, method,
                 "the runtime itself makes it asynchronous, which its hooks cannot follow. Attach "
                 "to the process to trace it");
    return 0;
}

static uint64_t cookie_of(FunctionID function, const struct module **module, mdMethodDef *method)
{
    ModuleID id;
    BOOL dynamic = TRUE;
    CLR(IsFunctionDynamic, function, &dynamic);
    if (dynamic || FAILED(CLR(GetFunctionInfo, function, NULL, &id, method)))
        return 0;
    *module = modules_find(id);
    return cookie_of_method(*module, *method);
}

static uint64_t cookie_if_hooking(FunctionID function)
{
    const struct module *module;
    mdMethodDef method;
    uint64_t cookie = 0;
    IN_SESSION_IF(hooking, cookie = cookie_of(function, &module, &method));
    return cookie;
}

static uintptr_t map_function(FunctionID function, void *context, BOOL *hook)
{
    (void)context;
    uint64_t cookie = cookie_if_hooking(function);
    *hook = cookie != 0;
    return cookie ? cookie : function;
}

/*
 * The JIT turns a call before a return into a jump, or into a loop that no hook sees. A volatile
 * read before each return prevents that, since the JIT may not remove it.
 */
static void prevent_tail_calls(struct rewriter *rewriter)
{
    static const int32_t anything;
    struct il_plan *plan = &rewriter->probe;
    il_add(&plan->before_return, IL_LDC_I8, (uintptr_t)&anything);
    il_add(&plan->before_return, IL_CONV_I, 0);
    il_add(&plan->before_return, IL_VOLATILE, 0);
    il_add(&plan->before_return, IL_LDIND_I4, 0);
    il_add(&plan->before_return, IL_POP, 0);
    plan->added_stack = 1;
    rewriter_add_probe(rewriter);
}

void hooks_plan(struct rewriter *rewriter)
{
    if (hooking && cookie_of_method(rewriter->module, rewriter->token))
        prevent_tail_calls(rewriter);
    if (hooking && resumer_is(rewriter->module, rewriter->token)) {
        resumer_plan(rewriter, generation);
        rewriter_add_probe(rewriter);
    }
}

static const char *replace_body(FunctionID function, const struct module *module,
                                mdMethodDef method)
{
    struct rewriter rewriter;
    rewriter_open(&rewriter, module, method);
    hooks_plan(&rewriter);
    if (!rewriter_finish(&rewriter) && method_il_replace(module, method, buffer_span(&rewriter.il)))
        CLR(SetILInstrumentedCodeMap, function, TRUE,
            (uint32_t)(rewriter.map.size / sizeof(COR_IL_MAP)), (const void *)rewriter.map.data);
    else
        rewriter_fail(&rewriter, "the runtime would not take its new IL");
    rewriter_close(&rewriter);
    return rewriter.failure;
}

static void prepare(FunctionID function)
{
    const struct module *module = NULL;
    mdMethodDef method;
    uint64_t cookie = cookie_of(function, &module, &method);
    if (cookie)
        traced_methods_confirm(traced, module, method, cookie);
    else if (!module || !resumer_is(module, method))
        return;
    uint64_t key = method_key(module, method);
    pthread_mutex_lock(&lock);
    const char *failure = hooking && !idmap_get(&rewritten, key) && idmap_put(&rewritten, key, true)
                              ? replace_body(function, module, method)
                              : NULL;
    if (failure && cookie)
        refusals_add(&traced->refusals, module, method, failure);
    pthread_mutex_unlock(&lock);
}

static HRESULT compiling(ICorProfilerCallback *self, FunctionID function, BOOL may_block)
{
    IN_SESSION_IF(hooking, prepare(function));
    return inner.JITCompilationStarted(self, function, may_block);
}

static HRESULT inlining(ICorProfilerCallback *self, FunctionID caller, FunctionID callee,
                        BOOL *allow)
{
    HRESULT status = inner.JITInlining(self, caller, callee, allow);
    *allow = *allow && !cookie_if_hooking(callee);
    return status;
}

/* The unwind callbacks do not always come in pairs, so this goes by the handler's frame. */
static void unwind_to_handler(void)
{
    COR_PRF_EX_CLAUSE_INFO clause;
    if (hooking && CLR(GetNotifiedExceptionClauseInfo, &clause) == S_OK)
        call_hooks_unwind_to(generation, clause.frame_pointer);
}

static HRESULT finally_entered(ICorProfilerCallback *self, FunctionID function)
{
    unwind_to_handler();
    return inner.ExceptionUnwindFinallyEnter(self, function);
}

static HRESULT catcher_entered(ICorProfilerCallback *self, FunctionID function, ObjectID exception)
{
    unwind_to_handler();
    return inner.ExceptionCatcherEnter(self, function, exception);
}

/* An exception that a filter throws is dropped here, without reaching a handler. */
static HRESULT filter_left(ICorProfilerCallback *self)
{
    if (hooking)
        call_hooks_unwind_to(generation, (uintptr_t)__builtin_frame_address(0));
    return inner.ExceptionSearchFilterLeave(self);
}

void hooks_wrap(ICorProfilerCallbackVtbl *vtbl)
{
    inner = *vtbl;
    vtbl->JITCompilationStarted = compiling;
    vtbl->JITInlining = inlining;
    vtbl->ExceptionUnwindFinallyEnter = finally_entered;
    vtbl->ExceptionCatcherEnter = catcher_entered;
    vtbl->ExceptionSearchFilterLeave = filter_left;
}

const char *hooks_start(struct traced_methods *methods)
{
    traced = methods;
    generation = methods->generation;
    hooking = SUCCEEDED(CLR(SetFunctionIDMapper2, map_function, NULL)) &&
              SUCCEEDED(CLR(SetEnterLeaveFunctionHooks3, machine_enter_hook, machine_leave_hook,
                            machine_leave_hook));
    return hooking ? NULL : "Calls are not traced: the runtime refuses the hooks.";
}

void hooks_stop(void)
{
    hooking = false;
    pthread_mutex_lock(&lock);
    idmap_free(&rewritten);
    pthread_mutex_unlock(&lock);
}
