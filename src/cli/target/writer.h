/* Appends to a recording. Each chunk reaches the kernel at once, so a kill loses none. */
#ifndef CORSCOPE_CLI_TARGET_WRITER_H
#define CORSCOPE_CLI_TARGET_WRITER_H

#include "shared/base/idmap.h"
#include "shared/rotation/part_file.h"

#include <stdio.h>

struct writer {
    FILE *stream;
    const struct series *series; /* set this alone for a file for each part, and no traces */
    struct idmap part_files;
    uint32_t process_count;
    uint32_t trace_count;
    uint64_t size;
    int error; /* the first failure, as a negative errno; nothing is written after it */
};

/* `arguments` is the command line, NUL-separated. */
void writer_start(struct writer *writer, FILE *stream, struct span arguments);

/* `chunk` was begun with chunk_begin(). A process's stream is zero until its first chunk. */
void writer_add(struct writer *writer, uint32_t *process_stream, struct buffer *chunk);

/* Says that a stream without RECORD_END will get no more. */
void writer_end_stream(struct writer *writer, uint32_t stream);

/* Returns the trace's id. `views` has bits of enum trace_view, and `note` may be empty. */
uint32_t writer_begin_trace(struct writer *writer, uint32_t pid, unsigned views,
                            struct span arguments, const char *note);
void writer_add_to_trace(struct writer *writer, uint32_t trace, struct span bytes);

void writer_finish(struct writer *writer);

#endif
