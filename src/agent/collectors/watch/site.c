#include "agent/collectors/watch/site.h"

#include "agent/collectors/watch/fsharp_tasks.h"
#include "agent/collectors/watch/lines.h"
#include "agent/collectors/watch/type_finder.h"
#include "agent/naming/names.h"
#include "shared/image/callee.h"
#include "shared/image/captures.h"
#include "shared/image/state_machine.h"

#include <stdlib.h>

enum { MAX_VARIABLES = 256 };

static struct site *site_new(struct rewriter *rewriter, enum site_kind kind, size_t locals)
{
    size_t capacity =
        FIRST_NAMED_VARIABLE + 1 + (size_t)rewriter->signature.parameter_count + locals;
    if (capacity > MAX_VARIABLES)
        rewriter_fail(rewriter, "it has too many variables");
    struct site *site = rewriter->failure ? NULL : calloc(1, sizeof(*site));
    struct variable *variables = site ? calloc(capacity, sizeof(*variables)) : NULL;
    if (!variables) {
        rewriter_fail(rewriter, OUT_OF_MEMORY);
        free(site);
        return NULL;
    }
    *site = (struct site){.kind = kind,
                          .module = rewriter->module,
                          .method = rewriter->token,
                          .can_suspend = rewriter->can_suspend,
                          .hoisted_in_scope = UINT64_MAX,
                          .variable_count = FIRST_NAMED_VARIABLE,
                          .variables = variables};
    name_definition(rewriter->module, rewriter->token, &site->name);
    return site;
}

void site_free(struct site *site)
{
    if (!site)
        return;
    for (uint32_t i = 0; i < site->variable_count; i++) {
        buffer_free(&site->variables[i].name);
        buffer_free(&site->variables[i].type);
    }
    buffer_free(&site->name);
    buffer_free(&site->file);
    buffer_free(&site->completions);
    buffer_free(&site->task_starts);
    free(site->variables);
    free(site);
}

static void set_type(struct rewriter *rewriter, struct variable *variable, struct span type)
{
    struct type_header reading = signature_peek_type(type);
    buffer_truncate(&variable->type, 0);
    buffer_add_span(&variable->type, reading.plain);
    variable->element = type_element(reading);
    variable->by_reference = reading.by_reference;
    if (variable->type.failed)
        rewriter_fail(rewriter, OUT_OF_MEMORY);

    variable->holds =
        container_kind_of(metadata_any_type(&rewriter->module->metadata, reading.token).name);
}

static struct span local_type(const struct rewriter *rewriter, uint32_t index)
{
    struct cursor c = cursor_over(rewriter->old_locals);
    for (; index > 0 && cursor_more(&c); index--)
        signature_take_type(&c);
    return signature_take_type(&c);
}

static void set_to_this(struct rewriter *rewriter, struct variable *variable)
{
    enum { EXTENDS = 3 };
    const struct metadata *metadata = &rewriter->module->metadata;
    mdTypeDef owner = metadata_method_owner(metadata, rewriter->token);
    struct metadata_type base = metadata_any_type(
        metadata,
        metadata_type_token(metadata_cell(metadata, TABLE_TYPE_DEF, token_row(owner), EXTENDS)));
    bool is_struct = metadata_type_is(base, "System", "ValueType") &&
                     !metadata_type_is(metadata_type(metadata, owner), "System", "Enum");
    uint32_t arity = is_struct ? metadata_generic_count(metadata, owner) : 0;

    struct buffer type = {0};
    if (is_struct)
        buffer_add_span(&type, arity ? SIGNATURE(ELEMENT_TYPE_BYREF, ELEMENT_TYPE_GENERICINST)
                                     : SIGNATURE(ELEMENT_TYPE_BYREF));
    signature_add_type(&type, is_struct ? ELEMENT_TYPE_VALUETYPE : ELEMENT_TYPE_CLASS, owner);
    if (arity)
        signature_add_unsigned(&type, arity);
    for (uint32_t i = 0; i < arity; i++) {
        buffer_add_byte(&type, ELEMENT_TYPE_VAR);
        signature_add_unsigned(&type, i);
    }
    variable->source = FROM_ARGUMENT;
    set_type(rewriter, variable, buffer_span(&type));
    buffer_free(&type);
}

