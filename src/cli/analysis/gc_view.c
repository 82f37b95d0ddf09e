#include "cli/analysis/event_reader.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

enum { ALL, BY_GENERATION, PAUSED = BY_GENERATION + 3, WALL };
static const struct column totals_columns[] = {
    {"collections", NULL, COLUMN_COUNT},
    {"generation_0", NULL, COLUMN_COUNT},
    {"generation_1", NULL, COLUMN_COUNT},
    {"generation_2", NULL, COLUMN_COUNT},
    {"pause_ns", NULL, COLUMN_DURATION},
    {"wall_ns", NULL, COLUMN_DURATION},
    {0},
};

enum { COUNT, TIME, LONGEST, MEDIAN, P90, P99, TO_STOP };
static const struct column cause_columns[] = {
    {"collections", "Count", COLUMN_COUNT},
    {"pause_ns", "Pause", COLUMN_DURATION},
    {"longest_ns", "Longest", COLUMN_DURATION},
    {"generation", "Gen", COLUMN_TEXT},
    {"kind", "Kind", COLUMN_TEXT},
    {"reason", "Reason", COLUMN_TEXT},
    {"method", "Triggered in", COLUMN_TEXT},
    {0},
};
static const struct column suspension_columns[] = {
    {"suspensions", "Count", COLUMN_COUNT},
    {"pause_ns", "Pause", COLUMN_DURATION},
    {"longest_ns", "Longest", COLUMN_DURATION},
    {"p50_ns", "Median", COLUMN_DURATION},
    {"p90_ns", "90%", COLUMN_DURATION},
    {"p99_ns", "99%", COLUMN_DURATION},
    {"stopping_ns", "Stopping", COLUMN_DURATION},
    {"reason", "Reason", COLUMN_TEXT},
    {0},
};

enum { AT, PID, NUMBER, GENERATION, PAUSE, DURATION, PROMOTED, HEAP, SIZES };
static const struct column collection_columns[] = {
    {"time_ns", "At", COLUMN_TIMESTAMP},
    {"pid", NULL, COLUMN_NUMBER},
    {"number", "GC", COLUMN_NUMBER},
    {"generation", "Gen", COLUMN_NUMBER},
    {"pause_ns", "Pause", COLUMN_DURATION},
    {"duration_ns", NULL, COLUMN_DURATION},
    {"promoted_bytes", "Survived", COLUMN_BYTES},
    {"heap_bytes", NULL, COLUMN_BYTES},
    {"generation_0_bytes", "Gen 0", COLUMN_BYTES},
    {"generation_1_bytes", "Gen 1", COLUMN_BYTES},
    {"generation_2_bytes", "Gen 2", COLUMN_BYTES},
    {"large_bytes", "Large", COLUMN_BYTES},
    {"pinned_bytes", "Pinned", COLUMN_BYTES},
    {"kind", "Kind", COLUMN_TEXT},
    {"reason", "Reason", COLUMN_TEXT},
    {0},
};

enum { TOTALS, CAUSES, SUSPENSIONS, COLLECTIONS, TABLES };
static const struct table_type table_types[TABLES] = {
    {"totals", NULL, TABLE_FACTS, totals_columns},
    {"causes", "Collections by cause", TABLE_HEADLINE, cause_columns},
    {"suspensions", "Suspensions of all managed threads", TABLE_DETAIL, suspension_columns},
    {"collections", "Each collection, with the sizes after it", TABLE_DETAIL, collection_columns},
};

#define KINDS "blocking|background|foreground"
#define REASONS                                                                                \
    "allocation|induced|low memory|empty|large allocation|out of space|out of large space|"    \
    "induced, not forced|stress|induced by low memory|induced, compacting|host low on memory|" \
    "provisional mode|host low on memory|tuning|tuning of large objects|stepping|"             \
    "induced, aggressive"

