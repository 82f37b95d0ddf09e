/* Reads source lines and the names of locals from a portable PDB. Needs libc only. */
#ifndef CORSCOPE_SHARED_IMAGE_PDB_H
#define CORSCOPE_SHARED_IMAGE_PDB_H

#include "shared/base/buffer.h"
#include "shared/image/metadata.h"

struct sequence_point {
    uint32_t il_offset;
    uint32_t document;
    uint32_t line; /* zero for code that the compiler added */
    uint32_t end_line;
};

struct sequence_points {
    struct cursor input;
    struct sequence_point point;
    uint32_t last_line;
    bool started;
};

/* Unpacks a PDB that was embedded in an assembly. */
bool pdb_inflate(struct span embedded, struct buffer *out);

/* Fails unless the PDB has this id, since the PDB of another build would give wrong lines. */
bool pdb_open(struct metadata *pdb, struct span bytes, struct span id);

void pdb_document_name(const struct metadata *pdb, uint32_t document, struct buffer *out);

/* Each sequence_points_next() that returns true sets `point`, in order of IL offset. */
struct sequence_points pdb_sequence_points(const struct metadata *pdb, uint32_t method_token);
bool sequence_points_next(struct sequence_points *points);

struct pdb_local {
    struct span name;
    uint32_t index;
};

/* Appends a struct pdb_local for each local that is in scope at the IL offset. */
void pdb_locals(const struct metadata *pdb, uint32_t method_token, uint32_t il_offset,
                struct buffer *out);

/*
 * A state machine keeps its locals in fields named <name>5__N. In the mask that this returns, bit N
 * is clear if that local is out of scope.
 */
uint64_t pdb_hoisted_locals(const struct metadata *pdb, uint32_t method_token, uint32_t il_offset);

/*
 * Lists the awaits in an async method's MoveNext. Each call of pdb_take_resumption() consumes one
 * await, and returns the IL offset at which the method resumes after it.
 */
struct cursor pdb_awaits(const struct metadata *pdb, uint32_t method_token);
uint32_t pdb_take_resumption(struct cursor *awaits);

/*
 * Returns the token of Main as the programmer wrote it, or zero. For an async Main, that differs
 * from the assembly's entry point.
 */
uint32_t pdb_entry_point(const struct metadata *pdb);

/* Returns the hash of the source file's bytes. Its size tells whether it is SHA-1 or SHA-256. */
struct span pdb_document_hash(const struct metadata *pdb, uint32_t document);

#endif
