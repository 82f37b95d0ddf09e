/*
 * Turns records that use the agent's ids into a stream that opens alone, by renumbering them and
 * adding the definitions that they need. In a series each RECORD_PROCESS begins a new part that
 * opens alone. The collectors go on as if nothing had happened, so there is no gap between parts.
 *
 * The splitter drops a record of a kind that it does not know, since it cannot renumber its ids.
 */
#ifndef CORSCOPE_SHARED_ROTATION_SPLITTER_H
#define CORSCOPE_SHARED_ROTATION_SPLITTER_H

#include "shared/format/record_decoder.h"
#include "shared/format/record_encoder.h"
#include "shared/rotation/definition_table.h"

struct splitter {
    uint64_t key; /* tells this series from every other; zero if the stream is no series */
    uint64_t parts;
    struct definition_table *definitions;
    struct definition_output output;
    struct buffer preamble; /* the records that every part needs */
    struct stream_state input;
    struct record_batch batch; /* serves each kind in turn */
    uint64_t
        last_times[RECORD_KIND_LIMIT]; /* the batch's `last_time` for each kind, in this part */
};

void splitter_init(struct splitter *splitter, struct definition_table *definitions, uint64_t key);

/* Appends to `out`, and fails it if memory runs out. */
void splitter_pass(struct splitter *splitter, struct span records, struct buffer *out);
void splitter_free(struct splitter *splitter);

#endif
