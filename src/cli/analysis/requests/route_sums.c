#include "cli/analysis/requests/route_sums.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"
#include "shared/base/decimal_buckets.h"
#include "shared/format/agent_protocol.h"

static uint32_t route_of(struct request_sums *sums, struct request_records *records,
                         uint32_t labels)
{
    uint32_t *known = &records->routes[labels];
    const char *name = *known ? NULL : route_mapper_name(&records->mapper, labels);
    if (name && !(*known = shget(sums->index, name))) {
        arrput(sums->routes, ((struct route_sums){.name = name, .first_slow = DECIMAL_BUCKETS}));
        *known = (uint32_t)arrlenu(sums->routes);
        shput(sums->index, name, *known);
    }
    return *known - 1;
}

bool request_sums_classify(struct request_sums *sums, struct request_records *records,
                           uint64_t request, uint32_t labels, uint32_t bucket,
                           struct request_class *class)
{
    /* A long request's first samples were written before its route or its duration was known. */
    const struct recorded_request *kept = idmap_get_pointer(&records->kept, request);
    labels = kept ? kept->labels : labels;
    bucket = kept ? decimal_bucket_holding(kept->duration) : bucket;
    if (!records->mapper.selected[labels])
        return false;
    uint32_t route = route_of(sums, records, labels);
    enum speed speed = bucket >= sums->routes[route].first_slow ? SPEED_SLOW : SPEED_TYPICAL;
    *class = (struct request_class){route, labels, speed,
                                    speed == SPEED_SLOW || !records->selection->slower_than};
    return true;
}

bool request_records_have_time(const struct request_records *records, uint64_t time)
{
    return time_filter_has(&records->selection->times, recording_elapsed(records->recording, time));
}

static uint64_t selected_part_of(const struct request_records *records,
                                 const struct recorded_request *kept)
{
    uint64_t first = records->process->first.time;
    return time_filter_length(
        &records->selection->times,
        recording_elapsed(records->recording, kept->start > first ? kept->start : first),
        recording_elapsed(records->recording, kept->start + kept->duration));
}

bool request_records_have_kept(const struct request_records *records,
                               const struct recorded_request *kept)
{
    return idmap_get_pointer(&records->kept, kept->id) == kept && selected_part_of(records, kept);
}

static void open_records(struct request_records *records, const struct recorded_process *process,
                         const struct view *view, const struct selection *selection)
{
    const struct recorded_events *events = &process->events;
    *records = (struct request_records){
        .process = process,
        .recording = view->recording,
        .selection = selection,
        .routes = xcalloc(arrlenu(process->label_sets) + 1, sizeof(*records->routes))};
    route_mapper_init(&records->mapper, process, selection);
    for (size_t i = 0; i < arrlenu(events->kept_requests); i++)
        must(idmap_put_pointer(&records->kept, events->kept_requests[i].id,
                               &events->kept_requests[i]));
    for (size_t i = 0; i < arrlenu(events->request_counts); i++) {
        uint64_t time = events->request_counts[i].time;
        if (time > records->last_time && request_records_have_time(records, time))
            records->last_time = time;
    }
}

typedef void count_visitor(struct route_sums *route, enum speed speed,
                           const struct recorded_request_count *count);

/* The counts have no trace ids. For a trace, the kept requests stand in for them. */
static void each_kept(struct request_sums *sums, struct request_records *records,
                      count_visitor *visit)
{
    const struct recorded_request *all = records->process->events.kept_requests;
    for (const struct recorded_request *kept = all; kept < all + arrlenu(all); kept++) {
        struct request_class class;
        if (!request_records_have_kept(records, kept) ||
            !request_sums_classify(sums, records, kept->id, 0, 0, &class))
            continue;
        uint64_t elapsed = selected_part_of(records, kept);
        visit(&sums->routes[class.route], class.speed,
              &(struct recorded_request_count){.bucket = decimal_bucket_holding(kept->duration),
                                               .flags = kept->flags | REQUEST_IS_SHORT,
                                               .count = 1,
                                               .longest = kept->duration,
                                               .elapsed = elapsed,
                                               .paused = kept->paused < elapsed ? kept->paused
                                                                                : elapsed});
    }
}

static void each_count(struct request_sums *sums, count_visitor *visit)
{
    for (size_t n = 0; n < arrlenu(sums->processes); n++) {
        struct request_records *records = &sums->processes[n];
        const struct recorded_request_count *all = records->process->events.request_counts;
        if (records->selection->traces)
            each_kept(sums, records, visit);
        for (size_t i = 0; !records->selection->traces && i < arrlenu(all); i++) {
            struct recorded_request_count count = all[i];
            struct request_class class;
            if ((count.flags & REQUEST_OPEN) && count.time != records->last_time)
                count.count = 0;
            if ((count.count || count.paused || count.allocated) &&
                request_records_have_time(records, count.time) &&
                request_sums_classify(sums, records, 0, count.labels, count.bucket, &class))
                visit(&sums->routes[class.route], class.speed, &count);
        }
    }
}

static void add_latency(struct route_sums *route, enum speed unknown,
                        const struct recorded_request_count *count)
{
    (void)unknown;
    if (count->count)
        latencies_count(&route->latencies, count);
    route->allocated += count->allocated;
    route->allocating += count->flags & REQUEST_ALLOCATIONS_SEEN ? count->count : 0;
}

