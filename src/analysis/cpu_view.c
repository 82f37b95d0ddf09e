#include "analysis/stack_mapper.h"
#include "analysis/view.h"
#include "base/clock.h"
#include "support/memory.h"
#include "support/text.h"

#include <inttypes.h>

/* Sums over the selected processes, before any other filter. */
struct totals {
    uint64_t samples;
    uint64_t sampled;
    uint64_t lost;
    uint64_t used_before_agent;
    uint64_t used_since;
    uint64_t selected;
    uint64_t period;
    uint64_t hz_asked;
};

struct thread_state {
    bool selected;
    uint32_t root;
    uint64_t weight;
};

static struct thread_state *prepare_threads(struct view *view, const struct selection *selection,
                                            const struct recorded_process *process)
{
    struct thread_state *states = xcalloc(arrlenu(process->threads), sizeof(*states));
    for (size_t i = 0; i < arrlenu(process->threads); i++) {
        states[i].selected = selection_has_thread(selection, &process->threads[i]);
        if (!selection->by_thread)
            continue;
        char *name = xformat("[%s tid=%u]", process->threads[i].name, process->threads[i].tid);
        struct frame_identity identity = {.kind = FRAME_THREAD, .name = name, .module = ""};
        states[i].root =
            profile_child(&view->profile, PROFILE_ROOT, profile_frame(&view->profile, identity));
        free(name);
    }
    return states;
}

static bool in_time_range(const struct view *view, const struct selection *selection, uint64_t time)
{
    uint64_t start = view->recording->start_time;
    uint64_t elapsed = time > start ? time - start : 0;
    return elapsed >= selection->from && (selection->to == 0 || elapsed < selection->to);
}

static void add_process(struct view *view, const struct selection *selection,
                        struct view_process *row, struct totals *totals)
{
    const struct recorded_process *process = row->process;
    struct thread_state *threads = prepare_threads(view, selection, process);
    struct stack_mapper mapper;
    stack_mapper_init(&mapper, process, selection, &view->profile);
    for (size_t i = 0; i < arrlenu(process->cpu_samples); i++) {
        const struct recorded_sample *sample = &process->cpu_samples[i];
        struct thread_state *thread = &threads[sample->thread - 1];
        uint64_t time = sample->periods * process->cpu_period;
        totals->samples++;
        totals->sampled += time;
        if (!thread->selected || !in_time_range(view, selection, sample->time) ||
            !stack_mapper_selects(&mapper, sample->node))
            continue;
        uint64_t weight = selection->by_count ? 1 : time;
        uint32_t node = stack_mapper_place(&mapper, thread->root, sample->node);
        view->profile.nodes[node].self += weight;
        thread->weight += weight;
        row->weight += weight;
        totals->selected += time;
        view->samples++;
        view->truncated_samples += (mapper.traits[sample->node] & STACK_TRUNCATED) != 0;
        view->unknown_samples += (mapper.traits[sample->node] & STACK_UNKNOWN) != 0;
    }
    for (size_t i = 0; i < arrlenu(process->threads); i++) {
        if (threads[i].weight)
            arrput(view->threads,
                   ((struct view_thread){process, &process->threads[i], threads[i].weight}));
    }
    stack_mapper_free(&mapper);
    free(threads);
}

static void add_process_totals(struct view *view, const struct recorded_process *process,
                               struct totals *totals)
{
    view->lost_samples += process->cpu_periods_lost;
    totals->lost += process->cpu_periods_lost * process->cpu_period;
    totals->used_before_agent += process->first.cpu;
    if (process->last.cpu > process->first.cpu)
        totals->used_since += process->last.cpu - process->first.cpu;
    if (process->cpu_period) {
        totals->period = process->cpu_period;
        totals->hz_asked = process->cpu_hz_asked;
    }
}

static void describe_sampling(struct view *view, const struct totals *totals)
{
    uint64_t hz = totals->period ? (NS_PER_S + totals->period / 2) / totals->period : 0;
    view_add_fact(view, "CPU time",
                  xformat("%s sampled (%s sample%s at %" PRIu64
                          " Hz); the kernel counted %s, and %s of start-up",
                          format_duration(totals->sampled).text, format_count(totals->samples).text,
                          plural(totals->samples), hz, format_duration(totals->used_since).text,
                          format_duration(totals->used_before_agent).text));
    if (view->samples != totals->samples)
        view_add_fact(
            view, "Selected",
            xformat("%s (%s sample%s), which is %s of it; shares below are of the selection",
                    format_duration(totals->selected).text, format_count(view->samples).text,
                    plural(view->samples), format_share(totals->selected, totals->sampled).text));
    if (hz < totals->hz_asked)
        view_add_note(view,
                      xformat("%" PRIu64 " Hz was asked for, but this kernel's tick allows %" PRIu64
                              " Hz. Times are right for the rate reached.",
                              totals->hz_asked, hz));
}

static void note_unsampled_time(struct view *view, const struct totals *totals)
{
    /* A few periods either way are chance. */
    uint64_t seen = totals->sampled + totals->lost;
    uint64_t missing = totals->used_since > seen ? totals->used_since - seen : 0;
    if (missing > totals->used_since / 20 && missing > 10 * totals->period)
        view_add_note(view,
                      xformat("%s of the CPU time (%s) is in no sample. Threads that live for only "
                              "milliseconds, or that block all signals, escape sampling.",
                              format_share(missing, totals->used_since).text,
                              format_duration(missing).text));
}

static void fill(struct view *view, const struct selection *selection)
{
    struct totals totals = {0};
    view->unit = selection->by_count ? UNIT_COUNT : UNIT_NANOSECONDS;
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        add_process(view, selection, &view->processes[i], &totals);
        add_process_totals(view, view->processes[i].process, &totals);
    }
    describe_sampling(view, &totals);
    note_unsampled_time(view, &totals);
    if (view->samples == 0)
        view_add_note(
            view, xstrdup(totals.samples
                              ? "No sample passes the filters."
                              : "No samples: too little CPU time was used. Run it for longer."));
}

const struct view_type cpu_view = {"cpu", fill};
