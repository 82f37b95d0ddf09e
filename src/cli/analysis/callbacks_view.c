#include "cli/analysis/event_reader.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

#include <inttypes.h>

enum { CALLS, LOGGED };
static const struct column count_columns[] = {
    {"calls", "Calls", COLUMN_COUNT},
    {"logged", "Logged", COLUMN_COUNT},
    {"family", "Family", COLUMN_TEXT},
    {"callback", "Callback", COLUMN_TEXT},
    {0},
};
static const struct column transition_columns[] = {
    {"calls", "Calls", COLUMN_COUNT},
    {"direction", "Direction", COLUMN_TEXT},
    {"method", "Method", COLUMN_TEXT},
    {0},
};

enum { AT, PID, TID, ENDED, LIFETIME };
static const struct column thread_columns[] = {
    {"start_ns", "Started", COLUMN_TIMESTAMP},
    {"pid", NULL, COLUMN_NUMBER},
    {"tid", "Thread", COLUMN_NUMBER},
    {"end_ns", "Ended", COLUMN_TIMESTAMP},
    {"lifetime_ns", "Lived", COLUMN_DURATION},
    {"name", "Name", COLUMN_TEXT},
    {0},
};

enum { ARGUMENTS = TID + 2 };
static const struct column log_columns[] = {
    {"time_ns", "At", COLUMN_TIMESTAMP},       {"pid", NULL, COLUMN_NUMBER},
    {"tid", "Thread", COLUMN_NUMBER},          {"callback", "Callback", COLUMN_TEXT},
    {"arguments", "Arguments", COLUMN_FIELDS}, {0},
};

enum { COUNTS, TRANSITIONS, THREADS, LOG, TABLES };
static const struct table_type table_types[TABLES] = {
    {"counts", "Callbacks", TABLE_HEADLINE, count_columns},
    {"transitions", "Calls between managed and native code", TABLE_DETAIL, transition_columns},
    {"threads", "Managed threads that started or ended", TABLE_DETAIL, thread_columns},
    {"log", "Log", TABLE_LOG, log_columns},
};

static bool selects_callback(const struct event_reader *reader, uint32_t slot, struct event *event)
{
    if (slot >= CALLBACK_SLOTS || !callback_types[slot].name)
        return false;
    event->names[0] = family_names[callback_types[slot].family];
    event->names[1] = callback_types[slot].name;
    return event_reader_selects(reader, *event);
}

static uint64_t tid_of(const struct event_reader *reader, uint32_t thread)
{
    return thread ? reader->process->threads[thread - 1].tid : NOT_KNOWN;
}

static void add_argument(const struct event_reader *reader, struct callback_parameter parameter,
                         uint64_t value, struct buffer *out)
{
    buffer_add(out, parameter.name, strlen(parameter.name) + 1);
    if (parameter.type == ARGUMENT_NAME)
        buffer_add_text(out, events_name(reader->events, value));
    else if (parameter.type == ARGUMENT_THREAD)
        buffer_add_text(out, value ? reader->threads[value].label : "[not started]");
    else if (parameter.type == ARGUMENT_CHOICE)
        buffer_add_text(out, format_choice(parameter.choices, value).text);
    else if (parameter.type == ARGUMENT_STATUS && value == 0)
        buffer_add_text(out, "ok");
    else
        buffer_add_format(out, parameter.type == ARGUMENT_STATUS ? "0x%08" PRIX64 : "%" PRIu64,
                          value);
    buffer_add_byte(out, 0);
}

static void add_to_log(struct event_reader *reader, struct table **tables,
                       const struct recorded_callback *callback)
{
    struct event event = {.time = callback->time, .thread = callback->thread};
    if (!selects_callback(reader, callback->slot, &event))
        return;
    table_find(tables[COUNTS], event.names)[LOGGED].number++;
    struct cell *row = table_add(tables[LOG], TEXTS(event.names[1]));
    row[AT].number = event_reader_elapsed(reader, callback->time);
    row[PID].number = reader->process->pid;
    row[TID].number = tid_of(reader, callback->thread);
    const struct callback_parameter *parameters = callback_types[callback->slot].parameters;
    struct buffer fields = {0};
    for (size_t i = 0; i < MAX_CALLBACK_ARGUMENTS && parameters[i].type != ARGUMENT_NONE; i++) {
        add_argument(reader, parameters[i], callback->arguments[i], &fields);
        row[ARGUMENTS].number++;
    }
    row[ARGUMENTS].text = buffer_take(&fields);
}

