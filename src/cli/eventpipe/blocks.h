/* Parses the content of a nettrace stream's blocks. nettrace.c finds the blocks in the stream. */
#ifndef CORSCOPE_CLI_EVENTPIPE_BLOCKS_H
#define CORSCOPE_CLI_EVENTPIPE_BLOCKS_H

#include "cli/eventpipe/nettrace.h"

/* Which fields of a compressed row differ from those of the row before. */
enum row_flag {
    ROW_TYPE = 1,
    ROW_SEQUENCE = 2,
    ROW_THREAD = 4,
    ROW_STACK = 8,
    ROW_ACTIVITY = 16, /* in version 6, the row's label list */
    ROW_RELATED_ACTIVITY = 32,
    ROW_IS_SORTED = 64,
    ROW_SIZE = 128,
};

enum { ROWS_HEADER_SIZE = 20, ROWS_ARE_COMPRESSED = 1 };

/* The tags that frame an object before version 6. */
enum { TAG_NULL = 1, TAG_BEGIN = 5, TAG_END = 6 };

/* Returns a block's name before version 6. `kind` must be from BLOCK_TRACE to BLOCK_STACKS. */
const char *block_name(enum block_kind kind);

/* Marks the cursor as failed if the block is malformed. */
void block_read(struct nettrace *trace, enum block_kind kind, struct cursor *c);
void blocks_free(struct nettrace *trace);

#endif
