/* Finds the route that a finding is mostly about. */
#include "cli/analysis/findings/rules.h"
#include "cli/analysis/route_mapper.h"

/* Well over half, so that chance does not pick one of two equal routes. */
#define DOMINANT_SHARE 0.6

static bool *nodes_under(const struct profile *profile, const char *method)
{
    bool *marked = xcalloc(arrlenu(profile->nodes), sizeof(*marked));
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++)
        marked[i] = marked[profile->nodes[i].parent] ||
                    strcmp(profile_frame_of(profile, i)->label, method) == 0;
    return marked;
}

static bool *nodes_of_site(const struct profile *profile, const char *method, const char *type)
{
    uint32_t *sites = profile_sites(profile);
    bool *marked = nodes_under(profile, method);
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        const struct profile_frame *site = &profile->frames[sites[i]];
        /* Without a frame of the application, a table names the framework's method instead. */
        marked[i] = (frame_is_applications(site) ? strcmp(site->label, method) == 0 : marked[i]) &&
                    (!type || strcmp(profile_frame_of(profile, i)->label, type) == 0);
    }
    free(sites);
    return marked;
}

const char *add_main_route(struct buffer *out, const struct profile *profile, const bool *nodes,
                           const char *of_what)
{
    uint64_t all = 0;
    for (size_t i = 1; i < arrlenu(profile->nodes); i++)
        all += !nodes || nodes[i] ? profile->nodes[i].self : 0;
    struct {
        const char *key;
        uint64_t value;
    } *weights = NULL;
    for (size_t i = 0; i < arrlenu(profile->request_weights); i++) {
        struct request_weight part = profile->request_weights[i];
        const char *route = profile_request_of(profile, part.request).route;
        if ((nodes && !nodes[part.node]) || !is_real_route(route))
            continue;
        uint64_t sum = shget(weights, route) + part.weight;
        shput(weights, route, sum);
    }
    const char *found = NULL;
    for (size_t i = 0; i < shlenu(weights); i++) {
        if ((double)weights[i].value < DOMINANT_SHARE * (double)all)
            continue;
        found = weights[i].key;
        buffer_add_format(out, " The route %s accounts for %s of %s.", found,
                          format_share(weights[i].value, all).text, of_what);
    }
    shfree(weights);
    return found;
}

const char *add_route_of_site(struct buffer *out, const struct view *view, const char *method,
                              const char *type, const char *of_what)
{
    if (!view->profile.request_weights)
        return NULL;
    bool *nodes = nodes_of_site(&view->profile, method, type);
    const char *route = add_main_route(out, &view->profile, nodes, of_what);
    free(nodes);
    return route;
}

const char *add_route_of_caller(struct buffer *out, const struct view *view, const char *method,
                                const char *of_what)
{
    if (!view->profile.request_weights)
        return NULL;
    bool *nodes = nodes_under(&view->profile, method);
    const char *route = add_main_route(out, &view->profile, nodes, of_what);
    free(nodes);
    return route;
}

const char *add_route_of_heaviest(struct buffer *out, const struct profile *profile,
                                  struct heaviest_site site, const bool *nodes, const char *of_what)
{
    if (!profile->request_weights)
        return NULL;
    uint32_t *sites = profile_sites(profile);
    bool *marked = xcalloc(arrlenu(profile->nodes), sizeof(*marked));
    for (size_t i = 1; i < arrlenu(profile->nodes); i++)
        marked[i] = &profile->frames[sites[i]] == site.frame && (!nodes || nodes[i]);
    const char *route = add_main_route(out, profile, marked, of_what);
    free(marked);
    free(sites);
    return route;
}
