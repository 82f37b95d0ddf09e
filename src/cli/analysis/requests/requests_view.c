/* The requests view: all of the requests' elapsed time, by route, stack and state. */
#include "cli/analysis/event_reader.h"
#include "cli/analysis/requests/kept_requests.h"
#include "cli/analysis/requests/request_tables.h"
#include "cli/support/memory.h"
#include "shared/base/decimal_buckets.h"

struct filling {
    struct request_sums sums;
    size_t next_process;
    uint64_t not_seen;
    bool lacks_probes;

    /* The rest is of the current process. */
    struct event_reader *reader;
    struct request_records *records;
    struct causes causes;
    struct cause_time *times;
    struct idmap time_index;
};

static struct cause_time *time_of(struct filling *filling, uint32_t route, uint32_t cause)
{
    uint64_t key = idmap_pair(route + 1, cause);
    uint64_t place = idmap_get(&filling->time_index, key);
    if (!place) {
        arrput(filling->times, ((struct cause_time){.route = route, .cause = cause}));
        must(idmap_put(&filling->time_index, key, place = arrlenu(filling->times)));
    }
    return &filling->times[place - 1];
}

static bool has_state(const struct selection *selection, enum request_state state)
{
    bool is_running = state == REQUEST_RUNNING || state == REQUEST_ON_CPU;
    return !(selection->hidden_states >> (is_running ? STATE_RUNNING : STATE_WAITING) & 1);
}

/* A step can be a second long, so it goes into each slice of the timeline that it covers. */
static void weigh_in_slices(struct filling *filling, struct event event, const struct leaf *leaves,
                            uint64_t length, uint64_t weight)
{
    enum { MOST_PARTS = 100 };
    struct event_reader *reader = filling->reader;
    uint64_t slice = reader->view->slice;
    uint64_t parts = slice > EXACT_TIMES && length > slice ? length / slice : 1;
    parts = parts < MOST_PARTS ? parts : MOST_PARTS;
    for (uint64_t i = 0; i < parts; i++, event.time += length / parts)
        event_reader_weigh(reader, event, leaves, i == 0,
                           weight / parts + (i ? 0 : weight % parts));
}

static void add_time(struct filling *filling, struct request_class class,
                     const struct recorded_request_sample *sample, double weight)
{
    struct event_reader *reader = filling->reader;
    uint32_t index = causes_find(&filling->causes, sample);
    const struct cause *cause = &filling->causes.all[index];
    const char *state = request_state_frame(sample->state);
    struct event event = {sample->time, 0, sample->node, {state, cause->frame}, class.labels};
    /* The framework has endless loops of its own, which are no part of what the program does. */
    if ((!class.labels && !*cause->site) || !has_state(reader->selection, sample->state) ||
        !event_reader_selects(reader, event))
        return;
    struct cause_time *time = time_of(filling, class.route, index);
    time->of_speed[class.speed] += weight;
    if (!class.is_shown)
        return;
    time->shown += weight;
    time->in_parallel += sample->flags & REQUEST_IN_PARALLEL ? weight : 0;
    filling->not_seen += cause->kind->part == TIME_NOT_SEEN ? (uint64_t)weight : 0;
    const struct leaf leaves[] = {{FRAME_GROUP, cause->frame}, {FRAME_THREAD, state}, {0}};
    weigh_in_slices(filling, event, leaves + !cause->frame, sample->length, (uint64_t)weight);
}

static void add_samples(struct filling *filling)
{
    const struct recorded_request_sample *all = filling->reader->events->request_samples;
    for (const struct recorded_request_sample *sample = all; sample < all + arrlenu(all);
         sample++) {
        struct request_class class;
        if (view_excess_of(filling->reader->view, filling->reader->selection))
            return;
        if (!request_records_have_time(filling->records, sample->time) ||
            !request_sums_classify(&filling->sums, filling->records, sample->request,
                                   sample->labels, sample->bucket, &class))
            continue;
        double weight = request_sums_weigh(&filling->sums, filling->records, class, sample);
        if (weight >= 1 && weight < 0x1p62)
            add_time(filling, class, sample, weight);
    }
}

/* A pause is measured, and not sampled. It is no line's fault, so it has no stack. */
static void add_pause(struct filling *filling, uint64_t time, uint64_t request, uint32_t labels,
                      uint32_t bucket, uint64_t paused)
{
    struct request_class class;
    if (!paused ||
        !request_sums_classify(&filling->sums, filling->records, request, labels, bucket, &class))
        return;
    /* The pauses of a route that has no sample would pass for all of its time. */
    const struct speed_sums *speed = &filling->sums.routes[class.route].speeds[class.speed];
    if (speed->samples || paused > speed->exact)
        add_time(filling, class,
                 &(struct recorded_request_sample){.time = time, .state = REQUEST_PAUSED},
                 (double)paused);
}

