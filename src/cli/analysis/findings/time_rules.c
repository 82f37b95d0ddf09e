/* Rules about where the time goes, and about recordings that have too little data to say. */
#include "cli/analysis/findings/rules.h"
#include "cli/analysis/own_weights.h"
#include "cli/analysis/waits.h"
#include "shared/base/clock.h"
#include "shared/naming/spelling.h"

enum { ENOUGH_SAMPLES = 100 };

static bool has_lost_any(const struct recording *recording)
{
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        const struct recorded_process *process = &recording->processes[i];
        if (process->trace_lost || process->trace_may_have_lost || process->events.lost ||
            process->cpu.periods_lost || process->wall.periods_lost)
            return true;
    }
    return false;
}

void find_loss(struct evidence *evidence)
{
    for (size_t i = 0; view_types[i] && has_lost_any(evidence->recording); i++) {
        const struct view *view =
            view_types[i] == &heap_view ? NULL : evidence_view(evidence, view_types[i]);
        if (!view || (view->lost_samples <= view->samples / 100 && !view->may_have_lost))
            continue;
        const char *thing = view->tables ? "event" : "sample";
        char *loss = view->lost_samples
                         ? xformat("At least %s %s%s lost", format_count(view->lost_samples).text,
                                   thing, view->lost_samples == 1 ? " was" : "s were")
                         : xformat("An unknown number of %ss may have been lost", thing);
        evidence_report(
            evidence,
            (struct finding){"lost", view->name, NULL,
                             xformat("%s, beside %s kept in the %s view, so figures may "
                                     "be too low. Record fewer things, or at a lower rate.",
                                     loss, format_count(view->samples).text, view->name),
                             NULL});
        free(loss);
        return;
    }
}

void find_too_few(struct evidence *evidence)
{
    const struct view *view = evidence_view(evidence, &cpu_view);
    view = view ? view : evidence_view(evidence, &wall_view);
    if (!view || view->samples >= ENOUGH_SAMPLES || evidence->findings)
        return;
    evidence_report(
        evidence,
        (struct finding){
            "too_few_samples", view->name, NULL,
            xformat("%s sample%s too few to judge where the time goes. Record for longer%s.",
                    format_count(view->samples).text, view->samples == 1 ? " is" : "s are",
                    view->type == &cpu_view ? ", or with --wall if the process mostly waits" : ""),
            NULL});
}

/*
 * Marks each node whose frame's name starts with `prefix`, and all nodes below it. If `within` is
 * given, the matching node must be marked there. The caller frees the result.
 */
static bool *nodes_under(const struct profile *profile, const char *prefix, const bool *within)
{
    bool *under = xcalloc(arrlenu(profile->nodes), sizeof(*under));
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++)
        under[i] = under[profile->nodes[i].parent] ||
                   ((!within || within[i]) &&
                    span_starts_with(span_of_string(profile_frame_of(profile, i)->label), prefix));
    return under;
}

/*
 * Names the application's method that mostly calls the site, where there is one. If `nodes` is
 * given, only the nodes marked there count.
 */
static void add_caller(const struct profile *profile, const bool *nodes, struct heaviest_site site,
                       struct buffer *out)
{
    uint32_t *sites = profile_sites(profile);
    uint64_t *as_caller = xcalloc(arrlenu(profile->frames), sizeof(uint64_t));
    uint32_t *callers = xcalloc(arrlenu(profile->nodes), sizeof(uint32_t));
    uint32_t own = (uint32_t)(site.frame - profile->frames);
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        struct profile_node node = profile->nodes[i];
        if (sites[i] != own)
            continue;
        callers[i] = node.parent == PROFILE_ROOT ? own
                     : sites[node.parent] == own ? callers[node.parent]
                                                 : sites[node.parent];
        as_caller[callers[i]] += !nodes || nodes[i] ? node.self : 0;
    }
    for (uint32_t i = 0; i < arrlenu(profile->frames); i++) {
        if (i != own && as_caller[i] > site.weight / 2 &&
            frame_is_applications(&profile->frames[i]) &&
            !strstr(profile->frames[i].label, INVOKER))
            buffer_add_format(out, ", called from %s", profile->frames[i].label);
    }
    free(callers);
    free(as_caller);
    free(sites);
}

