#include "agent/symbols/runtime_code.h"

#include "agent/async/frame_roles.h"
#include "agent/naming/method.h"
#include "agent/symbols/bodies.h"
#include "agent/symbols/composite.h"
#include "agent/symbols/invokers.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/platform/pages.h"

#include <pthread.h>
#include <stdlib.h>

/* We never call the runtime while we hold this lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idmap dynamic_by_function;
static struct idmap collectible_by_start;
static struct idmap composites_sought;
static struct unloaded unloaded;
static atomic_uint_fast64_t without_unwind_data;
static atomic_bool modules_missing;

static void free_code(struct managed_code *entry)
{
    method_description_free(entry->description);
    inlining_free(entry->inlining);
    pages_release(entry->roles, entry->unwind.count * sizeof(*entry->roles));
    free(entry);
}

static void retire(struct managed_code *entry)
{
    code_map_remove(entry);
    if (idmap_get_pointer(&dynamic_by_function, entry->function_id) == entry)
        idmap_remove(&dynamic_by_function, entry->function_id);
    entry->unload_time = now_ns();
    entry->next_unloaded = unloaded.code;
    unloaded.code = entry;
}

static void unload(struct managed_code *entry)
{
    idmap_remove(&collectible_by_start, entry->code.start);
    retire(entry);
}

/* Takes ownership of the entry. The runtime must have freed any code that it overlaps. */
static void publish(struct managed_code *entry)
{
    entry->load_time = now_ns();
    pthread_mutex_lock(&lock);
    for (struct managed_code *old; (old = code_map_find_overlap(entry));)
        unload(old);
    code_map_insert(entry);
    if (entry->code.kind == CODE_DYNAMIC)
        idmap_put_pointer(&dynamic_by_function, entry->function_id, entry);
    if (entry->description && entry->description->collectible_modules.size)
        idmap_put_pointer(&collectible_by_start, entry->code.start, entry);
    pthread_mutex_unlock(&lock);
}

/* An image's entry stands for all of its methods. */
static bool already_mapped(uintptr_t start, FunctionID function)
{
    pthread_mutex_lock(&lock);
    const struct managed_code *entry = code_map_find(start);
    bool mapped = entry && (entry->code.kind == CODE_READY_TO_RUN ||
                            (entry->code.start == start && entry->function_id == function));
    pthread_mutex_unlock(&lock);
    return mapped;
}

static void add_image(const struct pe *pe)
{
    struct span functions = pe_ready_to_run(pe).runtime_functions;
    struct code range = {
        .kind = CODE_READY_TO_RUN, .start = (uintptr_t)pe->image.data, .size = pe->mapped_size};
    if (functions.size == 0 || already_mapped(range.start, 0))
        return;
    struct managed_code *entry = managed_code_new(range, (struct span){0});
    if (!entry)
        return;
    entry->unwind = (struct unwind_table){
        .functions = (const struct runtime_function *)functions.data,
        .count = (uint32_t)(functions.size / sizeof(struct runtime_function)),
        .data = span_slice(pe->image, 0, pe->mapped_size),
    };
    entry->roles = pages_reserve(entry->unwind.count * sizeof(*entry->roles));
    publish(entry);
}

static bool first_mention(struct span composite_name)
{
    uint64_t key = hash_bytes(0, composite_name.data, composite_name.size);
    pthread_mutex_lock(&lock);
    bool first = !idmap_get(&composites_sought, key) && idmap_put(&composites_sought, key, true);
    pthread_mutex_unlock(&lock);
    return first;
}

void runtime_code_module_loaded(ModuleID id)
{
    /* The runtime uses ReadyToRun code only from mapped images that can never be unloaded. */
    const struct module *module = modules_add(id);
    if (!module || module->collectible)
        return;
    if (module->pe.layout == PE_MAPPED)
        add_image(&module->pe);
    struct span composite_name = pe_ready_to_run(&module->pe).composite_name;
    if (composite_name.size && first_mention(composite_name))
        composite_find_images(add_image);
}

static bool retire_with_module(void *value, void *module)
{
    struct managed_code *entry = value;
    bool dies = method_dies_with(entry->description, *(ModuleID *)module);
    if (dies)
        retire(entry);
    return dies;
}

void runtime_code_module_unloading(ModuleID id)
{
    struct module *module = modules_find(id);
    if (module)
        module->unloading = true;
    pthread_mutex_lock(&lock);
    idmap_sweep(&collectible_by_start, retire_with_module, &id);
    pthread_mutex_unlock(&lock);
}

void runtime_code_module_unloaded(ModuleID id)
{
    struct module *module = modules_remove(id);
    pthread_mutex_lock(&lock);
    if (module) {
        module->next_unloaded = unloaded.modules;
        unloaded.modules = module;
    }
    pthread_mutex_unlock(&lock);
}

