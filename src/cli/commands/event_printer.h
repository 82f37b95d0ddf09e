/* What `events` does with each event, live or saved: prints it, and counts it for the summary. */
#ifndef CORSCOPE_CLI_COMMANDS_EVENT_PRINTER_H
#define CORSCOPE_CLI_COMMANDS_EVENT_PRINTER_H

#include "cli/eventpipe/import/importer.h"
#include "cli/eventpipe/providers.h"
#include "cli/export/event_lines.h"

struct event_style {
    const struct provider *wanted; /* NULL to print all providers' events */
    bool json;
    bool quiet;
    bool with_stacks;
};

/* It holds pointers to itself, so it must not be copied or moved. */
struct event_printer {
    struct event_style style;
    struct recording *recording;
    struct trace_merger merger; /* the caller adds the trace's bytes to this */
    struct code_names names;
    struct event_lines lines;
    struct importer *importer;
    struct idmap verdicts; /* from an event type to whether it is printed */
    bool *heard;           /* for each wanted provider, whether any event came from it */
};

void event_printer_begin(struct event_printer *printer, struct event_style style,
                         struct recording *recording);

/*
 * Writes the summary to standard error, and frees the printer's memory. Returns false if the events
 * could not be written.
 */
bool event_printer_end(struct event_printer *printer);

#endif
