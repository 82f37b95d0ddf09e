#include "cli/analysis/requests/kept_requests.h"

#include "cli/analysis/trace_id.h"
#include "cli/support/memory.h"

enum { MOST_SLOW = 20, MOST_FAILED = 10, MOST_TYPICAL = 3 };

enum { KEPT_DURATION, KEPT_START, KEPT_STATUS, KEPT_PAUSED };
const struct column kept_request_columns[] = {
    {"duration_ns", "Took", COLUMN_DURATION},
    {"start_ns", NULL, COLUMN_TIMESTAMP},
    {"status", NULL, COLUMN_NUMBER},
    {"gc_ns", NULL, COLUMN_DURATION},
    {"started", "Started (UTC)", COLUMN_TEXT},
    {"outcome", "Status", COLUMN_TEXT},
    {"route", "Route", COLUMN_TEXT},
    {"trace_id", "Trace id", COLUMN_TEXT},
    {"site", NULL, COLUMN_TEXT},
    {"what", "Mostly", COLUMN_TEXT},
    {0},
};

enum { STEP_FROM, STEP_LENGTH };
const struct column kept_timeline_columns[] = {
    {"from_ns", "From", COLUMN_DURATION},
    {"length_ns", "For", COLUMN_DURATION},
    {"route", "Route", COLUMN_TEXT},
    {"site", "Where", COLUMN_TEXT},
    {"what", "What", COLUMN_TEXT},
    {"kind", NULL, COLUMN_TEXT},
    {0},
};

struct listed {
    const struct recorded_request *request;
    uint32_t route;
    struct recorded_request_sample *samples;
};

static int compare_listed(const void *a, const void *b)
{
    const struct listed *left = a;
    const struct listed *right = b;
    int order = COMPARE(left->route, right->route);
    order = order ? order : COMPARE(right->request->duration, left->request->duration);
    return order ? order : COMPARE(left->request->id, right->request->id);
}

/* A long recording has kept millions. Typical ones are those just below the median. */
static struct listed *choose(struct request_sums *sums, struct request_records *records)
{
    const struct recorded_request *all = records->process->events.kept_requests;
    struct listed *list = NULL;
    for (const struct recorded_request *each = all; each < all + arrlenu(all); each++) {
        struct request_class class;
        if (request_records_have_kept(records, each) &&
            request_sums_classify(sums, records, each->id, 0, 0, &class) && class.is_shown)
            arrput(list, ((struct listed){each, class.route, NULL}));
    }
    ARRAY_SORT(list, compare_listed);
    size_t kept = 0;
    for (size_t first = 0, i = 0; first < arrlenu(list); first = i) {
        uint32_t route = list[first].route;
        uint64_t median = latencies_percentile(&sums->routes[route].latencies, 0, 50).number;
        for (size_t failed = 0, typical = 0; i < arrlenu(list) && list[i].route == route; i++) {
            const struct recorded_request *each = list[i].request;
            if (i - first < MOST_SLOW || records->selection->traces ||
                ((each->flags & REQUEST_FAILED) && failed++ < MOST_FAILED) ||
                (each->duration <= median && typical++ < MOST_TYPICAL))
                list[kept++] = list[i];
        }
    }
    if (list)
        arrsetlen(list, kept);
    return list;
}

static void gather_samples(struct listed *list, const struct recorded_events *events)
{
    struct idmap by_id = {0};
    for (size_t i = 0; i < arrlenu(list); i++)
        must(idmap_put_pointer(&by_id, list[i].request->id, &list[i]));
    for (size_t i = 0; i < arrlenu(events->request_samples); i++) {
        struct listed *owner = idmap_get_pointer(&by_id, events->request_samples[i].request);
        if (owner)
            arrput(owner->samples, events->request_samples[i]);
    }
    idmap_free(&by_id);
}

/* A round does not see which method is running, but a CPU sample of about that time does. */
static uint32_t cause_of(struct causes *causes, const struct listed *listed,
                         const struct recorded_request_sample *sample)
{
    const struct recorded_request_sample *nearest = sample;
    uint64_t least = sample->length;
    for (size_t i = 0; sample->state == REQUEST_RUNNING && i < arrlenu(listed->samples); i++) {
        const struct recorded_request_sample *other = &listed->samples[i];
        uint64_t middle = sample->time + sample->length / 2;
        uint64_t distance = other->time > middle ? other->time - middle : middle - other->time;
        if (other->state == REQUEST_ON_CPU && distance <= least) {
            nearest = other;
            least = distance;
        }
    }
    return causes_find(causes, nearest);
}

/* NULL if the request has no sample. */
static const struct cause *main_cause(struct causes *causes, const struct listed *listed)
{
    struct idmap weights = {0};
    uint64_t most = listed->request->paused > listed->request->duration / 2 ? UINT64_MAX : 0;
    uint32_t main =
        most ? causes_find(causes, &(struct recorded_request_sample){.state = REQUEST_PAUSED}) : 0;
    for (size_t i = 0; i < arrlenu(listed->samples); i++) {
        if (listed->samples[i].state >= REQUEST_ON_CPU)
            continue;
        uint32_t cause = cause_of(causes, listed, &listed->samples[i]);
        uint64_t weight = idmap_get(&weights, cause + 1) + listed->samples[i].weight + 1;
        must(idmap_put(&weights, cause + 1, weight));
        main = weight > most ? cause : main;
        most = weight > most ? weight : most;
    }
    idmap_free(&weights);
    return most ? &causes->all[main] : NULL;
}

