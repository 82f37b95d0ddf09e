/* One screen of `top`. */
#ifndef CORSCOPE_CLI_EXPORT_TOP_PAGE_H
#define CORSCOPE_CLI_EXPORT_TOP_PAGE_H

#include "cli/export/exporter.h"
#include "shared/base/clock.h"

#define TOP_REQUESTS_NS (5 * NS_PER_S)

/* What happened in the interval that a view covers. */
struct top_figures {
    uint64_t elapsed;
    uint64_t cpu;
    uint64_t resident_bytes;
    /* Its counts are since `top` began, and its pause since the last screen. */
    struct heap_summary heap;
    struct table *requests; /* the requests view's routes, for the last TOP_REQUESTS_NS */
    bool is_filtered;
    char *warning; /* why the filters select nothing, or the stacks are not split; may be NULL */
};

/* The most lines that each table of routes takes. */
size_t top_page_route_lines(const struct view *view);
size_t top_page_request_lines(const struct top_figures *figures);

void top_page_write(FILE *out, const struct view *view, const struct top_figures *figures,
                    const struct export_options *options, size_t thread_rows, bool by_total);

#endif
