/* The table of the user's own methods, with which a report of samples opens. */
#include "cli/analysis/own_weights.h"
#include "cli/export/text_page.h"
#include "cli/support/memory.h"

/* Says where the time goes, if one place has a good part of it, and enough to matter. */
static void write_part(const struct page *page, struct frame_weight part, uint64_t whole)
{
    if (!part.frame || part.weight < whole / 3 ||
        part.weight < profile_total(&page->view->profile) / 100)
        return;
    page_print(page, STYLE_DIM, "  %s in ", format_whole_share(part.weight, whole).text);
    page_name(page, STYLE_DIM, part.frame->label);
}

void text_write_own_methods(const struct page *page)
{
    const struct profile *profile = &page->view->profile;
    struct own_weight *rows = own_weights_of(profile, NULL);
    if (!rows)
        return;
    page_heading(page, "Own", "Total", "Your methods, with the library code that they call");
    size_t shown = page_rows_shown(page, arrlenu(rows));
    uint64_t rest = 0;
    uint64_t outside = profile_total(profile);
    for (size_t i = 0; i < arrlenu(rows); i++) {
        struct frame_weight method = rows[i].method;
        outside -= method.weight;
        rest += i < shown ? 0 : method.weight;
        if (i >= shown)
            continue;
        page_weight(page, method.weight);
        page_weight(page, method.frame->total);
        page_frame(page, method.frame);
        write_part(page, rows[i].call, method.weight);
        write_part(page, rows[i].work, method.weight);
        page_may_include(page, method.frame);
        fputc('\n', page->out);
    }
    page_rest(page, arrlenu(rows) - shown, rest, 2);
    if (outside) {
        page_weight(page, outside);
        page_print(page, STYLE_DIM, "%16s  with none of your methods on the stack", "");
        fputc('\n', page->out);
    }
    arrfree(rows);
}
