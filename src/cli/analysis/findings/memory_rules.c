/* Rules about how much work the garbage collector has to do. */
#include "cli/analysis/findings/rules.h"
#include "shared/base/clock.h"

#define MB UINT64_C(1000000)

/*
 * A collection is triggered by whichever method happens to allocate next. So we prefer the alloc
 * view for naming the cause, if it was recorded. Only that view has routes.
 */
static const char *add_gc_causes(struct evidence *evidence, const struct view *gc,
                                 struct buffer *out, const char **route)
{
    const struct view *alloc = evidence_view(evidence, &alloc_view);
    const char *trigger = cell_text(gc, "causes", 0, "method");
    bool is_induced = strstr(cell_text(gc, "causes", 0, "reason"), "induced");
    if (is_induced || !alloc || !row_count(alloc, "sites")) {
        if (is_known_name(trigger))
            buffer_add_format(out, " %s of that was %s %s.",
                              format_share(cell_number(gc, "causes", 0, "pause_ns"),
                                           cell_number(gc, "totals", 0, "pause_ns"))
                                  .text,
                              is_induced ? "asked for by" : "triggered in", trigger);
        buffer_add_text(out, is_induced || alloc ? "" : " --alloc shows who allocates.");
        return trigger;
    }
    uint64_t all = cell_number(alloc, "totals", 0, "bytes");
    buffer_add_format(out, " Of the %s allocated,", format_bytes(all).text);
    for (size_t row = 0;
         row == 0 || (row == 1 && cell_number(alloc, "sites", row, "bytes") > all / 10); row++) {
        buffer_add_format(out, "%s %s is %s", row ? ", and" : "",
                          format_share(cell_number(alloc, "sites", row, "bytes"), all).text,
                          cell_text(alloc, "sites", row, "type"));
        add_if_known(out, " in ", cell_text(alloc, "sites", row, "method"));
    }
    buffer_add_text(out, ".");
    *route = add_main_route(out, &alloc->profile, NULL, "all that was allocated");
    return cell_text(alloc, "sites", 0, "method");
}

void find_heavy_gc(struct evidence *evidence)
{
    const struct view *view = evidence_view(evidence, &gc_view);
    uint64_t paused = view ? cell_number(view, "totals", 0, "pause_ns") : 0;
    if (paused < 100 * NS_PER_MS || paused < cell_number(view, "totals", 0, "wall_ns") / 10)
        return;
    uint64_t count = cell_number(view, "totals", 0, "collections");
    struct buffer text = {0};
    buffer_add_format(&text,
                      "The GC paused the process for %s of the time: %s, in %s collection%s.",
                      format_share(paused, cell_number(view, "totals", 0, "wall_ns")).text,
                      format_duration(paused).text, format_count(count).text, plural(count));
    const char *route = NULL;
    const char *method = add_gc_causes(evidence, view, &text, &route);
    evidence_report(evidence, (struct finding){"heavy_gc", view->name, (char *)method,
                                               buffer_take(&text), (char *)route});
}

#define LARGE_ADVICE \
    "Only a full collection frees them: pool the buffers, or keep them under 85,000 bytes."

static void find_large_in_collections(struct evidence *evidence)
{
    const struct view *view = evidence_view(evidence, &gc_view);
    uint64_t count = 0;
    const char *method = NULL;
    for (size_t row = 0; view && row < row_count(view, "causes"); row++) {
        if (!strstr(cell_text(view, "causes", row, "reason"), "large"))
            continue;
        count += cell_number(view, "causes", row, "collections");
        method = method ? method : cell_text(view, "causes", row, "method");
    }
    if (method && count >= 10 && count >= evidence->length / (2 * NS_PER_S))
        evidence_report(evidence,
                        (struct finding){"large_objects", view->name, (char *)method,
                                         xformat("Large objects churn: allocating them caused %s "
                                                 "collections in %s%s%s. " LARGE_ADVICE,
                                                 format_count(count).text,
                                                 format_duration(evidence->length).text,
                                                 is_known_name(method) ? ", above all in " : "",
                                                 is_known_name(method) ? method : ""),
                                         NULL});
}

void find_large_objects(struct evidence *evidence)
{
    const struct view *view = evidence_view(evidence, &alloc_view);
    if (!view) {
        find_large_in_collections(evidence);
        return;
    }
    uint64_t large = cell_number(view, "totals", 0, "large_bytes");
    size_t top = 0;
    for (size_t row = 0; row < row_count(view, "sites"); row++)
        top = cell_number(view, "sites", row, "large_bytes") >
                      cell_number(view, "sites", top, "large_bytes")
                  ? row
                  : top;
    /* We require many samples, so that one large array is not reported as churn. */
    if (large < 100 * MB || large < evidence->length / NS_PER_S * 20 * MB ||
        cell_number(view, "sites", top, "samples") < 20)
        return;
    const char *method = cell_text(view, "sites", top, "method");
    struct buffer text = {0};
    buffer_add_format(&text,
                      "Large objects churn: %s of them were allocated in %s, and %s of that is %s",
                      format_bytes(large).text, format_duration(evidence->length).text,
                      format_share(cell_number(view, "sites", top, "large_bytes"), large).text,
                      cell_text(view, "sites", top, "type"));
    add_if_known(&text, " in ", method);
    buffer_add_text(&text, ".");
    const char *route =
        add_route_of_site(&text, view, method, cell_text(view, "sites", top, "type"), "those");
    buffer_add_text(&text, " " LARGE_ADVICE);
    evidence_report(evidence, (struct finding){"large_objects", view->name, (char *)method,
                                               buffer_take(&text), (char *)route});
}
