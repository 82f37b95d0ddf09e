/* Every view of a recording at once, kept to a size that a browser can open. */
#ifndef CORSCOPE_CLI_ANALYSIS_VIEW_SET_H
#define CORSCOPE_CLI_ANALYSIS_VIEW_SET_H

#include "cli/analysis/view.h"

struct view_set {
    struct view *views; /* an stb_ds array */
    struct view *first; /* the one asked for; its notes say what was left out */
};

/*
 * If the views would be too large, it first stops splitting them by thread, and then uses coarser
 * slices of time.
 */
void view_set_build(struct view_set *set, const struct view_type *first,
                    const struct recording *recording, struct selection selection);
void view_set_free(struct view_set *set);

#endif
