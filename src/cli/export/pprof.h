/* profile.proto of google/pprof, in gzip: whole, or in pieces that a server takes. */
#ifndef CORSCOPE_CLI_EXPORT_PPROF_H
#define CORSCOPE_CLI_EXPORT_PPROF_H

#include "cli/analysis/view.h"

#include <stdio.h>

/* Zero is no limit. */
struct pprof_limits {
    size_t samples;
    size_t bytes;   /* before compression; a piece ends with the sample that passes this */
    uint32_t depth; /* a deeper stack keeps its leaf end, under [truncated] */
    size_t name_size;
    bool without_comments; /* they have the command line, which can hold secrets */
};

/* Set the first four, and leave the rest zero. */
struct pprof_pieces {
    const struct view *view;
    const struct view *counted; /* the same by count; NULL if the view is of counts */
    uint64_t unix_time;
    struct pprof_limits limits;

    struct profile pair;
    uint64_t *counts;
    uint32_t next_node;
};

/* Returns true if there is another piece. Otherwise it has freed what it held. */
bool pprof_write_piece(struct pprof_pieces *pieces, FILE *out);

/* Fields of any protobuf message. The second frees the part. */
void protobuf_add_number(struct buffer *out, unsigned field, uint64_t number);
void protobuf_add_part(struct buffer *out, unsigned field, struct buffer *part);

#endif
