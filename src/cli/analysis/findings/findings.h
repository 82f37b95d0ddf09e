/*
 * Finds what stands out in a recording, and says it in sentences. docs/findings.md has the
 * thresholds.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_FINDINGS_FINDINGS_H
#define CORSCOPE_CLI_ANALYSIS_FINDINGS_FINDINGS_H

#include "cli/analysis/view_types.h"

struct finding {
    const char *rule; /* its key in JSON, which scripts rely on */
    const char *view; /* the view that has the evidence */
    char *method;     /* the method to look at; may be empty */
    char *text;
    char *route; /* the route that most of it is for; may be empty */
};

struct findings {
    bool rules_ran; /* false if no rule applies, or if the user has filtered the stacks */
    struct finding *all;
};

/*
 * If the caller has already built a view of this selection, it passes that as `built` to save
 * building it again. Otherwise `built` is NULL.
 */
struct findings findings_seek(const struct recording *recording, const struct selection *selection,
                              const struct view *built);
void findings_free(struct findings *findings);

#endif
