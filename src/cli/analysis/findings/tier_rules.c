/* Rules about hot code that runs unoptimised. */
#include "cli/analysis/authors.h"
#include "cli/analysis/findings/rules.h"
#include "shared/base/clock.h"
#include "shared/base/path.h"

/* The samples in which one compiled body was the innermost method. */
struct body_use {
    uint64_t weight;
    uint64_t first_time;
    uint64_t last_time;
};

struct process_use {
    const struct recorded_process *process;
    struct body_use *bodies; /* by the id of their code */
    uint64_t total;
};

static struct process_use measure(const struct evidence *evidence,
                                  const struct recorded_process *process)
{
    struct process_use use = {process, xcalloc(arrlenu(process->code) + 1, sizeof(*use.bodies)), 0};
    uint32_t *innermost = xcalloc(arrlenu(process->nodes) + 1, sizeof(*innermost));
    bool *is_counting = xcalloc(arrlenu(process->nodes) + 1, sizeof(*is_counting));
    for (uint32_t id = 1; id <= arrlenu(process->nodes); id++) {
        struct recorded_node node = process->nodes[id - 1];
        const struct recorded_code *code = &process->code[node.code - 1];
        /* Native code costs as much in any tier, except for the counting that a low tier does. */
        if (code->kind == CODE_RUNTIME_WORK)
            is_counting[id] = node.offset == RUNTIME_WORK_INSTRUMENTATION;
        is_counting[id] |= is_counting[node.parent];
        if (recorded_code_is_method(code))
            innermost[id] = node.code;
        else if (is_counting[id] || code->kind == CODE_STUB)
            innermost[id] = innermost[node.parent];
    }
    for (size_t i = 0; i < arrlenu(process->cpu.samples); i++) {
        struct recorded_sample sample = process->cpu.samples[i];
        if (!time_filter_has(&evidence->selection.times,
                             recording_elapsed(evidence->recording, sample.time)))
            continue;
        struct body_use *body = &use.bodies[innermost[sample.node]];
        body->first_time = body->weight ? body->first_time : sample.time;
        body->last_time = sample.time;
        body->weight += sample.periods * process->cpu.period;
        use.total += sample.periods * process->cpu.period;
    }
    free(innermost);
    free(is_counting);
    return use;
}

static bool is_in_debug_build(const struct recorded_process *process,
                              const struct recorded_code *code)
{
    return code->module && (process->modules[code->module - 1].flags & MODULE_IS_DEBUG_BUILD);
}

static void report(struct evidence *evidence, const char *rule, const char *method,
                   struct buffer *text)
{
    const struct view *view = evidence_view(evidence, &cpu_view);
    const char *route = add_route_of_caller(text, view, method, "the method's time");
    evidence_report(evidence, (struct finding){rule, view->name, (char *)method, buffer_take(text),
                                               (char *)route});
}

static bool report_debug_build(struct evidence *evidence, const struct process_use *use)
{
    const struct recorded_process *process = use->process;
    uint32_t heaviest = 0;
    uint64_t weight = 0;
    for (uint32_t id = 1; id <= arrlenu(process->code); id++) {
        if (!is_in_debug_build(process, &process->code[id - 1]))
            continue;
        weight += use->bodies[id].weight;
        if (!heaviest || use->bodies[id].weight > use->bodies[heaviest].weight)
            heaviest = id;
    }
    if (weight < 200 * NS_PER_MS || weight < use->total / 20)
        return false;
    const struct recorded_code *code = &process->code[heaviest - 1];
    struct buffer text = {0};
    buffer_add_format(
        &text,
        "%s is a Debug build, which the JIT never optimises. Such code takes %s of the "
        "CPU time, and %s most of all. Publish with `-c Release`.",
        path_base(process->modules[code->module - 1].path), format_share(weight, use->total).text,
        code->name);
    report(evidence, "debug_build", code->name, &text);
    return true;
}

/* Code that is still warming up is followed by a better body of the same method. */
static bool has_moved_on(const struct process_use *use, uint32_t slow)
{
    const struct recorded_code *all = use->process->code;
    for (uint32_t id = 1; id <= arrlenu(all); id++) {
        bool is_better = all[id - 1].tier == TIER_OPTIMISED || all[id - 1].kind == CODE_INLINED;
        if (is_better && use->bodies[id].last_time > use->bodies[slow].last_time &&
            strcmp(all[id - 1].name, all[slow - 1].name) == 0)
            return true;
    }
    return false;
}

static bool report_low_tier(struct evidence *evidence, const struct process_use *use)
{
    const struct recorded_process *process = use->process;
    for (uint32_t id = 1; id <= arrlenu(process->code); id++) {
        const struct recorded_code *code = &process->code[id - 1];
        struct body_use body = use->bodies[id];
        if ((code->tier != TIER_UNOPTIMISED && code->tier != TIER_INSTRUMENTED) ||
            is_in_debug_build(process, code) || body.weight < use->total / 5 ||
            body.weight < 500 * NS_PER_MS || body.last_time < body.first_time + NS_PER_S ||
            author_of(process, code, &evidence->selection) != AUTHOR_USER || has_moved_on(use, id))
            continue;
        struct buffer text = {0};
        buffer_add_format(
            &text,
            "%s is stuck in %s code, and takes %s of the CPU time (%s of %s). Set "
            "TieredCompilationQuickJitForLoops to false in the project%s.",
            code->name,
            code->tier == TIER_INSTRUMENTED ? "unoptimised, instrumented" : "unoptimised",
            format_share(body.weight, use->total).text, format_duration(body.weight).text,
            format_duration(use->total).text,
            code->tier == TIER_INSTRUMENTED ? ", so that the JIT optimises loops at once"
                                            : ", and remove any NoOptimization from the method");
        report(evidence, "low_tier", code->name, &text);
        return true;
    }
    return false;
}

void find_unoptimised_code(struct evidence *evidence)
{
    bool has_debug_build = false;
    bool has_low_tier = false;
    for (size_t i = 0; i < arrlenu(evidence->recording->processes); i++) {
        const struct recorded_process *process = &evidence->recording->processes[i];
        if (!process->cpu.samples || !selection_has_process(&evidence->selection, process))
            continue;
        struct process_use use = measure(evidence, process);
        has_debug_build = has_debug_build || report_debug_build(evidence, &use);
        has_low_tier = has_low_tier || report_low_tier(evidence, &use);
        free(use.bodies);
    }
}
