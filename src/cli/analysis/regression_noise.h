/*
 * Estimates how much a figure can grow between the two sides' runs even though the program has not
 * changed.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_REGRESSION_NOISE_H
#define CORSCOPE_CLI_ANALYSIS_REGRESSION_NOISE_H

#include "cli/analysis/regression_runs.h"

/* The weight of a method, or of the whole program, in one run. */
struct observation {
    struct estimate part;
    const struct regression_run *run;
};

/* Each side is an stb_ds array that is not empty. */
struct observations {
    struct observation *sides[2];
    /* Other code includes the runtime's own work, which varies from run to run. */
    bool is_applications;
    bool is_own_code; /* most of the weight is in the method itself, and not in the framework */
};

struct expectation {
    /*
     * What the later side would weigh without a change, at the speed that its machine seems to have
     * had.
     */
    double weight;
    double noise; /* how far noise alone can exceed that weight */
};

struct expectation regression_expect(const struct observations *observed);

/* Whether a view's weights depend on how fast the machine is. */
bool regression_depends_on_speed(const struct view_type *type);

/* Returns the mean weight of a side's runs. */
double regression_mean(const struct observation *side);

#endif
