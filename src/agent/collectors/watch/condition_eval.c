#include "agent/collectors/watch/condition_eval.h"

#include "shared/values/place.h"

struct evaluation {
    struct operand_resolver resolver;
    const struct condition *condition;
    struct probe_frame *frame;
    const struct site *site;
    enum probe_point point;
};

struct search {
    struct span name;
    struct place *place;
    bool has_found;
};

/* A captured argument is visited twice. The closure's copy comes later, and is the current one. */
static bool keep_last(void *context, enum variable_part part, const char *name, struct value value,
                      enum reach reach)
{
    (void)part;
    struct search *search = context;
    if (span_is(search->name, name)) {
        *search->place = (struct place){value, reach, 0};
        search->has_found = true;
    }
    return true;
}

/* Finds the variable that a path starts at. Returns SCALAR_OBJECT if it exists. */
static enum scalar_kind find_root(struct evaluation *e, int root, struct span name,
                                  struct place *place)
{
    const struct site *site = e->site;
    if (root >= 0 && (root == VARIABLE_RESULT || site->variables[root].is_read_at_end) &&
        e->point != AT_RETURN)
        return e->point == AT_START ? SCALAR_LATER : SCALAR_ABSENT;
    struct search search = {name, place, root >= 0};
    if (root >= 0)
        place->reach = frame_variable(e->frame, site, (uint32_t)root, &place->value);
    if (root >= 0 && site->kind != SITE_LINE)
        return SCALAR_OBJECT;
    for (uint32_t i = FIRST_NAMED_VARIABLE; i < site->variable_count; i++) {
        if (site->variables[i].holds || site->variables[i].source == FROM_NOWHERE)
            frame_visit(e->frame, site, i, keep_last, &search);
    }
    return e->frame->missing_types.size ? SCALAR_LATER
           : search.has_found           ? SCALAR_OBJECT
                                        : SCALAR_UNNAMED;
}

static bool is_plain_number(const struct site *site, int root)
{
    const struct variable *variable = root >= FIRST_NAMED_VARIABLE ? &site->variables[root] : NULL;
    return variable && variable_is_number(variable) && variable->element >= ELEMENT_TYPE_BOOLEAN &&
           variable->element <= ELEMENT_TYPE_R8;
}

static void look_up(struct operand_resolver *resolver, size_t index, struct scalar *scalar,
                    struct scalar_storage *room)
{
    struct evaluation *e = (struct evaluation *)resolver;
    const struct operand *operand = &e->condition->operands[index];
    int root = (e->frame->call.origin ? e->frame->call.origin : e->site)->roots[index];
    /* By its end, an async method may have changed or moved its arguments. */
    if (site_is_async(e->site) && root >= FIRST_NAMED_VARIABLE && e->point != AT_START) {
        scalar->kind = SCALAR_ABSENT;
        return;
    }
    /* A fast path for the commonest case, which saves much of the cost of a rejected call. */
    if (operand->step_count == 1 && e->site->kind != SITE_LINE && is_plain_number(e->site, root)) {
        *scalar = (struct scalar){0};
        scalar_of_primitive((struct value_type){.element = e->site->variables[root].element},
                            (const uint8_t *)&e->frame->slots[root].number, scalar);
        return;
    }
    struct place place;
    scalar->kind = find_root(e, root, operand->steps->name, &place);
    struct value_source source = own_memory(&e->frame->missing_types);
    if (scalar->kind == SCALAR_OBJECT)
        place_resolve(&place, operand, 1, (struct place_reading){&source, resolver, scalar, room});
}

enum truth probe_condition(const struct condition *condition, struct condition_fault *fault,
                           struct probe_frame *frame, const struct site *site,
                           enum probe_point point)
{
    struct evaluation e = {{.look_up = look_up}, condition, frame, site, point};
    enum truth truth = condition_evaluate(condition, &frame->call.memory, &e.resolver);
    if (!e.resolver.fault.data)
        return truth;
    if (!atomic_exchange(&fault->taken, true)) {
        buffer_add_format(&fault->text, "In %s, a comparison of --when counts as false: %s.",
                          buffer_text(&site->name), buffer_text(&e.resolver.fault));
        fault->ready = true;
    }
    buffer_free(&e.resolver.fault);
    return truth;
}

void condition_fault_write(struct condition_fault *fault, struct client *client)
{
    if (atomic_exchange(&fault->ready, false))
        client_note(client, buffer_text(&fault->text));
}
