/* The Trace Event Format's JSON object, which Perfetto and chrome://tracing read. */
#include "cli/export/exporter.h"
#include "cli/export/json_stream.h"
#include "cli/support/memory.h"

#include <inttypes.h>

/*
 * The ids of tracks that are not threads. The first is for events without a thread and for views
 * without times, and the second for pauses of the whole process.
 */
enum { NO_THREAD = 0, PAUSES_TRACK = INT32_MAX };

struct track {
    FILE *out;
    const struct view *view;
    uint32_t pid;
    uint32_t tid;
    size_t *count; /* of the events written */
};

/*
 * The caller adds any further members and the closing brace. The format's times are microseconds,
 * so we write three decimals.
 */
static void begin_event(const struct track *track, char phase, const char *name, uint64_t time)
{
    fputs((*track->count)++ ? ",\n{\"name\":" : "\n{\"name\":", track->out);
    json_put(track->out, json_string(name));
    fprintf(track->out,
            ",\"cat\":\"%s\",\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64 ".%03u",
            track->view->name, phase, track->pid, track->tid, time / 1000, (unsigned)(time % 1000));
}

static void put_with(const struct track *track, char phase, const char *name, uint64_t time,
                     json_t *arguments)
{
    begin_event(track, phase, name, time);
    fputs(phase == 'i' ? ",\"s\":\"t\",\"args\":" : ",\"args\":", track->out);
    json_put(track->out, arguments);
    fputc('}', track->out);
}

static void put_slice(const struct track *track, const char *name, uint64_t start, uint64_t length)
{
    begin_event(track, 'X', name, start);
    fprintf(track->out, ",\"dur\":%" PRIu64 ".%03u}", length / 1000, (unsigned)(length % 1000));
}

static void name_track(const struct track *track, const char *what, const char *name)
{
    put_with(track, 'M', what, 0, json_pack("{ss}", "name", name));
}

/*
 * Ends and begins slices so that the track's stack becomes that of `node`. `open` has the frames
 * that are open, root first. The outermost slice gets the request as its arguments.
 */
static void move_to(const struct track *track, uint32_t **open, uint32_t node, uint32_t request,
                    uint64_t time)
{
    const struct profile *profile = &track->view->profile;
    uint32_t *entered = NULL;
    for (; node != PROFILE_ROOT; node = profile->nodes[node].parent) {
        size_t depth = profile->nodes[node].depth;
        if (*open && depth <= arrlenu(*open) && (*open)[depth - 1] == node)
            break;
        arrput(entered, node);
    }
    while (arrlenu(*open) > profile->nodes[node].depth) {
        begin_event(track, 'E', profile_frame_of(profile, arrpop(*open))->label, time);
        fputc('}', track->out);
    }
    while (arrlenu(entered)) {
        arrput(*open, arrpop(entered));
        begin_event(track, 'B', profile_frame_of(profile, arrlast(*open))->label, time);
        if (request && arrlenu(*open) == 1) {
            fputs(",\"args\":", track->out);
            json_put(track->out, json_request(profile_request_of(profile, request)));
        }
        fputc('}', track->out);
    }
    arrfree(entered);
}

/*
 * A sample stands for the time before it. Samples fall at random points within their periods, so we
 * put each directly after the previous one, unless the gap is too long to be chance.
 */
static void put_samples(const struct track *track, const struct timed_weight *timeline,
                        size_t count, uint64_t period)
{
    uint32_t *open = NULL;
    uint64_t end = 0;
    for (const struct timed_weight *sample = timeline; sample < timeline + count; sample++) {
        if (sample->time > end + sample->weight + period) {
            move_to(track, &open, PROFILE_ROOT, 0, end);
            end = sample->time - sample->weight;
        }
        if (sample > timeline && sample->request != sample[-1].request)
            move_to(track, &open, PROFILE_ROOT, 0, end);
        move_to(track, &open, sample->node, sample->request, end);
        end += sample->weight;
    }
    move_to(track, &open, PROFILE_ROOT, 0, end);
    arrfree(open);
}

/*
 * One entry may be the sum of many events, so we write it as an instant with a weight, and not as a
 * slice.
 */
static void put_instants(const struct track *track, const struct timed_weight *timeline,
                         size_t count)
{
    const struct profile *profile = &track->view->profile;
    for (const struct timed_weight *entry = timeline; entry < timeline + count; entry++) {
        json_t *stack = json_array();
        for (uint32_t node = entry->node; node != PROFILE_ROOT; node = profile->nodes[node].parent)
            json_array_append_new(stack, json_string(profile_frame_of(profile, node)->label));
        json_t *arguments = json_pack("{sI so}", unit_name(track->view->unit),
                                      (json_int_t)entry->weight, "stack", stack);
        json_object_update_new(arguments,
                               json_request(profile_request_of(profile, entry->request)));
        put_with(track, 'i', profile_frame_of(profile, entry->node)->label, entry->time, arguments);
    }
}