struct gc_reading {
    struct table **tables;
    struct durations {
        struct cell *row;
        uint64_t *each;
    } * by_reason;
};

static bool is_for_gc(const struct recorded_suspension *suspension)
{
    return suspension->reason == COR_PRF_SUSPEND_FOR_GC ||
           suspension->reason == COR_PRF_SUSPEND_FOR_GC_PREP;
}

/*
 * Returns each collection's pause time. We split a suspension among the collections that start
 * during it, because a background collection often begins with a collection of a young generation.
 * A suspension in which no collection starts is the second pause of the background collection.
 */
static uint64_t *share_out_pauses(const struct recorded_events *events)
{
    const struct recorded_collection *collections = events->collections;
    uint64_t *pauses = xcalloc(arrlenu(collections) + 1, sizeof(*pauses));
    size_t background = arrlenu(collections);
    for (size_t i = 0, next = 0; i < arrlenu(events->suspensions); i++) {
        const struct recorded_suspension *suspension = &events->suspensions[i];
        uint64_t from = suspension->start;
        uint64_t end = from + suspension->duration;
        size_t owner = SIZE_MAX;
        for (; next < arrlenu(collections) && collections[next].start <= end; next++) {
            background = collections[next].kind == GC_BACKGROUND ? next : background;
            if (collections[next].start < from)
                continue;
            if (owner != SIZE_MAX) {
                pauses[owner] += collections[next].start - from;
                from = collections[next].start;
            }
            owner = next;
        }
        if (owner == SIZE_MAX && suspension->reason == COR_PRF_SUSPEND_FOR_GC_PREP)
            owner = background;
        if (owner != SIZE_MAX)
            pauses[owner] += end - from;
    }
    return pauses;
}

static void add_collection_row(struct event_reader *reader, struct cell *row,
                               const struct recorded_collection *collection, uint64_t pause)
{
    bool ended = collection->end >= collection->start;
    row[AT].number = event_reader_elapsed(reader, collection->start);
    row[PID].number = reader->process->pid;
    row[NUMBER].number = collection->number;
    row[GENERATION].number = collection->generation;
    row[PAUSE].number = pause;
    row[DURATION].number = ended ? collection->end - collection->start : NOT_KNOWN;
    row[PROMOTED].number = ended ? collection->promoted : NOT_KNOWN;
    row[HEAP].number = ended ? collection_heap_size(collection) : NOT_KNOWN;
    for (int generation = 0; generation < GC_GENERATIONS; generation++)
        row[SIZES + generation].number = ended ? collection->sizes[generation] : NOT_KNOWN;
}

static void add_collection(struct event_reader *reader, struct table **tables,
                           const struct recorded_collection *collection, uint64_t pause)
{
    struct event event = {
        collection->start, collection->thread, collection->node, {0}, collection->labels};
    if (!event_reader_selects(reader, event))
        return;
    struct short_text generation = format_count(collection->generation);
    struct short_text kind = format_choice(KINDS, collection->kind);
    struct short_text reason = format_choice(REASONS, collection->reason);
    add_collection_row(reader, table_add(tables[COLLECTIONS], TEXTS(kind.text, reason.text)),
                       collection, pause);
    struct cell *cause =
        table_find(tables[CAUSES], TEXTS(generation.text, kind.text, reason.text,
                                         event_reader_site(reader, collection->node)));
    cause[COUNT].number++;
    cause[TIME].number += pause;
    cell_raise_to(&cause[LONGEST], pause);
    struct cell *totals = tables[TOTALS]->rows[0];
    totals[ALL].number++;
    totals[BY_GENERATION + (collection->generation < 2 ? collection->generation : 2)].number++;
    totals[PAUSED].number += pause;

    char *leaf = xformat("[generation %s, %s]", generation.text, reason.text);
    event_reader_weigh(reader, event, (struct leaf[]){{FRAME_GROUP, leaf}, {0}}, 1, 0);
    free(leaf);
}

