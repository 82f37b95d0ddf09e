/* From a recording to the bodies of Pyroscope's Push requests. */
#ifndef CORSCOPE_PUSH_UPLOADS_H
#define CORSCOPE_PUSH_UPLOADS_H

#include "push/destination.h"
#include "recording/recording.h"

/* The server allows 30, and four are ours. */
enum { MOST_LABELS = 26, LONGEST_LABEL_NAME = 1024, LONGEST_LABEL_VALUE = 2048 };

#define PUSHED_VIEWS "cpu, wall, alloc, live, locks and exceptions"

/* An stb_ds array, with one or more for each view that the server knows and that has samples. */
struct buffer *uploads_of(const struct recording *recording, const struct destination *destination,
                          uint64_t unix_time);

#endif
