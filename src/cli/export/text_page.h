/* Helpers that the parts of the text report share. */
#ifndef CORSCOPE_CLI_EXPORT_TEXT_PAGE_H
#define CORSCOPE_CLI_EXPORT_TEXT_PAGE_H

#include "cli/export/exporter.h"

struct page {
    FILE *out;
    const struct view *view;
    const struct export_options *options;
};

#define LOWER_BOUND_MARK ">="

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_WARNING };

/* Escapes the text, and applies the style only on a terminal. */
void page_print(const struct page *page, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A section's title, and the names of its one or two columns of weights. */
void page_heading(const struct page *page, const char *first, const char *second,
                  const char *title);

/* Prints a column with the weight's share of the view's total, and the weight itself. */
void page_weight(const struct page *page, uint64_t weight);

/* How many of a table's rows the options allow. */
static inline size_t page_rows_shown(const struct page *page, size_t count)
{
    return count < page->options->rows ? count : page->options->rows;
}

/* Writes one row that sums up the rows that are cut off. A weight of zero is left blank. */
void page_rest(const struct page *page, size_t count, uint64_t weight, size_t columns);

/* Prints a name, and leaves out the type arguments of one that is too long to read. */
void page_name(const struct page *page, enum style style, const char *name);

void page_frame(const struct page *page, const struct profile_frame *frame);

/* Prints the methods that may be inlined at a line, if there are any. */
void page_may_include(const struct page *page, const struct profile_frame *frame);

/* Writes nothing if there was no request. A view by route also gets `methods` rows for each. */
void text_write_routes(const struct page *page, size_t methods);

void text_write_own_methods(const struct page *page);
void text_write_methods(const struct page *page, bool by_total);
void text_write_threads(const struct page *page);
void text_write_tables(const struct page *page);
void text_write_table(const struct page *page, const struct table *table);
void text_write_view_tables(const struct page *page);

/* `with_self` is false for a tree of callers, in which self weights mean nothing. */
void text_write_tree(const struct page *page, const struct profile *tree, bool with_self,
                     const char *title);

#endif
