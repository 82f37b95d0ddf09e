#include "export/text_page.h"
#include "support/memory.h"

static void write_fact(const struct page *page, enum style style, const char *label,
                       const char *text)
{
    page_print(page, style == STYLE_WARNING ? style : STYLE_DIM, "%-10s", label);
    page_print(page, style, "%s", text);
    fputc('\n', page->out);
}

static void write_text(FILE *out, const struct view *view, const struct text_options *options)
{
    const struct page page = {out, view, options};
    write_fact(&page, STYLE_BOLD, "Command", view->recording->command);
    for (size_t i = 0; i < arrlenu(view->facts); i++)
        write_fact(&page, STYLE_PLAIN, view->facts[i].label, view->facts[i].text);
    for (size_t i = 0; i < arrlenu(view->notes); i++)
        write_fact(&page, STYLE_WARNING, "Note", view->notes[i]);
    if (view->samples == 0)
        return;
    if (options->tree)
        text_write_tree(&page, &view->profile, true, "Call tree");
    if (options->callers)
        text_write_tree(&page, options->callers, false, "Callers");
    if (!options->tree && !options->callers)
        text_write_tables(&page);
}

const struct exporter text_exporter = {"text", ".txt", true, write_text};
