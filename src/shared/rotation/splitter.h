/*
 * Cuts an agent's stream into parts that each open alone. The collectors go on as if nothing had
 * happened, so there is no gap: each RECORD_PROCESS begins a part, and all else is renumbered.
 */
#ifndef CORSCOPE_SHARED_ROTATION_SPLITTER_H
#define CORSCOPE_SHARED_ROTATION_SPLITTER_H

#include "shared/rotation/definition_table.h"

/* Set the key, and leave the rest zero. */
struct splitter {
    uint64_t key; /* tells this series from every other */
    uint64_t parts;
    struct definition_table definitions;
    struct buffer preamble; /* the records that every part needs */
    struct buffer entries;
    /* Entries give their time as a step from the one before, in the stream and in the part. */
    struct stepping {
        uint64_t in;
        uint64_t out;
    } cpu, wall, aggregates, callbacks;
};

/* Appends to `out`, and fails it if memory runs out. */
void splitter_pass(struct splitter *splitter, struct span records, struct buffer *out);
void splitter_free(struct splitter *splitter);

#endif
