#include "agent/naming/method.h"

#include "agent/naming/spelling.h"
#include "agent/naming/tokens.h"
#include "recording/format.h"

#include <stdlib.h>

enum {
    MAX_ARGUMENTS = 32,
    MAX_NESTING = 16,
    /* Generic arguments can nest without bound, and double in number at each level. */
    MAX_ARGUMENT_DEPTH = 12,
    MAX_TYPES_VISITED = 128,
    MAX_DYNAMIC_NAME = 1024,
};

/* A type or a method, with its generic arguments. */
struct instance {
    struct module *module;
    mdToken token;
    uint32_t argument_count;
    ClassID arguments[MAX_ARGUMENTS];
};

/* One pass over the types that make up a method's name. */
struct traversal {
    unsigned depth;
    unsigned visited;
    bool incomplete;
    struct buffer *mortal_modules;
};

static bool finish_instance(struct instance *instance, HRESULT status, ModuleID module)
{
    instance->module = SUCCEEDED(status) ? modules_find(module) : NULL;
    if (instance->argument_count > MAX_ARGUMENTS)
        instance->argument_count = MAX_ARGUMENTS;
    return instance->module;
}

static bool read_type(ClassID type, struct instance *instance)
{
    ModuleID module = 0;
    instance->argument_count = 0;
    HRESULT status = CLR(GetClassIDInfo2, type, &module, &instance->token, NULL, MAX_ARGUMENTS,
                         &instance->argument_count, instance->arguments);
    return finish_instance(instance, status, module);
}

static bool read_method(FunctionID function, struct instance *instance, ClassID *type)
{
    ModuleID module = 0;
    instance->argument_count = 0;
    HRESULT status = CLR(GetFunctionInfo2, function, 0, type, &module, &instance->token,
                         MAX_ARGUMENTS, &instance->argument_count, instance->arguments);
    return finish_instance(instance, status, module);
}

static void note_module(const struct module *module, struct buffer *mortal_modules)
{
    if (module && module->collectible)
        buffer_add(mortal_modules, &module->id, sizeof(module->id));
}

/* Generic arguments are never arrays: all reference types share the code for System.__Canon. */
static bool enter_type(struct traversal *traversal, ClassID type, struct instance *instance)
{
    bool known = traversal->depth < MAX_ARGUMENT_DEPTH &&
                 traversal->visited++ < MAX_TYPES_VISITED && read_type(type, instance);
    traversal->incomplete |= !known;
    return known;
}

static void find_mortal_modules(struct traversal *traversal, const struct instance *instance)
{
    note_module(instance->module, traversal->mortal_modules);
    traversal->incomplete |= instance->argument_count == MAX_ARGUMENTS;
    traversal->depth++;
    for (uint32_t i = 0; i < instance->argument_count; i++) {
        struct instance argument;
        if (enter_type(traversal, instance->arguments[i], &argument))
            find_mortal_modules(traversal, &argument);
    }
    traversal->depth--;
}

/* False if some of the types could not be looked at. */
static bool find_method_mortal_modules(FunctionID function, struct buffer *out)
{
    struct traversal traversal = {.mortal_modules = out};
    struct instance instance;
    ClassID type;
    if (!read_method(function, &instance, &type))
        return false;
    find_mortal_modules(&traversal, &instance);
    if (enter_type(&traversal, type, &instance))
        find_mortal_modules(&traversal, &instance);
    return !traversal.incomplete && !out->failed;
}

bool method_is_mortal(FunctionID function)
{
    if (!modules_any_collectible())
        return false;
    struct buffer modules = {0};
    bool mortal = !find_method_mortal_modules(function, &modules) || modules.size > 0;
    buffer_free(&modules);
    return mortal;
}

static void list_nesting(const struct module *module, mdTypeDef token, unsigned depth,
                         struct buffer *out)
{
    struct buffer name = {0};
    mdTypeDef enclosing = token_type_name(module, token, &name);
    if (enclosing && depth < MAX_NESTING)
        list_nesting(module, enclosing, depth + 1, out);
    buffer_add(out, buffer_text(&name), name.size + 1);
    buffer_free(&name);
}

