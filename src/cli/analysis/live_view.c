/*
 * The live view. Once a collection has found an object alive, we count the object from its
 * allocation until a collection finds it dead. An object that no collection has looked at yet is
 * "unexamined". We can only estimate whether it will stay alive, from the other objects of its
 * allocation site.
 */
#include "cli/analysis/allocations.h"
#include "cli/analysis/last_collections.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

#include <inttypes.h>

enum { CHECKPOINTS = 10 };

enum { BYTES, OBJECTS, AGE, GROWTH, TYPE, METHOD };
static const struct column totals_columns[] = {
    {"bytes", NULL, COLUMN_BYTES},
    {"objects", NULL, COLUMN_COUNT},
    {"unjudged_bytes", NULL, COLUMN_BYTES},
    {"full_collection_ns", NULL, COLUMN_TIMESTAMP},
    {0},
};
enum { UNEXAMINED = 2, LAST_FULL };
static const struct column site_columns[] = {
    {"bytes", "Alive", COLUMN_BYTES},
    {"objects", "Objects", COLUMN_COUNT},
    {"age_ns", "Mean age", COLUMN_DURATION},
    {"growth_bytes", "Grew in 2nd half", COLUMN_BYTES_CHANGE},
    {"type", "Type", COLUMN_TEXT},
    {"method", "Allocated in", COLUMN_TEXT},
    {0},
};
static const struct column growth_columns[] = {
    {"bytes", "Alive", COLUMN_BYTES},       {"objects", "Objects", COLUMN_COUNT},
    {"time_ns", "At", COLUMN_DURATION},     {"unjudged_bytes", "Not judged", COLUMN_BYTES},
    {"expected_bytes", NULL, COLUMN_BYTES}, {0},
};
enum { TIME = 2, UNEXAMINED_THEN, EXPECTED_THEN };
static const struct column unexamined_columns[] = {
    {"bytes", "Allocated", COLUMN_BYTES},
    {"objects", "Objects", COLUMN_COUNT},
    {"expected_bytes", "Likely to stay", COLUMN_BYTES},
    {"type", "Type", COLUMN_TEXT},
    {"method", "Allocated in", COLUMN_TEXT},
    {0},
};
enum { EXPECTED = 2 };
static const struct column lifetime_columns[] = {
    {"bytes", "Died", COLUMN_BYTES},
    {"objects", "Objects", COLUMN_COUNT},
    {"lifetime_ns", "Mean life", COLUMN_DURATION},
    {"promoted_objects", "Promoted", COLUMN_COUNT},
    {"type", "Type", COLUMN_TEXT},
    {"method", "Allocated in", COLUMN_TEXT},
    {0},
};
enum { PROMOTED = 3 };

enum { TOTALS, SITES, OVER_TIME, LIFETIMES, UNEXAMINED_SITES, TABLES };
static const struct table_type table_types[TABLES] = {
    {"totals", NULL, TABLE_FACTS, totals_columns},
    {"sites", "Still alive, by type and method", TABLE_HEADLINE, site_columns},
    {"growth", "Over time", TABLE_DETAIL, growth_columns},
    {"lifetimes", "Found dead, with the time until a collection found that", TABLE_DETAIL,
     lifetime_columns},
    {"unjudged", "Not yet looked at by a collection", TABLE_DETAIL, unexamined_columns},
};

/*
 * We add survivors and subtract deaths, so these figures are right only after all aggregates have
 * been read.
 */
struct sum {
    struct event event;
    uint64_t bytes;
    uint64_t objects;
    uint64_t samples;
};

/*
 * What we know about one type and allocating method, in addition to its row in the table of sites.
 */
struct site {
    const struct cell *row;
    double ages;
    uint64_t allocated;
    uint64_t unexamined[CHECKPOINTS]; /* the bytes that were allocated before each checkpoint */
    uint64_t unexamined_objects;
};

struct reading {
    struct table **tables;
    uint64_t end;             /* since the recording's start */
    uint64_t last_collection; /* these two are zero if there was none */
    uint64_t last_full_collection;
    /* The time of the last collection, and the bytes of earlier survivors that it freed. */
    uint64_t last_deaths;
    uint64_t last_dead;
    bool is_sampled;
    bool has_earlier;
    struct idmap site_places; /* from a row to its index in `sites`, plus one */
    struct site *sites;
};

static struct site *site_of(struct reading *reading, const struct cell *row)
{
    uint64_t place = idmap_get(&reading->site_places, (uintptr_t)row);
    if (!place) {
        arrput(reading->sites, (struct site){.row = row});
        must(idmap_put(&reading->site_places, (uintptr_t)row, place = arrlenu(reading->sites)));
    }
    return &reading->sites[place - 1];
}

