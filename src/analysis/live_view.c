/* An object counts from the first collection that finds it alive, until one finds it dead. */
#include "analysis/allocations.h"
#include "base/clock.h"
#include "support/memory.h"
#include "support/text.h"

#include <inttypes.h>

enum { MOMENTS = 10 };

enum { BYTES, OBJECTS, AGE, GROWTH };
static const struct column totals_columns[] = {
    {"bytes", NULL, COLUMN_BYTES},
    {"objects", NULL, COLUMN_COUNT},
    {"unjudged_bytes", NULL, COLUMN_BYTES},
    {0},
};
enum { UNJUDGED = 2 };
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
    {"bytes", "Alive", COLUMN_BYTES},
    {"objects", "Objects", COLUMN_COUNT},
    {"time_ns", "At", COLUMN_DURATION},
    {0},
};
enum { TIME = 2 };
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

enum { TOTALS, SITES, OVER_TIME, LIFETIMES, TABLES };
static const struct table_type table_types[TABLES] = {
    {"totals", NULL, TABLE_FACTS, totals_columns},
    {"sites", "Still alive, by type and method", TABLE_HEADLINE, site_columns},
    {"growth", "Over time", TABLE_DETAIL, growth_columns},
    {"lifetimes", "Found dead, with the time until a collection found that", TABLE_DETAIL,
     lifetime_columns},
};

/* Deaths are taken away again, so each figure is right only once all are in. */
struct sum {
    struct event event;
    uint64_t bytes;
    uint64_t objects;
    uint64_t samples;
};

struct reading {
    struct table **tables;
    uint64_t end; /* since the recording's start */
    uint64_t last_full_collection;
    uint64_t last_deaths; /* the last collection, and the bytes of survivors that it found dead */
    uint64_t last_dead;
    bool is_sampled;
    bool has_earlier;
    struct idmap age_places; /* from a row to its place among the sums of ages, plus one */
    double *ages;
};

static double *ages_of(struct reading *reading, const struct cell *row)
{
    uint64_t place = idmap_get(&reading->age_places, (uintptr_t)row);
    if (!place) {
        arrput(reading->ages, 0);
        must(idmap_put(&reading->age_places, (uintptr_t)row, place = arrlenu(reading->ages)));
    }
    return &reading->ages[place - 1];
}

static void add_to(struct cell *row, const struct recorded_tally *tally, uint64_t sign)
{
    row[BYTES].number += sign * tally->duration;
    row[OBJECTS].number += sign * tally->count;
}

static void add_death(struct reading *reading, const char *const *texts,
                      const struct recorded_tally *tally)
{
    struct cell *row = table_find(reading->tables[LIFETIMES], texts);
    add_to(row, tally, 1);
    row[PROMOTED].number += tally->kind == TALLY_DEATH ? tally->count : 0;
    *ages_of(reading, row) += (double)tally->longest * (double)tally->count;
}

static uint64_t sign_of(const struct recorded_tally *tally)
{
    return tally->kind == TALLY_DEATH ? UINT64_MAX : 1;
}

static void add_change(struct reading *reading, const char *const *texts,
                       const struct recorded_tally *tally, uint64_t found)
{
    struct table **tables = reading->tables;
    uint64_t sign = sign_of(tally);
    uint64_t age = reading->end - found + tally->longest;
    /* What a part of a series was handed has not grown when the part began. */
    if (tally->kind == TALLY_EARLIER_SURVIVAL)
        found = found > tally->longest ? found - tally->longest : 0;
    struct cell *site = table_find(tables[SITES], texts);
    add_to(tables[TOTALS]->rows[0], tally, sign);
    add_to(site, tally, sign);
    *ages_of(reading, site) += (double)(int64_t)sign * (double)age * (double)tally->count;
    site[GROWTH].number += found > reading->end / 2 ? sign * tally->duration : 0;
    for (size_t i = 0; i < MOMENTS; i++) {
        if (found <= tables[OVER_TIME]->rows[i][TIME].number)
            add_to(tables[OVER_TIME]->rows[i], tally, sign);
    }
}

static void note_collection(struct reading *reading, const struct recorded_tally *tally,
                            uint64_t moment)
{
    reading->is_sampled |= tally->kind == TALLY_ALLOC_METHOD && tally->detail != ALLOC_EXACT;
    if (tally->kind == TALLY_FULL_COLLECTION && moment <= reading->end)
        reading->last_full_collection = moment;
    if (tally->kind < TALLY_SURVIVAL || tally->kind > TALLY_EARLY_DEATH)
        return;
    if (moment != reading->last_deaths)
        reading->last_dead = 0;
    reading->last_deaths = moment;
    reading->last_dead += tally->kind == TALLY_DEATH ? tally->duration : 0;
}

