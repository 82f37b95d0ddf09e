/* The table that says which routes a view's weight was for. */
#include "cli/analysis/view_routes.h"
#include "cli/export/text_page.h"
#include "cli/support/memory.h"

struct site_weight {
    uint32_t frame;
    uint64_t weight;
};

static int compare_sites(const void *a, const void *b)
{
    const struct site_weight *left = a;
    const struct site_weight *right = b;
    int order = COMPARE(right->weight, left->weight);
    return order ? order : COMPARE(left->frame, right->frame);
}

/* Writes the methods that have the most own weight in the stacks that start with this route. */
static void write_sites(const struct page *page, const uint32_t *sites, const char *route,
                        size_t most)
{
    const struct profile *profile = &page->view->profile;
    size_t count = arrlenu(profile->frames);
    struct site_weight *all = xcalloc(count, sizeof(*all));
    bool is_under = false;
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        if (profile->nodes[i].parent == PROFILE_ROOT)
            is_under = strcmp(profile_frame_of(profile, i)->label, route) == 0;
        all[sites[i]].frame = sites[i];
        all[sites[i]].weight += is_under ? profile->nodes[i].self : 0;
    }
    qsort(all, count, sizeof(*all), compare_sites);
    for (size_t i = 0; i < count && i < most && all[i].weight; i++) {
        page_weight(page, all[i].weight);
        fputs("  ", page->out);
        page_frame(page, &profile->frames[all[i].frame]);
        fputc('\n', page->out);
    }
    free(all);
}

void text_write_routes(const struct page *page, size_t methods)
{
    const struct view *view = page->view;
    if (view->type->code->has_own_routes) {
        if (view->routes && view->routes->rows)
            text_write_table(page, view->routes);
        return;
    }
    if (!view_has_requests(view) && !(view->is_by_route && view->routes))
        return;
    struct cell *const *rows = view->routes->rows;
    bool is_recounted = view->unit != view->type->descriptor->view.unit;
    char *title = xformat("%s by route%s", is_recounted ? "Count" : view->type->code->by_route,
                          view->is_by_route ? ", with the heaviest methods of each" : "");
    page_heading(page, "Total", NULL, title);
    free(title);
    uint32_t *sites = view->is_by_route ? profile_sites(&view->profile) : NULL;
    size_t shown = page_rows_shown(page, arrlenu(rows));
    for (size_t i = 0; i < shown; i++) {
        page_weight(page, rows[i][ROUTE_WEIGHT].number);
        page_print(page, sites ? STYLE_BOLD : STYLE_PLAIN, "%s", rows[i][ROUTE_NAME].text);
        fputc('\n', page->out);
        if (sites)
            write_sites(page, sites, rows[i][ROUTE_NAME].text, methods);
    }
    page_rest(page, arrlenu(rows) - shown, table_sum(view->routes, ROUTE_WEIGHT, shown).number, 1);
    free(sites);
}
