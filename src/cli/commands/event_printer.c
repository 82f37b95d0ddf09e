#include "cli/commands/event_printer.h"

#include "cli/commands/reporting.h"
#include "cli/commands/terminal.h"
#include "cli/support/memory.h"

#include <errno.h>

enum { SUMMARY_ROWS = 10 };
enum verdict { SHOWN = 1, HIDDEN };

/*
 * A session also receives events that we need for method names and activity ids, and that the user
 * did not ask for.
 */
static bool is_shown(struct event_printer *printer, const struct event_type *type)
{
    uint64_t verdict = idmap_get(&printer->verdicts, (uintptr_t)type);
    if (!verdict) {
        const struct provider *wanted = printer->style.wanted;
        const struct provider *asker = providers_asking_for(wanted, type);
        if (asker)
            printer->heard[asker - wanted] = true;
        verdict = asker || !wanted ? SHOWN : HIDDEN;
        must(idmap_put(&printer->verdicts, (uintptr_t)type, verdict));
    }
    return verdict == SHOWN;
}

static void take(void *context, const struct trace_event *event)
{
    struct event_printer *printer = context;
    if (printer->style.with_stacks)
        code_names_take(&printer->names, event);
    if (!is_shown(printer, event->type)) {
        importer_pass_over(printer->importer, event);
        return;
    }
    uint64_t duration = importer_take(printer->importer, event);
    if (!printer->style.quiet)
        event_lines_add(&printer->lines, trace_merger_clock(&printer->merger), event, duration);
}

void event_printer_begin(struct event_printer *printer, struct event_style style,
                         struct recording *recording)
{
    static const struct time_filter all_times;
    *printer = (struct event_printer){
        .style = style,
        .recording = recording,
        .merger = {.take = take, .context = printer},
        .lines = {.out = stdout,
                  .json = style.json,
                  .colour = terminal_wants_colour(stdout),
                  .names = style.with_stacks ? &printer->names : NULL},
        .importer = importer_new(recording, &all_times, TRACE_EVENTS),
        .heard = xcalloc(arrlenu(style.wanted) + 1, sizeof(bool)),
    };
}

static void summarise(const struct event_printer *printer)
{
    struct report_request request = report_defaults();
    request.stream = stderr;
    struct view view;
    view_build(&view, &events_view, printer->recording, &request.selection);
    fputc('\n', stderr);
    for (size_t i = 0; i < view.shared_notes; i++)
        say("%s", view.notes[i]);
    report_export(&request, &view,
                  (struct export_options){.rows = SUMMARY_ROWS, .brief = true, .continues = true});
    view_free(&view);
    for (size_t i = 0; i < arrlenu(printer->style.wanted); i++) {
        if (!printer->heard[i])
            say("no event came from %s. Check its name, in which case counts, and its keywords and "
                "level.",
                printer->style.wanted[i].name);
    }
}

bool event_printer_end(struct event_printer *printer)
{
    event_lines_flush(&printer->lines);
    int error = printer->lines.error;
    importer_finish(printer->importer, &printer->merger);
    if (error && error != EPIPE)
        say("cannot write to standard output: %s.", strerror(error));
    else if (!error && printer->merger.streams)
        summarise(printer);
    trace_merger_free(&printer->merger);
    code_names_free(&printer->names);
    event_lines_free(&printer->lines);
    idmap_free(&printer->verdicts);
    free(printer->heard);
    return !error || error == EPIPE;
}
