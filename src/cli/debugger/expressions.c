#include "cli/debugger/expressions.h"

#include "cli/debugger/link.h"
#include "cli/debugger/remote_memory.h"
#include "cli/debugger/statics.h"
#include "cli/export/values.h"
#include "cli/support/memory.h"
#include "shared/values/collection.h"
#include "shared/values/place.h"

#include <inttypes.h>

struct evaluation {
    struct operand_resolver resolver;
    const struct condition *condition;
    struct scope scope;
    struct variable *variables;
};

static const struct variable *find_variable(const struct variable *variables, struct span name)
{
    for (size_t i = 0; i < arrlenu(variables); i++) {
        if (span_is(name, variables[i].name))
            return &variables[i];
    }
    return NULL;
}

static bool find_field_of_this(const struct variable *variables, struct span name,
                               struct variable *found)
{
    const struct variable *this = find_variable(variables, span_of_string("this"));
    struct value owner = this && this->reach == REACHED ? this->value : (struct value){0};
    const struct field *field =
        value_resolve(&owner, &remote_memory) == REACHED && owner.type.layout
            ? layout_field(owner.type.layout, name)
            : NULL;
    if (field)
        *found = (struct variable){.value = value_field(owner, field)};
    return field;
}

/* Finds the variable or static that starts the path. Returns how many steps name it, or zero. */
static size_t find_root(const struct evaluation *e, const struct operand *path,
                        struct variable *found)
{
    struct span name = path->steps->name;
    const struct variable *variable = find_variable(e->variables, name);
    if (variable)
        *found = *variable;
    else if (span_is(name, "$exception"))
        *found = (struct variable){.value = exception_of(e->scope.thread)};
    else if (!find_field_of_this(e->variables, name, found) &&
             !(e->scope.frame && statics_find_nearby(e->scope.frame, name, found)))
        return statics_find_qualified(e->scope.frame, path, found);
    return 1;
}

static void look_up(struct operand_resolver *resolver, size_t index, struct scalar *scalar,
                    struct scalar_storage *room)
{
    const struct evaluation *e = (const struct evaluation *)resolver;
    const struct operand *path = &e->condition->operands[index];
    struct variable root = {0};
    size_t taken = find_root(e, path, &root);
    *scalar = (struct scalar){.kind = taken ? SCALAR_FAULT : SCALAR_UNNAMED};
    if (root.missing && !resolver->fault.size)
        buffer_add_format(&resolver->fault, "`%.*s` is %s", (int)path->text.size,
                          (const char *)path->text.data, root.missing);
    else if (taken)
        place_resolve(&(struct place){root.value, root.reach, 0}, path, taken,
                      (struct place_reading){&remote_memory, resolver, scalar, room});
}

static struct evaluation begin(const struct condition *condition, struct scope scope)
{
    return (struct evaluation){
        {.look_up = look_up}, condition, scope, scope.frame ? variables_of(scope.frame) : NULL};
}

bool expression_holds(const struct condition *condition, struct scope scope, struct buffer *fault)
{
    struct evaluation e = begin(condition, scope);
    enum truth truth = condition_evaluate(condition, &(struct condition_memory){0}, &e.resolver);
    variables_free(e.variables);
    *fault = e.resolver.fault;
    return truth == TRUTH_YES && !fault->size;
}

struct condition *expression_parse(const char *text)
{
    struct condition *condition = xcalloc(1, sizeof(*condition));
    size_t place;
    const char *expected = condition_parse(condition, span_of_string(text), &place);
    if (!expected)
        return condition;
    if (text[place])
        tell_note("the expression needs %s at `%.40s`. `help print` has what it can be.", expected,
                  text + place);
    else
        tell_note("the expression needs %s at its end. `help print` has what it can be.", expected);
    free(condition);
    return NULL;
}

void variable_add_text(const struct variable *variable, struct value_limits limits,
                       struct buffer *out)
{
    struct buffer encoded = {0};
    struct encoder encoder = {.limits = limits, .source = &remote_memory, .out = &encoded};
    if (variable->missing)
        encode_unknown(&encoder, variable->missing);
    else
        encode_value(&encoder, variable->value, variable->reach);
    struct cursor c = cursor_over(buffer_span(&encoded));
    value_add_text(&c, out);
    buffer_free(&encoded);
}

static void explain_name(const struct evaluation *e, const struct operand *path)
{
    const struct frame *frame = e->scope.frame;
    struct buffer more = {0};
    for (size_t i = 0; i < arrlenu(e->variables); i++)
        buffer_add_format(&more, i ? ", %s" : " This frame has: %s", e->variables[i].name);
    buffer_add_text(&more, more.size ? "." : "");
    if (frame && !assembly_is_users(frame->assembly))
        buffer_add_format(&more, " %s has no PDB, so its locals have no names.",
                          frame->assembly->name);
    else if (frame)
        buffer_add_text(&more, " A Release build drops some locals.");
    tell_note("no variable, field or static is named `%.*s` here.%s", (int)path->text.size,
              (const char *)path->text.data, buffer_text(&more));
    buffer_free(&more);
}

/*
 * A condition treats a missing entry or a null owner as null. `print` must explain it instead, or
 * the user would take null for the value.
 */
