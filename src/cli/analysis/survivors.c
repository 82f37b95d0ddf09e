#include "cli/analysis/survivors.h"

#include "cli/support/memory.h"

/* What is alive of one stack, thread and request. */
struct sum {
    struct event event;
    uint64_t bytes;
    uint64_t objects;
    uint64_t samples;
};

void survivors_start(struct survivors *survivors, const struct view *view,
                     const struct selection *selection, struct cell *totals, struct table *sites,
                     struct table *checkpoints)
{
    uint64_t end = recording_elapsed(view->recording, view->recording->end_time);
    end = selection->times.to && selection->times.to < end ? selection->times.to : end;
    *survivors = (struct survivors){
        .totals = totals, .sites = sites, .checkpoints = checkpoints, .end = end};
    for (uint64_t i = 1; i <= CHECKPOINTS; i++)
        table_add(checkpoints, NULL)[TIME].number = end - end / CHECKPOINTS * (CHECKPOINTS - i);
}

void survivors_free(struct survivors *survivors)
{
    idmap_free(&survivors->age_places);
    arrfree(survivors->ages);
}

static double *ages_of(struct survivors *survivors, const struct cell *row)
{
    uint64_t place = idmap_get(&survivors->age_places, (uintptr_t)row);
    if (!place) {
        arrput(survivors->ages, 0);
        must(idmap_put(&survivors->age_places, (uintptr_t)row, place = arrlenu(survivors->ages)));
    }
    return &survivors->ages[place - 1];
}

void survivors_add_ages(struct survivors *survivors, const struct cell *row, double ages)
{
    *ages_of(survivors, row) += ages;
}

/* The aggregate has the time at which the agent found out, and the age at that time. */
static struct event allocation_of(const struct event_reader *reader,
                                  const struct recorded_aggregate *aggregate)
{
    struct event event = event_of_aggregate(reader, aggregate);
    event.time -= aggregate->largest < event.time ? aggregate->largest : event.time;
    return event;
}

bool survivors_select(const struct survivors *survivors, const struct event_reader *reader,
                      const struct recorded_aggregate *aggregate)
{
    return event_reader_elapsed(reader, aggregate->time) <= survivors->end &&
           event_reader_selects(reader, allocation_of(reader, aggregate));
}

static uint64_t sign_of(const struct recorded_aggregate *aggregate)
{
    return aggregate_is_death(aggregate->kind) ? UINT64_MAX : 1;
}

static void add_to(struct cell *row, const struct recorded_aggregate *aggregate)
{
    row[BYTES].number += sign_of(aggregate) * aggregate->amount;
    row[OBJECTS].number += sign_of(aggregate) * aggregate->count;
}

static void add_change(struct survivors *survivors, struct cell *site,
                       const struct recorded_aggregate *aggregate, uint64_t found)
{
    uint64_t sign = sign_of(aggregate);
    uint64_t age = survivors->end - found + aggregate->largest;
    uint64_t birth = found > aggregate->largest ? found - aggregate->largest : 0;
    uint64_t when = aggregate_is_death(aggregate->kind) ? found : birth;
    add_to(survivors->totals, aggregate);
    add_to(site, aggregate);
    *ages_of(survivors, site) += (double)(int64_t)sign * (double)age * (double)aggregate->count;
    site[GROWTH].number += when > survivors->end / 2 ? sign * aggregate->amount : 0;
    for (size_t i = 0; i < CHECKPOINTS; i++) {
        if (when <= survivors->checkpoints->rows[i][TIME].number)
            add_to(survivors->checkpoints->rows[i], aggregate);
    }
}

static struct sum *sum_for(struct sum **sums, struct idmap *places, struct event event,
                           uint32_t type, uint32_t request)
{
    uint64_t key =
        hash_u64(hash_u64(idmap_pair(event.node, type)) + idmap_pair(request, event.thread)) | 1;
    uint64_t place = idmap_get(places, key);
    if (!place) {
        arrput(*sums, ((struct sum){.event = event}));
        must(idmap_put(places, key, place = arrlenu(*sums)));
    }
    return &(*sums)[place - 1];
}

void survivors_read(struct survivors *survivors, struct event_reader *reader,
                    const struct survivor_kind *kind)
{
    struct sum *sums = NULL;
    struct idmap places = {0};
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        if ((aggregate->kind != kind->survival && aggregate->kind != kind->earlier_survival &&
             aggregate->kind != kind->death) ||
            !survivors_select(survivors, reader, aggregate))
            continue;
        survivors->has_earlier |= aggregate->kind == kind->earlier_survival;
        add_change(survivors,
                   table_find(survivors->sites, TEXTS(kind->type_of(reader, aggregate),
                                                      kind->site_of(reader, aggregate->node))),
                   aggregate, event_reader_elapsed(reader, aggregate->time));
        uint64_t sign = sign_of(aggregate);
        struct sum *sum =
            sum_for(&sums, &places, allocation_of(reader, aggregate), aggregate->subject,
                    route_mapper_request(&reader->routes, reader->view, aggregate->labels));
        sum->bytes += sign * aggregate->amount;
        sum->objects += sign * aggregate->count;
        sum->samples += sign * (aggregate->detail ? aggregate->detail : aggregate->count);
    }
    for (size_t i = 0; i < arrlenu(sums); i++) {
        const struct leaf leaves[] = {{kind->leaf, sums[i].event.names[0]}, {0}};
        if ((int64_t)sums[i].bytes > 0 && (int64_t)sums[i].objects >= 0 &&
            (int64_t)sums[i].samples > 0)
            event_reader_weigh_as(reader, sums[i].event, leaves, sums[i].samples,
                                  reader->view->unit == UNIT_COUNT ? sums[i].objects
                                                                   : sums[i].bytes);
    }
    arrfree(sums);
    idmap_free(&places);
}

void survivors_finish_table(struct survivors *survivors, struct table *table)
{
    for (size_t i = 0; i < arrlenu(table->rows); i++) {
        struct cell *row = table->rows[i];
        double mean = (int64_t)row[OBJECTS].number > 0
                          ? *ages_of(survivors, row) / (double)row[OBJECTS].number
                          : -1;
        row[AGE].number = mean >= 0 && mean < (double)INT64_MAX ? (uint64_t)mean : NOT_KNOWN;
        row[BYTES].number = (int64_t)row[BYTES].number > 0 ? row[BYTES].number : 0;
    }
    table_sort(table, BYTES, true);
    while (arrlenu(table->rows) && !arrlast(table->rows)[BYTES].number)
        table_drop_last(table);
}

void survivors_describe(const struct survivors *survivors, struct view *view, const char *things)
{
    view_add_fact(
        view, "Alive",
        survivors->totals[BYTES].number == NOT_KNOWN
            ? xstrdup("unknown")
            : xformat("%s in %s %s, of those allocated %s",
                      format_bytes(survivors->totals[BYTES].number).text,
                      format_count(survivors->totals[OBJECTS].number).text, things,
                      survivors->has_earlier ? "since the series began" : "during the recording"));
    if (view->recording->file_count > 1 && arrlenu(view->processes) > 1)
        view_add_note(view, xstrdup("This adds up several processes or recordings, each as it was "
                                    "at its own end. Choose one with --process or --from."));
}
