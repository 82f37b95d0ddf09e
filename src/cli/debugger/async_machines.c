#include "cli/debugger/async_machines.h"

#include "cli/debugger/remote_memory.h"
#include "cli/debugger/types.h"
#include "cli/debugger/variables.h"
#include "cli/support/memory.h"
#include "shared/image/state_machine.h"

bool type_is_fsharp_machine(const struct metadata *metadata, uint32_t type)
{
    return metadata_find_field(metadata, type, "ResumptionPoint") &&
           type_is_state_machine(metadata, type);
}

bool type_is_task_closure(const struct metadata *metadata, uint32_t type)
{
    return metadata_find_field(metadata, type, "builder@");
}

uint32_t closure_body(const struct metadata *metadata, uint32_t type)
{
    struct token_range methods = metadata_methods(metadata, type);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        if (span_is(metadata_method_name(metadata, method), "Invoke"))
            return method;
    }
    return 0;
}

uint32_t *task_closures_named(const struct metadata *metadata, struct span stem)
{
    uint32_t *found = NULL;
    for (uint32_t row = 1; row <= metadata->tables[TABLE_TYPE_DEF].count; row++) {
        uint32_t type = TABLE_TYPE_DEF << 24 | row;
        if (generated_stem_names(generated_fsharp_stem(metadata_type(metadata, type).name), stem) &&
            type_is_task_closure(metadata, type) && closure_body(metadata, type))
            arrput(found, closure_body(metadata, type));
    }
    return found;
}

static const struct type_layout *settle(struct value *value)
{
    return value_resolve(value, &remote_memory) == REACHED ? value->type.layout : NULL;
}

static bool take_field(struct value *value, const char *name)
{
    const struct type_layout *layout = settle(value);
    const struct field *field = layout ? layout_field(layout, span_of_string(name)) : NULL;
    if (field)
        *value = value_field(*value, field);
    return field;
}

/* Returns zero if there is no such field. */
static uint64_t reference_in(struct value value, const char *name)
{
    return take_field(&value, name) ? pointer_at(value.at) : 0;
}

/*
 * This field of FSharp.Core's machine holds an object that lives as long as the call, and that
 * records what runs next.
 */
#define CHAIN_FIELD "ResumptionDynamicInfo"

static bool is_suspended(struct value machine)
{
    uint64_t first = reference_in(machine, "initialResumptionFunc");
    if (first)
        return reference_in(machine, "ResumptionFunc") != first;
    struct value point = machine;
    if (take_field(&point, "ResumptionPoint"))
        return (int32_t)value_bits(point) > 0;
    const struct type_layout *layout = settle(&machine);
    const struct field *state = layout ? layout_field_for(layout, GENERATED_STATE) : NULL;
    return state && (int32_t)value_bits(value_field(machine, state)) >= 0;
}

bool machine_is_suspended(uint64_t identity)
{
    struct value machine = remote_memory_reference(identity);
    take_field(&machine, "StateMachine");
    return is_suspended(machine);
}

static struct machine machine_in(struct variable variable)
{
    struct value value = variable.value;
    const struct type_layout *layout = variable.reach == REACHED ? settle(&value) : NULL;
    if (!layout)
        return (struct machine){0};
    struct value builder = value;
    uint64_t chain = reference_in(value, CHAIN_FIELD);
    if (chain)
        return (struct machine){.identity = chain,
                                .task = take_field(&builder, "Data") &&
                                                take_field(&builder, "MethodBuilder")
                                            ? reference_in(builder, "m_task")
                                            : 0,
                                .is_suspended = machine_is_suspended(chain)};
    bool is_class = variable.value.type.element == ELEMENT_TYPE_OBJECT;
    struct machine machine = {.is_suspended = is_suspended(value)};
    machine.task = layout->task_offset ? pointer_at(value.at + layout->task_offset - 1) : 0;
    machine.identity = is_class ? pointer_at(variable.value.at) : machine.task;
    if (layout->task_offset && !machine.identity)
        machine.task_field = variable.address + layout->task_offset - 1;
    return machine;
}

/*
 * FSharp.Core's frames pass the machine along as `sm`. Any of them may have optimised it away, so
 * we try each.
 */
static struct machine machine_below(const struct frame *frames, size_t index)
{
    for (size_t i = index + 1; i < arrlenu(frames); i++) {
        const struct metadata *metadata = &frames[i].assembly->metadata;
        bool is_step = span_is(metadata_parameter(metadata, frames[i].method, 1).name, "sm");
        if (assembly_is_core(frames[i].assembly))
            break;
        struct machine machine =
            is_step ? machine_in(variable_of_argument(&frames[i], 1)) : (struct machine){0};
        if (machine.identity)
            return machine;
    }
    return (struct machine){0};
}

struct machine machine_of(const struct frame *frames, size_t index)
{
    if (!frames[index].il)
        return machine_in((struct variable){.value = frames[index].machine});
    const struct metadata *metadata = &frames[index].assembly->metadata;
    uint32_t type = metadata_method_owner(metadata, frames[index].method);
    return type_is_task_closure(metadata, type) ? machine_below(frames, index)
           : type_is_state_machine(metadata, type)
               ? machine_in(variable_of_argument(&frames[index], 0))
               : (struct machine){0};
}

/* The continuation is a closure of the user's, inside FSharp.Core's delegates and closures. */
static struct value find_closure(struct value value, unsigned *visits_left)
{
    bool is_delegate = take_field(&value, "_target");
    struct value reference = value;
    const struct type_layout *layout = *visits_left ? settle(&value) : NULL;
    if (!layout)
        return (struct value){0};
    --*visits_left;
    struct type_definition type = type_definition_of_layout(layout);
    if (assembly_is_users(type.assembly) &&
        generated_fsharp_stem(metadata_type(&type.assembly->metadata, type.token).name).size)
        return reference;
    for (uint32_t i = 0;
         (is_delegate || assembly_is_fsharp_core(type.assembly)) && i < layout->field_count; i++) {
        struct value found = layout->fields[i].type.element == ELEMENT_TYPE_OBJECT
                                 ? find_closure(value_field(value, &layout->fields[i]), visits_left)
                                 : (struct value){0};
        if (found.at)
            return found;
    }
    return (struct value){0};
}

struct value machine_next_closure(struct value machine)
{
    enum { MOST_VISITS = 100 };
    return take_field(&machine, CHAIN_FIELD) && take_field(&machine, "ResumptionFunc")
               ? find_closure(machine, &(unsigned){MOST_VISITS})
               : (struct value){0};
}