static const char *cause_of_work(const char *frame)
{
    static const char *const causes[RUNTIME_WORK_KINDS_END] = {
        [RUNTIME_WORK_GC] = "garbage collection; --alloc --gc shows what causes it",
        [RUNTIME_WORK_JIT] = "the JIT's work",
        [RUNTIME_WORK_ALLOCATION] = "allocating objects; --alloc shows which",
        [RUNTIME_WORK_EXCEPTIONS] = "throwing exceptions; --exceptions shows which",
        [RUNTIME_WORK_TYPE_LOADING] = "loading types, or reflection",
        [RUNTIME_WORK_WAITING] = "spinning, or taking locks; --locks shows which",
    };
    for (uint32_t work = 0; work < RUNTIME_WORK_KINDS_END; work++) {
        if (strcmp(frame, runtime_work_name(work)) == 0)
            return causes[work];
    }
    return NULL;
}

/* Names the library call and the runtime's work that have much of the site's weight. */
static void add_causes(const struct profile *profile, const bool *nodes, struct heaviest_site site,
                       struct buffer *out)
{
    struct own_weight *methods = own_weights_of(profile, nodes);
    if (methods && methods->method.frame == site.frame) {
        struct frame_weight work = methods->work;
        if (methods->call.weight > site.weight / 2)
            buffer_add_format(out, " Most of that is in %s.", methods->call.frame->label);
        if (work.weight > site.weight / 3 && cause_of_work(work.frame->label))
            buffer_add_format(out, " %s of its time is %s.",
                              format_whole_share(work.weight, site.weight).text,
                              cause_of_work(work.frame->label));
    }
    arrfree(methods);
}

static bool is_already_explained(const struct evidence *evidence, const struct view *view,
                                 const char *method)
{
    for (size_t i = 0; i < arrlenu(evidence->findings); i++) {
        const struct finding *earlier = &evidence->findings[i];
        if (strcmp(earlier->view, view->name) == 0 && strcmp(earlier->method, method) == 0)
            return true;
    }
    return false;
}

/* Pool threads spin for a moment before they sleep, which is much of a quiet service's time. */
static bool is_pools_spinning(const struct profile *profile, const bool *running,
                              struct heaviest_site site)
{
    bool *spinning = nodes_under(profile, "System.Threading.LowLevelLifoSemaphore.", running);
    struct heaviest_site there = heaviest_site(profile, spinning);
    free(spinning);
    return there.frame == site.frame && there.weight > site.weight / 2;
}

/* The JIT's own thread is busy for a while in any program that warms up. */
static bool is_background_compiling(struct heaviest_site site)
{
    return frame_is_runtime_work(site.frame, RUNTIME_WORK_JIT);
}

