/*
 * Keeps the code map in step with the runtime.
 *
 * Most methods are never sampled, so naming waits for the first sample and runs on the agent's
 * thread. That is safe only for ids that live as long as the process. Dynamic methods and
 * collectible code are described at once instead, and their ids are never used again.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_RUNTIME_CODE_H
#define CORSCOPE_AGENT_SYMBOLS_RUNTIME_CODE_H

#include "agent/core/modules.h"
#include "agent/unwind/code_map.h"

/* From the runtime's callbacks, on any thread. */
void runtime_code_module_loaded(ModuleID id);
void runtime_code_module_unloading(ModuleID id);
void runtime_code_module_unloaded(ModuleID id);
void runtime_code_method_compiled(FunctionID function, ReJITID version);
void runtime_code_dynamic_method_compiled(FunctionID function);
void runtime_code_dynamic_method_unloading(FunctionID function);

/*
 * While modules are missing, a method cannot be told to be collectible, so new ones are passed
 * over. The caller lists the compiled methods afterwards.
 */
void runtime_code_set_modules_missing(bool missing);

/* Whether this is the native library that holds the runtime. */
static inline bool code_is_runtime(const struct code *code)
{
    return code->kind == CODE_LIBRARY && code_contains(code, (uintptr_t)clr->vtbl->QueryInterface);
}

/* What has left the map, but may still be in a handler's hands or in a waiting sample. */
struct unloaded {
    struct managed_code *code;
    struct module *modules;
};

struct unloaded runtime_code_take_unloaded(void);

/* Only once every sample that was begun before the taking has been drained. */
void runtime_code_free_unloaded(struct unloaded *taken);

/* Methods whose unwind data could not be read, and which are walked by frame pointer. */
uint64_t runtime_code_without_unwind_data(void);

/* No callback and no walk may be under way. */
void runtime_code_clear(void);

#endif