static int compare_timed_weights(const void *a, const void *b)
{
    const struct timed_weight *left = a;
    const struct timed_weight *right = b;
    int order = COMPARE(idmap_pair(left->pid, left->tid), idmap_pair(right->pid, right->tid));
    return order ? order : COMPARE(left->time, right->time);
}

static void put_timeline(struct track track)
{
    const struct view *view = track.view;
    const struct recorded_process *first = view->processes->process;
    uint64_t period = view->unit != UNIT_NANOSECONDS ? 0
                      : view->type == &cpu_view      ? first->cpu.period
                      : view->type == &wall_view     ? first->wall.period
                                                     : 0;
    struct timed_weight *timeline = NULL;
    for (size_t i = 0; i < arrlenu(view->profile.timeline); i++)
        arrput(timeline, view->profile.timeline[i]);
    ARRAY_SORT(timeline, compare_timed_weights);
    for (size_t start = 0, end = 0; start < arrlenu(timeline); start = end) {
        track.pid = timeline[start].pid;
        track.tid = timeline[start].tid;
        while (end < arrlenu(timeline) && timeline[end].pid == track.pid &&
               timeline[end].tid == track.tid)
            end++;
        if (period)
            put_samples(&track, timeline + start, end - start, period);
        else
            put_instants(&track, timeline + start, end - start);
    }
    arrfree(timeline);
}

/*
 * Writes a view without times as a flame graph, in which a nanosecond stands for one unit of
 * weight.
 */
static void put_tree(const struct track *track)
{
    const struct profile *profile = &track->view->profile;
    char *name = xformat("%s: lengths are %s, not times", track->view->name,
                         track->view->unit == UNIT_NANOSECONDS ? "sums"
                         : track->view->unit == UNIT_BYTES     ? "bytes"
                                                               : "counts");
    name_track(track, "thread_name", name);
    free(name);
    uint64_t *next = xcalloc(arrlenu(profile->nodes), sizeof(*next));
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        struct profile_node node = profile->nodes[i];
        next[i] = next[node.parent];
        next[node.parent] += node.total;
        put_slice(track, profile_frame_of(profile, i)->label, next[i], node.total);
    }
    free(next);
}

static void put_collections(struct track track, const struct recorded_events *events)
{
    const struct recording *recording = track.view->recording;
    track.tid = PAUSES_TRACK;
    if (events->suspensions)
        name_track(&track, "thread_name", "All managed threads");
    for (size_t i = 0; i < arrlenu(events->suspensions); i++)
        put_slice(&track, "Suspended", recording_elapsed(recording, events->suspensions[i].start),
                  events->suspensions[i].duration);
    for (size_t i = 0; i < arrlenu(events->collections); i++) {
        const struct recorded_collection *collection = &events->collections[i];
        if (collection->end >= collection->start)
            put_with(&track, 'C', "Heap", recording_elapsed(recording, collection->end),
                     json_pack("{sI}", "bytes", (json_int_t)collection_heap_size(collection)));
    }
}

static void write_perfetto(FILE *out, const struct view *view, const struct export_options *options)
{
    (void)options;
    size_t count = 0;
    struct track track = {out, view, 0, NO_THREAD, &count};
    json_put_open(out, json_pack("{ss s{ss ss so}}", "displayTimeUnit", "ms", "otherData",
                                 "command", view->recording->command, "view", view->name, "notes",
                                 json_texts(view->notes)));
    fputs(",\n\"traceEvents\":[", out);
    for (size_t i = arrlenu(view->processes); i-- > 0;) {
        const struct recorded_process *process = view->processes[i].process;
        track.pid = process->pid;
        name_track(&track, "process_name", process->command);
        if (view->slice)
            put_collections(track, &process->events);
    }
    for (size_t i = 0; view->slice && i < arrlenu(view->threads); i++) {
        struct track own = {out, view, view->threads[i].process->pid, view->threads[i].thread->tid,
                            &count};
        name_track(&own, "thread_name", view->threads[i].thread->name);
    }
    if (!view->slice)
        put_tree(&track);
    else if (view->profile.timeline)
        put_timeline(track);
    fputs("]}\n", out);
}

const struct exporter perfetto_exporter = {"perfetto",
                                           {".perfetto.json", ".perfetto", ".chromium.json"},
                                           .needs = NEEDS_EXACT_TIMES | NEEDS_IDS,
                                           .write = write_perfetto};
