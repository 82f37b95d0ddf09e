#include "cli/export/text_page.h"
#include "cli/support/memory.h"

/* Deeper levels are numbered instead of indented. */
enum { MAX_INDENT = 60 };

/* A row whose branches are still being written. */
struct open_row {
    uint32_t node;
    uint32_t shown; /* how many of its branches are shown */
    uint32_t cut;   /* how many are too small to show */
    uint64_t cut_weight;
    uint64_t self;
};

struct tree_page {
    const struct page *page;
    bool with_self;
    struct open_row *open; /* from the root down */
    bool has_cut;
};

/*
 * Whether all of a node's callee weight is a recursive call of itself. Siblings are sorted heaviest
 * first, so such a call is the next node.
 */
static bool only_recurses(const struct profile *tree, uint32_t node, uint64_t least)
{
    if (node + 1 == arrlenu(tree->nodes))
        return false;
    const struct profile_node *caller = &tree->nodes[node];
    const struct profile_node *next = caller + 1;
    return next->parent == node && next->frame == caller->frame && next->total >= least &&
           caller->total - caller->self == next->total;
}

/* Starts a branch of the last open row. */
static void start_row(const struct tree_page *t, uint64_t total, uint64_t self)
{
    size_t level = arrlenu(t->open) - 1;
    page_weight(t->page, total);
    if (t->with_self && self == NOT_KNOWN)
        fprintf(t->page->out, "%16s  ", "");
    else if (t->with_self)
        page_weight(t->page, self);
    fprintf(t->page->out, "%*s", (int)(level < MAX_INDENT ? level : MAX_INDENT), "");
    if (level > MAX_INDENT)
        page_print(t->page, STYLE_DIM, "%zu> ", level);
}

/*
 * Writes rows for the weight that the shown branches leave out, so that the branches add up to the
 * row's total.
 */
static void close_row(struct tree_page *t)
{
    struct open_row row = arrlast(t->open);
    if (row.cut) {
        start_row(t, row.cut_weight, NOT_KNOWN);
        page_print(t->page, STYLE_DIM, "[%s smaller %s%s]", format_count(row.cut).text,
                   t->with_self ? "callee" : "caller", plural(row.cut));
        fputc('\n', t->page->out);
        t->has_cut = true;
    }
    if (!t->with_self && row.self && (row.cut || row.shown)) {
        start_row(t, row.self, NOT_KNOWN);
        page_print(t->page, STYLE_DIM, "[no caller]");
        fputc('\n', t->page->out);
    }
    arrsetlen(t->open, arrlenu(t->open) - 1);
}

void text_write_tree(const struct page *page, const struct profile *tree, bool with_self,
                     const char *title)
{
    double share = page->options->min_share;
    uint64_t least = (uint64_t)(share * (double)profile_total(&page->view->profile));
    struct tree_page t = {.page = page, .with_self = with_self};
    arrput(t.open, (struct open_row){.node = PROFILE_ROOT});
    page_heading(page, "Total", with_self ? "Self" : NULL, title);
    for (uint32_t i = 1; i < arrlenu(tree->nodes); i++) {
        const struct profile_node *node = &tree->nodes[i];
        while (arrlast(t.open).node != node->parent)
            close_row(&t);
        /* The method whose callers were asked for is shown however small it is. */
        if (node->total < least && (with_self || node->parent != PROFILE_ROOT)) {
            arrlast(t.open).cut++;
            arrlast(t.open).cut_weight += node->total;
            while (i + 1 < arrlenu(tree->nodes) && tree->nodes[i + 1].depth > node->depth)
                i++;
            continue;
        }
        uint32_t repeats = 1;
        uint64_t self = node->self;
        for (; only_recurses(tree, i, least); repeats++)
            self += tree->nodes[++i].self;
        start_row(&t, node->total, self);
        page_frame(page, profile_frame_of(tree, i));
        if (repeats > 1)
            page_print(page, STYLE_DIM, "  %u levels of recursion", repeats);
        fputc('\n', page->out);
        arrlast(t.open).shown++;
        arrput(t.open, ((struct open_row){.node = i, .self = self}));
    }
    while (arrlenu(t.open))
        close_row(&t);
    if (t.has_cut) {
        page_print(page, STYLE_DIM, "Branches under %g%% are summed; --min-share changes that.",
                   share * 100);
        fputc('\n', page->out);
    }
    arrfree(t.open);
}
