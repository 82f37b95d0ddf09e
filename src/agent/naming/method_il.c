#include "agent/naming/method_il.h"

#include "shared/image/members.h"

#include <pthread.h>
#include <stdlib.h>

/* Maps the address of each replacement to a `struct span` with the original. It is never freed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idmap originals;

struct span method_il(const struct module *module, mdMethodDef method)
{
    const uint8_t *bytes = NULL;
    uint32_t size = 0;
    if (FAILED(CLR(GetILFunctionBody, module->id, method, &bytes, &size)) || !bytes)
        return (struct span){0};
    pthread_mutex_lock(&lock);
    const struct span *original = idmap_get_pointer(&originals, (uintptr_t)bytes);
    pthread_mutex_unlock(&lock);
    return original ? *original : (struct span){bytes, size};
}

bool method_il_read(const struct module *module, mdMethodDef method, struct il_method *il)
{
    return metadata_method(&module->metadata, method).address &&
           il_read(method_il(module, method), il);
}

static bool remember_original(const uint8_t *replacement, struct span il)
{
    struct span *original = malloc(sizeof(*original));
    if (!original)
        return false;
    *original = il;
    pthread_mutex_lock(&lock);
    bool is_stored = idmap_put_pointer(&originals, (uintptr_t)replacement, original);
    pthread_mutex_unlock(&lock);
    if (!is_stored)
        free(original);
    return is_stored;
}

bool method_il_replace(const struct module *module, mdMethodDef method, struct span il)
{
    IMethodMalloc *allocator = NULL;
    if (FAILED(CLR(GetILFunctionBodyAllocator, module->id, &allocator)))
        return false;
    uint8_t *copy = allocator->vtbl->Alloc(allocator, (uint32_t)il.size);
    allocator->vtbl->Release(allocator);
    /* A collectible module never gets probes, and its addresses are reused after it unloads. */
    return copy && (module->collectible || remember_original(copy, method_il(module, method))) &&
           SUCCEEDED(CLR(SetILFunctionBody, module->id, method, memcpy(copy, il.data, il.size)));
}
