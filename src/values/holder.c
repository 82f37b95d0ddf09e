#include "values/holder.h"

#include "naming/spelling.h"

enum { MAX_CLOSURE_NESTING = 8 };

enum holding holding_of(struct span type_name)
{
    return span_starts_with(type_name, "<>c")     ? HOLDS_CAPTURED
           : spelling_is_state_machine(type_name) ? HOLDS_HOISTED
                                                  : HOLDS_NOTHING;
}

/* A state machine's plain fields are its method's arguments. */
static bool visit_holder(const struct holder_visit *visit, struct value holder,
                         enum variable_part plain_part, unsigned nesting)
{
    if (nesting == MAX_CLOSURE_NESTING || value_settle(&holder, visit->source) != REACHED ||
        !holder.type.shape)
        return true;
    const struct shape *shape = holder.type.shape;
    bool go_on = true;
    for (const struct field *field = shape->fields;
         go_on && field < shape->fields + shape->field_count; field++) {
        bool in_scope = field->role != FIELD_HOISTED || field->slot >= 64 ||
                        visit->hoisted_in_scope >> field->slot & 1;
        enum variable_part part = field->role == FIELD_HOISTED       ? PART_LOCAL
                                  : strcmp(field->name, "this") == 0 ? PART_THIS
                                                                     : plain_part;
        if (field->role == FIELD_CLOSURE)
            go_on = visit_holder(visit, value_field(holder, field), PART_LOCAL, nesting + 1);
        else if (field->role != FIELD_HIDDEN && in_scope)
            go_on = visit->visitor(visit->context, part, field->name, value_field(holder, field),
                                   REACHED);
    }
    return go_on;
}

bool holder_visit(const struct holder_visit *visit, struct value holder, enum holding holding)
{
    return visit_holder(visit, holder, holding == HOLDS_HOISTED ? PART_ARGUMENT : PART_LOCAL, 0);
}
