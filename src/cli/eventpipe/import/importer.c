#include "cli/eventpipe/import/importer.h"

#include "cli/eventpipe/import/imported.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

#include <inttypes.h>

struct importer {
    struct recording *recording;
    unsigned views;
    struct import_shared shared;
    struct imported **processes;
    struct idmap by_pid;
    struct activities activities;
    const struct trace_event *current_event;
    uint64_t last_duration;
};

/*
 * The views that come from the runtime's events. Each has the name of the agent's matching
 * collector.
 */
static const struct {
    enum trace_view view;
    const char *name;
    bool (*take)(const struct import_context *context);
} parts[] = {
    {TRACE_GC, "gc", import_collections}, {TRACE_ALLOC, "alloc", import_allocations},
    {TRACE_LOCKS, "locks", import_waits}, {TRACE_EXCEPTIONS, "exceptions", import_exceptions},
    {TRACE_JIT, "jit", import_loading},
};

static struct imported *add_process(struct importer *importer, uint32_t pid, uint64_t time)
{
    struct imported *into = xcalloc(1, sizeof(*into));
    into->shared = &importer->shared;
    into->wanted = importer->views;
    into->found = importer->views & TRACE_EVENTS;
    for (size_t i = 0; i < arrlenu(importer->recording->processes); i++)
        into->place = importer->recording->processes[i].pid == pid ? i + 1 : into->place;
    into->process = into->place ? importer->recording->processes[into->place - 1]
                                : (struct recorded_process){.pid = pid,
                                                            .command = xstrdup(""),
                                                            .executable = xstrdup(""),
                                                            .runtime_version = xstrdup(""),
                                                            .first.time = time,
                                                            .last.time = time,
                                                            .is_from_trace = true};
    arrput(importer->processes, into);
    must(idmap_put_pointer(&importer->by_pid, idmap_pair(1, pid), into));
    return into;
}

static struct imported *find_process(struct importer *importer, uint32_t pid, uint64_t time)
{
    struct imported *into = idmap_get_pointer(&importer->by_pid, idmap_pair(1, pid));
    return into ? into : add_process(importer, pid, time);
}

static void set_if_empty(char **text, const char *value)
{
    if (!**text) {
        free(*text);
        *text = xstrdup(value);
    }
}

static void take_activity(void *context, struct activity activity)
{
    struct importer *importer = context;
    const struct trace_event *event = activity.start ? activity.start : activity.stop;
    struct imported *into = find_process(importer, event->pid, event->time);
    if (into->wanted & TRACE_EVENTS)
        import_activity(into, activity);
    if (activity.start && activity.stop == importer->current_event &&
        activity.pairing != PAIRED_BY_GUESS)
        importer->last_duration = activity.stop->time - activity.start->time;
}

struct importer *importer_new(struct recording *recording, const struct time_filter *times,
                              unsigned views)
{
    struct importer *importer = xcalloc(1, sizeof(*importer));
    *importer = (struct importer){
        .recording = recording,
        .views = views,
        .shared = {.times = times, .start_time = recording->start_time},
        .activities = {.take = take_activity, .context = importer},
    };
    for (size_t i = 0; i < arrlenu(recording->traces); i++) {
        const struct recorded_trace *trace = &recording->traces[i];
        struct imported *into = find_process(importer, trace->pid, trace->time);
        into->wanted = into->found = trace->views;
        set_if_empty(&into->process.command, trace->command);
        if (*trace->note)
            arrput(into->process.notes, xstrdup(trace->note));
    }
    return importer;
}

