#include "cli/input/merger.h"

#include "cli/recording/event_lists.h"
#include "cli/support/memory.h"
#include "shared/base/clock.h"

/*
 * The parts of a series share the process's clock, so they get the same shift. If the dates
 * disagree with that by more than this, the machine slept or its date was set.
 */
#define MOST_DRIFT_NS NS_PER_S

/* A time of zero means none, and stays zero. */
static void move(uint64_t *time, uint64_t shift)
{
    *time += *time ? shift : 0;
}

static void move_process(struct recorded_process *process, uint64_t shift)
{
    move(&process->first.time, shift);
    move(&process->last.time, shift);
    for (size_t i = 0; i < arrlenu(process->code); i++) {
        move(&process->code[i].load_time, shift);
        move(&process->code[i].unload_time, shift);
    }
    event_lists_shift_times(process, shift);
}

/* After a gap, the next part lists the live objects again, so these would count twice. */
static void forget_live_objects(struct recorded_events *events)
{
    size_t kept = 0;
    for (size_t i = 0; i < arrlenu(events->aggregates); i++) {
        uint32_t kind = events->aggregates[i].kind;
        if (!aggregate_is_survival(kind) && !aggregate_is_death(kind))
            events->aggregates[kept++] = events->aggregates[i];
    }
    if (events->aggregates)
        arrsetlen(events->aggregates, kept);
}

static struct open_series *series_of(struct merger *merger, const struct recorded_process *part)
{
    for (size_t i = 0; i < arrlenu(merger->series); i++) {
        if (merger->whole->processes[merger->series[i].process].series_key == part->series_key)
            return &merger->series[i];
    }
    return NULL;
}

/* Returns the shift that it applied to the part's times. */
static uint64_t add_part(struct merger *merger, struct recorded_process *part, uint64_t shift)
{
    struct recording *whole = merger->whole;
    struct open_series *series = series_of(merger, part);
    struct recorded_process *earlier = series ? &whole->processes[series->process] : NULL;
    if (!earlier || !earlier->goes_on || earlier->part + 1 != part->part ||
        shift - series->shift + MOST_DRIFT_NS > 2 * MOST_DRIFT_NS) {
        if (earlier) {
            forget_live_objects(&earlier->events);
            part_merger_free(&series->merger);
        } else {
            series = arraddnptr(merger->series, 1);
        }
        *series = (struct open_series){.process = arrlenu(whole->processes), .shift = shift};
        arrput(whole->processes, (struct recorded_process){.resumes = earlier});
    }
    shift = series->shift;
    move_process(part, shift);
    part_merger_add(&series->merger, &whole->processes[series->process], part);
    if (!whole->processes[series->process].goes_on) {
        part_merger_free(&series->merger);
        *series = arrlast(merger->series);
        (void)arrpop(merger->series);
    }
    return shift;
}

static void begin_with(struct recording *whole, const struct recording *file)
{
    free(whole->command);
    free(whole->host);
    *whole = (struct recording){.command = xstrdup(file->command),
                                .host = xstrdup(file->host),
                                .start_time = file->start_time,
                                .start_unix_time = file->start_unix_time,
                                .end_time = file->start_time,
                                .ending = RECORDING_FINISHED,
                                .is_nettrace = true};
}

void merger_add(struct merger *merger, struct recording *file)
{
    struct recording *whole = merger->whole;
    if (!whole->file_count)
        begin_with(whole, file);
    uint64_t shift =
        (file->start_unix_time - file->start_time) - (whole->start_unix_time - whole->start_time);
    for (size_t i = 0; i < arrlenu(file->processes); i++) {
        struct recorded_process *process = &file->processes[i];
        if (process->part) {
            shift = add_part(merger, process, shift);
        } else {
            move_process(process, shift);
            arrput(whole->processes, *process);
            *process = (struct recorded_process){0};
        }
    }
    struct time_span gap = {recording_elapsed(whole, whole->end_time),
                            recording_elapsed(whole, file->start_time + shift)};
    if (gap.to > gap.from)
        arrput(whole->gaps, gap);
    if (file->end_time + shift > whole->end_time)
        whole->end_time = file->end_time + shift;
    if (file->ending != RECORDING_FINISHED && whole->ending != RECORDING_DAMAGED)
        whole->ending = file->ending;
    whole->is_nettrace &= file->is_nettrace;
    whole->file_count++;
    recording_free(file);
}

void merger_free(struct merger *merger)
{
    for (size_t i = 0; i < arrlenu(merger->series); i++)
        part_merger_free(&merger->series[i].merger);
    arrfree(merger->series);
}
