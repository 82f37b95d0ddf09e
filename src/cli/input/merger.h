/* Makes one recording of many, on the clock of the first. */
#ifndef CORSCOPE_CLI_INPUT_MERGER_H
#define CORSCOPE_CLI_INPUT_MERGER_H

#include "cli/input/part_merger.h"

/* Set `whole` to an empty recording, and leave the rest zero. */
struct merger {
    struct recording *whole;
    struct open_series {
        size_t process; /* the index of its latest run of parts */
        uint64_t shift;
        struct part_merger merger;
    } * series;
};

/* In the order of their starts. It frees the file. */
void merger_add(struct merger *merger, struct recording *file);
void merger_free(struct merger *merger);

#endif
