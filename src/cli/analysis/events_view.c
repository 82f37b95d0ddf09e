/*
 * The events view. It counts a trace's events by provider and name, and times each activity from
 * its Start event to its Stop event.
 */
#include "cli/analysis/event_reader.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/buckets.h"

static const struct column event_columns[] = {
    {"count", "Count", COLUMN_COUNT},
    {"provider", "Provider", COLUMN_TEXT},
    {"event", "Event", COLUMN_TEXT},
    {0},
};

enum {
    COUNT,
    TIME,
    MEDIAN,
    P90,
    P99,
    LONGEST,
    NEVER_STOPPED,
    NEVER_STARTED,
    TIMED,
    PROVIDER,
    NAME
};
static const struct column activity_columns[] = {
    {"count", "Count", COLUMN_COUNT},
    {"time_ns", "Time", COLUMN_DURATION},
    {"p50_ns", "Median", COLUMN_DURATION},
    {"p90_ns", "90%", COLUMN_DURATION},
    {"p99_ns", "99%", COLUMN_DURATION},
    {"longest_ns", "Longest", COLUMN_DURATION},
    {"never_stopped", "No stop", COLUMN_COUNT},
    {"never_started", "No start", COLUMN_COUNT},
    {"timed", NULL, COLUMN_COUNT},
    {"provider", "Provider", COLUMN_TEXT},
    {"activity", "Activity", COLUMN_TEXT},
    {0},
};

enum { DURATION, AT };
static const struct column slowest_columns[] = {
    {"duration_ns", "Time", COLUMN_DURATION},
    {"time_ns", "At", COLUMN_TIMESTAMP},
    {"thread", "Thread", COLUMN_TEXT},
    {"provider", NULL, COLUMN_TEXT},
    {"activity", "Activity", COLUMN_TEXT},
    {"values", "Values at its start", COLUMN_TEXT},
    {0},
};

enum { EVENTS, ACTIVITIES, SLOWEST, TABLES };
static const struct table_type table_types[TABLES] = {
    {"events", "Events", TABLE_HEADLINE, event_columns},
    {"activities", "Activities, from Start to Stop", TABLE_HEADLINE, activity_columns},
    {"slowest", "Slowest activities", TABLE_DETAIL, slowest_columns},
};

struct events_reading {
    struct table **tables;
    uint64_t by_thread;
    /* Each entry sums activities that took nearly the same time. */
    struct durations {
        struct cell *row;
        uint32_t bucket;
        uint64_t count;
        uint64_t time;
    } * durations;
};

static void add_activity(struct events_reading *reading, struct event event,
                         const struct recorded_aggregate *aggregate)
{
    struct cell *row =
        table_find(reading->tables[ACTIVITIES], TEXTS(event.names[1], event.names[0]));
    if (aggregate->kind == AGGREGATE_NEVER_STOPPED || aggregate->kind == AGGREGATE_NEVER_STARTED) {
        row[aggregate->kind == AGGREGATE_NEVER_STOPPED ? NEVER_STOPPED : NEVER_STARTED].number +=
            aggregate->count;
        return;
    }
    row[COUNT].number += aggregate->count;
    row[TIME].number += aggregate->amount;
    if (aggregate->detail == ACTIVITY_OVERLAPPED)
        return;
    row[TIMED].number += aggregate->count;
    cell_raise_to(&row[LONGEST], aggregate->largest);
    reading->by_thread += aggregate->kind == AGGREGATE_ACTIVITY_BY_THREAD ? aggregate->count : 0;
    arrput(reading->durations, ((struct durations){row, bucket_holding(aggregate->largest),
                                                   aggregate->count, aggregate->amount}));
}

static void add_aggregate(struct event_reader *reader, struct events_reading *reading,
                          const struct recorded_aggregate *aggregate)
{
    struct event event = event_of_aggregate(reader, aggregate);
    const char *name = event.names[0];
    const char *provider = event.names[1] = events_name(reader->events, aggregate->other);
    if (!event_reader_selects(reader, event))
        return;
    if (aggregate->kind == AGGREGATE_EVENT) {
        table_find(reading->tables[EVENTS], TEXTS(provider, name))->number += aggregate->count;
        event_reader_weigh(reader, event,
                           (struct leaf[]){{FRAME_GROUP, provider}, {FRAME_GROUP, name}, {0}},
                           aggregate->count, 0);
    } else if (aggregate->kind == AGGREGATE_SLOW_ACTIVITY) {
        struct cell *row = table_add(reading->tables[SLOWEST],
                                     TEXTS(reader->threads[aggregate->thread].label, provider, name,
                                           events_name(reader->events, aggregate->detail)));
        row[DURATION].number = aggregate->amount;
        row[AT].number = event_reader_elapsed(reader, aggregate->time);
    } else {
        add_activity(reading, event, aggregate);
    }
}