static void list_arguments(struct traversal *traversal, const struct instance *owner,
                           struct buffer *out)
{
    traversal->depth++;
    for (uint32_t i = 0; i < owner->argument_count; i++) {
        struct instance type;
        struct buffer nesting = {0};
        struct buffer arguments = {0};
        if (enter_type(traversal, owner->arguments[i], &type)) {
            list_nesting(type.module, type.token, 0, &nesting);
            list_arguments(traversal, &type, &arguments);
        }
        /* Shared code serves every reference type, so the parameter's own name is the true one. */
        if (nesting.size == 0 || strcmp(buffer_text(&nesting), "System.__Canon") == 0)
            token_generic_parameter(owner->module, owner->token, i, out);
        else
            spell_type((struct type_name){buffer_span(&nesting), buffer_span(&arguments)}, out);
        buffer_add_byte(out, 0);
        buffer_free(&nesting);
        buffer_free(&arguments);
    }
    traversal->depth--;
}

static void list_parameters(const struct module *module, mdTypeDef type, struct buffer *out)
{
    for (uint32_t i = 0; i < MAX_ARGUMENTS; i++) {
        size_t size = out->size;
        token_generic_parameter(module, type, i, out);
        if (out->size == size)
            break;
        buffer_add_byte(out, 0);
    }
}

static void add_name(const struct instance *method, ClassID type_id, struct buffer *out)
{
    struct traversal traversal = {0};
    struct buffer name = {0};
    struct buffer nesting = {0};
    struct buffer type_arguments = {0};
    struct buffer method_arguments = {0};
    mdTypeDef owner = token_method_name(method->module, method->token, &name);
    list_nesting(method->module, owner, 0, &nesting);
    /* Before .NET 10 the runtime gives no type at all for one whose code is shared. */
    struct instance type;
    if (read_type(type_id, &type))
        list_arguments(&traversal, &type, &type_arguments);
    else
        list_parameters(method->module, owner, &type_arguments);
    list_arguments(&traversal, method, &method_arguments);
    if (name.size)
        spell_method((struct type_name){buffer_span(&nesting), buffer_span(&type_arguments)},
                     buffer_span(&name), buffer_span(&method_arguments), out);
    buffer_free(&name);
    buffer_free(&nesting);
    buffer_free(&type_arguments);
    buffer_free(&method_arguments);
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
            buffer_add_uleb(out, map[i].native_start_offset);
            buffer_add_uleb(out, encode_il_offset(map[i].il_offset));
        }
    }
    free(map);
}

struct method_description *method_describe(FunctionID function, uintptr_t code_start)
{
    struct method_description *description = calloc(1, sizeof(*description));
    struct instance method;
    ClassID type;
    if (!description || !read_method(function, &method, &type))
        return description;
    description->module = method.module;
    description->token = method.token;
    add_name(&method, type, &description->name);
    if (method.module->debug.portable)
        add_il_map(code_start, &description->il_map);
    if (modules_any_collectible())
        find_method_mortal_modules(function, &description->mortal_modules);
    return description;
}

struct method_description *method_describe_dynamic(FunctionID function)
{
    struct method_description *description = calloc(1, sizeof(*description));
    if (!description)
        return NULL;
    WCHAR name[MAX_DYNAMIC_NAME] = {0};
    ModuleID module = 0;
    CLR(GetDynamicFunctionInfo, function, &module, NULL, NULL, MAX_DYNAMIC_NAME, NULL, name);
    buffer_add_utf16(&description->name, name, MAX_DYNAMIC_NAME);
    if (description->name.size == 0)
        buffer_add_text(&description->name, "[dynamic method]");
    note_module(modules_find(module), &description->mortal_modules);
    return description;
}

void method_description_free(struct method_description *description)
{
    if (!description)
        return;
    buffer_free(&description->name);
    buffer_free(&description->il_map);
    buffer_free(&description->mortal_modules);
    free(description);
}

bool method_dies_with(const struct method_description *description, ModuleID module)
{
    for (struct cursor c = cursor_over(buffer_span(&description->mortal_modules));
         cursor_more(&c);) {
        if (cursor_uint(&c, sizeof(module)) == module)
            return true;
    }
    return false;
}
