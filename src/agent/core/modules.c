#include "agent/core/modules.h"

#include "agent/core/module_index.h"
#include "shared/base/idmap.h"
#include "shared/image/callee.h"
#include "shared/image/members.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_EMBEDDED_PDB = 48 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idmap by_id;
static atomic_bool any_collectible;
static _Atomic uint64_t last_serial;
static const struct module *_Atomic core_library;

/* We copy it because we may record a module's first sample after its image has been unmapped. */
static void copy_debug_info(struct module *module)
{
    struct pe_debug_info *debug = &module->debug;
    buffer_add_span(&module->debug_copy, debug->pdb_path);
    buffer_add_span(&module->debug_copy, debug->embedded_pdb);
    struct span copy = buffer_span(&module->debug_copy);
    debug->embedded_pdb = span_slice(copy, debug->pdb_path.size, debug->embedded_pdb.size);
    debug->pdb_path = span_slice(copy, 0, debug->pdb_path.size);
}

/* Both forms of DebuggableAttribute turn optimisation off with the lowest bits of two bytes. */
static bool is_debug_build(const struct metadata *metadata)
{
    enum { THE_ASSEMBLY = 1 << 5 | 14, BY_DEFINITION = 2, PROLOG_SIZE = 2, BOTH_BITS = 0x101 };
    for (uint32_t row = 0;
         (row = metadata_find_row(metadata, TABLE_ATTRIBUTE, 0, THE_ASSEMBLY, row));) {
        uint32_t coded = metadata_cell(metadata, TABLE_ATTRIBUTE, row, 1);
        uint32_t table = (coded & 7) == BY_DEFINITION ? TABLE_METHOD_DEF : TABLE_MEMBER_REF;
        struct cursor value =
            cursor_at(metadata_blob_at(metadata, TABLE_ATTRIBUTE, row, 2), PROLOG_SIZE);
        if (span_is(callee_of(metadata, table << 24 | coded >> 3).type.name, "DebuggableAttribute"))
            return (cursor_u16(&value) & BOTH_BITS) == BOTH_BITS;
    }
    return false;
}

static void read_image(struct module *module, const uint8_t *base, enum pe_layout layout)
{
    /* The API gives no size, but the runtime has checked that the sections lie within the image. */
    if (!pe_open(&module->pe, (struct span){base, UINT32_MAX}, layout))
        return;
    metadata_open_image(&module->metadata, &module->pe);
    module->is_debug_build = is_debug_build(&module->metadata);
    module->debug = pe_debug_info(&module->pe);
    if (module->debug.embedded_pdb.size > MAX_EMBEDDED_PDB)
        module->debug.embedded_pdb = (struct span){0};
    if (module->collectible)
        copy_debug_info(module);
}

struct module *modules_add(ModuleID id)
{
    const uint8_t *base = NULL;
    WCHAR path[PATH_MAX];
    /* If the call fails, we assume that the module can be unloaded, which is the safe choice. */
    uint32_t flags = COR_PRF_MODULE_COLLECTIBLE;
    path[0] = 0;
    CLR(GetModuleInfo2, id, &base, PATH_MAX, NULL, path, NULL, &flags);
    if (flags & COR_PRF_MODULE_COLLECTIBLE)
        any_collectible = true;

    struct module *module = calloc(1, sizeof(*module));
    if (!module)
        return NULL;
    module->id = id;
    module->serial = ++last_serial;
    module->collectible = flags & COR_PRF_MODULE_COLLECTIBLE;
    module->is_emitted = flags & COR_PRF_MODULE_DYNAMIC;
    buffer_add_utf16(&module->path, path, PATH_MAX);
    if (base)
        read_image(module, base, flags & COR_PRF_MODULE_FLAT_LAYOUT ? PE_FLAT : PE_MAPPED);

    pthread_mutex_lock(&lock);
    bool added = !idmap_get(&by_id, id) && idmap_put_pointer(&by_id, id, module);
    if (added)
        module_index_add(module);
    pthread_mutex_unlock(&lock);
    if (added && span_is(metadata_assembly_name(&module->metadata), CORE_LIBRARY))
        core_library = module;
    if (added)
        return module;
    module_free(module);
    return NULL;
}

struct module *modules_remove(ModuleID id)
{
    pthread_mutex_lock(&lock);
    struct module *module = idmap_remove_pointer(&by_id, id);
    module_index_remove(id);
    pthread_mutex_unlock(&lock);
    return module;
}

void module_free(struct module *module)
{
    buffer_free(&module->path);
    buffer_free(&module->debug_copy);
    free(module->given_pdb);
    free(module);
}

struct module *modules_find(ModuleID id)
{
    pthread_mutex_lock(&lock);
    struct module *module = idmap_get_pointer(&by_id, id);
    pthread_mutex_unlock(&lock);
    return module;
}

const struct module *modules_core_library(void)
{
    return core_library;
}

/*
 * We visit collectible modules under the lock, so that nobody frees them meanwhile. We visit the
 * others after unlocking, so as not to delay other threads.
 */
void modules_each(void (*visit)(struct module *module, void *context), void *context)
{
    struct buffer permanent = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < by_id.capacity; i++) {
        struct module *module =
            by_id.slots[i].key ? (struct module *)(uintptr_t)by_id.slots[i].value : NULL;
        if (module && !module->collectible)
            buffer_add(&permanent, &by_id.slots[i].value, sizeof(uint64_t));
        else if (module && !module->unloading)
            visit(module, context);
    }
    pthread_mutex_unlock(&lock);
    for (struct cursor c = cursor_over(buffer_span(&permanent)); cursor_more(&c);)
        visit((struct module *)(uintptr_t)cursor_u64(&c), context);
    buffer_free(&permanent);
}

bool modules_any_collectible(void)
{
    return any_collectible;
}

static bool free_entry(void *module, void *context)
{
    (void)context;
    module_index_remove(((struct module *)module)->id);
    module_free(module);
    return true;
}

void modules_clear(void)
{
    pthread_mutex_lock(&lock);
    core_library = NULL;
    idmap_sweep(&by_id, free_entry, NULL);
    idmap_free(&by_id);
    pthread_mutex_unlock(&lock);
}
