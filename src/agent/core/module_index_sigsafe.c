#include "agent/core/module_index.h"

#include <stdatomic.h>

enum { SLOTS = 8192, MAX_PROBES = 32 };

/* A slot without a module is free. It keeps its id, so that searches go on past it. */
static struct slot {
    _Atomic ModuleID id;
    const struct module *_Atomic module;
} slots[SLOTS];

static struct slot *slot_at(ModuleID id, unsigned probe)
{
    return &slots[(hash_u64(id) + probe) % SLOTS];
}

static struct slot *find_slot(ModuleID id)
{
    for (unsigned probe = 0; probe < MAX_PROBES && slot_at(id, probe)->id; probe++) {
        struct slot *slot = slot_at(id, probe);
        if (slot->id == id && slot->module)
            return slot;
    }
    return NULL;
}

const struct module *module_index_find(ModuleID id)
{
    const struct slot *slot = find_slot(id);
    const struct module *module = slot ? slot->module : NULL;
    /* Another module may have taken the slot between our reads of its id and its module. */
    return module && slot->id == id ? module : NULL;
}

void module_index_add(const struct module *module)
{
    for (unsigned probe = 0; probe < MAX_PROBES; probe++) {
        struct slot *slot = slot_at(module->id, probe);
        if (!slot->module) {
            slot->id = module->id;
            slot->module = module;
            return;
        }
    }
}

void module_index_remove(ModuleID id)
{
    struct slot *slot = find_slot(id);
    if (slot)
        slot->module = NULL;
}