static void add_request(struct table *table, const struct request_records *records,
                        struct causes *causes, const struct listed *listed)
{
    const struct recorded_request *request = listed->request;
    const struct recording *recording = records->recording;
    struct request labels = route_mapper_describe(&records->mapper, request->labels);
    const struct cause *cause = main_cause(causes, listed);
    bool has_failed = request->flags & REQUEST_FAILED;
    char *outcome = request->flags & REQUEST_OPEN ? xstrdup("open")
                    : !request->status
                        ? xstrdup(has_failed ? "failed" : "ok")
                        : xformat("%u%s", request->status,
                                  has_failed && request->status < 500 ? ", threw" : "");
    uint64_t clock = recording->start_unix_time + request->start - recording->start_time;
    struct cell *row =
        table_add(table, TEXTS(request->flags & REQUEST_START_UNKNOWN ? "before recording"
                                                                      : format_instant(clock).text,
                               outcome, route_mapper_name(&records->mapper, request->labels),
                               trace_ids_are_set(labels.ids) ? trace_id_text(labels.ids).text : "",
                               cause ? cause->site : "", cause ? cause->what : ""));
    free(outcome);
    row[KEPT_DURATION] = (struct cell){request->duration, NULL,
                                       request->flags & (REQUEST_OPEN | REQUEST_START_UNKNOWN)};
    row[KEPT_START].number = recording_elapsed(recording, request->start);
    row[KEPT_STATUS].number = request->status ? request->status : NOT_KNOWN;
    row[KEPT_PAUSED].number = request->paused;
}

static int compare_times(const void *a, const void *b)
{
    const struct recorded_request_sample *left = a;
    const struct recorded_request_sample *right = b;
    int order = COMPARE(left->time, right->time);
    return order ? order : COMPARE(left->node, right->node);
}

/* Samples of one cause make one row, unless a gap or only other causes lie between them. */
static void add_timeline(struct table *table, const char *route, struct causes *causes,
                         struct listed *listed)
{
    const struct recorded_request *request = listed->request;
    struct idmap rows = {0};
    struct cell *last = NULL;
    ARRAY_SORT(listed->samples, compare_times);
    for (size_t i = 0; i < arrlenu(listed->samples); i++) {
        const struct recorded_request_sample *sample = &listed->samples[i];
        if (sample->state >= REQUEST_ON_CPU)
            continue;
        uint32_t index = cause_of(causes, listed, sample);
        const struct cause *cause = &causes->all[index];
        uint64_t from = sample->time > request->start ? sample->time - request->start : 0;
        uint64_t to =
            from + sample->length < request->duration ? from + sample->length : request->duration;
        struct cell *row = idmap_get_pointer(&rows, index + 1);
        bool goes_on =
            row && (row == last ||
                    ((sample->flags & REQUEST_IN_PARALLEL) &&
                     row[STEP_FROM].number + row[STEP_LENGTH].number + sample->length / 2 >= from));
        if (!goes_on) {
            row = table_add(table, TEXTS(route, cause->site, cause->what, cause->kind->key));
            row[STEP_FROM].number = from;
            must(idmap_put_pointer(&rows, index + 1, row));
        }
        cell_raise_to(&row[STEP_LENGTH],
                      to > row[STEP_FROM].number ? to - row[STEP_FROM].number : 0);
        last = row;
    }
    idmap_free(&rows);
}

void kept_requests_list(struct table *requests, struct table *timeline, struct request_sums *sums,
                        struct request_records *records, struct causes *causes)
{
    struct listed *list = choose(sums, records);
    gather_samples(list, &records->process->events);
    for (size_t i = 0; i < arrlenu(list); i++) {
        add_request(requests, records, causes, &list[i]);
        if (records->selection->traces)
            add_timeline(timeline, sums->routes[list[i].route].name, causes, &list[i]);
        arrfree(list[i].samples);
    }
    arrfree(list);
}

/* One slow route would otherwise fill all the rows that a report prints. */
void kept_requests_sort(struct table *requests)
{
    enum { FIRST_OF_A_ROUTE = 3 };
    table_sort(requests, KEPT_DURATION, true);
    struct route_index *seen = NULL;
    struct cell **later = NULL;
    size_t first = 0;
    for (size_t i = 0; i < arrlenu(requests->rows); i++) {
        const char *route = table_cell(requests, i, "route")->text;
        uint32_t rank = shget(seen, route) + 1;
        shput(seen, route, rank);
        if (rank <= FIRST_OF_A_ROUTE)
            requests->rows[first++] = requests->rows[i];
        else
            arrput(later, requests->rows[i]);
    }
    for (size_t i = 0; i < arrlenu(later); i++)
        requests->rows[first + i] = later[i];
    arrfree(later);
    shfree(seen);
}
