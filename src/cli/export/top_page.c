#include "cli/export/top_page.h"

#include "cli/analysis/view_routes.h"
#include "cli/export/text_page.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

#include <inttypes.h>

enum { ROUTE_ROWS = 5, METHODS_A_ROUTE = 3 };

size_t top_page_route_lines(const struct view *view)
{
    enum { HEADING_AND_REST = 3 };
    size_t count = view_has_requests(view) ? arrlenu(view->routes->rows) : 0;
    return count ? (count < ROUTE_ROWS ? count : ROUTE_ROWS) + HEADING_AND_REST : 0;
}

size_t top_page_request_lines(const struct top_figures *figures)
{
    enum { HEADINGS_AND_REST = 4 };
    size_t count = figures->requests ? arrlenu(figures->requests->rows) : 0;
    return count ? (count < ROUTE_ROWS ? count : ROUTE_ROWS) + HEADINGS_AND_REST : 0;
}

/* `top` does not sample allocations, so it leaves that column out. */
static void write_requests(const struct page *page, const struct top_figures *figures)
{
    enum { MOST_COLUMNS = 32 };
    if (!top_page_request_lines(figures))
        return;
    struct table table = *figures->requests;
    struct column columns[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < table.width && i + 1 < MOST_COLUMNS; i++) {
        columns[i] = table.type->columns[i];
        columns[i].heading = columns[i].type == COLUMN_BYTES ? NULL : columns[i].heading;
    }
    table.type =
        &(struct table_type){"routes", "Requests in the last 5 s", TABLE_HEADLINE, columns};
    struct export_options few = *page->options;
    few.rows = ROUTE_ROWS;
    text_write_table(&(struct page){page->out, page->view, &few}, &table);
}

static void write_figures(const struct page *page, const struct top_figures *figures)
{
    const double megabyte = 1 << 20;
    const struct heap_summary *heap = &figures->heap;
    page_print(page, STYLE_PLAIN, "CPU %s of a core   Resident %.0f MB   ",
               format_share(figures->cpu, figures->elapsed).text,
               (double)figures->resident_bytes / megabyte);
    if (heap->bytes)
        page_print(page, STYLE_PLAIN, "Heap %.1f MB after the last GC",
                   (double)heap->bytes / megabyte);
    else
        page_print(page, STYLE_PLAIN, "Heap known after the next GC");
    fputc('\n', page->out);
    page_print(page, STYLE_PLAIN,
               "GC pauses %s of the time   GCs so far: gen0 %" PRIu64 ", gen1 %" PRIu64
               ", gen2 %" PRIu64,
               format_share(heap->paused, figures->elapsed).text, heap->collections[0],
               heap->collections[1], heap->collections[2]);
    fputc('\n', page->out);
}

void top_page_write(FILE *out, const struct view *view, const struct top_figures *figures,
                    const struct export_options *options, size_t thread_rows, bool by_total)
{
    const struct page page = {out, view, options};
    page_print(&page, STYLE_BOLD, "%s", view->recording->command);
    fputc('\n', out);
    write_figures(&page, figures);
    if (view->fault) {
        page_print(&page, STYLE_WARNING, "%s", view->fault);
        fputc('\n', out);
        return;
    }
    page_print(&page, STYLE_DIM, "%s %ssample%s in the last %s", format_count(view->samples).text,
               figures->is_filtered ? "selected " : "", plural(view->samples),
               format_duration(figures->elapsed).text);
    if (figures->warning)
        page_print(&page, STYLE_WARNING, "; %s", figures->warning);
    if (view->lost_samples)
        page_print(&page, STYLE_WARNING, "; %s lost", format_count(view->lost_samples).text);
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        char **notes = view->processes[i].process->notes;
        for (size_t n = 0; n < arrlenu(notes); n++)
            page_print(&page, STYLE_WARNING, "  %s", notes[n]);
    }
    fputc('\n', out);
    write_requests(&page, figures);
    if (view->samples == 0)
        return;
    struct export_options few = *options;
    size_t with_methods = (options->rows + thread_rows) / (1 + METHODS_A_ROUTE);
    few.rows = view->is_by_route ? (with_methods ? with_methods : 1) : ROUTE_ROWS;
    text_write_routes(&(struct page){out, view, &few}, METHODS_A_ROUTE);
    if (view->is_by_route)
        return;
    few.rows = thread_rows;
    text_write_threads(&(struct page){out, view, &few});
    text_write_methods(&page, by_total);
}
