/*
 * Lengauer and Tarjan's algorithm for dominators, in its simple form. It refers to nodes by their
 * numbers in a depth-first search.
 */
#include "cli/analysis/heap/dominators.h"

#include "cli/support/memory.h"

struct search {
    uint32_t count;
    uint32_t *nodes;     /* indexed by depth-first number */
    uint32_t *ancestors; /* these start as the parents in the depth-first tree */
    uint32_t *semis;
    uint32_t *labels;
    struct links referrers;
};

static uint32_t *new_array(size_t count)
{
    return xcalloc(count + 1, sizeof(uint32_t));
}

/*
 * Numbers every node that `start` leads to. Instead of recursing, it keeps in `next_links` the next
 * link to follow from each node.
 */
static void search_from(struct search *s, const struct links *links, uint32_t start,
                        uint32_t *numbers, uint32_t *next_links)
{
    uint32_t first = s->count++;
    s->nodes[first] = start;
    numbers[start] = first;
    next_links[first] = links->starts[start];
    for (uint32_t at = first;;) {
        if (next_links[at] == links->starts[s->nodes[at] + 1]) {
            if (at == first)
                return;
            at = s->ancestors[at];
            continue;
        }
        uint32_t target = links->targets[next_links[at]++];
        if (target && !numbers[target]) {
            s->ancestors[s->count] = at;
            at = numbers[target] = s->count++;
            s->nodes[at] = target;
            next_links[at] = links->starts[target];
        }
    }
}

/*
 * Lists the nodes that refer to each node. It leaves out the edges of the depth-first tree, and the
 * references from unreachable nodes to reachable ones.
 */
static void find_referrers(struct search *s, const struct links *links, const uint32_t *numbers,
                           uint32_t reached)
{
    uint32_t *ends = s->referrers.starts = new_array(s->count + 1);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t node = 0; node < links->count; node++) {
            for (uint32_t link = links->starts[node], from = numbers[node];
                 link < links->starts[node + 1]; link++) {
                uint32_t to = numbers[links->targets[link]];
                if (s->ancestors[to] == from || (from >= reached && to < reached))
                    continue;
                if (pass == 0)
                    ends[to + 2]++;
                else
                    s->referrers.targets[ends[to + 1]++] = from;
            }
        }
        for (uint32_t i = 2; pass == 0 && i <= s->count + 1; i++)
            ends[i] += ends[i - 1];
        if (pass == 0)
            s->referrers.targets = new_array(ends[s->count + 1]);
    }
}

/*
 * The algorithm's EVAL step, with path compression. Among `node` and its ancestors whose numbers
 * are at least `done`, it returns the one with the least semi-dominator.
 */
static uint32_t evaluate(struct search *s, uint32_t node, uint32_t done)
{
    if (node < done)
        return node;
    /* We reverse the links on the way up, so that we can come back down without a stack. */
    uint32_t below = 0;
    uint32_t top = node;
    while (s->ancestors[top] >= done) {
        uint32_t above = s->ancestors[top];
        s->ancestors[top] = below;
        below = top;
        top = above;
    }
    while (below) {
        uint32_t next = s->ancestors[below];
        if (s->semis[s->labels[top]] < s->semis[s->labels[below]])
            s->labels[below] = s->labels[top];
        s->ancestors[below] = s->ancestors[top];
        top = below;
        below = next;
    }
    return s->labels[node];
}

/*
 * Returns each node's immediate dominator. Until that is known, the node's entry holds the next
 * node in its bucket.
 */
static uint32_t *solve(struct search *s)
{
    uint32_t *dominators = new_array(s->count);
    uint32_t *buckets = new_array(s->count);
    s->semis = new_array(s->count);
    s->labels = new_array(s->count);
    for (uint32_t node = 0; node < s->count; node++)
        s->semis[node] = s->labels[node] = node;
    for (uint32_t node = s->count - 1; node > 0; node--) {
        uint32_t parent = s->ancestors[node];
        uint32_t semi = parent;
        for (uint32_t i = s->referrers.starts[node]; i < s->referrers.starts[node + 1]; i++) {
            uint32_t other = s->semis[evaluate(s, s->referrers.targets[i], node + 1)];
            semi = other < semi ? other : semi;
        }
        s->semis[node] = semi;
        dominators[node] = buckets[semi];
        buckets[semi] = node;
        for (uint32_t waiting = buckets[parent], next; waiting; waiting = next) {
            uint32_t least = evaluate(s, waiting, node);
            next = dominators[waiting];
            dominators[waiting] = s->semis[least] < parent ? least : parent;
        }
        buckets[parent] = 0;
    }
    for (uint32_t node = 1; node < s->count; node++) {
        if (dominators[node] != s->semis[node])
            dominators[node] = dominators[dominators[node]];
    }
    free(buckets);
    return dominators;
}

/*
 * Puts the dominator tree in pre-order. A dominator has a lower number than the nodes that it
 * dominates, so a backward pass finds each subtree's size and a forward pass its position.
 */
static void put_in_order(struct dominators *tree, struct search *s, const uint32_t *dominators)
{
    uint32_t *ranks = s->semis;
    uint32_t *room = memset(s->labels, 0, s->count * sizeof(*room));
    for (uint32_t node = s->count - 1; node > 0; node--)
        room[dominators[node]] += ++room[node];
    tree->nodes = s->ancestors;
    tree->parents = new_array(s->count);
    ranks[0] = 0;
    room[0] = 1;
    for (uint32_t node = 1; node < s->count; node++) {
        uint32_t rank = ranks[node] = room[dominators[node]];
        room[dominators[node]] += room[node];
        room[node] = rank + 1;
        tree->nodes[rank] = s->nodes[node];
        tree->parents[rank] = ranks[dominators[node]];
    }
}

void dominators_find(struct dominators *tree, const struct links *links)
{
    struct search s = {.nodes = new_array(links->count), .ancestors = new_array(links->count)};
    uint32_t *numbers = new_array(links->count);
    uint32_t *next_links = new_array(links->count);
    search_from(&s, links, 0, numbers, next_links);
    uint32_t reached = s.count;
    for (uint32_t node = 1; node < links->count; node++) {
        if (!numbers[node])
            search_from(&s, links, node, numbers, next_links);
    }
    free(next_links);
    find_referrers(&s, links, numbers, reached);
    free(numbers);
    uint32_t *dominators = solve(&s);
    free(s.referrers.starts);
    free(s.referrers.targets);
    *tree = (struct dominators){.count = s.count, .unreached = s.count - reached};
    put_in_order(tree, &s, dominators);
    free(dominators);
    free(s.nodes);
    free(s.semis);
    free(s.labels);
}

void dominators_free(struct dominators *tree)
{
    free(tree->nodes);
    free(tree->parents);
}
