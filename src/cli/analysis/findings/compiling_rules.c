/* The rule about a program that keeps the JIT busy long after it has started. */
#include "cli/analysis/findings/rules.h"
#include "cli/analysis/own_weights.h"
#include "shared/base/clock.h"

/*
 * Marks the nodes in which the JIT compiles for a method that has it do so for `enough` time. At
 * start-up each method needs only its few callees compiled. The caller frees the result.
 */
static bool *nodes_compiling(const struct profile *profile, uint64_t enough)
{
    size_t count = arrlenu(profile->nodes);
    uint32_t *callers = xcalloc(count, sizeof(*callers)); /* of the JIT: a frame, plus one */
    uint64_t *weights = xcalloc(arrlenu(profile->frames) + 1, sizeof(*weights));
    for (uint32_t i = 1; i < count; i++) {
        struct profile_node node = profile->nodes[i];
        if (frame_is_runtime_work(&profile->frames[node.frame], RUNTIME_WORK_JIT) &&
            node.parent != PROFILE_ROOT)
            callers[i] = profile->nodes[node.parent].frame + 1;
        else if (!frame_is_runtime_work(&profile->frames[node.frame], RUNTIME_WORK_INSTRUMENTATION))
            callers[i] = callers[node.parent];
        weights[callers[i]] += node.self;
    }
    bool *marked = xcalloc(count, sizeof(*marked));
    for (uint32_t i = 1; i < count; i++)
        marked[i] = callers[i] && weights[callers[i]] >= enough;
    free(weights);
    free(callers);
    return marked;
}

static bool goes_on_to_the_end(const struct evidence *evidence, struct frame_weight method)
{
    struct selection late = evidence->selection;
    late.times.from += evidence->length / 2;
    struct view view;
    view_build(&view, &cpu_view, evidence->recording, &late);
    bool *nodes = nodes_compiling(&view.profile, 1);
    struct own_weight *methods = own_weights_of(&view.profile, nodes);
    bool goes_on = false;
    for (size_t i = 0; i < arrlenu(methods); i++)
        goes_on |= strcmp(methods[i].method.frame->label, method.frame->label) == 0 &&
                   methods[i].method.weight >= method.weight / 4;
    arrfree(methods);
    free(nodes);
    view_free(&view);
    return goes_on;
}

static const char *remedy_for(const struct profile_frame *call)
{
    struct span name = span_of_string(call ? call->is.name : "");
    if (span_starts_with(name, "System.Text.RegularExpressions."))
        return "Create the Regex once and keep it, or use [GeneratedRegex].";
    if (span_starts_with(name, "System.Linq.Expressions."))
        return "Compile the expression once, and keep the delegate.";
    if (span_starts_with(name, "System.Text.Json."))
        return "Create the JsonSerializerOptions once, and keep them.";
    return "Keep what is compiled there, and use it again.";
}

void find_steady_compiling(struct evidence *evidence)
{
    const struct view *view = evidence_view(evidence, &cpu_view);
    if (!view)
        return;
    uint64_t total = profile_total(&view->profile);
    bool *nodes = nodes_compiling(&view->profile, 200 * NS_PER_MS);
    struct own_weight *methods = own_weights_of(&view->profile, nodes);
    struct frame_weight method = methods ? methods->method : (struct frame_weight){0};
    if (method.weight >= 400 * NS_PER_MS && method.weight >= total / 10 &&
        goes_on_to_the_end(evidence, method)) {
        struct buffer text = {0};
        buffer_add_format(&text, "%s has the JIT compile new code again and again",
                          method.frame->label);
        if (methods->call.weight > method.weight / 2)
            buffer_add_format(&text, ", through %s", methods->call.frame->label);
        buffer_add_format(&text, ". That takes %s of the CPU time (%s of %s). %s",
                          format_share(method.weight, total).text,
                          format_duration(method.weight).text, format_duration(total).text,
                          remedy_for(methods->call.frame));
        const char *route = add_route_of_heaviest(
            &text, &view->profile, (struct heaviest_site){method.frame, method.weight, total},
            nodes, "the compiling");
        evidence_report(evidence, (struct finding){"steady_compiling", view->name,
                                                   (char *)method.frame->label, buffer_take(&text),
                                                   (char *)route});
    }
    arrfree(methods);
    free(nodes);
}