static void explain_null(struct value owner, struct path_step step, struct buffer *fault)
{
    bool has_entries = value_resolve(&owner, &remote_memory) == REACHED && value_has_entries(owner);
    struct entry_reader reader = {.source = &remote_memory, .steps_left = MAX_WALK_STEPS};
    uint64_t count;
    if (has_entries && collection_kind_of(owner) == KIND_MAP)
        buffer_add_text(fault, "there is no such key");
    else if (has_entries && collection_count(&reader, owner, &count) == WALK_DONE)
        buffer_add_format(fault, "there is no element %.0Lf, as there are %" PRIu64,
                          step.key->number, count);
    else if (step.name.size)
        buffer_add_format(fault, "the object before `%.*s` is null", (int)step.name.size,
                          (const char *)step.name.data);
    else
        buffer_add_text(fault, "the object before the brackets is null");
}

/* Follows the path. If that fails, prints why and returns false. */
static bool follow(const struct evaluation *e, const struct operand *path, struct place *place,
                   const char **missing)
{
    struct variable root = {0};
    size_t taken = find_root(e, path, &root);
    if (!taken) {
        explain_name(e, path);
        return false;
    }
    if (root.may_be_unset)
        tell_note(
            "its class may not have been initialised yet: all of its statics are still zero.");
    *missing = root.missing;
    *place = (struct place){root.value, root.reach, 0};
    struct buffer fault = {0};
    bool has_no_field = false;
    for (size_t i = taken; i < path->step_count && place->reach == REACHED && !fault.size; i++) {
        struct value owner = place->value;
        if (!place_step(place, path->steps[i], &remote_memory, &fault))
            has_no_field = path->steps[i].name.size;
        else if (place->reach == REACHED_NULL)
            explain_null(owner, path->steps[i], &fault);
    }
    bool is_sound = !fault.size;
    if (!is_sound)
        tell_note("in `%.*s`, %s.%s", (int)path->text.size, (const char *)path->text.data,
                  buffer_text(&fault),
                  has_no_field ? " No getter is run, so name the field behind a property." : "");
    buffer_free(&fault);
    return is_sound;
}

static void print_path(const struct condition *condition, const char *label, struct scope scope)
{
    static const struct value_limits limits = {.depth = 2, .max_string = 10000, .max_items = 200};
    struct evaluation e = begin(condition, scope);
    struct place place;
    const char *missing;
    if (follow(&e, condition->operands, &place, &missing)) {
        struct buffer text = {0};
        struct variable found = {.value = place.value, .reach = place.reach, .missing = missing};
        variable_add_text(&found, limits, &text);
        tell("%s = %s", label, buffer_text(&text));
        buffer_free(&text);
    }
    variables_free(e.variables);
}

static bool is_path(const struct condition *condition, const char *text)
{
    return condition->operands->step_count && span_is(condition->operands->text, text);
}

static bool add_index(const char *text, struct scope scope, struct buffer *out)
{
    struct condition *condition = expression_parse(text);
    if (!condition)
        return false;
    struct evaluation e = begin(condition, scope);
    struct scalar index = {0};
    struct scalar_storage room = {0};
    if (is_path(condition, text))
        look_up(&e.resolver, 0, &index, &room);
    buffer_free(&room.more);
    bool is_sound = index.kind == SCALAR_NUMBER && index.number >= 0 && index.number <= INT32_MAX;
    if (is_sound)
        buffer_add_format(out, "%.0Lf", index.number);
    else
        tell_note("`%s` is no index. That is a number from 0, or a variable that holds one.", text);
    variables_free(e.variables);
    buffer_free(&e.resolver.fault);
    free(condition);
    return is_sound;
}

/*
 * The condition parser accepts only literals in brackets, so we replace a variable there by its
 * value.
 */
static bool resolve_indexes(const char *text, struct scope scope, struct buffer *out)
{
    size_t *starts = NULL;
    bool is_sound = true;
    for (bool is_quoted = false; *text && is_sound; text++) {
        if (!is_quoted && *text == ']' && arrlenu(starts)) {
            size_t start = arrpop(starts);
            char *inner = xstrdup(buffer_text(out) + start);
            if (inner[strspn(inner, "-0123456789 ")] && !strchr("\"'", inner[strspn(inner, " ")])) {
                buffer_truncate(out, start);
                is_sound = add_index(inner, scope, out);
            }
            free(inner);
        }
        buffer_add(out, text, 1);
        if (*text == '\\' && text[1])
            buffer_add(out, ++text, 1);
        else if (*text == '"')
            is_quoted = !is_quoted;
        else if (*text == '[' && !is_quoted)
            arrput(starts, out->size);
    }
    arrfree(starts);
    return is_sound;
}

bool expression_print(const char *text, struct scope scope)
{
    struct buffer plain = {0};
    struct buffer fault = {0};
    struct condition *condition =
        resolve_indexes(text, scope, &plain) ? expression_parse(buffer_text(&plain)) : NULL;
    if (condition && is_path(condition, buffer_text(&plain))) {
        print_path(condition, text, scope);
    } else if (condition && span_is(condition->operands->text, buffer_text(&plain))) {
        tell("%s = %s", text, text);
    } else if (condition) {
        bool holds = expression_holds(condition, scope, &fault);
        if (fault.size)
            tell_note("%s.", buffer_text(&fault));
        else
            tell("%s = %s", text, holds ? "true" : "false");
    }
    struct variable *variables = condition && scope.frame ? variables_of(scope.frame) : NULL;
    bool uses_frame = false;
    for (size_t i = 0; variables && i < condition->operand_count; i++)
        uses_frame |= find_variable(variables, condition->operands[i].steps->name) != NULL;
    variables_free(variables);
    free(condition);
    buffer_free(&plain);
    buffer_free(&fault);
    return uses_frame;
}
