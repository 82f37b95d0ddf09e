#include "agent/probes/rejit_table.h"

#include <pthread.h>
#include <stdatomic.h>

/* Has one bit for each element of `probers`. */
typedef uint32_t prober_set;

struct entry {
    ModuleID module;
    mdMethodDef method;
    prober_set wanted_by;
    prober_set compiled_during; /* those that were registered when it last got a body */
    bool is_outdated;
    bool is_reverted;
};

/* No thread calls the runtime while it holds this. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct prober *probers[MAX_PROBERS];
static _Atomic prober_set registered;
static struct buffer entries;
static struct idmap numbers; /* of the entries, counted from one */

void method_list_add(struct method_list *list, ModuleID module, mdMethodDef method)
{
    buffer_add(&list->modules, &module, sizeof(module));
    buffer_add(&list->methods, &method, sizeof(method));
}

uint32_t method_list_count(const struct method_list *list)
{
    return list->modules.failed || list->methods.failed
               ? 0
               : (uint32_t)(list->methods.size / sizeof(mdMethodDef));
}

ModuleID method_list_module(const struct method_list *list, uint32_t index)
{
    return ((const ModuleID *)(const void *)list->modules.data)[index];
}

mdMethodDef method_list_method(const struct method_list *list, uint32_t index)
{
    return ((const mdMethodDef *)(const void *)list->methods.data)[index];
}

void method_list_free(struct method_list *list)
{
    buffer_free(&list->modules);
    buffer_free(&list->methods);
}

static size_t entry_count(void)
{
    return entries.size / sizeof(struct entry);
}

static struct entry *entry_at(size_t index)
{
    return (struct entry *)(void *)entries.data + index;
}

/*
 * The key uses the module's id, which stays valid when a revert outlasts the agent's list of
 * modules. Modules that can unload are never recompiled. A collision moves on to the next key.
 */
static struct entry *find(ModuleID module, mdMethodDef method, bool may_add)
{
    uint64_t key = (hash_u64(module) + ((uint64_t)method << 1)) | 1;
    for (uint64_t number; (number = idmap_get(&numbers, key)); key += 2) {
        struct entry *entry = entry_at(number - 1);
        if (entry->module == module && entry->method == method)
            return entry;
    }
    if (!may_add)
        return NULL;
    buffer_add(&entries, &(struct entry){.module = module, .method = method}, sizeof(struct entry));
    return !entries.failed && idmap_put(&numbers, key, entry_count()) ? entry_at(entry_count() - 1)
                                                                      : NULL;
}

static size_t slot_of(const struct prober *prober)
{
    size_t slot = 0;
    while (slot < MAX_PROBERS && probers[slot] != prober)
        slot++;
    return slot;
}

static struct probers probers_in(prober_set set)
{
    struct probers result = {0};
    for (size_t slot = 0; slot < MAX_PROBERS; slot++) {
        if (set & 1U << slot)
            result.each[result.count++] = probers[slot];
    }
    return result;
}

bool rejit_table_add_prober(const struct prober *prober)
{
    pthread_mutex_lock(&lock);
    size_t slot = slot_of(NULL);
    if (slot < MAX_PROBERS) {
        probers[slot] = prober;
        registered |= 1U << slot;
    }
    pthread_mutex_unlock(&lock);
    return slot < MAX_PROBERS;
}

bool rejit_table_remove_prober(const struct prober *prober)
{
    pthread_mutex_lock(&lock);
    size_t slot = slot_of(prober);
    if (slot < MAX_PROBERS) {
        prober_set bit = 1U << slot;
        probers[slot] = NULL;
        registered &= ~bit;
        for (size_t i = 0; i < entry_count(); i++) {
            struct entry *entry = entry_at(i);
            entry->is_outdated |= ((entry->wanted_by | entry->compiled_during) & bit) != 0;
            entry->wanted_by &= ~bit;
            entry->compiled_during &= ~bit;
        }
    }
    pthread_mutex_unlock(&lock);
    return slot < MAX_PROBERS;
}

bool rejit_table_has_probers(void)
{
    return registered;
}

struct probers rejit_table_probers(void)
{
    pthread_mutex_lock(&lock);
    struct probers result = probers_in(registered);
    pthread_mutex_unlock(&lock);
    return result;
}

bool rejit_table_add_methods(const struct prober *prober, const struct method_list *list)
{
    pthread_mutex_lock(&lock);
    size_t slot = slot_of(prober);
    bool sound = slot < MAX_PROBERS;
    for (uint32_t i = 0; sound && i < method_list_count(list); i++) {
        struct entry *entry = find(method_list_module(list, i), method_list_method(list, i), true);
        if (entry) {
            entry->wanted_by |= 1U << slot;
            entry->is_reverted = false;
        }
        sound = entry;
    }
    pthread_mutex_unlock(&lock);
    return sound;
}

bool rejit_table_compiling(const struct module *module, mdMethodDef method, struct probers *result)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = registered ? find(module->id, method, true) : NULL;
    if (entry) {
        entry->compiled_during = registered;
        entry->is_reverted = false;
        *result = probers_in(entry->wanted_by);
    }
    pthread_mutex_unlock(&lock);
    return entry;
}

struct probers rejit_table_probers_of(const struct module *module, mdMethodDef method)
{
    pthread_mutex_lock(&lock);
    const struct entry *entry = find(module->id, method, false);
    struct probers result = probers_in(entry ? entry->wanted_by : 0);
    pthread_mutex_unlock(&lock);
    return result;
}

void rejit_table_list(struct method_list *probed, struct method_list *unprobed)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < entry_count(); i++) {
        const struct entry *entry = entry_at(i);
        if (!entry->is_reverted)
            method_list_add(entry->wanted_by ? probed : unprobed, entry->module, entry->method);
    }
    pthread_mutex_unlock(&lock);
}

bool rejit_table_revert(ModuleID module, mdMethodDef method)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = find(module, method, false);
    bool may_revert = entry && !entry->wanted_by;
    if (may_revert)
        *entry = (struct entry){.module = module, .method = method, .is_reverted = true};
    pthread_mutex_unlock(&lock);
    return may_revert;
}

void rejit_table_take_outdated(struct method_list *list)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < entry_count(); i++) {
        struct entry *entry = entry_at(i);
        if (entry->is_outdated)
            method_list_add(list, entry->module, entry->method);
        entry->is_outdated = false;
    }
    pthread_mutex_unlock(&lock);
}

void rejit_table_free_if_unused(void)
{
    pthread_mutex_lock(&lock);
    if (!registered) {
        buffer_free(&entries);
        idmap_free(&numbers);
    }
    pthread_mutex_unlock(&lock);
}
