/* The bytes that begin and end a recording: the file's header, RECORD_START and RECORD_FINISH. */
#ifndef CORSCOPE_SHARED_FORMAT_ENVELOPE_H
#define CORSCOPE_SHARED_FORMAT_ENVELOPE_H

#include "shared/format/chunk.h"
#include "shared/format/records.h"

/* Both append to `out`. The first fills in this machine's name as the host. */
void envelope_add_start(struct buffer *out, struct envelope_start start);
void envelope_add_finish(struct buffer *out, uint64_t time);

/* Reads only the end of the file. Returns zero if the recording has not been finished. */
uint64_t envelope_finish_time(int fd);

#endif
