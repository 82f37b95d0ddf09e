#include "agent/naming/method.h"

#include "agent/naming/dynamic.h"
#include "agent/naming/instance.h"
#include "agent/naming/names.h"
#include "shared/format/format.h"
#include "shared/format/record_encoder.h"
#include "shared/image/await_points.h"

#include <stdlib.h>

struct module_search {
    struct traversal traversal;
    bool incomplete;
    bool is_dying;
    struct buffer *collectible_modules;
};

static void note_module(const struct module *module, struct buffer *collectible_modules)
{
    if (module && module->collectible)
        buffer_add(collectible_modules, &module->id, sizeof(module->id));
}

static bool enter_type(struct module_search *search, ClassID type, struct instance *instance)
{
    for (ClassID element; type && CLR(IsArrayClass, type, NULL, &element, NULL) == S_OK;)
        type = element;
    bool known = traversal_may_visit(&search->traversal) && instance_of_type(type, instance);
    search->incomplete |= !known;
    return known;
}

static void find_collectible_modules(struct module_search *search, const struct instance *instance)
{
    note_module(instance->module, search->collectible_modules);
    search->is_dying |= !instance->module || instance->module->unloading;
    search->incomplete |= instance->argument_count == MAX_ARGUMENTS;
    search->traversal.depth++;
    for (uint32_t i = 0; i < instance->argument_count; i++) {
        struct instance argument;
        if (enter_type(search, instance->arguments[i], &argument))
            find_collectible_modules(search, &argument);
    }
    search->traversal.depth--;
}

/* Returns false if we could not inspect some of the types, or their module is being unloaded. */
static bool find_method_collectible_modules(FunctionID function, struct buffer *out)
{
    struct module_search search = {.collectible_modules = out};
    struct instance instance;
    ClassID type;
    if (!instance_of_method(function, &instance, &type))
        return false;
    find_collectible_modules(&search, &instance);
    if (enter_type(&search, type, &instance))
        find_collectible_modules(&search, &instance);
    return !search.incomplete && !search.is_dying && !out->failed;
}

bool method_is_collectible(FunctionID function)
{
    if (!modules_any_collectible())
        return false;
    struct buffer modules = {0};
    bool collectible = !find_method_collectible_modules(function, &modules) || modules.size > 0;
    buffer_free(&modules);
    return collectible;
}

bool method_may_be_dead(FunctionID function)
{
    struct buffer modules = {0};
    bool is_unsure =
        modules_any_collectible() && !find_method_collectible_modules(function, &modules);
    buffer_free(&modules);
    return is_unsure;
}

bool type_is_collectible(ClassID type)
{
    if (!modules_any_collectible())
        return false;
    struct buffer modules = {0};
    struct module_search search = {.collectible_modules = &modules};
    struct instance instance;
    if (enter_type(&search, type, &instance))
        find_collectible_modules(&search, &instance);
    bool collectible = search.incomplete || modules.size || modules.failed;
    buffer_free(&modules);
    return collectible;
}

static uint64_t encode_il_offset(uint32_t offset)
{
    switch (offset) {
    case NO_MAPPING:
        return IL_NONE;
    case PROLOG:
        return IL_PROLOGUE;
    case EPILOG:
        return IL_EPILOGUE;
    default:
        return (uint64_t)offset + IL_OFFSET_BIAS;
    }
}

static void add_il_map(uintptr_t code_start, struct buffer *out)
{
    uint32_t capacity = 0;
    if (FAILED(CLR(GetILToNativeMapping3, code_start, 0, &capacity, NULL)) || capacity == 0)
        return;
    COR_DEBUG_IL_TO_NATIVE_MAP *map = calloc(capacity, sizeof(*map));
    uint32_t count = 0;
    if (map && SUCCEEDED(CLR(GetILToNativeMapping3, code_start, capacity, &count, map))) {
        for (uint32_t i = 0; i < count && i < capacity; i++) {
            /* A statement that was optimised away has an empty range. */
            if (map[i].native_start_offset == map[i].native_end_offset && map[i].native_end_offset)
                continue;
            record_encode_entry(out, RECORD_IL_MAP,
                                &(struct il_map_entry){map[i].native_start_offset,
                                                       encode_il_offset(map[i].il_offset)});
        }
    }
    free(map);
}

struct method_description *method_describe(FunctionID function, uintptr_t code_start)
{
    struct method_description *description = calloc(1, sizeof(*description));
    struct instance method;
    ClassID type;
    if (!description || !instance_of_method(function, &method, &type))
        return description;
    description->module = method.module;
    description->token = method.token;
    description->role = async_role_of(&method.module->metadata, method.token);
    description->driver = driver_role_of_method(&method.module->metadata, method.token);
    name_method(function, &description->name);
    if (code_start && method.module->debug.portable)
        add_il_map(code_start, &description->il_map);
    if (modules_any_collectible())
        find_method_collectible_modules(function, &description->collectible_modules);
    return description;
}

struct method_description *method_describe_dynamic(FunctionID function)
{
    struct method_description *description = calloc(1, sizeof(*description));
    if (!description)
        return NULL;
    WCHAR name[MAX_DYNAMIC_NAME];
    ModuleID module = name_dynamic_method(function, name);
    buffer_add_utf16(&description->name, name, MAX_DYNAMIC_NAME);
    note_module(modules_find(module), &description->collectible_modules);
    return description;
}

static void add_await(uint32_t state, uint32_t il_offset, void *il_map)
{
    record_encode_entry(il_map, RECORD_IL_MAP,
                        &(struct il_map_entry){state + 1, encode_il_offset(il_offset)});
}

struct method_description *method_describe_suspended(ClassID machine)
{
    struct method_description *description = calloc(1, sizeof(*description));
    struct instance type;
    if (!description || !instance_of_type(machine, &type))
        return description;
    const struct metadata *metadata = &type.module->metadata;
    struct token_range methods = metadata_methods(metadata, type.token);
    while (methods.first < methods.end &&
           !async_role_is_machine(description->role = async_role_of(metadata, methods.first)))
        methods.first++;
    if (methods.first == methods.end)
        return description;
    description->driver = driver_role_of_method(metadata, methods.first);
    description->module = type.module;
    description->token = methods.first;
    name_method_of_type(type.module, description->token, machine, &description->name);
    if (type.module->debug.portable)
        await_points_each(metadata, description->token, add_await, &description->il_map);
    return description;
}

void method_description_free(struct method_description *description)
{
    if (!description)
        return;
    buffer_free(&description->name);
    buffer_free(&description->il_map);
    buffer_free(&description->inlinable_calls);
    buffer_free(&description->collectible_modules);
    free(description);
}

bool method_dies_with(const struct method_description *description, ModuleID module)
{
    for (struct cursor c = cursor_over(buffer_span(&description->collectible_modules));
         cursor_more(&c);) {
        if (cursor_uint(&c, sizeof(module)) == module)
            return true;
    }
    return false;
}
