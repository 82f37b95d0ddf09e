/* A view as pprof has it: one sample for each stack and request, with a count beside its weight. */
#ifndef CORSCOPE_CLI_EXPORT_PPROF_SAMPLES_H
#define CORSCOPE_CLI_EXPORT_PPROF_SAMPLES_H

#include "cli/analysis/view.h"

/* Changes what is written about a request. Samples whose requests become equal are merged. */
struct relabelling {
    struct request (*apply)(struct request request, void *context); /* NULL to change nothing */
    void *context;
};

struct pprof_sample {
    uint32_t node;
    uint32_t request;
    uint64_t count;
    uint64_t weight;
};

struct pprof_samples {
    struct profile stacks; /* the nodes and requests that the samples refer to, without weights */
    struct pprof_sample *all;
};

/* `counted` is the same view weighted by count, or NULL. */
void pprof_samples_build(struct pprof_samples *samples, const struct view *view,
                         const struct view *counted, struct relabelling relabelling);
void pprof_samples_free(struct pprof_samples *samples);

#endif
