/* Joins the parts of one process's series, so that memory follows what is distinct in them. */
#ifndef CORSCOPE_CLI_INPUT_PART_MERGER_H
#define CORSCOPE_CLI_INPUT_PART_MERGER_H

#include "cli/recording/recording.h"

/* What the joined process has defined, by content. All zeros to begin with. */
struct part_merger {
    struct part_merger_definition {
        char *key;
        uint32_t value;
    } * entries;
    struct idmap places;
    struct idmap nodes;
};

/* `whole` has no definitions at first. It takes what it needs out of the part; free the rest. */
void part_merger_add(struct part_merger *merger, struct recorded_process *whole,
                     struct recorded_process *part);
void part_merger_free(struct part_merger *merger);

#endif
