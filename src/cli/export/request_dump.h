/* The part of `stack` that lists the requests under way. */
#ifndef CORSCOPE_CLI_EXPORT_REQUEST_DUMP_H
#define CORSCOPE_CLI_EXPORT_REQUEST_DUMP_H

#include "cli/export/text_page.h"

/* Writes nothing if there is no request. */
void request_dump_text(const struct page *page, const struct recorded_process *process);

/* Writes a comma, and then the members `open_requests` and `requests`. */
void request_dump_json(FILE *out, const struct recorded_process *process);

#endif
