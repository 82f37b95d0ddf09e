#include "cli/analysis/runtime_shares.h"

#include "cli/support/memory.h"

#define PREFIX "[runtime: "

struct share {
    const char *name;
    uint64_t weight;
};

static int compare_shares(const void *a, const void *b)
{
    return COMPARE(((const struct share *)b)->weight, ((const struct share *)a)->weight);
}

void runtime_shares_describe(struct view *view)
{
    const struct profile *profile = &view->profile;
    uint32_t *works = xcalloc(arrlenu(profile->nodes), sizeof(*works)); /* a frame, plus one */
    uint64_t *weights = xcalloc(arrlenu(profile->frames) + 1, sizeof(*weights));
    uint64_t total = 0;
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        struct profile_node node = profile->nodes[i];
        works[i] = works[node.parent];
        if (!works[i] && profile->frames[node.frame].is.kind == FRAME_RUNTIME)
            works[i] = node.frame + 1;
        weights[works[i]] += node.self;
        total += node.self;
    }
    struct share *shares = NULL;
    for (size_t i = 0; i < arrlenu(profile->frames); i++) {
        const char *name = profile->frames[i].label;
        if (weights[i + 1] > total / 100 && span_starts_with(span_of_string(name), PREFIX))
            arrput(shares, ((struct share){name + strlen(PREFIX), weights[i + 1]}));
    }
    ARRAY_SORT(shares, compare_shares);
    struct buffer text = {0};
    for (size_t i = 0; i < arrlenu(shares); i++)
        buffer_add_format(&text, "%s%.*s %s", i ? ", " : "", (int)strcspn(shares[i].name, "]"),
                          shares[i].name, format_share(shares[i].weight, total).text);
    if (shares)
        view_add_fact(view, "Runtime", buffer_take(&text));
    arrfree(shares);
    free(weights);
    free(works);
}
