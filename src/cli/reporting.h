/* From a recording on disk to a report, for `report` and for the end of `record`. */
#ifndef CORSCOPE_CLI_REPORTING_H
#define CORSCOPE_CLI_REPORTING_H

#include "export/exporter.h"
#include "support/message.h"

struct report_request {
    const char *input;
    const char *output; /* NULL for `stream` */
    FILE *stream;
    const struct view_type *view; /* NULL for the first that was recorded */
    const struct exporter *exporter;
    struct selection selection;
    struct text_options text;
    const char *callers_of;
};

struct report_request report_defaults(void);
enum status report_write(const struct report_request *request);

#endif
