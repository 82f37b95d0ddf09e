/* What the gate keeps of one run of a program: its methods' weights, and how far to trust them. */
#ifndef CORSCOPE_CLI_ANALYSIS_REGRESSION_RUNS_H
#define CORSCOPE_CLI_ANALYSIS_REGRESSION_RUNS_H

#include "cli/analysis/view_types.h"

struct estimate {
    double weight;
    double variance; /* that sampling gives it */
};

struct run_method {
    /* The own weight includes that of the framework's code and the native code that it calls. */
    struct estimate own;
    struct estimate total;
    double self;
    bool is_applications;
    bool is_frameworks; /* or native code, either of which the JIT may inline or bypass at any time
                         */
};

struct regression_run {
    const struct view_type *type;
    enum unit unit;
    struct estimate total;
    double length;
    double slowdown;  /* how many times as long the machine's load made it take; 0 if not known */
    bool is_parallel; /* it kept several threads busy at once */
    double first_compilations; /* in the jit view: all but those of code that had become hot */
    struct {
        char *key;
        struct run_method value;
    } * methods;
    struct {
        char *key;
        bool value;
    } * calls; /* between the application's methods */
};

/* Of a recording that has the view. */
struct regression_run regression_run_of(const struct view_type *type,
                                        const struct recording *recording,
                                        struct time_filter times);
void regression_run_free(struct regression_run *run);

/* As if it had gone on at the same rate for this long. */
void regression_run_scale(struct regression_run *run, double length);

/* All zeros if the run does not have it. */
struct run_method regression_run_method(struct regression_run *run, const char *name);

bool regression_run_has_call(struct regression_run *run, const char *caller, const char *callee);

#endif