static void add_pauses(struct filling *filling)
{
    const struct recorded_events *events = filling->reader->events;
    bool is_by_trace = filling->reader->selection->traces;
    for (size_t i = 0; !is_by_trace && i < arrlenu(events->request_counts); i++) {
        const struct recorded_request_count *count = &events->request_counts[i];
        add_pause(filling, count->time, 0, count->labels, count->bucket, count->paused);
    }
    for (size_t i = 0; is_by_trace && i < arrlenu(events->kept_requests); i++) {
        const struct recorded_request *kept = &events->kept_requests[i];
        if (request_records_have_kept(filling->records, kept))
            add_pause(filling, kept->start + kept->duration, kept->id, 0, 0, kept->paused);
    }
}

static void read_process(struct event_reader *reader, void *context)
{
    struct filling *filling = context;
    struct view *view = reader->view;
    filling->reader = reader;
    filling->records = &filling->sums.processes[filling->next_process++];
    filling->lacks_probes |= !(reader->process->async_facts & ASYNC_COUNTS_CALLS);
    causes_init(&filling->causes, reader->process);
    add_samples(filling);
    add_pauses(filling);
    for (size_t i = 0; i < arrlenu(filling->times); i++) {
        const struct cause_time *time = &filling->times[i];
        request_tables_add_time(view, filling->sums.routes[time->route].name,
                                &filling->causes.all[time->cause], time);
    }
    request_tables_add_calls(view, &filling->sums, filling->records, &filling->causes);
    kept_requests_list(view->tables[TABLE_KEPT], view->tables[TABLE_KEPT_TIMELINE], &filling->sums,
                       filling->records, &filling->causes);
    causes_free(&filling->causes);
    arrfree(filling->times);
    idmap_free(&filling->time_index);
}

static void describe_requests(struct view *view, const struct selection *selection,
                              const struct filling *filling)
{
    struct speed_sums shown = {0};
    uint64_t all = 0;
    for (size_t i = 0; i < arrlenu(filling->sums.routes); i++) {
        const struct route_sums *route = &filling->sums.routes[i];
        struct speed_sums of_route = route_sums_shown(route, selection);
        shown.count += of_route.count;
        shown.failed += of_route.failed;
        shown.open += of_route.open;
        all += route->speeds[SPEED_TYPICAL].count + route->speeds[SPEED_SLOW].count;
    }
    struct buffer text = {0};
    buffer_add_format(&text, "%s", format_count(shown.count).text);
    if (selection->slower_than)
        buffer_add_format(
            &text, " of %s took %s or more", format_count(all).text,
            format_duration(decimal_bucket_lowest(decimal_bucket_holding(selection->slower_than)))
                .text);
    buffer_add_format(&text, "; %s failed, and %s %s still open at the end",
                      format_count(shown.failed).text, format_count(shown.open).text,
                      shown.open == 1 ? "was" : "were");
    if (!all && !selection_filters_requests(selection)) {
        buffer_truncate(&text, 0);
        buffer_add_text(&text, view->samples
                                   ? "None, so this follows the async calls that nothing awaits"
                                   : "None. Record while the service is under load");
    }
    view_add_fact(view, "Requests", buffer_take(&text));
}

static void describe_single(struct view *view)
{
    enum { MOST_DESCRIBED = 5 };
    const struct table *kept = view->tables[TABLE_KEPT];
    for (size_t i = 0; i < arrlenu(kept->rows) && i < MOST_DESCRIBED; i++) {
        const struct cell *took = table_cell(kept, i, "duration_ns");
        view_add_fact(
            view, "Request",
            xformat("%s, started %s, took %s%s; status %s", table_cell(kept, i, "route")->text,
                    table_cell(kept, i, "started")->text, took->is_lower_bound ? "at least " : "",
                    format_duration(took->number).text, table_cell(kept, i, "outcome")->text));
    }
    if (!kept->rows)
        view_add_note(
            view,
            xstrdup("No request of this trace was kept. A busy service keeps only its slow and "
                    "failed ones, and a few others."));
    else if (!view->samples)
        view_add_note(view,
                      xstrdup("The request was too short to be sampled. A higher rate, such as "
                              "--requests=1000, sees shorter ones."));
}

static void add_notes(struct view *view, const struct filling *filling, uint64_t total)
{
    enum { NOTICEABLE_PART = 50 };
    if (filling->lacks_probes)
        view_add_note(
            view,
            xstrdup(
                "This was recorded without the runtime's main profiler slot, as beside an APM "
                "agent. So outgoing calls have times but no counts, work that is not HTTP is left "
                "out, and what a quick request awaits is not always seen."));
    if (filling->not_seen > total / NOTICEABLE_PART)
        view_add_note(view,
                      xformat("%s of the time is not seen: those awaits ended before their tasks "
                              "were found.",
                              format_share(filling->not_seen, total).text));
}

static void fill(struct view *view, const struct selection *selection)
{
    struct filling filling = {0};
    view->is_by_route = true;
    request_tables_add(view);
    request_sums_build(&filling.sums, view, selection);
    event_reader_each(view, selection, read_process, &filling);
    request_tables_finish(view, &filling.sums, selection);
    kept_requests_sort(view->tables[TABLE_KEPT]);
    if (selection->traces)
        describe_single(view);
    else
        describe_requests(view, selection, &filling);
    add_notes(view, &filling, table_sum(view->routes, 0, 0).number);
    request_sums_free(&filling.sums);
}

const struct view_code requests_view_code = {
    .fill = fill, .by_route = "Request time", .has_own_routes = true};