static void add_arguments(struct rewriter *rewriter, struct site *site)
{
    const struct metadata *metadata = &rewriter->module->metadata;
    bool has_this = rewriter->signature.has_this;
    bool whole_call = site->kind != SITE_LINE;
    if (has_this) {
        struct variable *this = &site->variables[site->variable_count++];
        buffer_add_text(&this->name, "this");
        set_to_this(rewriter, this);
        this->is_read_at_end =
            whole_call && span_is(metadata_method_name(metadata, rewriter->token), ".ctor");
        site->can_change = true;
    }
    bool in_closure =
        !whole_call && type_is_closure(metadata, metadata_method_owner(metadata, rewriter->token));
    struct cursor types = cursor_over(rewriter->signature.parameters);
    for (uint32_t i = 0; i < rewriter->signature.parameter_count; i++) {
        struct metadata_parameter parameter = metadata_parameter(metadata, rewriter->token, i + 1);
        struct span type = signature_take_type(&types);
        /* F# passes an awaited value as `_arg`, and then copies it to a named local. */
        if (in_closure && span_starts_with(parameter.name, "_arg"))
            continue;
        struct variable *variable = &site->variables[site->variable_count++];
        *variable = (struct variable){
            .part = PART_ARGUMENT, .source = FROM_ARGUMENT, .index = (uint16_t)(i + has_this)};
        if (parameter.name.size)
            buffer_add_span(&variable->name, parameter.name);
        else
            buffer_add_format(&variable->name, "arg%u", i + 1);
        set_type(rewriter, variable, type);
        variable->is_shown_again = whole_call && variable->by_reference && !variable->holds &&
                                   (parameter.is_out || !parameter.is_in);
        variable->is_read_at_end = variable->is_shown_again && parameter.is_out && !parameter.is_in;
        bool is_string = span_equal(buffer_span(&variable->type), SIGNATURE(ELEMENT_TYPE_STRING));
        site->can_change |= variable->by_reference || variable->element == ELEMENT_TYPE_VALUETYPE ||
                            (variable->element == ELEMENT_TYPE_OBJECT && !is_string);
    }
}

static bool is_framework_builder(struct metadata_type type)
{
    static const char *const builders[] = {"AsyncTaskMethodBuilder", "AsyncValueTaskMethodBuilder",
                                           "AsyncVoidMethodBuilder",
                                           "PoolingAsyncValueTaskMethodBuilder"};
    bool is_listed = false;
    for (size_t i = 0; i < COUNT_OF(builders); i++)
        is_listed |= span_starts_with(type.name, builders[i]);
    return is_listed && span_is(type.namespace, "System.Runtime.CompilerServices");
}

mdMethodDef site_step_of(const struct module *module, mdMethodDef method)
{
    const struct metadata *metadata = &module->metadata;
    mdTypeDef machine = state_machine_of(metadata, method);
    if (!machine || !state_machine_is_async(metadata, machine))
        return 0;
    struct span signature =
        metadata_signature(metadata, state_machine_find(metadata, machine, GENERATED_BUILDER));
    struct metadata_type builder =
        metadata_any_type(metadata, signature_peek_type(span_from(signature, 1)).token);
    bool is_known = is_framework_builder(builder) ||
                    metadata_type_is(builder, "Microsoft.FSharp.Control", "TaskStateMachineData`1");
    return is_known ? state_machine_step(metadata, machine) : 0;
}

static void add_machine(struct rewriter *rewriter, struct site *site, mdTypeDef machine)
{
    struct variable *variable = &site->variables[VARIABLE_MACHINE];
    struct cursor types = cursor_over(rewriter->old_locals);
    for (; cursor_more(&types); variable->index++) {
        struct span type = signature_take_type(&types);
        struct type_header reading = signature_peek_type(type);
        /* F# also keeps a reference to the state machine in a local. */
        if (reading.token == machine && !reading.by_reference) {
            variable->source = FROM_LOCAL;
            set_type(rewriter, variable, type);
            site->variables[VARIABLE_IDENTITY].element = ELEMENT_TYPE_OBJECT;
            return;
        }
    }
    rewriter_fail(rewriter, "it starts its state machine in a way that corscope does not know");
}

struct site *site_of_method(struct rewriter *rewriter)
{
    mdMethodDef step = site_step_of(rewriter->module, rewriter->token);
    struct site *site = site_new(rewriter, step ? SITE_ASYNC : SITE_METHOD, 0);
    if (!site)
        return NULL;
    set_type(rewriter, &site->variables[VARIABLE_RESULT], rewriter->signature.result);
    site->variables[VARIABLE_EXCEPTION].element = ELEMENT_TYPE_OBJECT;
    add_arguments(rewriter, site);
    if (step)
        add_machine(rewriter, site, metadata_method_owner(&rewriter->module->metadata, step));
    else
        fsharp_task_starts(rewriter, &site->task_starts);
    site->kind = site->task_starts.size ? SITE_ASYNC : site->kind;
    return site;
}