static uint64_t birth_of(const struct recorded_aggregate *aggregate, uint64_t found)
{
    return found > aggregate->largest ? found - aggregate->largest : 0;
}

static void add_to(struct cell *row, const struct recorded_aggregate *aggregate, uint64_t sign)
{
    row[BYTES].number += sign * aggregate->amount;
    row[OBJECTS].number += sign * aggregate->count;
}

static void add_death(struct reading *reading, const char *const *texts,
                      const struct recorded_aggregate *aggregate)
{
    struct cell *row = table_find(reading->tables[LIFETIMES], texts);
    add_to(row, aggregate, 1);
    row[PROMOTED].number += aggregate->kind == AGGREGATE_DEATH ? aggregate->count : 0;
    site_of(reading, row)->ages += (double)aggregate->largest * (double)aggregate->count;
}

static uint64_t sign_of(const struct recorded_aggregate *aggregate)
{
    return aggregate->kind == AGGREGATE_DEATH ? UINT64_MAX : 1;
}

static void add_change(struct reading *reading, const char *const *texts,
                       const struct recorded_aggregate *aggregate, uint64_t found)
{
    struct table **tables = reading->tables;
    uint64_t sign = sign_of(aggregate);
    uint64_t age = reading->end - found + aggregate->largest;
    uint64_t when = aggregate->kind == AGGREGATE_DEATH ? found : birth_of(aggregate, found);
    struct cell *site = table_find(tables[SITES], texts);
    add_to(tables[TOTALS]->rows[0], aggregate, sign);
    add_to(site, aggregate, sign);
    site_of(reading, site)->ages += (double)(int64_t)sign * (double)age * (double)aggregate->count;
    site[GROWTH].number += when > reading->end / 2 ? sign * aggregate->amount : 0;
    for (size_t i = 0; i < CHECKPOINTS; i++) {
        if (when <= tables[OVER_TIME]->rows[i][TIME].number)
            add_to(tables[OVER_TIME]->rows[i], aggregate, sign);
    }
}

static void add_unexamined(struct reading *reading, struct site *site,
                           const struct recorded_aggregate *aggregate, uint64_t birth)
{
    /*
     * An allocation aggregate's count is of samples, so we divide its bytes by the object size,
     * which is in its detail.
     */
    bool counts_samples = aggregate->kind != AGGREGATE_UNJUDGED && aggregate->detail;
    site->unexamined_objects +=
        counts_samples ? aggregate->amount / aggregate->detail : aggregate->count;
    for (size_t i = 0; i < CHECKPOINTS; i++) {
        if (birth <= reading->tables[OVER_TIME]->rows[i][TIME].number)
            site->unexamined[i] += aggregate->amount;
    }
}

static void note_collection(struct reading *reading, const struct recorded_aggregate *aggregate,
                            uint64_t when)
{
    reading->is_sampled |=
        aggregate->kind == AGGREGATE_ALLOC_METHOD && aggregate->detail != ALLOC_EXACT;
    if (aggregate->kind < AGGREGATE_SURVIVAL || aggregate->kind > AGGREGATE_EARLY_DEATH)
        return;
    if (when != reading->last_deaths)
        reading->last_dead = 0;
    reading->last_deaths = when;
    reading->last_dead += aggregate->kind == AGGREGATE_DEATH ? aggregate->amount : 0;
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

static void read_allocations(struct event_reader *reader, struct reading *reading)
{
    struct last_collections last = last_collections_find(reader, reading->end);
    if (last.any > reading->last_collection)
        reading->last_collection = last.any;
    if (last.full > reading->last_full_collection)
        reading->last_full_collection = last.full;
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        bool is_large = aggregate->kind == AGGREGATE_LARGE_ALLOCATION;
        bool is_unexamined = aggregate->kind == AGGREGATE_UNJUDGED && last.has_final_list;
        if (aggregate->kind != AGGREGATE_ALLOCATION && !is_large && !is_unexamined)
            continue;
        struct event event = event_of_aggregate(reader, aggregate);
        event.time -= is_unexamined && aggregate->largest < event.time ? aggregate->largest : 0;
        uint64_t birth = event_reader_elapsed(reader, event.time);
        if (birth > reading->end || !event_reader_selects(reader, event))
            continue;
        const char *const *texts =
            TEXTS(event.names[0], event_reader_site(reader, aggregate->node));
        struct site *site = site_of(reading, table_find(reading->tables[SITES], texts));
        site->allocated += is_unexamined ? 0 : aggregate->amount;
        if (is_unexamined || (!last.has_final_list && birth > (is_large ? last.full : last.any)))
            add_unexamined(reading, site, aggregate, birth);
    }
}

