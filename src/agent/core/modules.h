/* The managed modules that are loaded. */
#ifndef CORSCOPE_AGENT_CORE_MODULES_H
#define CORSCOPE_AGENT_CORE_MODULES_H

#include "agent/core/clr.h"
#include "shared/base/buffer.h"
#include "shared/base/idmap.h"
#include "shared/image/metadata.h"
#include "shared/image/pe.h"

#define CORE_LIBRARY "System.Private.CoreLib"

struct module {
    ModuleID id;
    uint64_t serial;    /* unlike the id, never used again */
    uint32_t record_id; /* zero until the agent's thread has written it to the recording */
    bool collectible;
    bool is_emitted;        /* by Reflection.Emit */
    bool is_debug_build;    /* so the JIT neither optimises nor inlines its methods */
    bool is_writable;       /* for probes/writable_metadata.h */
    _Atomic bool unloading; /* we keep it until the unload ends, to name its types */
    struct buffer path;
    struct pe_debug_info debug; /* outlives the image */
    struct buffer debug_copy;
    struct given_pdb *_Atomic given_pdb;
    struct module *next_unloaded;

    /* These point into the image. Both are empty for Reflection.Emit. */
    struct pe pe;
    struct metadata metadata;
};

/* Both return NULL if there is no such module. The caller frees what it removes. */
struct module *modules_add(ModuleID id);
struct module *modules_remove(ModuleID id);
void module_free(struct module *module);

/* The result is valid for as long as the id is. */
struct module *modules_find(ModuleID id);

const struct module *modules_core_library(void);

/*
 * Visits the modules that are not being unloaded, and keeps each alive during its visit. `visit`
 * must not call modules_find().
 */
void modules_each(void (*visit)(struct module *module, void *context), void *context);

static inline uint64_t method_key(const struct module *module, mdMethodDef method)
{
    return module->serial << 32 | method;
}

/* Whether a collectible module has ever been loaded. */
bool modules_any_collectible(void);

void modules_clear(void);

#endif
