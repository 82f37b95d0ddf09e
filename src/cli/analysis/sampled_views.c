/* The CPU and wall-clock views. */
#include "cli/analysis/idle_waits.h"
#include "cli/analysis/route_mapper.h"
#include "cli/analysis/runtime_shares.h"
#include "cli/analysis/stack_mapper.h"
#include "cli/analysis/view.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/format/agent_protocol.h"

#include <inttypes.h>

/* Sums over the selected processes, before any other filter. */
struct totals {
    uint64_t samples;
    uint64_t sampled;
    uint64_t running;
    uint64_t lost;
    uint64_t used_before_agent;
    uint64_t used_since;
    uint64_t selected;
    uint64_t idle;
    uint64_t idle_samples;
    uint64_t idle_threads;
    uint64_t period;
    uint64_t hz_asked;
    bool is_from_trace;
};

struct thread_totals {
    bool selected;
    bool was_idle;
    uint32_t roots[STATE_WAITING + 1];
    struct view_thread row;
};

static bool is_wall(const struct view *view)
{
    return view->type->descriptor == DESCRIPTOR_OF(wall);
}

/* The runtime's sampler knows only whether a thread is in managed code. */
static char *state_root(const struct recorded_process *process, enum thread_state state)
{
    if (process->is_from_trace)
        return xstrdup(state == STATE_RUNNING ? "[managed code]" : "[native code or waiting]");
    return xformat("[%s]", thread_state_name(state));
}

static struct thread_totals *prepare_threads(struct view *view, const struct selection *selection,
                                             const struct recorded_process *process)
{
    struct thread_totals *aggregates = xcalloc(arrlenu(process->threads), sizeof(*aggregates));
    for (size_t i = 0; i < arrlenu(process->threads); i++) {
        const struct recorded_thread *thread = &process->threads[i];
        aggregates[i].selected = selection_has_thread(selection, thread);
        aggregates[i].row = (struct view_thread){.process = process, .thread = thread};
        uint32_t root = view_thread_root(view, selection, thread);
        for (enum thread_state state = STATE_RUNNING; state <= STATE_WAITING; state++)
            aggregates[i].roots[state] =
                is_wall(view) ? view_add_root(view, root, state_root(process, state)) : root;
    }
    return aggregates;
}

struct sample_reader {
    struct view *view;
    const struct selection *selection;
    struct totals *totals;
    struct thread_totals *threads;
    struct stack_mapper mapper;
    struct route_mapper routes;
    struct idle_waits idle;
};

struct amount {
    uint64_t count;
    uint64_t time;
};

static void add(struct sample_reader *reader, const struct recorded_sample *sample,
                uint64_t elapsed, struct amount all, struct amount in_time)
{
    const struct selection *selection = reader->selection;
    struct thread_totals *thread = &reader->threads[sample->thread - 1];
    unsigned traits = reader->mapper.traits[sample->node];
    reader->totals->samples += all.count;
    reader->totals->sampled += all.time;
    reader->totals->running += sample->state == STATE_RUNNING ? all.time : 0;
    if (!thread->selected || (selection->hidden_states >> sample->state & 1) || !in_time.count ||
        !traits_pass(selection, traits) || !reader->routes.selected[sample->labels])
        return;
    uint64_t weight = selection->by_count ? in_time.count : in_time.time;
    if (idle_waits_have(&reader->idle, sample)) {
        reader->view->idle_weight += weight;
        reader->totals->idle += in_time.time;
        reader->totals->idle_samples += in_time.count;
        reader->totals->idle_threads += !thread->was_idle;
        thread->was_idle = true;
        return;
    }
    uint32_t root = route_mapper_root(&reader->routes, reader->view, thread->roots[sample->state],
                                      sample->labels);
    uint32_t node = stack_mapper_place(&reader->mapper, root, sample->node);
    if (node == PROFILE_ROOT)
        return;
    view_weigh(reader->view, &thread->row, node,
               route_mapper_request(&reader->routes, reader->view, sample->labels), elapsed,
               weight);
    thread->row.weight += weight;
    thread->row.running += sample->state == STATE_RUNNING ? weight : 0;
    reader->totals->selected += in_time.time;
    view_count(reader->view, traits, in_time.count);
}

/*
 * Of `count` samples that lie a period apart and end at `last`, returns how many are in the same
 * time slice as the last.
 */