static void read_process(struct event_reader *reader, void *context)
{
    struct reading *reading = context;
    read_allocations(reader, reading);
    struct sum *sums = NULL;
    struct idmap places = {0};
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        struct event event = event_of_aggregate(reader, aggregate);
        uint64_t found = event_reader_elapsed(reader, aggregate->time);
        note_collection(reading, aggregate, found);
        event.time -= aggregate->largest < event.time ? aggregate->largest : event.time;
        bool survives =
            aggregate->kind == AGGREGATE_SURVIVAL || aggregate->kind == AGGREGATE_EARLIER_SURVIVAL;
        if ((!survives &&
             (aggregate->kind < AGGREGATE_SURVIVAL || aggregate->kind > AGGREGATE_EARLY_DEATH)) ||
            found > reading->end || !event_reader_selects(reader, event))
            continue;
        const char *const *texts =
            TEXTS(event.names[0], event_reader_site(reader, aggregate->node));
        reading->has_earlier |= aggregate->kind == AGGREGATE_EARLIER_SURVIVAL;
        if (!survives && !aggregate->detail)
            add_death(reading, texts, aggregate);
        if (!survives && aggregate->kind != AGGREGATE_DEATH)
            continue;
        add_change(reading, texts, aggregate, found);
        uint64_t sign = sign_of(aggregate);
        struct sum *sum =
            sum_for(&sums, &places, event, aggregate->subject,
                    route_mapper_request(&reader->routes, reader->view, event.labels));
        sum->bytes += sign * aggregate->amount;
        sum->objects += sign * aggregate->count;
        sum->samples += sign * (aggregate->detail ? aggregate->detail : aggregate->count);
    }
    for (size_t i = 0; i < arrlenu(sums); i++) {
        const struct leaf leaves[] = {{FRAME_TYPE, sums[i].event.names[0]}, {0}};
        if ((int64_t)sums[i].bytes > 0 && (int64_t)sums[i].objects >= 0 &&
            (int64_t)sums[i].samples > 0)
            event_reader_weigh_as(reader, sums[i].event, leaves, sums[i].samples,
                                  reader->view->unit == UNIT_COUNT ? sums[i].objects
                                                                   : sums[i].bytes);
    }
    arrfree(sums);
    idmap_free(&places);
}

/*
 * Returns the share of a site's bytes that stayed alive, or -1 if collections have examined too few
 * of them.
 */
static double share_that_stayed(const struct site *site)
{
    enum { ENOUGH_BYTES = 500000 };
    uint64_t unexamined = site->unexamined[CHECKPOINTS - 1];
    uint64_t examined = site->allocated > unexamined ? site->allocated - unexamined : 0;
    double alive = (double)(int64_t)site->row[BYTES].number;
    if (examined < ENOUGH_BYTES)
        return -1;
    return alive <= 0 ? 0 : alive < (double)examined ? alive / (double)examined : 1;
}

static void finish_site(struct reading *reading, struct cell *row)
{
    struct table **tables = reading->tables;
    const struct site *site = site_of(reading, row);
    uint64_t unexamined = site->unexamined[CHECKPOINTS - 1];
    double share = share_that_stayed(site);
    /*
     * Only a full collection examines large objects, so one site may still be unexamined when the
     * others are not.
     */
    if (reading->last_collection <= reading->end / 2 || site->unexamined[CHECKPOINTS / 2 - 1])
        row[GROWTH].number = CHANGE_NOT_KNOWN;
    else
        row[GROWTH].is_lower_bound = share * (double)unexamined > (double)row[BYTES].number / 20;
    if (!unexamined)
        return;
    tables[TOTALS]->rows[0][UNEXAMINED].number += unexamined;
    struct cell *listed =
        table_add(tables[UNEXAMINED_SITES], TEXTS(row[TYPE].text, row[METHOD].text));
    listed[BYTES].number = unexamined;
    listed[OBJECTS].number = site->unexamined_objects;
    listed[EXPECTED].number = share < 0 ? NOT_KNOWN : (uint64_t)(share * (double)unexamined);
    for (size_t i = 0; i < CHECKPOINTS; i++) {
        struct cell *checkpoint = tables[OVER_TIME]->rows[i];
        checkpoint[UNEXAMINED_THEN].number += site->unexamined[i];
        checkpoint[EXPECTED_THEN].number +=
            share < 0 ? 0 : (uint64_t)(share * (double)site->unexamined[i]);
    }
}

static void finish_checkpoint(const struct reading *reading, struct cell *checkpoint)
{
    checkpoint[EXPECTED_THEN].number += checkpoint[BYTES].number;
    for (size_t column = BYTES; column <= OBJECTS && checkpoint[UNEXAMINED_THEN].number; column++) {
        if (reading->last_collection || reading->has_earlier)
            checkpoint[column].is_lower_bound = true;
        else
            checkpoint[column].number = checkpoint[EXPECTED_THEN].number = NOT_KNOWN;
    }
}

