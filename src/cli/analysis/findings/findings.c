#include "cli/analysis/findings/findings.h"

#include "cli/analysis/findings/rules.h"
#include "cli/support/memory.h"

struct findings findings_seek(const struct recording *recording, const struct selection *selection,
                              const struct view *built)
{
    static void (*const rules[])(struct evidence *) = {find_loss,
                                                       find_slow_requests,
                                                       find_blocked_pool,
                                                       find_contention,
                                                       find_heavy_gc,
                                                       find_large_objects,
                                                       find_growth,
                                                       find_growth_outside_heap,
                                                       find_in_snapshot,
                                                       find_storm,
                                                       find_steady_compiling,
                                                       find_slow_start_up,
                                                       find_unoptimised_code,
                                                       find_hot_path,
                                                       find_too_few};
    if (selection->threads || selection->include || selection->exclude || selection->why ||
        selection->hidden_states || selection->slower_than || selection_filters_requests(selection))
        return (struct findings){0};
    struct evidence evidence = {.recording = recording,
                                .selection = {.processes = selection->processes,
                                              .mine = selection->mine,
                                              .not_mine = selection->not_mine,
                                              .during = selection->during,
                                              .times = selection->times},
                                .length = recording_length(recording, &selection->times)};
    evidence.selection.times.slice = 0;
    if (!selection->by_line && !selection->by_thread && !selection->by_route &&
        !selection->is_physical && !selection->by_count && !selection->with_idle &&
        !selection->by_tier && !(built && built->idle_weight))
        evidence.borrowed = built;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i](&evidence);
    struct findings findings = {evidence.was_consulted, evidence.findings};
    for (size_t i = 0; i < arrlenu(evidence.views); i++) {
        view_free(evidence.views[i]);
        free(evidence.views[i]);
    }
    arrfree(evidence.views);
    return findings;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < arrlenu(findings->all); i++) {
        free(findings->all[i].method);
        free(findings->all[i].text);
        free(findings->all[i].route);
    }
    arrfree(findings->all);
}