static void add_suspension(struct gc_reading *reading, const struct recorded_suspension *suspension)
{
    struct short_text reason = format_choice(
        SUSPEND_REASONS, is_for_gc(suspension) ? COR_PRF_SUSPEND_FOR_GC : suspension->reason);
    struct cell *row = table_find(reading->tables[SUSPENSIONS], TEXTS(reason.text));
    size_t index = 0;
    while (index < arrlenu(reading->by_reason) && reading->by_reason[index].row != row)
        index++;
    if (index == arrlenu(reading->by_reason))
        arrput(reading->by_reason, ((struct durations){row, NULL}));
    arrput(reading->by_reason[index].each, suspension->duration);
    row[COUNT].number++;
    row[TIME].number += suspension->duration;
    row[TO_STOP].number += suspension->to_stop;
}

static uint64_t selected_wall_time(const struct event_reader *reader)
{
    return time_filter_length(&reader->selection->times,
                              event_reader_elapsed(reader, reader->process->first.time),
                              event_reader_elapsed(reader, reader->process->last.time));
}

static void read_process(struct event_reader *reader, void *context)
{
    struct gc_reading *reading = context;
    const struct recorded_events *events = reader->events;
    uint64_t *pauses = share_out_pauses(events);
    for (size_t i = 0; i < arrlenu(events->collections); i++)
        add_collection(reader, reading->tables, &events->collections[i], pauses[i]);
    free(pauses);
    for (size_t i = 0; i < arrlenu(events->suspensions); i++) {
        if (time_filter_has(&reader->selection->times,
                            event_reader_elapsed(reader, events->suspensions[i].start)))
            add_suspension(reading, &events->suspensions[i]);
    }
    reading->tables[TOTALS]->rows[0][WALL].number += selected_wall_time(reader);
}

static int compare_durations(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Uses the nearest-rank method, so that each percentile is a pause that really happened. */
static void add_percentiles(struct durations durations)
{
    size_t count = arrlenu(durations.each);
    ARRAY_SORT(durations.each, compare_durations);
    const size_t percents[] = {[LONGEST] = 100, [MEDIAN] = 50, [P90] = 90, [P99] = 99};
    for (size_t column = LONGEST; count && column <= P99; column++)
        durations.row[column].number = durations.each[(count * percents[column] + 99) / 100 - 1];
}

static void describe(struct view *view, struct table **tables)
{
    const struct cell *totals = tables[TOTALS]->rows[0];
    view_add_fact(view, "GC",
                  xformat("%s collection%s: %s of generation 0, %s of 1 and %s of 2",
                          format_count(totals[ALL].number).text, plural(totals[ALL].number),
                          format_count(totals[BY_GENERATION].number).text,
                          format_count(totals[BY_GENERATION + 1].number).text,
                          format_count(totals[BY_GENERATION + 2].number).text));
    view_add_fact(view, "Paused",
                  xformat("%s for them, which is %s of %s",
                          format_duration(totals[PAUSED].number).text,
                          format_share(totals[PAUSED].number, totals[WALL].number).text,
                          format_duration(totals[WALL].number).text));
}

static void fill(struct view *view, const struct selection *selection)
{
    struct gc_reading reading = {.tables = view_add_tables(view, table_types, TABLES)};
    table_add(reading.tables[TOTALS], NULL);
    event_reader_each(view, selection, read_process, &reading);
    for (size_t i = 0; i < arrlenu(reading.by_reason); i++) {
        add_percentiles(reading.by_reason[i]);
        arrfree(reading.by_reason[i].each);
    }
    arrfree(reading.by_reason);
    table_sort(reading.tables[CAUSES], TIME, true);
    table_sort(reading.tables[SUSPENSIONS], TIME, true);
    table_sort(reading.tables[COLLECTIONS], AT, false);
    describe(view, reading.tables);
}

const struct view_code gc_view_code = {.fill = fill};
