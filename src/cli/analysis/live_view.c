/*
 * The live view. Once a collection has found an object alive, we count the object from its
 * allocation until a collection finds it dead. An object that no collection has looked at yet is
 * "unexamined". We can only estimate whether it will stay alive, from the other objects of its
 * allocation site.
 */
#include "cli/analysis/allocations.h"
#include "cli/analysis/last_collections.h"
#include "cli/analysis/memory_growth.h"
#include "cli/analysis/survivors.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

#include <inttypes.h>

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
enum { UNEXAMINED_THEN = TIME + 1, EXPECTED_THEN };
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
 * What we know about one type and allocating method, in addition to its row in the table of sites.
 */
struct site {
    const struct cell *row;
    uint64_t allocated;
    uint64_t unexamined[CHECKPOINTS]; /* the bytes that were allocated before each checkpoint */
    uint64_t unexamined_objects;
};

struct reading {
    struct table **tables;
    struct survivors survivors;
    uint64_t last_collection; /* these two are zero if there was none */
    uint64_t last_full_collection;
    /* The time of the last collection, and the bytes of earlier survivors that it freed. */
    uint64_t last_deaths;
    uint64_t last_dead;
    bool is_sampled;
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

static void add_death(struct reading *reading, const char *const *texts,
                      const struct recorded_aggregate *aggregate)
{
    struct cell *row = table_find(reading->tables[LIFETIMES], texts);
    row[BYTES].number += aggregate->amount;
    row[OBJECTS].number += aggregate->count;
    row[PROMOTED].number += aggregate->kind == AGGREGATE_DEATH ? aggregate->count : 0;
    survivors_add_ages(&reading->survivors, row,
                       (double)aggregate->largest * (double)aggregate->count);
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

static void read_allocations(struct event_reader *reader, struct reading *reading)
{
    struct last_collections last = last_collections_find(reader, reading->survivors.end);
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
        if (birth > reading->survivors.end || !event_reader_selects(reader, event))
            continue;
        const char *const *texts =
            TEXTS(event.names[0], event_reader_site(reader, aggregate->node));
        struct site *site = site_of(reading, table_find(reading->tables[SITES], texts));
        site->allocated += is_unexamined ? 0 : aggregate->amount;
        if (is_unexamined || (!last.has_final_list && birth > (is_large ? last.full : last.any)))
            add_unexamined(reading, site, aggregate, birth);
    }
}

static const char *type_of(const struct event_reader *reader,
                           const struct recorded_aggregate *aggregate)
{
    return events_name(reader->events, aggregate->subject);
}

static void read_process(struct event_reader *reader, void *context)
{
    static const struct survivor_kind objects = {
        AGGREGATE_SURVIVAL, AGGREGATE_EARLIER_SURVIVAL, AGGREGATE_DEATH, FRAME_TYPE, type_of,
        event_reader_site};
    struct reading *reading = context;
    read_allocations(reader, reading);
    survivors_read(&reading->survivors, reader, &objects);
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        note_collection(reading, aggregate, event_reader_elapsed(reader, aggregate->time));
        if ((aggregate->kind == AGGREGATE_DEATH || aggregate->kind == AGGREGATE_EARLY_DEATH) &&
            !aggregate->detail && survivors_select(&reading->survivors, reader, aggregate))
            add_death(reading,
                      TEXTS(type_of(reader, aggregate), event_reader_site(reader, aggregate->node)),
                      aggregate);
    }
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
    if (reading->last_collection <= reading->survivors.end / 2 ||
        site->unexamined[CHECKPOINTS / 2 - 1])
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
        if (reading->last_collection || reading->survivors.has_earlier)
            checkpoint[column].is_lower_bound = true;
        else
            checkpoint[column].number = checkpoint[EXPECTED_THEN].number = NOT_KNOWN;
    }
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
    if (reading->last_collection && reading->last_collection <= reading->survivors.end / 2)
        view_add_fact(view, "Growth",
                      xformat("unknown in the second half, as the last collection was at %s",
                              format_duration(reading->last_collection).text));
    if (totals[UNEXAMINED].number)
        view_add_fact(
            view, "Left out",
            xformat("%s that no collection has looked at yet; --live=collect ends with a full one",
                    format_bytes(totals[UNEXAMINED].number).text));
    bool ends_at_exit = !reading->is_sampled && arrlenu(view->processes) == 1 &&
                        view->processes->process->exited &&
                        reading->last_deaths <= reading->survivors.end;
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
    struct reading reading = {.tables = view_add_tables(view, table_types, TABLES)};
    struct table **tables = reading.tables;
    struct cell *totals = table_add(tables[TOTALS], NULL);
    survivors_start(&reading.survivors, view, selection, totals, tables[SITES], tables[OVER_TIME]);
    event_reader_each(view, selection, read_process, &reading);
    for (size_t i = 0; i < arrlenu(tables[SITES]->rows); i++)
        finish_site(&reading, tables[SITES]->rows[i]);
    for (size_t i = 0; i < CHECKPOINTS; i++)
        finish_checkpoint(&reading, tables[OVER_TIME]->rows[i]);
    table_sort(tables[UNEXAMINED_SITES], BYTES, true);
    survivors_finish_table(&reading.survivors, tables[SITES]);
    survivors_finish_table(&reading.survivors, tables[LIFETIMES]);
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
    survivors_describe(&reading.survivors, view, "objects");
    describe_collections(view, &reading, totals);
    allocations_describe_method(view);
    memory_growth_describe(view, &selection->times);
    survivors_free(&reading.survivors);
}

const struct view_code live_view_code = {
    .fill = fill, .by_route = "Bytes alive", .has_no_ids = true};
