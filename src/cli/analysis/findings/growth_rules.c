/* Rules about memory that the garbage collector cannot free. */
#include "cli/analysis/findings/rules.h"
#include "shared/base/clock.h"

#define STEP_BYTES UINT64_C(5000000)

/*
 * Requires growth in both intervals, so that a cache that has filled up, or a single jump, is not
 * taken for a leak.
 */
static bool keeps_growing(const uint64_t sizes[3])
{
    return sizes[1] > sizes[0] + STEP_BYTES && sizes[2] > sizes[1] + STEP_BYTES &&
           sizes[2] > sizes[0] + sizes[0] / 4 && sizes[2] <= INT64_MAX;
}

/*
 * A short job, such as a compiler run, builds up its data and then exits. Growth alone does not
 * show a leak in such a program.
 */
static bool is_a_finished_job(const struct evidence *evidence, const struct view *view)
{
    const uint64_t longest = 600 * NS_PER_S;
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        /* A trace does not say whether its process exited, so we assume that it may have. */
        if (!view->processes[i].process->exited && !view->processes[i].process->is_from_trace)
            return false;
    }
    return evidence->length < longest;
}

/*
 * Temporary objects make single sizes swing. So we split the sizes into thirds, and require all of
 * each third to be above all of the one before.
 */
static bool rises_throughout(const uint64_t *sizes, size_t count)
{
    uint64_t floor = 0;
    for (size_t third = 0; third < 3; third++) {
        uint64_t ceiling = 0;
        for (size_t i = count * third / 3; i < count * (third + 1) / 3; i++) {
            if (sizes[i] <= floor)
                return false;
            ceiling = sizes[i] > ceiling ? sizes[i] : ceiling;
        }
        floor = ceiling;
    }
    return true;
}

/*
 * A leak adds about the same amount between any two collections, while the phases of a job add
 * different amounts.
 */
static bool rises_evenly(const uint64_t *sizes, size_t count)
{
    uint64_t mean = (sizes[count - 1] - sizes[0]) / (count - 1);
    size_t even = 0;
    for (size_t i = 1; i < count; i++)
        even += sizes[i] >= sizes[i - 1] + mean / 2 && sizes[i] <= sizes[i - 1] + 2 * mean;
    return even >= (count - 1) * 4 / 5;
}

static void find_growth_in_collections(struct evidence *evidence)
{
    const struct view *view = evidence_view(evidence, &gc_view);
    uint64_t *full = NULL;
    for (size_t row = 0;
         view && arrlenu(view->processes) == 1 && row < row_count(view, "collections"); row++) {
        uint64_t size = cell_number(view, "collections", row, "heap_bytes");
        if (cell_number(view, "collections", row, "generation") == 2 && size != NOT_KNOWN &&
            cell_number(view, "collections", row, "time_ns") >=
                evidence->selection.times.from + evidence->length / 3)
            arrput(full, size);
    }
    size_t count = arrlenu(full);
    /*
     * Three sizes are in rising order by chance one time in six, so a few sizes count only in a
     * long recording.
     */
    if (count >= 3 && rises_throughout(full, count) &&
        keeps_growing((uint64_t[]){full[0], full[count / 2], full[count - 1]}) &&
        (is_a_finished_job(evidence, view) ? count >= 9 && rises_evenly(full, count)
                                           : count >= 9 || evidence->length >= 30 * NS_PER_S))
        evidence_report(
            evidence,
            (struct finding){"growing_heap", view->name, NULL,
                             xformat("The heap keeps growing: over the last %zu full collections "
                                     "it went from %s to %s. --live shows what stays alive.",
                                     count, format_bytes(full[0]).text,
                                     format_bytes(full[count - 1]).text),
                             NULL});
    arrfree(full);
}

/*
 * How much one type, allocated in one method, grew in the second half. That includes the new
 * objects that we expect to stay alive.
 */
struct site_growth {
    const char *type;
    const char *method;
    uint64_t alive;
    uint64_t unexamined;
    uint64_t added;
};

static struct site_growth growth_of(const struct view *view, size_t row)
{
    /* The table is sorted by size, and the rows after these are too small to matter. */
    enum { MOST_UNEXAMINED = 200 };
    int64_t grown = (int64_t)cell_number(view, "sites", row, "growth_bytes");
    struct site_growth site = {
        cell_text(view, "sites", row, "type"), cell_text(view, "sites", row, "method"),
        cell_number(view, "sites", row, "bytes"), 0, grown > 0 ? (uint64_t)grown : 0};
    for (size_t i = 0; i < row_count(view, "unjudged") && i < MOST_UNEXAMINED; i++) {
        if (strcmp(cell_text(view, "unjudged", i, "type"), site.type) != 0 ||
            strcmp(cell_text(view, "unjudged", i, "method"), site.method) != 0)
            continue;
        uint64_t expected = cell_number(view, "unjudged", i, "expected_bytes");
        site.unexamined = cell_number(view, "unjudged", i, "bytes");
        site.added += expected == NOT_KNOWN ? 0 : expected;
    }
    return site;
}

