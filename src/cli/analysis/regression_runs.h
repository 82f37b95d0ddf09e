/*
 * What the regression check keeps of one run of a program: the methods' weights, and how uncertain
 * they are.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_REGRESSION_RUNS_H
#define CORSCOPE_CLI_ANALYSIS_REGRESSION_RUNS_H

#include "cli/analysis/view_types.h"

struct estimate {
    double weight;
    double variance; /* caused by sampling */
};

struct run_method {
    /* The own weight includes that of the framework's code and the native code that it calls. */
    struct estimate own;
    struct estimate total;
    double self;
    bool is_applications;
    /* This includes native code. The JIT may inline or bypass such code at any time. */
    bool is_frameworks;
};

struct regression_run {
    const struct view_type *type;
    enum unit unit;
    struct estimate total;
    double length;
    /* How many times as long the run took because of other programs; 0 if not known. */
    double slowdown;
    bool is_parallel;          /* it kept several threads busy at once */
    double first_compilations; /* for the jit view; recompilations of hot code are left out */
    struct {
        char *key;
        struct run_method value;
    } * methods;
    struct {
        char *key;
        bool value;
    } * calls; /* the pairs of caller and callee among the application's methods */
};

/* The recording must have this view. */
struct regression_run regression_run_of(const struct view_type *type,
                                        const struct recording *recording,
                                        struct selection selection);
void regression_run_free(struct regression_run *run);

/* Scales the weights as if the run had gone on at the same rate for `length`. */
void regression_run_scale(struct regression_run *run, double length);

/* Returns all zeros if the run does not have the method. */
struct run_method regression_run_method(struct regression_run *run, const char *name);

bool regression_run_has_call(struct regression_run *run, const char *caller, const char *callee);

#endif
