/* The helpers that the rules share. rules.h declares them. */
#include "cli/analysis/findings/rules.h"
#include "cli/support/memory.h"

const struct view *evidence_view(struct evidence *evidence, const struct view_type *type)
{
    if (!view_type_is_in(type, evidence->recording))
        return NULL;
    evidence->was_consulted = true;
    if (evidence->borrowed && evidence->borrowed->type == type)
        return evidence->borrowed;
    for (size_t i = 0; i < arrlenu(evidence->views); i++) {
        if (evidence->views[i]->type == type)
            return evidence->views[i];
    }
    struct view *view = xcalloc(1, sizeof(*view));
    view_build(view, type, evidence->recording, &evidence->selection);
    arrput(evidence->views, view);
    return view;
}

void evidence_report(struct evidence *evidence, struct finding finding)
{
    finding.method = xstrdup(finding.method && is_known_name(finding.method) ? finding.method : "");
    finding.route = xstrdup(finding.route ? finding.route : "");
    arrput(evidence->findings, finding);
}

struct heaviest_site heaviest_site(const struct profile *profile, const bool *nodes)
{
    struct heaviest_site found = {0};
    uint32_t *sites = profile_sites(profile);
    uint64_t *weights = xcalloc(arrlenu(profile->frames), sizeof(*weights));
    for (size_t i = 1; i < arrlenu(profile->nodes); i++) {
        uint64_t self = !nodes || nodes[i] ? profile->nodes[i].self : 0;
        found.of += self;
        if ((weights[sites[i]] += self) > found.weight)
            found = (struct heaviest_site){&profile->frames[sites[i]], weights[sites[i]], found.of};
    }
    free(weights);
    free(sites);
    return found;
}
