/* Reads and writes the W3C ids of traces and spans as text. */
#ifndef CORSCOPE_CLI_ANALYSIS_TRACE_ID_H
#define CORSCOPE_CLI_ANALYSIS_TRACE_ID_H

#include "shared/format/records.h"

struct id_text {
    char text[33];
};

struct id_text trace_id_text(struct trace_ids ids);
struct id_text span_id_text(uint64_t span);

/*
 * Takes 32 hex digits in either case, the same written as a GUID, or a traceparent header with or
 * without its name. It leaves the spans zero.
 */
bool trace_id_parse(const char *text, struct trace_ids *ids);

static inline bool is_same_trace(struct trace_ids a, struct trace_ids b)
{
    return a.trace_high == b.trace_high && a.trace_low == b.trace_low;
}

#endif