static void take_version(const struct import_context *context)
{
    /*
     * The event has the file version: 10.0.1226 for 10.0.12. Before .NET 5 it is a .NET Framework
     * version.
     */
    enum { FIRST_TRUE_VERSION = 5, BUILDS_A_PATCH = 100 };
    uint64_t major = payload_integer(context->payload, "VMMajorVersion");
    char *version = xformat("%" PRIu64 ".%" PRIu64 ".%" PRIu64, major,
                            payload_integer(context->payload, "VMMinorVersion"),
                            payload_integer(context->payload, "VMBuildNumber") / BUILDS_A_PATCH);
    set_if_empty(&context->into->process.runtime_version,
                 major >= FIRST_TRUE_VERSION ? version : "Core 3");
    free(version);
}

static void take_runtime_event(const struct import_context *context)
{
    const struct trace_event *event = context->event;
    struct imported *into = context->into;
    bool is_rundown = event->type->provider->kind == PROVIDER_RUNDOWN;
    uint32_t id = event->type->id;
    bool is_module = is_rundown ? id == RUNDOWN_MODULE || id == RUNDOWN_MODULE_AT_START
                                : id == EVENT_MODULE_LOADED;
    bool is_thread = id == (is_rundown ? RUNDOWN_THREAD : EVENT_THREAD_CREATED);
    if (id != EVENT_RUNTIME_INFORMATION &&
        (is_rundown ? !is_module && !is_thread : !(into->wanted & ~(unsigned)TRACE_EVENTS)))
        return;
    payload_decode(context->payload, event);
    if (id == EVENT_RUNTIME_INFORMATION)
        take_version(context);
    else if (is_module)
        import_module(context);
    else if (is_thread)
        import_managed_thread(context);
    for (size_t i = 0; !is_rundown && i < COUNT_OF(parts); i++) {
        if ((into->wanted & parts[i].view) && parts[i].take(context))
            into->found |= parts[i].view;
    }
}

static void take_command(const struct import_context *context, const char *field)
{
    payload_decode(context->payload, context->event);
    set_if_empty(&context->into->process.command, payload_text(context->payload, field));
}

/* The lost events may include the end of whatever the thread had begun. */
static void forget_unfinished(struct imported_thread *thread)
{
    thread->wait.kind = 0;
    thread->suspension.start = 0;
    thread->ended_collection = 0;
    arrfree(thread->thrown);
    arrfree(thread->blocks);
    if (thread->steps)
        thread->steps->count = 0;
}

static void dispatch(const struct import_context *context)
{
    const char *name = context->event->type->name;
    unsigned wanted = context->into->wanted;
    switch (context->event->type->provider->kind) {
    case PROVIDER_RUNTIME:
    case PROVIDER_RUNDOWN:
        take_runtime_event(context);
        break;
    case PROVIDER_SAMPLER:
        if (wanted & TRACE_WALL)
            import_thread_sample(context);
        break;
    case PROVIDER_KERNEL_SAMPLES:
        if ((wanted & TRACE_CPU) && strcmp(name, "cpu") == 0)
            import_cpu_sample(context);
        break;
    case PROVIDER_INTERNAL:
        if (strcmp(name, "ProcessInfo") == 0)
            take_command(context, "CommandLine");
        break;
    case PROVIDER_SYSTEM:
        if (strcmp(name, "ProcessCreate") == 0 || strcmp(name, "ExistingProcess") == 0)
            take_command(context, "Name");
        break;
    default:
        break;
    }
}

uint64_t importer_take(struct importer *importer, const struct trace_event *event)
{
    struct imported *into = find_process(importer, event->pid, importer->shared.start_time);
    struct import_context context = {into, imported_thread(into, event->thread, event->thread_name),
                                     event, &importer->shared.payload};
    enum provider_kind kind = event->type->provider->kind;
    if (into->process.is_from_trace && event->time > into->process.last.time)
        into->process.last.time = event->time;
    if (kind != PROVIDER_SAMPLER && kind != PROVIDER_KERNEL_SAMPLES) {
        context.thread->last_event = event->time;
        if (event->follows_loss)
            forget_unfinished(context.thread);
    }
    if (into->wanted & TRACE_EVENTS)
        import_event_count(&context);
    if (into->wanted & ~(unsigned)TRACE_EVENTS)
        code_names_take(&importer->shared.code_names, event);
    dispatch(&context);
    importer->current_event = event;
    importer->last_duration = NO_DURATION;
    activities_take(&importer->activities, event);
    return importer->last_duration;
}

