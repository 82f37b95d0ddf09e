/* What `events` does with each event, live or saved: prints it, and counts it for the summary. */
#ifndef CORSCOPE_CLI_COMMANDS_EVENT_PRINTER_H
#define CORSCOPE_CLI_COMMANDS_EVENT_PRINTER_H

#include "cli/eventpipe/import/importer.h"
#include "cli/eventpipe/providers.h"
#include "cli/export/event_lines.h"

struct event_style {
    const struct provider *wanted; /* NULL for all */
    bool json;
    bool quiet;
    bool with_stacks;
};

/* It must not move. */
struct event_printer {
    struct event_style style;
    struct recording *recording;
    struct feed feed; /* for the caller to fill */
    struct code_names names;
    struct event_lines lines;
    struct importer *importer;
    struct idmap verdicts; /* by type */
    bool *heard;           /* for each wanted provider */
};

void event_printer_begin(struct event_printer *printer, struct event_style style,
                         struct recording *recording);

/* Writes the summary to standard error, and frees all. False if the events could not be written. */
bool event_printer_end(struct event_printer *printer);

#endif
