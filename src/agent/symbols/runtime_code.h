/*
 * Keeps the code map up to date with the runtime.
 *
 * Most methods are never sampled, so the agent's thread names a method only at its first sample.
 * That is safe only for ids that live as long as the process. We describe dynamic methods and
 * collectible code at once instead, and never use their ids again.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_RUNTIME_CODE_H
#define CORSCOPE_AGENT_SYMBOLS_RUNTIME_CODE_H

#include "agent/core/modules.h"
#include "agent/unwind/code_map.h"

/* The runtime's callbacks call these, on any thread. */
void runtime_code_module_loaded(ModuleID id);
void runtime_code_module_unloading(ModuleID id);
void runtime_code_module_unloaded(ModuleID id);
void runtime_code_method_compiled(FunctionID function, ReJITID version);
void runtime_code_dynamic_method_compiled(FunctionID function);
void runtime_code_dynamic_method_unloading(FunctionID function);

/*
 * Adds a dynamic method without waiting. If a garbage collection keeps us from naming it well and
 * `may_retry` is set, this adds nothing and returns false. See invoker_await_heap().
 */
bool runtime_code_add_dynamic_method(FunctionID function, bool may_retry);

/*
 * Until we know all modules we cannot tell whether a method is collectible, so we skip new methods.
 * The caller lists the compiled methods afterwards.
 */
void runtime_code_set_modules_missing(bool missing);

/* Whether this is the native library that holds the runtime. */
static inline bool code_is_runtime(const struct code *code)
{
    return code->kind == CODE_LIBRARY && code_contains(code, (uintptr_t)clr->vtbl->QueryInterface);
}

/* Entries that have left the map, but that a signal handler or a pending sample may still use. */
struct unloaded {
    struct managed_code *code;
    struct module *modules;
};

struct unloaded runtime_code_take_unloaded(void);

/* Call it only after draining every sample that began before runtime_code_take_unloaded(). */
void runtime_code_free_unloaded(struct unloaded *taken);

/* Counts the methods whose unwind data we could not read, and which we walk by frame pointer. */
uint64_t runtime_code_without_unwind_data(void);

/* The caller must ensure that no callback and no stack walk is running. */
void runtime_code_clear(void);

#endif