static void add_count(struct route_sums *route, enum speed speed,
                      const struct recorded_request_count *count)
{
    struct speed_sums *sums = &route->speeds[speed];
    sums->count += count->count;
    sums->failed += count->flags & REQUEST_FAILED ? count->count : 0;
    sums->open += count->flags & REQUEST_OPEN ? count->count : 0;
    sums->paused += count->paused;
    if ((count->flags & REQUEST_IS_SHORT) && count->elapsed > count->paused)
        sums->exact += count->elapsed - count->paused;
}

static bool has_exact_total(const struct request_records *records,
                            const struct recorded_request_sample *sample)
{
    return (sample->flags & REQUEST_IS_SHORT) || records->selection->traces;
}

/* The agent joins a request's samples while it does the same thing. */
static uint64_t rounds_in(const struct recorded_request_sample *sample)
{
    uint64_t rounds = sample->length / (NS_PER_S / USUAL_REQUESTS_HZ);
    return rounds ? rounds : 1;
}

static void add_samples(struct request_sums *sums, struct request_records *records)
{
    const struct recorded_request_sample *all = records->process->events.request_samples;
    for (const struct recorded_request_sample *sample = all; sample < all + arrlenu(all);
         sample++) {
        struct request_class class;
        if (sample->state == REQUEST_PAUSED || !request_records_have_time(records, sample->time) ||
            !request_sums_classify(sums, records, sample->request, sample->labels, sample->bucket,
                                   &class))
            continue;
        struct speed_sums *speed = &sums->routes[class.route].speeds[class.speed];
        struct sampled_time *sampled = &speed->sampled[has_exact_total(records, sample)];
        *(sample->state >= REQUEST_ON_CPU ? &speed->cpu : &sampled->all) += sample->weight;
        speed->cpu_samples += sample->state >= REQUEST_ON_CPU;
        speed->samples += sample->state < REQUEST_ON_CPU ? rounds_in(sample) : 0;
        speed->cpu_while_running += sample->state == REQUEST_ON_CPU ? sample->weight : 0;
        sampled->running += sample->state == REQUEST_RUNNING ? sample->weight : 0;
        sampled->not_seen += sample->reason == AWAIT_NOT_SEEN ? sample->weight : 0;
    }
}

void request_sums_build(struct request_sums *sums, const struct view *view,
                        const struct selection *selection)
{
    *sums = (struct request_sums){0};
    sh_new_arena(sums->index);
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        if (view_type_is_in_process(view->type, view->processes[i].process))
            open_records(arraddnptr(sums->processes, 1), view->processes[i].process, view,
                         selection);
    }
    each_count(sums, add_latency);
    for (size_t i = 0; i < arrlenu(sums->routes); i++)
        sums->routes[i].first_slow = selection->slower_than
                                         ? decimal_bucket_holding(selection->slower_than)
                                         : latencies_tail(&sums->routes[i].latencies);
    each_count(sums, add_count);
    for (size_t i = 0; i < arrlenu(sums->processes); i++)
        add_samples(sums, &sums->processes[i]);
}

void request_sums_free(struct request_sums *sums)
{
    for (size_t i = 0; i < arrlenu(sums->processes); i++) {
        route_mapper_free(&sums->processes[i].mapper);
        idmap_free(&sums->processes[i].kept);
        free(sums->processes[i].routes);
    }
    for (size_t i = 0; i < arrlenu(sums->routes); i++)
        latencies_free(&sums->routes[i].latencies);
    arrfree(sums->processes);
    arrfree(sums->routes);
    shfree(sums->index);
}

/*
 * A round sees that a request is on a thread, but not what that thread runs. So the CPU samples
 * share that time among them. If they show more running than the rounds did, the rest was in the
 * requests whose tasks were not seen.
 */
double request_sums_weigh(const struct request_sums *sums, const struct request_records *records,
                          struct request_class class, const struct recorded_request_sample *sample)
{
    const struct speed_sums *speed = &sums->routes[class.route].speeds[class.speed];
    const struct sampled_time *sampled = speed->sampled;
    double scale =
        speed->exact && sampled[true].all ? (double)speed->exact / (double)sampled[true].all : 1;
    double running = (double)sampled[false].running + (double)sampled[true].running * scale;
    double not_seen = (double)sampled[false].not_seen + (double)sampled[true].not_seen * scale;
    double cpu = (double)speed->cpu_while_running;
    double running_unseen = cpu <= running             ? 0
                            : cpu - running < not_seen ? cpu - running
                                                       : not_seen;
    double weight = (double)sample->weight;
    if (!sample->weight || sample->state == REQUEST_PAUSED ||
        sample->state == REQUEST_ON_CPU_ASIDE || (sample->state == REQUEST_RUNNING && cpu > 0))
        return 0;
    if (sample->state == REQUEST_ON_CPU)
        return weight * (running + running_unseen) / cpu;
    weight *= has_exact_total(records, sample) ? scale : 1;
    return sample->reason == AWAIT_NOT_SEEN ? weight * (1 - running_unseen / not_seen) : weight;
}

struct speed_sums route_sums_shown(const struct route_sums *route,
                                   const struct selection *selection)
{
    struct speed_sums shown = route->speeds[SPEED_SLOW];
    const struct speed_sums *typical =
        selection->slower_than ? &(struct speed_sums){0} : route->speeds;
    shown.count += typical->count;
    shown.failed += typical->failed;
    shown.open += typical->open;
    shown.paused += typical->paused;
    shown.cpu += typical->cpu;
    shown.cpu_samples += typical->cpu_samples;
    shown.samples += typical->samples;
    return shown;
}
