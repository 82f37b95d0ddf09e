#include "cli/analysis/own_weights.h"

#include "cli/support/memory.h"

/* The frames between a node's site and the node. Each is a frame's index plus one, or zero. */
struct beneath {
    uint32_t call;
    uint32_t work;
};

static void add_to(struct frame_weight *heaviest, struct idmap *sums, uint64_t key,
                   struct frame_weight more)
{
    more.weight += idmap_get(sums, key);
    must(idmap_put(sums, key, more.weight));
    if (more.weight > heaviest->weight)
        *heaviest = more;
}

static int compare_weights(const void *a, const void *b)
{
    const struct frame_weight *left = &((const struct own_weight *)a)->method;
    const struct frame_weight *right = &((const struct own_weight *)b)->method;
    int order = COMPARE(right->weight, left->weight);
    return order ? order : strcmp(left->frame->label, right->frame->label);
}

static struct beneath step_down(struct beneath above, enum frame_kind kind, uint32_t frame)
{
    bool is_call = kind == FRAME_MANAGED || kind == FRAME_NATIVE || kind == FRAME_LIBRARY;
    /* A function that the runtime calls for itself is not one that the user called. */
    if (is_call && !above.call && !above.work)
        above.call = frame + 1;
    if (kind == FRAME_RUNTIME && !above.work)
        above.work = frame + 1;
    return above;
}

struct own_weight *own_weights_of(const struct profile *profile, const bool *nodes)
{
    const struct profile_frame *frames = profile->frames;
    uint32_t *sites = profile_sites(profile);
    struct beneath *beneath = xcalloc(arrlenu(profile->nodes), sizeof(*beneath));
    struct own_weight *by_frame = xcalloc(arrlenu(frames), sizeof(*by_frame));
    struct idmap sums = {0};
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        struct profile_node node = profile->nodes[i];
        /* The runtime's frames in the middle of a stack only pass the call on. */
        bool is_passing = frames[node.frame].is.kind == FRAME_LIBRARY && !node.self;
        if (sites[i] != node.frame)
            beneath[i] = is_passing ? beneath[node.parent]
                                    : step_down(beneath[node.parent], frames[node.frame].is.kind,
                                                node.frame);
        if (!node.self || (nodes && !nodes[i]))
            continue;
        struct own_weight *own = &by_frame[sites[i]];
        own->method.weight += node.self;
        if (beneath[i].call)
            add_to(&own->call, &sums, idmap_pair(sites[i], beneath[i].call),
                   (struct frame_weight){&frames[beneath[i].call - 1], node.self});
        if (beneath[i].work)
            add_to(&own->work, &sums, idmap_pair(sites[i], beneath[i].work),
                   (struct frame_weight){&frames[beneath[i].work - 1], node.self});
    }
    struct own_weight *list = NULL;
    for (size_t i = 0; i < arrlenu(frames); i++) {
        by_frame[i].method.frame = &frames[i];
        if (by_frame[i].method.weight && frame_is_applications(&frames[i]))
            arrput(list, by_frame[i]);
    }
    ARRAY_SORT(list, compare_weights);
    idmap_free(&sums);
    free(by_frame);
    free(beneath);
    free(sites);
    return list;
}