void importer_pass_over(struct importer *importer, const struct trace_event *event)
{
    if (event->follows_loss)
        importer->activities.last_loss = event->time;
}

static char *describe_loss(const struct nettrace *trace)
{
    if (!trace->lost)
        return xstrdup(
            "An unknown number of events may have been lost, so the trace's counts and "
            "times may be too low. The process's buffer was full, or nearly so, and .NET "
            "does not count all that it drops. Trace again with fewer events, or a "
            "larger --buffer-size.");
    return xformat(
        "At least %s event%s of the trace %s lost%s, so its counts and times are too low. "
        "Trace again with fewer events, or a larger --buffer-size. (An event of over "
        "64 KB may be lost in any case.)",
        format_count(trace->lost).text, plural(trace->lost), trace->lost == 1 ? "was" : "were",
        trace->may_have_lost ? ", and perhaps many more that were not counted" : "");
}

static void take_ending(struct importer *importer, const struct trace_merger_stream *stream)
{
    const struct nettrace *trace = &stream->trace;
    bool is_whole = trace->state == NETTRACE_FINISHED;
    /*
     * A file may hold many processes and does not say whose events it lost, so the first gets the
     * count.
     */
    struct imported *into =
        stream->pid || !importer->processes
            ? find_process(importer, stream->pid ? stream->pid : trace->header.pid,
                           trace->header.start_time)
            : importer->processes[0];
    into->process.trace_lost += trace->lost;
    into->process.trace_may_have_lost |= trace->may_have_lost;
    importer->shared.code_names.has_gaps |= trace->lost || trace->may_have_lost;
    for (size_t i = 0; i < arrlenu(importer->processes); i++) {
        struct recorded_process *process = &importer->processes[i]->process;
        if (stream->pid && importer->processes[i] != into)
            continue;
        process->ended = is_whole && (process->ended || process->is_from_trace);
        if (trace->lost || trace->may_have_lost)
            arrput(process->notes, describe_loss(trace));
    }
}

static void add_collector(struct imported *into, enum trace_view view, const char *name)
{
    if (into->found & view)
        arrput(into->process.events.collectors,
               ((struct recorded_collector){xstrdup(name), 1, false}));
}

static void finish_process(struct recording *recording, struct imported *into)
{
    allocations_finish(into);
    if (stacks_finish(into) && !into->shared->code_names.has_list)
        arrput(into->process.notes,
               xstrdup("The trace has no list of methods (no rundown), so those compiled before it "
                       "began have no names. `corscope events -o` names them."));
    waits_finish(into);
    exceptions_finish(into);
    add_collector(into, TRACE_EVENTS, "events");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_collector(into, parts[i].view, parts[i].name);
    into->process.wall.period += (into->found & TRACE_WALL) && !into->process.wall.period;
    set_if_empty(&recording->command, into->process.command);
    if (into->place)
        recording->processes[into->place - 1] = into->process;
    else
        arrput(recording->processes, into->process);
    imported_free(into);
}

void importer_finish(struct importer *importer, const struct trace_merger *merger)
{
    activities_finish(&importer->activities);
    for (size_t i = 0; i < arrlenu(merger->streams); i++)
        take_ending(importer, merger->streams[i]);
    for (size_t i = 0; i < arrlenu(importer->processes); i++)
        finish_process(importer->recording, importer->processes[i]);
    recording_settle_end_time(importer->recording);
    code_names_free(&importer->shared.code_names);
    payload_free(&importer->shared.payload);
    arrfree(importer->processes);
    idmap_free(&importer->by_pid);
    free(importer);
}
