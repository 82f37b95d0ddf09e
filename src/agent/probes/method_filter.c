#include "agent/probes/method_filter.h"

#include "agent/core/callback_guard.h"
#include "agent/core/session_state.h"
#include "agent/naming/names.h"
#include "agent/probes/refusals.h"
#include "agent/probes/rejit.h"
#include "shared/format/agent_protocol.h"
#include "shared/image/state_machine.h"
#include "shared/naming/method_pattern.h"

#include <stdatomic.h>

struct rule {
    bool excludes;
    atomic_bool has_matched;
    const char *typed;
    struct method_pattern pattern;
};

static struct {
    struct buffer typed;
    struct rule rules[MAX_CALL_PATTERNS];
    size_t rule_count;
} choice;

/* Sets *typed_out if a pattern without a wildcard names it. */
static bool is_wanted(const struct metadata *metadata, mdMethodDef method, const char *name,
                      bool *typed_out)
{
    bool included = false;
    bool excluded = false;
    for (struct rule *rule = choice.rules; rule < choice.rules + choice.rule_count; rule++) {
        if (method_pattern_matches(&rule->pattern, metadata, method, name)) {
            rule->has_matched = true;
            *(rule->excludes ? &excluded : &included) = true;
            *typed_out |= !strchr(buffer_text(&rule->pattern.name), '*');
        }
    }
    return included && !excluded;
}

/* Probes there would call themselves, or be skipped by a compiler that knows the method by heart.
 */
static bool is_part_of_runtime(const struct metadata *metadata, mdMethodDef method)
{
    static const char *const namespaces[] = {
        "System.Runtime",
        "System.Runtime.CompilerServices",
        "System.Runtime.ExceptionServices",
        "System.StubHelpers",
        "Internal.Runtime.CompilerHelpers",
    };
    if (!span_is(metadata_assembly_name(metadata), CORE_LIBRARY))
        return false;
    struct metadata_type type = metadata_type(metadata, metadata_method_owner(metadata, method));
    while (type.enclosing)
        type = metadata_type(metadata, type.enclosing);
    for (size_t i = 0; i < COUNT_OF(namespaces); i++) {
        if (span_is(type.namespace, namespaces[i]))
            return true;
    }
    struct span name = metadata_method_name(metadata, method);
    return span_starts_with(type.namespace, "System.Runtime.Intrinsics") ||
           span_starts_with(name, "PollGC") || span_starts_with(name, "<PollGC") ||
           metadata_attribute(metadata, method, "IntrinsicAttribute").size;
}

/* The method that the user would name to get this one, or zero. */
static mdMethodDef as_written(const struct metadata *metadata, mdMethodDef method)
{
    mdTypeDef type = metadata_method_owner(metadata, method);
    if (!type_is_state_machine(metadata, type))
        return method;
    if (state_machine_step(metadata, type) != method)
        return 0;
    /* A reference-only or trimmed assembly may have lost the attribute. */
    mdMethodDef owner = state_machine_owner(metadata, type);
    return owner ? owner : method;
}

static bool any_may_match(const struct metadata *metadata, mdMethodDef method)
{
    for (size_t i = 0; i < choice.rule_count; i++) {
        if (method_pattern_may_match(&choice.rules[i].pattern, metadata, method))
            return true;
    }
    return false;
}

bool method_filter_has(const struct module *module, mdMethodDef method, struct buffer *name)
{
    const struct metadata *metadata = &module->metadata;
    buffer_truncate(name, 0);
    if (token_row(method) == 0 || token_row(method) > metadata->tables[TABLE_METHOD_DEF].count ||
        !any_may_match(metadata, method))
        return false;
    mdMethodDef written = as_written(metadata, method);
    bool typed_out = false;
    if (written)
        name_definition(module, written, name);
    if (!written || !is_wanted(metadata, written, buffer_text(name), &typed_out))
        return false;

    struct metadata_method body = metadata_method(metadata, method);
    /* A wildcard is sure to take in some that have no body. */
    if (!body.address && typed_out)
        refusals_add(module, method,
                     "it has no IL, being abstract or external. Name a method that implements it");
    else if (body.address && is_part_of_runtime(metadata, method))
        refusals_add(module, method, "it is part of the runtime's own machinery");
    else
        return body.address && !refusals_have(module, method);
    return false;
}

bool method_filter_start(struct span patterns)
{
    buffer_add_span(&choice.typed, patterns);
    struct cursor c = cursor_over(buffer_span(&choice.typed));
    bool sound = !choice.typed.failed;
    for (; cursor_more(&c) && choice.rule_count < MAX_CALL_PATTERNS; choice.rule_count++) {
        struct rule *rule = &choice.rules[choice.rule_count];
        rule->typed = (const char *)c.at;
        cursor_string(&c);
        rule->excludes = *rule->typed == '!';
        sound &= method_pattern_parse(&rule->pattern, rule->typed + rule->excludes);
    }
    return sound;
}

void method_filter_stop(void)
{
    for (size_t i = 0; i < choice.rule_count; i++)
        method_pattern_free(&choice.rules[i].pattern);
    buffer_free(&choice.typed);
    memset(&choice, 0, sizeof(choice));
}

static void search_module(struct module *module, void *misses)
{
    /* This can be the last task before an exit, and takes a while on a busy machine. */
    session_hold_exit();
    method_misses_search(misses, &module->metadata);
}

bool method_filter_note_unmatched(const char *sequel)
{
    bool may_load = false;
    for (struct rule *rule = choice.rules; rule < choice.rules + choice.rule_count; rule++) {
        if (rule->has_matched || rule->excludes)
            continue;
        /* Under hooks, only the methods that ran have been looked at. */
        struct method_misses misses = {.pattern = &rule->pattern};
        modules_each(search_module, &misses);
        rule->has_matched |= misses.has_matched;
        struct buffer note = {0};
        buffer_add_format(&note, "No loaded method matches `%s`.", rule->typed);
        method_misses_advise(&misses, &note);
        may_load |= !misses.is_mistaken;
        buffer_add_text(&note, misses.is_mistaken ? "" : sequel);
        if (!rule->has_matched)
            client_note(probing_client, buffer_text(&note));
        buffer_free(&note);
    }
    return may_load;
}
