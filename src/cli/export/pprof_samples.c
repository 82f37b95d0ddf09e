#include "cli/export/pprof_samples.h"

#include "cli/analysis/route_mapper.h"
#include "cli/support/memory.h"

struct builder {
    struct pprof_samples *samples;
    struct relabelling relabelling;
    struct idmap places; /* from a node and a request to the sample's index, plus one */
};

static void add(struct builder *builder, struct request_weight part, bool is_count)
{
    struct pprof_samples *samples = builder->samples;
    uint64_t place = idmap_get(&builder->places, idmap_pair(part.node, part.request));
    if (!place) {
        arrput(samples->all, ((struct pprof_sample){.node = part.node, .request = part.request}));
        place = arrlenu(samples->all);
        must(idmap_put(&builder->places, idmap_pair(part.node, part.request), place));
    }
    *(is_count ? &samples->all[place - 1].count : &samples->all[place - 1].weight) += part.weight;
}

static uint32_t add_request(struct builder *builder, struct request request)
{
    request.route = is_real_route(request.route) ? request.route : NULL;
    if (builder->relabelling.apply)
        request = builder->relabelling.apply(request, builder->relabelling.context);
    return profile_request(&builder->samples->stacks, request);
}

static void add_profile(struct builder *builder, const struct profile *profile, bool is_count)
{
    uint32_t *nodes = profile_add_stacks(&builder->samples->stacks, profile);
    uint64_t *for_requests = xcalloc(arrlenu(profile->nodes), sizeof(*for_requests));
    for (size_t i = 0; i < arrlenu(profile->request_weights); i++) {
        struct request_weight part = profile->request_weights[i];
        for_requests[part.node] += part.weight;
        uint32_t request = add_request(builder, profile_request_of(profile, part.request));
        add(builder, (struct request_weight){nodes[part.node], request, part.weight}, is_count);
    }
    for (size_t i = 1; i < arrlenu(profile->nodes); i++) {
        uint64_t rest = profile->nodes[i].self - for_requests[i];
        if (rest)
            add(builder, (struct request_weight){nodes[i], 0, rest}, is_count);
    }
    free(for_requests);
    free(nodes);
}

static int compare_samples(const void *a, const void *b)
{
    const struct pprof_sample *left = a;
    const struct pprof_sample *right = b;
    return COMPARE(idmap_pair(left->node, left->request), idmap_pair(right->node, right->request));
}

void pprof_samples_build(struct pprof_samples *samples, const struct view *view,
                         const struct view *counted, struct relabelling relabelling)
{
    *samples = (struct pprof_samples){0};
    profile_init(&samples->stacks);
    struct builder builder = {.samples = samples, .relabelling = relabelling};
    add_profile(&builder, &view->profile, false);
    if (counted)
        add_profile(&builder, &counted->profile, true);
    idmap_free(&builder.places);
    /* Equal stacks compress best side by side. */
    ARRAY_SORT(samples->all, compare_samples);
}

void pprof_samples_free(struct pprof_samples *samples)
{
    profile_free(&samples->stacks);
    arrfree(samples->all);
}
