/* The CPU and wall-clock views. */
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
    uint64_t running;
    uint64_t lost;
    uint64_t used_before_agent;
    uint64_t used_since;
    uint64_t selected;
    uint64_t period;
    uint64_t hz_asked;
};

struct thread_tally {
    bool selected;
    uint32_t roots[STATE_WAITING + 1];
    struct view_thread row;
};

static bool is_wall(const struct view *view)
{
    return strcmp(view->name, wall_view.name) == 0;
}

static uint32_t add_root(struct profile *profile, uint32_t parent, char *name)
{
    struct frame_identity identity = {.kind = FRAME_THREAD, .name = name, .module = ""};
    uint32_t node = profile_child(profile, parent, profile_frame(profile, identity));
    free(name);
    return node;
}

static struct thread_tally *prepare_threads(struct view *view, const struct selection *selection,
                                            const struct recorded_process *process)
{
    struct thread_tally *tallies = xcalloc(arrlenu(process->threads), sizeof(*tallies));
    for (size_t i = 0; i < arrlenu(process->threads); i++) {
        const struct recorded_thread *thread = &process->threads[i];
        tallies[i].selected = selection_has_thread(selection, thread);
        tallies[i].row = (struct view_thread){.process = process, .thread = thread};
        uint32_t root = PROFILE_ROOT;
        if (selection->by_thread)
            root =
                add_root(&view->profile, root, xformat("[%s tid=%u]", thread->name, thread->tid));
        for (enum thread_state state = STATE_RUNNING; state <= STATE_WAITING; state++)
            tallies[i].roots[state] =
                is_wall(view)
                    ? add_root(&view->profile, root, xformat("[%s]", thread_state_name(state)))
                    : root;
    }
    return tallies;
}

static bool in_time_range(const struct view *view, const struct selection *selection, uint64_t time)
{
    uint64_t start = view->recording->start_time;
    uint64_t elapsed = time > start ? time - start : 0;
    return elapsed >= selection->from && (selection->to == 0 || elapsed < selection->to);
}

static void add_samples(struct view *view, const struct selection *selection,
                        struct view_process *row, const struct sample_series *series,
                        struct totals *totals)
{
    struct thread_tally *threads = prepare_threads(view, selection, row->process);
    struct stack_mapper mapper;
    stack_mapper_init(&mapper, row->process, selection, &view->profile);
    for (size_t i = 0; i < arrlenu(series->samples); i++) {
        const struct recorded_sample *sample = &series->samples[i];
        struct thread_tally *thread = &threads[sample->thread - 1];
        uint64_t time = sample->periods * series->period;
        /* A wall-clock entry is a run of equal samples. A CPU one is one sample, however late. */
        uint64_t count = is_wall(view) ? sample->periods : 1;
        totals->samples += count;
        totals->sampled += time;
        totals->running += sample->state == STATE_RUNNING ? time : 0;
        if (!thread->selected || (selection->hidden_states >> sample->state & 1) ||
            !in_time_range(view, selection, sample->time) ||
            !stack_mapper_selects(&mapper, sample->node))
            continue;
        uint64_t weight = selection->by_count ? count : time;
        uint32_t node = stack_mapper_place(&mapper, thread->roots[sample->state], sample->node);
        view->profile.nodes[node].self += weight;
        thread->row.weight += weight;
        thread->row.running += sample->state == STATE_RUNNING ? weight : 0;
        row->weight += weight;
        totals->selected += time;
        view->samples += count;
        view->truncated_samples += mapper.traits[sample->node] & STACK_TRUNCATED ? count : 0;
        view->unknown_samples += mapper.traits[sample->node] & STACK_UNKNOWN ? count : 0;
    }
    for (size_t i = 0; i < arrlenu(row->process->threads); i++) {
        if (threads[i].row.weight)
            arrput(view->threads, threads[i].row);
    }
    stack_mapper_free(&mapper);
    free(threads);
}

static struct totals add_processes(struct view *view, const struct selection *selection)
{
    struct totals totals = {0};
    view->unit = selection->by_count ? UNIT_COUNT : UNIT_NANOSECONDS;
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        const struct recorded_process *process = view->processes[i].process;
        const struct sample_series *series = is_wall(view) ? &process->wall : &process->cpu;
        add_samples(view, selection, &view->processes[i], series, &totals);
        view->lost_samples += series->periods_lost;
        totals.lost += series->periods_lost * series->period;
        totals.used_before_agent += process->first.cpu;
        if (process->last.cpu > process->first.cpu)
            totals.used_since += process->last.cpu - process->first.cpu;
        if (series->period) {
            totals.period = series->period;
            totals.hz_asked = series->hz_asked;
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
    view_add_fact(view, label,
                  xformat("%s sampled (%s sample%s at %" PRIu64 " Hz); %s",
                          format_duration(totals->sampled).text, format_count(totals->samples).text,
                          plural(totals->samples), rate_of(totals), remark));
    free(remark);
    if (view->samples != totals->samples)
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

static void fill_cpu(struct view *view, const struct selection *selection)
{
    struct totals totals = add_processes(view, selection);
    describe(view, &totals, "CPU time",
             xformat("the kernel counted %s, and %s before",
                     format_duration(totals.used_since).text,
                     format_duration(totals.used_before_agent).text));
    if (rate_of(&totals) < totals.hz_asked)
        view_add_note(view,
                      xformat("%" PRIu64 " Hz was asked for, but this kernel's tick allows %" PRIu64
                              " Hz. Times are right for the rate reached.",
                              totals.hz_asked, rate_of(&totals)));
    note_unsampled_time(view, &totals);
}

static void fill_wall(struct view *view, const struct selection *selection)
{
    struct totals totals = add_processes(view, selection);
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

const struct view_type cpu_view = {"cpu", has_cpu, fill_cpu};
const struct view_type wall_view = {"wall", has_wall, fill_wall};
