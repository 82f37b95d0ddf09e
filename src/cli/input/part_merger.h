/* Joins the parts of one process's series, so that memory follows what is distinct in them. */
#ifndef CORSCOPE_CLI_INPUT_PART_MERGER_H
#define CORSCOPE_CLI_INPUT_PART_MERGER_H

#include "cli/recording/recording.h"

/* What the joined process has defined, by content. All zeros to begin with. */
struct joint {
    struct joint_term {
        char *key;
        uint32_t value;
    } * terms;
    struct idmap places;
    struct idmap nodes;
};

/* `whole` has no definitions at first. It takes what it needs out of the part; free the rest. */
void joint_add(struct joint *joint, struct recorded_process *whole, struct recorded_process *part);
void joint_free(struct joint *joint);

#endif