static void add_count(struct event_reader *reader, struct table *table,
                      const struct recorded_aggregate *aggregate)
{
    struct event event = {.time = aggregate->time, .thread = aggregate->thread};
    if (!selects_callback(reader, aggregate->detail, &event))
        return;
    table_find(table, event.names)[CALLS].number += aggregate->count;
    event_reader_weigh(
        reader, event,
        (struct leaf[]){{FRAME_GROUP, event.names[0]}, {FRAME_GROUP, event.names[1]}, {0}},
        aggregate->count, 0);
}

static void add_transition(const struct event_reader *reader, struct table *table,
                           const struct recorded_aggregate *aggregate)
{
    struct event event = event_of_aggregate(reader, aggregate);
    if (event_reader_selects(reader, event))
        table_find(table, TEXTS(aggregate->kind == AGGREGATE_CALL_OUT ? "to native" : "to managed",
                                aggregate->subject ? event.names[0] : "[function pointer]"))
            ->number += aggregate->count;
}

static void add_lifetime(const struct event_reader *reader, struct table *table, struct cell **rows,
                         const struct recorded_aggregate *aggregate)
{
    if (!aggregate->thread || !reader->threads[aggregate->thread].selected)
        return;
    struct cell *row = rows[aggregate->thread];
    if (!row) {
        row = table_add(table, TEXTS(reader->process->threads[aggregate->thread - 1].name));
        row[AT].number = row[ENDED].number = NOT_KNOWN;
        row[PID].number = reader->process->pid;
        row[TID].number = tid_of(reader, aggregate->thread);
        rows[aggregate->thread] = row;
    }
    row[aggregate->kind == AGGREGATE_THREAD_START ? AT : ENDED].number =
        event_reader_elapsed(reader, aggregate->time);
    row[LIFETIME].number = row[ENDED].number != NOT_KNOWN && row[AT].number <= row[ENDED].number
                               ? row[ENDED].number - row[AT].number
                               : NOT_KNOWN;
}

static void note_limits(struct view *view, const struct recorded_collector *collector)
{
    if (collector->attached && (collector->value & FAMILY_BIT(OBJECT)))
        view_add_note(view,
                      xstrdup("After attaching, ObjectAllocated is raised only for large "
                              "objects. For all of them, launch the program under corscope."));
    if (collector->attached && (collector->value & FAMILY_BIT(JIT)))
        view_add_fact(view, "Not seen", xstrdup("cache searches, which need a launch"));
    if (collector->value & FAMILY_BIT(HEAP_WALK))
        view_add_note(view, xstrdup("The heap-walk family turned background GC off, and made every "
                                    "collection walk the whole heap."));
    if (collector->value & FAMILY_BIT(TRANSITION))
        view_add_note(view, xstrdup("The transition family turned ReadyToRun code off, so more "
                                    "was compiled than usual."));
}

static void read_process(struct event_reader *reader, void *context)
{
    struct table **tables = context;
    const struct recorded_events *events = reader->events;
    const struct recorded_collector *collector = events_collector(events, reader->view->name);
    struct cell **thread_rows = xcalloc(arrlenu(reader->process->threads) + 1, sizeof(void *));
    for (size_t i = 0; i < arrlenu(events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &events->aggregates[i];
        if (aggregate->kind == AGGREGATE_CALLBACK)
            add_count(reader, tables[COUNTS], aggregate);
        else if (aggregate->kind == AGGREGATE_CALL_OUT || aggregate->kind == AGGREGATE_CALL_IN)
            add_transition(reader, tables[TRANSITIONS], aggregate);
        else if ((aggregate->kind == AGGREGATE_THREAD_START ||
                  aggregate->kind == AGGREGATE_THREAD_END) &&
                 (collector->value & FAMILY_BIT(THREAD)))
            add_lifetime(reader, tables[THREADS], thread_rows, aggregate);
    }
    free(thread_rows);
    for (size_t i = 0; i < arrlenu(events->callbacks); i++)
        add_to_log(reader, tables, &events->callbacks[i]);
    note_limits(reader->view, collector);
}

static void fill(struct view *view, const struct selection *selection)
{
    struct table **tables = view_add_tables(view, table_types, TABLES);
    event_reader_each(view, selection, read_process, tables);
    table_sort(tables[COUNTS], CALLS, true);
    table_sort(tables[TRANSITIONS], CALLS, true);
    table_sort(tables[THREADS], AT, false);
    table_sort(tables[LOG], AT, false);
    uint64_t logged = arrlenu(tables[LOG]->rows);
    view_add_fact(view, "Callbacks",
                  xformat("%s, of which %s are in the log%s", format_count(view->samples).text,
                          logged < view->samples ? format_count(logged).text : "all",
                          logged < view->samples ? ", whose rate is limited" : ""));
}

const struct view_code callbacks_view_code = {.fill = fill};
