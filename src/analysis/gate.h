/* Whether the later of two views is worse than the earlier by more than a limit and than chance. */
#ifndef CORSCOPE_ANALYSIS_GATE_H
#define CORSCOPE_ANALYSIS_GATE_H

#include "analysis/view.h"

struct verdict {
    bool failed;
    char *text;          /* one sentence, which names the culprit */
    struct table *table; /* all that grew by more than the limit */
};

/* `limit` is a fraction. The caller frees the text and the table. */
struct verdict gate_judge(const struct view *before, const struct view *after, double limit);

#endif