void find_hot_path(struct evidence *evidence)
{
    const struct view *cpu = evidence_view(evidence, &cpu_view);
    const struct view *view = cpu ? cpu : evidence_view(evidence, &wall_view);
    if (!view || !view->samples)
        return;
    bool is_traced = view->processes->process->is_from_trace;
    bool *running =
        cpu ? NULL : nodes_under(&view->profile, is_traced ? "[managed code]" : "[running]", NULL);
    struct heaviest_site site = heaviest_site(&view->profile, running);
    double samples =
        (double)view->samples * (double)site.of / (double)profile_total(&view->profile);
    if (!site.frame || samples < ENOUGH_SAMPLES || site.weight < site.of / 5 * 2 ||
        site.frame->is.kind == FRAME_MARKER || is_pools_spinning(&view->profile, running, site) ||
        is_background_compiling(site) || is_already_explained(evidence, view, site.frame->label)) {
        free(running);
        return;
    }
    struct buffer text = {0};
    buffer_add_format(&text, "%s takes %s of the %s (%s of %s)", site.frame->label,
                      format_share(site.weight, site.of).text,
                      cpu         ? "CPU time"
                      : is_traced ? "time in managed code"
                                  : "time that threads ran",
                      format_duration(site.weight).text, format_duration(site.of).text);
    add_caller(&view->profile, running, site, &text);
    buffer_add_text(&text, ".");
    add_causes(&view->profile, running, site, &text);
    const char *route =
        add_route_of_heaviest(&text, &view->profile, site, running, "the method's time");
    free(running);
    evidence_report(evidence, (struct finding){"hot_path", view->name, (char *)site.frame->label,
                                               buffer_take(&text), (char *)route});
}

void find_contention(struct evidence *evidence)
{
    const struct view *view = evidence_view(evidence, &locks_view);
    uint64_t waited = view ? cell_number(view, "totals", 0, "contention_ns") : 0;
    if (waited < 100 * NS_PER_MS || waited < evidence->length / 10)
        return;
    size_t row = 0;
    while (row + 1 < row_count(view, "waits") &&
           strcmp(cell_text(view, "waits", row, "kind"), "Monitor") != 0 &&
           strcmp(cell_text(view, "waits", row, "kind"), "Lock") != 0)
        row++;
    const char *method = cell_text(view, "waits", row, "method");
    const char *type = cell_text(view, "waits", row, "type");
    struct buffer text = {0};
    buffer_add_format(&text, "A lock is contended: threads waited %s for locks in %s.",
                      format_duration(waited).text, format_duration(evidence->length).text);
    if (is_known_name(method) || *type) {
        buffer_add_format(&text, " %s of that was",
                          format_share(cell_number(view, "waits", row, "time_ns"), waited).text);
        add_if_known(&text, " in ", method);
        add_if_known(&text, is_known_name(method) ? ", for a lock on " : " for a lock on ", type);
        buffer_add_text(&text, ".");
    }
    const char *route = add_route_of_site(&text, view, method, NULL, "the waiting there");
    evidence_report(evidence, (struct finding){"contended_lock", view->name, (char *)method,
                                               buffer_take(&text), (char *)route});
}

/* Marks the nodes in which a thread is blocked on a task. The caller frees the result. */
static bool *nodes_blocked(const struct profile *profile, const bool *within)
{
    bool *blocked = xcalloc(arrlenu(profile->nodes), sizeof(*blocked));
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        const struct profile_frame *frame = profile_frame_of(profile, i);
        bool runs_task = frame_is_applications(frame) || strstr(frame->label, "Task.Execute");
        blocked[i] = (blocked[profile->nodes[i].parent] && !runs_task) ||
                     ((!within || within[i]) && is_task_wait(frame->label));
    }
    return blocked;
}

static bool is_long_blockage(const struct evidence *evidence, struct heaviest_site site)
{
    return site.frame && site.of >= 200 * NS_PER_MS && site.of >= evidence->length / 4;
}

static bool report_blocked_pool(struct evidence *evidence, const struct view *view)
{
    bool *pooled =
        nodes_under(&view->profile, "System.Threading.PortableThreadPool.WorkerThread.", NULL);
    bool *blocked = nodes_blocked(&view->profile, pooled);
    struct heaviest_site site = heaviest_site(&view->profile, blocked);
    bool is_found = is_long_blockage(evidence, site);
    if (is_found) {
        struct buffer text = {0};
        buffer_add_format(
            &text,
            "Thread-pool threads were blocked on tasks for %s in %s, which can starve "
            "the pool. %s of that was in %s: await the task there.",
            format_duration(site.of).text, format_duration(evidence->length).text,
            format_share(site.weight, site.of).text, site.frame->label);
        const char *route =
            add_route_of_heaviest(&text, &view->profile, site, blocked, "the blocking there");
        evidence_report(evidence,
                        (struct finding){"blocked_pool", view->name, (char *)site.frame->label,
                                         buffer_take(&text), (char *)route});
    }
    free(pooled);
    free(blocked);
    return is_found;
}

