#include "cli/commands/event_printer.h"

#include "cli/commands/reporting.h"
#include "cli/commands/terminal.h"
#include "cli/support/memory.h"

#include <errno.h>

enum { SUMMARY_ROWS = 10 };
enum verdict { SHOWN = 1, HIDDEN };

/* A session also has the events that names and activity ids need. */
static bool is_shown(struct event_showing *showing, const struct event_type *type)
{
    uint64_t verdict = idmap_get(&showing->verdicts, (uintptr_t)type);
    if (!verdict) {
        const struct provider *wanted = showing->style.wanted;
        const struct provider *asker = providers_asking_for(wanted, type);
        if (asker)
            showing->heard[asker - wanted] = true;
        verdict = asker || !wanted ? SHOWN : HIDDEN;
        must(idmap_put(&showing->verdicts, (uintptr_t)type, verdict));
    }
    return verdict == SHOWN;
}

static void take(void *context, const struct trace_event *event)
{
    struct event_showing *showing = context;
    if (showing->style.with_stacks)
        code_names_take(&showing->names, event);
    if (!is_shown(showing, event->type)) {
        importer_pass_over(showing->importer, event);
        return;
    }
    uint64_t duration = importer_take(showing->importer, event);
    if (!showing->style.quiet)
        event_lines_add(&showing->lines, feed_clock(&showing->feed), event, duration);
}

void event_showing_begin(struct event_showing *showing, struct event_style style,
                         struct recording *recording)
{
    static const struct time_filter all_times;
    *showing = (struct event_showing){
        .style = style,
        .recording = recording,
        .feed = {.take = take, .context = showing},
        .lines = {.out = stdout,
                  .json = style.json,
                  .colour = terminal_wants_colour(stdout),
                  .names = style.with_stacks ? &showing->names : NULL},
        .importer = importer_new(recording, &all_times, TRACE_EVENTS),
        .heard = xcalloc(arrlenu(style.wanted) + 1, sizeof(bool)),
    };
}

static void summarise(const struct event_showing *showing)
{
    struct report_request request = report_defaults();
    request.stream = stderr;
    struct view view;
    view_build(&view, &events_view, showing->recording, &request.selection);
    fputc('\n', stderr);
    for (size_t i = 0; i < view.shared_notes; i++)
        say("%s", view.notes[i]);
    report_export(&request, &view,
                  (struct export_options){.rows = SUMMARY_ROWS, .brief = true, .continues = true});
    view_free(&view);
    for (size_t i = 0; i < arrlenu(showing->style.wanted); i++) {
        if (!showing->heard[i])
            say("no event came from %s. Check its name, in which case counts, and its keywords and "
                "level.",
                showing->style.wanted[i].name);
    }
}

bool event_showing_end(struct event_showing *showing)
{
    event_lines_flush(&showing->lines);
    int error = showing->lines.error;
    importer_finish(showing->importer, &showing->feed);
    if (error && error != EPIPE)
        say("cannot write to standard output: %s.", strerror(error));
    else if (!error && showing->feed.streams)
        summarise(showing);
    feed_free(&showing->feed);
    code_names_free(&showing->names);
    event_lines_free(&showing->lines);
    idmap_free(&showing->verdicts);
    free(showing->heard);
    return !error || error == EPIPE;
}
