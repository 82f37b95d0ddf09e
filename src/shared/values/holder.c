#include "shared/values/holder.h"

#include "shared/naming/spelling.h"

enum { MAX_CLOSURE_NESTING = 8 };

enum container_kind container_kind_of(struct span type_name)
{
    if (spelling_is_state_machine(type_name))
        return HOLDS_HOISTED;
    bool is_closure = span_starts_with(type_name, "<>c") || generated_is_basic_closure(type_name) ||
                      generated_fsharp_stem(type_name).size;
    return is_closure ? HOLDS_CAPTURED : HOLDS_NOTHING;
}

static bool visit_holder(const struct holder_visit *visit, struct value holder, bool is_machine,
                         unsigned nesting)
{
    if (nesting == MAX_CLOSURE_NESTING || value_resolve(&holder, visit->source) != REACHED ||
        !holder.type.layout)
        return true;
    const struct type_layout *layout = holder.type.layout;
    /* An F# state machine is named like a closure, so we recognise it by its state field. */
    is_machine = is_machine || layout_field_for(layout, GENERATED_STATE);
    bool go_on = true;
    for (const struct field *field = layout->fields;
         go_on && field < layout->fields + layout->field_count; field++) {
        /* Skip the fields that F#'s types inherit from FSharp.Core. */
        if (field->metadata != layout->fields->metadata)
            break;
        bool is_hoisted = field->role == GENERATED_HOISTED;
        bool in_scope =
            !is_hoisted || field->slot >= 64 || visit->hoisted_in_scope >> field->slot & 1;
        /* A state machine's plain fields are its method's arguments. */
        enum variable_part part = strcmp(field->name, "this") == 0 ? PART_THIS
                                  : is_machine && !is_hoisted      ? PART_ARGUMENT
                                                                   : PART_LOCAL;
        if (field->role == GENERATED_CLOSURE)
            go_on = visit_holder(visit, value_field(holder, field), false, nesting + 1);
        else if (field_is_written(field) && in_scope)
            go_on = visit->visitor(visit->context, part, field->name, value_field(holder, field),
                                   REACHED);
    }
    return go_on;
}

bool holder_visit(const struct holder_visit *visit, struct value holder,
                  enum container_kind container_kind)
{
    return visit_holder(visit, holder, container_kind == HOLDS_HOISTED, 0);
}