static void add_completions(struct rewriter *rewriter, struct site *site)
{
    site->variables[VARIABLE_EXCEPTION].element = ELEMENT_TYPE_OBJECT;
    site->variables[VARIABLE_IDENTITY].element = ELEMENT_TYPE_OBJECT;
    bool can_fail = false;
    for (struct cursor c = cursor_over(rewriter->old.code); cursor_more(&c);) {
        struct il_instruction next = il_take(&rewriter->old, &c);
        if (next.opcode != IL_CALL)
            continue;
        struct callee callee = callee_of(&rewriter->module->metadata, il_operand(next));
        struct completion completion = {next.offset, span_is(callee.name, "SetException")};
        if (!is_framework_builder(callee.type) ||
            !(completion.failed || span_is(callee.name, "SetResult")))
            continue;
        buffer_add(&site->completions, &completion, sizeof(completion));
        can_fail |= completion.failed;
        struct cursor arguments = cursor_over(callee.type_arguments);
        if (cursor_more(&arguments))
            set_type(rewriter, &site->variables[VARIABLE_RESULT], signature_take_type(&arguments));
    }
    if (!can_fail || site->completions.failed)
        rewriter_fail(rewriter, "its state machine ends in a way that corscope does not know");
}

struct site *site_of_step(struct rewriter *rewriter, const struct site *stub)
{
    struct site *site = site_new(rewriter, SITE_STEP, stub->variable_count - FIRST_NAMED_VARIABLE);
    if (!site)
        return NULL;
    site->stub = stub->method;
    buffer_truncate(&site->name, 0);
    buffer_add_span(&site->name, buffer_span(&stub->name));
    set_to_this(rewriter, &site->variables[VARIABLE_MACHINE]);
    for (; site->variable_count < stub->variable_count; site->variable_count++) {
        const struct variable *argument = &stub->variables[site->variable_count];
        struct variable *field = &site->variables[site->variable_count];
        *field = (struct variable){
            .part = argument->part, .source = FROM_MACHINE, .element = argument->element};
        buffer_add_span(&field->name, buffer_span(&argument->name));
    }
    add_completions(rewriter, site);
    return site;
}

/* The state machine is the shared step's only parameter. */
struct site *site_of_shared_step(struct rewriter *rewriter)
{
    struct site *site = site_new(rewriter, SITE_STEP, 0);
    if (!site)
        return NULL;
    site->is_shared_step = true;
    site->variables[VARIABLE_MACHINE] = (struct variable){.source = FROM_ARGUMENT, .index = 1};
    set_type(rewriter, &site->variables[VARIABLE_MACHINE], rewriter->signature.parameters);
    add_completions(rewriter, site);
    return site;
}

/* Whether a named local, or a field of the state machine, refers to the closure. */
static bool closure_is_kept(const struct rewriter *rewriter, const struct pdb_local *locals,
                            size_t count, uint32_t closure)
{
    const struct metadata *metadata = &rewriter->module->metadata;
    uint32_t owner = metadata_method_owner(metadata, rewriter->token);
    struct token_range fields = metadata_fields(metadata, owner);
    bool is_kept = false;
    for (uint32_t field = fields.first; field < fields.end; field++)
        is_kept |=
            signature_peek_type(span_from(metadata_signature(metadata, field), 1)).token == closure;
    for (size_t i = 0; i < count; i++)
        is_kept |= signature_peek_type(local_type(rewriter, locals[i].index)).token == closure;
    return is_kept;
}

/*
 * If two variables have the same name, the later one is shown. So this first hides the arguments
 * that may be out of date, and then adds the closure, which has their current values unless an
 * await has dropped it.
 */
static void add_closure(struct rewriter *rewriter, struct site *site, struct span captures)
{
    const struct capture *all = (const void *)captures.data;
    for (size_t i = 0; i < captures.size / sizeof(*all); i++) {
        if (capture_may_change(&rewriter->module->metadata, &all[i])) {
            struct variable *hidden = &site->variables[site->variable_count++];
            hidden->part = PART_ARGUMENT;
            buffer_add_span(&hidden->name, generated_field(all[i].field).name);
        }
    }
    site->closure_made_at = all->made_at;
    site->variables[site->variable_count++] = (struct variable){.part = PART_LOCAL,
                                                                .holds = HOLDS_CAPTURED,
                                                                .source = FROM_NEW_CLOSURE,
                                                                .element = ELEMENT_TYPE_OBJECT};
}

