/*
 * Lengauer and Tarjan's algorithm for dominators, in its simple form. It refers to nodes by their
 * numbers in a depth-first search.
 */
#include "cli/analysis/heap/dominators.h"

#include "cli/support/memory.h"

/*
 * What the search needs of a node, in one cache line. It has the node's first targets, so that we
 * can fetch their visits without waiting for the node's links.
 */
struct visit {
    uint32_t number;
    uint32_t first_link;
    uint32_t first_targets[2];
};

/* A node of the forest that EVAL searches. */
struct forest_node {
    uint32_t ancestor;
    uint32_t label;
    uint32_t semi_of_label;
};

struct search {
    uint32_t count;
    uint32_t *nodes; /* this and the next are indexed by depth-first number */
    uint32_t *parents;
    struct links referrers;
};

static uint32_t *new_array(size_t count)
{
    return xcalloc(count + 1, sizeof(uint32_t));
}

static struct visit *new_visits(const struct links *links)
{
    struct visit *visits = xcalloc(links->count + (size_t)1, sizeof(*visits));
    for (uint32_t node = 0; node <= links->count; node++)
        visits[node].first_link = links->starts[node];
    for (uint32_t node = 0; node < links->count; node++) {
        for (uint32_t i = 0; i < 2 && links->starts[node] + i < links->starts[node + 1]; i++)
            visits[node].first_targets[i] = links->targets[links->starts[node] + i];
    }
    return visits;
}

/* The way back up is mostly through the nodes that were numbered just before. */
static void prefetch_way_back(const struct search *s, const struct links *links,
                              const struct visit *visits, const uint32_t *next_links, uint32_t at)
{
    if (at < PREFETCH_DISTANCE)
        return;
    prefetch(&visits[s->nodes[at - PREFETCH_DISTANCE] + 1]);
    prefetch(&links->targets[next_links[at - PREFETCH_DISTANCE]]);
    uint32_t link = next_links[at - PREFETCH_DISTANCE / 2];
    if (link < links->starts[links->count])
        prefetch(&visits[links->targets[link]]);
}

/*
 * Numbers every node that `start` leads to. Instead of recursing, it keeps in `next_links` the next
 * link to follow from each node.
 */
static void search_from(struct search *s, const struct links *links, uint32_t start,
                        struct visit *visits, uint32_t *next_links)
{
    uint32_t first = s->count++;
    s->nodes[first] = start;
    visits[start].number = first;
    next_links[first] = visits[start].first_link;
    for (uint32_t at = first;;) {
        if (next_links[at] == visits[s->nodes[at] + 1].first_link) {
            if (at == first)
                return;
            at = s->parents[at];
            prefetch_way_back(s, links, visits, next_links, at);
            continue;
        }
        uint32_t target = links->targets[next_links[at]++];
        struct visit *visit = &visits[target];
        if (target && !visit->number) {
            prefetch(&visits[visit->first_targets[0]]);
            prefetch(&visits[visit->first_targets[1]]);
            s->parents[s->count] = at;
            at = visit->number = s->count++;
            s->nodes[at] = target;
            next_links[at] = visit->first_link;
        }
    }
}

/* Returns each node's number. `reached` gets the count of those that node zero leads to. */
static uint32_t *number_nodes(struct search *s, const struct links *links, uint32_t *reached)
{
    struct visit *visits = new_visits(links);
    uint32_t *next_links = new_array(links->count);
    search_from(s, links, 0, visits, next_links);
    *reached = s->count;
    for (uint32_t node = 1; node < links->count; node++) {
        if (!visits[node].number)
            search_from(s, links, node, visits, next_links);
    }
    uint32_t *numbers = next_links;
    for (uint32_t node = 0; node < links->count; node++)
        numbers[node] = visits[node].number;
    free(visits);
    return numbers;
}

/*
 * Lists the nodes that refer to each node. It leaves out the edges of the depth-first tree, and the
 * references from unreachable nodes to reachable ones.
 */
