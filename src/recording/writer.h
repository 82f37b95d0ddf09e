/* Appends to a recording. Each chunk reaches the kernel at once, so a kill loses none. */
#ifndef CORSCOPE_RECORDING_WRITER_H
#define CORSCOPE_RECORDING_WRITER_H

#include "recording/chunk.h"

#include <stdio.h>

struct writer {
    FILE *stream;
    uint32_t process_count;
    uint64_t size;
    int error; /* the first failure, as a negative errno; nothing is written after it */
};

/* `arguments` is the command line, NUL-separated. */
void writer_start(struct writer *writer, FILE *stream, struct span arguments);

/* `chunk` was begun with chunk_begin(). A process's stream is zero until its first chunk. */
void writer_add(struct writer *writer, uint32_t *process_stream, struct buffer *chunk);

void writer_finish(struct writer *writer);

#endif
