#include "cli/export/text_page.h"

#include "cli/export/short_names.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

#include <stdarg.h>

void page_print(const struct page *page, enum style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "\033[1m", [STYLE_DIM] = "\033[2m", [STYLE_WARNING] = "\033[33m"};
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    must(size >= 0);
    bool styled = page->options->colour && style != STYLE_PLAIN;
    if (styled)
        fputs(codes[style], page->out);
    text_print(page->out, text);
    if (styled)
        fputs("\033[0m", page->out);
    free(text);
}

void page_heading(const struct page *page, const char *first, const char *second, const char *title)
{
    fputc('\n', page->out);
    page_print(page, STYLE_BOLD, "%16s  ", first);
    if (second)
        page_print(page, STYLE_BOLD, "%16s  ", second);
    page_print(page, STYLE_BOLD, "%s", title);
    fputc('\n', page->out);
}

void page_weight(const struct page *page, uint64_t weight)
{
    struct short_text amount = format_weight(page->view->unit, weight);
    const char *bound = page->view->is_lower_bound ? LOWER_BOUND_MARK : "";
    int width = (int)(strlen(bound) + strlen(amount.text));
    if (weight)
        fprintf(page->out, "%6s %*s%s%s  ",
                format_share(weight, profile_total(&page->view->profile)).text,
                width < 9 ? 9 - width : 0, "", bound, amount.text);
    else
        fprintf(page->out, "%16s  ", "-");
}

void page_rest(const struct page *page, size_t count, uint64_t weight, size_t columns)
{
    if (!count)
        return;
    if (weight)
        page_weight(page, weight);
    for (size_t column = weight ? 1 : 0; column < columns; column++)
        fprintf(page->out, "%16s  ", "");
    page_print(page, STYLE_DIM, "and %s more", format_count(count).text);
    fputc('\n', page->out);
}

void page_name(const struct page *page, enum style style, const char *name)
{
    char *shortened = short_names_in(name);
    page_print(page, style, "%s", shortened);
    free(shortened);
}

void page_frame(const struct page *page, const struct profile_frame *frame)
{
    enum frame_kind kind = frame->is.kind;
    page_name(page, kind == FRAME_MARKER ? STYLE_WARNING : STYLE_PLAIN, frame->label);
    if (kind == FRAME_NATIVE && frame->is.module[0])
        page_print(page, STYLE_DIM, "  [%s]", frame->is.module);
}

void page_may_include(const struct page *page, const struct profile_frame *frame)
{
    enum { MOST_NAMED = 3 };
    size_t count = arrlenu(frame->may_include);
    for (size_t i = 0; i < count && i < MOST_NAMED; i++) {
        page_print(page, STYLE_DIM, i ? ", " : "  may include ");
        page_name(page, STYLE_DIM, frame->may_include[i]);
    }
    if (count > MOST_NAMED)
        page_print(page, STYLE_DIM, " and %zu more", count - MOST_NAMED);
}
