/*
 * Implements --fail-over. It checks whether the later runs of a program are worse than the earlier
 * ones by more than a limit and by more than noise.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_REGRESSION_CHECK_H
#define CORSCOPE_CLI_ANALYSIS_REGRESSION_CHECK_H

#include "cli/analysis/regression_runs.h"

struct verdict {
    bool failed;
    bool is_in_doubt;    /* it passed, though something grew by more than the limit */
    char *text;          /* says which method is to blame */
    struct table *table; /* all that grew by more than the limit */
};

/*
 * Each side is a non-empty stb_ds array of runs of one view. `limit` is a fraction. If
 * `has_same_code` is set, the check does not look for renamed methods. The caller frees the
 * verdict's text and table.
 */
struct verdict regression_check(struct regression_run *before, struct regression_run *after,
                                double limit, bool has_same_code);

#endif