/*
 * The locks view has waits for tasks only since .NET 9, so we also try the wall view, which has
 * them on every runtime. Only a physical stack shows whether its thread is the pool's, and we build
 * those only if threads of any kind were blocked for long enough.
 */
void find_blocked_pool(struct evidence *evidence)
{
    const struct view_type *const types[] = {&locks_view, &wall_view};
    struct selection physical = evidence->selection;
    physical.is_physical = true;
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(types) && !is_found; i++) {
        const struct view *logical = evidence_view(evidence, types[i]);
        if (!logical)
            continue;
        bool *blocked = nodes_blocked(&logical->profile, NULL);
        if (is_long_blockage(evidence, heaviest_site(&logical->profile, blocked))) {
            struct view view;
            view_build(&view, types[i], evidence->recording, &physical);
            is_found = report_blocked_pool(evidence, &view);
            view_free(&view);
        }
        free(blocked);
    }
}

void find_storm(struct evidence *evidence)
{
    const struct view *view = evidence_view(evidence, &exceptions_view);
    uint64_t thrown = view ? cell_number(view, "totals", 0, "thrown") : 0;
    if (thrown < 500 || thrown < evidence->length / (10 * NS_PER_MS))
        return;
    const char *method = cell_text(view, "sites", 0, "method");
    struct buffer text = {0};
    buffer_add_format(&text,
                      "There is a storm of exceptions: %s were thrown in %s. %s of them are %s",
                      format_count(thrown).text, format_duration(evidence->length).text,
                      format_share(cell_number(view, "sites", 0, "thrown"), thrown).text,
                      cell_text(view, "sites", 0, "type"));
    add_if_known(&text, " from ", method);
    buffer_add_text(&text, ".");
    const char *route =
        add_route_of_site(&text, view, method, cell_text(view, "sites", 0, "type"), "those");
    evidence_report(evidence, (struct finding){"exception_storm", view->name, (char *)method,
                                               buffer_take(&text), (char *)route});
}

void find_slow_start_up(struct evidence *evidence)
{
    const uint64_t longest = 2 * NS_PER_S;
    const struct view *whole = evidence_view(evidence, &jit_view);
    const struct time_filter *times = &evidence->selection.times;
    if (!whole || view_was_attached(whole) || times->from || times->spans)
        return;
    struct selection start = evidence->selection;
    start.times.to = evidence->length < longest ? evidence->length : longest;
    struct view view;
    view_build(&view, &jit_view, evidence->recording, &start);
    /* The runtime compiles tier 1 on a background thread, so that does not delay start-up. */
    uint64_t time = 0;
    uint64_t count = 0;
    for (size_t row = 0; row < row_count(&view, "tiers"); row++) {
        bool holds_up = !strstr(cell_text(&view, "tiers", row, "tier"), "tier 1");
        time += holds_up ? cell_number(&view, "tiers", row, "time_ns") : 0;
        count += holds_up ? cell_number(&view, "tiers", row, "compilations") : 0;
    }
    const char *method = cell_text(&view, "methods", 0, "method");
    if (time >= 200 * NS_PER_MS && time >= start.times.to / 10 * 3)
        evidence_report(
            evidence,
            (struct finding){
                "slow_start_up", view.name, (char *)method,
                xformat(
                    "Start-up is dominated by the JIT: compiling %s methods took %s of the first "
                    "%s, and %s took longest. Publishing with ReadyToRun would spare much of it.",
                    format_count(count).text, format_duration(time).text,
                    format_duration(start.times.to).text, method),
                NULL});
    view_free(&view);
}
