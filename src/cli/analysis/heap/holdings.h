/* What each path of a snapshot holds. A view keeps this, so that two snapshots can be compared. */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_HOLDINGS_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_HOLDINGS_H

#include "cli/analysis/heap/path_tree.h"

struct holdings {
    struct profile steps;
    struct path_group *groups;
};

struct holdings *holdings_new(void);
void holdings_free(struct holdings *holdings);

/* Copies the groups of a tree whose profile is `steps`. */
void holdings_take(struct holdings *holdings, const struct path_tree *tree);

extern const struct table_type holders_table_type;

/* Fills a table of that type with the owners under which memory grew. */
void holdings_compare(struct table *table, const struct holdings *before,
                      const struct holdings *after);

#endif
