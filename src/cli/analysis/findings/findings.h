/* What stands out in a recording, as sentences. docs/findings.md has the thresholds. */
#ifndef CORSCOPE_CLI_ANALYSIS_FINDINGS_FINDINGS_H
#define CORSCOPE_CLI_ANALYSIS_FINDINGS_FINDINGS_H

#include "cli/analysis/view_types.h"

struct finding {
    const char *rule; /* in JSON; a contract */
    const char *view; /* where the evidence is */
    char *method;     /* to look at; may be empty */
    char *text;
};

struct findings {
    bool rules_ran; /* not if no rule applies, or the user has narrowed the stacks */
    struct finding *all;
};

/* `built` may be NULL, or a view of that selection, which is then not built again. */
struct findings findings_seek(const struct recording *recording, const struct selection *selection,
                              const struct view *built);
void findings_free(struct findings *findings);

#endif
