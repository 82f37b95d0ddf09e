/* By how much a figure can grow from one side's runs to the other's while the program stays the
 * same. */
#ifndef CORSCOPE_CLI_ANALYSIS_REGRESSION_NOISE_H
#define CORSCOPE_CLI_ANALYSIS_REGRESSION_NOISE_H

#include "cli/analysis/regression_runs.h"

/* A method's weight in one run, or the whole's. */
struct observation {
    struct estimate part;
    const struct regression_run *run;
};

/* Each side is an stb_ds array that is not empty. */
struct observations {
    struct observation *sides[2];
    bool is_applications; /* the rest has the runtime's own work in it, which comes and goes */
    bool is_own_code;     /* it is spent in the method itself, rather than the framework */
};

struct expectation {
    double weight; /* that the later side would have, at the speed that its machine seems to have
                      had */
    double noise;  /* by which it may exceed that */
};

struct expectation regression_expect(const struct observations *observed);

/* Whether a view's weights depend on how fast the machine is. */
bool regression_depends_on_speed(const struct view_type *type);

/* Of a side's runs. */
double regression_mean(const struct observation *side);

#endif
