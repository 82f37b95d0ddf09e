/* Source lines and the names of locals, from a portable PDB. Needs libc only. */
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

/* Fails unless the PDB has this id: another build's lines would be wrong ones. */
bool pdb_open(struct metadata *pdb, struct span bytes, struct span id);

void pdb_document_name(const struct metadata *pdb, uint32_t document, struct buffer *out);

/* Each sequence_points_next() that returns true sets `point`, in order of IL offset. */
struct sequence_points pdb_sequence_points(const struct metadata *pdb, uint32_t method_token);
bool sequence_points_next(struct sequence_points *points);

struct pdb_local {
    struct span name;
    uint32_t index;
};

/* Appends those that are in scope at an offset. */
void pdb_locals(const struct metadata *pdb, uint32_t method_token, uint32_t il_offset,
                struct buffer *out);

/* A state machine keeps locals in fields named <name>5__N. Bit N is clear if it is out of scope. */
uint64_t pdb_hoisted_locals(const struct metadata *pdb, uint32_t method_token, uint32_t il_offset);

/* Those of an async method's MoveNext. Each gives the IL offset at which the method resumes. */
struct cursor pdb_awaits(const struct metadata *pdb, uint32_t method_token);
uint32_t pdb_take_resumption(struct cursor *awaits);

/* Main as it was written, which for an async one is not where the assembly starts. Zero if none. */
uint32_t pdb_entry_point(const struct metadata *pdb);

/* Of the source file's bytes: SHA-1 or SHA-256, as its size tells. */
struct span pdb_document_hash(const struct metadata *pdb, uint32_t document);

#endif
