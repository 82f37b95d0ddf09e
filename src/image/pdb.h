/* Source lines from a portable PDB. */
#ifndef CORSCOPE_IMAGE_PDB_H
#define CORSCOPE_IMAGE_PDB_H

#include "base/buffer.h"
#include "image/metadata.h"

struct sequence_point {
    uint32_t il_offset;
    uint32_t document;
    uint32_t line; /* zero for code that the compiler added */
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

#endif