static struct managed_code *new_body(enum code_kind kind, FunctionID function,
                                     COR_PRF_CODE_INFO range)
{
    struct buffer unwind_data = {0};
    uint32_t count = jit_header_copy(range.start_address, range.size, function, &unwind_data);
    without_unwind_data += count == 0;
    struct code code = {.kind = kind, .start = range.start_address, .size = range.size};
    struct managed_code *entry = managed_code_new(code, buffer_span(&unwind_data));
    buffer_free(&unwind_data);
    if (entry) {
        entry->function_id = function;
        entry->unwind.functions = (const struct runtime_function *)entry->unwind.data.data;
        entry->unwind.count = count;
    }
    return entry;
}

static void publish_described(struct managed_code *entry, struct method_description *description)
{
    entry->description = description;
    if (description)
        publish(entry);
    else
        free_code(entry);
}

static void add_body(FunctionID function, uintptr_t start, uintptr_t first_body)
{
    COR_PRF_CODE_INFO range;
    uint32_t count;
    if (already_mapped(start, function) || FAILED(CLR(GetCodeInfo4, start, 1, &count, &range)))
        return;
    struct managed_code *entry = new_body(CODE_JIT, function, range);
    if (!entry)
        return;
    entry->first_body = first_body;
    if (method_is_collectible(function)) {
        frame_role_store((struct frame){&entry->code, 0}, function);
        publish_described(entry, body_describe(entry, true));
    } else {
        publish(entry);
    }
}

void runtime_code_set_modules_missing(bool missing)
{
    modules_missing = missing;
}

void runtime_code_method_compiled(FunctionID function, ReJITID version)
{
    if (modules_missing)
        return;
    /* The callback does not say which of the method's bodies is new, so we go through them all. */
    uintptr_t few[16];
    uintptr_t *starts = few;
    uint32_t count = 0;
    HRESULT status =
        CLR(GetNativeCodeStartAddresses, function, version, COUNT_OF(few), &count, few);
    if (status == E_NOT_SUFFICIENT_BUFFER) {
        uint32_t capacity = count * 2;
        starts = calloc(capacity, sizeof(*starts));
        if (starts)
            status = CLR(GetNativeCodeStartAddresses, function, version, capacity, &count, starts);
    }
    for (uint32_t i = 0; starts && SUCCEEDED(status) && i < count; i++)
        add_body(function, starts[i], starts[0]);
    if (starts != few)
        free(starts);
}

bool runtime_code_add_dynamic_method(FunctionID function, bool may_retry)
{
    COR_PRF_CODE_INFO range;
    uint32_t count;
    if (FAILED(CLR(GetCodeInfo2, function, 1, &count, &range)))
        return true;
    struct method_description *description = method_describe_dynamic(function);
    if (description && !invoker_describe(function, description) && may_retry) {
        method_description_free(description);
        return false;
    }
    struct managed_code *entry = new_body(CODE_DYNAMIC, function, range);
    if (entry)
        publish_described(entry, description);
    else
        method_description_free(description);
    return true;
}

void runtime_code_dynamic_method_compiled(FunctionID function)
{
    /* This thread would have to wait for a collection anyway, to return to managed code. */
    uint64_t deadline = now_ns() + 2 * NS_PER_S;
    for (bool may_retry = true; !runtime_code_add_dynamic_method(function, may_retry);)
        may_retry = invoker_await_heap(deadline);
}

void runtime_code_dynamic_method_unloading(FunctionID function)
{
    pthread_mutex_lock(&lock);
    struct managed_code *entry = idmap_get_pointer(&dynamic_by_function, function);
    if (entry)
        unload(entry);
    pthread_mutex_unlock(&lock);
}

struct unloaded runtime_code_take_unloaded(void)
{
    pthread_mutex_lock(&lock);
    struct unloaded taken = unloaded;
    unloaded = (struct unloaded){0};
    pthread_mutex_unlock(&lock);
    return taken;
}

void runtime_code_free_unloaded(struct unloaded *taken)
{
    while (taken->code) {
        struct managed_code *entry = taken->code;
        taken->code = entry->next_unloaded;
        free_code(entry);
    }
    while (taken->modules) {
        struct module *module = taken->modules;
        taken->modules = module->next_unloaded;
        module_free(module);
    }
}

uint64_t runtime_code_without_unwind_data(void)
{
    return without_unwind_data;
}

void runtime_code_clear(void)
{
    code_map_stop(free_code);
    runtime_code_free_unloaded(&unloaded);
    idmap_free(&dynamic_by_function);
    idmap_free(&collectible_by_start);
    idmap_free(&composites_sought);
    modules_clear();
}
