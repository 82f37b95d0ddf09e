#include "analysis/view.h"

#include "base/clock.h"
#include "support/memory.h"
#include "support/text.h"

static const struct view_type *const view_types[] = {&cpu_view, &wall_view};

const struct view_type *view_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(view_types); i++) {
        if (strcmp(view_types[i]->name, name) == 0)
            return view_types[i];
    }
    return NULL;
}

bool view_type_is_in(const struct view_type *type, const struct recording *recording)
{
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        if (type->is_in(&recording->processes[i]))
            return true;
    }
    return false;
}

const struct view_type *view_type_default(const struct recording *recording)
{
    for (size_t i = 0; i < COUNT_OF(view_types); i++) {
        if (view_type_is_in(view_types[i], recording))
            return view_types[i];
    }
    return &cpu_view;
}

const char *unit_name(enum unit unit)
{
    return unit == UNIT_COUNT ? "count" : "nanoseconds";
}

void view_add_fact(struct view *view, const char *label, char *text)
{
    arrput(view->facts, ((struct view_fact){label, text}));
}

void view_add_note(struct view *view, char *text)
{
    for (size_t i = 0; i < arrlenu(view->notes); i++) {
        if (strcmp(view->notes[i], text) == 0) {
            free(text);
            return;
        }
    }
    arrput(view->notes, text);
}

static void add_recording_fact(struct view *view)
{
    const struct recording *recording = view->recording;
    struct buffer text = {0};
    char date[32];
    struct tm parts;
    time_t start = (time_t)(recording->start_unix_time / NS_PER_S);
    if (gmtime_r(&start, &parts) && strftime(date, sizeof(date), "%Y-%m-%d %H:%M:%S UTC", &parts))
        buffer_add_format(&text, "%s, for ", date);
    buffer_add_text(&text, format_duration(recording->end_time - recording->start_time).text);
    if (arrlenu(view->processes) == 1) {
        const struct recorded_process *process = view->processes[0].process;
        buffer_add_format(&text, "; pid %u on .NET %s", process->pid, process->runtime_version);
    }
    view_add_fact(view, "Recorded", buffer_take(&text));
}

static void note_incompleteness(struct view *view)
{
    enum recording_ending ending = view->recording->ending;
    size_t unended = 0;
    uint32_t pid = 0;
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        const struct recorded_process *process = view->processes[i].process;
        unended += !process->ended;
        pid = process->ended ? pid : process->pid;
        for (size_t n = 0; n < arrlenu(process->notes); n++)
            view_add_note(view, xstrdup(process->notes[n]));
    }
    view->complete = ending == RECORDING_FINISHED && unended == 0;
    if (view->complete)
        return;
    char *who = unended == 1 ? xformat("process %u", pid) : xformat("%zu processes", unended);
    if (ending == RECORDING_DAMAGED)
        view_add_note(view, xstrdup("The recording is incomplete: the file is damaged. All before "
                                    "the damage is shown."));
    else if (ending == RECORDING_CUT)
        view_add_note(
            view,
            xstrdup(
                "The recording is incomplete: the file was cut short, or is still being written."));
    else
        view_add_note(
            view,
            xformat("The recording is incomplete: %s ended abruptly (a kill, a crash or an exec), "
                    "and the last 0.1 s or so is missing.",
                    who));
    free(who);
}

static void note_count(struct view *view, uint64_t count, const char *what)
{
    if (count)
        view_add_note(view,
                      xformat("%s sample%s %s", format_count(count).text, plural(count), what));
}

static bool has_lines(const struct profile *profile)
{
    for (size_t i = 0; i < arrlenu(profile->frames); i++) {
        if (profile->frames[i].is.line)
            return true;
    }
    return false;
}

static int compare_processes(const void *a, const void *b)
{
    const struct view_process *left = a;
    const struct view_process *right = b;
    int order = COMPARE(right->weight, left->weight);
    return order ? order : COMPARE(left->process, right->process);
}

static int compare_threads(const void *a, const void *b)
{
    const struct view_thread *left = a;
    const struct view_thread *right = b;
    int order = COMPARE(right->weight, left->weight);
    return order ? order : COMPARE(left->thread->tid, right->thread->tid);
}

void view_build(struct view *view, const struct view_type *type, const struct recording *recording,
                const struct selection *selection)
{
    *view = (struct view){.name = type->name, .recording = recording};
    profile_init(&view->profile);
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        if (selection_has_process(selection, &recording->processes[i]))
            arrput(view->processes, ((struct view_process){&recording->processes[i], 0}));
    }
    add_recording_fact(view);
    note_incompleteness(view);
    type->fill(view, selection);
    profile_finish(&view->profile);
    ARRAY_SORT(view->processes, compare_processes);
    ARRAY_SORT(view->threads, compare_threads);

    note_count(view, view->lost_samples,
               "lost to full buffers, and in no figure here. Record at a lower rate.");
    note_count(view, view->truncated_samples,
               "too deep to walk to the root, shown under [truncated].");
    note_count(view, view->unknown_samples,
               "with a frame that could not be found, shown as [unknown].");
    if (selection->by_line && view->samples && !has_lines(&view->profile))
        view_add_note(
            view,
            xstrdup("No source lines: no sampled assembly had a matching portable PDB beside or "
                    "inside it, or the runtime's debugging support was off. Record again with the "
                    "PDBs."));
}

void view_free(struct view *view)
{
    profile_free(&view->profile);
    arrfree(view->processes);
    arrfree(view->threads);
    for (size_t i = 0; i < arrlenu(view->facts); i++)
        free(view->facts[i].text);
    arrfree(view->facts);
    free_strings(view->notes);
}
