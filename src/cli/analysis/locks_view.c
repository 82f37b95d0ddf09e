#include "cli/analysis/waits.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

enum { TIME, COUNT, LONGEST };

enum { CONTENDED = 0, WAITED = 2, IDLED = 4 };
static const struct column totals_columns[] = {
    {"contention_ns", NULL, COLUMN_DURATION},
    {"contentions", NULL, COLUMN_COUNT},
    {"other_wait_ns", NULL, COLUMN_DURATION},
    {"other_waits", NULL, COLUMN_COUNT},
    {"idle_ns", NULL, COLUMN_DURATION},
    {"idle_waits", NULL, COLUMN_COUNT},
    {0},
};
static const struct column wait_columns[] = {
    {"time_ns", "Time", COLUMN_DURATION},
    {"waits", "Waits", COLUMN_COUNT},
    {"longest_ns", "Longest", COLUMN_DURATION},
    {"kind", "For", COLUMN_TEXT},
    {"type", "Locked object", COLUMN_TEXT},
    {"method", "Waiting in", COLUMN_TEXT},
    {0},
};
static const struct column owner_columns[] = {
    {"time_ns", "Time", COLUMN_DURATION},
    {"waits", "Waits", COLUMN_COUNT},
    {"longest_ns", "Longest", COLUMN_DURATION},
    {"owner", "Held by", COLUMN_TEXT},
    {"type", "Locked object", COLUMN_TEXT},
    {"method", "Waiting in", COLUMN_TEXT},
    {0},
};

enum { TOTALS, WAITS, OWNERS, IDLE, TABLES };
static const struct table_type table_types[TABLES] = {
    {"totals", NULL, TABLE_FACTS, totals_columns},
    {"waits", "Longest waiting", TABLE_HEADLINE, wait_columns},
    {"owners", "Who held the lock when each wait began", TABLE_DETAIL, owner_columns},
    {"idle", "Taken to be idle, and left out above", TABLE_DETAIL, wait_columns},
};

static void add(struct cell *cells, const struct recorded_aggregate *aggregate)
{
    cells[TIME].number += aggregate->amount;
    cells[COUNT].number += aggregate->count;
}

static void add_row(struct table *table, const char *const *texts,
                    const struct recorded_aggregate *aggregate)
{
    struct cell *row = table_find(table, texts);
    add(row, aggregate);
    cell_raise_to(&row[LONGEST], aggregate->largest);
}

static void add_wait(struct event_reader *reader, struct table **tables,
                     const struct recorded_aggregate *aggregate, bool idle)
{
    struct event event = event_of_aggregate(reader, aggregate);
    if (!event_reader_selects(reader, event))
        return;
    bool contended = aggregate->kind == AGGREGATE_CONTENTION;
    const char *kind = wait_kind(reader, aggregate);
    const char *site = wait_site(reader, aggregate->node);
    const char *type =
        !aggregate->subject && strcmp(kind, "Lock") == 0 ? "System.Threading.Lock" : event.names[0];
    add(tables[TOTALS]->rows[0] + (idle ? IDLED : contended ? CONTENDED : WAITED), aggregate);
    add_row(tables[idle ? IDLE : WAITS], TEXTS(kind, type, site), aggregate);
    if (contended)
        add_row(tables[OWNERS],
                TEXTS(aggregate->peer ? reader->threads[aggregate->peer].label : "[unknown]", type,
                      site),
                aggregate);
    if (!idle)
        event_reader_weigh(reader, event, NULL, aggregate->count, aggregate->amount);
}

static void read_process(struct event_reader *reader, void *context)
{
    struct idle_places idle;
    idle_places_find(&idle, reader);
    bool has_waits = false;
    bool has_other_waits = false;
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        has_waits |= aggregate->kind == AGGREGATE_CONTENTION || aggregate->kind == AGGREGATE_WAIT;
        has_other_waits |= aggregate->kind == AGGREGATE_WAIT;
        if (aggregate->kind == AGGREGATE_CONTENTION || aggregate->kind == AGGREGATE_WAIT)
            add_wait(reader, context, aggregate,
                     !reader->selection->with_idle && idle_places_have(&idle, aggregate));
    }
    idle_places_free(&idle);
    const char *version = reader->process->runtime_version;
    bool is_too_old = *version && strtoul(version, NULL, 10) < 9;
    struct cell *waited = ((struct table **)context)[TOTALS]->rows[0] + WAITED;
    if (is_too_old || (reader->process->is_from_trace && !has_other_waits))
        waited[TIME].is_lower_bound = waited[COUNT].is_lower_bound = true;
    if (is_too_old)
        view_add_note(reader->view,
                      xstrdup("Before .NET 9 the runtime reports only contended locks, and no wait "
                              "for a task, a semaphore or an event. Use --wall to see those."));
    else if (strtoul(version, NULL, 10) >= FIRST_WITH_MANAGED_MONITORS && !has_waits)
        view_add_note(
            reader->view,
            xstrdup("No wait was reported. That need not mean that there was none: .NET 11 "
                    "reports none in an application that was built without EventSource "
                    "support, as a trimmed one is. Use --wall to be sure."));
    else if (reader->process->is_from_trace && !has_other_waits)
        view_add_note(reader->view,
                      xstrdup("This trace has only contended locks. Waits for a task, a semaphore "
                              "or an event need .NET 9 and clr:waithandle:verbose."));
}

static void describe(struct view *view, const struct cell *totals)
{
    struct buffer text = {0};
    buffer_add_format(&text, "%s for locks (%s time%s), and ",
                      format_duration(totals[CONTENDED].number).text,
                      format_count(totals[CONTENDED + COUNT].number).text,
                      plural(totals[CONTENDED + COUNT].number));
    if (totals[WAITED].number == NOT_KNOWN)
        buffer_add_text(&text, "an unknown time for tasks, semaphores and events");
    else
        buffer_add_format(&text, "%s%s for tasks, semaphores and events (%s)",
                          totals[WAITED].is_lower_bound ? "at least " : "",
                          format_duration(totals[WAITED].number).text,
                          format_count(totals[WAITED + COUNT].number).text);
    view_add_fact(view, "Waited", buffer_take(&text));
    if (totals[IDLED].number)
        view_add_fact(view, "Idle",
                      xformat("%s more, by threads outside the pool that mostly wait in one place; "
                              "--idle counts it",
                              format_duration(totals[IDLED].number).text));
    if (view_was_attached(view))
        view_add_fact(
            view, "Not seen",
            xstrdup("waits that began before the recording; `corscope stack` shows those"));
}

static void fill(struct view *view, const struct selection *selection)
{
    struct table **tables = view_add_tables(view, table_types, TABLES);
    struct cell *totals = table_add(tables[TOTALS], NULL);
    event_reader_each(view, selection, read_process, tables);
    for (size_t i = 0; i < arrlenu(view->threads); i++)
        view->threads[i].running = 0;
    for (size_t i = WAITS; i < TABLES; i++)
        table_sort(tables[i], TIME, true);
    if (totals[WAITED].is_lower_bound && !totals[WAITED + COUNT].number)
        totals[WAITED + TIME] = totals[WAITED + COUNT] = (struct cell){.number = NOT_KNOWN};
    describe(view, totals);
}

const struct view_code locks_view_code = {.fill = fill, .by_route = "Waiting time"};
