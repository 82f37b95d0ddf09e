/*
 * The runtime lists the methods that are loaded only as a session ends, so a trace of a process
 * that is killed has no names for them. The cure is a second, empty session at the start, whose
 * list is spliced into the trace.
 */
#ifndef CORSCOPE_EVENTPIPE_SPLICE_H
#define CORSCOPE_EVENTPIPE_SPLICE_H

#include "base/buffer.h"

/* Of a stream of version 4, which is what a session asks for. */
enum { NETTRACE_HEADER_SIZE = 102 };

/* Adds blocks to `start`, which must be just such a header. The stream's own can follow as they
 * are. */
void splice_rundown(struct buffer *start, struct span rundown_trace);

#endif
