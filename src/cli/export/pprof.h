/*
 * Writes the profile.proto format of google/pprof, compressed with gzip. It writes either the whole
 * profile, or pieces that are small enough for a server.
 */
#ifndef CORSCOPE_CLI_EXPORT_PPROF_H
#define CORSCOPE_CLI_EXPORT_PPROF_H

#include "cli/export/pprof_samples.h"

#include <stdio.h>

#define PPROF_ROUTE_LABEL "route"

/* Zero is no limit. */
struct pprof_limits {
    size_t samples;
    size_t bytes;   /* before compression; a piece ends with the sample that passes this */
    uint32_t depth; /* a deeper stack keeps its leaf end, under [truncated] */
    size_t name_size;
    bool without_comments; /* they have the command line, which can hold secrets */
};

/* The caller sets the first five members, and leaves the rest zero. */
struct pprof_pieces {
    const struct view *view;
    const struct view *counted; /* the same view weighted by count; NULL if `view` already is */
    uint64_t unix_time;
    struct pprof_limits limits;
    struct relabelling relabelling;

    struct pprof_samples samples;
    size_t next_sample;
};

/* Returns true if another piece follows. After the last one, it frees what `pieces` holds. */
bool pprof_write_piece(struct pprof_pieces *pieces, FILE *out);

/* These add a field to any protobuf message. The second frees `part`. */
void protobuf_add_number(struct buffer *out, unsigned field, uint64_t number);
void protobuf_add_part(struct buffer *out, unsigned field, struct buffer *part);

#endif