struct site *site_of_line(struct rewriter *rewriter, const struct found_line *line)
{
    const struct pdb_local *locals = (const void *)line->locals.data;
    size_t count = line->locals.size / sizeof(*locals);
    struct buffer captures = {0};
    captures_of_arguments(&rewriter->module->metadata, rewriter->old.code, &captures);
    if (captures.failed)
        rewriter_fail(rewriter, OUT_OF_MEMORY);
    const struct capture *capture = (const void *)captures.data;
    struct site *site = site_new(rewriter, SITE_LINE, count + captures.size / sizeof(*capture) + 1);
    if (!site) {
        buffer_free(&captures);
        return NULL;
    }
    buffer_add_span(&site->file, buffer_span(&line->file));
    site->line = line->point.line;
    site->il_offset = line->point.il_offset;
    site->hoisted_in_scope = line->hoisted_in_scope;
    add_arguments(rewriter, site);
    /* All of a method's arguments go into one closure. */
    if (captures.size && capture->made_at < site->il_offset &&
        !closure_is_kept(rewriter, locals, count, capture->closure))
        add_closure(rewriter, site, buffer_span(&captures));
    buffer_free(&captures);
    for (const struct pdb_local *local = locals; local < locals + count; local++) {
        struct variable *variable = &site->variables[site->variable_count++];
        *variable = (struct variable){
            .part = PART_LOCAL, .source = FROM_LOCAL, .index = (uint16_t)local->index};
        buffer_add_span(&variable->name, local->name);
        set_type(rewriter, variable, local_type(rewriter, local->index));
    }
    return site;
}

static int root_of(const struct site *site, struct span name)
{
    for (uint32_t i = FIRST_NAMED_VARIABLE; i < site->variable_count; i++) {
        if (!site->variables[i].holds && span_equal(buffer_span(&site->variables[i].name), name))
            return (int)i;
    }
    return site->kind != SITE_LINE && (span_is(name, "result") || span_is(name, "return"))
               ? VARIABLE_RESULT
               : ROOT_IN_HOLDER;
}

static void explain_name(const struct site *site, struct span name, bool has_result,
                         struct buffer *why)
{
    buffer_add_format(why, "--when names `%.*s`, and it has only:", (int)name.size,
                      (const char *)name.data);
    size_t size = why->size;
    for (uint32_t i = FIRST_NAMED_VARIABLE; i < site->variable_count; i++)
        buffer_add_format(why, why->size == size ? " %s" : ", %s",
                          buffer_text(&site->variables[i].name));
    if (has_result || why->size == size)
        buffer_add_format(why, why->size == size ? " %s" : ", %s",
                          has_result ? "result" : "no variable");
}

bool site_bind(struct site *site, struct site *step, const struct condition *condition,
               struct buffer *why)
{
    bool has_result = (step ? step : site)->variables[VARIABLE_RESULT].element != ELEMENT_TYPE_END;
    bool has_holder = false;
    for (uint32_t i = FIRST_NAMED_VARIABLE; i < site->variable_count; i++)
        has_holder |= site->variables[i].holds != HOLDS_NOTHING;
    for (size_t i = 0; i < condition->operand_count; i++) {
        site->roots[i] = root_of(site, condition->operands[i].steps->name);
        if (step)
            step->roots[i] = site->roots[i];
    }

    for (const struct condition_node *node = condition->nodes;
         node < condition->nodes + condition->node_count; node++) {
        for (int side = 0; node->operation > OP_NOT && side < 2; side++) {
            size_t own = side ? node->right : node->left;
            int other_root = site->roots[side ? node->left : node->right];
            bool may_be_constant =
                other_root >= 0 && condition_may_be_constant(condition, node, own);
            bool found = site->roots[own] == VARIABLE_RESULT
                             ? has_result
                             : site->roots[own] >= 0 || has_holder || may_be_constant;
            if (condition->operands[own].step_count && !found)
                explain_name(site, condition->operands[own].steps->name, has_result, why);
            else if (site_is_async(site) && site->roots[own] == VARIABLE_RESULT &&
                     other_root >= FIRST_NAMED_VARIABLE)
                buffer_add_text(why, "its arguments are gone by the time that it has a result, so "
                                     "--when cannot compare one with the other");
            if (why->size)
                return false;
        }
    }
    return true;
}
