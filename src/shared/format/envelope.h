/* The first and last bytes of a recording. Needs libc only. */
#ifndef CORSCOPE_SHARED_FORMAT_ENVELOPE_H
#define CORSCOPE_SHARED_FORMAT_ENVELOPE_H

#include "shared/format/chunk.h"

struct envelope_start {
    uint64_t time;
    uint64_t unix_time;
    struct span arguments; /* the command line, NUL-separated */
    struct span host;
    bool is_bare; /* it lacks the symbols and lines that the CLI adds */
};

/* Each appends to `out`. The first fills in the host. */
void envelope_add_start(struct buffer *out, struct envelope_start start);
void envelope_add_finish(struct buffer *out, uint64_t time);

/* From the body of RECORD_START. */
struct envelope_start envelope_read_start(struct cursor *body);

/* Reads only the file's end. Zero if the recording has not been finished. */
uint64_t envelope_finish_time(int fd);

#endif
