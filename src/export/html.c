/* The page in web/, with a view's data in it. web/tree.js describes that data. */
#include "export/exporter.h"
#include "export/json_stream.h"
#include "support/memory.h"

#include <inttypes.h>

/* Made at build time by cmake/embed_page.cmake. */
extern const char report_page_before_data[];
extern const char report_page_after_data[];

static json_t *heading(const struct view *view)
{
    json_t *facts = json_array();
    for (size_t i = 0; i < arrlenu(view->facts); i++)
        json_array_append_new(facts, json_pack("[ss]", view->facts[i].label, view->facts[i].text));
    return json_pack("{ss ss ss so so}", "title", view->recording->command, "view", view->name,
                     "unit", unit_name(view->unit), "facts", facts, "notes", json_notes(view));
}

static void write_html(FILE *out, const struct view *view, const struct text_options *options)
{
    (void)options;
    const struct profile *profile = &view->profile;
    fputs(report_page_before_data, out);
    json_put_open(out, heading(view));
    fputs(",\n\"frames\":[", out);
    for (size_t i = 0; i < arrlenu(profile->frames); i++) {
        const struct profile_frame *frame = &profile->frames[i];
        json_put_element(out, i,
                         json_pack("{ss ss ss}", "name", frame->label, "kind",
                                   json_frame_kind(frame->is.kind), "module", frame->is.module));
    }
    fputs("],\n\"nodes\":[", out);
    for (size_t i = 1; i < arrlenu(profile->nodes); i++) {
        const struct profile_node *node = &profile->nodes[i];
        fprintf(out, "%s%" PRId64 ",%u,%" PRIu64, i > 1 ? "," : "", (int64_t)node->parent - 1,
                node->frame, node->self);
    }
    fputs("]}", out);
    fputs(report_page_after_data, out);
}

const struct exporter html_exporter = {"html", ".html", true, write_html};
