#include "cli/analysis/regression_runs.h"

#include "cli/analysis/sampling_error.h"
#include "cli/analysis/stack_links.h"
#include "cli/support/memory.h"

#include <math.h>

/*
 * Returns a weight with its sampling variance. The CPU and wall samplers take one sample in each
 * period, so each thread's total is right to within a sample and only its split among methods is
 * random. If the order of samples is known, that variance is at most `bound` samples. Allocations
 * are sampled independently of each other. A collection is charged to whichever method happens to
 * allocate at the time. The other views count every event, and have no sampling error.
 */
static struct estimate estimate_of(const struct view *view, uint64_t amount, double bound)
{
    const struct view_type *type = view->type;
    double weight = (double)amount;
    double total = (double)profile_total(&view->profile);
    double each = view->samples ? total / (double)view->samples : 0;
    if (type == &alloc_view || type == &live_view || type == &native_alloc_view ||
        type == &native_live_view)
        return (struct estimate){weight, weight * each};
    if (type == &gc_view && total > 0)
        return (struct estimate){weight, weight * (1 - weight / total)};
    if ((type != &cpu_view && type != &wall_view) || total == 0)
        return (struct estimate){weight, 0};
    double share = weight / total;
    double variance = weight * each * (1 - share);
    if (view->profile.timeline && bound * each * each < variance)
        variance = bound * each * each;
    variance += each * each * (1 + share * (double)arrlenu(view->threads) / 4);
    return (struct estimate){weight, variance};
}

static char *call_key(const char *caller, const char *callee)
{
    /* The names are valid UTF-8, so neither has this byte. */
    return xformat("%s\xff%s", caller, callee);
}

static void add_calls(struct regression_run *run, const struct profile *profile,
                      const uint32_t *sites)
{
    struct idmap seen = {0};
    for (size_t i = 1; i < arrlenu(profile->nodes); i++) {
        uint32_t parent = profile->nodes[i].parent;
        uint64_t pair = idmap_pair(sites[parent], sites[i]);
        if (parent == PROFILE_ROOT || sites[parent] == sites[i] || idmap_get(&seen, pair))
            continue;
        must(idmap_put(&seen, pair, 1));
        const struct profile_frame *caller = &profile->frames[sites[parent]];
        const struct profile_frame *callee = &profile->frames[sites[i]];
        if (!frame_is_applications(caller) || !frame_is_applications(callee))
            continue;
        char *key = call_key(caller->label, callee->label);
        shput(run->calls, key, true);
        free(key);
    }
    idmap_free(&seen);
}

static void add_methods(struct regression_run *run, const struct view *view)
{
    const struct profile *profile = &view->profile;
    uint32_t *sites = profile_sites(profile);
    struct sampling_errors errors = sampling_errors_of(profile, sites);
    uint64_t *own = xcalloc(arrlenu(profile->frames), sizeof(*own));
    for (size_t i = 1; i < arrlenu(profile->nodes); i++)
        own[sites[i]] += profile->nodes[i].self;
    for (size_t i = 0; i < arrlenu(profile->frames); i++) {
        const struct profile_frame *frame = &profile->frames[i];
        /* The marker is no method, so its weight counts only towards the total. */
        if (strcmp(frame->label, CALLER_UNKNOWN) == 0)
            continue;
        bool is_applications = frame_is_applications(frame);
        struct run_method method = {
            estimate_of(view, own[i], errors.own[i]),
            estimate_of(view, frame->total, errors.total[i]), (double)frame->self, is_applications,
            !is_applications && frame->is.kind != FRAME_TYPE && frame->is.kind != FRAME_GROUP &&
                frame->is.kind != FRAME_ROUTE};
        shput(run->methods, frame->label, method);
    }
    add_calls(run, profile, sites);
    free(errors.own);
    free(errors.total);
    free(own);
    free(sites);
}

static void add_load(struct regression_run *run, const struct view *view)
{
    double ran = 0;
    double queued = 0;
    double cpu = 0;
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        const struct recorded_process *process = view->processes[i].process;
        for (size_t n = 0; n < arrlenu(process->events.aggregates); n++) {
            const struct recorded_aggregate *aggregate = &process->events.aggregates[n];
            ran += aggregate->kind == AGGREGATE_RUN_QUEUE ? (double)aggregate->count : 0;
            queued += aggregate->kind == AGGREGATE_RUN_QUEUE ? (double)aggregate->amount : 0;
        }
        cpu += (double)process->last.cpu - (double)process->first.cpu;
    }
    double length = (double)recording_length(view->recording, &(struct time_filter){0});
    double slowdown = ran > 0 ? 1 + queued / ran : 1;
    /* The JIT's background thread alone does not make a program parallel. */
    run->is_parallel = cpu * slowdown > length * (ran > 0 ? 1.8 : 1.3);
    /*
     * A program that mostly sleeps is delayed only by the time that it spent waiting for a
     * processor.
     */
    double unhindered = length - (slowdown - 1) * fmax(cpu, ran);
    if (ran > 0)
        run->slowdown = unhindered * slowdown > length ? length / unhindered : slowdown;
}

/*
 * Leaves out recompilations of hot code, because their number depends on how long the run took by
 * the clock.
 */
static double count_first_compilations(const struct table *tiers)
{
    double count = 0;
    for (size_t row = 0; row < arrlenu(tiers->rows); row++) {
        const char *tier = table_cell(tiers, row, "tier")->text;
        if (!strstr(tier, "tier 1") && !strstr(tier, "instrumented") && !strstr(tier, "on-stack"))
            count += (double)table_cell(tiers, row, "compilations")->number;
    }
    return count;
}

struct regression_run regression_run_of(const struct view_type *type,
                                        const struct recording *recording,
                                        struct selection selection)
{
    bool has_order = type == &cpu_view;
    for (size_t i = 0; i < arrlenu(recording->processes); i++)
        has_order &= !recording->processes[i].is_from_trace;
    selection.times.slice = has_order ? EXACT_TIMES : 0;
    struct view view;
    view_build(&view, type, recording, &selection);
    struct regression_run run = {.type = type,
                                 .unit = view.unit,
                                 .total = estimate_of(&view, profile_total(&view.profile), 0),
                                 .length = (double)view.length};
    if (type == &jit_view)
        run.first_compilations = count_first_compilations(view_table(&view, "tiers"));
    sh_new_arena(run.methods);
    sh_new_arena(run.calls);
    add_methods(&run, &view);
    add_load(&run, &view);
    view_free(&view);
    return run;
}

void regression_run_free(struct regression_run *run)
{
    shfree(run->methods);
    shfree(run->calls);
}

static void scale(struct estimate *estimate, double factor)
{
    estimate->weight *= factor;
    estimate->variance *= factor * factor;
}

void regression_run_scale(struct regression_run *run, double length)
{
    double factor = run->length > 0 ? length / run->length : 1;
    scale(&run->total, factor);
    for (size_t i = 0; i < shlenu(run->methods); i++) {
        scale(&run->methods[i].value.own, factor);
        scale(&run->methods[i].value.total, factor);
        run->methods[i].value.self *= factor;
    }
    run->first_compilations *= factor;
    run->length = length;
}

struct run_method regression_run_method(struct regression_run *run, const char *name)
{
    return shget(run->methods, name);
}

bool regression_run_has_call(struct regression_run *run, const char *caller, const char *callee)
{
    char *key = call_key(caller, callee);
    bool has = shget(run->calls, key);
    free(key);
    return has;
}
