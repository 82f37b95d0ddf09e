/* Appends to a recording. We flush each chunk at once, so that none is lost if we are killed. */
#ifndef CORSCOPE_CLI_TARGET_WRITER_H
#define CORSCOPE_CLI_TARGET_WRITER_H

#include "shared/base/idmap.h"
#include "shared/rotation/part_file.h"

#include <stdio.h>

struct writer {
    FILE *stream;
    const struct series *series; /* set only this to write rotated files, without traces */
    struct idmap part_files;
    uint32_t process_count;
    uint32_t trace_count;
    uint64_t size;
    int error; /* the first failure, as a negative errno; nothing is written after it */
};

/* `arguments` is the command line, NUL-separated. */
void writer_start(struct writer *writer, FILE *stream, struct span arguments);

/*
 * Begin `chunk` with chunk_begin(). `*process_stream` starts as zero, and the process's first chunk
 * gives it a number.
 */
void writer_add(struct writer *writer, uint32_t *process_stream, struct buffer *chunk);

/* Finishes the rotated file of a stream that has ended without RECORD_END. */
void writer_end_stream(struct writer *writer, uint32_t stream);

/* Returns the trace's id. `views` has bits of enum trace_view, and `note` may be empty. */
uint32_t writer_begin_trace(struct writer *writer, uint32_t pid, unsigned views,
                            struct span arguments, const char *note);
void writer_add_to_trace(struct writer *writer, uint32_t trace, struct span bytes);

void writer_finish(struct writer *writer);

#endif
