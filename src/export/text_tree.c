#include "export/text_page.h"
#include "support/memory.h"

/* Deeper levels are numbered instead of indented. */
enum { MAX_INDENT = 60 };

/* Siblings are heaviest first, so a node that recursion alone accounts for is the next one. */
static bool only_recurses(const struct profile *tree, uint32_t node, uint64_t least)
{
    if (node + 1 == arrlenu(tree->nodes))
        return false;
    const struct profile_node *caller = &tree->nodes[node];
    const struct profile_node *next = caller + 1;
    return next->parent == node && next->frame == caller->frame && next->total >= least &&
           caller->total - caller->self == next->total;
}

void text_write_tree(const struct page *page, const struct profile *tree, bool with_self,
                     const char *title)
{
    double share = page->options->min_share;
    uint64_t least = (uint64_t)(share * (double)profile_total(&page->view->profile));
    uint32_t *levels = xcalloc(arrlenu(tree->nodes), sizeof(*levels));
    bool pruned = false;
    page_heading(page, "Total", with_self ? "Self" : NULL, title);
    for (uint32_t i = 1; i < arrlenu(tree->nodes); i++) {
        const struct profile_node *node = &tree->nodes[i];
        /* The method whose callers were asked for is shown however small it is. */
        if (node->total < least && (with_self || node->parent != PROFILE_ROOT)) {
            pruned = true;
            continue;
        }
        uint32_t level = levels[node->parent];
        uint32_t repeats = 1;
        uint64_t self = node->self;
        for (; only_recurses(tree, i, least); repeats++)
            self += tree->nodes[++i].self;
        levels[i] = level + 1;

        page_weight(page, node->total);
        if (with_self)
            page_weight(page, self);
        fprintf(page->out, "%*s", (int)(level < MAX_INDENT ? level : MAX_INDENT), "");
        if (level > MAX_INDENT)
            page_print(page, STYLE_DIM, "%u> ", level);
        page_frame(page, profile_frame_of(tree, i));
        if (repeats > 1)
            page_print(page, STYLE_DIM, "  %u levels of recursion", repeats);
        fputc('\n', page->out);
    }
    if (pruned) {
        page_print(page, STYLE_DIM, "Branches under %g%% are left out; --min-share changes that.",
                   share * 100);
        fputc('\n', page->out);
    }
    free(levels);
}
