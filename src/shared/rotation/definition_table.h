/*
 * The definitions of a stream that is being cut into parts. Each part gets only those that it uses,
 * numbered afresh. Ids that go in are the stream's, and ids that come out are the part's.
 */
#ifndef CORSCOPE_SHARED_ROTATION_DEFINITION_TABLE_H
#define CORSCOPE_SHARED_ROTATION_DEFINITION_TABLE_H

#include "shared/format/chunk.h"

enum term_kind { TERM_THREAD, TERM_MODULE, TERM_CODE, TERM_NAME, TERM_NODE, TERM_KINDS };

/* All zeros is an empty one. */
struct glossary {
    struct term_list {
        struct buffer terms; /* in order of id */
        uint32_t last_id;
        uint32_t last_id_in_part;
    } lists[TERM_KINDS];
    struct buffer new_nodes;
    struct buffer path;
    size_t added; /* since the last sweep */
    bool failed;  /* memory ran out */
};

/* False if the record is no definition. Writes to `out` what changes one that the part has. */
bool glossary_take(struct glossary *glossary, struct record record, struct buffer *out);

/*
 * Writes to `out` what the part lacks, but for nodes, which wait for glossary_write_nodes(). Zero
 * for zero, and for an id that has been swept away.
 */
uint32_t glossary_use(struct glossary *glossary, enum term_kind kind, uint64_t id,
                      struct buffer *out);
void glossary_write_nodes(struct glossary *glossary, struct buffer *out);

void glossary_begin_part(struct glossary *glossary);

/* A sweep keeps what was defined, used or held since the last, and code that is still loaded. */
void glossary_hold(struct glossary *glossary, enum term_kind kind, uint64_t id);
void glossary_sweep(struct glossary *glossary);

size_t glossary_size(const struct glossary *glossary);
void glossary_free(struct glossary *glossary);

#endif
