#include "shared/image/state_machine.h"

#include "shared/base/buffer.h"
#include "shared/image/creators.h"
#include "shared/image/signature.h"

static bool is_fsharp_type(const struct metadata *metadata, uint32_t type)
{
    return generated_fsharp_stem(metadata_type(metadata, type).name).size;
}

/*
 * F# names state machines like closures, so we tell them by a field: `ResumptionPoint` for a `task
 * {}`, and `pc` for a `seq {}`.
 */
static bool is_fsharp_machine(const struct metadata *metadata, uint32_t type)
{
    return is_fsharp_type(metadata, type) && state_machine_step(metadata, type) &&
           (metadata_find_field(metadata, type, "ResumptionPoint") ||
            metadata_find_field(metadata, type, "pc"));
}

bool type_is_state_machine(const struct metadata *metadata, uint32_t type)
{
    struct span name = metadata_type(metadata, type).name;
    const uint8_t *close = span_starts_with(name, "<") ? memrchr(name.data, '>', name.size) : NULL;
    if (close)
        return span_starts_with(span_from(name, (size_t)(close - name.data)), ">d");
    return generated_basic_machine_stem(name).size || is_fsharp_machine(metadata, type);
}

bool type_is_closure(const struct metadata *metadata, uint32_t type)
{
    struct span name = metadata_type(metadata, type).name;
    return span_starts_with(name, "<>c") || generated_is_basic_closure(name) ||
           (is_fsharp_type(metadata, type) && !is_fsharp_machine(metadata, type));
}

/* The attribute has the type's reflection name: Outer+Machine, with a backslash before a comma. */
static void add_machine_name(const struct metadata *metadata, uint32_t method, struct buffer *out)
{
    struct cursor c = cursor_at(metadata_attribute(metadata, method, "StateMachineAttribute"), 2);
    for (c = cursor_over(cursor_bytes(&c, metadata_read_unsigned(&c))); cursor_more(&c);) {
        uint8_t byte = cursor_u8(&c);
        if (byte == '+')
            buffer_truncate(out, 0);
        else
            buffer_add_byte(out, byte == '\\' ? cursor_u8(&c) : byte);
    }
}

/* No attribute marks an F# state machine, nor that of a Visual Basic iterator property. */
static bool lacks_attribute(const struct metadata *metadata, uint32_t type)
{
    struct span stem = generated_basic_machine_stem(metadata_type(metadata, type).name);
    return span_starts_with(stem, "get_") || is_fsharp_machine(metadata, type);
}

/*
 * An F# function may use `task {}` or `seq {}` anywhere in its body. We treat such a state machine
 * as the function's own only if it is the only one, is bound to no other name, and matches the
 * function's return type.
 */
static uint32_t unmarked_machine_of(const struct metadata *metadata, uint32_t method)
{
    struct method_signature signature;
    if (!signature_read(metadata_signature(metadata, method), &signature))
        return 0;
    struct span result =
        metadata_any_type(metadata, signature_peek_type(signature.result).token).name;
    bool is_task = span_is(result, "Task") || span_is(result, "Task`1") ||
                   span_starts_with(result, "ValueTask");
    uint32_t machine = is_task || span_starts_with(result, "IEnumera")
                           ? creation_of(metadata, method, lacks_attribute)
                           : 0;
    if (!machine || state_machine_is_async(metadata, machine) != is_task)
        return 0;
    struct span stem = generated_fsharp_stem(metadata_type(metadata, machine).name);
    bool is_own = !stem.size ||
                  generated_stem_names(stem, metadata_method_name(metadata, method)) ||
                  is_fsharp_type(metadata, metadata_method_owner(metadata, method));
    return is_own && creator_of_type(metadata, machine, NULL) == method ? machine : 0;
}

uint32_t state_machine_of(const struct metadata *metadata, uint32_t method)
{
    struct buffer name = {0};
    add_machine_name(metadata, method, &name);
    struct metadata_type wanted = {.name = buffer_span(&name),
                                   .enclosing = metadata_method_owner(metadata, method)};
    uint32_t machine =
        name.size ? metadata_find_type(metadata, wanted) : unmarked_machine_of(metadata, method);
    buffer_free(&name);
    return machine;
}

uint32_t state_machine_owner(const struct metadata *metadata, uint32_t machine)
{
    if (lacks_attribute(metadata, machine))
        return creator_of_type(metadata, machine, NULL);
    struct metadata_type type = metadata_type(metadata, machine);
    struct token_range methods = metadata_methods(metadata, type.enclosing);
    struct buffer name = {0};
    uint32_t owner = 0;
    for (uint32_t method = methods.first; method < methods.end && !owner; method++) {
        buffer_truncate(&name, 0);
        add_machine_name(metadata, method, &name);
        owner = span_equal(buffer_span(&name), type.name) ? method : 0;
    }
    buffer_free(&name);
    return owner;
}

uint32_t state_machine_step(const struct metadata *metadata, uint32_t machine)
{
    struct token_range methods = metadata_methods(metadata, machine);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        struct span name = metadata_method_name(metadata, method);
        if (span_is(name, "MoveNext") || span_is(name, "GenerateNext"))
            return method;
    }
    return 0;
}

static struct generated_field field_of(const struct metadata *metadata, uint32_t field,
                                       bool in_fsharp_machine)
{
    struct span name = metadata_field_name(metadata, field);
    return in_fsharp_machine ? generated_machine_field(name) : generated_field(name);
}

uint32_t state_machine_find(const struct metadata *metadata, uint32_t machine,
                            enum generated_role role)
{
    bool is_fsharp = is_fsharp_machine(metadata, machine);
    struct token_range fields = metadata_fields(metadata, machine);
    for (uint32_t field = fields.first; field < fields.end; field++) {
        if (field_of(metadata, field, is_fsharp).role == role)
            return field;
    }
    return 0;
}

static bool has_parameter(const struct metadata *metadata, uint32_t method, struct span name)
{
    struct span next;
    for (uint32_t i = 1; (next = metadata_parameter(metadata, method, i).name).size; i++) {
        if (span_equal(next, name))
            return true;
    }
    return false;
}

struct generated_field state_machine_field(const struct metadata *metadata, uint32_t field)
{
    uint32_t type = metadata_field_owner(metadata, field);
    bool is_fsharp = is_fsharp_machine(metadata, type);
    struct generated_field found = field_of(metadata, field, is_fsharp);
    /* F# names the fields of arguments and of locals alike, so we check the method's parameters. */
    uint32_t owner =
        is_fsharp && found.role == GENERATED_PLAIN ? creator_of_type(metadata, type, NULL) : 0;
    if (owner && !has_parameter(metadata, owner, found.name))
        found.role = GENERATED_HOISTED;
    return found;
}

bool state_machine_is_async(const struct metadata *metadata, uint32_t machine)
{
    uint32_t current = state_machine_find(metadata, machine, GENERATED_CURRENT);
    /* In an F# task, `current` is a variable like any other. */
    return state_machine_find(metadata, machine, GENERATED_BUILDER) &&
           (!current || metadata_find_field(metadata, machine, "ResumptionPoint"));
}
