/*
 * Makes a report from a recording on disk, for `report` and for the summary at the end of `record`.
 */
#ifndef CORSCOPE_CLI_COMMANDS_REPORTING_H
#define CORSCOPE_CLI_COMMANDS_REPORTING_H

#include "cli/export/exporter.h"
#include "cli/input/reading.h"
#include "cli/support/message.h"

struct report_request {
    const char **inputs; /* an stb_ds array of files and folders */
    struct time_range range;
    const char *output; /* NULL to write to `stream` */
    FILE *stream;
    const struct view_type *view; /* NULL for the first that was recorded */
    bool every_view;              /* write all recorded views in turn; only for text on a stream */
    const struct exporter *exporter;
    struct selection selection;
    struct export_options text;
    const char *callers_of;
    const char *symbol_server; /* NULL unless the user has asked for symbols; may be empty */
};

struct report_request report_defaults(void);
enum status report_write(const struct report_request *request);

/* The same for one file, whatever the request's inputs are. */
enum status report_write_file(const struct report_request *request, const char *path);

/* Two steps of writing a report, which other verbs use too. Each prints an error if it fails. */
enum status report_export(const struct report_request *request, const struct view *view,
                          struct export_options options);

bool report_has_view(const char *const *inputs, const struct recording *recording,
                     const struct view_type *type);

/* These parse the values of --view, --format and --top. */
bool report_take_view(struct report_request *request, const char *name);
bool report_take_format(struct report_request *request, const char *name);
bool report_take_rows(struct report_request *request, const char *text);

/*
 * Chooses the format from the output's name if --format was not given, and refuses an output that
 * would replace an input.
 */
bool report_check_output(struct report_request *request, const char *const *other_inputs);

#endif