static uint64_t count_in_slice(const struct view *view, uint64_t last, uint64_t period,
                               uint64_t count)
{
    if (view->slice <= EXACT_TIMES || last < view->slice ||
        last > recording_elapsed(view->recording, view->recording->end_time))
        return count;
    uint64_t within = last % view->slice / period + 1;
    return within < count ? within : count;
}

static void add_recorded(struct sample_reader *reader, const struct sample_series *series)
{
    enum { AHEAD = 16 };
    for (size_t i = 0; i < arrlenu(series->samples); i++) {
        if (view_excess_of(reader->view, reader->selection))
            return;
        if (i + AHEAD < arrlenu(series->samples))
            stack_mapper_expect(&reader->mapper, series->samples[i + AHEAD].node);
        const struct recorded_sample *sample = &series->samples[i];
        /*
         * A wall-clock entry stands for several equal samples. A CPU entry is a single sample,
         * which weighs several periods if it came late.
         */
        uint64_t count = is_wall(reader->view) ? sample->periods : 1;
        uint64_t each = is_wall(reader->view) ? series->period : sample->periods * series->period;
        for (uint64_t part, time = sample->time; count;
             count -= part, time -= part * series->period) {
            uint64_t last = recording_elapsed(reader->view->recording, time);
            part = count_in_slice(reader->view, last, series->period, count);
            uint64_t passed =
                time_filter_count(&reader->selection->times, last, series->period, part);
            add(reader, sample, last, (struct amount){part, part * each},
                (struct amount){passed, passed * each});
        }
    }
}

static void add_imported(struct sample_reader *reader, const struct recorded_aggregate *aggregates)
{
    for (size_t i = 0; i < arrlenu(aggregates); i++) {
        const struct recorded_aggregate *sum = &aggregates[i];
        if (sum->kind != (is_wall(reader->view) ? AGGREGATE_THREAD_TIME : AGGREGATE_CPU_TIME) ||
            !sum->thread)
            continue;
        struct amount all = {sum->count, sum->amount};
        uint64_t elapsed = recording_elapsed(reader->view->recording, sum->time);
        bool passes = time_filter_has(&reader->selection->times, elapsed);
        struct recorded_sample sample = {
            .thread = sum->thread, .node = sum->node, .state = (uint8_t)sum->detail};
        add(reader, &sample, elapsed, all, passes ? all : (struct amount){0});
    }
}

/* A user who picks threads or stacks wants all of those. If all are idle, we show the waits. */
static void find_idle_waits(struct sample_reader *reader, const struct sample_series *series)
{
    const struct selection *selection = reader->selection;
    if (!is_wall(reader->view) || !selection->sets_idle_aside || selection->with_idle ||
        selection->threads || selection->include)
        return;
    idle_waits_find(&reader->idle, &reader->mapper);
    for (size_t i = 0; i < arrlenu(series->samples); i++) {
        if (!idle_waits_have(&reader->idle, &series->samples[i]))
            return;
    }
    idle_waits_free(&reader->idle);
    reader->idle = (struct idle_waits){0};
}

static void add_samples(struct view *view, const struct selection *selection,
                        struct view_process *row, const struct sample_series *series,
                        struct totals *totals)
{
    const struct recorded_process *process = row->process;
    struct sample_reader reader = {.view = view,
                                   .selection = selection,
                                   .totals = totals,
                                   .threads = prepare_threads(view, selection, process)};
    stack_mapper_init(&reader.mapper, process, selection, &view->profile);
    route_mapper_init(&reader.routes, process, selection);
    find_idle_waits(&reader, series);
    add_recorded(&reader, series);
    add_imported(&reader, process->events.aggregates);
    for (size_t i = 0; i < arrlenu(process->threads); i++) {
        struct view_thread thread = reader.threads[i].row;
        thread.running = process->is_from_trace && is_wall(view) ? NOT_KNOWN : thread.running;
        row->weight += thread.weight;
        if (thread.weight)
            arrput(view->threads, thread);
    }
    stack_mapper_free(&reader.mapper);
    route_mapper_free(&reader.routes);
    idle_waits_free(&reader.idle);
    free(reader.threads);
}

static struct totals add_processes(struct view *view, const struct selection *selection)
{
    struct totals totals = {0};
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        const struct recorded_process *process = view->processes[i].process;
        const struct sample_series *series = is_wall(view) ? &process->wall : &process->cpu;
        add_samples(view, selection, &view->processes[i], series, &totals);
        view->lost_samples += series->periods_lost;
        totals.lost += series->periods_lost * series->period;
        totals.used_before_agent += process->resumes ? 0 : process->first.cpu;
        if (process->last.cpu > process->first.cpu)
            totals.used_since += process->last.cpu - process->first.cpu;
        if (series->period) {
            totals.period = series->period;
            totals.hz_asked = series->hz_asked;
            totals.is_from_trace = process->is_from_trace;
        }
    }
    return totals;
}