/*
 * Sets `is_main` if the site's method, over all its types, accounts for more than a quarter of the
 * growth.
 */
static struct site_growth fastest_growing(const struct view *view, bool *is_main)
{
    struct site_growth *sites = NULL;
    struct site_growth top = {"", "", 0, 0, 0};
    for (size_t row = 0; row < row_count(view, "sites"); row++) {
        arrput(sites, growth_of(view, row));
        top = arrlast(sites).added > top.added ? arrlast(sites) : top;
    }
    uint64_t all = 0;
    uint64_t of_method = 0;
    for (size_t i = 0; i < arrlenu(sites); i++) {
        all += sites[i].added;
        of_method += strcmp(sites[i].method, top.method) == 0 ? sites[i].added : 0;
    }
    arrfree(sites);
    *is_main = of_method > all / 4;
    return top;
}

bool grows_in(const struct view *view, const char *column)
{
    return keeps_growing((uint64_t[]){cell_number(view, "growth", EARLY, column),
                                      cell_number(view, "growth", MIDDLE, column),
                                      cell_number(view, "growth", LAST, column)});
}

static bool find_growth_in_sites(struct evidence *evidence, const struct view *view)
{
    bool is_certain = grows_in(view, "bytes");
    if (!is_certain && !grows_in(view, "expected_bytes"))
        return false;
    bool is_main;
    struct site_growth top = fastest_growing(view, &is_main);
    if (!top.added || (!is_main && is_a_finished_job(evidence, view)))
        return false;
    struct buffer text = {0};
    if (is_certain)
        buffer_add_format(&text,
                          "The live set keeps growing: from %s at %s to %s at the end. What grew "
                          "most is %s",
                          format_bytes(cell_number(view, "growth", EARLY, "bytes")).text,
                          format_duration(cell_number(view, "growth", EARLY, "time_ns")).text,
                          format_bytes(cell_number(view, "growth", LAST, "bytes")).text, top.type);
    else
        buffer_add_format(&text, "The live set probably keeps growing, above all by %s", top.type);
    add_if_known(&text, " from ", top.method);
    buffer_add_format(&text, ", of which %s is alive.", format_bytes(top.alive).text);
    const char *route = add_route_of_site(&text, view, top.method, top.type, "that");
    uint64_t last_full = cell_number(view, "totals", 0, "full_collection_ns");
    if (is_certain &&
        (last_full == NOT_KNOWN || last_full < cell_number(view, "growth", MIDDLE, "time_ns")))
        buffer_add_text(&text, " No full collection came late enough to rule out that this is "
                               "garbage; --live=collect would.");
    if (!is_certain)
        buffer_add_format(&text,
                          " No collection has looked at the %s of it that came since; "
                          "--live=collect would.",
                          format_bytes(top.unexamined).text);
    evidence_report(evidence, (struct finding){"growing_heap", view->name, (char *)top.method,
                                               buffer_take(&text), (char *)route});
    return true;
}

/*
 * Reports large allocations that no collection has examined. If we said nothing, the user would
 * conclude that there is no leak.
 */
static void find_unexamined(struct evidence *evidence, const struct view *view)
{
    /* The newest objects are never examined yet, so we report only if older ones are not either. */
    if (!cell_number(view, "growth", MIDDLE, "unjudged_bytes"))
        return;
    for (size_t row = 0; row < row_count(view, "unjudged"); row++) {
        uint64_t bytes = cell_number(view, "unjudged", row, "bytes");
        if (bytes < STEP_BYTES || cell_number(view, "unjudged", row, "expected_bytes") != NOT_KNOWN)
            continue;
        const char *method = cell_text(view, "unjudged", row, "method");
        struct buffer text = {0};
        buffer_add_format(&text, "A leak cannot be ruled out: no collection has looked at %s of %s",
                          format_bytes(bytes).text, cell_text(view, "unjudged", row, "type"));
        add_if_known(&text, " from ", method);
        buffer_add_text(&text, ". Record for longer, or with --live=collect.");
        evidence_report(evidence, (struct finding){"unjudged", view->name, (char *)method,
                                                   buffer_take(&text), NULL});
        return;
    }
}

void find_growth(struct evidence *evidence)
{
    const struct view *view = evidence_view(evidence, &live_view);
    if (!view)
        find_growth_in_collections(evidence);
    else if (!find_growth_in_sites(evidence, view))
        find_unexamined(evidence, view);
}