static void find_referrers(struct search *s, const struct links *links, const uint32_t *numbers,
                           uint32_t reached)
{
    uint32_t *ends = s->referrers.starts = new_array(s->count + 1);
    uint32_t link_count = links->starts[links->count];
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t node = 0; node < links->count; node++) {
            for (uint32_t link = links->starts[node], from = numbers[node];
                 link < links->starts[node + 1]; link++) {
                if (link_count - link > PREFETCH_DISTANCE) {
                    uint32_t soon = numbers[links->targets[link + PREFETCH_DISTANCE / 2]];
                    prefetch(&numbers[links->targets[link + PREFETCH_DISTANCE]]);
                    prefetch(&s->parents[soon]);
                    prefetch(&ends[soon + 1]);
                }
                uint32_t to = numbers[links->targets[link]];
                if (s->parents[to] == from || (from >= reached && to < reached))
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
 * are at least `done`, the result's label is the one with the least semi-dominator.
 */
static struct forest_node evaluate(struct forest_node *forest, uint32_t node, uint32_t done)
{
    if (node < done)
        return (struct forest_node){.label = node, .semi_of_label = node};
    /* We reverse the links on the way up, so that we can come back down without a stack. */
    uint32_t below = 0;
    uint32_t top = node;
    while (forest[top].ancestor >= done) {
        uint32_t above = forest[top].ancestor;
        forest[top].ancestor = below;
        below = top;
        top = above;
    }
    while (below) {
        uint32_t next = forest[below].ancestor;
        if (forest[top].semi_of_label < forest[below].semi_of_label)
            forest[below] = forest[top];
        forest[below].ancestor = forest[top].ancestor;
        top = below;
        below = next;
    }
    return forest[node];
}

/*
 * One EVAL must wait for each node on its path in turn. This follows side by side the paths that
 * the next few steps of solve() will take, from `node` down, so that they wait together.
 */
static void prefetch_paths(const struct search *s, const struct forest_node *forest,
                           const uint32_t *buckets, const uint32_t *dominators, uint32_t node)
{
    enum { MOST_PATHS = 4 * PREFETCH_DISTANCE, MOST_STEPS = 16 };
    uint32_t paths[MOST_PATHS];
    uint32_t count = 0;
    uint32_t last = node - PREFETCH_DISTANCE + 1;
    for (; count < PREFETCH_DISTANCE; count++) {
        paths[count] = buckets[s->parents[last + count]];
        prefetch(&dominators[paths[count]]);
    }
    for (uint32_t i = 0; i < PREFETCH_DISTANCE; i++)
        paths[count++] = dominators[paths[i]];
    for (uint32_t i = s->referrers.starts[last];
         i < s->referrers.starts[node + 1] && count < MOST_PATHS; i++)
        paths[count++] = s->referrers.targets[i];
    for (int step = 0; count && step < MOST_STEPS; step++) {
        uint32_t left = 0;
        for (uint32_t i = 0; i < count; i++) {
            paths[left] = step ? forest[paths[i]].ancestor : paths[i];
            prefetch(&forest[paths[left] > node ? paths[left] : node]);
            left += paths[left] > node;
        }
        count = left;
    }
}

/*
 * Returns each node's immediate dominator. Until that is known, the node's entry holds the next
 * node in its bucket. A node's parent gives way to its semi-dominator.
 */
static uint32_t *solve(struct search *s)
{
    uint32_t *dominators = new_array(s->count);
    uint32_t *buckets = new_array(s->count);
    uint32_t *semis = s->parents;
    struct forest_node *forest = xcalloc(s->count + (size_t)1, sizeof(*forest));
    for (uint32_t node = s->count - 1; node > 0; node--) {
        if (node % PREFETCH_DISTANCE == 0)
            prefetch_paths(s, forest, buckets, dominators, node);
        uint32_t parent = s->parents[node];
        uint32_t semi = parent;
        for (uint32_t i = s->referrers.starts[node]; i < s->referrers.starts[node + 1]; i++) {
            uint32_t other = evaluate(forest, s->referrers.targets[i], node + 1).semi_of_label;
            semi = other < semi ? other : semi;
        }
        forest[node] = (struct forest_node){parent, node, semi};
        semis[node] = semi;
        dominators[node] = buckets[semi];
        buckets[semi] = node;
        for (uint32_t waiting = buckets[parent], next; waiting; waiting = next) {
            struct forest_node least = evaluate(forest, waiting, node);
            next = dominators[waiting];
            dominators[waiting] = least.semi_of_label < parent ? least.label : parent;
        }
        buckets[parent] = 0;
    }
    for (uint32_t node = 1; node < s->count; node++) {
        if (dominators[node] != semis[node])
            dominators[node] = dominators[dominators[node]];
    }
    free(forest);
    free(buckets);
    return dominators;
}

/*
 * Puts the dominator tree in pre-order. A dominator has a lower number than the nodes that it
 * dominates, so a backward pass finds each subtree's size and a forward pass its position.
 */
static void put_in_order(struct dominators *tree, struct search *s, const uint32_t *dominators)
{
    uint32_t *ranks = s->parents;
    uint32_t *room = new_array(s->count);
    for (uint32_t node = s->count - 1; node > 0; node--)
        room[dominators[node]] += ++room[node];
    tree->nodes = new_array(s->count);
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
    free(room);
}

void dominators_find(struct dominators *tree, const struct links *links)
{
    struct search s = {.nodes = new_array(links->count), .parents = new_array(links->count)};
    uint32_t reached;
    uint32_t *numbers = number_nodes(&s, links, &reached);
    find_referrers(&s, links, numbers, reached);
    free(numbers);
    uint32_t *dominators = solve(&s);
    free(s.referrers.starts);
    free(s.referrers.targets);
    *tree = (struct dominators){.count = s.count, .unreached = s.count - reached};
    put_in_order(tree, &s, dominators);
    free(dominators);
    free(s.nodes);
    free(s.parents);
}

void dominators_free(struct dominators *tree)
{
    free(tree->nodes);
    free(tree->parents);
}