static uint64_t rate_of(const struct totals *totals)
{
    return totals->period ? (NS_PER_S + totals->period / 2) / totals->period : 0;
}

/* Takes ownership of `remark`. */
static void describe(struct view *view, const struct totals *totals, const char *label,
                     char *remark)
{
    char *rate =
        totals->is_from_trace ? xstrdup("") : xformat(" at %" PRIu64 " Hz", rate_of(totals));
    view_add_fact(view, label,
                  xformat("%s sampled (%s sample%s%s); %s", format_duration(totals->sampled).text,
                          format_count(totals->samples).text, plural(totals->samples), rate,
                          remark));
    free(rate);
    free(remark);
    if (totals->idle)
        view_add_fact(
            view, "Idle",
            xformat("%s on %s thread%s that had no work is left out below; --idle counts it",
                    format_duration(totals->idle).text, format_count(totals->idle_threads).text,
                    plural(totals->idle_threads)));
    if (view->samples + totals->idle_samples != totals->samples)
        view_add_fact(
            view, "Selected",
            xformat("%s (%s sample%s), which is %s of it; shares below are of the selection",
                    format_duration(totals->selected).text, format_count(view->samples).text,
                    plural(view->samples), format_share(totals->selected, totals->sampled).text));
    if (view->samples == 0)
        view_add_note(
            view, xstrdup(totals->samples
                              ? "No sample passes the filters."
                              : "No samples: the process was idle, or the recording too short."));
}

static void note_unsampled_time(struct view *view, const struct totals *totals)
{
    /* A difference of a few periods can be chance, and needs no note. */
    uint64_t seen = totals->sampled + totals->lost;
    uint64_t missing = totals->used_since > seen ? totals->used_since - seen : 0;
    if (missing > totals->used_since / 20 && missing > 10 * totals->period)
        view_add_note(view, xformat("%s of the CPU time (%s) is in no sample. Threads escape "
                                    "sampling as they start and end, "
                                    "if they run for only microseconds at a time, as idle pool "
                                    "threads do, or if they block all signals.",
                                    format_share(missing, totals->used_since).text,
                                    format_duration(missing).text));
}

static void fill_cpu(struct view *view, const struct selection *selection)
{
    struct totals totals = add_processes(view, selection);
    if (totals.is_from_trace) {
        describe(view, &totals, "CPU time", xstrdup("by the kernel"));
        return;
    }
    /* A recording in which no collector could start still gets this view, for its notes. */
    if (!totals.period) {
        view_add_fact(view, "CPU time", xstrdup("not sampled"));
        return;
    }
    describe(view, &totals, "CPU time",
             xformat("the kernel counted %s, and %s before",
                     format_duration(totals.used_since).text,
                     format_duration(totals.used_before_agent).text));
    runtime_shares_describe(view);
    if (rate_of(&totals) < totals.hz_asked)
        view_add_note(view, xformat("%" PRIu64 " Hz was asked for, but %s %" PRIu64
                                    " Hz. Times are right for the rate reached.",
                                    totals.hz_asked,
                                    rate_of(&totals) == MAX_CPU_HZ ? "corscope samples at up to"
                                                                   : "this kernel's tick allows",
                                    rate_of(&totals)));
    note_unsampled_time(view, &totals);
}

static void fill_wall(struct view *view, const struct selection *selection)
{
    struct totals totals = add_processes(view, selection);
    if (totals.is_from_trace) {
        describe(view, &totals, "Thread time",
                 xstrdup("summed over threads; this is not CPU time"));
        view_add_note(
            view,
            xstrdup(
                "The runtime's sampler counts every managed thread, running or not, and can stop "
                "one only at a safe point, so short methods' time goes to their callers."));
        return;
    }
    describe(view, &totals, "Wall time",
             xformat("summed over threads, which were running or ready to for %s of it",
                     format_duration(totals.running).text));
}

static bool has_cpu(const struct recorded_process *process)
{
    return process->cpu.period;
}

static bool has_wall(const struct recorded_process *process)
{
    return process->wall.period;
}

const struct view_code cpu_view_code = {.fill = fill_cpu, .is_in = has_cpu, .by_route = "CPU time"};
const struct view_code wall_view_code = {
    .fill = fill_wall, .is_in = has_wall, .by_route = "Wall time"};
