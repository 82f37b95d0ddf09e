#include "agent/collectors/watch/frame.h"

/* The compiler keeps only those arguments that the method uses. */
static enum reach find_in_machine(struct probe_frame *frame, const struct site *site,
                                  struct span name, struct value *value)
{
    struct value machine;
    struct value_source source = own_memory(&frame->missing_types);
    enum reach reach = frame_variable(frame, site, VARIABLE_MACHINE, &machine);
    if (reach != REACHED || (reach = value_resolve(&machine, &source)) != REACHED)
        return reach;
    const struct field *field = layout_field(machine.type.layout, name);
    if (field)
        *value = value_field(machine, field);
    return field ? REACHED : NOT_READABLE;
}

enum reach frame_variable(struct probe_frame *frame, const struct site *site, uint32_t index,
                          struct value *value)
{
    const struct variable *variable = &site->variables[index];
    const struct frame_slot *slot = &frame->slots[index];
    *value = (struct value){.type.element = variable->element};
    if (variable->element == ELEMENT_TYPE_END)
        return NOT_READABLE;
    if (variable->source == FROM_MACHINE)
        return find_in_machine(frame, site, buffer_span(&variable->name), value);
    if (variable_is_number(variable)) {
        value->at = (const uint8_t *)&slot->number;
        return REACHED;
    }
    if (variable->element == ELEMENT_TYPE_VALUETYPE) {
        const struct type_layout *layout = layout_cache_find(slot->type, &frame->missing_types);
        if (!layout)
            return LAYOUT_PENDING;
        value->type = layout->type;
    }
    value->at = variable->by_reference ? *(const uint8_t **)(void *)slot->address : slot->address;
    value->needs_check = variable->by_reference && index != VARIABLE_MACHINE && !variable->holds;
    if (!value->at)
        return REACHED_NULL;
    return !value->needs_check || memory_is_readable(value->at, value_type_size(value->type))
               ? REACHED
               : NOT_READABLE;
}

bool frame_visit(struct probe_frame *frame, const struct site *site, uint32_t index,
                 variable_visitor *visit, void *context)
{
    const struct variable *variable = &site->variables[index];
    struct value value;
    enum reach reach = frame_variable(frame, site, index, &value);
    if (!variable->holds)
        return visit(context, variable->part, buffer_text(&variable->name), value, reach);
    struct value_source source = own_memory(&frame->missing_types);
    return reach != REACHED ||
           holder_visit(&(struct holder_visit){&source, site->hoisted_in_scope, visit, context},
                        value, variable->holds);
}