static struct sum *sum_for(struct sum **sums, struct idmap *places, struct event event,
                           uint32_t type)
{
    uint64_t key = hash_u64(hash_u64(idmap_pair(event.node, type)) + event.thread) | 1;
    uint64_t place = idmap_get(places, key);
    if (!place) {
        arrput(*sums, ((struct sum){.event = event}));
        must(idmap_put(places, key, place = arrlenu(*sums)));
    }
    return &(*sums)[place - 1];
}

static void read_process(struct event_reader *reader, void *context)
{
    struct reading *reading = context;
    struct sum *sums = NULL;
    struct idmap places = {0};
    for (size_t i = 0; i < arrlenu(reader->events->tallies); i++) {
        const struct recorded_tally *tally = &reader->events->tallies[i];
        struct event event = event_of_tally(reader, tally);
        uint64_t found = event_reader_moment(reader, tally->time);
        note_collection(reading, tally, found);
        event.time -= tally->longest < event.time ? tally->longest : event.time;
        bool survives = tally->kind == TALLY_SURVIVAL || tally->kind == TALLY_EARLIER_SURVIVAL;
        if ((!survives && (tally->kind < TALLY_SURVIVAL || tally->kind > TALLY_UNJUDGED)) ||
            found > reading->end || !event_reader_selects(reader, event))
            continue;
        const char *const *texts = TEXTS(event.names[0], event_reader_site(reader, tally->node));
        reading->has_earlier |= tally->kind == TALLY_EARLIER_SURVIVAL;
        if (tally->kind == TALLY_UNJUDGED)
            reading->tables[TOTALS]->rows[0][UNJUDGED].number += tally->duration;
        if (!survives && tally->kind != TALLY_UNJUDGED && !tally->detail)
            add_death(reading, texts, tally);
        if (!survives && tally->kind != TALLY_DEATH)
            continue;
        add_change(reading, texts, tally, found);
        uint64_t sign = sign_of(tally);
        struct sum *sum = sum_for(&sums, &places, event, tally->subject);
        sum->bytes += sign * tally->duration;
        sum->objects += sign * tally->count;
        sum->samples += sign * (tally->detail ? tally->detail : tally->count);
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

static void settle(struct reading *reading, struct table *table)
{
    for (size_t i = 0; i < arrlenu(table->rows); i++) {
        struct cell *row = table->rows[i];
        double mean = (int64_t)row[OBJECTS].number > 0
                          ? *ages_of(reading, row) / (double)row[OBJECTS].number
                          : -1;
        row[AGE].number = mean >= 0 && mean < (double)INT64_MAX ? (uint64_t)mean : NOT_KNOWN;
        row[BYTES].number = (int64_t)row[BYTES].number > 0 ? row[BYTES].number : 0;
    }
    table_sort(table, BYTES, true);
    while (arrlenu(table->rows) && !arrlast(table->rows)[BYTES].number)
        table_drop_last(table);
}

static void describe_judging(struct view *view, const struct reading *reading,
                             const struct cell *totals)
{
    if (reading->is_sampled && !reading->last_full_collection)
        view_add_fact(
            view, "Judged",
            xstrdup(
                "by no full collection, so what outlived a young one and then died still counts"));
    else if (reading->is_sampled)
        view_add_fact(
            view, "Judged",
            xformat("by a full collection at %s; old objects that have died since still count",
                    format_duration(reading->last_full_collection).text));
    if (totals[UNJUDGED].number)
        view_add_fact(
            view, "Left out",
            xformat("%s that no collection has looked at yet; --live=collect ends with a full one",
                    format_bytes(totals[UNJUDGED].number).text));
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
    const struct cell *totals = table_add(tables[TOTALS], NULL);
    reading.end = selection->times.to && selection->times.to < reading.end ? selection->times.to
                                                                           : reading.end;
    for (uint64_t i = 1; i <= MOMENTS; i++)
        table_add(tables[OVER_TIME], NULL)[TIME].number =
            reading.end - reading.end / MOMENTS * (MOMENTS - i);
    view_weigh_bytes(view);
    view->slice = 0; /* it is a state, at the end */
    event_reader_each(view, selection, read_process, &reading);
    settle(&reading, tables[SITES]);
    settle(&reading, tables[LIFETIMES]);
    idmap_free(&reading.age_places);
    arrfree(reading.ages);
    view_add_fact(view, "Alive",
                  xformat("%s in %s objects, of those allocated %s",
                          format_bytes(totals[BYTES].number).text,
                          format_count(totals[OBJECTS].number).text,
                          reading.has_earlier ? "since the series began" : "during the recording"));
    if (view->recording->file_count > 1 && arrlenu(view->processes) > 1)
        view_add_note(view, xstrdup("This adds up several processes or recordings, each as it was "
                                    "at its own end. Choose one with --process or --from."));
    describe_judging(view, &reading, totals);
    allocations_describe_method(view);
}

const struct view_type live_view = {"live", NULL, fill};
