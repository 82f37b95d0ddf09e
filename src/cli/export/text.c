#include "cli/export/text_page.h"
#include "cli/support/memory.h"

static void write_fact(const struct page *page, enum style style, const char *label,
                       const char *text)
{
    const struct view *view = page->view;
    bool is_wide = view->tables || (view->processes && view->processes->process->is_from_trace);
    page_print(page, style == STYLE_WARNING ? style : STYLE_DIM, "%-*s", is_wide ? 12 : 10, label);
    page_print(page, style, "%s", text);
    fputc('\n', page->out);
}

static void write_findings(const struct page *page, const struct findings *findings)
{
    page_print(page, STYLE_BOLD, "Findings");
    fputc('\n', page->out);
    for (size_t i = 0; i < arrlenu(findings->all); i++) {
        fputs("  - ", page->out);
        page_name(page, STYLE_PLAIN, findings->all[i].text);
        fputc('\n', page->out);
    }
    fputs(findings->all ? "\n" : "  Nothing stands out in what was recorded.\n\n", page->out);
}

static void write_text(FILE *out, const struct view *view, const struct export_options *options)
{
    const struct page page = {out, view, options};
    if (!options->continues && options->findings.rules_ran && !options->tree && !options->callers)
        write_findings(&page, &options->findings);
    if (!options->continues && *view->recording->command)
        write_fact(&page, STYLE_BOLD, "Command", view->recording->command);
    for (size_t i = options->continues; i < arrlenu(view->facts); i++)
        write_fact(&page, STYLE_PLAIN, view->facts[i].label, view->facts[i].text);
    for (size_t i = options->continues ? view->shared_notes : 0; i < arrlenu(view->notes); i++)
        write_fact(&page, STYLE_WARNING, "Note", view->notes[i]);
    if (profile_total(&view->profile) == 0 && (!view->tables || options->tree))
        return;
    if (options->tree)
        text_write_tree(&page, &view->profile, true, "Call tree");
    if (options->callers)
        text_write_tree(&page, options->callers, false, "Callers");
    if (!options->tree && !options->callers)
        text_write_tables(&page);
}

const struct exporter text_exporter = {
    "text", {".txt"}, .shows_notes = true, .needs = NEEDS_FINDINGS, .write = write_text};
