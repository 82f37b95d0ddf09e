/*
 * Joins the parts of one process's series. Each part repeats the definitions that it uses, and the
 * merger keeps one copy of each, so memory does not grow with the repeats.
 */
#ifndef CORSCOPE_CLI_INPUT_PART_MERGER_H
#define CORSCOPE_CLI_INPUT_PART_MERGER_H

#include "cli/recording/recording.h"

/* Finds the id of a definition in the joined process by its content. Start with all zeros. */
struct part_merger {
    struct part_merger_definition {
        char *key;
        uint32_t value;
    } * entries;
    struct idmap places;
    struct idmap label_sets;
    struct idmap nodes;
};

/*
 * `whole` must start with no definitions. This moves what it needs out of `part`, and the caller
 * still frees `part`.
 */
void part_merger_add(struct part_merger *merger, struct recorded_process *whole,
                     struct recorded_process *part);
void part_merger_free(struct part_merger *merger);

#endif