static void finish_table(struct reading *reading, struct table *table)
{
    for (size_t i = 0; i < arrlenu(table->rows); i++) {
        struct cell *row = table->rows[i];
        double mean = (int64_t)row[OBJECTS].number > 0
                          ? site_of(reading, row)->ages / (double)row[OBJECTS].number
                          : -1;
        row[AGE].number = mean >= 0 && mean < (double)INT64_MAX ? (uint64_t)mean : NOT_KNOWN;
        row[BYTES].number = (int64_t)row[BYTES].number > 0 ? row[BYTES].number : 0;
    }
    table_sort(table, BYTES, true);
    while (arrlenu(table->rows) && !arrlast(table->rows)[BYTES].number)
        table_drop_last(table);
}

static void describe_collections(struct view *view, const struct reading *reading,
                                 const struct cell *totals)
{
    if (reading->is_sampled && reading->last_collection && !reading->last_full_collection)
        view_add_fact(
            view, "Judged",
            xstrdup(
                "by no full collection, so what outlived a young one and then died still counts"));
    else if (reading->is_sampled && reading->last_collection)
        view_add_fact(
            view, "Judged",
            xformat("by a full collection at %s; old objects that have died since still count",
                    format_duration(reading->last_full_collection).text));
    if (reading->last_collection && reading->last_collection <= reading->end / 2)
        view_add_fact(view, "Growth",
                      xformat("unknown in the second half, as the last collection was at %s",
                              format_duration(reading->last_collection).text));
    if (totals[UNEXAMINED].number)
        view_add_fact(
            view, "Left out",
            xformat("%s that no collection has looked at yet; --live=collect ends with a full one",
                    format_bytes(totals[UNEXAMINED].number).text));
    bool ends_at_exit = !reading->is_sampled && arrlenu(view->processes) == 1 &&
                        view->processes->process->exited && reading->last_deaths <= reading->end;
    if (ends_at_exit && reading->last_dead > totals[BYTES].number / 10 &&
        reading->last_deaths >= NS_PER_MS)
        view_add_fact(
            view, "At exit",
            xformat("%s more was found dead, such as what Main's locals held; --to %" PRIu64
                    "ms shows it",
                    format_bytes(reading->last_dead).text, reading->last_deaths / NS_PER_MS));
}

static void fill(struct view *view, const struct selection *selection)
{
    struct reading reading = {.tables = view_add_tables(view, table_types, TABLES),
                              .end = recording_elapsed(view->recording, view->recording->end_time)};
    struct table **tables = reading.tables;
    struct cell *totals = table_add(tables[TOTALS], NULL);
    reading.end = selection->times.to && selection->times.to < reading.end ? selection->times.to
                                                                           : reading.end;
    for (uint64_t i = 1; i <= CHECKPOINTS; i++)
        table_add(tables[OVER_TIME], NULL)[TIME].number =
            reading.end - reading.end / CHECKPOINTS * (CHECKPOINTS - i);
    event_reader_each(view, selection, read_process, &reading);
    for (size_t i = 0; i < arrlenu(tables[SITES]->rows); i++)
        finish_site(&reading, tables[SITES]->rows[i]);
    for (size_t i = 0; i < CHECKPOINTS; i++)
        finish_checkpoint(&reading, tables[OVER_TIME]->rows[i]);
    table_sort(tables[UNEXAMINED_SITES], BYTES, true);
    finish_table(&reading, tables[SITES]);
    finish_table(&reading, tables[LIFETIMES]);
    totals[LAST_FULL].number =
        reading.last_full_collection ? reading.last_full_collection : NOT_KNOWN;
    idmap_free(&reading.site_places);
    arrfree(reading.sites);
    if (tables[OVER_TIME]->rows[CHECKPOINTS - 1][BYTES].number == NOT_KNOWN) {
        totals[BYTES].number = totals[OBJECTS].number = NOT_KNOWN;
        view->is_lower_bound = true;
        view_add_note(view, xstrdup("No collection ran, so what is alive is not known. Record for "
                                    "longer, or with --live=collect."));
    }
    view_add_fact(view, "Alive",
                  view->is_lower_bound ? xstrdup("unknown")
                                       : xformat("%s in %s objects, of those allocated %s",
                                                 format_bytes(totals[BYTES].number).text,
                                                 format_count(totals[OBJECTS].number).text,
                                                 reading.has_earlier ? "since the series began"
                                                                     : "during the recording"));
    if (view->recording->file_count > 1 && arrlenu(view->processes) > 1)
        view_add_note(view, xstrdup("This adds up several processes or recordings, each as it was "
                                    "at its own end. Choose one with --process or --from."));
    describe_collections(view, &reading, totals);
    allocations_describe_method(view);
}

const struct view_code live_view_code = {
    .fill = fill, .by_route = "Bytes alive", .has_no_ids = true};
