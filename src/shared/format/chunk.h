/*
 * The framing that both the agent's socket and the file use. A chunk is a run of records with a
 * checksum. A record is a kind, a length and a body.
 */
#ifndef CORSCOPE_SHARED_FORMAT_CHUNK_H
#define CORSCOPE_SHARED_FORMAT_CHUNK_H

#include "shared/base/buffer.h"
#include "shared/format/format.h"

struct chunk {
    uint32_t stream;
    struct span records;
};

enum chunk_status { CHUNK_WHOLE, CHUNK_PARTIAL, CHUNK_DAMAGED };

/* Reads the next chunk. The cursor moves only if the chunk is whole. */
enum chunk_status chunk_read(struct cursor *input, struct chunk *chunk);

/* Empties `out` and leaves room for a header, which chunk_seal() fills in. */
void chunk_begin(struct buffer *out);
bool chunk_is_empty(const struct buffer *out);

/* False if memory ran out while the chunk was written, or it grew too large. */
bool chunk_seal(struct buffer *out, uint32_t stream);

struct record {
    uint64_t kind;
    struct cursor body;
};

/* Returns false after the last record, and at a malformed one, which sets records->failed. */
bool record_read(struct cursor *records, struct record *record);

/* Write the body between these two calls, passing the first one's result to the second. */
size_t record_begin(struct buffer *out, enum record_kind kind);
void record_end(struct buffer *out, size_t body_start);

void record_write(struct buffer *out, uint64_t kind, struct span body);

#endif
