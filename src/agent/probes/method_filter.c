#include "agent/probes/method_filter.h"

#include "agent/core/session_state.h"
#include "agent/naming/names.h"
#include "shared/image/state_machine.h"

/* Sets *is_exact if a pattern without a wildcard matches the method. */
static bool is_wanted(struct method_filter *filter, const struct metadata *metadata,
                      mdMethodDef method, const char *name, bool *is_exact)
{
    bool included = false;
    bool excluded = false;
    for (struct filter_rule *rule = filter->rules; rule < filter->rules + filter->rule_count;
         rule++) {
        if (method_pattern_matches(&rule->pattern, metadata, method, name)) {
            rule->has_matched = true;
            *(rule->excludes ? &excluded : &included) = true;
            *is_exact |= !strchr(buffer_text(&rule->pattern.name), '*');
        }
    }
    return included && !excluded;
}

/* A probe in such a method would call itself, or be skipped where the JIT uses an intrinsic. */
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

/* Returns the method in the source code that this one was generated from, or zero. */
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

static bool any_may_match(const struct method_filter *filter, const struct metadata *metadata,
                          mdMethodDef method)
{
    for (size_t i = 0; i < filter->rule_count; i++) {
        if (method_pattern_may_match(&filter->rules[i].pattern, metadata, method))
            return true;
    }
    return false;
}

bool method_filter_selects(struct method_filter *filter, const struct module *module,
                           mdMethodDef method, struct buffer *name)
{
    const struct metadata *metadata = &module->metadata;
    buffer_truncate(name, 0);
    if (token_row(method) == 0 || token_row(method) > metadata->tables[TABLE_METHOD_DEF].count ||
        !any_may_match(filter, metadata, method))
        return false;
    mdMethodDef written = as_written(metadata, method);
    bool is_exact = false;
    if (written)
        name_definition(module, written, name);
    if (!written || !is_wanted(filter, metadata, written, buffer_text(name), &is_exact))
        return false;

    struct metadata_method body = metadata_method(metadata, method);
    /* Wildcards always match some methods without a body, so only an exact name earns a note. */
    if (!body.address && is_exact)
        refusals_add(filter->refusals, module, method,
                     "it has no IL, being abstract or external. Name a method that implements it");
    else if (body.address && is_part_of_runtime(metadata, method))
        refusals_add(filter->refusals, module, method, "it is part of the runtime's own machinery");
    else
        return body.address && !refusals_have(filter->refusals, module, method);
    return false;
}

bool method_filter_parse(struct method_filter *filter, struct span patterns,
                         struct refusals *refusals)
{
    filter->refusals = refusals;
    buffer_add_span(&filter->text, patterns);
    struct cursor c = cursor_over(buffer_span(&filter->text));
    bool sound = !filter->text.failed;
    for (; cursor_more(&c) && filter->rule_count < MAX_CALL_PATTERNS; filter->rule_count++) {
        struct filter_rule *rule = &filter->rules[filter->rule_count];
        rule->text = (const char *)c.at;
        cursor_string(&c);
        rule->excludes = *rule->text == '!';
        sound &= method_pattern_parse(&rule->pattern, rule->text + rule->excludes);
    }
    return sound;
}

void method_filter_free(struct method_filter *filter)
{
    for (size_t i = 0; i < filter->rule_count; i++)
        method_pattern_free(&filter->rules[i].pattern);
    buffer_free(&filter->text);
}

static void search_module(struct module *module, void *misses)
{
    /* This can be the last task before an exit, and takes a while on a busy machine. */
    session_hold_exit();
    method_misses_search(misses, &module->metadata);
}

bool method_filter_note_unmatched(struct method_filter *filter, struct client *client,
                                  const char *suffix)
{
    bool may_load = false;
    for (struct filter_rule *rule = filter->rules; rule < filter->rules + filter->rule_count;
         rule++) {
        if (rule->has_matched || rule->excludes)
            continue;
        /* With hooks, the filter has seen only the methods that ran, so search them all. */
        struct method_misses misses = {.pattern = &rule->pattern};
        modules_each(search_module, &misses);
        rule->has_matched |= misses.has_matched;
        struct buffer note = {0};
        buffer_add_format(&note, "No loaded method matches `%s`.", rule->text);
        method_misses_advise(&misses, &note);
        may_load |= !misses.is_mistaken;
        buffer_add_text(&note, misses.is_mistaken ? "" : suffix);
        if (!rule->has_matched)
            client_note(client, buffer_text(&note));
        buffer_free(&note);
    }
    return may_load;
}
