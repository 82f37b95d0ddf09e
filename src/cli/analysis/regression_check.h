/* Whether the later runs of a program are worse than the earlier by more than a limit and than
 * noise. */
#ifndef CORSCOPE_CLI_ANALYSIS_REGRESSION_CHECK_H
#define CORSCOPE_CLI_ANALYSIS_REGRESSION_CHECK_H

#include "cli/analysis/regression_runs.h"

struct verdict {
    bool failed;
    bool is_in_doubt;    /* it passed, though something grew by more than the limit */
    char *text;          /* names the culprit */
    struct table *table; /* all that grew by more than the limit */
};

/*
 * Each side is an stb_ds array of runs of one view, and is not empty. `limit` is a fraction.
 * If both have the same code, no method is taken for another's new name.
 * The caller frees the text and the table.
 */
struct verdict regression_check(struct regression_run *before, struct regression_run *after,
                                double limit, bool has_same_code);

#endif