static void read_process(struct event_reader *reader, void *context)
{
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        if (aggregate->kind >= AGGREGATE_EVENT && aggregate->kind <= AGGREGATE_NEVER_STARTED)
            add_aggregate(reader, context, aggregate);
    }
}

static int compare_durations(const void *a, const void *b)
{
    const struct durations *left = a;
    const struct durations *right = b;
    int order = COMPARE((uintptr_t)left->row, (uintptr_t)right->row);
    order = order ? order : COMPARE(left->bucket, right->bucket);
    return order ? order : COMPARE(left->time / left->count, right->time / right->count);
}

/*
 * Uses the nearest-rank method. Each percentile is the mean of a group of durations that lie within
 * 2% of each other.
 */
static void add_percentiles(struct durations *all)
{
    static const uint64_t percents[] = {[MEDIAN] = 50, [P90] = 90, [P99] = 99};
    ARRAY_SORT(all, compare_durations);
    uint64_t before = 0;
    for (size_t i = 0; i < arrlenu(all); before += all[i++].count) {
        struct cell *row = all[i].row;
        before = i && all[i - 1].row == row ? before : 0;
        for (size_t column = MEDIAN; column <= P99; column++) {
            if (before * 100 < row[TIMED].number * percents[column])
                row[column].number = all[i].time / all[i].count;
        }
    }
}

/*
 * Removes the rows that have neither a pair nor a Start, since an event's name may end in End by
 * chance. Also marks the figures that are not known.
 */
static void tidy_activities(struct table *table)
{
    for (size_t i = arrlenu(table->rows); i-- > 0;) {
        struct cell *row = table->rows[i];
        for (size_t column = MEDIAN; !row[TIMED].number && column <= LONGEST; column++)
            row[column].number = NOT_KNOWN;
        row[LONGEST].is_lower_bound = row[TIMED].number && row[TIMED].number < row[COUNT].number;
        if (!row[COUNT].number)
            row[TIME].number = NOT_KNOWN;
        if (row[COUNT].number || row[NEVER_STOPPED].number)
            continue;
        table->rows[i] = arrlast(table->rows);
        arrlast(table->rows) = row;
        table_drop_last(table);
    }
    table_sort(table, TIME, true);
}

/*
 * Adds a note if the percentiles leave out many of a row's activities. A few that were running when
 * the trace began or ended need no note, since the table's columns count them.
 */
static void note_part(struct view *view, const struct cell *row)
{
    uint64_t overlapped = row[COUNT].number - row[TIMED].number;
    uint64_t no_stop = row[NEVER_STOPPED].number;
    uint64_t no_start = row[NEVER_STARTED].number;
    uint64_t unpaired = no_stop > no_start ? no_stop : no_start;
    if (!overlapped && unpaired * 100 <= row[COUNT].number)
        return;
    struct buffer note = {0};
    buffer_add_format(&note, "The percentiles of %s/%s are of %s of its %s.", row[PROVIDER].text,
                      row[NAME].text, format_count(row[TIMED].number).text,
                      format_count(row[COUNT].number + unpaired).text);
    if (overlapped)
        buffer_add_format(&note,
                          " Left out: %s that ran side by side for one caller, with no id to tell "
                          "their Stops apart. Count and Time include them.",
                          format_count(overlapped).text);
    if (unpaired)
        buffer_add_format(&note, " Left out, of Count and Time too: %s without a Start or a Stop.",
                          format_count(unpaired).text);
    if (no_stop > row[COUNT].number && no_start > row[COUNT].number)
        buffer_add_text(&note, " If they are part of requests, also trace the source of those, "
                               "such as Microsoft.AspNetCore.Hosting: its ids pair them.");
    view_add_note(view, buffer_take(&note));
}

static void fill(struct view *view, const struct selection *selection)
{
    struct events_reading reading = {.tables = view_add_tables(view, table_types, TABLES)};
    struct table **tables = reading.tables;
    event_reader_each(view, selection, read_process, &reading);
    add_percentiles(reading.durations);
    arrfree(reading.durations);
    tidy_activities(tables[ACTIVITIES]);
    for (size_t i = 0; i < arrlenu(tables[ACTIVITIES]->rows); i++)
        note_part(view, tables[ACTIVITIES]->rows[i]);
    table_sort(tables[EVENTS], COUNT, true);
    table_sort(tables[SLOWEST], DURATION, true);
    while (arrlenu(tables[SLOWEST]->rows) > SLOW_ACTIVITIES_KEPT)
        table_drop_last(tables[SLOWEST]);
    size_t kinds = arrlenu(tables[EVENTS]->rows);
    view_add_fact(
        view, "Events",
        xformat("%s of %zu kind%s", format_count(view->samples).text, kinds, plural(kinds)));
    if (reading.by_thread)
        view_add_note(view,
                      xformat("%s Start and Stop pair%s had no activity id and went by thread. "
                              "That is right only if no await came between the two.",
                              format_count(reading.by_thread).text, plural(reading.by_thread)));
}

const struct view_code events_view_code = {.fill = fill};
