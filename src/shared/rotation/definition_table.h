/*
 * The definitions of a stream that is being cut into parts. Each part gets only those that it uses,
 * numbered afresh. Ids that go in are the stream's, and ids that come out are the part's.
 */
#ifndef CORSCOPE_SHARED_ROTATION_DEFINITION_TABLE_H
#define CORSCOPE_SHARED_ROTATION_DEFINITION_TABLE_H

#include "shared/format/chunk.h"

enum definition_kind {
    DEFINITION_THREAD,
    DEFINITION_MODULE,
    DEFINITION_CODE,
    DEFINITION_NAME,
    DEFINITION_NODE,
    DEFINITION_KINDS
};

/* All zeros is an empty one. */
struct definition_table {
    struct definition_list {
        struct buffer entries; /* in order of id */
        uint32_t last_id;
        uint32_t last_id_in_part;
    } lists[DEFINITION_KINDS];
    struct buffer new_nodes;
    struct buffer path;
    size_t added; /* since the last sweep */
    bool failed;  /* memory ran out */
};

/* False if the record is no definition. Writes to `out` what changes one that the part has. */
bool definition_table_take(struct definition_table *definitions, struct record record,
                           struct buffer *out);

/*
 * Writes to `out` what the part lacks, but for nodes, which wait for
 * definition_table_write_nodes(). Zero for zero, and for an id that has been swept away.
 */
uint32_t definition_table_use(struct definition_table *definitions, enum definition_kind kind,
                              uint64_t id, struct buffer *out);
void definition_table_write_nodes(struct definition_table *definitions, struct buffer *out);

void definition_table_begin_part(struct definition_table *definitions);

/* A sweep keeps what was defined, used or held since the last, and code that is still loaded. */
void definition_table_hold(struct definition_table *definitions, enum definition_kind kind,
                           uint64_t id);
void definition_table_sweep(struct definition_table *definitions);

size_t definition_table_size(const struct definition_table *definitions);
void definition_table_free(struct definition_table *definitions);

#endif
