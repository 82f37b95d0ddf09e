/* Merges several recordings into one, and moves all of their times to the first one's clock. */
#ifndef CORSCOPE_CLI_INPUT_MERGER_H
#define CORSCOPE_CLI_INPUT_MERGER_H

#include "cli/input/part_merger.h"

/* Set `whole` to an empty recording, and leave the rest zero. */
struct merger {
    struct recording *whole;
    struct open_series {
        size_t process; /* the index of the process that holds its latest consecutive parts */
        uint64_t shift;
        struct part_merger merger;
    } * series;
};

/* Add the files in the order in which they start. This frees the file. */
void merger_add(struct merger *merger, struct recording *file);
void merger_free(struct merger *merger);

#endif
