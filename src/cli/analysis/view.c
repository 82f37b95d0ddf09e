#include "cli/analysis/view.h"

#include "cli/analysis/heap/holdings.h"
#include "cli/analysis/stack_mapper.h"
#include "cli/analysis/view_routes.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

bool view_type_is_in_process(const struct view_type *type, const struct recorded_process *process)
{
    if (type->code->is_in)
        return type->code->is_in(process);
    return events_collector(&process->events, type->name);
}

bool view_type_is_in(const struct view_type *type, const struct recording *recording)
{
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        if (view_type_is_in_process(type, &recording->processes[i]))
            return true;
    }
    return false;
}

const char *unit_name(enum unit unit)
{
    return unit == UNIT_COUNT ? "count" : unit == UNIT_BYTES ? "bytes" : "nanoseconds";
}

struct short_text format_weight(enum unit unit, uint64_t weight)
{
    return (unit == UNIT_COUNT   ? format_count
            : unit == UNIT_BYTES ? format_bytes
                                 : format_duration)(weight);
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

struct table **view_add_tables(struct view *view, const struct table_type *types, size_t count)
{
    for (size_t i = 0; i < count; i++)
        arrput(view->tables, table_new(&types[i]));
    return view->tables + arrlenu(view->tables) - count;
}

uint32_t view_add_root(struct view *view, uint32_t parent, char *name)
{
    struct frame_identity identity = {.kind = FRAME_THREAD, .name = name, .module = ""};
    uint32_t node = profile_child(&view->profile, parent, profile_frame(&view->profile, identity));
    free(name);
    return node;
}

uint32_t view_thread_root(struct view *view, const struct selection *selection,
                          const struct recorded_thread *thread)
{
    if (!selection->by_thread)
        return PROFILE_ROOT;
    return view_add_root(view, PROFILE_ROOT, xformat("[%s tid=%u]", thread->name, thread->tid));
}

void view_weigh(struct view *view, const struct view_thread *thread, uint32_t node,
                uint32_t request, uint64_t time, uint64_t weight)
{
    struct profile *profile = &view->profile;
    profile_weigh(profile, node, request, weight);
    if (!view->slice || !weight)
        return;
    struct timed_weight entry = {
        node,  thread->process->pid, thread->thread ? thread->thread->tid : 0, request, time,
        weight};
    if (view->slice == EXACT_TIMES) {
        arrput(profile->timeline, entry);
        return;
    }
    uint64_t end = recording_elapsed(view->recording, view->recording->end_time);
    uint64_t index = (time < end ? time : end) / view->slice;
    uint64_t place = idmap_get(&profile->timeline_index, idmap_pair(node, (uint32_t)index));
    if (place) {
        profile->timeline[place - 1].weight += weight;
        return;
    }
    entry.time = index * view->slice;
    entry.request = 0;
    arrput(profile->timeline, entry);
    must(idmap_put(&profile->timeline_index, idmap_pair(node, (uint32_t)index),
                   arrlenu(profile->timeline)));
}

const struct table *view_table(const struct view *view, const char *key)
{
    for (size_t i = 0; i < arrlenu(view->tables); i++) {
        if (strcmp(view->tables[i]->type->key, key) == 0)
            return view->tables[i];
    }
    return NULL;
}

void view_count(struct view *view, unsigned traits, uint64_t count)
{
    view->samples += count;
    view->truncated_samples += traits & STACK_TRUNCATED ? count : 0;
    view->unknown_samples += traits & STACK_UNKNOWN ? count : 0;
}

bool view_is_from_trace(const struct view *view, const struct recorded_process *process)
{
    return process->is_from_trace || view->type->descriptor->view.is_from_trace;
}

bool view_was_attached(const struct view *view)
{
    const struct recorded_collector *collector =
        view->processes ? events_collector(&view->processes->process->events, view->name) : NULL;
    return collector && collector->attached;
}

static void add_recording_fact(struct view *view)
{
    const struct recording *recording = view->recording;
    if (recording->is_gcdump) {
        view_add_fact(view, "Recorded",
                      xstrdup("as a .gcdump, which has no names of fields and no strings"));
        return;
    }
    struct buffer text = {0};
    uint64_t whole = recording_elapsed(recording, recording->end_time);
    uint64_t length = recording_length(recording, &(struct time_filter){0});
    buffer_add_format(&text, "%s, for %s", format_date(recording->start_unix_time).text,
                      (recording->file_count > 1 ? format_period : format_duration)(length).text);
    if (recording->file_count > 1)
        buffer_add_format(&text, " in %s files", format_count(recording->file_count).text);
    if (length < whole)
        buffer_add_format(&text, ", with %s between them", format_period(whole - length).text);
    if (arrlenu(view->processes) == 1) {
        const struct recorded_process *process = view->processes[0].process;
        buffer_add_format(&text, "; pid %u", process->pid);
        if (*process->runtime_version)
            buffer_add_format(&text, " on .NET %s", process->runtime_version);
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
            xformat(
                "The recording is incomplete: %s file was cut short%s, or is still being written.",
                view->recording->file_count > 1 ? "a" : "the",
                view->recording->is_nettrace ? " (as when its process is killed or crashes)" : ""));
    else
        view_add_note(
            view,
            xformat("The recording is incomplete: %s ended abruptly (a kill, a crash or an exec), "
                    "and the last 0.1 s or so is missing.",
                    who));
    free(who);
}

static void describe_activities(struct view *view, const struct selection *selection,
                                const struct view_type *type)
{
    size_t count = arrlenu(selection->times.spans);
    uint64_t end = recording_elapsed(view->recording, view->recording->end_time);
    view_add_fact(view, "During",
                  xformat("%s%s: %s in %s stretch%s, on all threads", *selection->during,
                          arrlenu(selection->during) > 1 ? " and others" : "",
                          format_duration(time_filter_length(&selection->times, 0, end + 1)).text,
                          format_count(count).text, count == 1 ? "" : "es"));
    if (!type->code->is_in && !type->descriptor->view.has_exact_times && view->processes &&
        !view_is_from_trace(view, view->processes->process))
        view_add_note(view, xstrdup("The agent sums this view's events over each 0.1 s, so it "
                                    "cannot tell which fell within a shorter activity."));
}

static void note_count(struct view *view, uint64_t count, const char *what)
{
    if (count)
        view_add_note(view, xformat("%s %s%s %s", format_count(count).text,
                                    view->tables ? "event" : "sample", plural(count), what));
}

static bool has_lines(const struct profile *profile)
{
    for (size_t i = 0; i < arrlenu(profile->frames); i++) {
        if (profile->frames[i].is.line)
            return true;
    }
    return false;
}

static void note_no_lines(struct view *view)
{
    view_add_note(view,
                  xstrdup(view->processes->process->is_from_trace
                              ? "No source lines: only the agent records them."
                              : "No source lines: no sampled assembly had a matching portable "
                                "PDB beside or inside it, or the runtime's debugging support "
                                "was off. Record again with the PDBs."));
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

enum view_excess view_excess_of(const struct view *view, const struct selection *selection)
{
    if (selection->most_nodes && arrlenu(view->profile.nodes) > selection->most_nodes)
        return EXCESS_NODES;
    if (selection->most_timed_weights &&
        arrlenu(view->profile.timeline) > selection->most_timed_weights)
        return EXCESS_TIMELINE;
    return EXCESS_NONE;
}

void view_build(struct view *view, const struct view_type *type, const struct recording *recording,
                const struct selection *selection)
{
    const struct collector_view *described = &type->descriptor->view;
    *view = (struct view){.type = type,
                          .name = type->name,
                          .recording = recording,
                          .length = recording_length(recording, &selection->times),
                          .slice = described->is_state ? 0 : selection->times.slice,
                          .unit = selection->by_count ? UNIT_COUNT : described->unit};
    profile_init(&view->profile);
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        if (selection_has_process(selection, &recording->processes[i]))
            arrput(view->processes, ((struct view_process){&recording->processes[i], 0}));
    }
    add_recording_fact(view);
    note_incompleteness(view);
    view->shared_notes = arrlenu(view->notes);
    if (selection->during)
        describe_activities(view, selection, type);
    view_routes_begin(view, selection);
    type->code->fill(view, selection);
    view->excess = view_excess_of(view, selection);
    if (view->excess)
        return;
    profile_finish(&view->profile);
    ARRAY_SORT(view->processes, compare_processes);
    ARRAY_SORT(view->threads, compare_threads);

    note_count(view, view->lost_samples,
               view->tables
                   ? "lost to full buffers, so the figures here may be too low. Record fewer "
                     "things at once."
                   : "lost to full buffers, and in no figure here. Record at a lower rate.");
    /*
     * We add a trace's losses after the note above, because the importer has already written a note
     * about them.
     */
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        const struct recorded_process *process = view->processes[i].process;
        if (!view_is_from_trace(view, process))
            continue;
        view->lost_samples += process->trace_lost;
        view->may_have_lost |= process->trace_may_have_lost;
        view->is_lower_bound |= process->trace_lost || process->trace_may_have_lost;
    }
    note_count(view, view->truncated_samples,
               view->tables ? "too deep to keep whole, shown under [truncated]."
                            : "too deep to walk to the root, shown under [truncated].");
    note_count(view, view->unknown_samples,
               "with a frame that could not be found, shown as [unknown].");
    if (selection->by_line && !selection->lines_if_any && view->samples &&
        !described->has_no_lines && !has_lines(&view->profile))
        note_no_lines(view);
    view_routes_finish(view, selection);
}

void view_free(struct view *view)
{
    profile_free(&view->profile);
    arrfree(view->processes);
    arrfree(view->threads);
    for (size_t i = 0; i < arrlenu(view->facts); i++)
        free(view->facts[i].text);
    arrfree(view->facts);
    for (size_t i = 0; i < arrlenu(view->tables); i++)
        table_free(view->tables[i]);
    arrfree(view->tables);
    free(view->table_types);
    holdings_free(view->holdings);
    if (view->routes)
        table_free(view->routes);
    free_strings(view->notes);
    free(view->fault);
}
